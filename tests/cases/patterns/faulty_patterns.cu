// Faults in the shapes that real kernels have. Any line of the kernel is accepted.
#include <cstdint>
#include <cuda_fp16.h>

// kernel: vocabulary_row expect: index-overflow
extern "C" __global__ void vocabulary_row(float *out, const float *pairs)
{
    int row = blockIdx.x;
    out[row] = pairs[row * 151937 / 2];
}

// kernel: nchw_product expect: index-overflow level: error
extern "C" __global__ void nchw_product(float *x, int channels, int height, int width)
{
    int n = blockIdx.z / channels, c = blockIdx.z % channels;
    int h = blockIdx.y * blockDim.y + threadIdx.y, w = blockIdx.x * blockDim.x + threadIdx.x;
    if (h < height && w < width) x[((n * channels + c) * height + h) * width + w] = 0;
}

// kernel: unsigned_count_as_int expect: index-overflow
extern "C" __global__ void unsigned_count_as_int(char *x, unsigned n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < (int)n) x[i] = 0;
}

struct Descriptor {
    float *data;
    int rows, pitch;
};

// kernel: descriptor_in_memory expect: index-overflow
extern "C" __global__ void descriptor_in_memory(const Descriptor *all)
{
    Descriptor d = all[blockIdx.y];
    if ((int)blockIdx.x < d.rows) d.data[(int)blockIdx.x * d.pitch + (int)threadIdx.x] = 0;
}

__constant__ int table_pitch;

// kernel: pitch_in_constant_memory expect: index-overflow
extern "C" __global__ void pitch_in_constant_memory(float *x, int rows)
{
    int row = blockIdx.x;
    if (row < rows) x[row * table_pitch + (int)threadIdx.x] = 0;
}

// kernel: inner_loop_product expect: index-overflow
extern "C" __global__ void inner_loop_product(float *c, const float *a, const float *b, int n, int k)
{
    int64_t col = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (col >= n) return;
    float sum = 0;
    for (int j = 0; j < k; j++) sum += a[j] * b[j * n + col];
    c[col] = sum;
}

// kernel: running_offset expect: index-overflow
extern "C" __global__ void running_offset(float *out, const float *in, int steps, int stride)
{
    int offset = threadIdx.x;
    float sum = 0;
#pragma unroll 1
    for (int s = 0; s < steps; s++) {
        sum += in[offset];
        offset = (int)((unsigned)offset + (unsigned)stride);
    }
    out[threadIdx.x] = sum;
}

// kernel: ceiling_division expect: index-truncation
extern "C" __global__ void ceiling_division(float *x, int64_t n)
{
    int tiles = ((int)n + 255) / 256;
    for (int t = blockIdx.x; t < tiles; t += gridDim.x) x[(int64_t)t * 256 + threadIdx.x] = 0;
}

// kernel: remaining_in_int expect: index-truncation level: error
extern "C" __global__ void remaining_in_int(float *x, int64_t n)
{
    int64_t start = (int64_t)blockIdx.x * 1024;
    int remaining = n - start;
    if ((int)threadIdx.x < remaining) x[start + threadIdx.x] = 0;
}

// kernel: previous_row expect: negative-offset level: error
extern "C" __global__ void previous_row(float *out, const float *in, unsigned width)
{
    const float *row = in + (size_t)(blockIdx.x + 1) * width;
    if (threadIdx.x < width) out[(size_t)blockIdx.x * width + threadIdx.x] = row[threadIdx.x - width];
}

