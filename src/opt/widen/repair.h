// Turns findings into widened functions. It tells the rewrite what the checker knows of each statement, so that the
// result is the exact arithmetic that the findings were measured against.
#ifndef CUWIDTH_OPT_WIDEN_REPAIR_H
#define CUWIDTH_OPT_WIDEN_REPAIR_H

#include "check/check.h"
#include "opt/widen/widen.h"

typedef struct {
    PtxBody body;
    StatementFacts *facts; // NULL until a kernel that reaches the function has been studied
} StudiedFunction;

typedef struct {
    Arena *arena;
    const PtxModule *module;
    StudiedFunction *functions; // one for each of the module's
} Repairs;

Repairs repairs_start(Arena *arena, const PtxModule *module);
// Learns about a kernel of that module and the functions that it calls. Fails on a body that does not decode.
bool repairs_study(Repairs *repairs, const CheckRequest *request, Error *error);

// Whether a wider type is what the finding asks for.
bool widening_repairs(const Finding *finding);
// Marks the statements on the finding's line of PTX. Returns their function, or NO_INDEX if none of them is new.
uint32_t repairs_add(Repairs *repairs, const Finding *finding);
// Takes back all that was added.
void repairs_clear(Repairs *repairs);
// Widens all the faults of a function that has been studied.
Widened repairs_apply(const Repairs *repairs, uint32_t function);

#endif
