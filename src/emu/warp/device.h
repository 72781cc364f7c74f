// The emulated GPU's memory and textures. Addresses depend only on the order and sizes of the allocations, and are
// never used twice. Only written pages take room. One host thread at a time may use a device.
#ifndef CUWIDTH_EMU_WARP_DEVICE_H
#define CUWIDTH_EMU_WARP_DEVICE_H

#include "ir/code/code.h"

typedef struct Device Device;

// Programs size their work by this number, and a CPU has to do it.
enum { MULTIPROCESSORS = 4 };

typedef enum {
    ALLOCATION_DEVICE, // the host cannot reach it through its address
    ALLOCATION_PINNED, // for this and the next two, `host` equals `address`
    ALLOCATION_MANAGED,
    ALLOCATION_REGISTERED, // the host's own memory
    ALLOCATION_VARIABLE,   // of a module; `host` equals `address` if it is managed
    ALLOCATION_HEAP,       // what a kernel's malloc hands out
} AllocationKind;

// It stays where it is for as long as the device does, even when freed.
typedef struct {
    uint64_t address, bytes;
    uint8_t *host; // where its bytes are, zeros at first; NULL once it is freed
    AllocationKind kind;
    const char *name; // of a variable, or NULL
    void *tag;        // for the caller
} Allocation;

// Returns NULL if there is no memory.
Device *device_create(void);
void device_destroy(Device *device);

// Aligned to 512 bytes or more, with a gap on either side. Returns NULL if there is no room.
Allocation *device_allocate(Device *device, AllocationKind kind, uint64_t bytes);
// Lets kernels reach the host's memory. Returns NULL if they can reach some of it already.
Allocation *device_register(Device *device, void *host, uint64_t bytes);
void device_free(Device *device, Allocation *allocation);

// The allocation, live or freed, that holds the address; or NULL.
Allocation *device_find(const Device *device, uint64_t address);
// Likewise, or else the one that is closest to it. NULL only if there are none.
Allocation *device_nearest(const Device *device, uint64_t address);
// Where a range's bytes are, or NULL unless it lies within one live allocation.
uint8_t *device_bytes(const Device *device, uint64_t address, uint64_t bytes);
// All of them, freed ones included, in order of address. The list goes stale with the next allocation.
Allocation *const *device_allocations(const Device *device, uint32_t *count);

// How much the kernels' malloc can hand out; 8 MiB at first. Returns false once a kernel that calls it has run.
bool device_set_heap_bytes(Device *device, uint64_t bytes);

// These two have the values of CUDA's enumerations.
typedef enum { ADDRESS_WRAP, ADDRESS_CLAMP, ADDRESS_MIRROR, ADDRESS_BORDER } AddressMode;
typedef enum { CHANNEL_SIGNED, CHANNEL_UNSIGNED, CHANNEL_FLOAT } ChannelKind;

// A texture or a surface, over rows in device memory. A CUDA array is an allocation like any other.
typedef struct {
    uint64_t address;
    uint32_t size[3];   // in texels; 0 or 1 where there is no such dimension. Layers and a cube's faces count as depth
    uint64_t row_bytes; // the pitch; a slice is size[1] rows
    uint8_t channels;   // 1, 2 or 4
    uint8_t channel_bits; // 8, 16 or 32
    ChannelKind channel_kind;
    AddressMode modes[3];
    bool filters;            // linearly; otherwise it takes the nearest texel
    bool scales_coordinates; // they run from 0 to 1
    bool scales_values;      // integers are read as floats from 0, or -1, to 1
    float border[4];
} Texture;

static inline size_t texel_bytes(const Texture *texture)
{
    return texture->channels * texture->channel_bits / 8U;
}

// Returns the handle that kernels take, or 0 if there is no memory.
uint64_t device_add_texture(Device *device, const Texture *texture);
// NULL unless the handle is live.
const Texture *device_texture(const Device *device, uint64_t handle);
void device_remove_texture(Device *device, uint64_t handle);

#endif