// kernel: stencil_loop expect: negative-offset level: error
extern "C" __global__ void stencil_loop(float *out, const float *in, int radius)
{
    const float *centre = in + radius + (size_t)blockIdx.x * blockDim.x;
    float sum = 0;
    for (int d = -radius; d <= radius; d++) sum += centre[threadIdx.x + d];
    out[(size_t)blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

// kernel: pointer_through_shared expect: pointer-truncation level: error
extern "C" __global__ void pointer_through_shared(float *x, int64_t stride)
{
    __shared__ unsigned row;
    if (!threadIdx.x) row = (unsigned)(uintptr_t)(x + blockIdx.x * stride);
    __syncthreads();
    ((float *)(uintptr_t)row)[threadIdx.x] = 0;
}

// kernel: pointer_through_shuffle expect: pointer-truncation level: error
extern "C" __global__ void pointer_through_shuffle(float *out, const float *x, const int *rows, int width)
{
    const float *mine = x + (size_t)rows[threadIdx.x] * width;
    unsigned first = __shfl_sync(~0u, (unsigned)(uintptr_t)mine, 0);
    out[threadIdx.x] = ((const float *)(uintptr_t)first)[threadIdx.x];
}

// kernel: stored_narrow_pointer expect: pointer-truncation level: error
extern "C" __global__ void stored_narrow_pointer(char **table, char *base)
{
    table[threadIdx.x] = (char *)(((uintptr_t)base + threadIdx.x * 100 + 63) & ~63u);
}

// kernel: pitched_vector expect: misaligned-access level: warning
extern "C" __global__ void pitched_vector(float4 *out, const char *in, size_t pitch)
{
    out[(size_t)blockIdx.x * blockDim.x + threadIdx.x] = ((const float4 *)(in + blockIdx.x * pitch))[threadIdx.x];
}

// kernel: padded_shared_vector expect: misaligned-access level: error
// assume: blockDim.x == 32
extern "C" __global__ void padded_shared_vector(float *out, const float4 *in)
{
    __shared__ __align__(16) float tile[32][33];
    *(float4 *)tile[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = tile[31 - threadIdx.x][0];
}

// kernel: loaded_vector_offset expect: misaligned-access level: warning
extern "C" __global__ void loaded_vector_offset(float4 *out, const float *values, const int64_t *starts)
{
    out[blockIdx.x] = *(const float4 *)(values + starts[blockIdx.x]);
}

// kernel: size_in_bytes expect: index-overflow
extern "C" __global__ void size_in_bytes(char *out, const char *in, int rows, int cols)
{
    int64_t bytes = rows * cols * 4, i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < bytes) out[i] = in[i];
}

// kernel: switch_on_layout expect: index-overflow
extern "C" __global__ void switch_on_layout(float *x, int layout, int rows, int cols)
{
    int r = blockIdx.x, c = threadIdx.x;
    if (r >= rows || c >= cols) return;
    switch (layout) {
    case 0: x[(int64_t)r * cols + c] = 1; break;
    case 1: x[(int64_t)c * rows + r] = 2; break;
    case 7: x[c * rows + r] = 3; break;
    }
}

// kernel: optional_mask expect: index-overflow
extern "C" __global__ void optional_mask(float *x, const uint8_t *mask, int cols)
{
    if ((int)threadIdx.x >= cols) return;
    if (!mask) x[(int)blockIdx.x * cols + (int)threadIdx.x] = 0;
    else x[(size_t)blockIdx.x * cols + threadIdx.x] = mask[threadIdx.x];
}

// kernel: work_queue expect: index-truncation
extern "C" __global__ void work_queue(float *x, unsigned long long *next, size_t n)
{
    unsigned item = atomicAdd(next, 1ull);
    if (item < n) x[item] = 0;
}

// kernel: flat_grid_thread_number expect: index-overflow
extern "C" __global__ void flat_grid_thread_number(char *x, size_t n)
{
    size_t i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n) x[i] = 0;
}

// kernel: butterfly_partner expect: index-overflow
// assume: stage <= 34
extern "C" __global__ void butterfly_partner(float *x, int stage, size_t n)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    size_t partner = i ^ (1u << stage);
    if (i < n && partner > i) x[i] += x[partner];
}

// kernel: three_channels expect: index-overflow level: error
extern "C" __global__ void three_channels(uint8_t *gray, const uint8_t *rgb, int pixels)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < pixels) gray[i] = (rgb[3 * i] + rgb[3 * i + 1] + rgb[3 * i + 2]) / 3;
}

// kernel: grid_stride_by_int expect: index-overflow level: error
extern "C" __global__ void grid_stride_by_int(float *x, int64_t n)
{
    for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += (int64_t)blockDim.x * gridDim.x) x[i] = 0;
}

// kernel: size_t_offset_in_unsigned expect: index-truncation level: warning
extern "C" __global__ void size_t_offset_in_unsigned(float *out, const float *x, const size_t *offsets, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned offset = offsets[i];
    out[i] = x[offset];
}

// kernel: strides_in_unsigned expect: index-truncation level: error
extern "C" __global__ void strides_in_unsigned(float *out, const float *x, const size_t *shape, size_t rank)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x, rest = i;
    unsigned offset = 0;
    for (unsigned d = 0; d < rank; d++) {
        offset += rest % shape[d] * shape[rank + d];
        rest /= shape[d];
    }
    out[i] = x[offset];
}

// kernel: rows_of_nibbles expect: misaligned-access level: warning
extern "C" __global__ void rows_of_nibbles(uint4 *out, const uint8_t *packed, size_t columns)
{
    out[blockIdx.x] = *(const uint4 *)(packed + blockIdx.x * (columns / 2));
}

// kernel: rounds_counted_in_unsigned expect: index-overflow
extern "C" __global__ void rounds_counted_in_unsigned(float *out, size_t total)
{
    float x = threadIdx.x;
    for (unsigned done = 0; done < total; done += 1 << 28) x = x * 0.5f + 1;
    out[threadIdx.x] = x;
}

// kernel: grid_stride_in_unsigned expect: index-overflow level: error
extern "C" __global__ void grid_stride_in_unsigned(float *out, const float *x, size_t n)
{
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) out[i] = x ? x[i] : 0;
}

// The witness needs a source as long as the target, though no guard says so.
// kernel: mirrored_in_int expect: index-truncation level: error
extern "C" __global__ void mirrored_in_int(float *out, const float *x, int64_t out_length, int64_t length)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= out_length) return;
    int at = i;
    out[i] = x[length - 1 - at];
}

// Only a block of at most 16 by 16 threads stays within the tiles.
// kernel: product_of_tiles expect: index-overflow
extern "C" __global__ void product_of_tiles(float *c, const float *a, const float *b, int depth, int width)
{
    __shared__ float left[16][16], right[16][16];
    int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
    float sum = 0;
    for (int start = 0; start < depth; start += 16) {
        left[threadIdx.y][threadIdx.x] = a[row * depth + start + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * width + column];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k++) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
        __syncthreads();
    }
    c[row * width + column] = sum;
}
