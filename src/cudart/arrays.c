// Making CUDA arrays, which here are pitched memory, and copying to and from them.
#include "cudart/runtime.h"

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, enum cudaChannelFormatKind kind)
{
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

bool read_format(const struct cudaChannelFormatDesc *format, Texture *texture)
{
    if (format->f > cudaChannelFormatKindNone) runtime_stop("the runtime has only plain integer and float texels");
    int bits = format->x, channels = format->z ? 4 : format->y ? 2 : 1;
    texture->channels = (uint8_t)channels;
    texture->channel_bits = (uint8_t)bits;
    texture->channel_kind = (ChannelKind)format->f;
    return format->f != cudaChannelFormatKindNone &&
           (bits == 16 || bits == 32 || (bits == 8 && format->f != cudaChannelFormatKindFloat)) &&
           format->y == (channels > 1 ? bits : 0) && format->z == (channels > 2 ? bits : 0) && format->w == format->z;
}

static bool is_within(struct cudaExtent extent, int width, int height, int depth)
{
    return extent.width <= (size_t)width && extent.height <= (size_t)height && extent.depth <= (size_t)depth;
}

// The depth counts layers, or the faces of cubes, if the flags say so.
static bool is_array_shape(struct cudaExtent extent, unsigned flags)
{
    enum { FACES = 6 };
    const struct cudaDeviceProp *gpu = device_properties();
    const int *plane = gpu->maxTexture2D, *layers = gpu->maxTexture2DLayered, *cubes = gpu->maxTextureCubemapLayered;
    const int *volume = gpu->maxTexture3D, *tall = gpu->maxTexture3DAlt;
    if (flags & cudaArrayCubemap)
        return extent.width == extent.height && extent.depth && extent.depth % FACES == 0 &&
               is_within(extent, cubes[0], cubes[0], flags & cudaArrayLayered ? FACES * cubes[1] : FACES);
    if (flags & cudaArrayLayered) return extent.depth && is_within(extent, layers[0], layers[1], layers[2]);
    if (!extent.depth) return is_within(extent, plane[0], plane[1], 0);
    return extent.height &&
           (is_within(extent, volume[0], volume[1], volume[2]) || is_within(extent, tall[0], tall[1], tall[2]));
}

static cudaError_t allocate(cudaArray_t *handle, const struct cudaChannelFormatDesc *format, struct cudaExtent extent,
                            unsigned flags)
{
    if (!handle || !format || !extent.width || !is_array_shape(extent, flags)) return cudaErrorInvalidValue;
    Array array = {
        *format,
        extent,
        flags,
        {.size = {(uint32_t)extent.width, (uint32_t)wide_max(extent.height, 1), (uint32_t)wide_max(extent.depth, 1)}}};
    Texture *layout = &array.layout;
    if (!read_format(format, layout)) return cudaErrorInvalidChannelDescriptor;
    size_t bytes;
    struct cudaExtent in_bytes = {extent.width * texel_bytes(layout), layout->size[1], layout->size[2]};
    if (!memory_pitched_bytes(in_bytes, &layout->row_bytes, &bytes)) return cudaErrorMemoryAllocation;
    void *pointer;
    cudaError_t status = memory_allocate("cudaMallocArray", ALLOCATION_DEVICE, bytes, &pointer);
    if (status) return status;
    layout->address = (uint64_t)pointer;
    *handle = handle_add(HANDLE_ARRAY, &array, sizeof array);
    return cudaSuccess;
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format, struct cudaExtent extent,
                              unsigned flags)
{
    return DEVICE_CALL(allocate(array, format, extent, flags));
}

cudaError_t cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format, size_t width, size_t height,
                            unsigned flags)
{
    return cudaMalloc3DArray(array, format, (struct cudaExtent){width, height, 0}, flags);
}

static cudaError_t release(cudaArray_t handle)
{
    const Array *array = handle_find(handle, HANDLE_ARRAY);
    if (array) memory_free((void *)array->layout.address, false);
    return handle ? handle_remove(handle, HANDLE_ARRAY) : cudaSuccess;
}

cudaError_t cudaFreeArray(cudaArray_t array)
{
    return WAITING_CALL(release(array));
}

cudaError_t cudaArrayGetInfo(struct cudaChannelFormatDesc *format, struct cudaExtent *extent, unsigned *flags,
                             cudaArray_t handle)
{
    runtime_enter();
    const Array *array = handle_find(handle, HANDLE_ARRAY);
    if (array && format) *format = array->format;
    if (array && extent) *extent = array->extent;
    if (array && flags) *flags = array->flags;
    return runtime_leave(array ? cudaSuccess : cudaErrorInvalidResourceHandle);
}

cudaError_t cudaGetChannelDesc(struct cudaChannelFormatDesc *format, cudaArray_const_t array)
{
    return cudaArrayGetInfo(format, NULL, NULL, (cudaArray_t)array);
}

