// Each kernel needs another part of an ordinary workload to be right.
#include <cstdint>

// The loaded column lies inside the stride, so rows are as wide as the largest column.
// kernel: pick_targets expect: index-overflow level: error
extern "C" __global__ void pick_targets(float *loss, const float *logits, const int *target, int vocabulary)
{
    loss[blockIdx.x] = logits[(int)blockIdx.x * vocabulary + target[blockIdx.x]];
}

// With nothing inside it, a dense stride is 1.
// kernel: first_of_each_row expect: index-overflow level: warning
extern "C" __global__ void first_of_each_row(float *first, const float *x, int stride)
{
    first[blockIdx.x] = x[(int)blockIdx.x * stride];
}

// `bits` scales an index, but is no stride.
// kernel: unpack_bits expect: index-overflow level: error
extern "C" __global__ void unpack_bits(uint32_t *out, const uint32_t *in, uint32_t rows, uint32_t bits)
{
    uint32_t row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows || bits > 31) return;
    uint64_t position = row * bits;
    out[row] = in[position / 32] >> position % 32;
}

// The first block reaches furthest.
// kernel: last_row_first expect: index-overflow level: error
extern "C" __global__ void last_row_first(float *x, int cols)
{
    int row = gridDim.x - 1 - blockIdx.x;
    for (int c = threadIdx.x; c < cols; c += blockDim.x) x[row * cols + c] = 0;
}

// At round sizes, thread 0 of each block has an index that a float holds.
// kernel: through_a_float expect: index-truncation level: error
extern "C" __global__ void through_a_float(float *out, const float *in, int width, int height)
{
    int64_t x = (int64_t)blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
    if (x < width && y < height) out[y * width + x] = in[(size_t)((float)y * width + (float)x)];
}

// Only data that matches the argument leads to the fault.
// kernel: on_one_path expect: index-truncation level: error
extern "C" __global__ void on_one_path(int64_t *where, const char *text, int64_t n, char wanted)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    int found = -1;
    if (i >= n) return;
    if (text[i] == wanted) found = i;
    where[i] = found;
}

// A plane of 2^31 pixels needs a count beyond an int.
// kernel: plane_of_pixel expect: index-overflow level: warning
extern "C" __global__ void plane_of_pixel(int *plane, int n, int width, int height)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) plane[i] = i / (width * height);
}

// The scores hold the square of the length, so the cheapest way past 2^31 is a large batch.
// kernel: beside_a_square expect: index-overflow level: error
extern "C" __global__ void beside_a_square(char *out, const char *scores, int length, int width)
{
    int t = blockIdx.y;
    if (t >= length) return;
    char sum = 0;
    for (int s = 0; s < length; s++) sum += scores[((int64_t)blockIdx.x * length + t) * length + s];
    for (int c = threadIdx.x; c < width; c += blockDim.x) out[((int)blockIdx.x * length + t) * width + c] = sum;
}

// No memory follows a first step of billions.
// kernel: steps_from expect: no-error
extern "C" __global__ void steps_from(int *count, int first, int length)
{
    for (int step = first + threadIdx.x; step < first + length; step += blockDim.x) atomicAdd(count, 1);
}

// kernel: short_rows expect: negative-offset level: warning
extern "C" __global__ void short_rows(float *tail, const float *x, unsigned length)
{
    tail[threadIdx.x] = x[(size_t)blockIdx.x * length + (length - 4)];
}

// Rows of 256 would take 95 GiB, and rows of 64 take 24.
// kernel: fixed_rows expect: index-overflow level: error
extern "C" __global__ void fixed_rows(float *x, unsigned cols)
{
    if (blockIdx.x < 100000000u) x[blockIdx.x * cols + threadIdx.x] = 0;
}

// The first loop ends only if the row is longer than the block.
// kernel: from_the_rows_end expect: index-overflow level: error
extern "C" __global__ void from_the_rows_end(float *sums, const float *x, int cols, int pitch)
{
    const float *row = x + (int)blockIdx.x * pitch;
    int i = (cols + 7) / 8 + threadIdx.x - blockDim.x;
    float sum = 0;
    for (; (i + 1) * sizeof(double) > cols; i -= blockDim.x) sum += 1;
    for (; i >= 0; i -= blockDim.x) sum += row[i * sizeof(double)];
    atomicAdd(&sums[blockIdx.x], sum);
}

// The optimiser keeps `bytes` in registers.
// kernel: pun_in_registers expect: misaligned-access level: warning
extern "C" __global__ void pun_in_registers(uint32_t *out, const uint32_t *in)
{
    alignas(4) char bytes[8] = {};
    *reinterpret_cast<uint32_t *>(bytes + 1) = in[threadIdx.x];
    out[threadIdx.x] = bytes[2];
}

// Each block may add one for each of its threads.
// kernel: keep_positive expect: index-overflow level: error
extern "C" __global__ void keep_positive(char *kept, int *count, const char *x, int64_t n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && x[i] > 0) kept[atomicAdd(count, 1)] = x[i];
}
