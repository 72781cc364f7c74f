"""Checks a CuPy kernel, with no GPU."""

import sys
from pathlib import Path

import cupy
import cuwidth
from cuda.pathfinder import find_nvidia_header_directory
from cupy.cuda import nvrtc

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
    own = Path(cupy.__file__).parent / "_core/include"
    headers = [own, *own.glob("cupy/_cccl/*/"), find_nvidia_header_directory("cudart")]
    options = ["-arch=compute_90", "-lineinfo", *(f"-I{folder}" for folder in headers), *kernel.options]
    program = nvrtc.createProgram(kernel.code, name, [], [])
    try:
        nvrtc.compileProgram(program, options)
        return nvrtc.getPTX(program)
    except nvrtc.NVRTCError:
        sys.exit(nvrtc.getProgramLog(program))
    finally:
        nvrtc.destroyProgram(program)


if __name__ == "__main__":
    report = cuwidth.check_ptx(compile_kernel(scale, "scale.cu"), source=scale.code)
    print(report)
    sys.exit(report.status)
