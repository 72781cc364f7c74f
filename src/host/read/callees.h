// What is known of each function that host code names: where it is defined, whether it is a kernel or has a model, and
// whether it leads to the GPU.
#ifndef CUWIDTH_HOST_READ_CALLEES_H
#define CUWIDTH_HOST_READ_CALLEES_H

#include "host/read/read.h"

// A set of these.
enum { REACHES_CALL = 1, REACHES_LAUNCH = 2 };

typedef struct Callee {
    const char *symbol, *demangled;
    const char *name;               // with its namespaces, and without template arguments: "at::TensorBase::size"
    HostUnit unit;                  // that defines it, or else that names it
    const GimpleFunction *function; // NULL if no definition is known
    uint32_t index;
    uint32_t kernel; // among the request's, or NO_INDEX
    bool is_kernel;
    const struct FunctionModel *model; // or NULL
    const struct Shape *shape;         // of its body, once it has been called; NULL if that cannot be read
    bool is_sought, has_shape, has_reach, is_too_dear;
    bool was_entered, was_given_inputs, is_queued, has_escaped;
    uint8_t reach;
    uint32_t visit;
} Callee;

typedef LIST(Callee *) CalleeList;

typedef struct {
    HostUnit unit;
    NameTable *symbols, *files;
} UnitNames;

typedef const struct FunctionModel *ModelFinder(const char *name, bool is_users);

typedef struct {
    Arena *arena;
    const HostRequest *request;
    ModelFinder *find_model;
    NameTable *kernels; // by their demangled names, since the host and the device mangle internal ones differently
    LIST(UnitNames) units;
    CalleeList all;
    LIST(SourcePlace) files;
    uint32_t visits;
} Callees;

Callees callees_create(Arena *arena, const HostRequest *request, ModelFinder *find_model);
// As that unit names it.
Callee *callee_find(Callees *callees, HostUnit unit, const char *symbol);
// Looks for the definition in the build's other units, which may compile them.
Callee *callee_seek(Callees *callees, Callee *callee);
// The functions that it calls or takes the address of, however indirectly, itself first. Models end the walk.
CalleeList callee_closure(Callees *callees, Arena *arena, Callee *callee);
unsigned callee_reach(Callees *callees, Callee *callee);
// Without namespaces.
const char *callee_bare_name(const Callee *callee);
// `in_toolkit` is set for the headers of any library that is known.
SourcePlace callees_place(Callees *callees, HostUnit unit, GimplePlace place);
bool callee_is_users(Callees *callees, const Callee *callee);

#endif
