// What the model takes from assumptions, which check/assume has added as VALUE_ASSUME. In one such as `row[] < n`, a
// VALUE_INPUT of a loaded input stands for any entry: the search tests the first, and the prover covers each load.
#ifndef CUWIDTH_CHECK_MODEL_ASSUMED_H
#define CUWIDTH_CHECK_MODEL_ASSUMED_H

#include "check/model/model.h"

// Narrows inputs by the conditions that need no proof to use: `n <= 4096` and `n % 16 == 0`.
void model_apply_assumptions(Model *model);
// The search lets a table's entries rise or change within their range. Where more than a range is assumed of them, it
// must keep them all equal to the first, which is the one that it tests.
void model_equalise_assumed_tables(Model *model);
// Why a proof could not use what is assumed of some buffer's entries, or NULL.
const char *model_unusable_assumption(Arena *arena, const Model *model);

static inline bool value_is_any_entry(const Model *model, const Value *value)
{
    return value->kind == VALUE_INPUT && model_input(model, value->index)->is_loaded;
}

#endif
