// The low bits of a value, where they are the same in every thread; if need be, under conditions on the launch.
#ifndef CUWIDTH_OPT_TUNE_RESIDUES_H
#define CUWIDTH_OPT_TUNE_RESIDUES_H

#include "domain/range.h"
#include "opt/tune/conditions.h"

typedef enum {
    ASSUME_NOTHING,
    ASSUME_POINTERS, // that they are aligned, as nearly all are
    ASSUME_SIZES,    // also that sizes and strides are multiples, as many are
} Assuming;

// Starts zeroed, but for the first four members.
typedef struct {
    Numbering *values;
    const Range *ranges; // for each value, or NULL
    Assuming assuming;
    bool ignores_variables; // it takes the address of none as aligned
    Conditions conditions;  // that the answers so far need
    LIST(struct Guess) guesses;
    unsigned steps, depth;
} Residues;

// Finds the value modulo 2^count. If that fails, it adds no condition.
bool residue_of_sum(Residues *residues, Sum sum, unsigned bits, unsigned count, uint64_t *residue);
bool residue_of_value(Residues *residues, uint32_t value, unsigned count, uint64_t *residue);

// How many of an atom's low bits decide `count` low bits of its multiple.
static inline unsigned bits_that_count(unsigned count, int64_t factor)
{
    unsigned zeros = (unsigned)__builtin_ctzll((uint64_t)factor);
    return zeros < count ? count - zeros : 0;
}

#endif
