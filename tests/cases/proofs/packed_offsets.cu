// Two offsets share a word, as LLVM packs them in Triton's kernels, and the upper one leads to a 16-byte load. It is a
// multiple of four floats only if the byte that `prmt` moves there is the low byte of such a multiple.
#include <cstdint>

template <unsigned SELECTOR>
__device__ void load_at_upper_half(float4* out, const float* in, int rows) {
  const unsigned first = threadIdx.x * 4, second = first | 4096;
  const unsigned packed = __byte_perm(first, second, SELECTOR);
  const float* at = in + (packed >> 16);
#pragma unroll 1
  for (int row = 0; row < rows; ++row, at += 8192) out[threadIdx.x] = *reinterpret_cast<const float4*>(at); // here
}

// kernel: faulty expect: misaligned-access
extern "C" __global__ void faulty(float4* out, const float* in, int rows) { load_at_upper_half<0x4510>(out, in, rows); }

// kernel: repaired expect: clean
extern "C" __global__ void repaired(float4* out, const float* in, int rows) { load_at_upper_half<0x5410>(out, in, rows); }
