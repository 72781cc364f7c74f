// The one emulated GPU: what it says of itself, and its settings.
#include "cudart/module.h"
#include "target/limits.h"
#include "target/multiprocessor.h"

enum { KIB = 1024, CLOCK_KHZ = 1000000 };

#define MEMORY_BYTES ((size_t)256 << 30)

static const struct cudaDeviceProp COMMON_PROPERTIES = {
    .totalGlobalMem = MEMORY_BYTES,
    .sharedMemPerBlock = MAX_STATIC_SHARED_BYTES,
    .totalConstMem = 64 * KIB,
    .regsPerBlock = MULTIPROCESSOR_REGISTERS,
    .regsPerMultiprocessor = MULTIPROCESSOR_REGISTERS,
    .warpSize = WARP_THREADS,
    .memPitch = INT32_MAX,
    .maxThreadsPerBlock = MAX_BLOCK_THREADS,
    .maxThreadsDim = {MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, MAX_BLOCK_Z},
    .maxGridSize = {MAX_GRID_X, MAX_GRID_YZ, MAX_GRID_YZ},
    .textureAlignment = 512,
    .texturePitchAlignment = 32,
    .surfaceAlignment = 512,
    .multiProcessorCount = MULTIPROCESSORS,
    .memoryBusWidth = 256,
    .l2CacheSize = 4 << 20,
    .persistingL2CacheMaxSize = 2 << 20,
    .accessPolicyMaxWindowSize = 128 << 20,
    .asyncEngineCount = 2,
    .maxTexture1D = 131072,
    .maxTexture2D = {131072, 65536},
    .maxTexture2DLinear = {131072, 65000, 2097120},
    .maxTexture3D = {16384, 16384, 16384},
    .maxTextureCubemap = 32768,
    .maxTexture1DLayered = {32768, 2048},
    .maxTexture2DLayered = {32768, 32768, 2048},
    .maxTexture2DGather = {32768, 32768},
    .maxTexture3DAlt = {8192, 8192, 32768},
    .maxTextureCubemapLayered = {32768, 2046},
    .maxSurface1DLayered = {32768, 2048},
    .maxSurface2DLayered = {32768, 32768, 2048},
    .maxSurfaceCubemap = 32768,
    .maxSurfaceCubemapLayered = {32768, 2046},
    .maxSurface1D = 32768,
    .maxSurface2D = {131072, 65536},
    .maxSurface3D = {16384, 16384, 16384},
    .canMapHostMemory = 1,
    .concurrentKernels = 1,
    .unifiedAddressing = 1,
    .streamPrioritiesSupported = 1,
    .globalL1CacheSupported = 1,
    .localL1CacheSupported = 1,
    .managedMemory = 1,
    .concurrentManagedAccess = 1,
    .canUseHostPointerForRegisteredMem = 1,
    .cooperativeLaunch = 1,
    .hostRegisterSupported = 1,
    .memoryPoolsSupported = 1,
};

