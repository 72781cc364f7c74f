// What a short loop or a scan builds up step by step, and the forms that must not be proved for being like them.
#include <cooperative_groups.h>
#include <cstdint>

__device__ int64_t position() { return (int64_t)blockIdx.x * blockDim.x + threadIdx.x; }

template <int Bases> __device__ void count_word(unsigned *counts, const uint8_t *text)
{
    int code = 0;
    for (int k = 0; k < Bases; k++) code = code * 4 + (text[position() + k] & 3); // here
    atomicAdd(&counts[code], 1);
}

// kernel: twelve_bases expect: clean
extern "C" __global__ void twelve_bases(unsigned *counts, const uint8_t *text) { count_word<12>(counts, text); }

// kernel: seventeen_bases expect: index-overflow
extern "C" __global__ void seventeen_bases(unsigned *counts, const uint8_t *text) { count_word<17>(counts, text); }

// The search's floats never pass this test, so only a wrong proof could settle the kernel.
// kernel: constant_that_wraps expect: unproved
extern "C" __global__ void constant_that_wraps(float *out, const float *x)
{
    unsigned stride = 1;
    for (int k = 0; k < 11; k++) stride *= 8;
    if (x[position()] == 12345.f) out[stride] = 1;
}

// Returns the sum of the values of this thread and those before it.
__device__ int scan(int value)
{
    __shared__ int sums[256];
    sums[threadIdx.x] = value;
    for (int step = 1; step < 256; step *= 2) {
        __syncthreads();
        int left = (int)threadIdx.x >= step ? sums[threadIdx.x - step] : 0;
        __syncthreads();
        sums[threadIdx.x] += left; // here
    }
    return sums[threadIdx.x];
}

// kernel: scan_of_flags expect: clean
// assume: blockDim.x == 256
extern "C" __global__ void scan_of_flags(float *out, const float *x)
{
    out[(int64_t)blockIdx.x * 257 + scan(x[position()] > 0)] = 1;
}

// kernel: scan_of_sizes expect: unproved
// assume: blockDim.x == 256 && size <= 100000000
extern "C" __global__ void scan_of_sizes(float *out, int size) { out[scan(size)] = 1; }

// The store comes later in the code than the load that sees it.
// kernel: consumer_before_producer expect: unproved
// assume: blockDim.x == 64
extern "C" __global__ void consumer_before_producer(float *out, int rows, int columns)
{
    __shared__ int row;
    if (threadIdx.x < 32) {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        out[row * columns] = 1;
    }
    if (threadIdx.x >= 32) {
        row = rows;
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    }
}

// kernel: waiting_for_a_flag expect: unproved
// assume: blockDim.x == 64
extern "C" __global__ void waiting_for_a_flag(float *out, int rows, int columns)
{
    __shared__ volatile int row;
    row = 0;
    __syncthreads();
    if (threadIdx.x == 0) {
        while (row == 0) continue;
        out[row * columns] = 1;
    }
    if (threadIdx.x == 32) row = rows;
}

// kernel: power_of_two_below expect: clean
// assume: heads >= 1 && heads <= 256
extern "C" __global__ void power_of_two_below(float *out, int heads)
{
    out[position()] = blockIdx.x % heads < (1u << (31 - __clz(heads)));
}

// kernel: barrier_in_each_step expect: clean
extern "C" __global__ void barrier_in_each_step(float *x, int steps)
{
    for (int step = 0; step < steps; step++) {
        x[position()] += 1;
        cooperative_groups::this_grid().sync();
    }
}

// kernel: counter_cut_to_a_byte expect: unproved
extern "C" __global__ void counter_cut_to_a_byte(float *out, const float *x)
{
    if (x[0] != 12345.f) return;
    for (int k = 0; k < 4; k++) out[(uint8_t)(k * 100)] = 1;
}

// kernel: counter_against_difference expect: unproved
extern "C" __global__ void counter_against_difference(float *out, const float *x, unsigned n)
{
    if (x[0] != 12345.f) return;
    for (unsigned k = 0; k < 4; k++)
        if (k < n - 8) out[k] = 1;
}

// kernel: counter_from_the_top expect: unproved
extern "C" __global__ void counter_from_the_top(char *out)
{
    unsigned offset = 0xc0000000u;
    for (int k = 0; k < 2; k++, offset += 0x40000000u) out[offset] = 1;
}

// kernel: barrier_in_each_branch expect: unproved
extern "C" __global__ void barrier_in_each_branch(float *out, int rows)
{
    __shared__ int row;
    if (threadIdx.x == 0) {
        __syncwarp(3);
        out[row * 4096] = 1;
    }
    if (threadIdx.x == 1) {
        row = rows;
        __syncwarp(3);
    }
}
