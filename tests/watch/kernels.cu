// What tests/watch/program.c launches. The mock driver lists their parameters.
struct View {
    int rows, cols;
    int *data;
    long long stride;
};

static __device__ bool is_first()
{
    return !(blockIdx.x | blockIdx.y | blockIdx.z | threadIdx.x | threadIdx.y | threadIdx.z);
}

extern "C" __global__ void add(int *sum, int n, long long stride)
{
    if (is_first()) atomicAdd(sum, n);
}

extern "C" __global__ void view(char flag, View view)
{
    if (is_first()) atomicAdd(view.data, flag);
}

extern "C" __global__ void nothing() {}
