// What reading host code yields: each launch, allocation, copy and library call that an entry can reach, with the
// condition under which it happens and its values as terms. Nothing here changes afterwards, so threads may share it.
#ifndef CUWIDTH_HOST_TERMS_CALLS_H
#define CUWIDTH_HOST_TERMS_CALLS_H

#include "base/strings.h"
#include "host/terms/term.h"

enum { MAX_TENSOR_RANK = 6 };

typedef struct {
    const char *name;            // "input", or "dst->src[0]"
    Term rank;                   // a call's condition says that it has the sides which were asked for
    Term sides[MAX_TENSOR_RANK]; // the outermost first; those from `rank` on mean nothing
    Term elements, element_bytes;
    bool is_allocated; // by the host code itself, so its sides are terms over other inputs
} HostTensor;

typedef enum {
    USE_GRID,  // `index` is the axis
    USE_BLOCK, // likewise
    USE_SHARED_BYTES,
    USE_ARGUMENT, // an integer or a float, in parameter `index`
    USE_POINTER,  // in parameter `index`; the term is the offset in bytes that the host adds to it
    USE_BYTES,    // of an allocation or a copy
    USE_COUNT,    // of elements: a side of a new tensor, or a library's integer
} HostUse;

typedef struct {
    HostUse use;
    uint32_t index;
    uint64_t offset;  // of a scalar in a kernel's parameter
    uint32_t bytes;   // likewise
    const char *name; // "gridDim.z", "n", "view.stride[1]" or "argument 2"
    Term term;
    SourcePlace chosen_at;  // where a side of a grid or a block was put into its dim3; it may have no file
                            // These are for a pointer.
    Term is_null;           // a truth
    uint32_t tensor;        // that it points into, or NO_INDEX
    Term allocated_bytes;   // if the host code allocated it, else NO_TERM
    uint64_t element_bytes; // or 0
} HostValue;

typedef enum { CALL_LAUNCH, CALL_ALLOCATION, CALL_COPY, CALL_LIBRARY } HostCallKind;

typedef struct {
    HostCallKind kind;
    const char *callee; // "cudaMalloc", or a kernel's name
    uint32_t kernel;    // among those of the request, or NO_INDEX
    uint32_t entry;
    SourcePlace place;
    LIST(Term) conditions;  // truths that all hold there, in the order in which the host tests them
    LIST(HostValue) values; // a launch starts with the grid's three sides, the block's, and the shared bytes
} HostCall;

enum { FIRST_GRID_VALUE = 0, FIRST_BLOCK_VALUE = 3, SHARED_VALUE = 6, FIRST_ARGUMENT_VALUE = 7 };

// An outermost function. Each has inputs of its own.
typedef struct {
    const char *name; // bare
    const char *symbol;
    StringList parameters;
    SourcePlace place;
    bool is_main; // what it launches is only an example, and excuses nothing
} HostEntry;

// A launch that could not be followed, or a function that may hold one.
typedef struct {
    SourcePlace place;
    const char *what, *reason;
} HostGap;

typedef LIST(HostGap) HostGapList;

typedef struct {
    Terms terms;
    LIST(HostEntry) entries;
    LIST(HostTensor) tensors;
    LIST(HostCall) calls;
    HostGapList gaps;
    // For each kernel of the request, why `calls` may lack a launch that the code which was read makes; or NULL.
    const char **incomplete;
    struct HostReader *reader; // private
} HostCode;

#endif
