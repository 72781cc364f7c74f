// Each value of a kernel in exact arithmetic, as a polynomial over atoms: inputs, trip numbers, and the results of
// whatever is not a sum or a product. A value's polynomial is right whenever the value is needed.
#ifndef CUWIDTH_CHECK_PROVE_SYMBOLIC_H
#define CUWIDTH_CHECK_PROVE_SYMBOLIC_H

#include "check/model/induction.h"
#include "check/model/model.h"
#include "check/prove/guards.h"
#include "domain/known_bits.h"
#include "domain/polynomial.h"

typedef enum { FACT_NOT_NEGATIVE, FACT_ZERO, FACT_NOT_ZERO } FactKind;

typedef struct {
    Polynomial polynomial;
    FactKind kind;
    bool defies_premises; // it cannot hold under them, yet the code that it guards must be checked
} Fact;

typedef LIST(Fact) Facts;

// One of the ways in which an atom can come about.
typedef struct {
    Polynomial value;
    Facts facts;
    uint32_t guard, above; // the guards from `guard` up to, but without, `above` hold too
} Case;

typedef enum { ATOM_OPAQUE, ATOM_QUOTIENT, ATOM_REMAINDER, ATOM_LOADED, ATOM_AS_UNSIGNED } AtomKind;

typedef struct {
    AtomKind kind;
    Polynomial operands[2]; // the dividend and divisor; the address and input's number; the value and width
    uint32_t block;         // where it is first computed
    uint8_t zeros;          // how many low bits are known to be zero
    bool is_uniform;        // the same for every thread of a block, at all times
    Facts facts;            // that define it
    LIST(Case) cases;       // if any, one of them holds
    uint32_t input;         // that it stands for, plus one; a multiple of the atom is the input's value
    uint32_t next_alike;    // in its hash chain, plus one
} Atom;

// A place where the machine and exact arithmetic part unless a value is within a range.
typedef struct {
    uint32_t value, argument;
    Polynomial operand;
    Range allowed;
} Site;

// What is assumed of a value that goes round a loop or through memory, until it has been checked.
typedef struct {
    Range range;
    uint8_t zeros;
    bool is_made;
} Guess;

// x * multiplier >> shift, which may turn out to be a division by a constant.
typedef struct {
    Polynomial source;
    Wide multiplier;
    unsigned shift, bits;
} Scaled;

typedef enum { CARRIES_CONSTANT, CARRIES_BITS, CARRIES_NUMBER } Carries;

typedef struct {
    Polynomial value; // for a comparison, its left side as read
    Polynomial right;
    KnownBits known;
    const Scaled *scaled;
    const Value *broadcast; // of a load: the one store that it is guessed to read
    uint8_t carries;        // Carries
    bool is_raised;         // shifted into the upper half, as a narrowing
    bool is_saturated;      // converted from a float, so that the machine has it clamped to its type and not wrapped
    bool is_done;
    bool may_wrap; // it is allowed to, and could not be shown not to
} Symbol;

typedef struct {
    Facts facts;
    const Facts *for_blocks; // see cover.h
    bool is_done;
} GuardFacts;

typedef struct {
    Arena *arena;
    const Model *model;
    const Ssa *ssa;
    const Guards *guards;
    const Loops *loops;
    bool with_edges; // inputs take their full ranges, and no overshoot is let through
    struct Prover *prover;
    Guess *guesses;
    // The rest is made anew for each set of guesses.
    Symbol *symbols;
    LIST(Atom) atoms;
    LIST(Range) ranges; // of the atoms
    uint32_t *buckets;  // of the atoms; see symbolic_bucket_count
    Polynomial *of_input, *of_region;
    uint32_t *trip_of_header; // an atom
    Polynomial **firsts;      // by header: what its phis hold on entry
    GuardFacts *of_guard;
    LIST(Site) sites;
    struct Writes *writes; // to shared and local memory, once they are asked for
    IndexList broadcasts;  // the stores to shared memory whose place and value the whole block has in common
    uint32_t current;      // the value being worked out
} Symbolic;

// Fills in everything from `prover` on.
void symbolic_evaluate(Symbolic *symbolic);

