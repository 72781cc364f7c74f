// Faults that only a detail of the search or of the premises brings out.
#include <cooperative_groups.h>
#include <cstdint>

// kernel: bfs_expand expect: index-truncation
extern "C" __global__ void bfs_expand(const int64_t *row_ptr, const int *col, int *level, int n, int cur)
{
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v >= n || level[v] != cur) return;
    for (int e = row_ptr[v]; e < row_ptr[v + 1]; ++e) // here
        atomicCAS(&level[col[e]], -1, -2);
}

// kernel: partition_sizes expect: index-truncation
extern "C" __global__ void partition_sizes(const int *part_of, unsigned *sizes, int n, int parts)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n || part_of[i] >= parts) return;
    uint8_t p = part_of[i]; // here
    atomicAdd(sizes + p, 1u);
}

// kernel: warp_aggregated_select expect: index-overflow
extern "C" __global__ void warp_aggregated_select(const float *x, float *out, unsigned *cursor, size_t n)
{
    size_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    bool keep = i < n && x[i] > 0;
    unsigned m = __ballot_sync(~0u, keep), lane = threadIdx.x % 32, base = 0;
    if (lane == 0) base = atomicAdd(cursor, __popc(m)); // here
    base = __shfl_sync(~0u, base, 0);
    if (keep) out[(size_t)base + __popc(m & ((1u << lane) - 1))] = x[i];
}

// kernel: fir_short_taps expect: index-overflow
extern "C" __global__ void fir_short_taps(const float *x, const float *taps, float *y, int n, int ntaps)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float s = 0;
    for (unsigned char k = 0; k < ntaps; k++) s += taps[k] * x[(size_t)i + k]; // here
    y[i] = s;
}

// kernel: join_fits_budget expect: index-overflow
extern "C" __global__ void join_fits_budget(const int *probe, int *flag, int n_left, int n_right, int budget)
{
    if (n_left * n_right <= budget) flag[threadIdx.x] = probe[threadIdx.x]; // here
}

// kernel: read_quality_sum expect: index-overflow
extern "C" __global__ void read_quality_sum(const uint8_t *qual, const int64_t *start, const int *len, float *out, int reads)
{
    int r = blockIdx.x * blockDim.x + threadIdx.x;
    if (r >= reads) return;
    float s = 0;
    uint16_t k = 0;
    while (k < len[r]) s += qual[start[r] + k++]; // here
    out[r] = s;
}

// kernel: generic_as_shared expect: unproved
extern "C" __global__ void generic_as_shared(float *out)
{
    __shared__ float s[1024];
    s[threadIdx.x] = threadIdx.x;
    __syncthreads();
    uint32_t a = (uint32_t)reinterpret_cast<uintptr_t>(&s[blockDim.x - 1 - threadIdx.x]); // here
    out[(int64_t)blockIdx.x * blockDim.x + threadIdx.x] = *reinterpret_cast<float *>((uintptr_t)a); // here
}

// kernel: feature_from_words expect: index-truncation
extern "C" __global__ void feature_from_words(const int *words, const float *table, float *out, int n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int lo = words[2 * i], hi = words[2 * i + 1];
    long long id = (static_cast<long long>(hi) << 32) | static_cast<long long>(lo); // here
    out[i] = table[id];
}

// kernel: drawn_without_index expect: index-overflow
extern "C" __global__ void drawn_without_index(char *pool, unsigned *top)
{
    pool[atomicAdd(top, 1u << 26)] = 1; // here
}

// kernel: guarded_by_uniform_product expect: index-overflow
extern "C" __global__ void guarded_by_uniform_product(float *x, int n, int rows, int cols, int budget)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && rows * cols <= budget) x[i] = 0; // here
}

// kernel: sum_of_masked_data expect: clean
extern "C" __global__ void sum_of_masked_data(int *out, const int *a, const int *b, int n, int m)
{
    int i = threadIdx.x;
    out[i] = (i < n ? a[i] : 0) + (i < m ? b[i] : 0);
}

// kernel: work_queue_payoffs expect: index-overflow
extern "C" __global__ void work_queue_payoffs(const float *spot, float *payoff, unsigned *next, float strike, uint64_t n)
{
    for (;;) {
        uint64_t job = atomicAdd(next, 1u); // here
        if (job >= n) break;
        payoff[job] = fmaxf(spot[job] - strike, 0.f);
    }
}

