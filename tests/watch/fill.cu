// A user of the runtime's API, for `run --record` and for `watch`. Its argument is the greatest number of rows.
#include <cstdio>
#include <cstdlib>

struct Matrix {
    char *data;
    int rows, cols;
};

__global__ void fill(char *data, int cols)
{
    data[blockIdx.x * cols + threadIdx.x] = 1; // site: fault
}

template <int VALUE> static __global__ void corner(Matrix matrix)
{
    matrix.data[0] = VALUE;
}

int main(int argc, char **argv)
{
    Matrix matrix = {nullptr, atoi(argv[1]), 4096};
    cudaMalloc(&matrix.data, (size_t)matrix.rows * matrix.cols);
    for (int rows = matrix.rows; rows > 0; rows /= 2)
        fill<<<rows, 32>>>(matrix.data, matrix.cols); // site: fill
    matrix.data += 96;
    corner<7><<<1, 1, 16>>>(matrix); // site: corner
    char value = 0;
    cudaMemcpy(&value, matrix.data, 1, cudaMemcpyDeviceToHost);
    printf("%d\n", value);
    return 3;
}
