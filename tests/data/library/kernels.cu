// For library_memory_test.c. From the project's root, with each `.file` path then made relative:
//   nvcc -ptx -arch=sm_90 -lineinfo tests/data/library/kernels.cu -o tests/data/library/kernels.ptx
//   nvcc -ptx -arch=sm_90 -G tests/data/library/kernels.cu -o tests/data/library/debug.ptx
namespace shapes {
__global__ void first_column(float *matrix, int columns)
{
    int row = blockIdx.x;
    matrix[row * columns] = 0;
}

__global__ void scale(float *data, int n)
{
    int i = threadIdx.x;
    if (i < n) data[i * n] *= 2;
}
} // namespace shapes
