from typing import NamedTuple

import triton
import triton.language as tl

SCALE = tl.constexpr(2.0)


class Layout(NamedTuple):
    stride: int
    count: int


@triton.jit
def row_start(row, stride):
    return row * stride
