// Exact arithmetic, in which no integer wraps and narrowing keeps the value, computed beside the machine's.
// The two part only where an operation interprets bits: widening, comparing, dividing, shifting right, converting.
#ifndef CUWIDTH_IR_CODE_EXACT_H
#define CUWIDTH_IR_CODE_EXACT_H

#include "base/wide.h"
#include "ir/code/operation.h"

enum {
    SHADOW_RAW = 1,      // a bit pattern, such as a constant: it takes the signedness of whatever interprets it
    SHADOW_CONSTANT = 2, // written in the instruction
    SHADOW_RAISED = 4,   // shifted into the upper half of 64 bits, which is how compilers narrow
    SHADOW_HUGE = 8,     // passed 128 bits, so that only the low ones of `exact` are right
    SHADOW_POISON = 16,  // passed 2^63 or was divided by zero: no plausible launch addresses or branches on it
    SHADOW_WRAPPED = 32, // a source of the operation that made this value did not fit
    SHADOW_BLOCK_X = 64, // depends on the block's index; the next two bits are y and z
    SHADOW_BLOCK = 7 * SHADOW_BLOCK_X,
    SHADOW_GUESSED = 512,  // made from what another thread would have stored
    SHADOW_SHORT = 1024,   // raised by 48 bits, to narrow it to 16
    SHADOW_ROUNDED = 2048, // a float that was too short for a whole number; see ir/code/rounded.h
};

typedef struct {
    Wide exact;     // for a float or a predicate: the bits that the exact run has
    uint64_t bits;  // what the machine has, had it come the same way
    uint32_t cause; // 0 while the low bits of `exact` equal `bits`; then the `site` at which they parted
    uint32_t flags;
} Shadowed;

static inline Shadowed shadowed_number(Wide value, unsigned bits)
{
    return (Shadowed){.exact = value, .bits = (uint64_t)value & low_mask(bits)};
}

// Bits of unknown signedness: the result of an operation with no exact meaning, or data.
static inline Shadowed shadowed_raw(uint64_t bits)
{
    return (Shadowed){.exact = bits, .bits = bits, .flags = SHADOW_RAW};
}

// `bits` is the width of the operand that the constant stands for.
static inline Shadowed shadowed_constant(uint64_t value, unsigned bits)
{
    Wide exact = bits > 1 ? sign_extend(value, bits) : (int64_t)value;
    return (Shadowed){.exact = exact, .bits = value, .flags = SHADOW_RAW | SHADOW_CONSTANT};
}

// What the checker has found out about an operation, and exact arithmetic must know. See ir/code/narrowings.h.
typedef enum {
    NO_MARK,
    // Of a left shift, a product, a mask or a bit field:
    CUT_NARROWS,    // 64 bits to 32
    CUT_SHORT,      // a mask that is a cast to 8 bits, or the 24 bits that `mul24` takes
    CUT_MAY_NARROW, // a mask that may be the programmer's own: neither reported nor proved
    CUT_WRITTEN,    // a mask that is
    // Of an OP_WIDEN:
    WIDEN_ANYHOW,   // nothing reads its new bits, so it interprets nothing and keeps the exact value
    WIDEN_LOW_HALF, // it extends the sign of what is then joined to an upper half, so its source is meant unsigned
    // Of an OP_CONVERT from a float to an integer, unless the float is made of data:
    FLOAT_OF_SCALED_INDEX,
    FLOAT_OF_INTEGERS,
} Mark;

// How an operation reads one of its sources.
typedef enum {
    READ_LOW_BITS, // the result's low bits follow from the source's, so a wrap does no harm yet
    READ_SIGNED,
    READ_UNSIGNED,      // reinterprets a negative value that fits
    READ_ZERO_EXTENDED, // does not
    READ_EITHER,        // equality, which is the same for both signednesses
} Reading;

Reading exact_reading(Operation operation, unsigned index);
// The width at which it reads that source.
unsigned exact_read_bits(Operation operation, unsigned index);

static inline bool converts_float_to_integer(Operation operation)
{
    return operation.op == OP_CONVERT && type_is_float(operation.from) && type_is_integer(operation.type);
}

// Evaluates a pure operation both ways. `site` is any number but 0, and becomes the cause if the runs part here.
// With `wraps`, the operation is one that wraps on purpose or takes a field, and does so in the exact run too.
Shadowed exact_evaluate(Operation operation, const Shadowed *sources, bool wraps, uint32_t site);

// The source that did not fit at an operation where the runs parted.
typedef struct {
    unsigned source;
    Wide exact, actual;
    Wide overshoot; // how far it is outside the range that the operation can take
    bool zero_extended;
    unsigned bits; // of the type that it does not fit, or of a float's significand
    bool is_rounded;
} Divergence;

// Returns false if every source fits.
bool exact_divergence(Operation operation, const Shadowed *sources, Divergence *divergence);

static inline bool exact_cuts_short(Operation operation)
{
    return operation.mark == CUT_SHORT && (operation.op == OP_AND || operation.op == OP_EXTRACT_BITS);
}

enum {
    LONGEST_CUT_SHIFT = 16, // through which a narrowing is still told
    LARGEST_CUT_SCALE = 5,  // likewise for the shift that scales it by an element's size
    WIDEST_PLAIN_MASK = 16, // one of no more ones than this never stands for a cast to 32 bits
    WIDEST_FIELD = 24,      // a mask of no more ones than this is as likely to take a field
};

// From the lowest to the highest one of a mask whose only gaps are in its low LONGEST_CUT_SHIFT bits. Otherwise 0.
unsigned exact_mask_width(uint64_t mask);
// Whether a 64-bit `and` with this constant is, by itself, how a compiler narrows.
bool exact_narrowing_mask(uint64_t mask);
// How many low bits an `and` with this constant keeps, if it narrows. Otherwise 0.
unsigned exact_bits_kept(Operation operation, uint64_t mask);
// Whether a shift or a product with this constant moves a value into the upper half of 64 bits, to narrow it.
bool exact_raises(Operation operation, uint64_t constant);

#endif
