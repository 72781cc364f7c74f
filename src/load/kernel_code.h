// Tells whether two builds gave a kernel the same code.
#ifndef CUWIDTH_LOAD_KERNEL_CODE_H
#define CUWIDTH_LOAD_KERNEL_CODE_H

#include "ptx/module.h"

// A hash of a kernel with every function and variable that it can reach, and their lines. 0 if there is no such kernel.
uint64_t kernel_code_hash(const PtxModule *module, const char *symbol);

#endif
