// Faults behind a test that no ordinary index passes, and the correct ways of handling such a value.
#include <climits>
#include <cstdint>

__device__ int64_t position() { return (int64_t)blockIdx.x * blockDim.x + threadIdx.x; }

// kernel: edges_of_unvisited expect: index-truncation
extern "C" __global__ void edges_of_unvisited(char *marks, const int *level, const int64_t *starts, const int *ends_at)
{
    int64_t v = position();
    if (level[v] >= 0) return;
    int first = starts[v]; // here
    for (int64_t e = first; e < starts[v + 1]; e++) marks[ends_at[e]] = 1;
}

// kernel: row_of_ignored_label expect: index-overflow
extern "C" __global__ void row_of_ignored_label(float *gradient, const int64_t *labels, int classes)
{
    if (labels[blockIdx.x] == -100) gradient[blockIdx.x * classes] = 0; // here
}

// kernel: row_of_unreached expect: index-overflow
extern "C" __global__ void row_of_unreached(float *out, const int *distance, int width)
{
    if (distance[blockIdx.x] == INT_MAX) out[blockIdx.x * width] = 0; // here
}

// kernel: row_of_empty_slot expect: index-overflow
extern "C" __global__ void row_of_empty_slot(float *out, unsigned long long *keys, int width)
{
    if (atomicCAS(&keys[blockIdx.x], ~0ull, 0) == ~0ull) out[blockIdx.x * width] = 0; // here
}

// kernel: row_for_negative_axis expect: index-overflow
extern "C" __global__ void row_for_negative_axis(float *out, int axis, int width)
{
    if (axis < 0) out[blockIdx.x * width] = 0; // here
}

// kernel: row_for_lowest_value expect: unproved
extern "C" __global__ void row_for_lowest_value(float *out, const int *best, int width)
{
    if (best[blockIdx.x] == INT_MIN) out[blockIdx.x * width] = 0;
}

// kernel: path_for_unaligned expect: unproved
extern "C" __global__ void path_for_unaligned(float *out, const float *x, int width)
{
    if ((uintptr_t)x % 16 != 0) out[blockIdx.x * width] = 0;
}

__device__ int verbose = 0;

// kernel: path_that_the_host_turns_on expect: unproved
extern "C" __global__ void path_that_the_host_turns_on(float *log, int width)
{
    if (verbose) log[blockIdx.x * width] = 0;
}

// kernel: path_ruled_out expect: clean
// assume: axis >= 0
extern "C" __global__ void path_ruled_out(float *out, int axis, int width)
{
    out[position()] = 1;
    if (axis < 0) out[blockIdx.x * width] = 0;
}

// kernel: skipped_padding expect: clean
extern "C" __global__ void skipped_padding(float *out, const float *x, const int *rows)
{
    if (rows[position()] != -1) out[position()] = x[(uint32_t)rows[position()]];
}

// kernel: counted_from_the_end expect: clean
extern "C" __global__ void counted_from_the_end(float *out, const float *x, const int *indices, int n)
{
    int at = indices[position()];
    out[position()] = x[at < 0 ? at + n : at];
}

// kernel: vectors_or_scalars expect: clean
extern "C" __global__ void vectors_or_scalars(float *out, const float *x)
{
    if ((uintptr_t)x % 16 == 0) {
        float4 four = ((const float4 *)x)[position()];
        out[position()] = four.x + four.y + four.z + four.w;
    } else {
        out[position()] = x[4 * position()];
    }
}

// kernel: erased_slot_in_a_word expect: unproved
extern "C" __global__ void erased_slot_in_a_word(uint64_t *keys, size_t capacity)
{
    uint32_t erased = 0;
    for (size_t slot = 0; slot < capacity; slot++)
        if (keys[slot] == ~1ull) erased = slot; // here
    keys[erased] = 0;
}

// kernel: stride_for_unaligned expect: unproved
extern "C" __global__ void stride_for_unaligned(float *out, const float *x, unsigned width)
{
    out[blockIdx.x * ((uintptr_t)x % 16 ? width : 1)] = 0;
}

// kernel: row_of_falling_edge expect: unproved
extern "C" __global__ void row_of_falling_edge(float *out, const int *samples, int width)
{
    if (samples[blockIdx.x] - samples[blockIdx.x + 1ull] > 5) out[blockIdx.x * width] = 0;
}
