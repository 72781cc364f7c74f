# Faults whose repairs must mind what Triton demands. Each run adds a line to runs.txt.
import torch
import triton
import triton.language as tl
from library import helpers


@triton.jit
def through_helper(x, layout, BLOCK: tl.constexpr):
    tl.store(x + helpers.row_start(tl.program_id(0), layout.stride) + tl.arange(0, BLOCK), helpers.SCALE)


@triton.jit
def carried(x, stride, count, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    last = 0
    for _ in range(count):
        tl.store(x + row * stride + tl.arange(0, BLOCK), last)
        last = row


@triton.jit
def described(x, stride, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    rows = tl.make_tensor_descriptor(x, [300_000, BLOCK], [stride, 1], [1, BLOCK])
    marked = tl.load(x) == 3.25  # which the search does not try, so that the kernel is undecided
    tl.store(x + row * stride + tl.arange(0, BLOCK)[None, :], rows.load([row, 0]), mask=marked)


class Settings:
    STEP = 8192


@triton.jit
def with_class(x, SETTINGS: tl.constexpr):
    tl.store(x + tl.program_id(0) * SETTINGS.STEP, 0.0)


with open("runs.txt", "a") as runs:
    runs.write("run\n")
x = torch.empty(300_000, 8192, device="cuda")
through_helper[(len(x),)](x, helpers.Layout(x.stride(0), 3), BLOCK=128)
carried[(len(x),)](x, x.stride(0), 3, BLOCK=128)
described[(len(x),)](x, x.stride(0), BLOCK=128)
with_class[(len(x),)](x, Settings)
