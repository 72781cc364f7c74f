// Texture and surface objects, over arrays and over pitched or linear memory.
#include "cudart/runtime.h"

static cudaError_t read_resource(const struct cudaResourceDesc *resource, Texture *texture)
{
    if (resource->resType == cudaResourceTypeArray) {
        const Array *array = handle_find(resource->res.array.array, HANDLE_ARRAY);
        if (!array) return cudaErrorInvalidResourceHandle;
        *texture = array->layout;
    } else if (resource->resType == cudaResourceTypeLinear) {
        if (!read_format(&resource->res.linear.desc, texture)) return cudaErrorInvalidChannelDescriptor;
        texture->address = (uint64_t)resource->res.linear.devPtr;
        texture->row_bytes = resource->res.linear.sizeInBytes;
        if (texture->row_bytes / texel_bytes(texture) > INT32_MAX) return cudaErrorInvalidValue;
        texture->size[0] = (uint32_t)(texture->row_bytes / texel_bytes(texture));
    } else if (resource->resType == cudaResourceTypePitch2D) {
        if (!read_format(&resource->res.pitch2D.desc, texture)) return cudaErrorInvalidChannelDescriptor;
        if ((resource->res.pitch2D.width | resource->res.pitch2D.height) > INT32_MAX ||
            resource->res.pitch2D.pitchInBytes % device_properties()->texturePitchAlignment)
            return cudaErrorInvalidValue;
        texture->address = (uint64_t)resource->res.pitch2D.devPtr;
        texture->row_bytes = resource->res.pitch2D.pitchInBytes;
        texture->size[0] = (uint32_t)resource->res.pitch2D.width;
        texture->size[1] = (uint32_t)resource->res.pitch2D.height;
    } else {
        return cudaErrorInvalidValue;
    }
    bool is_aligned = texture->address % device_properties()->textureAlignment == 0;
    return IF_VALID(is_aligned && device_bytes(runtime.session.device, texture->address, 1), cudaSuccess);
}

static cudaError_t read_sampling(const struct cudaTextureDesc *sampling, bool is_linear, Texture *texture)
{
    if (sampling->sRGB) runtime_stop("the runtime does not have sRGB textures");
    bool holds_floats = texture->channel_kind == CHANNEL_FLOAT;
    texture->scales_values = sampling->readMode == cudaReadModeNormalizedFloat && !holds_floats;
    if (texture->scales_values && texture->channel_bits == 32) return cudaErrorInvalidNormSetting;
    texture->scales_coordinates = sampling->normalizedCoords && !is_linear;
    texture->filters = sampling->filterMode == cudaFilterModeLinear && !is_linear;
    memcpy(texture->border, sampling->borderColor, sizeof texture->border);
    for (int i = 0; i < 3; i++) {
        if (sampling->addressMode[i] > cudaAddressModeBorder) return cudaErrorInvalidValue;
        // Only coordinates from 0 to 1 can wrap or mirror.
        AddressMode mode = is_linear ? ADDRESS_BORDER : (AddressMode)sampling->addressMode[i];
        texture->modes[i] = texture->scales_coordinates || mode == ADDRESS_BORDER ? mode : ADDRESS_CLAMP;
    }
    return texture->filters && !holds_floats && !texture->scales_values ? cudaErrorInvalidFilterSetting : cudaSuccess;
}

static cudaError_t create(unsigned long long *handle, const struct cudaResourceDesc *resource,
                          const struct cudaTextureDesc *sampling)
{
    if (!handle || !resource || !sampling) return cudaErrorInvalidValue;
    Texture texture = {0};
    cudaError_t status = read_resource(resource, &texture);
    if (!status) status = read_sampling(sampling, resource->resType == cudaResourceTypeLinear, &texture);
    if (status) return status;
    *handle = device_add_texture(runtime.session.device, &texture);
    return *handle ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture, const struct cudaResourceDesc *resource,
                                    const struct cudaTextureDesc *sampling, const struct cudaResourceViewDesc *view)
{
    if (view) runtime_stop("the runtime does not have views of textures");
    return DEVICE_CALL(create(texture, resource, sampling));
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *surface, const struct cudaResourceDesc *resource)
{
    return DEVICE_CALL(IF_VALID(resource && resource->resType == cudaResourceTypeArray,
                                create(surface, resource, &(struct cudaTextureDesc){0})));
}

static cudaError_t destroy(cudaTextureObject_t texture)
{
    if (texture && !device_texture(runtime.session.device, texture)) return cudaErrorInvalidValue;
    device_remove_texture(runtime.session.device, texture);
    return cudaSuccess;
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture)
{
    return DEVICE_CALL(destroy(texture));
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface)
{
    return cudaDestroyTextureObject(surface);
}
