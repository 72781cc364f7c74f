// Correct kernels in the shapes that real ones have, each with something that wraps, narrows or looks as if it did.
#include <cstdint>
#include <cuda_fp16.h>

// kernel: fnv_bucket expect: clean
extern "C" __global__ void fnv_bucket(int *counts, const uint8_t *text, int length, unsigned buckets)
{
    unsigned h = 2166136261u;
    for (int k = 0; k < length; k++) h = (h ^ text[(size_t)blockIdx.x * length + k]) * 16777619u;
    atomicAdd(counts + h % buckets, 1);
}

// kernel: djb_bucket expect: clean
extern "C" __global__ void djb_bucket(int *counts, const uint8_t *text, int length)
{
    unsigned h = 5381;
    for (int k = 0; k < length; k++) h = h * 33 + text[(size_t)blockIdx.x * length + k];
    atomicAdd(counts + h % 1000, 1);
}

// kernel: fibonacci_hash expect: clean
extern "C" __global__ void fibonacci_hash(int *table, const unsigned *keys, int64_t n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) table[(keys[i] * 2654435761u) >> 20] = 1;
}

// kernel: pcg_dropout expect: clean
extern "C" __global__ void pcg_dropout(float *x, unsigned seed, unsigned threshold, int64_t n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    unsigned state = ((unsigned)i + seed) * 747796405u + 2891336453u;
    unsigned word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
    if (i < n && ((word >> 22) ^ word) < threshold) x[i] = 0;
}

// kernel: wang_hash_sample expect: clean
extern "C" __global__ void wang_hash_sample(float *out, const float *x, unsigned seed, int m, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned s = seed + i;
    s = (s ^ 61) ^ (s >> 16);
    s *= 9;
    s ^= s >> 4;
    s *= 0x27d4eb2d;
    s ^= s >> 15;
    out[i] = x[(int)((s >> 8) * (1.0f / 16777216) * m)];
}

// kernel: morton_cell expect: clean
extern "C" __global__ void morton_cell(int *cells, const ushort2 *points, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned v = points[i].x & 1023;
    v = (v * 0x00010001u) & 0xFF0000FFu;
    v = (v * 0x00000101u) & 0x0F00F00Fu;
    v = (v * 0x00000011u) & 0xC30C30C3u;
    v = (v * 0x00000005u) & 0x49249249u;
    atomicAdd(cells + v, 1);
}

// kernel: ring_fill_level expect: clean
extern "C" __global__ void ring_fill_level(float *out, const float *ring, const unsigned *head, const unsigned *tail)
{
    unsigned first = *head, count = *tail - first;
    for (unsigned k = threadIdx.x; k < count && k < 1024; k += blockDim.x) out[k] = ring[(first + k) & 1023];
}

// kernel: unsigned_sentinel expect: clean
extern "C" __global__ void unsigned_sentinel(float *out, const float *x, const unsigned *slots, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int slot = slots[i];
    if (slot >= 0) out[i] = x[slot];
}

// kernel: byte_digits expect: clean
extern "C" __global__ void byte_digits(int *counts, const int *keys, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    atomicAdd(counts + (keys[i] & 255), 1);
    atomicAdd(counts + 256 + (keys[i] & 0xffff), 1);
}

// kernel: padded_convolution expect: clean
// assume: radius <= 16
extern "C" __global__ void padded_convolution(float *out, const float *in, int width, int height, int radius)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float sum = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            sum += in[(size_t)min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
    out[(size_t)y * width + x] = sum;
}

// kernel: periodic_neighbour expect: clean
extern "C" __global__ void periodic_neighbour(float *out, const float *in, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i == 0 ? n - 1 : i - 1] + in[(i + 1) % n];
}

// kernel: left_neighbour_guarded expect: clean
extern "C" __global__ void left_neighbour_guarded(float *out, const float *in, unsigned n)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i > 0 && i < n) out[i] = in[i] - in[i - 1];
}

// kernel: shared_scan expect: clean
// assume: blockDim.x == 256
extern "C" __global__ void shared_scan(int *x)
{
    __shared__ int sums[256];
    size_t i = (size_t)blockIdx.x * 256 + threadIdx.x;
    sums[threadIdx.x] = x[i];
    for (unsigned d = 1; d < blockDim.x; d *= 2) {
        __syncthreads();
        int before = threadIdx.x >= d ? sums[threadIdx.x - d] : 0;
        __syncthreads();
        sums[threadIdx.x] += before;
    }
    x[i] = sums[threadIdx.x];
}

// kernel: vectors_when_aligned expect: clean
extern "C" __global__ void vectors_when_aligned(float *out, const float *in, int64_t offset, int64_t n)
{
    int64_t i = ((int64_t)blockIdx.x * blockDim.x + threadIdx.x) * 4;
    in += offset;
    if (i + 3 < n && ((uintptr_t)in | (uintptr_t)out) % 16 == 0)
        *(float4 *)(out + i) = *(const float4 *)(in + i);
    else
        for (int k = 0; k < 4 && i + k < n; k++) out[i + k] = in[i + k];
}

