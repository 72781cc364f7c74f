// Wrong values, counters, local arrays and short indices, for `run --witness` and `check --confirm`.
#include <cooperative_groups.h>
#include <cstdint>

extern "C" {

__global__ void widened(int64_t *out, int rows, int cols)
{
    int r = blockIdx.x * blockDim.x + threadIdx.x;
    if (r < rows) out[r] = r * cols;
}

__global__ void second_of_pair(longlong2 *out, int rows, int cols)
{
    out[threadIdx.x] = make_longlong2(rows, rows * cols);
}

__global__ void as_float(float *mean, const float *sum, int h, int w)
{
    mean[threadIdx.x] = sum[threadIdx.x] / (h * w);
}

__global__ void added(unsigned long long *total, unsigned rows, unsigned cols)
{
    atomicAdd(total, (unsigned long long)(rows * cols));
}

__global__ void allocated(char **out, unsigned rows, unsigned cols)
{
    *out = (char *)malloc(rows * cols);
}

__global__ void matched(unsigned *out, unsigned rows, unsigned cols)
{
    out[threadIdx.x] = __match_any_sync(~0u, (unsigned long long)(rows * cols));
}

__global__ void on_surface(cudaSurfaceObject_t surface, int rows, int cols)
{
    surf2Dwrite(1.f, surface, 4 * threadIdx.x, rows * cols);
}

// The largest element comes late.
__global__ void late(int64_t *out, const float *x, int64_t n)
{
    float best = -1e30f;
    int at = 0;
    for (int64_t i = threadIdx.x; i < n; i += blockDim.x)
        if (x[i] > best) best = x[i], at = i;
    out[threadIdx.x] = at;
}

__global__ void counted(char *pool, unsigned *top, int64_t n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) pool[atomicAdd(top, 1u << 24)] = 1;
}

// The float is never stored, so its conversion is the effect.
__global__ void sampled(cudaTextureObject_t texture, float *out, int rows, int cols)
{
    *out = tex1D<float>(texture, rows * cols / 3);
}

__global__ void sampled_in_place(cudaTextureObject_t texture, float *out, int rows, int cols)
{
    int third = rows * cols / 3;
    asm volatile("cvt.rn.f32.s32 %0, %0;" : "+r"(third));
    *out = tex1D<float>(texture, __int_as_float(third));
}

__global__ void summed_in_place(int *out, int64_t n)
{
    int part = n;
    asm volatile("redux.sync.add.s32 %0, %0, -1;" : "+r"(part));
    *out = part;
}

__global__ void counted_down(char *pool, int *top, int64_t n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) pool[(1ll << 36) + atomicSub(top, 1 << 24)] = 1;
}

__global__ void counted_by_one(char *pool, unsigned *top, int64_t n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) pool[atomicInc(top, UINT32_MAX)] = 1;
}

__global__ void counted_down_by_one(char *pool, unsigned *top, int64_t n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) pool[(1ll << 33) + atomicDec(top, UINT32_MAX)] = 1;
}

// The counter never reaches n, so the store after the loop is not made.
__global__ void stuck(float *out, const float *x, int n)
{
    float sum = 0;
    for (uint16_t k = 0; k < n; k++) sum += x[k];
    *out = sum;
}

__global__ void in_local(float4 *out, const float *x, int k)
{
    float a[16];
    for (int j = 0; j < 16; j++) a[j] = x[j];
    out[threadIdx.x] = *(float4 *)(a + 1 + 4 * (k & 1));
}

__device__ __noinline__ float2 pair_at(const float *a, int k)
{
    return *(const float2 *)(a + (k & 7));
}

__global__ void in_callers_local(float2 *out, const float *x, int k)
{
    float a[16];
    for (int j = 0; j < 16; j++) a[j] = x[j];
    out[threadIdx.x] = pair_at(a, k);
}

__global__ void short_index(float *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[(unsigned short)i] = 1;
}

__global__ void through_float(float *y, int64_t n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[(int64_t)fminf(i + 1, n - 1)] = 1;
}

__global__ void joined(float *y, const int64_t *start)
{
    int64_t mine = start[threadIdx.x];
    int low = __shfl_xor_sync(~0u, (int)mine, 1), high = __shfl_xor_sync(~0u, (int)(mine >> 32), 1);
    y[((int64_t)high << 32) + low] = 0;
}

__global__ void odd_barrier(float *out, int n)
{
    extern __shared__ float tile[];
    uint32_t barrier = (uint32_t)__cvta_generic_to_shared(tile + n);
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier) : "memory");
    out[threadIdx.x] = 1;
}

__global__ void after_grid_sync(char *x, int rows, int cols)
{
    cooperative_groups::this_grid().sync();
    x[rows * cols] = 0;
}

// Its witness has more blocks than a cooperative launch can.
__global__ void before_grid_sync(char *x, size_t n)
{
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = 0;
    cooperative_groups::this_grid().sync();
}

struct alignas(64) TensorMap {
    uint64_t opaque[16];
};

__global__ void tensor_row(const __grid_constant__ TensorMap map, int rows, int cols)
{
    __shared__ alignas(128) char tile[256];
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::"l"(&map),
                 "r"(threadIdx.x), "r"(rows * cols), "r"((uint32_t)__cvta_generic_to_shared(tile))
                 : "memory");
}
}
