// Allocating device, pinned and managed memory, and questions about it.
#include "cudart/runtime.h"

enum { PITCH_ALIGNMENT = 512 };

static void note_origin(Allocation *allocation, const char *function)
{
    Origin origin = {.function = function, .made = call_site_here(&runtime.arena)};
    allocation->tag = arena_copy(&runtime.session.arena, &origin, 1, sizeof origin);
}

cudaError_t memory_allocate(const char *function, AllocationKind kind, size_t bytes, void **pointer)
{
    if (!pointer) return cudaErrorInvalidValue;
    *pointer = NULL;
    if (!bytes) return cudaSuccess;
    // Their sum may pass the device's size, so that a finding can be reproduced with several huge buffers.
    if (bytes > device_properties()->totalGlobalMem) return cudaErrorMemoryAllocation;
    Allocation *allocation = device_allocate(runtime.session.device, kind, bytes);
    if (!allocation) return cudaErrorMemoryAllocation;
    note_origin(allocation, function);
    if (kind == ALLOCATION_DEVICE) runtime.allocated_bytes += bytes;
    *pointer = (void *)allocation->address;
    return cudaSuccess;
}

static Allocation *allocation_at(const void *pointer)
{
    Allocation *allocation = device_find(runtime.session.device, (uint64_t)pointer);
    return allocation && allocation->host ? allocation : NULL;
}

static void release(Allocation *allocation)
{
    ((Origin *)allocation->tag)->freed = call_site_here(&runtime.arena);
    if (allocation->kind == ALLOCATION_DEVICE) runtime.allocated_bytes -= allocation->bytes;
    device_free(runtime.session.device, allocation);
}

cudaError_t memory_free(void *pointer, bool is_pinned)
{
    if (!pointer) return cudaSuccess;
    Allocation *allocation = allocation_at(pointer);
    if (!allocation || allocation->address != (uint64_t)pointer) return cudaErrorInvalidValue;
    AllocationKind kind = allocation->kind;
    if (is_pinned ? kind != ALLOCATION_PINNED : kind != ALLOCATION_DEVICE && kind != ALLOCATION_MANAGED)
        return cudaErrorInvalidValue;
    release(allocation);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **pointer, size_t bytes)
{
    return DEVICE_CALL(memory_allocate(__func__, ALLOCATION_DEVICE, bytes, pointer));
}

cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t stream)
{
    return IN_STREAM(stream, memory_allocate(__func__, ALLOCATION_DEVICE, bytes, pointer));
}

cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned flags)
{
    return DEVICE_CALL(IF_VALID(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost,
                                memory_allocate(__func__, ALLOCATION_MANAGED, bytes, pointer)));
}

cudaError_t cudaMallocHost(void **pointer, size_t bytes)
{
    return DEVICE_CALL(memory_allocate(__func__, ALLOCATION_PINNED, bytes, pointer));
}

static cudaError_t allocate_pinned(void **pointer, size_t bytes, unsigned flags)
{
    cudaError_t status = memory_allocate("cudaHostAlloc", ALLOCATION_PINNED, bytes, pointer);
    if (!status && bytes) ((Origin *)allocation_at(*pointer)->tag)->flags = flags;
    return status;
}

cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned flags)
{
    return DEVICE_CALL(IF_VALID(flags < 2 * cudaHostAllocWriteCombined, allocate_pinned(pointer, bytes, flags)));
}

cudaError_t cudaFree(void *pointer)
{
    return WAITING_CALL(memory_free(pointer, false));
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream)
{
    return IN_STREAM(stream, memory_free(pointer, false));
}

cudaError_t cudaFreeHost(void *pointer)
{
    return WAITING_CALL(memory_free(pointer, true));
}

