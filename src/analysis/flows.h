// What each value of the slice is made from and where it goes. model_mark_wraps decides by these which wraps count.
#ifndef CUWIDTH_ANALYSIS_FLOWS_H
#define CUWIDTH_ANALYSIS_FLOWS_H

#include "analysis/marks.h"

enum {
    GOES_TO_ADDRESS = 1, // by any way but a test
    GOES_AS_INTEGER = 2, // to an address in a buffer or in shared memory, without becoming a float
    GOES_WHOLE = 4,      // to an address, with no remainder, mask or shift by a byte or more on the way
    GOES_OVER_HALF = 8,  // likewise, where a shift that keeps over half of it is no obstacle
    GOES_TO_BOUND = 16,  // whole, to a test of order
    GOES_UNREDUCED = 32, // to an address, a test or a result, with no remainder or mask on the way
    GOES_PAST_ZERO = 64, // anywhere but straight to a test for zero
    IS_SIZE = 128,       // it is itself compared, or is a divisor
};

enum {
    OF_DATA = 1,           // loaded integers
    OF_SIZE = 2,           // parameters, the launch's indices or a loop's counter
    OF_INDEX = 4,          // those indices and counters, or an input that reaches an address
    OF_FLOAT = 8,          // floats that are passed or loaded, or a hash that was made a float
    OF_FLOAT_BITS = 16,    // the bits of a float, and not through a float since
    OF_WORD = 32,          // anything wider than a byte
    OF_GROWING = 64,       // anything but the thread's place in its block
    OF_FREE_INPUT = 128,   // an input that is neither compared nor a divisor, such as a ring's head
    OF_SCALED_INPUT = 256, // the product of an input
    OF_MIXING = 512,       // by any way
    // These two pass only through what keeps all bits.
    IS_MIXED = 1024,     // a step of a hash, a checksum or a generator
    IS_SCRAMBLED = 2048, // one that no row's width could be mistaken for
};

typedef struct {
    Marks goes, origins;
    uint8_t *demanded; // how many low bits of each value have any effect
} Flows;

// They live in the scratch arena.
Flows flows_find(const Model *model);
// How many low bits of an argument the user depends on; UINT8_MAX for all.
unsigned flows_bits_demanded(const Flows *flows, const Value *user, uint32_t argument);

// shapes.c: what single operations are, by the operations around them.
// Whether all bits of its arguments go into its own, as for sums, products and choices.
bool shape_keeps_bits(const Value *value);
// The dividend, if it is a remainder, or a dividend less its quotient times the divisor. Otherwise NO_INDEX.
uint32_t shape_dividend(const Ssa *ssa, const Value *value);
// Whether it is the upper half of a product with a reciprocal, or that product.
bool shape_divides_by_product(const Ssa *ssa, const Value *value);
// For an `and` that keeps all upper bits of a shift, how many low bits the two drop together. Otherwise 0.
unsigned shape_bits_dropped(const Ssa *ssa, const Value *value);
// Whether it is an `and` that clears upper bits, and is no cast.
bool shape_is_mask(const Ssa *ssa, const Value *value);
// Whether it is a mask such as 0xff0000ff, which picks fields where one such as ~15 rounds.
bool shape_picks_fields(const Ssa *ssa, const Value *value);
// The exponent, if it is this operation by a constant power of two. Otherwise 0.
unsigned shape_power_of_two(const Ssa *ssa, const Value *value, Op op);
// IS_MIXED, and perhaps IS_SCRAMBLED, for an operation that mixes. Otherwise 0.
unsigned shape_mixing(const Ssa *ssa, const Value *value);
// Whether it is a phi to which each trip of its loop adds the same.
bool shape_counts_trips(const Ssa *ssa, const Value *phi);
// Whether it is a phi that a loop multiplies or shifts and then joins with loaded data, as in `h = h * 33 + c`.
bool shape_rolls(const Marks *origins, const Value *phi);

#endif
