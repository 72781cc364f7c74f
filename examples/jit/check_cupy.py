"""Checks a CuPy kernel, with no GPU."""

import sys

import cupy
from cupy.cuda import nvrtc

import cuwidth

scale = cupy.RawKernel(
    r"""
extern "C" __global__ void scale(float *data, float k, long long n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) data[i] *= k;
}""",
    "scale",
)


def compile_kernel(kernel, name):
    """Calls NVRTC itself, since CuPy's own `compile` asks for a GPU."""
    program = nvrtc.createProgram(kernel.code, name, [], [])
    try:
        nvrtc.compileProgram(program, ["-arch=compute_90", "-lineinfo", *kernel.options])
        return nvrtc.getPTX(program)
    except nvrtc.NVRTCError:
        sys.exit(nvrtc.getProgramLog(program))
    finally:
        nvrtc.destroyProgram(program)


if __name__ == "__main__":
    report = cuwidth.check_ptx(compile_kernel(scale, "scale.cu"), source=scale.code)
    print(report)
    sys.exit(report.status)
