// Decides what fast bodies a kernel gets: for each, the conditions on the launch, and the chains that it merges. The
// choice rests on an estimate of instructions, and a wrong one only costs speed.
#ifndef CUWIDTH_OPT_TUNE_PLAN_H
#define CUWIDTH_OPT_TUNE_PLAN_H

#include "opt/tune/chains.h"
#include "opt/tune/tune.h"

typedef struct {
    Ranges ranges; // under the conditions
    Conditions conditions;
    Chains chains;
    StringList expected; // the texts of the expectations that it uses
    double cost;         // with its test, by estimate_cost
    double saving;       // as a share of the original's cost
} BodyPlan;

// The first may count on expected values and on aligned strides; the second then serves launches that lack those.
typedef struct {
    BodyPlan items[2];
    uint32_t count; // 0 if there is too little to gain
} BodyPlans;

// With `ignores_variables`, accesses to `__device__` variables are not merged.
BodyPlans plans_make(Arena *arena, KernelForm *form, const TuneOptions *options, bool ignores_variables);

#endif