// kernel: pitched_scalars expect: clean
extern "C" __global__ void pitched_scalars(float *out, const char *in, size_t pitch, int width)
{
    if ((int)threadIdx.x < width)
        out[(size_t)blockIdx.x * width + threadIdx.x] = ((const float *)(in + blockIdx.x * pitch))[threadIdx.x];
}

// kernel: rounded_up_pitch expect: clean
extern "C" __global__ void rounded_up_pitch(float4 *out, const float *in, int width)
{
    size_t pitch = ((size_t)width + 3) / 4 * 4;
    out[blockIdx.x] = *(const float4 *)(in + blockIdx.x * pitch);
}

// kernel: warp_per_row expect: clean
extern "C" __global__ void warp_per_row(float *out, const float *x, int rows, int cols)
{
    int row = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
    if (row >= rows) return;
    float sum = 0;
    for (int c = threadIdx.x % 32; c < cols; c += 32) sum += x[(int64_t)row * cols + c];
    for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
    if (threadIdx.x % 32 == 0) out[row] = sum;
}

// kernel: four_per_thread expect: clean
extern "C" __global__ void four_per_thread(float *x, int n)
{
    int first = blockIdx.x * blockDim.x * 4 + threadIdx.x;
#pragma unroll
    for (int k = 0; k < 4; k++)
        if (first + k * (int)blockDim.x < n) x[first + k * (int)blockDim.x] *= 2;
}

// kernel: unravel_int_count expect: clean
extern "C" __global__ void unravel_int_count(float *out, const float *in, int n, int width, int height, int64_t pitch)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int x = i % width, y = i / width % height, z = i / width / height;
    out[i] = in[((int64_t)z * height + y) * pitch + x];
}

// kernel: trap_on_large expect: clean
extern "C" __global__ void trap_on_large(float *x, int64_t n)
{
    if (n > INT32_MAX / 2) __trap();
    for (int i = threadIdx.x; i < (int)n; i += blockDim.x) x[i] = 0;
}

// kernel: bit_set expect: clean
extern "C" __global__ void bit_set(unsigned *words, const int64_t *ids, int64_t n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned bit = 1u << (ids[i] & 31);
    if (!(words[ids[i] >> 5] & bit)) atomicOr(words + (ids[i] >> 5), bit);
}

// kernel: warp_compaction expect: clean
extern "C" __global__ void warp_compaction(float *out, unsigned long long *total, const float *x, int64_t n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    bool keep = i < n && x[i] > 0;
    unsigned lane = threadIdx.x % 32, votes = __ballot_sync(~0u, keep);
    unsigned long long first = 0;
    if (lane == 0) first = atomicAdd(total, (unsigned long long)__popc(votes));
    first = __shfl_sync(~0u, first, 0);
    if (keep) out[first + __popc(votes & ((1u << lane) - 1))] = x[i];
}

// kernel: reverse_scan expect: clean
extern "C" __global__ void reverse_scan(float *x, int length)
{
    float *row = x + (size_t)blockIdx.x * length, sum = 0;
    for (int k = length - 1; k >= 0; k--) row[k] = sum += row[k];
}

// kernel: clamped_bin expect: clean
extern "C" __global__ void clamped_bin(int *bins, const float *x, float scale, int count, int64_t n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(bins + min(max((int)(x[i] * scale), 0), count - 1), 1);
}

// kernel: sum_of_data_as_guard expect: clean
extern "C" __global__ void sum_of_data_as_guard(int *flags, const unsigned *words, unsigned expected, int length)
{
    unsigned checksum = 0;
    for (int k = 0; k < length; k++) checksum += words[(size_t)blockIdx.x * length + k];
    if (checksum != expected) flags[blockIdx.x] = 1;
}

// kernel: chunk_of_wide_count expect: clean
extern "C" __global__ void chunk_of_wide_count(float *x, int64_t n)
{
    for (int64_t start = (int64_t)blockIdx.x * 4096; start < n; start += (int64_t)gridDim.x * 4096) {
        int count = n - start < 4096 ? (int)(n - start) : 4096;
        for (int k = threadIdx.x; k < count; k += blockDim.x) x[start + k] = 0;
    }
}

// The compiler zero-extends the negative term, since only the low half of the sum is read.
// kernel: dimensions_from_the_last expect: clean
extern "C" __global__ void dimensions_from_the_last(float *out, const float *x, const size_t *shape, size_t rank)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x, rest = i, offset = 0;
#pragma unroll 1
    for (unsigned d = 0; d < rank; d++) {
        unsigned axis = rank - 1 - d;
        offset += rest % shape[axis] * shape[rank + axis];
        rest /= shape[axis];
    }
    out[i] = x[offset];
}

// Here it adds 4294967295 to subtract 1.
// kernel: previous_of_small_count expect: clean
// assume: count >= 1 && count < 1000000
extern "C" __global__ void previous_of_small_count(float *out, const float *x, size_t count)
{
    unsigned last = count - 1;
    out[threadIdx.x] = x[last];
}

// kernel: top_of_complement expect: clean
extern "C" __global__ void top_of_complement(float *x, unsigned head)
{
    x[(~head >> 28) * 1024 + threadIdx.x] = 0;
}
