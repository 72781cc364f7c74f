// Makes one access of each run of neighbours: a load where its first member was, or a store where its last was.
#ifndef CUWIDTH_OPT_MERGE_H
#define CUWIDTH_OPT_MERGE_H

#include "opt/editor.h"
#include "opt/neighbours.h"

// The body is the kernel's, as parsed. It keeps its meaning as long as each run's buffer starts on a multiple of the
// run's size and does not overlap a rival; making sure of that is the caller's business.
// Returns false, and leaves the body alone, if no run could be merged.
bool merge_runs(Arena *arena, PtxBody *body, RunList runs);
// Whether an access has operands that can be taken from a run's words, or put into them.
bool merge_can_take(const Registers *registers, const PtxInstruction *access, bool is_store, Type type, unsigned bytes);

#endif
