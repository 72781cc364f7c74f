// cuwidth 0.1.0 wrote loop.json for this file's PTX. None of the three is to be made anew.
extern "C" __global__ void clear_all(char *data, size_t n)
{
#pragma unroll 1
    for (size_t i = threadIdx.x; i < n; i += blockDim.x) data[(unsigned)i] = 0;
}
