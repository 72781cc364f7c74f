// A unit with several targets yields a module for each. A kernel whose code an earlier one had is not checked again,
// and one that is checked again is reported only for what is new.
#ifndef CUWIDTH_DRIVER_TARGETS_H
#define CUWIDTH_DRIVER_TARGETS_H

#include "driver/subject.h"

// Returns the step by which each kernel is given to a shard, which is the same for all of its targets; or NO_INDEX for
// one that needs no check. `seen` is an object that lasts from one of a unit's modules to the next.
const uint32_t *targets_plan(Arena *arena, const Subject *subject, uint32_t first_step, json_t *seen);

// Gives each entry the targets that its check stands for, once all of the unit's modules are planned.
void targets_attach(json_t *entries, const json_t *seen);

// Takes out of a unit's sorted entries what an earlier target has said. A kernel with several targets lists them in
// "targets", and each of its findings those that have it, which a baseline goes by.
void targets_merge(json_t *entries);

#endif
