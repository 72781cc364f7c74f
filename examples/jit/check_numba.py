"""Checks a Numba kernel, with no GPU."""

import sys
from unittest import mock

from numba import cuda, int32

import cuwidth


@cuda.jit
def clear(x):
    i = int32(cuda.grid(1))
    if i < x.shape[0]:
        x[i] = 0


def compile_kernel(kernel, signature):
    gpu = mock.Mock(compute_capability=(9, 0))  # Numba asks for one when a kernel calls a device function
    with mock.patch("numba.cuda.dispatcher.get_current_device", return_value=gpu):
        ptx, _ = cuda.compile_ptx(kernel.py_func, signature, cc=gpu.compute_capability, lineinfo=True)
    return ptx


if __name__ == "__main__":
    report = cuwidth.check_ptx(compile_kernel(clear, "void(float32[::1])"))
    print(report)
    sys.exit(report.status)
