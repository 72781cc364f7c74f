// Writes addresses so that neighbours differ only in their constants. Compilers hide that: with an even 32-bit `i`,
// they write `x[i + 1]` as `x + 4 * widen(i | 1)`, whose sum has nothing in common with that of `x[i]`. Low bits that
// are known cannot carry, so they can be taken out of the `or` and the widening: `x + 4 * widen(i) + 4`.
#ifndef CUWIDTH_OPT_TUNE_OFFSETS_H
#define CUWIDTH_OPT_TUNE_OFFSETS_H

#include "opt/tune/residues.h"

// Starts zeroed, but for `residues`, which gathers the conditions that the answers need.
typedef struct {
    Residues residues;
    NameTable *upper_parts;
    uint32_t upper_part_count;
} OffsetSplitter;

// A sum that equals the value, with all that is known of its `count` low bits in the constant. Its shape is NO_INDEX if
// it grew too long. It is only to be compared with other such sums, since some of its atoms are no values.
Sum split_offset(OffsetSplitter *splitter, uint32_t value, unsigned count);

#endif
