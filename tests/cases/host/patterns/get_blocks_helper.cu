// The old GET_BLOCKS helper takes an int, though the kernel is 64-bit.
#include <algorithm>
#include <climits>
#include <cstdint>
#include <stdexcept>
#include <vector>

#define REQUIRE(c, why) do { if (!(c)) throw std::runtime_error(why); } while (0)
enum class Dtype { f32, f64 };
class Tensor { // always contiguous
 public:
  int64_t dim() const { return sizes_.size(); }
  int64_t size(int64_t d) const { return sizes_[d < 0 ? d + dim() : d]; }
  int64_t numel() const { int64_t n = 1; for (int64_t s : sizes_) n *= s; return n; }
  Dtype dtype() const { return dtype_; }
  template <class T> T* data_ptr() const { return static_cast<T*>(data_); }
 private:
  void* data_;
  Dtype dtype_;
  std::vector<int64_t> sizes_;
};

constexpr int kThreads = 512;
inline int GET_BLOCKS(const int n) { return (n - 1) / kThreads + 1; }
inline int GET_BLOCKS_64(const int64_t n) {
  const int64_t blocks = (n - 1) / kThreads + 1;
  REQUIRE(blocks <= INT_MAX, "too many blocks");
  return static_cast<int>(blocks);
}
static __global__ void mask_fill(float* x, const bool* mask, int64_t n) {
  const int64_t i = (int64_t)blockIdx.x * kThreads + threadIdx.x;
  if (i < n && mask[i]) x[i] = -1e9f;
}

// host: launch_faulty expect: launch-truncation
void launch_faulty(Tensor& scores, const Tensor& mask) {
  const int64_t n = scores.numel();
  if (n <= 0) return;
  mask_fill<<<GET_BLOCKS(n), kThreads>>>(scores.data_ptr<float>(), mask.data_ptr<bool>(), n); // here
}

// host: launch_repaired expect: clean
void launch_repaired(Tensor& scores, const Tensor& mask) {
  const int64_t n = scores.numel();
  if (n <= 0) return;
  mask_fill<<<GET_BLOCKS_64(n), kThreads>>>(scores.data_ptr<float>(), mask.data_ptr<bool>(), n);
}
