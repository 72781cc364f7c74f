// Value numbering: a faithful SSA form in which equal integers are one value. Two values are equal if they apply one
// operation to the same arguments, or come to the same linear sum, as `(i + 1) * 4` and `4 + (i << 2)` do. Negations,
// complements and left shifts by a constant become sums and products. Each value is exactly what the machine computes.
#ifndef CUWIDTH_IR_NUMBERING_NUMBERING_H
#define CUWIDTH_IR_NUMBERING_NUMBERING_H

#include "domain/sums.h"
#include "ir/ssa/ssa.h"

typedef struct {
    Sum sum;          // over other values of its width; just itself if it is no sum
    bool is_uniform;  // throughout a launch, and cheap to compute again from its parameters and sizes
    uint8_t steps;    // that this takes
    bool is_bypassed; // a 64-bit division that is done in 32 bits whenever both arguments fit
} ValueFacts;

// The form has only leaves, pure integer operations, phis and unknown values. A uniform value is in the entry block.
// A remainder that has a third argument is the dividend less the divisor times that quotient, even for a divisor of 0.
typedef struct {
    Ssa *ssa;
    LIST(ValueFacts) facts; // for each value
    Sums sums;
    NameTable *known;
    uint32_t block; // where new values are computed
    const Instruction *instruction;
} Numbering;

// These return a value's number, and add the value unless an equal one dominates `block`. Pointers do not survive them.
uint32_t number_constant(Numbering *numbering, uint64_t constant, unsigned bits);
uint32_t number_special(Numbering *numbering, Special special);
// So many bits of a kernel's parameter, from a byte offset on.
uint32_t number_parameter(Numbering *numbering, uint32_t parameter, uint64_t offset, unsigned bits);
uint32_t number_address(Numbering *numbering, uint32_t object, unsigned bits);
// A phi or an unknown value, which equals no other.
uint32_t number_fresh(Numbering *numbering, ValueKind kind, unsigned bits);
// Arguments past the last are NO_INDEX.
uint32_t number_operation(Numbering *numbering, Operation operation, uint32_t a, uint32_t b, uint32_t c);
// An operation whose result is as wide as its first argument.
uint32_t number_pair(Numbering *numbering, Op op, bool is_signed, uint32_t a, uint32_t b);
uint32_t number_comparison(Numbering *numbering, Comparison comparison, bool is_signed, uint32_t a, uint32_t b);
uint32_t number_resized(Numbering *numbering, uint32_t value, unsigned bits, bool is_signed);
// The division `wide`, as it stands where the two ways of its bypass meet. It equals no other.
uint32_t number_bypassed(Numbering *numbering, uint32_t wide);

static inline const Value *value_at(const Numbering *numbering, uint32_t value)
{
    return ssa_value(numbering->ssa, value);
}

static inline Sum sum_at(const Numbering *numbering, uint32_t value)
{
    return numbering->facts.items[value].sum;
}

static inline bool is_uniform(const Numbering *numbering, uint32_t value)
{
    return numbering->facts.items[value].is_uniform;
}

// Whether it is this operation with a constant as its second argument, which is then stored.
static inline bool is_with_constant(const Numbering *numbering, uint32_t value, Op op, uint64_t *constant)
{
    return value_is_with_constant(numbering->ssa, value_at(numbering, value), op, constant);
}

// Its `index` is then a Special.
static inline bool value_is_special(const Value *value)
{
    return value->kind == VALUE_INPUT && value->index < SPECIAL_INPUTS;
}

// The parameter that it is a part of, from byte `constant` on; or NO_INDEX.
static inline uint32_t value_parameter(const Value *value)
{
    return value->kind == VALUE_INPUT && value->index >= SPECIAL_INPUTS ? value->index - SPECIAL_INPUTS : NO_INDEX;
}

#endif
