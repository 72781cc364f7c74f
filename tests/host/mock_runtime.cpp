// Stands in for CUDA's runtime, and prints each call that would reach the GPU. It runs the launcher that each line of
// its input names, on the numbers that follow. Its arguments give the sizes of the kernels' parameters: "symbol 8 4".
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cstdio>
#include <iostream>
#include <map>
#include <sstream>
#include <vector>

#include "launcher.h"

namespace {
// Every buffer has this address, so that a pointer shows its offset.
void *const BUFFER = (void *)(1L << 46);

cudaLaunchConfig_t pushed;
std::map<std::string, std::vector<size_t>> parameter_sizes;

// Kernels are registered before this file's variables are constructed.
std::map<const void *, std::string> &symbols()
{
    static std::map<const void *, std::string> registered;
    return registered;
}

cudaError_t launch(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes)
{
    const std::string &symbol = symbols().at(kernel);
    printf("%s %u %u %u %u %u %u %zu", symbol.c_str(), grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes);
    for (size_t size : parameter_sizes.at(symbol)) {
        const unsigned char *bytes = (const unsigned char *)*arguments++;
        for (size_t i = 0; i < size; i++) printf("%s%02x", i ? "" : " ", bytes[i]);
    }
    puts("");
    return cudaSuccess;
}

template <class... Numbers> cudaError_t print_call(const char *callee, Numbers... numbers)
{
    ((std::cout << callee) << ... << (" " + std::to_string(numbers))) << "\n";
    return cudaSuccess;
}
} // namespace

extern "C" {
void **__cudaRegisterFatBinary(void *) { return nullptr; }
void __cudaRegisterFatBinaryEnd(void **) {}
void __cudaUnregisterFatBinary(void **) {}
char __cudaInitModule(void **) { return 1; }
void __cudaRegisterFunction(void **, const char *kernel, char *, const char *symbol, ...) { symbols()[kernel] = symbol; }

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, void *)
{
    pushed = {grid, block, shared_bytes};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, void *)
{
    *grid = pushed.gridDim, *block = pushed.blockDim, *shared_bytes = pushed.dynamicSmemBytes;
    return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void **handle, const void *kernel) { return *handle = kernel, cudaSuccess; }

#define LAUNCH(name)                                                                                                   \
    cudaError_t name(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes, cudaStream_t)   \
    {                                                                                                                  \
        return launch(kernel, grid, block, arguments, shared_bytes);                                                   \
    }
LAUNCH(__cudaLaunchKernel)
LAUNCH(cudaLaunchKernel)
LAUNCH(cudaLaunchCooperativeKernel)

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel, void **arguments)
{
    return launch(kernel, config->gridDim, config->blockDim, arguments, config->dynamicSmemBytes);
}

cudaError_t cudaMalloc(void **buffer, size_t bytes) { return *buffer = BUFFER, print_call(__func__, bytes); }
cudaError_t cudaMemset(void *, int value, size_t bytes) { return print_call(__func__, value, bytes); }
cudaError_t cudaMemcpy(void *, const void *, size_t bytes, cudaMemcpyKind kind) { return print_call(__func__, bytes, kind); }
cudaError_t cudaFree(void *) { return cudaSuccess; }
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr, int) { return *value = 132, cudaSuccess; }
}

void double_elsewhere(int *value) { *value *= 2; }
void double_elsewhere(Range values) { while (values.begin < values.end) double_elsewhere(values.begin++); }
void call_elsewhere(void (*function)(int *), int *value) { function(value); }

LAUNCHER(any);

template <class T> static T read(std::istream &numbers)
{
    std::string word;
    numbers >> word;
    return (T)std::stold(word.substr(word.find('=') + 1));
}

static void run(const std::string &line)
{
    std::istringstream words(line);
    std::string name;
    words >> name;
    auto rows = read<int64_t>(words);
    auto cols = read<int>(words);
    auto depth = read<unsigned>(words);
    auto n = read<size_t>(words);
    Shape shape = {{read<int64_t>(words), read<int64_t>(words), read<int64_t>(words)},
                   (Kind)read<int>(words), read<bool>(words), read<double>(words)};

    try {
        ((decltype(&any))dlsym(RTLD_DEFAULT, name.c_str()))((float *)BUFFER, rows, cols, depth, n, &shape);
    } catch (const std::exception &) {
    }
    puts("end");
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        std::istringstream words(arguments[i]);
        std::string symbol;
        words >> symbol;
        for (size_t size; words >> size;) parameter_sizes[symbol].push_back(size);
    }
    for (std::string line; std::getline(std::cin, line);) run(line);
}
