// Runs ptxas, and reads what it says that each kernel uses. Its files are gone on return.
// It also asks ptxas which targets and which version of PTX it knows.
#ifndef CUWIDTH_FRONT_TOOLKIT_ASSEMBLE_H
#define CUWIDTH_FRONT_TOOLKIT_ASSEMBLE_H

#include "base/file.h"
#include "base/strings.h"
#include "target/arch.h"
#include "target/resources.h"

typedef struct {
    Bytes cubin; // with a table of PTX lines
    LIST(KernelResources) kernels;
} Assembly;

// `flags` are further flags for ptxas. If the text does not assemble, the error holds the assembler's messages.
bool assemble(Arena *arena, Bytes ptx, Arch arch, StringList flags, Assembly *assembly, Error *error);
// Returns NULL if there is no such kernel.
const KernelResources *assembly_find(const Assembly *assembly, const char *symbol);

// What nvcc gives ptxas for these flags of its own, and for those that it takes from the environment. `directory` is
// where response files are, or NULL.
bool assembler_flags_of_build(Arena *arena, StringList nvcc_flags, const char *directory, StringList *flags,
                              bool *is_relocatable, Error *error);
// Whether ptxas may fuse a product into a sum under these flags, which are separated by spaces.
bool assembler_may_fuse(Arena *arena, const char *flags);
// The newest version of PTX that ptxas knows, such as "8.4"; or NULL.
const char *assembler_ptx_version(Arena *arena, Error *error);

typedef LIST(Arch) ArchList;

// The GPUs that ptxas can write code for, oldest first, with and without suffixes.
bool assembler_targets(Arena *arena, ArchList *targets, Error *error);
// Reads a name such as "sm_90". If it is none of those, the error lists them.
bool assembler_target_named(Arena *arena, const char *name, Arch *arch, Error *error);

#endif
