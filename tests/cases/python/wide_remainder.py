# The remainder compiles to a 64-bit mask, and so does the cast. torch.compile writes the first for a large bias add.
import torch
import triton
import triton.language as tl


# kernel: faulty expect: index-truncation level: error
@triton.jit
def faulty(x, bias, BLOCK: tl.constexpr):
    i = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i.to(tl.uint32).to(tl.int64), tl.load(bias + i % 8192))  # here


# kernel: repaired expect: clean
@triton.jit
def repaired(x, bias, BLOCK: tl.constexpr):
    i = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, tl.load(bias + i % 8192))


if __name__ == "__main__":
    x = torch.zeros(600_000, 8192, dtype=torch.bfloat16, device="cuda")
    for kernel in (repaired, faulty):
        kernel[(x.numel() // 1024,)](x, x.new_zeros(8192), BLOCK=1024)
