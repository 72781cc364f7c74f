// Launchers that take ATen's tensors. Each line with a finding says which.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>

namespace at::native {
bool canUse32BitIndexMath(const TensorBase& tensor, int64_t most = INT32_MAX);
}

static __global__ void fill(short* out, int n) {
  int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 1;
}

void count_in_int(at::Tensor& x) {
  int n = x.numel(); // launch-truncation
  fill<<<(x.numel() + 255) / 256, 256>>>(x.data_ptr<short>(), n);
}

void count_checked(at::Tensor& x) {
  TORCH_CHECK(x.numel() <= INT32_MAX, "too many elements: ", x.numel());
  fill<<<(x.numel() + 255) / 256, 256>>>(x.data_ptr<short>(), x.numel());
}

at::Tensor pairs_in_int(const at::Tensor& points) {
  TORCH_CHECK(points.dim() == 2 && points.sizes()[0] <= 1 << 20);
  int n = points.sizes()[0];
  return at::empty({n * n}, points.options()); // launch-overflow
}

template <class Index> __global__ void double_rows(float* out, const float* in, Index cols) {
  for (int64_t c = threadIdx.x; c < cols; c += blockDim.x) out[(Index)blockIdx.x * cols + (Index)c] = 2 * in[c];
}

at::Tensor dispatched(const at::Tensor& given) {
  TORCH_CHECK(given.dim() == 2 && given.size(0) <= INT32_MAX);
  at::Tensor x = given.contiguous(), out = at::empty_like(x);
  if (at::native::canUse32BitIndexMath(x))
    double_rows<int><<<x.size(0), 256>>>(out.data_ptr<float>(), x.data_ptr<float>(), x.size(-1));
  else
    double_rows<int64_t><<<x.size(0), 256>>>(out.data_ptr<float>(), x.data_ptr<float>(), x.size(-1));
  return out;
}

static __global__ void clear(at::PackedTensorAccessor64<float, 2> x) {
  for (int64_t c = threadIdx.x; c < x.size(1); c += blockDim.x) x[blockIdx.y][c] = 0;
}

void rows_in_grid_y(at::Tensor& x) {
  clear<<<dim3(1, x.size(0)), 256>>>(x.packed_accessor64<float, 2>()); // launch-limit
}
