// Each value of a kernel in exact arithmetic, as a polynomial over atoms: inputs, trip numbers, and the results of
// whatever is not a sum or a product. So `blockIdx.x * blockDim.x + i / 4` is `a0 * a1 + a2`, where the facts of a2 say
// that `4 * a2 <= i < 4 * a2 + 4`. This file has the data and its arithmetic; evaluate.h applies them to a kernel.
#ifndef CUWIDTH_CHECK_PROVE_SYMBOLIC_H
#define CUWIDTH_CHECK_PROVE_SYMBOLIC_H

#include "check/model/induction.h"
#include "check/model/model.h"
#include "check/prove/guards.h"
#include "check/prove/launch_terms.h"
#include "domain/known_bits.h"
#include "domain/polynomial.h"

typedef enum { FACT_NOT_NEGATIVE, FACT_ZERO, FACT_NOT_ZERO } FactKind;

typedef struct {
    Polynomial polynomial;
    FactKind kind;
    // No plausible launch satisfies it, as none does `n < 0`. The code behind the test is checked all the same, so the
    // prover must not find a contradiction in it.
    bool is_implausible;
} Fact;

typedef LIST(Fact) Facts;

// One of the values that an atom can take, such as one side of a select, with what holds when it does.
typedef struct {
    Polynomial value;
    Facts facts;
    uint32_t guard, above; // the guards from `guard` up to, but without, `above` hold too
} Case;

// All but opaque atoms are hash-consed by their kind and two operands.
typedef enum {
    ATOM_OPAQUE,
    ATOM_QUOTIENT,    // the dividend and the divisor
    ATOM_REMAINDER,   // likewise
    ATOM_LOADED,      // the address and the input's number
    ATOM_AS_UNSIGNED, // the value and its width
} AtomKind;

typedef struct {
    AtomKind kind;
    Polynomial operands[2];
    uint32_t block;      // where it is first computed
    uint8_t zeros;       // how many low bits are known to be zero
    bool is_uniform;     // the same for every thread of a block, at all times
    bool is_minimum;     // of its two cases
    Facts facts;         // that define it
    LIST(Case) cases;    // if any, one of them holds
    uint32_t input;      // that it stands for, plus one; the input's value is its `multiple_of` times the atom
    uint32_t next_alike; // in its hash chain, plus one
} Atom;

// An operation gives the machine's result in exact arithmetic only if this argument is within `allowed`.
typedef struct {
    uint32_t value, argument;
    Polynomial operand;
    Range allowed;
} RangeCheck;

// A candidate invariant of a loop's phi or of a load from shared or local memory; see invariants.c.
typedef struct {
    Range range;
    uint8_t zeros;
    bool is_set;
} Invariant;

// source * multiplier >> shift, which may turn out to be a division by a constant. The source is below 2^bits.
typedef struct {
    Polynomial source;
    Wide multiplier;
    unsigned shift, bits;
} MagicProduct;

// How exact arithmetic treats a value. A phi or a select is a number if any argument is, and else bits if any is.
typedef enum {
    NATURE_CONSTANT, // it takes the signedness of whatever reads it
    NATURE_BITS,     // a bit pattern, such as a hash or a float, which wraps as on the machine
    NATURE_NUMBER,   // an integer that must not wrap
} Nature;

// What is known of one SSA value. It is right only under the guards of the value's uses.
typedef struct {
    Polynomial value; // for a comparison, its left side as read
    Polynomial right; // and its right side
    Polynomial first; // for a loop's phi, its value on entry
    KnownBits known;
    const MagicProduct *magic;
    const Value *broadcast; // of a load: the one store that it is supposed to read, until that has been checked
    uint8_t nature;         // Nature
    bool is_raised;         // shifted into the upper half of 64 bits, which is how compilers narrow
    bool is_saturated;      // converted from a float, so that the machine has it clamped to its type and not wrapped
    bool is_done;
    bool may_wrap; // it is allowed to, and could not be shown not to
} Symbol;

typedef struct {
    Facts facts;
    const Facts *for_blocks; // a list for each CoverKind; see cover.h
    bool is_done;
} GuardFacts;

typedef struct {
    Arena *arena;
    const Model *model;
    const Ssa *ssa;
    const Guards *guards;
    const Loops *loops;
    bool with_edges;           // inputs take their full ranges, and the least overflow counts; see EDGE_MARGIN
    const LaunchTerms *launch; // in host code, whose terms take the place of inputs; or NULL
    struct Prover *prover;
    Invariant *invariants; // by value
    // The rest is made anew for each set of invariants.
    Symbol *symbols; // by value
    LIST(Atom) atoms;
    LIST(Range) ranges; // of the atoms
    uint32_t *buckets;  // of the atoms; see symbolic_bucket_count
    Polynomial *of_input, *of_region;
    uint32_t *trip_of_header; // the atom that numbers a loop's trips from 0, or NO_INDEX if the loop has no phi
    GuardFacts *of_guard;
    LIST(RangeCheck) checks;
    struct Writes *writes; // to shared and local memory, once they are asked for
    IndexList broadcasts;  // the stores to shared memory whose address and value are the same for a whole block
    uint32_t current;      // the value being evaluated
    bool is_contradictory; // the launch defies what is taken for granted, so that anything would follow
} Symbolic;

