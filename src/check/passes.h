// Takes a kernel from PTX to the sliced form and the model that the proof and the search work on.
#ifndef CUWIDTH_CHECK_PASSES_H
#define CUWIDTH_CHECK_PASSES_H

#include "check/check.h"
#include "check/model/model.h"

// Dumping after this one also lists the obligations, and what became of them.
#define LAST_PASS "decide"

// Its parts point to each other, so it must stay where it is.
typedef struct {
    Program program;
    Ssa ssa;
    Model model;
    bool is_unrolled;
    bool is_too_large; // to inline, so that only `program` is there
} PreparedKernel;

// `scratch` is emptied between passes. Fails on a body that does not decode, and on a bad assumption.
bool prepare_kernel(Arena *arena, Arena *scratch, const CheckRequest *request, PreparedKernel *kernel, Error *error);

#endif
