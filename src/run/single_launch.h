// The one launch of `run --kernel` or `run --witness`, while it is being set up. Its parameters and buffers come
// from the command line (arguments.c) or from a witness (witness.c).
#ifndef CUWIDTH_RUN_SINGLE_LAUNCH_H
#define CUWIDTH_RUN_SINGLE_LAUNCH_H

#include "front/ptx/signature.h"
#include "run/session.h"

typedef struct {
    Arena *arena;
    Session *session;
    GridModule *module;
    Signature signature;
    KernelLaunch launch;
    uint8_t *parameters;
} SingleLaunch;

// Tags the allocation with its name. Returns NULL if there is no room.
Allocation *single_allocate(SingleLaunch *single, const char *name, uint64_t bytes, Error *error);

#endif