// kernel: label_rounds_history expect: index-overflow
extern "C" __global__ void label_rounds_history(const int *label, int *history, int n, int rounds)
{
    auto grid = cooperative_groups::this_grid();
    for (int r = 0; r < rounds; ++r) {
        int *snapshot = history + r * n; // here
        for (int64_t v = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; v < n; v += (int64_t)gridDim.x * blockDim.x) snapshot[v] = label[v];
        grid.sync();
    }
}

// kernel: graph_density expect: index-overflow
extern "C" __global__ void graph_density(float *out, const int *degree, int n)
{
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v < n) atomicAdd(out, degree[v] / (float)(n * (n - 1))); // here
}

// kernel: exponent_histogram expect: clean
extern "C" __global__ void exponent_histogram(const float *x, unsigned long long *hist, int64_t n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&hist[(__float_as_uint(x[i]) >> 23) & 0xff], 1ull);
}

// kernel: texture_strip_sample expect: index-overflow
extern "C" __global__ void texture_strip_sample(cudaTextureObject_t tex, float *out, int tex_w, int out_w)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x < out_w) out[x] = tex2D<float>(tex, x * tex_w / out_w, blockIdx.y); // here
}

// kernel: byte_cast_beside_mask expect: index-truncation
extern "C" __global__ void byte_cast_beside_mask(int *out, const int *table, const int *keys)
{
    out[threadIdx.x] = table[(uint8_t)keys[threadIdx.x]] & 31; // here
}

// kernel: pop_from_top expect: index-overflow
extern "C" __global__ void pop_from_top(float *o, int *top, const float *x, int64_t n) {
  for (int64_t i = blockIdx.x * (int64_t)blockDim.x + threadIdx.x; i < n; i += (int64_t)gridDim.x * blockDim.x) o[n - 1 + atomicSub(top, 1)] = x[i]; // here
}

// kernel: ticket_numbers expect: index-overflow
extern "C" __global__ void ticket_numbers(unsigned long long *o, unsigned *next, int64_t n) {
  for (int64_t i = blockIdx.x * (int64_t)blockDim.x + threadIdx.x; i < n; i += (int64_t)gridDim.x * blockDim.x) o[i] = atomicInc(next, 0xffffffffu); // here
}

// kernel: ballot_reserve expect: index-overflow
// assume: blockDim.x == 32
extern "C" __global__ void ballot_reserve(long long *o, uint32_t *cursor, long long n) {
  long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  uint32_t m = __ballot_sync(~0u, i < n), base = 0;
  if (threadIdx.x == 0) base = atomicAdd(cursor, __popc(m)); // here
  base = __shfl_sync(~0u, base, 0);
  if (i < n) o[(long long)base + threadIdx.x] = i;
}

// kernel: degree_walk expect: index-truncation
extern "C" __global__ void degree_walk(float *o, const int64_t *ptr, const float *w, int64_t n) {
  int64_t i = threadIdx.x + blockDim.x * static_cast<int64_t>(blockIdx.x);
  if (i >= n) return;
  uint16_t degree = ptr[i + 1] - ptr[i]; // here
  float s = 0;
  for (int k = 0; k < degree; k++) s += w[ptr[i] + k];
  o[i] = s;
}

// kernel: gc_total expect: index-overflow
extern "C" __global__ void gc_total(long long *o, const char *s, long long n) {
  int count = 0;
  for (long long k = 0; k < n; k++) if (s[k] == 'G') count++; // here
  *o = count;
}

// kernel: behind_two_flags expect: index-overflow
extern "C" __global__ void behind_two_flags(float *out, const uint32_t *flags, int width)
{
    if ((flags[blockIdx.x] & 0x4000) == 0 || (flags[blockIdx.x] & 0x100) != 0) return;
    out[blockIdx.x * width] = 0; // here
}

// kernel: between_two_parts expect: index-overflow
extern "C" __global__ void between_two_parts(float *out, const int *part, const int2 *edges, int width)
{
    int2 edge = edges[blockIdx.x];
    if (part[edge.x] != part[edge.y]) out[blockIdx.x * width] = 0; // here
}

// kernel: product_of_upper_fields expect: index-overflow
extern "C" __global__ void product_of_upper_fields(int64_t *areas, const ushort2 *sides)
{
    ushort2 one = sides[threadIdx.x], next = sides[threadIdx.x + 1];
    areas[threadIdx.x] = one.y * next.y; // here
}

// kernel: tokens_until_padding expect: index-overflow
extern "C" __global__ void tokens_until_padding(uint8_t *mask, const int *ids, int length, int padding)
{
    for (uint8_t at = 0; at < length && ids[at] != padding; at++) mask[at] = 1; // here
}
