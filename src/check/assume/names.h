// What the names in an assumption mean for one kernel, as far as its signature tells: `n`, `view.stride[2]`,
// `items[].count`, `gridDim.x` or `INT_MAX`. This needs no analysis, so the driver uses it to check assumptions early.
#ifndef CUWIDTH_CHECK_ASSUME_NAMES_H
#define CUWIDTH_CHECK_ASSUME_NAMES_H

#include "check/assume/expression.h"
#include "front/ptx/module.h"
#include "front/ptx/signature.h"

typedef enum { MEANS_NUMBER, MEANS_LAUNCH_SIZE, MEANS_ARGUMENT, MEANS_ENTRIES } MeaningKind;

typedef struct {
    MeaningKind kind;
    int64_t number;   // the number itself, the Special, or the parameter's
    const char *path; // what follows the parameter's name
    uint64_t offset;  // of an argument, in its parameter
    bool is_pointer;
} NameMeaning;

// Fails on a name that the kernel lacks, or that is no integer or pointer there.
bool name_meaning(Arena *arena, const PtxFunction *kernel, Signature signature, const char *name, NameMeaning *meaning,
                  Error *error);
// Gives the meaning of each node that is a name, or NULL unless the kernel has all names in types that suit their use.
const NameMeaning *expression_fits(Arena *arena, const Expression *expression, const PtxFunction *kernel,
                                   Signature signature, Error *error);

// What is left of `pattern` if it starts with a scalar's path, where "[]" matches any subscript; else NULL.
const char *path_match(const char *pattern, const char *path);

#endif
