// Hands Z3 what the prover leaves open, as integer arithmetic over the same atoms, under a limit on its steps.
// It adds disjunctions and deeper reasoning about products, and where a goal is false, a launch to start from.
#ifndef CUWIDTH_CHECK_PROVE_SOLVER_H
#define CUWIDTH_CHECK_PROVE_SOLVER_H

#include "check/prove/cover.h"

// Zeroed, it is ready; Z3 starts with the first question.
typedef struct {
    struct _Z3_context *context; // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): Z3's name
} Solver;

typedef struct {
    uint32_t guard;
    const Cover *cover; // may be NULL
    Polynomial subject;
    Range allowed;      // the claim is that the subject is within this,
    unsigned alignment; // or, if this is not 0, a multiple of it
} Claim;

typedef enum { CLAIM_HOLDS, CLAIM_MAY_FAIL, CLAIM_UNKNOWN } Answer;

// With CLAIM_MAY_FAIL, sets the entries of `inputs` for the inputs in the counterexample.
Answer solver_decide(Solver *solver, Symbolic *symbolic, const Claim *claim, Wide *inputs);
void solver_release(Solver *solver);

#endif
