// Finds the accesses that can be made as one, without changing what any launch that passes the test does. As in LLVM's
// vectorizer, such a group of neighbours is called a chain.
#ifndef CUWIDTH_OPT_TUNE_CHAINS_H
#define CUWIDTH_OPT_TUNE_CHAINS_H

#include "opt/tune/accesses.h"
#include "opt/tune/residues.h"

typedef struct {
    Access access;
    unsigned offset; // from the chain's lowest address
} ChainLink;

// Loads that can all be made where the first is, or stores where the last is. They cover 4, 8 or 16 aligned bytes, and
// each of those once.
typedef struct {
    LIST(ChainLink) links; // in the order of the code
    unsigned bytes;
} Chain;

typedef struct {
    LIST(Chain) all;
    Conditions conditions; // that they need
    uint32_t links;        // of them all
    double saving;         // in the units of estimate_cost
    double surcharge;      // the part of that which estimate_cost does not charge, since it takes a store for a load
} Chains;

Chains chains_find(Arena *arena, const Ranges *ranges, Assuming assuming, bool ignores_variables);

#endif