// This arithmetic never fails: a result that is too large for a polynomial becomes an atom.
Polynomial symbolic_constant(Symbolic *symbolic, Wide constant);
Polynomial symbolic_atom(Symbolic *symbolic, Range range, bool is_uniform);
Polynomial symbolic_aligned_atom(Symbolic *symbolic, Range range, unsigned zeros, bool is_uniform);
// a + scale * b
Polynomial symbolic_add(Symbolic *symbolic, Polynomial a, Wide scale, Polynomial b);
Polynomial symbolic_offset(Symbolic *symbolic, Polynomial a, Wide constant);
Polynomial symbolic_multiply(Symbolic *symbolic, Polynomial a, Polynomial b);
// These round down. The divisor is at least 1, and unless it is a constant the dividend is not negative.
Polynomial symbolic_quotient(Symbolic *symbolic, Polynomial dividend, Polynomial divisor);
Polynomial symbolic_remainder(Symbolic *symbolic, Polynomial dividend, Polynomial divisor);
// From `a - a / d * d` to `a % d`, and back.
Polynomial symbolic_fold_remainder(Symbolic *symbolic, Polynomial a);
Polynomial symbolic_expand_remainders(Symbolic *symbolic, Polynomial a);
// a < 0 ? a + 2^bits : a
Polynomial symbolic_as_unsigned(Symbolic *symbolic, Polynomial a, unsigned bits);
// The value of one of the cases. `is_uniform` says that a whole block takes the same one.
Polynomial symbolic_choice(Symbolic *symbolic, const Case *cases, uint32_t count, bool is_uniform);
// The minimum or the maximum.
Polynomial symbolic_extreme(Symbolic *symbolic, Polynomial a, Polynomial b, bool is_min);
// An argument of a phi or a select. A constant that is merged with bit patterns is read as unsigned, as they are.
Polynomial symbolic_merged_argument(Symbolic *symbolic, const Value *merge, unsigned argument);

// Gives their atoms to the special registers and the parameters that the launch has not bound. To be called first.
void symbolic_add_inputs(Symbolic *symbolic);
Polynomial symbolic_input(Symbolic *symbolic, uint32_t input);
// In memory that `is_stable`, two loads from one address give the same atom.
Polynomial symbolic_loaded(Symbolic *symbolic, uint32_t input, Polynomial address, bool is_stable);
// The address at which a region starts; 0 for a buffer whose pointer is loaded.
Polynomial symbolic_region(Symbolic *symbolic, uint32_t region);

bool symbolic_is_uniform(const Symbolic *symbolic, Polynomial a);
unsigned symbolic_trailing_zeros(const Symbolic *symbolic, Polynomial a);

// These add `a >= b + gap`, and `a == b` or `a != b`. A fact that is too large for a polynomial is left out.
void symbolic_state_order(Symbolic *symbolic, Facts *facts, Polynomial a, Polynomial b, Wide gap);
void symbolic_state_equality(Symbolic *symbolic, Facts *facts, Polynomial a, Polynomial b, bool are_equal);

// Adds a RangeCheck for the current value, unless intervals settle it. Without `with_edges`, the operand may pass
// `allowed` by less than `slack`; with `keeps_sign`, only upwards.
void symbolic_require(Symbolic *symbolic, unsigned argument, Polynomial operand, Range allowed, Wide slack,
                      bool keeps_sign);

static inline Polynomial symbolic_scale(Symbolic *symbolic, Polynomial a, Wide factor)
{
    return symbolic_add(symbolic, (Polynomial){0}, factor, a);
}

static inline Range symbolic_range(const Symbolic *symbolic, Polynomial a)
{
    return polynomial_range(a, symbolic->ranges.items);
}

static inline bool symbolic_is_bound(const Symbolic *symbolic, uint32_t input)
{
    return symbolic->launch && symbolic->launch->of_input[input] != NO_TERM;
}

// NO_INDEX unless the atom stands for a special register or a parameter.
static inline uint32_t symbolic_input_of_atom(const Symbolic *symbolic, uint32_t atom)
{
    uint32_t input = symbolic->atoms.items[atom].input - 1;
    return input == NO_INDEX || model_input(symbolic->model, input)->is_loaded ? NO_INDEX : input;
}

static inline uint32_t symbolic_bucket_count(const Ssa *ssa)
{
    return ssa->values.count + 1024;
}

static inline Atom *symbolic_last_atom(const Symbolic *symbolic)
{
    return &symbolic->atoms.items[symbolic->atoms.count - 1];
}

// The address of a VALUE_LOAD or a VALUE_STORE.
static inline Polynomial symbolic_address_of(Symbolic *symbolic, const Value *element)
{
    const Value *access = ssa_argument(symbolic->ssa, element, 0);
    return symbolic_offset(symbolic, symbolic->symbols[access->arguments[0]].value, element->constant);
}

#endif
