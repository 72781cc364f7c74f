// Each way on which a size reaches the GPU, with a fault on it. The kernels are right for every argument.
#include <cmath>
#include <cstdint>
#include <cstdlib>

__global__ void zero(float *x, int64_t n)
{
    for (int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i < n; i += (int64_t)gridDim.x * blockDim.x) x[i] = 0;
}

// host: copy_matrix expect: launch-overflow level: error
void copy_matrix(float *to, const float *from, int rows, int cols)
{
    cudaMemcpy(to, from, rows * cols * sizeof(float), cudaMemcpyHostToDevice); // here
}

// host: last_row expect: launch-overflow level: error
void last_row(float *x, int rows, int cols)
{
    zero<<<64, 256>>>(x + (rows - 1) * cols, cols); // here
}

// host: cast_product expect: launch-truncation level: error
void cast_product(float *x, int64_t rows, int64_t cols)
{
    zero<<<64, 256>>>(x, (int)(rows * cols)); // here
}

// host: skips_empty expect: launch-truncation level: error
void skips_empty(float *x, size_t count)
{
    const int n = count; // here
    if (n <= 0) return;
    zero<<<64, 256>>>(x, n);
}

// host: grid_through_float expect: launch-truncation level: error
void grid_through_float(float *x, int n)
{
    zero<<<(unsigned)ceilf((float)n / 256), 256>>>(x, n); // here
}

// host: guard_wraps expect: launch-overflow level: error
void guard_wraps(float *x, unsigned rows, unsigned cols)
{
    if (rows * cols > 1u << 30) abort();
    zero<<<64, 256>>>(x, rows * cols); // here
}

// host: thread_for_each_column expect: launch-limit level: warning
void thread_for_each_column(float *x, int cols)
{
    zero<<<1, cols>>>(x, cols); // here
}

// host: admits_large_blocks expect: launch-limit level: warning
void admits_large_blocks(float *x, int64_t n, int threads)
{
    if (threads > 2048) abort();
    zero<<<64, threads>>>(x, n); // here
}

// host: main expect: launch-overflow level: error
int main()
{
    int side = 50000;
    float *x;
    cudaMalloc(&x, side * side * sizeof(float)); // here
}

// host: warp_for_each_node expect: launch-overflow level: warning
void warp_for_each_node(float *x, int nodes, int features)
{
    zero<<<(nodes * 32 + 255) / 256, 256>>>(x, features); // here
}

struct Shaped {
    int64_t shape[4];
    int ndim;
};

// host: own_tensor_class expect: launch-truncation level: error
void own_tensor_class(float *x, const Shaped &t)
{
    const int n = t.ndim == 2 ? t.shape[0] * t.shape[1] : t.shape[0] * t.shape[1] * t.shape[2] * t.shape[3]; // here
    zero<<<64, 256>>>(x, n);
}

// host: narrows_stride expect: launch-truncation level: warning
void narrows_stride(float *x, int64_t batch_stride)
{
    zero<<<64, 256>>>(x, (int)batch_stride); // here
}
