// What a load from shared or local memory can read, by the kernel's own stores. It is the one value that a block
// broadcasts there, or what the earlier steps of a scan stored, or else any value that satisfies a candidate invariant.
#ifndef CUWIDTH_CHECK_PROVE_PRIVATE_MEMORY_H
#define CUWIDTH_CHECK_PROVE_PRIVATE_MEMORY_H

#include "check/prove/symbolic.h"

void private_note_store(Symbolic *symbolic, uint32_t store);
Polynomial private_load(Symbolic *symbolic, uint32_t load);

// These check what private_load assumed, once every value has been evaluated.
bool private_reads_only(Symbolic *symbolic, const Value *load, const Value *store);
// The invariant, widened to admit all that the load may read.
Invariant private_check_load(Symbolic *symbolic, const Value *load, Invariant invariant);

#endif