// X(attribute, the property that holds it). All other attributes are features that the emulator lacks, and 0.
#define ATTRIBUTES(X)                                                                                                  \
    X(MaxThreadsPerBlock, maxThreadsPerBlock)                                                                          \
    X(MaxBlockDimX, maxThreadsDim[0])                                                                                  \
    X(MaxBlockDimY, maxThreadsDim[1])                                                                                  \
    X(MaxBlockDimZ, maxThreadsDim[2])                                                                                  \
    X(MaxGridDimX, maxGridSize[0])                                                                                     \
    X(MaxGridDimY, maxGridSize[1])                                                                                     \
    X(MaxGridDimZ, maxGridSize[2])                                                                                     \
    X(MaxSharedMemoryPerBlock, sharedMemPerBlock)                                                                      \
    X(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin)                                                            \
    X(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor)                                                    \
    X(ReservedSharedMemoryPerBlock, reservedSharedMemPerBlock)                                                         \
    X(TotalConstantMemory, totalConstMem)                                                                              \
    X(WarpSize, warpSize)                                                                                              \
    X(MaxPitch, memPitch)                                                                                              \
    X(MaxRegistersPerBlock, regsPerBlock)                                                                              \
    X(MaxRegistersPerMultiprocessor, regsPerMultiprocessor)                                                            \
    X(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor)                                                        \
    X(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor)                                                          \
    X(MultiProcessorCount, multiProcessorCount)                                                                        \
    X(ComputeCapabilityMajor, major)                                                                                   \
    X(ComputeCapabilityMinor, minor)                                                                                   \
    X(TextureAlignment, textureAlignment)                                                                              \
    X(TexturePitchAlignment, texturePitchAlignment)                                                                    \
    X(SurfaceAlignment, surfaceAlignment)                                                                              \
    X(MaxTexture1DWidth, maxTexture1D)                                                                                 \
    X(MaxTexture2DWidth, maxTexture2D[0])                                                                              \
    X(MaxTexture2DHeight, maxTexture2D[1])                                                                             \
    X(MaxTexture2DLinearWidth, maxTexture2DLinear[0])                                                                  \
    X(MaxTexture2DLinearHeight, maxTexture2DLinear[1])                                                                 \
    X(MaxTexture2DLinearPitch, maxTexture2DLinear[2])                                                                  \
    X(MaxTexture3DWidth, maxTexture3D[0])                                                                              \
    X(MaxTexture3DHeight, maxTexture3D[1])                                                                             \
    X(MaxTexture3DDepth, maxTexture3D[2])                                                                              \
    X(MaxTexture3DWidthAlt, maxTexture3DAlt[0])                                                                        \
    X(MaxTexture3DHeightAlt, maxTexture3DAlt[1])                                                                       \
    X(MaxTexture3DDepthAlt, maxTexture3DAlt[2])                                                                        \
    X(MaxTexture2DGatherWidth, maxTexture2DGather[0])                                                                  \
    X(MaxTexture2DGatherHeight, maxTexture2DGather[1])                                                                 \
    X(MaxTexture1DLayeredWidth, maxTexture1DLayered[0])                                                                \
    X(MaxTexture1DLayeredLayers, maxTexture1DLayered[1])                                                               \
    X(MaxTexture2DLayeredWidth, maxTexture2DLayered[0])                                                                \
    X(MaxTexture2DLayeredHeight, maxTexture2DLayered[1])                                                               \
    X(MaxTexture2DLayeredLayers, maxTexture2DLayered[2])                                                               \
    X(MaxTextureCubemapWidth, maxTextureCubemap)                                                                       \
    X(MaxTextureCubemapLayeredWidth, maxTextureCubemapLayered[0])                                                      \
    X(MaxTextureCubemapLayeredLayers, maxTextureCubemapLayered[1])                                                     \
    X(MaxSurface1DWidth, maxSurface1D)                                                                                 \
    X(MaxSurface2DWidth, maxSurface2D[0])                                                                              \
    X(MaxSurface2DHeight, maxSurface2D[1])                                                                             \
    X(MaxSurface3DWidth, maxSurface3D[0])                                                                              \
    X(MaxSurface3DHeight, maxSurface3D[1])                                                                             \
    X(MaxSurface3DDepth, maxSurface3D[2])                                                                              \
    X(MaxSurface1DLayeredWidth, maxSurface1DLayered[0])                                                                \
    X(MaxSurface1DLayeredLayers, maxSurface1DLayered[1])                                                               \
    X(MaxSurface2DLayeredWidth, maxSurface2DLayered[0])                                                                \
    X(MaxSurface2DLayeredHeight, maxSurface2DLayered[1])                                                               \
    X(MaxSurface2DLayeredLayers, maxSurface2DLayered[2])                                                               \
    X(MaxSurfaceCubemapWidth, maxSurfaceCubemap)                                                                       \
    X(MaxSurfaceCubemapLayeredWidth, maxSurfaceCubemapLayered[0])                                                      \
    X(MaxSurfaceCubemapLayeredLayers, maxSurfaceCubemapLayered[1])                                                     \
    X(GlobalMemoryBusWidth, memoryBusWidth)                                                                            \
    X(L2CacheSize, l2CacheSize)                                                                                        \
    X(MaxPersistingL2CacheSize, persistingL2CacheMaxSize)                                                              \
    X(MaxAccessPolicyWindowSize, accessPolicyMaxWindowSize)                                                            \
    X(AsyncEngineCount, asyncEngineCount)                                                                              \
    X(GpuOverlap, concurrentKernels)                                                                                   \
    X(ConcurrentKernels, concurrentKernels)                                                                            \
    X(CanMapHostMemory, canMapHostMemory)                                                                              \
    X(UnifiedAddressing, unifiedAddressing)                                                                            \
    X(StreamPrioritiesSupported, streamPrioritiesSupported)                                                            \
    X(GlobalL1CacheSupported, globalL1CacheSupported)                                                                  \
    X(LocalL1CacheSupported, localL1CacheSupported)                                                                    \
    X(ManagedMemory, managedMemory)                                                                                    \
    X(ConcurrentManagedAccess, concurrentManagedAccess)                                                                \
    X(CanUseHostPointerForRegisteredMem, canUseHostPointerForRegisteredMem)                                            \
    X(CooperativeLaunch, cooperativeLaunch)                                                                            \
    X(HostRegisterSupported, hostRegisterSupported)                                                                    \
    X(MemoryPoolsSupported, memoryPoolsSupported)

