// Finds kernels' signatures in DWARF: the device's, in PTX built with -G, or the host's, in an ELF file or archive.
// Unlike a mangled name, DWARF gives the names of parameters and the layout of structs.
#ifndef CUWIDTH_FRONT_LOAD_DEBUG_INFO_H
#define CUWIDTH_FRONT_LOAD_DEBUG_INFO_H

#include "base/file.h"
#include "front/ptx/module.h"
#include "front/ptx/signature.h"

typedef struct DebugInfo DebugInfo;

// These return NULL if there is no DWARF to read. The signatures live in the arena, and outlive debug_info_close.
DebugInfo *debug_info_of_ptx(Arena *arena, const PtxModule *module, bool has_unsigned_char);
DebugInfo *debug_info_of_object(Arena *arena, Bytes object);
DebugInfo *debug_info_of_file(Arena *arena, const char *path);
void debug_info_close(DebugInfo *info);

// The parameters that DWARF lists, which can be fewer than the kernel has.
Signature debug_info_signature(DebugInfo *info, const char *symbol);

#endif
