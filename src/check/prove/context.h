// The prover's context: the facts that hold under a guard, and the atoms' ranges as those facts narrow them. It is a
// stack. A proof takes a mark, adds facts for one case, and restores the mark.
#ifndef CUWIDTH_CHECK_PROVE_CONTEXT_H
#define CUWIDTH_CHECK_PROVE_CONTEXT_H

#include "check/prove/symbolic.h"

typedef struct {
    Fact fact;
    uint64_t atoms; // see polynomial_atom_bits
    uint8_t uses;   // on the way to the current goal
} KnownFact;

typedef struct {
    uint32_t atom;
    Range range;
    bool was_defined;
} AtomUndo;

typedef struct {
    uint32_t facts, undo;
    bool is_contradictory;
} ProverMark;

enum { MAX_SPLITS = 4 };

// The atoms that a proof has split into their cases, on the way to the current goal.
typedef struct {
    uint32_t atoms[MAX_SPLITS];
    unsigned count;
} Splits;

typedef struct Prover {
    Symbolic *symbolic;
    uint32_t guard; // whose facts it holds, or NO_INDEX if they are stale
    LIST(KnownFact) facts;
    LIST(Range) ranges;    // of the atoms, narrowed by the facts
    LIST(bool) is_defined; // the atom's own facts are among them
    LIST(AtomUndo) undo;
    bool is_contradictory; // the facts contradict each other, so anything follows
    int budget;            // steps left for the current goal
    uint64_t steps;        // in all
} Prover;

Prover *prover_create(Symbolic *symbolic);
// Drops all facts, and takes those of a guard and its ancestors.
void prover_enter(Prover *prover, uint32_t guard);
// Must be called when a guard or an atom gains facts, so that the next prover_enter takes them.
void prover_forget(Prover *prover);

ProverMark prover_mark(const Prover *prover);
void prover_restore(Prover *prover, ProverMark mark);
void prover_assume(Prover *prover, const Facts *facts);
// Assumes one of an atom's cases. Returns the goal with that case's value in the atom's place, if that fits `storage`.
Polynomial prover_assume_case(Prover *prover, uint32_t atom, uint32_t number, Polynomial goal,
                              PolynomialBuffer *storage);
// Adds the facts that define the polynomial's atoms.
void prover_define(Prover *prover, Polynomial a);
// An atom of the goal, or of a fact about it, that has cases and is not among `split`; or NO_INDEX.
uint32_t prover_atom_to_split(const Prover *prover, Polynomial goal, Splits split);

#endif
