// Kernels for each rewrite, and for each reason to leave one alone.
#include <cuda_fp16.h>
#include <stdint.h>

#define KERNEL extern "C" __global__ void
#define INDEX ((int64_t)blockIdx.x * blockDim.x + threadIdx.x)

KERNEL divide(int64_t *out, int64_t n, int64_t first, int64_t d)
{
    int64_t i = first + threadIdx.x;
    if (i >= n) return;
    out[2 * threadIdx.x] = i / d;
    out[2 * threadIdx.x + 1] = i % d;
}

KERNEL divide_unsigned(unsigned *out, unsigned first, unsigned d)
{
    unsigned i = first + threadIdx.x;
    out[threadIdx.x] = i / d + i / d % d + (i ^ 5) % d + (i ^ 9) / d;
}

KERNEL divide_signed(int *out, int first, int d)
{
    int i = first ^ threadIdx.x;
    out[threadIdx.x] = i / d + (i ^ 5) % d + (i ^ 9) / d;
}

struct Shape {
    int64_t sizes[3], strides[3];
};

KERNEL strided(const float *in, float *out, int64_t n, Shape shape)
{
    int64_t i = INDEX, rest = i, at = 0;
    if (i >= n) return;
    for (int k = 0; k < 3; k++) {
        at += rest % shape.sizes[k] * shape.strides[k];
        rest /= shape.sizes[k];
    }
    out[i] = in[at];
}

// The 64-bit division keeps the first pair apart. The second is fused.
KERNEL apart(const float *x, float *y, int64_t n, int64_t d, int64_t e)
{
    int64_t i = INDEX;
    if (i >= n) return;
    float product = x[i] * x[i + 64];
    asm volatile("" : "+f"(product));
    y[i] = product - x[i / d % e];
    y[i + 64] = x[i + 128] * x[i + 192] - x[i + 256];
}

KERNEL halves(const __half *x, __half *y, int64_t n, int64_t d)
{
    int64_t i = INDEX;
    if (i < n) y[i] = x[i] * x[i / d] + x[i % d];
}

// A reciprocal of a constant would be rounded exactly, and not as the GPU does.
KERNEL mean(const float *x, float *y, int64_t n, int64_t cols)
{
    int64_t i = INDEX;
    if (i < n) y[i] = __fdividef(x[i / cols] - x[i % cols], (float)(cols - 1));
}

KERNEL in_order(const float *in, float *out, int n)
{
    int i = INDEX;
    for (int k = 0; i < n && k < 4; k++) out[4 * i + k] = in[4 * i + k] * 2;
}

KERNEL reversed(const short *in, short *out, int n)
{
    int i = INDEX;
    if (i >= n) return;
    for (int k = 0; k < 8; k++) out[8 * i + k] = in[8 * i + 7 - k];
}

KERNEL watched(const volatile float *in, volatile float *out)
{
    for (int k = 0; k < 4; k++) out[4 * INDEX + k] = in[4 * INDEX + k];
}

KERNEL tiled(const float *in, float *out, int64_t n, int64_t rows, int64_t cols)
{
    __shared__ float tile[1024];
    int64_t i = INDEX;
    tile[threadIdx.x] = i < n ? in[i % cols * rows + i / cols % rows] : 0;
    __syncthreads();
    if (i < n) out[i] = tile[blockDim.x - 1 - threadIdx.x];
}

KERNEL plain(float *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] += 1;
}

__device__ __noinline__ float blend(float a, float b, float c)
{
    return a * b - c;
}

KERNEL calling(const float *x, float *y, int64_t n, int64_t d, int64_t e)
{
    int64_t i = INDEX;
    if (i < n) y[i] = blend(x[i], x[i / d % e], x[i % e]);
}

// Its name has "arg" in it, as the report's names of parameters have.
__device__ float targets[128] = {1, 2, 3, 4, 5, 6, 7, 8};

extern "C" __global__ void from_table(float *out)
{
    float row[4];
    for (int i = 0; i < 4; i++) row[i] = targets[threadIdx.x * 4 + i];
    for (int i = 0; i < 4; i++) out[threadIdx.x * 4 + i] = row[i];
}
