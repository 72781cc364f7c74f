// Casts and products that the compiler folds into the shifts and masks around them, and the fields that look like them.
// Any line of the kernel is accepted.
#include <cstdint>

static __device__ size_t thread_index()
{
    return blockIdx.x * (size_t)blockDim.x + threadIdx.x;
}

// kernel: cast_then_divided expect: index-truncation level: error
extern "C" __global__ void cast_then_divided(float *x, size_t n)
{
    size_t i = thread_index();
    if (i < n) x[(unsigned)i / 32] = 0;
}

// kernel: cast_then_halved expect: index-truncation level: error
extern "C" __global__ void cast_then_halved(float *x, size_t n)
{
    size_t i = thread_index();
    if (i < n) x[(unsigned)i / 2] = 0;
}

// kernel: halved_then_cast expect: index-truncation level: error
extern "C" __global__ void halved_then_cast(float *x, size_t n)
{
    size_t i = thread_index();
    if (i < n) x[(int)(i / 2)] = 0;
}

// kernel: scaled_then_cast expect: index-truncation level: error
extern "C" __global__ void scaled_then_cast(float *x, size_t n)
{
    size_t i = thread_index();
    if (i < n) x[(unsigned)(i * 4)] = 0;
}

// kernel: rounded_up_count expect: index-truncation level: warning
extern "C" __global__ void rounded_up_count(float *x, size_t n)
{
    for (size_t i = threadIdx.x; i < (int)((n + 3) / 4); i += blockDim.x) x[i] = 0;
}

// kernel: three_quarters expect: index-truncation level: error
extern "C" __global__ void three_quarters(float *x, size_t n)
{
    size_t i = thread_index();
    if (i < (int)(n * 3 / 4)) x[i] = 0;
}

// kernel: padded_groups expect: index-overflow
extern "C" __global__ void padded_groups(float *x, int width)
{
    unsigned i = blockIdx.x * width + threadIdx.x;
    x[i / 8 * 16 + i % 8] = 0;
}

// kernel: padded_loaded_groups expect: index-overflow level: warning
extern "C" __global__ void padded_loaded_groups(float *x, const int64_t *ids)
{
    unsigned i = ids[threadIdx.x];
    x[i / 8 * 16 + i % 8] = 0;
}

// kernel: tile_of_256 expect: index-overflow level: error
extern "C" __global__ void tile_of_256(char *x, size_t n)
{
    unsigned i = blockIdx.x * 256 + threadIdx.x % 256;
    if (i < n) x[i] = 0;
}

// kernel: histogram_of_shorts expect: index-overflow level: error
extern "C" __global__ void histogram_of_shorts(char *seen, const unsigned short *values)
{
    seen[blockIdx.x * 65536 + values[threadIdx.x]] = 1;
}

// kernel: even_pairs_by_four expect: index-overflow
extern "C" __global__ void even_pairs_by_four(double *x)
{
    unsigned pair = (blockIdx.x + blockIdx.y * 64) / 2 * 2;
    x[pair * 4 | threadIdx.x & 3] = 0;
}

// This and the next are what clang and Triton write.
// kernel: guarded_cast expect: clean
extern "C" __global__ void guarded_cast(float *x, int n)
{
    int64_t i = thread_index();
    if (i < n) x[(int)(i / 2)] = x[(unsigned)i / 32];
}

// kernel: wide_padded_groups expect: clean
extern "C" __global__ void wide_padded_groups(float *x, size_t n)
{
    size_t i = thread_index();
    if (i < n) x[i / 8 * 16 + i % 8] = 0;
}

// kernel: field_below_a_tag expect: clean
extern "C" __global__ void field_below_a_tag(float *x, const uint64_t *entries)
{
    uint64_t entry = entries[threadIdx.x];
    x[entry & 0x3fffffff] = entry >> 30;
}

// kernel: row_of_field expect: clean
extern "C" __global__ void row_of_field(float *x, const uint64_t *keys)
{
    x[(keys[blockIdx.x] & 0xffffff) * 256 + threadIdx.x] = 0;
}

// kernel: large_ring expect: clean
extern "C" __global__ void large_ring(float *x, size_t n)
{
    size_t i = thread_index();
    if (i < n) x[i & ((1 << 30) - 1)] = 0;
}

// kernel: sliding_kmers expect: clean
extern "C" __global__ void sliding_kmers(char *seen, const unsigned char *bases, int n)
{
    unsigned kmer = 0;
    for (int i = 0; i < n; i++) {
        kmer = (kmer << 2 | bases[i] & 3) & 0xffffff;
        seen[kmer] = 1;
    }
}
