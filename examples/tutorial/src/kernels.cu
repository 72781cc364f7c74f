// Three kernels for docs/tutorial.md. Each passes every small test, and goes wrong on a large input.

__global__ void clear(char *data, size_t n)
{
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) data[i] = 0;
}

__global__ void sum_rows(const float *matrix, float *sums, int cols)
{
    int row = blockIdx.x;
    float sum = 0;
    for (int c = threadIdx.x; c < cols; c += blockDim.x)
        sum += matrix[row * cols + c];
    atomicAdd(&sums[row], sum);
}

__global__ void gather(const float *table, const int *ids, float *out, int width)
{
    size_t token = blockIdx.x;
    for (int c = threadIdx.x; c < width; c += blockDim.x)
        out[token * width + c] = table[ids[token] * width + c];
}
