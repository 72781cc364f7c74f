#include "lib/guard.h"

#include <elfutils/libdwfl.h>
#include <jansson.h>
#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>
#include <z3.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

typedef struct {
    uintptr_t handle;
    ResourceKind kind;
    UT_hash_handle hh;
} Resource;

typedef struct {
    Resource *resources;
    jmp_buf out_of_memory;
} Guard;

// NULL outside a job, and while the guard does its own allocating and freeing, which passes through the wrappers too.
// It is volatile because the compiler takes it that malloc and free cannot read it. Its model is the one that needs no
// allocation on a thread's first use, whose failure would end the process.
static _Thread_local Guard *volatile active __attribute__((tls_model("initial-exec")));

static void *pointer_of(uintptr_t handle)
{
    return (void *)handle; // NOLINT(performance-no-int-to-ptr)
}

static void release(ResourceKind kind, uintptr_t handle)
{
    switch (kind) {
    case RESOURCE_BLOCK: free(pointer_of(handle)); break;
    case RESOURCE_JSON: json_delete(pointer_of(handle)); break; // whatever references the abandoned job had
    case RESOURCE_DESCRIPTOR: close((int)handle); break;
    case RESOURCE_DWARF: dwfl_end(pointer_of(handle)); break;
    case RESOURCE_SOLVER: Z3_del_context(pointer_of(handle)); break;
    }
}

static void release_all(const Guard *guard)
{
    // JSON values refer to each other, so all are emptied before any is deleted.
    for (const Resource *resource = guard->resources; resource; resource = resource->hh.next) {
        if (resource->kind != RESOURCE_JSON) continue;
        json_array_clear(pointer_of(resource->handle));
        json_object_clear(pointer_of(resource->handle));
    }
    // Z3 allocates while it deletes a context, so it comes last, when there is most room.
    for (const Resource *resource = guard->resources; resource; resource = resource->hh.next)
        if (resource->kind != RESOURCE_SOLVER) release(resource->kind, resource->handle);
    for (const Resource *resource = guard->resources; resource; resource = resource->hh.next)
        if (resource->kind == RESOURCE_SOLVER) release(resource->kind, resource->handle);
}

static bool runs_to_its_end(Guard *guard, void (*job)(void *context), void *context)
{
    if (setjmp(guard->out_of_memory)) return false;
    active = guard;
    job(context);
    return true;
}

bool guard_run(void (*job)(void *context), void *context)
{
    Guard guard = {0};
    bool is_done = runs_to_its_end(&guard, job, context);
    active = NULL;
    if (!is_done) release_all(&guard);
    Resource *resource = guard.resources;
    HASH_CLEAR(hh, guard.resources);
    for (Resource *next; resource; resource = next) {
        next = resource->hh.next;
        if (is_done && resource->kind == RESOURCE_JSON) json_decref(pointer_of(resource->handle));
        free(resource);
    }
    return is_done;
}

void guard_add(ResourceKind kind, uintptr_t handle)
{
    Guard *guard = active;
    if (!guard) return;
    active = NULL;
    Resource *resource = malloc(sizeof *resource);
    if (resource) {
        *resource = (Resource){.handle = handle, .kind = kind};
        HASH_ADD(hh, guard->resources, handle, sizeof handle, resource);
    }
    if (!resource || !resource->hh.tbl) {
        free(resource);
        release(kind, handle);
        longjmp(guard->out_of_memory, 1);
    }
    if (kind == RESOURCE_JSON) json_incref(pointer_of(handle));
    active = guard;
}

void guard_remove(uintptr_t handle)
{
    Guard *guard = active;
    if (!guard) return;
    active = NULL;
    Resource *resource;
    HASH_FIND(hh, guard->resources, &handle, sizeof handle, resource);
    if (resource) HASH_DEL(guard->resources, resource);
    free(resource);
    active = guard;
}

void guard_fail_if(bool is_out_of_memory)
{
    if (is_out_of_memory && active) longjmp(active->out_of_memory, 1);
}
