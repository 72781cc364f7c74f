import triton
import triton.language as tl


@triton.jit
def fill(x, stride):
    tl.store(x + tl.program_id(0) * stride, 1.0)


@triton.jit
def safe_fill(x):
    tl.store(x + tl.program_id(0), 1.0)


@triton.jit
def copy(source, target):
    for i in range(4):
        tl.store(target, tl.load(source))
        target += 1
