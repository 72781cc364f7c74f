# A loop over a sequence that Triton pipelines, so that each load is issued trips ahead of its use.
# The offset of a step is an int32 product.
import triton
import triton.language as tl


@triton.jit
def faulty(x, out, T, WIDTH: tl.constexpr, STEP: tl.constexpr):
    lanes = tl.arange(0, 32)
    state = tl.zeros([32, 32], tl.float32)
    for k in range(tl.cdiv(T, STEP)):  # here
        t = k * STEP + tl.arange(0, STEP)  # here
        a = tl.load(x + lanes[:, None] + t[None, :] * WIDTH, mask=t[None, :] < T, other=0.0)  # here
        b = tl.load(x + 32 + t[:, None] * WIDTH + lanes[None, :], mask=t[:, None] < T, other=0.0)  # here
        state += tl.dot(a, b)
    tl.store(out + lanes[:, None] * 32 + lanes[None, :], state)


@triton.jit
def repaired(x, out, T, WIDTH: tl.constexpr, STEP: tl.constexpr):
    lanes = tl.arange(0, 32)
    state = tl.zeros([32, 32], tl.float32)
    for k in range(tl.cdiv(T, STEP)):
        t = tl.cast(k, tl.int64) * STEP + tl.arange(0, STEP)
        a = tl.load(x + lanes[:, None] + t[None, :] * WIDTH, mask=t[None, :] < T, other=0.0)
        b = tl.load(x + 32 + t[:, None] * WIDTH + lanes[None, :], mask=t[:, None] < T, other=0.0)
        state += tl.dot(a, b)
    tl.store(out + lanes[:, None] * 32 + lanes[None, :], state)
