// The optimiser writes a cast to 32 bits and the shift beside it as one `bfe`. In PTX alone these are such casts.
#include <cstdint>

static __device__ size_t thread_index()
{
    return blockIdx.x * (size_t)blockDim.x + threadIdx.x;
}

extern "C" __global__ void signed_bfe(float *x, size_t n)
{
    size_t i = thread_index();
    int64_t half;
    asm("bfe.s64 %0, %1, 1, 32;" : "=l"(half) : "l"(i));
    if (i < n) x[half] = 0;
}

extern "C" __global__ void unsigned_bfe(char *x, size_t n)
{
    size_t i = thread_index();
    size_t group;
    asm("bfe.u64 %0, %1, 5, 27;" : "=l"(group) : "l"(i));
    if (i < n) x[group] = 0;
}
