// A source's host code, compiled by gcc into the form that front/host reads. The source is CUDA, C or C++, and keeps
// its build's compiler and flags. No device code is compiled for it, and nothing is run.
#ifndef CUWIDTH_FRONT_LOAD_HOST_CODE_H
#define CUWIDTH_FRONT_LOAD_HOST_CODE_H

#include "front/host/gimple.h"
#include "front/load/load.h"

// It starts zeroed, but for its arena. Threads may share it once it is compiled.
typedef struct {
    Arena arena;
    GimpleUnit *gimple;  // NULL if there is a problem, or if the compile was not needed
    const char *problem; // one line, or NULL
    bool may_pass;       // the problem could have come of an interrupt or a full disk
    size_t bytes;        // roughly, that it holds
    StringList files;
    Dependencies dependencies; // none without a store
} CompiledHost;

typedef enum {
    COMPILE_IF_IT_USES_CUDA, // a source that plainly holds no launch and no call of CUDA's is only preprocessed
    COMPILE_ALWAYS,
} HostNeed;

// The store may be NULL.
void compiled_host_open(CompiledHost *host, const Unit *unit, Store *store, HostNeed need);
void compiled_host_close(CompiledHost *host);

#endif
