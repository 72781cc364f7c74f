// A module with some kernels left out and some bodies edited, built into machine code with one run of each tool.
#ifndef CUWIDTH_OPT_VARIANT_H
#define CUWIDTH_OPT_VARIANT_H

#include "front/load/load.h"
#include "front/ptx/body.h"
#include "front/toolkit/assemble.h"
#include "front/toolkit/disassemble.h"

// How a module is assembled.
typedef struct {
    Arch arch;
    StringList flags; // for ptxas
} Assembler;

// The GPU is the one that was asked for, else the module's. Fails for a -G build, whose figures would mean nothing.
bool assembler_for(Arena *arena, const LoadedModule *module, Arch wanted, Assembler *assembler, Error *error);

typedef struct {
    const PtxModule *module;
    const PtxBody **bodies; // for each function; a kernel without one is left out, and another function stays as it is
    // Once it is built:
    Assembly assembly;
    MachineCode code;
    PtxModule printed; // statement N of a body is N lines below the line where that body starts
} Variant;

// Neither repeats what has been done. The first leaves out the machine code, which takes long to read.
bool variant_assemble(Arena *arena, Variant *variant, const Assembler *assembler, Error *error);
bool variant_build(Arena *arena, Variant *variant, const Assembler *assembler, Error *error);

#endif
