// Tells whether two builds gave a kernel the same code.
// A kernel whose code is the same for several targets then needs checking only once.
#ifndef CUWIDTH_FRONT_LOAD_KERNEL_CODE_H
#define CUWIDTH_FRONT_LOAD_KERNEL_CODE_H

#include "front/load/load.h"
#include "front/ptx/module.h"

// For each of a module's kernels, a hash of it in one of its builds, with every function and variable that it can reach
// and their lines. All are 0 if the build is NULL.
const uint64_t *kernel_code_hashes(Arena *arena, const LoadedModule *module, const PtxModule *build);

#endif
