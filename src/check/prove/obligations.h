// What must be shown for a kernel to be proved: each value fits where its bits are interpreted, and each access is
// aligned. Those that stay open are what the search aims at.
#ifndef CUWIDTH_CHECK_PROVE_OBLIGATIONS_H
#define CUWIDTH_CHECK_PROVE_OBLIGATIONS_H

#include "check/prove/evaluate.h"
#include "check/prove/facts.h"
#include "check/prove/prover.h"
#include "check/prove/solver.h"

// A RangeCheck gives one obligation for each end of its range.
typedef enum { NOT_TOO_LARGE, NOT_TOO_SMALL, ALIGNED } Demand;

typedef struct {
    Demand demand;
    uint32_t value, argument; // the operation or access, and which of its arguments
    Polynomial subject;
    Range allowed;
    unsigned alignment;  // that the subject must have, for ALIGNED; otherwise 0
    Ambiguity ambiguity; // if it has any, it blocks a proof but is never reported
    bool is_proved;
    bool is_settled;       // a finding accounts for it
    uint32_t finding;      // the number of that one, plus one
    InputSet queue_bounds; // of a work queue's counter: the inputs that end the loop that draws from it
} Obligation;

typedef struct {
    Symbolic *symbolic;
    const Influences *influences;
    LIST(Obligation) list; // those that intervals alone do not prove, in the kernel's order
    LIST(const Cover *) covers;
} Obligations;

// How far from zero the value may go, in the direction that breaks the obligation.
static inline Wide obligation_limit(const Obligation *obligation)
{
    return obligation->demand == NOT_TOO_LARGE ? obligation->allowed.high : -obligation->allowed.low;
}

// A bound on what a launch adds to an atomic counter; see counters.c. With `is_work_queue`, threads stop adding once
// the counter passes the amount of work, so one addend is the bound.
Polynomial symbolic_counter_total(Symbolic *symbolic, uint32_t counter, bool is_work_queue);

// Needs symbolic_evaluate.
Obligations obligations_find(Symbolic *symbolic, const Influences *influences);
// Each sets `is_proved` if it can.
void obligation_prove(Obligations *all, Obligation *obligation, Effort effort);
Answer obligation_ask_solver(Obligations *all, Obligation *obligation, Solver *solver, Wide *inputs);

void obligations_print(FILE *out, const Obligations *all);

static inline bool obligation_is_open(const Obligation *obligation)
{
    return !obligation->is_proved && !obligation->is_settled;
}

#endif
