// Walks the modules that ship in an executable, object file, library, fat binary or wheel.
// Only one image is in memory at a time, and a wheel's member is unpacked to a temporary file that has no name.
#ifndef CUWIDTH_FRONT_LOAD_BINARY_H
#define CUWIDTH_FRONT_LOAD_BINARY_H

#include "base/file.h"
#include "front/load/load.h"

typedef struct BinaryReader BinaryReader;

bool binary_is_recognised(const char *path);

BinaryReader *binary_open(Arena *arena, const char *path, Error *error);
void binary_close(BinaryReader *reader);

// Of several PTX images, reads the one that `gpu` would run, or else the newest; and the others after it, if each is
// wanted. It sets the module's name, target and images, and gives its PTX unparsed. If it ships none, the PTX's data is
// NULL and the module has its kernels' names. The module starts empty, and lives in the arena.
NextModule binary_next(BinaryReader *reader, Arena *arena, Arch gpu, bool wants_each, LoadedModule *module, Bytes *ptx,
                       Error *error);

#endif
