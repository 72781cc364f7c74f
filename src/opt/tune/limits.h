// Chooses the limits that a launch must keep: few, since each is tested in every thread, and generous, since a launch
// beyond one gains nothing. Nothing here bears on soundness, but for the ceilings: the ranges prove what follows.
#ifndef CUWIDTH_OPT_TUNE_LIMITS_H
#define CUWIDTH_OPT_TUNE_LIMITS_H

#include "opt/tune/conditions.h"
#include "opt/tune/ranges.h"

// A uniform value that may be worth limiting.
typedef struct {
    uint32_t subject;
    bool is_divisor;
    IndexList below;  // values whose ceiling it is
    Conditions needs; // for that to be so
} Limit;

typedef LIST(Limit) Limits;

// It adds values, so call it before making ranges.
Limits limits_find(Arena *arena, KernelForm *form);

// Adds the best limits to the conditions, and solves the ranges for all of those. If no choice can cost less than
// `bar`, it stops early and chooses none. Returns false if the ranges do not settle.
bool limits_choose(Arena *arena, Limits limits, Ranges *ranges, double bar, Conditions *conditions);

#endif
