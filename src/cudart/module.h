// The fat binaries, kernels and variables that a program registers as it starts. Each is read when it is first used.
// The program names a kernel or a variable by the address of its stand-in on the host, which is looked up here.
#ifndef CUWIDTH_CUDART_MODULE_H
#define CUWIDTH_CUDART_MODULE_H

#include "cudart/runtime.h"
#include "front/load/fatbin.h"
#include "front/ptx/module.h"

typedef struct {
    Bytes fatbin;
    bool is_read;
    ImageList images;
    PtxModule *ptx;     // NULL if no image runs on the GPU
    bool never_fuses;   // the flags that it is to be assembled with say so
    GridModule *loaded; // NULL until it is on the device
} Module;

typedef LIST(Module *) ModuleList; // more than one if the program was built with -rdc

typedef struct {
    const ModuleList *candidates;
    const char *symbol;
    void **managed; // where the host keeps a managed variable's address
    // Of a kernel, once it has been found:
    const char *name;
    Module *module;
    uint32_t function;
    GridKernel *kernel;
    int most_dynamic_shared_bytes, shared_carveout; // -1 until the program sets them
} RegisteredSymbol;

// `handle` is the host's stand-in for the kernel. The symbol is set unless nothing was registered under it.
cudaError_t kernel_find(const void *handle, RegisteredSymbol **symbol);
cudaError_t variable_find(const void *handle, Allocation **variable);
// Forgets what was on the device.
void modules_reset(void);

// functions.c
// The shared memory that a kernel may have, static and dynamic together.
uint64_t kernel_shared_limit(const RegisteredSymbol *symbol);
// How many of its blocks one multiprocessor holds. Registers, which only the assembler can count, are left out.
int kernel_occupancy(const RegisteredSymbol *symbol, uint64_t threads, uint64_t dynamic_shared_bytes);

#endif
