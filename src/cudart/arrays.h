// CUDA arrays, which here are pitched memory.
// Texture and surface objects are made over them, and copies address them by row and texel.
#ifndef CUWIDTH_CUDART_ARRAYS_H
#define CUWIDTH_CUDART_ARRAYS_H

#include "cudart/runtime.h"

typedef struct {
    struct cudaChannelFormatDesc format;
    struct cudaExtent extent; // as it was asked for, with zeros for dimensions that it lacks
    unsigned flags;
    Texture layout;
} Array;

// Sets the texture's channels. Returns false if CUDA has no such format.
bool read_format(const struct cudaChannelFormatDesc *format, Texture *texture);

static inline size_t texel_bytes(const Texture *texture)
{
    return texture->channels * texture->channel_bits / 8u;
}

#endif
