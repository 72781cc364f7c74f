// What assumptions say of a buffer's entries. In an assumption, a VALUE_INPUT of a loaded input stands for any one of
// them. The search takes it as the first entry; the prover gives its facts to each load.
#ifndef CUWIDTH_CHECK_MODEL_ASSUMED_H
#define CUWIDTH_CHECK_MODEL_ASSUMED_H

#include "check/prove/symbolic.h"

static inline bool value_is_any_entry(const Model *model, const Value *value)
{
    return value->kind == VALUE_INPUT && model_input(model, value->index)->is_loaded;
}

// The search lets a table's entries rise or change within their range. Where more than a range is assumed, it must
// keep them all like the first, which it tests.
void model_level_assumed_tables(Model *model);
// To be called for each value, once it is worked out.
void symbolic_assume_of_loads(Symbolic *symbolic, uint32_t value);
// Why a proof could not use what is assumed of some buffer's entries, or NULL.
const char *model_unusable_assumption(Arena *arena, const Model *model);

#endif
