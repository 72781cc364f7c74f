// The attributes of kernels, and what each may be launched with.
#include "cudart/module.h"

enum { NOMINAL_REGISTERS = 32 };

static uint64_t static_shared_bytes(const RegisteredSymbol *symbol)
{
    return own_shared_bytes(grid_program(symbol->kernel));
}

static int most_threads(const RegisteredSymbol *symbol)
{
    uint32_t bound = grid_program(symbol->kernel)->max_block_threads;
    return bound ? (int)bound : device_properties()->maxThreadsPerBlock;
}

uint64_t kernel_shared_limit(const RegisteredSymbol *symbol)
{
    if (symbol->most_dynamic_shared_bytes < 0) return device_properties()->sharedMemPerBlock;
    return static_shared_bytes(symbol) + (uint64_t)symbol->most_dynamic_shared_bytes;
}

int kernel_occupancy(const RegisteredSymbol *symbol, uint64_t threads, uint64_t dynamic_shared_bytes)
{
    const struct cudaDeviceProp *gpu = device_properties();
    Wide shared = (Wide)static_shared_bytes(symbol) + dynamic_shared_bytes;
    if (!threads || threads > (uint64_t)gpu->maxThreadsPerBlock || shared > kernel_shared_limit(symbol)) return 0;
    Wide by_threads = gpu->maxThreadsPerMultiProcessor / gpu->warpSize / wide_ceiling_divide(threads, gpu->warpSize);
    Wide by_shared = gpu->sharedMemPerMultiprocessor / wide_max(shared + gpu->reservedSharedMemPerBlock, 1);
    return (int)wide_min(gpu->maxBlocksPerMultiProcessor, wide_min(by_threads, by_shared));
}

// The body of a function about a kernel, which `status` knows as `symbol`.
#define ABOUT_KERNEL(handle, status)                                                                                   \
    RegisteredSymbol *symbol;                                                                                          \
    runtime_enter();                                                                                                   \
    cudaError_t failure = runtime.sticky ? runtime.sticky : kernel_find(handle, &symbol);                              \
    return runtime_leave(failure ? failure : (status))

static struct cudaFuncAttributes attributes_of(const RegisteredSymbol *symbol)
{
    return (struct cudaFuncAttributes){
        .sharedSizeBytes = static_shared_bytes(symbol),
        .maxThreadsPerBlock = most_threads(symbol),
        .numRegs = NOMINAL_REGISTERS,
        .ptxVersion = (int)symbol->module->ptx->architecture,
        .binaryVersion = (int)runtime.options.gpu.number,
        .maxDynamicSharedSizeBytes = (int)(kernel_shared_limit(symbol) - static_shared_bytes(symbol)),
        .preferredShmemCarveout = symbol->shared_carveout,
    };
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel)
{
    ABOUT_KERNEL(kernel, ANSWER(attributes, attributes_of(symbol)));
}

static cudaError_t set_attribute(RegisteredSymbol *symbol, enum cudaFuncAttribute attribute, int value)
{
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout)
        return IF_VALID(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared,
                        (symbol->shared_carveout = value, cudaSuccess));
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) runtime_stop("the runtime does not have clusters");
    if (value < 0 || static_shared_bytes(symbol) + (uint64_t)value > device_properties()->sharedMemPerBlockOptin)
        return cudaErrorInvalidValue;
    symbol->most_dynamic_shared_bytes = value;
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute attribute, int value)
{
    ABOUT_KERNEL(kernel, set_attribute(symbol, attribute, value));
}

cudaError_t cudaFuncSetCacheConfig(const void *kernel, enum cudaFuncCache preference)
{
    ABOUT_KERNEL(kernel, cudaSuccess);
}

cudaError_t cudaFuncSetSharedMemConfig(const void *kernel, enum cudaSharedMemConfig bank_size)
{
    ABOUT_KERNEL(kernel, cudaSuccess);
}

cudaError_t cudaFuncGetName(const char **name, const void *kernel)
{
    ABOUT_KERNEL(kernel, ANSWER(name, symbol->symbol));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads,
                                                          size_t shared_bytes)
{
    ABOUT_KERNEL(kernel, threads > 0 ? ANSWER(blocks, kernel_occupancy(symbol, (uint64_t)threads, shared_bytes))
                                     : cudaErrorInvalidValue);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel, int threads,
                                                                   size_t shared_bytes, unsigned flags)
{
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared_bytes);
}

// The host's stand-in serves as the kernel's handle.
cudaError_t cudaGetKernel(cudaKernel_t *handle, const void *kernel)
{
    return error_keep(ANSWER(handle, (cudaKernel_t)kernel));
}

cudaError_t __cudaGetKernel(cudaKernel_t *handle, const void *kernel)
{
    return cudaGetKernel(handle, kernel);
}
