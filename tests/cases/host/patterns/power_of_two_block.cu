// The block is the row rounded up to a power of two, with no cap.
#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstdlib>

struct Array { void* data; int ndim; const int64_t* shape; int bits; }; // compact, row-major
enum Status { kOk, kBadShape, kTooLarge, kDevice };
#define RETURN_IF(c, status) do { if (c) return status; } while (0)
inline bool is_matrix(const Array& a) { return a.ndim == 2 && a.shape[0] > 0 && a.shape[1] > 0; }

static __global__ void iota_rows(int* order, int cols) {
  for (int c = threadIdx.x; c < cols; c += blockDim.x) order[(int64_t)blockIdx.x * cols + c] = c;
}
static int next_pow2(int x) { int n = 1; while (n < x) n *= 2; return n; }

// host: launch_faulty expect: launch-limit
Status launch_faulty(const Array& order, cudaStream_t s) {
  RETURN_IF(!is_matrix(order), kBadShape);
  RETURN_IF(order.shape[0] > INT_MAX || order.shape[1] > 8192, kTooLarge);
  const int threads = next_pow2(order.shape[1]); // here
  iota_rows<<<order.shape[0], threads, 0, s>>>((int*)order.data, order.shape[1]); // here
  return kOk;
}

// host: launch_repaired expect: clean
Status launch_repaired(const Array& order, cudaStream_t s) {
  RETURN_IF(!is_matrix(order), kBadShape);
  RETURN_IF(order.shape[0] > INT_MAX || order.shape[1] > 8192, kTooLarge);
  const int threads = std::min(next_pow2(order.shape[1]), 1024);
  iota_rows<<<order.shape[0], threads, 0, s>>>((int*)order.data, order.shape[1]);
  return kOk;
}
