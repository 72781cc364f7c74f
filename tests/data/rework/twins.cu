// Faults whose value goes on into code that the compiler has spelled for 32 bits. Each is a template over the index
// type, so that the twin is the repair in the source.
#include <stdint.h>

#define PARAMETERS (uint32_t *out, const uint8_t *in, int rows, int cols)
#define ARGUMENTS (out, in, rows, cols)

template <class I> __device__ I element(int cols) { return (I)blockIdx.x * cols + (I)threadIdx.x; }

template <class I> __device__ void by_constants PARAMETERS
{
    if (threadIdx.x >= cols) return;
    I i = element<I>(cols);
    out[i] = in[i / 24] + in[i / 7] + in[i % 1000] + in[i / 2] + in[i / 32] + in[i % 8] + in[i / 3];
}
// kernel: faulty_signed expect: index-overflow
extern "C" __global__ void faulty_signed PARAMETERS { by_constants<int> ARGUMENTS; }
// kernel: repaired_signed expect: clean
extern "C" __global__ void repaired_signed PARAMETERS { by_constants<int64_t> ARGUMENTS; }
// kernel: faulty_unsigned expect: index-overflow
extern "C" __global__ void faulty_unsigned PARAMETERS { by_constants<unsigned> ARGUMENTS; }
// kernel: repaired_unsigned expect: clean
extern "C" __global__ void repaired_unsigned PARAMETERS { by_constants<uint64_t> ARGUMENTS; }

// The hash is meant to wrap, and must not be widened along with the index that seeds it.
template <class I> __device__ void hashed PARAMETERS
{
    if (threadIdx.x >= cols) return;
    I i = element<I>(cols);
    unsigned hash = (unsigned)i * 2654435761u + rows;
    hash ^= hash >> 15;
    out[i] = hash * 77u >> 3;
    if (hash % 10 < 5) out[i] += hash >> 24;
}
// kernel: faulty_hashed expect: index-overflow
extern "C" __global__ void faulty_hashed PARAMETERS { hashed<int> ARGUMENTS; }
// kernel: repaired_hashed expect: clean
extern "C" __global__ void repaired_hashed PARAMETERS { hashed<int64_t> ARGUMENTS; }

template <class I> __device__ void shuffled PARAMETERS
{
    I start = __shfl_sync(~0u, (I)blockIdx.x * cols, 0);
    if (threadIdx.x < cols) out[start + (I)threadIdx.x] = __float_as_uint((float)start);
}
// kernel: faulty_shuffled expect: index-overflow
// assume: blockDim.x == 32
extern "C" __global__ void faulty_shuffled PARAMETERS { shuffled<int> ARGUMENTS; }
// kernel: repaired_shuffled expect: clean
extern "C" __global__ void repaired_shuffled PARAMETERS { shuffled<int64_t> ARGUMENTS; }

template <class I> __device__ void unrolled PARAMETERS
{
    I first = (I)blockIdx.x * cols, end = first + cols;
    for (I i = first + (I)threadIdx.x; i < end; i += 64) out[i] = in[min(i + 1, end - 1)];
}
// kernel: faulty_unrolled expect: index-overflow
extern "C" __global__ void faulty_unrolled PARAMETERS { unrolled<int> ARGUMENTS; }
// kernel: repaired_unrolled expect: clean
extern "C" __global__ void repaired_unrolled PARAMETERS { unrolled<int64_t> ARGUMENTS; }

template <class I> __device__ void cut(float *out, int64_t n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i + 1 < n) out[(I)i] = out[(I)(i + 1)] + 1;
}
// kernel: faulty_cut expect: index-truncation
extern "C" __global__ void faulty_cut(float *out, int64_t n) { cut<int>(out, n); }
// kernel: repaired_cut expect: clean
extern "C" __global__ void repaired_cut(float *out, int64_t n) { cut<int64_t>(out, n); }
// kernel: faulty_short expect: index-truncation
extern "C" __global__ void faulty_short(float *out, int64_t n) { cut<short>(out, n); }
// kernel: repaired_short expect: clean
extern "C" __global__ void repaired_short(float *out, int64_t n) { cut<int64_t>(out, n); }

template <class I> __device__ __noinline__ void clear(uint32_t *out, int row, int cols)
{
    out[(I)row * cols + (I)threadIdx.x] = 1;
}
// kernel: faulty_called expect: index-overflow
extern "C" __global__ void faulty_called PARAMETERS { if (threadIdx.x < cols) clear<int>(out, blockIdx.x, cols); }
// kernel: repaired_called expect: clean
extern "C" __global__ void repaired_called PARAMETERS { if (threadIdx.x < cols) clear<int64_t>(out, blockIdx.x, cols); }

// The compiler spells these with prmt, with bfi and a mask that has lost its top, and with a shift and a mask.
template <class I> __device__ void tiled(uint8_t *out) { out[(I)blockIdx.x * 256 + threadIdx.x % 256] = 1; }
// kernel: faulty_tiled expect: index-overflow
extern "C" __global__ void faulty_tiled(uint8_t *out) { tiled<unsigned>(out); }
// kernel: repaired_tiled expect: clean
extern "C" __global__ void repaired_tiled(uint8_t *out) { tiled<uint64_t>(out); }

template <class I> __device__ void paired(uint8_t *out, unsigned cols)
{
    out[(I)blockIdx.x * cols / 2 * 2 * 4 | threadIdx.x & 3] = 1;
}
// kernel: faulty_paired expect: index-overflow
extern "C" __global__ void faulty_paired(uint8_t *out, unsigned cols) { paired<unsigned>(out, cols); }
// kernel: repaired_paired expect: clean
extern "C" __global__ void repaired_paired(uint8_t *out, unsigned cols) { paired<uint64_t>(out, cols); }

template <class I> __device__ void grouped(float *out, uint64_t n)
{
    uint64_t i = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && i % 32 == 0) out[(I)i / 32] = 1;
}
// kernel: faulty_grouped expect: index-truncation
extern "C" __global__ void faulty_grouped(float *out, uint64_t n) { grouped<unsigned>(out, n); }
// kernel: repaired_grouped expect: clean
extern "C" __global__ void repaired_grouped(float *out, uint64_t n) { grouped<uint64_t>(out, n); }
