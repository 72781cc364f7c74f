// No symbol is external, so the compiler has nothing steady to make the internal ones from.
namespace {
#ifdef __CUDACC_DEBUG__
#define hidden renamed_with_debug
#endif
__global__ void hidden(int *out) { *out = 1; }
}

static __global__ void local(int *out) { *out = 2; }

static __attribute__((used)) void launch()
{
    hidden<<<1, 1>>>(nullptr);
    local<<<1, 1>>>(nullptr);
}
