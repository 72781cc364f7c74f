// Addresses and results of instructions that the decoder does not compute. The comment on a kernel is its outcome.
#include <cstdint>
#include <mma.h>

#define KERNEL extern "C" __global__ void
#define SHARED(pointer) "r"((uint32_t)__cvta_generic_to_shared(pointer))
#define LOAD_ROWS(to, from) asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(to) : SHARED(from))
#define BULK_COPY(to, from, barrier)                                                                                   \
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];" ::         \
                     SHARED(to), "l"(from), SHARED(barrier))

// misaligned-access
KERNEL barrier_after_floats(float *out, int n)
{
    extern __shared__ float tile[];
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::SHARED(tile + n));
    out[threadIdx.x] = 1;
}

// proved
KERNEL remote_barrier(int *out)
{
    __shared__ uint64_t barrier;
    uint32_t remote;
    asm("mapa.shared::cluster.u32 %0, %1, 1;" : "=r"(remote) : SHARED(&barrier));
    asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(remote));
    out[threadIdx.x] = 1;
}

// proved
KERNEL rows_of_a_lone_tile(uint32_t *out)
{
    __shared__ short tile[8][24];
    LOAD_ROWS(out[threadIdx.x], tile[threadIdx.x % 8]);
}

// misaligned-access
KERNEL rows_padded_by_one(uint32_t *out)
{
    __shared__ __align__(16) short tile[8][17];
    LOAD_ROWS(out[threadIdx.x], tile[threadIdx.x % 8]);
}

// misaligned-access
KERNEL rows_beside_an_odd_variable(uint32_t *out)
{
    __shared__ volatile short flag;
    __shared__ short tile[8][24];
    flag = 1;
    LOAD_ROWS(out[threadIdx.x], tile[threadIdx.x % 8]);
}

// proved
KERNEL fragment_in_shared(float *out)
{
    using namespace nvcuda::wmma;
    __shared__ half tile[64][72];
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    load_matrix_sync(a, &tile[threadIdx.x / 32 % 4 * 16][16], 72);
    out[threadIdx.x] = a.x[0];
}

// proved
KERNEL bulk_rows(const float4 *in, int row_length)
{
    __shared__ float4 tile[16];
    __shared__ uint64_t barrier;
    BULK_COPY(tile, in + (int64_t)blockIdx.x * row_length, &barrier);
}

// index-overflow
KERNEL bulk_rows_in_32_bits(const float4 *in, int row_length)
{
    __shared__ float4 tile[16];
    __shared__ uint64_t barrier;
    BULK_COPY(tile, in + (int)blockIdx.x * row_length, &barrier);
}

// misaligned-access
KERNEL bulk_rows_of_floats(const float *in, int row_length)
{
    __shared__ float4 tile[16];
    __shared__ uint64_t barrier;
    BULK_COPY(tile, in + (int64_t)blockIdx.x * row_length, &barrier);
}

// undecided
KERNEL second_result(char *x, int cols, uint32_t address)
{
    uint32_t a, b, row = 0;
    asm volatile("tcgen05.ld.red.sync.aligned.32x32b.x2.max.u32 {%0, %1}, %2, [%3];"
                 : "=r"(a), "=r"(b), "+r"(row) : "r"(address));
    x[(int)row * cols] = 1;
}
