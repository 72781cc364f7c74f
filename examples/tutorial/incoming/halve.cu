// The change that the gate of docs/tutorial.md rejects.

__global__ void halve(float *data, long long n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) data[i] *= 0.5f;
}
