// Kernels over the layouts that models use, for recordings to be checked against.
#include <cstdint>

extern "C" __global__ void rows(float *x, int stride, int cols)
{
    int row = blockIdx.x;
    for (int c = threadIdx.x; c < cols; c += blockDim.x) x[row * stride + c] = 0;
}

extern "C" __global__ void flat(char *x, int64_t n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = 0;
}

// Right for any n but the last few that an int holds.
extern "C" __global__ void rounded_up(char *x, int n)
{
    int tiles = (n + 255) / 256;
    if (blockIdx.x < tiles && threadIdx.x == 0) x[(int64_t)tiles - 1 - blockIdx.x] = 0;
}

// x is [batch, tokens, 4096]. Only the offset within a sequence is narrow.
extern "C" __global__ void sequence(short *x, int tokens, int64_t batch_stride, int token_stride)
{
    int token = blockIdx.x * 8 + threadIdx.y;
    if (token >= tokens) return;
    for (int c = threadIdx.x; c < 4096; c += 32) x[blockIdx.y * batch_stride + token * token_stride + c] = 0;
}

// x is [batch, side, side]. Only the offset within a square is narrow.
extern "C" __global__ void squares(char *x, int side)
{
    int row = blockIdx.x, column = blockIdx.y * blockDim.x + threadIdx.x;
    if (row < side && column < side) x[(int64_t)blockIdx.z * side * side + (row * side + column)] = 0;
}

// x is [batch, heads, 65536]. Only the offset of the head is narrow.
extern "C" __global__ void heads(char *x, int64_t batch_stride, int head_stride)
{
    int head = blockIdx.y;
    for (int c = threadIdx.x; c < 65536; c += 256) x[blockIdx.x * batch_stride + head * head_stride + c] = 0;
}

extern "C" __global__ void flagged(float *x, int stride, int is_narrow)
{
    int row = blockIdx.x;
    if (is_narrow)
        x[row * stride + (int)threadIdx.x] = 0;
    else
        x[(int64_t)row * stride + threadIdx.x] = 1;
}

extern "C" __global__ void gather(const float *table, const int *ids, float *out, int width)
{
    for (int c = threadIdx.x; c < width; c += blockDim.x)
        out[(int64_t)blockIdx.x * width + c] = table[ids[blockIdx.x] * width + c];
}

struct View {
    float *data;
    int stride, cols;
};

extern "C" __global__ void viewed(View view)
{
    int row = blockIdx.x;
    for (int c = threadIdx.x; c < view.cols; c += blockDim.x) view.data[row * view.stride + c] = 0;
}

extern "C" __global__ void divides(float *x, int64_t n, int64_t cols)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = x[n + i / cols] + x[n + i % cols];
}

// Only the small array has the rows as an inner side.
extern "C" __global__ void grouped(float *x, float *sums, int stride, int rows)
{
    int row = blockIdx.x;
    x[row * stride + (int)threadIdx.x] = sums[(int64_t)blockIdx.y * rows + row];
}

// Each block sums its share of the rows. Only the offset of its result is narrow.
extern "C" __global__ void shared_out(const float *x, float *partial, int64_t rows, int share)
{
    int block = blockIdx.x;
    float sum = 0;
    for (int64_t row = (int64_t)block * share; row < min((int64_t)(block + 1) * share, rows); row++)
        sum += x[row * 1024 + threadIdx.x];
    partial[block * 65536 + (int)threadIdx.x] = sum;
}

extern "C" __global__ void pool(const float *x, const int *starts, float *means, int stride)
{
    int first = starts[blockIdx.x], end = starts[blockIdx.x + 1];
    float sum = 0;
    for (int token = first; token < end; token++) sum += x[token * stride + (int)threadIdx.x];
    atomicAdd(&means[blockIdx.x], sum / (end - first));
}

// Sizes stand in for strides, and each has a side of the grid.
extern "C" __global__ void split_heads(const float *x, float *y, int tokens, int heads, int width)
{
    int token = blockIdx.x, head = blockIdx.y, batch = blockIdx.z, i = threadIdx.x;
    y[((batch * heads + head) * tokens + token) * width + i] =
        x[(((int64_t)batch * tokens + token) * heads + head) * width + i];
}

// One block for each pixel of the result, which has half the sides.
extern "C" __global__ void halve(const float *x, float *y, int height, int width, int rows, int cols)
{
    int pixel = blockIdx.x, col = pixel % cols, row = pixel / cols % rows, image = pixel / (cols * rows);
    y[(int64_t)pixel * 64 + threadIdx.x] = x[((image * height + row * 2) * width + col * 2) * 64 + (int)threadIdx.x];
}

// A row is shorter than its one tile.
extern "C" __global__ void one_tile(float *x, int cols, int rows, int stride)
{
    for (int row = blockIdx.x; row < rows; row += gridDim.x)
        if (threadIdx.x < cols) x[row * stride + (int)threadIdx.x] = 0;
}

extern "C" __global__ void planes(float *x, int cells)
{
    int cell = blockIdx.x * blockDim.x + threadIdx.x;
    for (unsigned plane = 0; plane < 19 && cell < cells; plane++) x[plane * cells + cell] = 0;
}

extern "C" __global__ void vectors(float4 *x)
{
    x[(int64_t)blockIdx.x * blockDim.x + threadIdx.x] = make_float4(0, 0, 0, 0);
}
