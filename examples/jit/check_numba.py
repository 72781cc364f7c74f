"""Checks a Numba kernel, with no GPU."""

import sys
from unittest import mock

import cuwidth
from numba import cuda, int32


@cuda.jit
def flatten(image, flat):
    row, col = cuda.grid(2)
    if row < image.shape[0] and col < image.shape[1]:
        flat[int32(row * image.shape[1] + col)] = image[row, col]


def compile_kernel(kernel, signature):
    gpu = mock.Mock(compute_capability=(9, 0))  # Numba asks for one when a kernel calls a device function
    with mock.patch("numba.cuda.dispatcher.get_current_device", return_value=gpu):
        ptx, _ = cuda.compile_ptx(kernel.py_func, signature, cc=gpu.compute_capability, lineinfo=True)
    return ptx


if __name__ == "__main__":
    report = cuwidth.check_ptx(compile_kernel(flatten, "void(uint8[:, ::1], uint8[::1])"))
    print(report)
    sys.exit(report.status)
