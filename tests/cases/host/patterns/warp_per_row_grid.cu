// A warp for each row: the count of threads is an int product.
#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstdlib>

#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))
static __global__ void row_sums(float* out, const float* x, int rows, int cols) {
  const int64_t row = ((int64_t)blockIdx.x * blockDim.x + threadIdx.x) / 32;
  if (row >= rows) return;
  float sum = 0;
  for (int64_t c = threadIdx.x % 32; c < cols; c += 32) sum += x[row * cols + c];
  for (int o = 16; o; o /= 2) sum += __shfl_down_sync(~0u, sum, o);
  if (threadIdx.x % 32 == 0) out[row] = sum;
}

// host: launch_faulty expect: launch-overflow
void launch_faulty(float* out, const float* x, int nodes, int features) {
  if (nodes <= 0 || features <= 0) return;
  const int blocks = CEIL_DIV(nodes * 32, 256); // here
  row_sums<<<blocks, 256>>>(out, x, nodes, features); // here
}

// host: launch_repaired expect: clean
void launch_repaired(float* out, const float* x, int nodes, int features) {
  if (nodes <= 0 || features <= 0) return;
  const int blocks = CEIL_DIV(nodes * 32LL, 256);
  row_sums<<<blocks, 256>>>(out, x, nodes, features);
}
