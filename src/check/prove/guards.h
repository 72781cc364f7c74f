// The conditions that hold at each place in a kernel, as a tree: a guard stands for its own condition and all those
// above it. Each value also gets the guards under which it is used. Compilers hoist `i * n` above `if (i < rows)`, and
// a wrap in a value that is never used is no fault.
#ifndef CUWIDTH_CHECK_PROVE_GUARDS_H
#define CUWIDTH_CHECK_PROVE_GUARDS_H

#include "ir/ssa/ssa.h"

typedef enum {
    GUARD_ROOT,
    GUARD_TRUE,   // the predicate `subject` holds
    GUARD_FALSE,  // it does not
    GUARD_LOOP,   // the loop with header `subject` has been entered
    GUARD_ACCESS, // the access `subject` is made
} GuardKind;

// A guard's number is greater than its parent's, so `at > above` tells that a walk upwards has not reached `above`.
typedef struct {
    GuardKind kind;
    uint32_t subject, parent, depth;
    uint32_t first_child, next_sibling; // 0 for none
} Guard;

enum { MAX_USE_GUARDS = 4 };

// The guards of a value's uses: it has an effect only if at least one of them holds.
typedef struct {
    uint32_t guards[MAX_USE_GUARDS];
    uint32_t count;
} UseGuards;

typedef struct {
    const Ssa *ssa;
    LIST(Guard) nodes; // the root is the first
    uint32_t *of_block;
    uint32_t (*of_edge)[2]; // from each block to its successors
    UseGuards *needs;       // of each value; an access has just its own guard
} Guards;

Guards guards_find(const Ssa *ssa);
// The nearest common ancestor.
uint32_t guards_common(const Guards *guards, uint32_t a, uint32_t b);
// What holds at every use of the value.
uint32_t guards_at_uses(const Guards *guards, uint32_t value);
// The same, less a last GUARD_ACCESS, which says only that the address lies within its buffer.
uint32_t guards_before_access(const Guards *guards, uint32_t value);
// What holds on the edge by which a phi takes this argument.
uint32_t guards_of_phi_argument(const Guards *guards, const Value *phi, uint32_t argument);
// What holds on every back edge of a loop.
uint32_t guards_of_latches(const Guards *guards, uint32_t header);

static inline bool guard_is_test(const Guard *guard)
{
    return guard->kind == GUARD_TRUE || guard->kind == GUARD_FALSE;
}

#endif
