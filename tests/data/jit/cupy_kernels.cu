// The text of a cupy.RawKernel. A line that is to be reported ends with the rule.
extern "C" __global__ void scale(float *data, float k, long long n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x; // index-overflow
    if (i < n) data[i] *= k;
}

extern "C" __global__ void saxpy(float a, const float *x, float *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

extern "C" __global__ void transpose(const float *src, float *dst, int rows, int cols)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows || col >= cols) return;
    dst[(long long)col * rows + row] = src[row * cols + col]; // index-overflow
}

extern "C" __global__ void stride_loop(double *x, size_t n)
{
    for (size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x; i < n; i += gridDim.x * (size_t)blockDim.x) x[i] = 0;
}

extern "C" __global__ void take(const float *table, const long long *ids, float *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    out[i] = table[(int)ids[i]]; // index-truncation
}

typedef long long index_t;

extern "C" __global__ void clear_rows(char *matrix, index_t rows, unsigned int cols)
{
    unsigned row = blockIdx.x;
    if (row < rows && threadIdx.x < cols) matrix[row * cols + threadIdx.x] = 0; // index-overflow
}
