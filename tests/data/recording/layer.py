"""For `make bench`: a normalised linear layer, forward and backward, with autotuning as libraries have it."""

import torch
import triton
import triton.language as tl

TILES = [
    triton.Config({"BM": m, "BN": n, "BK": k}, num_stages=stages, num_warps=warps)
    for m, n, k, stages, warps in (
        (128, 256, 64, 3, 8),
        (64, 256, 32, 4, 4),
        (128, 128, 32, 4, 4),
        (128, 64, 32, 4, 4),
        (64, 128, 32, 4, 4),
        (128, 32, 32, 4, 4),
        (64, 32, 32, 5, 2),
        (32, 64, 32, 5, 2),
    )
]


@triton.autotune(TILES, key=["M", "N", "K"])
@triton.jit
def product(a, b, c, M, N, K, a_row, a_col, b_row, b_col, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    cols = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    steps = tl.arange(0, BK)
    a += rows * a_row + steps[None, :] * a_col
    b += steps[:, None] * b_row + cols * b_col
    total = tl.zeros((BM, BN), tl.float32)
    for k in range(0, K, BK):
        left = tl.load(a, mask=(rows < M) & (steps[None, :] < K - k), other=0.0)
        right = tl.load(b, mask=(steps[:, None] < K - k) & (cols < N), other=0.0)
        total = tl.dot(left, right, total)
        a += BK * a_col
        b += BK * b_row
    tl.store(c + rows * N + cols, total, mask=(rows < M) & (cols < N))


@triton.autotune([triton.Config({}, num_warps=warps) for warps in (2, 4, 8, 16)], key=["width"])
@triton.jit
def normalise(x, y, width, BLOCK: tl.constexpr):
    cols = tl.arange(0, BLOCK)
    start = tl.program_id(0).to(tl.int64) * width
    row = tl.load(x + start + cols, mask=cols < width, other=0.0).to(tl.float32)
    tl.store(y + start + cols, row * tl.rsqrt(tl.sum(row * row) / width + 1e-6), mask=cols < width)


def multiply(a, b):
    (M, K), N = a.shape, b.shape[1]
    c = a.new_empty(M, N)
    product[lambda tile: (triton.cdiv(M, tile["BM"]), triton.cdiv(N, tile["BN"]))](a, b, c, M, N, K, *a.stride(), *b.stride())
    return c


class Linear(torch.autograd.Function):
    @staticmethod
    def forward(context, x, weight):
        context.save_for_backward(x, weight)
        return multiply(x, weight)

    @staticmethod
    def backward(context, gradient):
        x, weight = context.saved_tensors
        return multiply(gradient, weight.T), multiply(x.T, gradient)


tokens = torch.randn(32768, 4096, dtype=torch.bfloat16, device="cuda")
weight = torch.randn(4096, 14336, dtype=torch.bfloat16, device="cuda", requires_grad=True)
normalised = torch.empty_like(tokens, requires_grad=True)
normalise[(len(tokens),)](tokens, normalised, 4096, BLOCK=4096)
output = Linear.apply(normalised, weight)
output.backward(torch.randn_like(output))
