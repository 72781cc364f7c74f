// What a launch costs the host, to set a run under `cuwidth watch` beside one without: launches SIZES
// It makes a million launches, whose sizes are "fixed", "random" or "rising", or "struct" for rising ones among 648 bytes
// of arguments, as PyTorch's strided kernels have. It prints the median in nanoseconds.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

// A batch fits in the driver's queue, so that the host never waits for the GPU while it is timed.
constexpr int BATCHES = 4000, BATCH = 250;

__global__ void add_rows(float *sum, const float *left, const float *right, int rows, int cols, long long stride)
{
    if (blockIdx.x == 0 && threadIdx.x == 0) *sum = *left + *right + rows + cols + stride;
}

struct Strided {
    float *sum, *left, *right;
    int sizes[156];
};

__global__ void add_rows(Strided view)
{
    if (blockIdx.x == 0 && threadIdx.x == 0) *view.sum = *view.left + *view.right + view.sizes[100];
}

int main(int argc, char **argv)
{
    std::string sizes = argc > 1 ? argv[1] : "";
    bool is_random = sizes == "random", rises = sizes == "rising", has_struct = sizes == "struct";
    float *data;
    cudaStream_t stream;
    if (cudaMalloc(&data, 3 * sizeof *data) || cudaStreamCreate(&stream)) return 1;
    Strided view = {data, data + 1, data + 2};
    std::minstd_rand random;
    std::vector<double> times;
    for (int batch = 0, number = 1; batch < BATCHES; batch++) {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < BATCH; i++, number++) {
            int rows = is_random ? 1 + random() % 256 : 128;
            int cols = is_random ? 1 + random() % 100000 : rises ? number : 4096;
            view.sizes[100] = number;
            if (has_struct)
                add_rows<<<rows, 32, 0, stream>>>(view);
            else
                add_rows<<<rows, 32, 0, stream>>>(data, data + 1, data + 2, rows, cols, cols);
        }
        times.push_back(std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
        if (cudaStreamSynchronize(stream)) return 1;
    }
    std::sort(times.begin(), times.end());
    printf("%.0f\n", times[BATCHES / 2] / BATCH);
}
