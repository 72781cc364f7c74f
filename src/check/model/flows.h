// Three dataflow analyses of the slice: where each value goes, what it is made from, and how many of its low bits are
// demanded. The `wraps` pass tells an index from a hash or from data by these.
#ifndef CUWIDTH_CHECK_MODEL_FLOWS_H
#define CUWIDTH_CHECK_MODEL_FLOWS_H

#include "check/model/value_flags.h"

// Destinations.
enum {
    GOES_TO_ADDRESS = 1 << 0, // by any way but through a test
    GOES_AS_INTEGER = 1 << 1, // to an address in a buffer or in shared memory, without becoming a float
    GOES_WHOLE = 1 << 2,      // to an address, with no remainder, mask or right shift by 8 or more on the way
    GOES_OVER_HALF = 1 << 3,  // likewise, but a shift may drop any number of bits under half
    GOES_TO_BOUND = 1 << 4,   // to a test such as `<`, with no remainder or mask on the way
    GOES_UNREDUCED = 1 << 5,  // to an address, a test or a result, with no remainder or mask on the way
    GOES_PAST_ZERO = 1 << 6,  // anywhere but straight to a test for zero
    IS_SIZE = 1 << 7,         // it is itself compared, or is a divisor
    GOES_PLAINLY = 1 << 8,    // to an address, through nothing but sums, products and widenings
    // wraps.c adds these three, which depend on the origins.
    IS_OBSERVABLE = 1 << 9,     // it reaches an address, a test or a result without passing through a hash
    IS_COUNTED = 1 << 10,       // it reaches an address, a result or an index, and so is more than data
    IS_RING_POSITION = 1 << 11, // it is the dividend of a remainder that may index a ring buffer
};

// Origins.
enum {
    FROM_DATA = 1 << 0,         // loaded integers
    FROM_SIZE = 1 << 1,         // parameters, special registers or a loop's counter
    FROM_INDEX = 1 << 2,        // special registers, a loop's counter, or an input that reaches an address
    FROM_FLOAT = 1 << 3,        // floats that are passed or loaded, or a hash that was made a float
    FROM_FLOAT_BITS = 1 << 4,   // the bits of a float, with no conversion to an integer since
    FROM_WORD = 1 << 5,         // anything wider than a byte
    FROM_GROWING = 1 << 6,      // anything but threadIdx and blockDim, which are small
    FROM_FREE_INPUT = 1 << 7,   // an input that is neither compared nor a divisor, such as a ring buffer's head
    FROM_SCALED_INPUT = 1 << 8, // a product of such an input
    FROM_MIXING = 1 << 9,       // an IS_MIXED value, by any way
    FROM_POSITION = 1 << 10,    // threadIdx, blockIdx or a loop's counter
    FROM_DIFFERENCE = 1 << 11,  // a subtraction, through operations that keep a sign
    FROM_ARGUMENT = 1 << 12,    // a parameter, or a loaded integer
    FROM_ARITHMETIC = 1 << 13,  // a sum, a product or a left shift
    // These four pass only through operations that keep all bits.
    FROM_NARROWING = 1 << 14,  // a 64-bit value that was truncated to 32
    FROM_SHORTENING = 1 << 15, // a wider value or a sum that was truncated to a byte or a short
    IS_MIXED = 1 << 16,        // any Mixing
    IS_SCRAMBLED = 1 << 17,    // MIXING_STRONG
};

typedef struct {
    const Model *model;
    Ssa *ssa;
    ValueFlags destinations, origins;
    uint8_t *demanded;    // how many low bits of each value have any effect; UINT8_MAX for all
    bool *truncates_hash; // whether it truncates a hash to a byte or a short
    uint32_t *of_input;   // the destinations of all of an input's values
} Flows;

// They live in the scratch arena. Also sets each input's `is_data`.
Flows flows_find(const Model *model);
// How many low bits of an argument the user depends on; UINT8_MAX for all.
unsigned flows_bits_demanded(const Flows *flows, const Value *user, uint32_t argument);
// Whether it truncates to a byte what is made of bytes by logic and selects alone, and so can lose only a sign.
bool flows_truncates_plain_byte(const Flows *flows, const Value *value);

// What an operation that drops upper bits is for; see truncations.c.
typedef enum {
    DROPS_NUMBER,    // the bits belong to a number, or none are dropped
    DROPS_FIELDS,    // they are other fields, or are data that no index is made of
    DROPS_HASH,      // they are the rest of a hash
    DROPS_EITHER,    // the same source code is written for a field and for an index
    DROPS_OPTIMISED, // the optimiser writes a mask and a cast alike
} Dropped;

Dropped truncation_classify(const Flows *flows, const Value *value);

// Marks the sources that an unsigned operation must not be given negative; see differences.c.
void differences_mark(const Flows *flows, Value *value);
// Whether it is such as `UINT_MAX - n` or `-n % n`, which count down from the top of their type on purpose.
bool differences_wrap_on_purpose(const Ssa *ssa, const Value *value);

static inline unsigned flows_origin(const Flows *flows, const Value *value)
{
    return value_flags_of(&flows->origins, value);
}

static inline bool flows_go(const Flows *flows, const Value *value, unsigned any_of)
{
    return value_flags_of(&flows->destinations, value) & any_of;
}

static inline unsigned flows_demanded(const Flows *flows, const Value *value)
{
    return flows->demanded[value - flows->ssa->values.items];
}

#endif
