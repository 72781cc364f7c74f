# With eight warps, Triton masks a shared address into the descriptor that `wgmma` takes. That mask is no cast.
# In `faulty`, a step's number is cast to 16 bits, which compiles to a mask as well.
import triton
import triton.language as tl


@triton.jit
def product(a, b, out, steps, STEP_TYPE: tl.constexpr):
    rows, inner, columns = tl.arange(0, 128), tl.arange(0, 16), tl.arange(0, 16)
    total = tl.zeros([128, 16], tl.float32)
    for k in range(steps):
        step = tl.cast(k, STEP_TYPE).to(tl.int64)
        left = tl.load(a + step * 2048 + rows[:, None] * 16 + inner[None, :])
        total += tl.dot(left, tl.load(b + step * 256 + inner[:, None] * 16 + columns[None, :]))
    tl.store(out + rows[:, None] * 16 + columns[None, :], total)


@triton.jit
def clean(a, b, out, steps):
    product(a, b, out, steps, tl.int32)


@triton.jit
def faulty(a, b, out, steps):
    product(a, b, out, steps, tl.uint16)
