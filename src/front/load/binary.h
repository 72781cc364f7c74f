// Walks the modules that ship in an executable, object file, library, fat binary or wheel.
// Only one image is in memory at a time, and a wheel's member is unpacked to a temporary file that has no name.
#ifndef CUWIDTH_FRONT_LOAD_BINARY_H
#define CUWIDTH_FRONT_LOAD_BINARY_H

#include "base/file.h"
#include "front/load/load.h"

typedef struct BinaryReader BinaryReader;

typedef struct {
    const char *name;
    ImageList images;
    Arch target;        // of the image that was read
    Bytes ptx;          // its data is NULL if the module ships none
    StringList symbols; // then, its kernels
    const char *unread; // for entries that are not understood, why; then the one symbol stands for all their kernels
    bool has_other_targets; // whose images are read as modules of the same name
} ShippedModule;

bool binary_is_recognised(const char *path);

BinaryReader *binary_open(Arena *arena, const char *path, Error *error);
void binary_close(BinaryReader *reader);

// Of several PTX images, reads the one that `gpu` would run, or else the newest; and the others after it, if each is
// wanted. The module lives in the arena.
NextModule binary_next(BinaryReader *reader, Arena *arena, Arch gpu, bool wants_each, ShippedModule *module,
                       Error *error);

#endif
