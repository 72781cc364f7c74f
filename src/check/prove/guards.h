// The conditions that hold at each place in a kernel, as a tree: a guard stands for its own condition and all those
// above it. Each value also gets the guards under which it is needed, since compilers compute long before they use.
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

typedef struct {
    GuardKind kind;
    uint32_t subject, parent, depth;
    uint32_t first_child, next_sibling; // 0 for none
} Guard;

enum { MAX_NEEDS = 4 };

// A value has an effect only if at least one of these guards holds.
typedef struct {
    uint32_t guards[MAX_NEEDS];
    uint32_t count;
} Need;

typedef struct {
    const Ssa *ssa;
    LIST(Guard) nodes; // the root is the first
    uint32_t *of_block;
    uint32_t (*of_edge)[2]; // from each block to its successors
    Need *needs;            // of each value; an access has just its own guard
} Guards;

Guards guards_find(const Ssa *ssa);
uint32_t guards_of_edge(const Guards *guards, uint32_t from, uint32_t to);
// What two guards have in common.
uint32_t guards_common(const Guards *guards, uint32_t a, uint32_t b);
// What holds whenever the value is needed.
uint32_t guards_when_needed(const Guards *guards, uint32_t value);

#endif
