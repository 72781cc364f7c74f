// Runs host code forward on symbols, from each outermost function to the calls that reach the GPU. It follows calls,
// merges paths where they join, and takes what it cannot know as an input. No host code is executed.
#ifndef CUWIDTH_HOST_READ_READ_H
#define CUWIDTH_HOST_READ_READ_H

#include <stdio.h>

#include "front/host/gimple.h"
#include "front/ptx/signature.h"
#include "host/terms/calls.h"

typedef struct {
    const char *symbol; // in the PTX
    Signature signature;
} HostKernel;

typedef struct {
    GimpleUnit *unit;
    const char *directory; // that its relative file names start from, or NULL
} HostUnit;

typedef LIST(HostUnit) HostUnitList;

// The other units of a build. Either function may compile, and may be NULL.
typedef struct {
    void *context;
    // The unit that defines an exported function or variable; its `unit` is NULL if there is none. `name` is bare.
    HostUnit (*definer)(void *context, const char *symbol, const char *name);
    // The other units that may call an exported function. Returns false if one of them could not be read.
    bool (*callers)(void *context, Arena *arena, const char *symbol, const char *name, HostUnitList *units);
} HostLinker;

typedef struct {
    HostUnit own;
    const HostKernel *kernels; // of that unit
    uint32_t kernel_count;
    HostLinker linker;
} HostRequest;

// The result needs the arena, and host_replay needs what the request points to as well. Files are named as the compiler
// names them, joined to their unit's directory.
HostCode *host_read(Arena *arena, const HostRequest *request);

// Runs the call's entry again on numbers, statement by statement along the one path that they take. Returns whether
// that makes the call, with these values (one for each of the call's, as the machine has them). `inputs` has an item
// for each input. Threads may replay at once.
bool host_replay(const HostCode *code, const HostCall *call, const Wide *inputs, const Wide *values);

// For `--dump host`.
void host_print(FILE *out, const HostCode *code);

#endif
