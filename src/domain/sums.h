// Sums of multiples of numbered atoms, modulo a power of two. Equal sums have equal numbers, so they compare in a step.
#ifndef CUWIDTH_DOMAIN_SUMS_H
#define CUWIDTH_DOMAIN_SUMS_H

#include "base/names.h"

typedef struct {
    uint64_t atom;
    int64_t factor;
} Addend;

// In the order of their atoms.
typedef LIST(Addend) Addends;

// Factors and the constant are sign-extended from the sum's width.
typedef struct {
    uint32_t shape; // stands for all but the constant; 0 if there is nothing else, and NO_INDEX if it grew too long
    int64_t constant;
} Sum;

// Starts zeroed, but for its arena.
typedef struct {
    Arena *arena;
    LIST(Addends) shapes;
    NameTable *numbers;
} Sums;

Sum sum_of_atom(Sums *sums, uint32_t atom);
// a + factor * b
Sum sum_combine(Sums *sums, Sum a, int64_t factor, Sum b, unsigned bits);

static inline Addends sum_addends(const Sums *sums, Sum sum)
{
    return sum.shape ? sums->shapes.items[sum.shape - 1] : (Addends){0};
}

// The atom that the sum is, or NO_INDEX.
uint32_t sum_as_atom(const Sums *sums, Sum sum);
// The whole number by which `part` must be multiplied to give `whole`, or 0.
int64_t sum_ratio(Sums *sums, Sum whole, Sum part, unsigned bits);

#endif
