// Lengths and positions that a block shares, or that a loop carries, where only the whole story shows whether they fit.
#include <cstdint>

// kernel: rolling_hash_bucket expect: clean
extern "C" __global__ void rolling_hash_bucket(int *o, const uint8_t *d, int len)
{
    unsigned h = 0;
    for (int i = 0; i < len; i++) {
        h = (h << 5) + h + d[(size_t)blockIdx.x * len + i];
        atomicAdd(o + (h >> 22), 1);
    }
}

// kernel: length_of_last_chunk expect: clean
extern "C" __global__ void length_of_last_chunk(float *x, int64_t n, int ch)
{
    int64_t b = (int64_t)blockIdx.x * ch;
    int m = n - b < ch ? n - b : ch;
    for (int i = threadIdx.x; i < m; i += blockDim.x) x[b + i] = 0;
}

// kernel: shared_tile_length expect: clean
extern "C" __global__ void shared_tile_length(float *x, int64_t n)
{
    __shared__ int len;
    int64_t b = (int64_t)blockIdx.x * 1024;
    if (!threadIdx.x) len = (int)min((int64_t)1024, n - b);
    __syncthreads();
    if ((int)threadIdx.x < len) x[b + threadIdx.x] += 1;
}

// kernel: place_of_maximum expect: clean
extern "C" __global__ void place_of_maximum(const float *x, int *o, int cols, int k)
{
    const float *r = x + (size_t)blockIdx.x * cols;
    for (int t = 0; t < k; t++) {
        int best = 0;
        for (int c = 1; c < cols; c++)
            if (r[c] > r[best]) best = c;
        o[(size_t)blockIdx.x * k + t] = best;
    }
}

// kernel: lower_bound expect: clean
extern "C" __global__ void lower_bound(const float *t, const float *x, int *o, int m, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int lo = 0, hi = m;
    while (lo < hi) {
        int mid = lo + (hi - lo) / 2;
        if (t[mid] < x[i])
            lo = mid + 1;
        else
            hi = mid;
    }
    o[i] = lo;
}

// kernel: shared_row_start expect: index-truncation
extern "C" __global__ void shared_row_start(float *x, int64_t cols)
{
    __shared__ int base;
    if (!threadIdx.x) base = blockIdx.x * cols;
    __syncthreads();
    for (int64_t i = threadIdx.x; i < cols; i += blockDim.x) x[base + i] = 0;
}

// kernel: shared_loaded_offset expect: index-truncation
extern "C" __global__ void shared_loaded_offset(float *x, const int64_t *off, int cols)
{
    __shared__ unsigned base;
    if (!threadIdx.x) base = off[blockIdx.x];
    __syncthreads();
    if (threadIdx.x < cols) x[(size_t)base + threadIdx.x] = 0;
}

// kernel: narrow_place_of_maximum expect: index-truncation
extern "C" __global__ void narrow_place_of_maximum(const float *x, float *o, int64_t n)
{
    int best = 0;
    for (int64_t i = 1; i < n; i++)
        if (x[i] >= x[best]) best = i;
    o[0] = x[best];
}

// kernel: digits_as_index expect: index-overflow
extern "C" __global__ void digits_as_index(char *seen, const uint8_t *digits, int length)
{
    int index = 0;
    for (int i = 0; i < length; i++) index = index * 5 + digits[i];
    seen[index] = 1;
}

// kernel: shared_start_replaced expect: index-overflow
extern "C" __global__ void shared_start_replaced(float *x, unsigned columns)
{
    __shared__ size_t start;
    if (!threadIdx.x) start = (size_t)blockIdx.x * columns;
    __syncthreads();
    if (threadIdx.x == 0 && x[0] > 0) start = blockIdx.x * (columns + 1);
    __syncthreads();
    x[start + threadIdx.x] = 0;
}
