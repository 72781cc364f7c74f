extern "C" __global__ void faulty(char *data, size_t n)
{
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) data[i] = 0;
}
