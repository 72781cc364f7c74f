// A fused bias and activation keeps the element count in an int.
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

#define DISPATCH_FLOATING(type, ...)                                           \
  [&] {                                                                        \
    switch (type) {                                                            \
      case Dtype::f32: { using scalar_t = float; return __VA_ARGS__(); }       \
      case Dtype::f64: { using scalar_t = double; return __VA_ARGS__(); }      \
      default: throw std::runtime_error("unsupported type");                   \
    }                                                                          \
  }()

template <class T>
__global__ void bias_act(T* x, const T* bias, int64_t n, int64_t hidden) {
  for (int64_t i = blockIdx.x * (int64_t)blockDim.x + threadIdx.x; i < n; i += (int64_t)gridDim.x * blockDim.x) {
    const T v = x[i] + bias[i % hidden];
    x[i] = v > 0 ? v : T(0.1) * v;
  }
}

// host: launch_faulty expect: launch-truncation
void launch_faulty(Tensor& x, const Tensor& bias, cudaStream_t stream) {
  REQUIRE(x.dim() == 3 && x.size(2) > 0, "expected [batch, tokens, hidden]");
  const int n = x.numel(); // here
  DISPATCH_FLOATING(x.dtype(), [&] { bias_act<scalar_t><<<2048, 256, 0, stream>>>(x.data_ptr<scalar_t>(), bias.data_ptr<scalar_t>(), n, x.size(2)); }); // here
}

// host: launch_repaired expect: clean
void launch_repaired(Tensor& x, const Tensor& bias, cudaStream_t stream) {
  REQUIRE(x.dim() == 3 && x.size(2) > 0, "expected [batch, tokens, hidden]");
  const auto n = x.numel();
  DISPATCH_FLOATING(x.dtype(), [&] { bias_act<scalar_t><<<2048, 256, 0, stream>>>(x.data_ptr<scalar_t>(), bias.data_ptr<scalar_t>(), n, x.size(2)); });
}
