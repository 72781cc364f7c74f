// The grid's sides come from a helper, and the finding belongs where one of them becomes gridDim.y.
#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <stdexcept>

[[noreturn]] inline void fail(const char* why) { throw std::invalid_argument(why); }
#define ENFORCE(c) ((c) ? (void)0 : fail(#c))
template <class T, int Rank>
struct View { // dense, outermost first
  T* ptr;
  std::array<int64_t, Rank> shape;
  int64_t extent(int d) const { return shape[d]; }
  int64_t size() const { int64_t n = 1; for (int d = 0; d < Rank; ++d) n *= shape[d]; return n; }
  bool empty() const { for (int d = 0; d < Rank; ++d) if (shape[d] <= 0) return true; return false; }
};

template <bool RowsInX>
__global__ void transpose(float* out, const float* in, int64_t rows, int64_t cols) {
  const int64_t r = (int64_t)(RowsInX ? blockIdx.x : blockIdx.y) * 16 + threadIdx.y;
  const int64_t c = (int64_t)(RowsInX ? blockIdx.y : blockIdx.x) * 16 + threadIdx.x;
  if (r < rows && c < cols) out[c * rows + r] = in[r * cols + c];
}
static unsigned tiles(int64_t n) { return (n + 15) / 16; }

// host: launch_faulty expect: launch-limit
void launch_faulty(float* out, View<const float, 2> in) {
  ENFORCE(!in.empty() && in.extent(0) <= INT_MAX && in.extent(1) <= 4096);
  const dim3 grid(tiles(in.extent(1)), tiles(in.extent(0))); // here
  transpose<false><<<grid, dim3(16, 16)>>>(out, in.ptr, in.extent(0), in.extent(1)); // here
}

// host: launch_repaired expect: clean
void launch_repaired(float* out, View<const float, 2> in) {
  ENFORCE(!in.empty() && in.extent(0) <= INT_MAX && in.extent(1) <= 4096);
  const dim3 grid(tiles(in.extent(0)), tiles(in.extent(1)));
  transpose<true><<<grid, dim3(16, 16)>>>(out, in.ptr, in.extent(0), in.extent(1));
}
