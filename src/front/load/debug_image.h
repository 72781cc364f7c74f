// Wraps the DWARF that a PTX module spells out in an ELF file, which elfutils can read. Having ptxas do that would take
// as long again as the compile, and would need a toolkit.
#ifndef CUWIDTH_FRONT_LOAD_DEBUG_IMAGE_H
#define CUWIDTH_FRONT_LOAD_DEBUG_IMAGE_H

#include "base/file.h"
#include "front/ptx/module.h"

// Returns false if the module has no DWARF, or one that does not parse. Addresses in it are meaningless.
bool debug_image_assemble(Arena *arena, const PtxModule *module, Bytes *image);

#endif