#define DEFAULT_LIMITS                                                                                                 \
    {                                                                                                                  \
        [cudaLimitStackSize] = KIB, [cudaLimitPrintfFifoSize] = 1 << 20, [cudaLimitMallocHeapSize] = 8 << 20,          \
        [cudaLimitDevRuntimePendingLaunchCount] = 2048, [cudaLimitMaxL2FetchGranularity] = 64,                         \
        [cudaLimitPersistingL2CacheSize] = 0                                                                           \
    }

static size_t limits[] = DEFAULT_LIMITS;
static unsigned device_flags;
static enum cudaFuncCache cache_preference;

const struct cudaDeviceProp *device_properties(void)
{
    static struct cudaDeviceProp gpu;
    if (gpu.warpSize) return &gpu;
    uint32_t arch = runtime.options.gpu.number;
    const Multiprocessor *multiprocessor = multiprocessor_of(runtime.options.gpu);
    gpu = COMMON_PROPERTIES;
    (void)snprintf(gpu.name, sizeof gpu.name, "cuwidth emulator (sm_%u)", arch);
    gpu.major = (int)arch / 10;
    gpu.minor = (int)arch % 10;
    gpu.maxThreadsPerMultiProcessor = (int)multiprocessor->warps * WARP_THREADS;
    gpu.maxBlocksPerMultiProcessor = (int)multiprocessor->blocks;
    gpu.sharedMemPerMultiprocessor = multiprocessor->shared_bytes;
    gpu.reservedSharedMemPerBlock = multiprocessor->reserved_shared_bytes;
    gpu.sharedMemPerBlockOptin = gpu.sharedMemPerMultiprocessor - gpu.reservedSharedMemPerBlock;
    return &gpu;
}

static cudaError_t get_attribute(int *value, enum cudaDeviceAttr attribute)
{
    switch (attribute) {
#define X(name, property)                                                                                              \
    case cudaDevAttr##name: return ANSWER(value, (int)device_properties()->property);
        ATTRIBUTES(X)
#undef X
    case cudaDevAttrClockRate:
    case cudaDevAttrMemoryClockRate: return ANSWER(value, CLOCK_KHZ);
    case cudaDevAttrSingleToDoublePrecisionPerfRatio: return ANSWER(value, 2);
    case cudaDevAttrMaxTexture1DLinearWidth: return ANSWER(value, 1 << 28);
    default: return attribute > 0 && attribute < cudaDevAttrMax ? ANSWER(value, 0) : cudaErrorInvalidValue;
    }
}

