// A unit with several targets yields a module for each. A kernel whose code an earlier one had is not checked again,
// and one that is checked again is reported only for what is new.
#ifndef CUWIDTH_DRIVER_TARGETS_H
#define CUWIDTH_DRIVER_TARGETS_H

#include "driver/subject.h"

// What the earlier modules of a unit held. A zeroed one is empty.
typedef struct {
    Arena arena;
    NameTable *steps;         // from a kernel, and from each version of its code, to the step at which it first came
    LIST(StringList) targets; // for each step, the targets that its check stands for
} TargetPlan;

// Returns the step by which each kernel is given to a shard, which is the same for all of its targets; or NO_INDEX for
// one that needs no check.
const uint32_t *targets_plan(Arena *arena, const Subject *subject, uint32_t first_step, TargetPlan *plan);

// Gives each entry the targets that its check stands for, once all of the unit's modules are planned.
void targets_attach(Arena *arena, EntryList entries, const TargetPlan *plan);

// Removes from a unit's sorted entries what repeats an earlier target's. A kernel with several targets lists them, and
// each of its findings those that have it, which a baseline goes by.
void targets_merge(Arena *arena, EntryList entries);

#endif
