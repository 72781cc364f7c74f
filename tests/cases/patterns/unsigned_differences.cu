// Differences that an unsigned operation reads as huge, beside the idioms that count on it or never go negative.
#include <cstdint>

__device__ size_t position() { return (size_t)blockIdx.x * blockDim.x + threadIdx.x; }

// kernel: left_neighbour expect: negative-offset level: error
extern "C" __global__ void left_neighbour(float *out, const float *x)
{
    out[position()] = x[(threadIdx.x - 1) % blockDim.x]; // here
}

// kernel: left_neighbour_from_above expect: clean
extern "C" __global__ void left_neighbour_from_above(float *out, const float *x, size_t n)
{
    out[position()] = x[(position() + n - 1) % n] + x[(threadIdx.x - 1) % 32];
}

// kernel: distance_from_centre expect: negative-offset level: error
extern "C" __global__ void distance_from_centre(float *out)
{
    out[position()] = threadIdx.x - blockDim.x / 2; // here
}

// kernel: windows_of_short_text expect: negative-offset level: warning
extern "C" __global__ void windows_of_short_text(float *out, const float *x, size_t length, size_t window)
{
    if (position() < length - window) out[position()] = x[position() + window]; // here
}

// kernel: windows_tested_first expect: clean
extern "C" __global__ void windows_tested_first(float *out, const float *x, size_t length, size_t window)
{
    if (length < window) return;
    if (position() < length - window) out[position()] = x[position() + window];
}

// kernel: test_of_range expect: clean
extern "C" __global__ void test_of_range(float *out, const float *x, int width)
{
    int column = (int)threadIdx.x - 2;
    if ((unsigned)column < (unsigned)width) out[position()] = x[column];
}

// kernel: edge_of_block expect: clean
extern "C" __global__ void edge_of_block(float *out, const float *x)
{
    if (threadIdx.x >= blockDim.x - 4) out[position()] = x[position()];
}

// kernel: chunks_rounded_up expect: clean
extern "C" __global__ void chunks_rounded_up(float *out, const float *x, size_t n, size_t chunk)
{
    out[position()] = x[(n + chunk - 1) / chunk];
}

// kernel: countdown_past_zero expect: negative-offset
extern "C" __global__ void countdown_past_zero(float *out, const float *x, size_t n)
{
    for (size_t left = n; left > 0; left -= 2) out[position()] += x[left]; // here
}

// kernel: countdown_of_whole_steps expect: clean
extern "C" __global__ void countdown_of_whole_steps(float *out, const float *x, uint32_t n)
{
    for (uint32_t left = n; left >= 4; left -= 4) out[position()] += x[left];
}

// kernel: path_to_root expect: clean
extern "C" __global__ void path_to_root(float *out, const float *heap)
{
    for (size_t node = position(); node > 0; node = (node - 1) / 2) out[position()] += heap[node];
}

// kernel: room_that_is_left expect: clean
extern "C" __global__ void room_that_is_left(uint32_t *out, size_t start, uint32_t n, uint32_t size)
{
    if (position() > SIZE_MAX - start) return;
    out[position()] = (UINT32_MAX - n) / size;
}

// kernel: threshold_of_rejection expect: clean
extern "C" __global__ void threshold_of_rejection(uint32_t *out, uint32_t n) { out[position()] = -n % n; }

// kernel: segments_by_two_tables expect: clean
extern "C" __global__ void segments_by_two_tables(float *out, const float *x, const size_t *starts, const size_t *ends)
{
    size_t i = position();
    for (size_t j = 0; j < ends[i] - starts[i]; j++) out[i] += x[starts[i] + j];
}