#define ON_DEVICE(device, status) HOST_CALL((device) == 0 ? (status) : cudaErrorInvalidDevice)

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    return ON_DEVICE(device, get_attribute(value, attribute));
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    return ON_DEVICE(device, ANSWER(properties, *device_properties()));
}

cudaError_t cudaGetDeviceCount(int *count)
{
    return HOST_CALL(ANSWER(count, 1));
}

cudaError_t cudaGetDevice(int *device)
{
    return HOST_CALL(ANSWER(device, 0));
}

cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted)
{
    return cudaGetDevice(device);
}

cudaError_t cudaSetDevice(int device)
{
    return ON_DEVICE(device, cudaSuccess);
}

cudaError_t cudaInitDevice(int device, unsigned flags, unsigned options)
{
    return cudaSetDevice(device);
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer)
{
    return ON_DEVICE(device | peer, ANSWER(can, 0));
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags)
{
    return ON_DEVICE(peer, cudaErrorPeerAccessUnsupported);
}

cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    bool is_valid = flags <= cudaDeviceMask && __builtin_popcount(flags & cudaDeviceScheduleMask) <= 1;
    return HOST_CALL(IF_VALID(is_valid, (device_flags = flags, cudaSuccess)));
}

cudaError_t cudaGetDeviceFlags(unsigned *flags)
{
    return HOST_CALL(ANSWER(flags, device_flags | cudaDeviceMapHost));
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache preference)
{
    return DEVICE_CALL((cache_preference = preference, cudaSuccess));
}

cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *preference)
{
    return DEVICE_CALL(ANSWER(preference, cache_preference));
}

cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig bank_size)
{
    return DEVICE_CALL(cudaSuccess);
}

cudaError_t cudaCtxResetPersistingL2Cache(void)
{
    return DEVICE_CALL(cudaSuccess);
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    return HOST_CALL(ANSWER(version, CUDART_VERSION));
}

cudaError_t cudaDriverGetVersion(int *version)
{
    return cudaRuntimeGetVersion(version);
}

cudaError_t cudaProfilerStart(void)
{
    return cudaSuccess;
}

cudaError_t cudaProfilerStop(void)
{
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void)
{
    return WAITING_CALL(cudaSuccess);
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    runtime_enter();
    if (free_bytes) *free_bytes = (size_t)wide_max(0, (Wide)MEMORY_BYTES - runtime.allocated_bytes);
    if (total_bytes) *total_bytes = MEMORY_BYTES;
    return runtime_leave(runtime.sticky);
}

cudaError_t cudaDeviceReset(void)
{
    runtime_enter();
    runtime_flush_output();
    runtime_reset();
    modules_reset();
    memcpy(limits, (size_t[])DEFAULT_LIMITS, sizeof limits);
    return runtime_leave(cudaSuccess);
}

static cudaError_t check_limit(enum cudaLimit limit)
{
    bool is_gone = limit == cudaLimitDevRuntimeSyncDepth && runtime.options.gpu.number >= 90;
    return IF_VALID(limit < COUNT_OF(limits), is_gone ? cudaErrorUnsupportedLimit : cudaSuccess);
}

static cudaError_t set_limit(enum cudaLimit limit, size_t value)
{
    if (check_limit(limit)) return check_limit(limit);
    if (limit == cudaLimitMallocHeapSize && !device_set_heap_bytes(runtime.session.device, value))
        return cudaErrorInvalidValue;
    if (limit == cudaLimitStackSize && value > 512 * KIB) return cudaErrorInvalidValue;
    if (limit == cudaLimitStackSize) runtime.stack_bytes = value;
    limits[limit] = value;
    return cudaSuccess;
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value)
{
    return DEVICE_CALL(set_limit(limit, value));
}

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit)
{
    return DEVICE_CALL(check_limit(limit) ? check_limit(limit) : ANSWER(value, limits[limit]));
}
