// The analysis gives a place in shared memory one address, which fits 32 bits, though its generic one does not. That
// hides a generic pointer that is cut to 32 bits and then used, so this pass looks for one before the two are merged.
#include "check/lower/lower.h"

typedef enum { NOT_GENERIC, GENERIC, GENERIC_AND_CUT } Reach;

static Reach reach_of(const Ssa *ssa, const Value *value, const uint8_t *reaches)
{
    if (value_is(value, OP_TO_GENERIC)) return GENERIC;
    // A difference of two pointers is a number.
    if (value_is(value, OP_SUB)) return reaches[value->arguments[1]] ? NOT_GENERIC : reaches[value->arguments[0]];
    uint64_t mask = UINT64_MAX;
    if (value_is_with_constant(ssa, value, OP_AND, &mask) && mask <= INT32_MAX) return NOT_GENERIC;
    bool passes_on = value->kind == VALUE_PHI || value_is(value, OP_SELECT) || value_is(value, OP_ADD) ||
                     value_is(value, OP_OR) || value_is(value, OP_AND) || value_resizes(value);
    Reach most = NOT_GENERIC;
    for (uint32_t i = 0; passes_on && i < value->argument_count; i++)
        if (reaches[value->arguments[i]] > most) most = reaches[value->arguments[i]];
    return most && (value->bits < 64 || mask <= UINT32_MAX) ? GENERIC_AND_CUT : most;
}

void ssa_follow_generic_pointers(Ssa *ssa)
{
    uint8_t *reaches = ARENA_NEW(ssa->scratch, uint8_t, ssa->values.count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) {
            Reach reach = reach_of(ssa, ssa_value(ssa, v), reaches);
            if (reach <= reaches[v]) continue;
            reaches[v] = (uint8_t)reach;
            changed = true;
        }
    }
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (value->kind == VALUE_ACCESS && value->operation.space == SPACE_GENERIC &&
            reaches[value->arguments[0]] == GENERIC_AND_CUT)
            ssa_note_unmodelled(ssa, value->shown_at,
                                "a pointer into shared memory is cut to 32 bits, and then used as a whole pointer");
        if (value_is(value, OP_TO_GENERIC)) ssa_replace(ssa, v, value->arguments[0]);
    }
}
