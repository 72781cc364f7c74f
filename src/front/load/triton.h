// Reads a kernel's parameters from the Triton IR (.ttir, or .ttgir) that its PTX was compiled from.
// The PTX has only their sizes. The IR has their names, their types and what they are multiples of.
#ifndef CUWIDTH_FRONT_LOAD_TRITON_H
#define CUWIDTH_FRONT_LOAD_TRITON_H

#include "base/strings.h"
#include "front/ptx/module.h"
#include "front/ptx/signature.h"

// Gives nothing if the IR has no such kernel, or one with other parameters than the PTX.
Signature triton_signature(Arena *arena, const char *ir, const PtxFunction *kernel);

// For each of a function's parameters, such as "%n: i32": whether it, or what it points to, reaches an operation on
// unsigned integers and none on signed ones. `body` starts after the parameters.
const bool *triton_find_unsigned(Arena *arena, const char *body, StringList parameters);

// 0, 32 or 64. No mask of up to so many bits in the PTX can be a cast, or can drop what a wrap has changed.
uint32_t triton_exact_mask_bits(const char *ir);

#endif
