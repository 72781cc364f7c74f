// What a kernel may be launched with.
// The calls that ask about a kernel and the checks of a launch share these limits.
#ifndef CUWIDTH_CUDART_FUNCTIONS_H
#define CUWIDTH_CUDART_FUNCTIONS_H

#include "cudart/module.h"

// Static and dynamic together.
uint64_t kernel_shared_limit(const RegisteredSymbol *symbol);
// How many of its blocks one multiprocessor holds. Registers, which only the assembler can count, are left out.
int kernel_occupancy(const RegisteredSymbol *symbol, uint64_t threads, uint64_t dynamic_shared_bytes);

#endif
