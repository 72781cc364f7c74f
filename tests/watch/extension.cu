// The custom operator of model.py. Its index wraps once a tensor has 2^31 elements.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty_like.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

__global__ void scale_rows(float *out, const float *in, int cols, float factor)
{
    int start = blockIdx.x * cols;
    for (int col = threadIdx.x; col < cols; col += blockDim.x) out[start + col] = in[start + col] * factor;
}

static at::Tensor scale(const at::Tensor &in, double factor)
{
    at::Tensor out = at::empty_like(in);
    float *to = out.data_ptr<float>(), *from = in.data_ptr<float>();
    scale_rows<<<in.size(0), 256, 0, c10::cuda::getCurrentCUDAStream()>>>(to, from, in.size(1), factor); // site: scale
    return out;
}

TORCH_LIBRARY(watched, library)
{
    library.def("scale", scale);
}