// atoms.c: arithmetic that never fails, since what is too large becomes an atom.
Polynomial symbolic_constant(Symbolic *symbolic, Wide constant);
Polynomial symbolic_atom(Symbolic *symbolic, Range range, bool is_uniform);
Polynomial symbolic_add(Symbolic *symbolic, Polynomial a, Wide scale, Polynomial b);
Polynomial symbolic_offset(Symbolic *symbolic, Polynomial a, Wide constant);
Polynomial symbolic_multiply(Symbolic *symbolic, Polynomial a, Polynomial b);
// These round down. The divisor is at least 1, and unless it is a constant the dividend is not negative.
Polynomial symbolic_quotient(Symbolic *symbolic, Polynomial dividend, Polynomial divisor);
Polynomial symbolic_remainder(Symbolic *symbolic, Polynomial dividend, Polynomial divisor);
// Recognises `a - a / d * d`, and the other way round.
Polynomial symbolic_fold_remainder(Symbolic *symbolic, Polynomial a);
Polynomial symbolic_expand_remainders(Symbolic *symbolic, Polynomial a);
Polynomial symbolic_as_unsigned(Symbolic *symbolic, Polynomial a, unsigned bits);
Polynomial symbolic_choice(Symbolic *symbolic, const Case *cases, uint32_t count, bool is_uniform);
Polynomial symbolic_input(Symbolic *symbolic, uint32_t input);
Polynomial symbolic_loaded(Symbolic *symbolic, uint32_t input, Polynomial address, bool is_stable);
// Where a region starts.
Polynomial symbolic_region(Symbolic *symbolic, uint32_t region);
bool symbolic_is_uniform(const Symbolic *symbolic, Polynomial a);
unsigned symbolic_trailing_zeros(const Symbolic *symbolic, Polynomial a);
// Records that a >= b + gap.
void symbolic_state_order(Symbolic *symbolic, Facts *facts, Polynomial a, Polynomial b, Wide gap);

static inline Range symbolic_range(const Symbolic *symbolic, Polynomial a)
{
    return polynomial_range(a, symbolic->ranges.items);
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

// Of what a load reads or a store writes.
static inline Polynomial symbolic_address_of(Symbolic *symbolic, const Value *element)
{
    const Value *access = ssa_argument(symbolic->ssa, element, 0);
    return symbolic_offset(symbolic, symbolic->symbols[access->arguments[0]].value, element->constant);
}

// transfer.c: the meaning of each pure operation.
void symbolic_transfer(Symbolic *symbolic, uint32_t value);
// Whether a >= b follows from what holds when the current value is needed.
bool symbolic_at_least(Symbolic *symbolic, Polynomial a, Wide b);
bool symbolic_at_most(Symbolic *symbolic, Polynomial a, Wide b);
// Records that the current value is wrong unless `operand` is within `allowed`, or but for edges within `slack` of it.
void symbolic_add_site(Symbolic *symbolic, unsigned argument, Polynomial operand, Range allowed, Wide slack,
                       bool keeps_sign);
// An argument of a phi or a selection, as that holds it.
Polynomial symbolic_extreme(Symbolic *symbolic, Polynomial a, Polynomial b, bool is_min);
Polynomial symbolic_merged_argument(Symbolic *symbolic, const Value *merge, unsigned argument);

// floats.c: the integer that a float is converted to.
Polynomial symbolic_convert_float(Symbolic *symbolic, const Value *conversion);

// counters.c: a bound on all that the launch's threads add to an atomic counter, for the thread that adds last.
Polynomial symbolic_counter_total(Symbolic *symbolic, uint32_t counter, bool takes_work);

// facts.c: what conditions say.
typedef void ComparisonVisitor(void *context, const Value *comparison, bool holds);
// Visits the comparisons whose results follow from the predicate's.
void symbolic_visit_comparisons(const Symbolic *symbolic, uint32_t predicate, bool holds, ComparisonVisitor *visit,
                                void *context);
// NULL while the guard's condition has not been worked out.
const Facts *symbolic_guard_facts(Symbolic *symbolic, uint32_t number);
void symbolic_condition_facts(Symbolic *symbolic, Facts *facts, uint32_t predicate, bool holds);
void symbolic_comparison_facts(Symbolic *symbolic, Facts *facts, const Value *comparison, const Symbol *sides,
                               bool holds);

// cycles.c
// What holds on every way back to a loop's top.
uint32_t symbolic_guard_of_latches(const Symbolic *symbolic, uint32_t header);
void symbolic_enter_loop(Symbolic *symbolic, uint32_t header);
void symbolic_finish_loop(Symbolic *symbolic, uint32_t header);

// guesses.c
Polynomial symbolic_guess(Symbolic *symbolic, uint32_t value, Polynomial first);
void symbolic_note_store(Symbolic *symbolic, uint32_t value);
Polynomial symbolic_guess_load(Symbolic *symbolic, uint32_t value);
// The narrowest of a few usual ranges that a value can be shown to have under a guard.
Range symbolic_bound(Symbolic *symbolic, Polynomial a, uint32_t guard);
// Widens the guesses that do not hold. Returns whether all did.
bool symbolic_check_guesses(Symbolic *symbolic, bool gives_up);

#endif
