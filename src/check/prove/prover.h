// Proves bounds and alignments of polynomials from the facts that hold under a guard. It cancels a goal's terms
// against facts, one at a time, until intervals settle it, and splits into cases where that fails.
#ifndef CUWIDTH_CHECK_PROVE_PROVER_H
#define CUWIDTH_CHECK_PROVE_PROVER_H

#include "check/prove/symbolic.h"

typedef enum { EFFORT_GLANCE, EFFORT_QUICK, EFFORT_FULL } Effort;

typedef struct {
    Fact fact;
    uint64_t atoms; // a bit for each, modulo 64
    uint8_t uses;   // on the way to the current goal
} KnownFact;

typedef struct {
    uint32_t atom;
    Range range;
    bool was_defined;
} AtomUndo;

typedef struct {
    uint32_t facts, undo;
    bool is_absurd;
} ProverMark;

typedef struct Prover {
    Symbolic *symbolic;
    uint32_t guard; // that it is under, or NO_INDEX if it must enter anew
    LIST(KnownFact) facts;
    LIST(Range) ranges;    // of the atoms, narrowed by the facts
    LIST(bool) is_defined; // the atom's own facts are among them
    LIST(AtomUndo) undo;
    bool is_absurd; // the facts contradict each other, so anything follows
    int budget;     // steps left for the current goal
    uint64_t steps; // in all
} Prover;

Prover *prover_create(Symbolic *symbolic);
// Drops all facts, and takes those of a guard.
void prover_enter(Prover *prover, uint32_t guard);
// Must be called when a guard gains facts.
void prover_forget(Prover *prover);

ProverMark prover_mark(const Prover *prover);
void prover_assume(Prover *prover, const Facts *facts);
void prover_assume_case(Prover *prover, uint32_t atom, const Case *chosen);
// Brings in the facts that define the polynomial's atoms.
void prover_define(Prover *prover, Polynomial a);
void prover_restore(Prover *prover, ProverMark mark);
// An atom of the goal, or of a fact about it, that has cases and has not been split yet; or NO_INDEX.
uint32_t prover_atom_to_split(const Prover *prover, Polynomial goal, const uint32_t *split, unsigned split_count);
// Whether the facts from the mark on can be shown to contradict the others.
bool prover_refutes(Prover *prover, ProverMark mark);

bool prover_shows_within(Prover *prover, Polynomial a, Range range, Effort effort);
// `alignment` is a power of two.
bool prover_shows_multiple(Prover *prover, Polynomial a, unsigned alignment, Effort effort);

// Adds multiples of facts to `a` until only wanted atoms are left, so that the result is at least `a`. With
// `may_scale` it is at least some positive multiple of `a`. Fails if an atom has no bound.
typedef bool AtomFilter(const Symbolic *symbolic, uint32_t atom);
bool prover_bound_above(Prover *prover, Polynomial a, AtomFilter *is_wanted, bool may_scale, PolynomialBuffer *bound);

uint64_t polynomial_atom_bits(Polynomial a);

#endif
