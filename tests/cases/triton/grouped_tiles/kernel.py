# Copies tiles in grouped order through tensor descriptors, so no mask tests a row or a column.
# `faulty` stacks the matrices of a batch, and the first row of each is an int32 product.
import triton
import triton.language as tl


@triton.jit
def grouped(rows, columns, TILE: tl.constexpr, GROUP: tl.constexpr):
    in_group = GROUP * tl.cdiv(columns, TILE)
    first = tl.program_id(0) // in_group * GROUP
    height = tl.minimum(tl.cdiv(rows, TILE) - first, GROUP)
    place = tl.program_id(0) % in_group
    return (first + place % height) * TILE, place // height * TILE


@triton.jit
def clean(source, target, rows, columns, TILE: tl.constexpr, GROUP: tl.constexpr):
    row, column = grouped(rows, columns, TILE, GROUP)
    target.store([row, column], source.load([row, column]))


@triton.jit
def faulty(source, target, rows, columns, TILE: tl.constexpr, GROUP: tl.constexpr):
    row, column = grouped(rows, columns, TILE, GROUP)
    row += tl.program_id(1) * rows
    target.store([row, column], source.load([row, column]))
