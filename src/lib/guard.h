// Lets a call of the C API fail cleanly when memory runs out, with no check after each allocation. The guard lists all
// that the call holds; an allocation that fails jumps back to guard_run, which releases it. wrappers.c feeds the list.
#ifndef CUWIDTH_LIB_GUARD_H
#define CUWIDTH_LIB_GUARD_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    RESOURCE_BLOCK, // from malloc
    RESOURCE_JSON,  // the guard takes a reference, and keeps it to the end of the job
    RESOURCE_DESCRIPTOR,
    RESOURCE_DWARF,
    RESOURCE_SOLVER,
} ResourceKind;

// Returns false if the job ran out of memory. Otherwise what it has not freed stays allocated. It must start no thread.
bool guard_run(void (*job)(void *context), void *context);

// These do nothing unless this thread is running a job. A handle is a pointer or a descriptor.
void guard_add(ResourceKind kind, uintptr_t handle);
void guard_remove(uintptr_t handle);
void guard_fail_if(bool is_out_of_memory);

#endif
