// ELF files and archives of them: where they keep their fat binaries, and which kernels a cubin holds.
// Only headers are read here. fatbin.c reads the code, one image at a time.
#ifndef CUWIDTH_FRONT_LOAD_OBJECT_H
#define CUWIDTH_FRONT_LOAD_OBJECT_H

#include "base/strings.h"
#include "front/load/fatbin.h"

typedef enum {
    REGION_RELOCATABLE, // fat binaries built with -rdc, whose kernels the linked ones repeat
    REGION_LINKED,      // other fat binaries
    REGION_CUBIN,
    REGION_DAMAGED,
} CodeRegionKind;

// A part of a file that holds device code.
typedef struct {
    CodeRegionKind kind;
    const char *name; // "libops.a(scale.o)"; for damage, the whole message
    FileRange range;
    Arch arch; // of a cubin
} CodeRegion;

typedef LIST(CodeRegion) CodeRegionList;

// Whether a file that starts with these bytes is an ELF file, an archive or a fat binary.
bool object_is_recognised(Bytes start);
// Lists the regions of such a file, the relocatable ones first.
CodeRegionList object_code_regions(Arena *arena, FileRange file, const char *name);
// The error does not name the file.
bool cubin_kernels(Arena *arena, Bytes cubin, StringList *symbols, Error *error);

#endif
