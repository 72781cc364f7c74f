// A sparse address space. Only written bytes take room, and the rest are asked for when they are read, so that a
// buffer of any size costs nothing and no address that a kernel makes up is ever a pointer of the host's.
#ifndef CUWIDTH_EMU_MEMORY_H
#define CUWIDTH_EMU_MEMORY_H

#include "base/arena.h"
#include "ir/code/exact.h"

// Up to eight bytes of memory that make one value.
typedef struct {
    Shadowed value;
    uint64_t address;
    unsigned bytes;
} Scalar;

// Gives memory's initial contents: the scalar that holds the byte at `address` before anything is written there.
typedef Scalar Background(const void *context, uint64_t address);

// Set the first four fields and zero the rest.
typedef struct {
    Arena *arena;
    uint64_t room;          // how many more bytes of the arena it may take
    Background *background; // NULL for zeros
    const void *context;
    uint64_t changes; // counts the writes that may have changed something
    struct Sector **buckets;
    unsigned bucket_bits;
    uint64_t sector_count;
} Memory;

// `bytes` is from 1 to 8.
uint64_t memory_read(const Memory *memory, uint64_t address, unsigned bytes);
// Returns false if there is no more room. A `shadow`, if given, is kept until any of these bytes is written again.
bool memory_write(Memory *memory, uint64_t address, unsigned bytes, uint64_t value, const Shadowed *shadow);
// Finds the shadow, or the intact scalar of the background, that starts at `address`.
bool memory_scalar(const Memory *memory, uint64_t address, Scalar *scalar);

#endif
