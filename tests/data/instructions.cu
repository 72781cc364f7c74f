// Kernels for instructions_test.py: what `check` makes of the rarer instructions. Each name starts with its verdict.
#include <cstdint>
#include <mma.h>

#define KERNEL extern "C" __global__ void

KERNEL proved_relu(float *x, int n, int shift)
{
    x[(unsigned)__vimin_s32_relu(threadIdx.x - shift, n)] = 0;
}

KERNEL finding_behind_relu(float *x, int width)
{
    if (__vimin_s32_relu(threadIdx.x - 2000, -1) == 0) x[(int)blockIdx.x * width] = 0;
}

KERNEL proved_carry(char *x, unsigned width)
{
    unsigned low, high;
    asm("mad.lo.cc.u32 %0, %2, %3, %4; madc.hi.u32 %1, %2, %3, 0;"
        : "=&r"(low), "=r"(high)
        : "r"(blockIdx.x), "r"(width), "r"(threadIdx.x));
    x[(size_t)high << 32 | low] = 0;
}

KERNEL finding_low_half_joined_with_zero(char *x, size_t offset)
{
    asm("{ .reg .b32 low, high; mov.b64 {low, high}, %0; mov.b64 %0, {low, 0}; }" : "+l"(offset));
    x[offset] = 0;
}

__constant__ short NEIGHBOURS[4] = {-2, -1, 0, 1};
__constant__ int OFFSETS[4] = {16, 32, 64, 128};

KERNEL proved_negative_shorts(float *x)
{
    x[(int64_t)threadIdx.x + 2 + NEIGHBOURS[threadIdx.x % 4]] = 0;
}

KERNEL proved_round_offsets(char *x)
{
    *(float4 *)(x + OFFSETS[threadIdx.x % 4]) = float4{};
}

KERNEL __cluster_dims__(4, 2, 1) finding_in_clusters(float *x, int width)
{
    x[(int)blockIdx.x * width] = 0;
}

static __device__ unsigned row_address(int *staged)
{
    return __cvta_generic_to_shared(staged + threadIdx.x % 8 * 4);
}

KERNEL undecided_through_ldmatrix(float *x, int width)
{
    __shared__ __align__(16) int staged[32];
    staged[threadIdx.x % 32] = blockIdx.x * width;
    __syncthreads();
    int index;
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(index) : "r"(row_address(staged)) : "memory");
    x[index] = 0;
}

KERNEL undecided_through_stmatrix(float *x, int width)
{
    __shared__ __align__(16) int staged[32];
    asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(row_address(staged)), "r"(blockIdx.x * width)
                 : "memory");
    __syncthreads();
    x[staged[threadIdx.x % 32]] = 0;
}

KERNEL proved_data_through_ldmatrix(int *x)
{
    __shared__ __align__(16) int staged[32];
    staged[threadIdx.x % 32] = x[threadIdx.x];
    __syncthreads();
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(x[threadIdx.x]) : "r"(row_address(staged)) : "memory");
}

KERNEL undecided_through_vmad(float *x, int width)
{
    int index;
    asm("vmad.s32.s32.s32 %0, %1, %2, %3;" : "=r"(index) : "r"(blockIdx.x), "r"(width), "r"(threadIdx.x));
    x[index] = 0;
}

KERNEL finding_through_redux(float *x, int width)
{
    x[__reduce_add_sync(~0u, (int)blockIdx.x * width)] = 0;
}

KERNEL undecided_through_sad(float *x, int width)
{
    x[(int)__sad(blockIdx.x * width, 0, 0)] = 0;
}

KERNEL undecided_through_ballot(char *x, unsigned width, size_t start)
{
    if (__ballot_sync(~0u, blockIdx.x * width + threadIdx.x >= start)) x[(size_t)blockIdx.x * width] = 0;
}

KERNEL finding_two_shifts_round_a_cast(char *x, size_t offset)
{
    x[(unsigned)(offset / 32) / 32] = 0;
}

template <class Index> static __device__ void copy_tile(float *out, const float *in, int width)
{
    using namespace nvcuda::wmma;
    fragment<accumulator, 16, 16, 16, float> tile;
    load_matrix_sync(tile, in + (Index)blockIdx.x * 16 * width, width, mem_row_major);
    store_matrix_sync(out + (int64_t)blockIdx.x * 256, tile, 16, mem_row_major);
}

KERNEL finding_at_start_of_tile(float *out, const float *in, int width)
{
    copy_tile<int>(out, in, width);
}

KERNEL undecided_wide_start_of_tile(float *out, const float *in, int width)
{
    copy_tile<int64_t>(out, in, width);
}

KERNEL finding_at_start_of_bulk_copy(char *out, int pitch)
{
    __shared__ __align__(16) char staged[64];
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 64;" ::"l"(out + (int)blockIdx.x * pitch * 64),
                 "r"((unsigned)__cvta_generic_to_shared(staged))
                 : "memory");
}

KERNEL proved_store_with_gaps(int *x)
{
    asm("st.global.v8.b32 [%0], {%1, _, %1, _, %1, _, %1, _};" ::"l"(__cvta_generic_to_global(x)), "r"(1) : "memory");
}
