// The one emulated GPU: what it says of itself, and its settings.
#include "cudart/module.h"
#include "target/limits.h"
#include "target/multiprocessor.h"

enum { KIB = 1024, CLOCK_KHZ = 1000000 };

#define MEMORY_BYTES ((size_t)256 << 30)

// X(attribute, the property that holds it, its value in device_properties). Other properties and attributes are
// features that the emulator lacks, and 0, but for the few that get_attribute names.
#define ATTRIBUTES(X)                                                                                                  \
    X(MaxThreadsPerBlock, maxThreadsPerBlock, MAX_BLOCK_THREADS)                                                       \
    X(MaxBlockDimX, maxThreadsDim[0], MAX_BLOCK_THREADS)                                                               \
    X(MaxBlockDimY, maxThreadsDim[1], MAX_BLOCK_THREADS)                                                               \
    X(MaxBlockDimZ, maxThreadsDim[2], MAX_BLOCK_Z)                                                                     \
    X(MaxGridDimX, maxGridSize[0], MAX_GRID_X)                                                                         \
    X(MaxGridDimY, maxGridSize[1], MAX_GRID_YZ)                                                                        \
    X(MaxGridDimZ, maxGridSize[2], MAX_GRID_YZ)                                                                        \
    X(MaxSharedMemoryPerBlock, sharedMemPerBlock, MAX_STATIC_SHARED_BYTES)                                             \
    X(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin,                                                            \
      multiprocessor->shared_bytes - multiprocessor->reserved_shared_bytes)                                            \
    X(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor, multiprocessor->shared_bytes)                      \
    X(ReservedSharedMemoryPerBlock, reservedSharedMemPerBlock, multiprocessor->reserved_shared_bytes)                  \
    X(TotalConstantMemory, totalConstMem, 64 * KIB)                                                                    \
    X(WarpSize, warpSize, WARP_THREADS)                                                                                \
    X(MaxPitch, memPitch, INT32_MAX)                                                                                   \
    X(MaxRegistersPerBlock, regsPerBlock, MULTIPROCESSOR_REGISTERS)                                                    \
    X(MaxRegistersPerMultiprocessor, regsPerMultiprocessor, MULTIPROCESSOR_REGISTERS)                                  \
    X(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor, (int)multiprocessor->warps *WARP_THREADS)              \
    X(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor, (int)multiprocessor->blocks)                             \
    X(MultiProcessorCount, multiProcessorCount, MULTIPROCESSORS)                                                       \
    X(ComputeCapabilityMajor, major, (int)arch / 10)                                                                   \
    X(ComputeCapabilityMinor, minor, (int)arch % 10)                                                                   \
    X(TextureAlignment, textureAlignment, 512)                                                                         \
    X(TexturePitchAlignment, texturePitchAlignment, 32)                                                                \
    X(SurfaceAlignment, surfaceAlignment, 512)                                                                         \
    X(MaxTexture1DWidth, maxTexture1D, 131072)                                                                         \
    X(MaxTexture2DWidth, maxTexture2D[0], 131072)                                                                      \
    X(MaxTexture2DHeight, maxTexture2D[1], 65536)                                                                      \
    X(MaxTexture2DLinearWidth, maxTexture2DLinear[0], 131072)                                                          \
    X(MaxTexture2DLinearHeight, maxTexture2DLinear[1], 65000)                                                          \
    X(MaxTexture2DLinearPitch, maxTexture2DLinear[2], 2097120)                                                         \
    X(MaxTexture3DWidth, maxTexture3D[0], 16384)                                                                       \
    X(MaxTexture3DHeight, maxTexture3D[1], 16384)                                                                      \
    X(MaxTexture3DDepth, maxTexture3D[2], 16384)                                                                       \
    X(MaxTexture3DWidthAlt, maxTexture3DAlt[0], 8192)                                                                  \
    X(MaxTexture3DHeightAlt, maxTexture3DAlt[1], 8192)                                                                 \
    X(MaxTexture3DDepthAlt, maxTexture3DAlt[2], 32768)                                                                 \
    X(MaxTexture2DGatherWidth, maxTexture2DGather[0], 32768)                                                           \
    X(MaxTexture2DGatherHeight, maxTexture2DGather[1], 32768)                                                          \
    X(MaxTexture1DLayeredWidth, maxTexture1DLayered[0], 32768)                                                         \
    X(MaxTexture1DLayeredLayers, maxTexture1DLayered[1], 2048)                                                         \
    X(MaxTexture2DLayeredWidth, maxTexture2DLayered[0], 32768)                                                         \
    X(MaxTexture2DLayeredHeight, maxTexture2DLayered[1], 32768)                                                        \
    X(MaxTexture2DLayeredLayers, maxTexture2DLayered[2], 2048)                                                         \
    X(MaxTextureCubemapWidth, maxTextureCubemap, 32768)                                                                \
    X(MaxTextureCubemapLayeredWidth, maxTextureCubemapLayered[0], 32768)                                               \
    X(MaxTextureCubemapLayeredLayers, maxTextureCubemapLayered[1], 2046)                                               \
    X(MaxSurface1DWidth, maxSurface1D, 32768)                                                                          \
    X(MaxSurface2DWidth, maxSurface2D[0], 131072)                                                                      \
    X(MaxSurface2DHeight, maxSurface2D[1], 65536)                                                                      \
    X(MaxSurface3DWidth, maxSurface3D[0], 16384)                                                                       \
    X(MaxSurface3DHeight, maxSurface3D[1], 16384)                                                                      \
    X(MaxSurface3DDepth, maxSurface3D[2], 16384)                                                                       \
    X(MaxSurface1DLayeredWidth, maxSurface1DLayered[0], 32768)                                                         \
    X(MaxSurface1DLayeredLayers, maxSurface1DLayered[1], 2048)                                                         \
    X(MaxSurface2DLayeredWidth, maxSurface2DLayered[0], 32768)                                                         \
    X(MaxSurface2DLayeredHeight, maxSurface2DLayered[1], 32768)                                                        \
    X(MaxSurface2DLayeredLayers, maxSurface2DLayered[2], 2048)                                                         \
    X(MaxSurfaceCubemapWidth, maxSurfaceCubemap, 32768)                                                                \
    X(MaxSurfaceCubemapLayeredWidth, maxSurfaceCubemapLayered[0], 32768)                                               \
    X(MaxSurfaceCubemapLayeredLayers, maxSurfaceCubemapLayered[1], 2046)                                               \
    X(GlobalMemoryBusWidth, memoryBusWidth, 256)                                                                       \
    X(L2CacheSize, l2CacheSize, 4 << 20)                                                                               \
    X(MaxPersistingL2CacheSize, persistingL2CacheMaxSize, 2 << 20)                                                     \
    X(MaxAccessPolicyWindowSize, accessPolicyMaxWindowSize, 128 << 20)                                                 \
    X(AsyncEngineCount, asyncEngineCount, 2)                                                                           \
    X(GpuOverlap, concurrentKernels, 1)                                                                                \
    X(ConcurrentKernels, concurrentKernels, 1)                                                                         \
    X(CanMapHostMemory, canMapHostMemory, 1)                                                                           \
    X(UnifiedAddressing, unifiedAddressing, 1)                                                                         \
    X(StreamPrioritiesSupported, streamPrioritiesSupported, 1)                                                         \
    X(GlobalL1CacheSupported, globalL1CacheSupported, 1)                                                               \
    X(LocalL1CacheSupported, localL1CacheSupported, 1)                                                                 \
    X(ManagedMemory, managedMemory, 1)                                                                                 \
    X(ConcurrentManagedAccess, concurrentManagedAccess, 1)                                                             \
    X(CanUseHostPointerForRegisteredMem, canUseHostPointerForRegisteredMem, 1)                                         \
    X(CooperativeLaunch, cooperativeLaunch, 1)                                                                         \
    X(HostRegisterSupported, hostRegisterSupported, 1)                                                                 \
    X(MemoryPoolsSupported, memoryPoolsSupported, 1)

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
    (void)snprintf(gpu.name, sizeof gpu.name, "cuwidth emulator (sm_%u)", arch);
    gpu.totalGlobalMem = MEMORY_BYTES;
#define X(name, property, value) gpu.property = (value);
    ATTRIBUTES(X)
#undef X
    return &gpu;
}

static cudaError_t get_attribute(int *value, enum cudaDeviceAttr attribute)
{
    switch (attribute) {
#define X(name, property, ...)                                                                                         \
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
