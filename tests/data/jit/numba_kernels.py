"""Numba kernels, each with its signature. A line that is to be reported ends with the rule."""

from numba import cuda, float32, int16, int32, uint32


@cuda.jit
def gather(src, rows, dst, width):
    i = cuda.grid(1)
    if i < rows.size:
        start = int32(rows[i] * width)  # index-overflow
        dst[i] = src[start]


@cuda.jit
def saxpy(a, x, y):
    i = cuda.grid(1)
    if i < x.size:
        y[i] += a * x[i]


@cuda.jit
def manual(x, y):
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    if i < x.size:
        y[i] = x[i]


@cuda.jit
def narrow_index(x):
    i = int32(cuda.grid(1))  # index-overflow
    if i < x.shape[0]:
        x[i] = 0


@cuda.jit
def transpose(src, dst):
    row, col = cuda.grid(2)
    if row < src.shape[0] and col < src.shape[1]:
        dst[col, row] = src[row, col]


@cuda.jit
def flatten(
    image,  # a comment, with a comma
    flat,
    origin=(0, 0),
):
    row, col = cuda.grid(2)
    if row < image.shape[0] and col < image.shape[1]:
        at = uint32(row * image.shape[1] + col)
        flat[at + origin[1]] = image[row, col]  # index-truncation


@cuda.jit
def stride_loop(x, k):
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        x[i] *= k


@cuda.jit
def block_sum(x, sums):
    partial = cuda.shared.array(256, float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    partial[t] = x[i] if i < x.size else 0
    cuda.syncthreads()
    step = 128
    while step > 0:
        if t < step:
            partial[t] += partial[t + step]
        cuda.syncthreads()
        step //= 2
    if t == 0:
        sums[cuda.blockIdx.x] = partial[0]


@cuda.jit(device=True)
def offset_of(row, width):
    return int32(row * width)


@cuda.jit
def through_helper(x, rows, width):
    row = cuda.grid(1)
    if row < rows:
        x[offset_of(row, width)] = 0  # index-truncation


@cuda.jit
def compact(x, out, count):
    i = cuda.grid(1)
    if i < x.size and x[i] > 0:
        out[cuda.atomic.add(count, 0, 1)] = x[i]  # index-overflow


@cuda.jit
def short_column(x):
    row, col = cuda.grid(2)
    if row < x.shape[0] and col < x.shape[1]:
        x[row, int16(col)] = 0  # index-truncation


@cuda.jit
def histogram(values, bins):
    i = cuda.grid(1)
    if i < values.size:
        cuda.atomic.add(bins, values[i], 1)


@cuda.jit
def größe_2d(z, c, pair):
    i = cuda.grid(1)
    if i < pair[0]:
        z[int32(i * 2)] = c * pair[1][i]  # index-overflow


SIGNATURES = {
    größe_2d: "(complex128[::1], complex128, Tuple((int64, float32[::1])))",
    gather: "(float32[::1], int32[::1], float32[::1], int32)",
    saxpy: "(float32, float32[::1], float32[::1])",
    manual: "(float32[:], float32[:])",
    narrow_index: "(float32[::1],)",
    transpose: "(float64[:, ::1], float64[::1, :])",
    flatten: "(uint8[:, ::1], uint8[::1], UniTuple(int64, 2))",
    stride_loop: "(complex64[::1], float32)",
    block_sum: "(float32[::1], float32[::1])",
    through_helper: "(float32[::1], int64, int64)",
    compact: "(int8[::1], int8[::1], int32[::1])",
    short_column: "(float32[:, :],)",
    histogram: "(uint8[::1], int64[::1])",
}
