// The checker's passes over the SSA form. They make a -G build read like an optimised one, undo what compilers do to
// 64-bit values, and drop what no address depends on. They keep what the programmer meant, and not always the machine's
// bits, so no rewrite may be based on their result. Each leaves the form tidy, unless it says otherwise.
#ifndef CUWIDTH_CHECK_LOWER_LOWER_H
#define CUWIDTH_CHECK_LOWER_LOWER_H

#include "ir/ssa/ssa.h"

// Gives constants their signs back, and a place in memory one address. It must come before ssa_promote_variables, while
// each constant still has a single user, and leaves tidying to that.
void ssa_abstract(Ssa *ssa);
void ssa_simplify(Ssa *ssa);
void ssa_promote_frames(Ssa *ssa);
void ssa_undo_idioms(Ssa *ssa);
// Withholds the proof if a generic pointer into shared memory is cut short. A part of ssa_undo_idioms.
void ssa_follow_generic_pointers(Ssa *ssa);
// Lets wrap the narrowings that take a field. A part of ssa_undo_idioms.
void ssa_mark_fields(Ssa *ssa);
// Keeps only the roots and what they need. A load needs each store whose access has the same class, unless that is
// NO_INDEX. Both arrays have an entry for each value.
void ssa_slice(Ssa *ssa, const bool *is_root, const uint32_t *memory_class, uint32_t class_count);
void ssa_hoist_invariants(Ssa *ssa);
// Returns whether it found any loop to write out.
bool ssa_unroll_loops(Ssa *ssa);

// Whether it moves its first argument into the upper half of 64 bits, to narrow it.
bool value_raises(const Ssa *ssa, const Value *value);

#endif
