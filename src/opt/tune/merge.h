// Makes one access of each chain: a load where its first link was, or a store where its last was.
#ifndef CUWIDTH_OPT_TUNE_MERGE_H
#define CUWIDTH_OPT_TUNE_MERGE_H

#include "opt/tune/chains.h"

// The body may have been edited. `positions` tells where in it each statement of the chains' form now stands.
PtxBody merge_chains(Arena *arena, PtxBody body, const Chains *chains, const uint32_t *positions);

#endif
