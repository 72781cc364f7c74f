// What each value of the slice is made from and where it goes. model_mark_wraps decides by these which wraps count.
#ifndef CUWIDTH_CHECK_MODEL_FLOWS_H
#define CUWIDTH_CHECK_MODEL_FLOWS_H

#include "check/model/marks.h"

enum {
    GOES_TO_ADDRESS = 1, // by any way but a test
    GOES_AS_INTEGER = 2, // to an address in a buffer or in shared memory, without becoming a float
    GOES_WHOLE = 4,      // to an address, with no remainder, mask or shift by a byte or more on the way
    GOES_OVER_HALF = 8,  // likewise, where a shift that keeps over half of it is no obstacle
    GOES_TO_BOUND = 16,  // whole, to a test of order
    GOES_UNREDUCED = 32, // to an address, a test or a result, with no remainder or mask on the way
    GOES_PAST_ZERO = 64, // anywhere but straight to a test for zero
    IS_SIZE = 128,       // it is itself compared, or is a divisor
    GOES_PLAINLY = 256,  // to an address, by nothing but sums, products and changes of width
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
    OF_POSITION = 1024,    // the thread's or the block's index, or a loop's counter
    OF_DIFFERENCE = 2048,  // a subtraction, through what keeps a sign
    OF_ARGUMENT = 4096,    // a parameter, or a loaded integer
    OF_ARITHMETIC = 8192,  // a sum, a product or a shift up
    OF_NARROWING = 16384,  // a 64-bit value that lost its upper half, through what keeps all bits
    OF_SHORTENING = 32768, // likewise, a wider value or a sum that was cut to a byte or a short
    // These two pass only through what keeps all bits.
    IS_MIXED = 65536,      // a step of a hash, a checksum or a generator
    IS_SCRAMBLED = 131072, // one that no row's width could be mistaken for
};

typedef struct {
    Marks goes, origins;
    uint8_t *demanded; // how many low bits of each value have any effect
    bool *is_hash_cut; // whether it cuts a hash to a byte or a short, which is as good as a mask
} Flows;

// They live in the scratch arena.
Flows flows_find(const Model *model);
// How many low bits of an argument the user depends on; UINT8_MAX for all.
unsigned flows_bits_demanded(const Flows *flows, const Value *user, uint32_t argument);

static inline unsigned flows_origin(const Flows *flows, const Value *value)
{
    return marks_of(&flows->origins, value);
}

static inline bool flows_go(const Flows *flows, const Value *value, unsigned any_of)
{
    return marks_of(&flows->goes, value) & any_of;
}

// cuts.c: what it means that an operation drops upper bits.
typedef enum {
    DROPS_NUMBER,    // they belong to a number, or none are dropped
    DROPS_FIELDS,    // they are other fields, or are data that no index is made of
    DROPS_HASH,      // they are the rest of a hash
    DROPS_IN_DOUBT,  // the same code is written for a field and for an index
    DROPS_OPTIMISED, // the optimiser writes a mask and a cast alike
} Dropped;

// `is_counted` says that the result reaches an address, an index or a value that must be right.
Dropped cuts_classify(const Flows *flows, const Value *value, bool is_counted);
// Whether it cuts to a byte what is made of bytes by logic and choice alone, and so can lose only a sign.
bool cuts_plain_byte(const Flows *flows, const Value *value);
bool cuts_hash_short(const Flows *flows, const Value *value);
// How many bits it keeps of what may be a wider value, if it is a cast to under 32 or a mask that may be one.
unsigned cuts_short_width(const Ssa *ssa, const Value *value);

// differences.c: marks the sources that an unsigned operation must not be given negative.
void differences_mark(const Flows *flows, Value *value);
// Whether it is `UINT_MAX - n` or `-n % n`, which count down from the top of their type.
bool differences_mean_bits(const Ssa *ssa, const Value *value);

// shapes.c: what single operations are, by the operations around them.
// Whether it is a difference, or a sum with a small negative constant, that may be below zero by mistake.
bool shape_subtracts(const Ssa *ssa, const Value *value);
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
// The optimiser writes `~(1u << bit)` as a rotation, and at times twice a quotient.
bool shape_rotates_number(const Ssa *ssa, const Value *value);
// IS_MIXED, and perhaps IS_SCRAMBLED, for an operation that mixes. Otherwise 0.
unsigned shape_mixing(const Ssa *ssa, const Value *value);
// Whether it is a phi to which each trip of its loop adds the same.
bool shape_counts_trips(const Ssa *ssa, const Value *phi);
// Whether it is a phi that a loop multiplies or shifts and then joins with loaded data, as in `h = h * 33 + c`.
bool shape_rolls(const Marks *origins, const Value *phi);

#endif