bool memory_pitched_bytes(struct cudaExtent extent, size_t *pitch, size_t *bytes)
{
    *pitch = (extent.width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    return *pitch >= extent.width && !__builtin_mul_overflow(*pitch, extent.height, bytes) &&
           !__builtin_mul_overflow(*bytes, extent.depth, bytes);
}

static cudaError_t allocate_pitched(const char *function, void **pointer, size_t *pitch, struct cudaExtent extent)
{
    size_t bytes;
    if (!pitch) return cudaErrorInvalidValue;
    if (!memory_pitched_bytes(extent, pitch, &bytes)) return cudaErrorMemoryAllocation;
    return memory_allocate(function, ALLOCATION_DEVICE, bytes, pointer);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    return DEVICE_CALL(allocate_pitched(__func__, pointer, pitch, (struct cudaExtent){width, height, 1}));
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *pitched, struct cudaExtent extent)
{
    if (!pitched) return error_keep(cudaErrorInvalidValue);
    *pitched = (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return DEVICE_CALL(allocate_pitched(__func__, &pitched->ptr, &pitched->pitch, extent));
}

static cudaError_t register_host(void *pointer, size_t bytes, unsigned flags)
{
    const Allocation *taken = allocation_at(pointer);
    if (!pointer || !bytes || (taken && taken->kind != ALLOCATION_REGISTERED)) return cudaErrorInvalidValue;
    Allocation *allocation = device_register(runtime.session.device, pointer, bytes);
    if (!allocation) return cudaErrorHostMemoryAlreadyRegistered;
    note_origin(allocation, "cudaHostRegister");
    ((Origin *)allocation->tag)->flags = flags & cudaHostRegisterPortable;
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned flags)
{
    return DEVICE_CALL(IF_VALID(flags < 2 * cudaHostRegisterReadOnly, register_host(pointer, bytes, flags)));
}

static cudaError_t unregister_host(void *pointer)
{
    Allocation *allocation = allocation_at(pointer);
    if (!allocation) return cudaErrorHostMemoryNotRegistered;
    if (allocation->kind != ALLOCATION_REGISTERED || allocation->host != pointer) return cudaErrorInvalidValue;
    release(allocation);
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *pointer)
{
    return DEVICE_CALL(unregister_host(pointer));
}

static enum cudaMemoryType type_at(const void *pointer)
{
    const Allocation *allocation = allocation_at(pointer);
    if (!allocation) return cudaMemoryTypeUnregistered;
    if (allocation->kind == ALLOCATION_PINNED || allocation->kind == ALLOCATION_REGISTERED) return cudaMemoryTypeHost;
    bool is_managed = allocation->kind == ALLOCATION_MANAGED ||
                      (allocation->kind == ALLOCATION_VARIABLE && (uint64_t)allocation->host == allocation->address);
    return is_managed ? cudaMemoryTypeManaged : cudaMemoryTypeDevice;
}

cudaError_t cudaHostGetDevicePointer(void **on_device, void *on_host, unsigned flags)
{
    return DEVICE_CALL(IF_VALID(!flags && type_at(on_host) == cudaMemoryTypeHost, ANSWER(on_device, on_host)));
}

// With unified addresses, all pinned memory is mapped.
cudaError_t cudaHostGetFlags(unsigned *flags, void *pointer)
{
    return DEVICE_CALL(IF_VALID(type_at(pointer) == cudaMemoryTypeHost,
                                ANSWER(flags, ((Origin *)allocation_at(pointer)->tag)->flags | cudaHostAllocMapped)));
}

static struct cudaPointerAttributes attributes_of(const void *pointer)
{
    enum cudaMemoryType type = type_at(pointer);
    return (struct cudaPointerAttributes){
        .type = type,
        .device = type == cudaMemoryTypeUnregistered ? cudaInvalidDeviceId : 0,
        .devicePointer = type == cudaMemoryTypeUnregistered ? NULL : (void *)pointer,
        .hostPointer = type == cudaMemoryTypeDevice ? NULL : (void *)pointer,
    };
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer)
{
    return DEVICE_CALL(ANSWER(attributes, attributes_of(pointer)));
}

// There is only one place for managed memory to be, so advice about it changes nothing.
static cudaError_t check_managed(const void *pointer, size_t bytes)
{
    return IF_VALID(type_at(pointer) == cudaMemoryTypeManaged &&
                        device_bytes(runtime.session.device, (uint64_t)pointer, bytes),
                    cudaSuccess);
}

static bool is_other_device(struct cudaMemLocation location)
{
    return location.type == cudaMemLocationTypeDevice && location.id != 0;
}

cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, struct cudaMemLocation to, unsigned flags,
                                 cudaStream_t stream)
{
    return IN_STREAM(stream, is_other_device(to) ? cudaErrorInvalidDevice
                                                 : IF_VALID(bytes && to.type, check_managed(pointer, bytes)));
}

cudaError_t cudaMemAdvise(const void *pointer, size_t bytes, enum cudaMemoryAdvise advice,
                          struct cudaMemLocation location)
{
    return DEVICE_CALL(IF_VALID(bytes && !is_other_device(location), check_managed(pointer, bytes)));
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer, size_t bytes, unsigned flags)
{
    return IN_STREAM(stream, check_managed(pointer, bytes));
}
