// Kernels that fail by themselves, with launches that reach the fault or rule it out. See tests/host_join_test.py.
#include <cstdint>

#define ROWS(name, linkage)                                                                                            \
    linkage __global__ void name(float *x, int cols)                                                                   \
    {                                                                                                                  \
        for (int c = threadIdx.x; c < cols; c += blockDim.x) x[(int)blockIdx.x * cols + c] = 0;                        \
    }

static bool fits(int64_t rows, int64_t cols)
{
    return rows > 0 && cols > 0 && rows <= INT32_MAX / cols;
}

ROWS(guarded, static)
void guard_once(float *x, int64_t rows, int64_t cols)
{
    if (fits(rows, cols)) guarded<<<rows, 256>>>(x, cols);
}
void guard_again(float *x, int cols)
{
    if (cols <= 4096) guarded<<<1024, 256>>>(x, cols);
}

ROWS(exported, )
void guard_exported(float *x, int64_t rows, int64_t cols)
{
    if (fits(rows, cols)) exported<<<rows, 256>>>(x, cols);
}

ROWS(never_launched, static __attribute__((used)))

ROWS(mixed, static)
void careful(float *x, int64_t rows, int64_t cols)
{
    if (fits(rows, cols)) mixed<<<rows, 256>>>(x, cols);
}
void careless(float *x, int rows, int cols)
{
    mixed<<<rows, 256>>>(x, cols);
}
void too_lenient(float *x, int64_t rows, int64_t cols)
{
    if (rows * cols <= UINT32_MAX) mixed<<<rows, 256>>>(x, cols);
}

ROWS(lenient, static)
void only_lenient(float *x, int64_t rows, int64_t cols)
{
    if (rows * cols <= UINT32_MAX) lenient<<<rows, 256>>>(x, cols);
}

ROWS(unknown_width, static)
void from_elsewhere(float *x, const volatile int *cols)
{
    int width = 0;
    while (*cols) width += *cols;
    unknown_width<<<1024, 256>>>(x, width);
}

ROWS(few_rows, static)
void sixteen_rows(float *x, int cols)
{
    few_rows<<<16, 256>>>(x, cols);
}

ROWS(example, static)
ROWS(shown, static)
void guard_shown(float *x, int64_t rows, int64_t cols)
{
    if (fits(rows, cols)) shown<<<rows, 256>>>(x, cols);
}
int main()
{
    guard_shown(nullptr, 4, 64);
    example<<<4, 256>>>(nullptr, 64);
}

static __global__ void two_faults(float *x, float *y, int narrow, int wide)
{
    x[(int)blockIdx.x * narrow] = 0;
    y[(int)blockIdx.x * wide] = 0; // stays
}
void one_is_bounded(float *x, float *y, int rows, int cols)
{
    if (rows <= 1 << 20) two_faults<<<rows, 1>>>(x, y, 64, cols);
}

static __global__ void partly_open(float *x, const unsigned *counter, unsigned size, int cols)
{
    x[(int)blockIdx.x * cols] = 0;
    x[*counter * 3u % size] = 1;
}
void one_row(float *x, const unsigned *counter, unsigned size, int cols)
{
    partly_open<<<1, 32>>>(x, counter, size, cols);
}

static __global__ void flagged(float *x, int cols, bool is_flat)
{
    if (is_flat)
        x[(int)blockIdx.x * cols] = 0;
    else
        x[(int64_t)blockIdx.x * cols] = 1;
}
void never_flat(float *x, int rows, int cols)
{
    flagged<<<rows, 1>>>(x, cols, false);
}

static __global__ void vectors(float *x, int cols)
{
    ((float4 *)(x + (int64_t)blockIdx.x * cols))[threadIdx.x] = {};
}
void aligned_rows(float *x, int rows, int cols)
{
    if (cols % 4 == 0) vectors<<<rows, 1>>>(x, cols);
}
void even_rows(float *x, int rows, int cols)
{
    if (cols % 2 == 0) vectors<<<rows, 1>>>(x, cols);
}

static __global__ void gather(float *out, const float *table, const int *ids, int cols)
{
    out[(int64_t)blockIdx.x * cols + threadIdx.x] = table[ids[blockIdx.x] * cols + threadIdx.x];
}
void embed(float *out, const float *table, const int *ids, int tokens)
{
    gather<<<tokens, 256>>>(out, table, ids, 1024);
}

static __global__ void compact(int64_t *out, const char *flags, int *count, int64_t n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && flags[i]) out[atomicAdd(count, 1)] = i;
}
void select_all(int64_t *out, const char *flags, int *count, int64_t n)
{
    compact<<<(n + 255) / 256, 256>>>(out, flags, count, n);
}

static __global__ void cut_before(char *x)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    x[(int64_t)i * 2] = 0;
}
void truncates(char *x, int64_t size)
{
    int n = size;
    cut_before<<<n / 256, 256>>>(x);
}
