// Rewrites a body for the launches that its ranges speak of: what cannot run goes, and each integer statement is
// computed by its method.
#ifndef CUWIDTH_OPT_TUNE_NARROW_H
#define CUWIDTH_OPT_TUNE_NARROW_H

#include "opt/tune/conditions.h"
#include "opt/tune/ranges.h"

typedef struct {
    PtxBody body;
    uint32_t *positions; // for each of the form's statements that is no integer one and can run: where it now stands
    uint32_t narrowed, divisions;
    bool reveals_constants; // the assembler may find a float to be a constant that was none before
} Narrowed;

Narrowed narrow_body(Arena *arena, const Ranges *ranges, Conditions conditions);

#endif