// One end of a copy, which is an array or else pitched memory. Here `at` and `extent` count bytes across.
static bool find_rows(cudaArray_const_t handle, struct cudaPitchedPtr pitched, struct cudaPos at,
                      struct cudaExtent extent, Rows *rows)
{
    if (!handle == !pitched.ptr) return false;
    *rows = (Rows){(uint64_t)pitched.ptr, pitched.pitch, pitched.ysize};
    if (handle) {
        const Array *array = handle_find(handle, HANDLE_ARRAY);
        if (!array) return false;
        const Texture *layout = &array->layout;
        if ((Wide)at.x + extent.width > layout->size[0] * texel_bytes(layout) ||
            (Wide)at.y + extent.height > layout->size[1] || (Wide)at.z + extent.depth > layout->size[2])
            return false;
        *rows = (Rows){layout->address, layout->row_bytes, layout->size[1]};
    }
    rows->address += (at.z * rows->height + at.y) * rows->pitch + at.x;
    return true;
}

static cudaError_t copy_bytes(struct cudaMemcpy3DParms copy)
{
    Rows to, from;
    if (!find_rows(copy.dstArray, copy.dstPtr, copy.dstPos, copy.extent, &to) ||
        !find_rows(copy.srcArray, copy.srcPtr, copy.srcPos, copy.extent, &from))
        return cudaErrorInvalidValue;
    return copy_rows(to, from, copy.extent, copy.kind);
}

// In a 3D copy, an array's positions and the extent count its texels.
static cudaError_t copy_texels(struct cudaMemcpy3DParms copy)
{
    const Array *to = handle_find(copy.dstArray, HANDLE_ARRAY), *from = handle_find(copy.srcArray, HANDLE_ARRAY);
    if (to) copy.dstPos.x *= texel_bytes(&to->layout);
    if (from) copy.srcPos.x *= texel_bytes(&from->layout);
    if (to || from) copy.extent.width *= texel_bytes(&(to ? to : from)->layout);
    return copy_bytes(copy);
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *copy, cudaStream_t stream)
{
    return IN_STREAM(stream, copy ? copy_texels(*copy) : cudaErrorInvalidValue);
}

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *copy)
{
    return cudaMemcpy3DAsync(copy, NULL);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width,
                                     size_t height, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    struct cudaMemcpy3DParms copy = {.dstArray = to,
                                     .dstPos = {x, y, 0},
                                     .srcPtr = {(void *)from, pitch, width, height},
                                     .extent = {width, height, 1},
                                     .kind = kind};
    return IN_STREAM(stream, copy_bytes(copy));
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width,
                                size_t height, enum cudaMemcpyKind kind)
{
    return cudaMemcpy2DToArrayAsync(to, x, y, from, pitch, width, height, kind, NULL);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                       size_t height, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    struct cudaMemcpy3DParms copy = {.srcArray = (cudaArray_t)from,
                                     .srcPos = {x, y, 0},
                                     .dstPtr = {to, pitch, width, height},
                                     .extent = {width, height, 1},
                                     .kind = kind};
    return IN_STREAM(stream, copy_bytes(copy));
}

cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, enum cudaMemcpyKind kind)
{
    return cudaMemcpy2DFromArrayAsync(to, pitch, from, x, y, width, height, kind, NULL);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                     size_t from_y, size_t width, size_t height, enum cudaMemcpyKind kind)
{
    struct cudaMemcpy3DParms copy = {.srcArray = (cudaArray_t)from,
                                     .srcPos = {from_x, from_y, 0},
                                     .dstArray = to,
                                     .dstPos = {to_x, to_y, 0},
                                     .extent = {width, height, 1},
                                     .kind = kind};
    return DEVICE_CALL(copy_bytes(copy));
}

// The old flat copies run on from each row into the next.
static cudaError_t copy_flat(cudaArray_const_t handle, size_t x, size_t y, char *flat, size_t bytes,
                             enum cudaMemcpyKind kind, bool writes)
{
    const Array *array = handle_find(handle, HANDLE_ARRAY);
    if (!array) return cudaErrorInvalidValue;
    size_t row_bytes = array->layout.size[0] * texel_bytes(&array->layout);
    cudaError_t status = x < row_bytes ? cudaSuccess : cudaErrorInvalidValue;
    for (size_t done = 0, width; done < bytes && !status; done += width, x = 0, y++) {
        width = (size_t)wide_min(row_bytes - x, bytes - done);
        struct cudaExtent extent = {width, 1, 1};
        Rows own, other = {(uint64_t)flat + done, width, 1};
        if (!find_rows(handle, (struct cudaPitchedPtr){0}, (struct cudaPos){x, y, 0}, extent, &own))
            return cudaErrorInvalidValue;
        status = writes ? copy_rows(own, other, extent, kind) : copy_rows(other, own, extent, kind);
    }
    return status;
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes,
                              enum cudaMemcpyKind kind)
{
    return WAITING_CALL(copy_flat(to, x, y, (char *)from, bytes, kind, true));
}

cudaError_t cudaMemcpyFromArray(void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                enum cudaMemcpyKind kind)
{
    return WAITING_CALL(copy_flat(from, x, y, to, bytes, kind, false));
}
