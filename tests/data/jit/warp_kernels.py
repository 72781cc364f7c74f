"""Warp kernels. A line that is to be reported ends with the rule."""

import warp as wp


@wp.kernel(enable_backward=False)
def rows(src: wp.array(dtype=float), dst: wp.array(dtype=float), width: int):
    r = wp.tid()
    dst[r] = src[r * width]  # index-overflow


@wp.kernel(enable_backward=False)
def copy2(src: wp.array2d(dtype=float), dst: wp.array2d(dtype=float)):
    i, j = wp.tid()
    dst[i, j] = src[i, j]


@wp.kernel
def integrate(x: wp.array[wp.vec3], v: wp.array[wp.vec3], gravity: wp.vec3, dt: float):
    i = wp.tid()
    x[i] = x[i] + (v[i] + gravity * dt) * dt


@wp.kernel(enable_backward=False)
def fill3(volume: wp.array3d(dtype=wp.uint8), value: wp.uint8):
    i, j, k = wp.tid()
    volume[i, j, k] = value


@wp.kernel(enable_backward=False)
def fill4(field: wp.array4d(dtype=float)):
    i, j, k, c = wp.tid()
    field[i, j, k, c] = 0.0


@wp.kernel(enable_backward=False)
def number_cells(ids: wp.array2d(dtype=wp.int64)):
    i, j = wp.tid()
    ids[i, j] = wp.int64(i * ids.shape[1] + j)  # index-overflow


@wp.kernel(enable_backward=False)
def number_cells_wide(ids: wp.array2d(dtype=wp.int64)):
    i, j = wp.tid()
    ids[i, j] = wp.int64(i) * wp.int64(ids.shape[1]) + wp.int64(j)


@wp.func
def cell_of(i: int, j: int, k: int, side: int):
    return (i * side + j) * side + k  # index-overflow


@wp.kernel(enable_backward=False)
def through_helper(grid: wp.array(dtype=wp.uint8), side: int):
    i, j, k = wp.tid()
    grid[cell_of(i, j, k, side)] = wp.uint8(0)


@wp.kernel(enable_backward=False)
def gather(src: wp.array(dtype=float), index: wp.array(dtype=int), dst: wp.array(dtype=float)):
    i = wp.tid()
    dst[i] = src[index[i]]


@wp.kernel(enable_backward=False)
def row_sums(matrix: wp.array2d(dtype=float), sums: wp.array(dtype=float)):
    row = wp.tid()
    total = float(0.0)
    for col in range(matrix.shape[1]):
        total += matrix[row, col]
    sums[row] = total


@wp.kernel(enable_backward=False)
def smooth(src: wp.array(dtype=float), dst: wp.array(dtype=float)):
    i = wp.tid()
    if i > 0 and i < src.shape[0] - 1:
        dst[i] = src[i - 1] + src[i + 1]


@wp.kernel
def every_fourth(src: wp.array(dtype=float), dst: wp.array(dtype=float)):
    i = wp.tid()
    dst[i] = src[4 * i]  # index-overflow


@wp.kernel(enable_backward=False)
def clear_colours(colours: wp.array(dtype=wp.vec4)):
    colours[wp.tid()] = wp.vec4(0.0)


@wp.kernel(enable_backward=False)
def mean(x: wp.array2d(dtype=float)):
    i, j = wp.tid()
    x[i, j] = x[i, j] / float(x.shape[0] * x.shape[1])  # index-overflow
