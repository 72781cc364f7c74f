// The `tl.arange` calls in Triton's IR, which are the one trace that a constexpr's value leaves in a cache.
// `tl.arange(0, BLOCK)` becomes `tt.make_range {end = 1024 ...}`, which shows that BLOCK was 1024.
#ifndef CUWIDTH_FRONT_LOAD_TRITON_RANGES_H
#define CUWIDTH_FRONT_LOAD_TRITON_RANGES_H

#include "front/load/load.h"

// NULL for a module that Triton did not make.
const char *module_triton_ir(const LoadedModule *module);

// The end of the ranges that a line of a file makes, or 0 if there is none or they differ. Files go by their last
// names.
uint32_t triton_range_end(Arena *arena, const char *ir, const char *file, uint32_t line);

#endif
