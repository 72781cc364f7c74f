// Recognises what an operation is for, from the few operations around it: a remainder, a mask, a step of a hash.
// These are heuristics. They decide which wraps count as faults, and never change what a value is.
#ifndef CUWIDTH_CHECK_MODEL_PATTERNS_H
#define CUWIDTH_CHECK_MODEL_PATTERNS_H

#include "ir/ssa/ssa.h"

// Whether all bits of its arguments go into its own, as for sums, products and selects.
bool pattern_keeps_bits(const Value *value);
// Whether it is a difference, or a sum with a small negative constant, that may be below zero by mistake.
bool pattern_subtracts(const Ssa *ssa, const Value *value);
// The `x` of `x % d` or of `x - x / d * d`. Otherwise NO_INDEX.
uint32_t pattern_dividend(const Ssa *ssa, const Value *value);
// For an `and` that keeps all upper bits of a shift, how many low bits the two drop together. Otherwise 0.
unsigned pattern_bits_dropped(const Ssa *ssa, const Value *value);
// Whether it is an `and` that clears upper bits, and is no cast.
bool pattern_is_mask(const Ssa *ssa, const Value *value);
// Whether it is a mask such as 0xff0000ff, which picks fields where one such as ~15 rounds.
bool pattern_picks_fields(const Ssa *ssa, const Value *value);
// The exponent, if it is this operation by a constant power of two. Otherwise 0.
unsigned pattern_power_of_two(const Ssa *ssa, const Value *value, Op op);
// Whether it is a rotation that the optimiser made of arithmetic: of `~(1u << bit)`, or at times of twice a quotient.
bool pattern_rotates_number(const Ssa *ssa, const Value *value);
// Whether it has no meaning in exact arithmetic, yet can wrap or pass a wrap on, as `sad` and a warp's sum can.
bool pattern_hides_arithmetic(const Ssa *ssa, const Value *value);
// Whether it is a funnel shift that is no rotation.
bool pattern_joins_words(const Value *value);
// One word of a multi-word sum or product, whose carry goes on to the next.
bool pattern_is_word_of_chain(const Value *value);
// Whether it is a product whose upper half is computed too.
bool pattern_has_upper_product(const Ssa *ssa, const Value *value);
// Whether it takes this argument as bits, but may keep the top ones, and with them a wrap.
bool pattern_may_keep_top(const Ssa *ssa, const Value *value, unsigned argument);
// Whether it is a phi to which each trip of its loop adds the same.
bool pattern_counts_trips(const Ssa *ssa, const Value *phi);

// How many bits it keeps, if it is a cast to under 32 bits or a mask that may be one. Otherwise 0.
unsigned pattern_truncated_width(const Ssa *ssa, const Value *value);
// What such an operation truncates. The optimiser writes `(uint8_t)i * 4` as `i << 2 & 0x3fc`; that sets `scale` to 2.
const Value *pattern_truncated_source(const Ssa *ssa, const Value *truncation, uint64_t *scale);

typedef enum {
    MIXING_NONE,
    MIXING_WEAK,   // a product such as `i * 100003`, which may be a hash or an index times a row's width
    MIXING_STRONG, // a rotation, an xorshift, or a product such as `i * 2654435761`
} Mixing;

// Whether it is a step of a hash, a checksum or a random generator.
Mixing pattern_mixing(const Ssa *ssa, const Value *value);

#endif
