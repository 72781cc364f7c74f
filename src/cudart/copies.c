// Copying and filling linear and pitched memory, and variables.
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cudart/module.h"

enum { SPARSE_FILL_BYTES = 1 << 24 };

static void report_out_of_bounds(const Allocation *allocation, uint64_t address, uint64_t bytes, bool writes)
{
    static NameTable *reported;
    Arena *arena = &runtime.arena;
    CallSite *site = call_site_here(arena);
    if (!names_add(arena, &reported, arena_format(arena, "%p", (void *)site))) return;
    const char *message = arena_format(arena, "the host %s %" PRIu64 " bytes from byte %" PRIu64 " of an allocation%s",
                                       writes ? "writes" : "reads", bytes, address - allocation->address,
                                       allocation->host ? ", past its end" : " that has been freed");
    runtime_report(allocation->host ? DIAGNOSTIC_OUT_OF_BOUNDS : DIAGNOSTIC_FREED, site, allocation, message);
}

// Where the rows' bytes are, or NULL. As with CUDA's unified addresses, the pointer tells which side it is on.
static uint8_t *host_bytes(Rows rows, struct cudaExtent extent, bool must_be_device, bool writes)
{
    uint64_t bytes;
    if (__builtin_mul_overflow(extent.depth - 1, rows.height, &bytes) ||
        __builtin_add_overflow(bytes, extent.height - 1, &bytes) || __builtin_mul_overflow(bytes, rows.pitch, &bytes) ||
        __builtin_add_overflow(bytes, extent.width, &bytes))
        return NULL;
    const Allocation *allocation = device_find(runtime.session.device, rows.address);
    if (allocation && allocation->kind == ALLOCATION_REGISTERED) return (uint8_t *)rows.address;
    if (allocation && allocation->kind == ALLOCATION_HEAP) return NULL; // only kernels can reach it
    if (!allocation) return must_be_device ? NULL : (uint8_t *)rows.address;
    uint8_t *host = device_bytes(runtime.session.device, rows.address, bytes);
    if (!host) report_out_of_bounds(allocation, rows.address, bytes, writes);
    return host;
}

static size_t row_offset(Rows rows, struct cudaExtent extent, size_t row)
{
    return (row / extent.height * rows.height + row % extent.height) * rows.pitch;
}

static void note_written(uint64_t address, size_t bytes)
{
    if (!runtime.options.checks) return;
    const Allocation *allocation = device_find(runtime.session.device, address);
    if (allocation && allocation->kind == ALLOCATION_DEVICE) session_note_written(&runtime.session, address, bytes);
}

static bool is_empty(struct cudaExtent extent)
{
    return !extent.width || !extent.height || !extent.depth;
}

cudaError_t copy_rows(Rows to, Rows from, struct cudaExtent extent, enum cudaMemcpyKind kind)
{
    if (kind > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
    if (is_empty(extent)) return cudaSuccess;
    if (extent.width > to.pitch || extent.width > from.pitch)
        return extent.height > 1 ? cudaErrorInvalidPitchValue : cudaErrorInvalidValue;
    bool within = kind == cudaMemcpyDeviceToDevice;
    uint8_t *target = host_bytes(to, extent, within || kind == cudaMemcpyHostToDevice, true);
    const uint8_t *source = host_bytes(from, extent, within || kind == cudaMemcpyDeviceToHost, false);
    if (!target || !source) return cudaErrorInvalidValue;
    for (size_t row = 0; row < extent.height * extent.depth; row++) {
        memmove(target + row_offset(to, extent, row), source + row_offset(from, extent, row), extent.width);
        note_written(to.address + row_offset(to, extent, row), extent.width);
    }
    return cudaSuccess;
}

static cudaError_t copy_2d(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
                           enum cudaMemcpyKind kind)
{
    return copy_rows((Rows){(uint64_t)to, to_pitch, height}, (Rows){(uint64_t)from, from_pitch, height},
                     (struct cudaExtent){width, height, 1}, kind);
}

static cudaError_t copy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind)
{
    return copy_2d(to, bytes, from, bytes, bytes, 1, kind);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind)
{
    return WAITING_CALL(copy(to, from, bytes, kind));
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return IN_STREAM(stream, copy(to, from, bytes, kind));
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device, size_t bytes,
                                cudaStream_t stream)
{
    return IN_STREAM(stream, to_device || from_device ? cudaErrorInvalidDevice
                                                      : copy(to, from, bytes, cudaMemcpyDeviceToDevice));
}

cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t bytes)
{
    return cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes, NULL);
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
                         enum cudaMemcpyKind kind)
{
    return WAITING_CALL(copy_2d(to, to_pitch, from, from_pitch, width, height, kind));
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                              size_t height, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return IN_STREAM(stream, copy_2d(to, to_pitch, from, from_pitch, width, height, kind));
}

static cudaError_t copy_variable(const void *symbol, void *other, size_t bytes, size_t offset, enum cudaMemcpyKind kind,
                                 bool writes)
{
    Allocation *variable;
    cudaError_t status = variable_find(symbol, &variable);
    if (status) return status;
    if (kind == cudaMemcpyHostToHost || kind == (writes ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice))
        return cudaErrorInvalidMemcpyDirection;
    if (offset >= variable->bytes) return bytes ? cudaErrorInvalidValue : cudaSuccess;
    void *own = (void *)(variable->address + offset);
    return writes ? copy(own, other, bytes, kind) : copy(other, own, bytes, kind);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t bytes, size_t offset,
                                    enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return IN_STREAM(stream, copy_variable(symbol, (void *)from, bytes, offset, kind, true));
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t bytes, size_t offset,
                               enum cudaMemcpyKind kind)
{
    return WAITING_CALL(copy_variable(symbol, (void *)from, bytes, offset, kind, true));
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t bytes, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return IN_STREAM(stream, copy_variable(symbol, to, bytes, offset, kind, false));
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind)
{
    return WAITING_CALL(copy_variable(symbol, to, bytes, offset, kind, false));
}

// Clearing a huge buffer gives its pages back, so that it stays sparse.
static void fill_bytes(uint8_t *host, int value, size_t bytes, bool is_own)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), head = -(uintptr_t)host % page;
    size_t whole = bytes >= SPARSE_FILL_BYTES && is_own && !(uint8_t)value ? (bytes - head) / page * page : 0;
    if (whole && madvise(host + head, whole, MADV_DONTNEED) == 0) {
        memset(host, 0, head);
        memset(host + head + whole, 0, bytes - head - whole);
    } else {
        memset(host, value, bytes);
    }
}

static cudaError_t fill(Rows rows, int value, struct cudaExtent extent)
{
    if (is_empty(extent)) return cudaSuccess;
    uint8_t *host = extent.width <= rows.pitch ? host_bytes(rows, extent, true, true) : NULL;
    if (!host) return cudaErrorInvalidValue;
    bool is_own = device_find(runtime.session.device, rows.address)->kind != ALLOCATION_REGISTERED;
    for (size_t row = 0; row < extent.height * extent.depth; row++) {
        fill_bytes(host + row_offset(rows, extent, row), value, extent.width, is_own);
        note_written(rows.address + row_offset(rows, extent, row), extent.width);
    }
    return cudaSuccess;
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr pitched, int value, struct cudaExtent extent, cudaStream_t stream)
{
    return IN_STREAM(stream, fill((Rows){(uint64_t)pitched.ptr, pitched.pitch, pitched.ysize}, value, extent));
}

cudaError_t cudaMemset3D(struct cudaPitchedPtr pitched, int value, struct cudaExtent extent)
{
    return cudaMemset3DAsync(pitched, value, extent, NULL);
}

cudaError_t cudaMemset2DAsync(void *pointer, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream)
{
    return cudaMemset3DAsync((struct cudaPitchedPtr){pointer, pitch, width, height}, value,
                             (struct cudaExtent){width, height, 1}, stream);
}

cudaError_t cudaMemset2D(void *pointer, size_t pitch, int value, size_t width, size_t height)
{
    return cudaMemset2DAsync(pointer, pitch, value, width, height, NULL);
}

cudaError_t cudaMemsetAsync(void *pointer, int value, size_t bytes, cudaStream_t stream)
{
    return cudaMemset2DAsync(pointer, bytes, value, bytes, 1, stream);
}

cudaError_t cudaMemset(void *pointer, int value, size_t bytes)
{
    return cudaMemsetAsync(pointer, value, bytes, NULL);
}
