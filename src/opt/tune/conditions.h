// What a fast body takes for granted, and the test of the launch must therefore make sure of.
#ifndef CUWIDTH_OPT_TUNE_CONDITIONS_H
#define CUWIDTH_OPT_TUNE_CONDITIONS_H

#include "ir/numbering/numbering.h"

// Of a uniform value, read as unsigned.
typedef struct {
    uint32_t value;
    uint64_t low, high;
    unsigned zeros;    // at its low end
    const char *words; // for the report, in place of the usual ones; or NULL
} Condition;

typedef LIST(Condition) Conditions;

static inline Condition condition_within(uint32_t value, uint64_t low, uint64_t high)
{
    return (Condition){.value = value, .low = low, .high = high};
}

// Keeps one condition for each value.
void conditions_add(Arena *arena, Conditions *conditions, Condition condition);
void conditions_add_all(Arena *arena, Conditions *conditions, Conditions more);

// A uniform value of 64 bits that the given one, read as unsigned, never exceeds in any thread; or NO_INDEX. That of
// `blockIdx.x * n` is `gridDim.x * n`. It holds under the conditions that this appends.
uint32_t ceiling_of(Numbering *values, uint32_t value, Conditions *conditions);

#endif
