// The test that picks a body. It reads only what is the same in every thread, so all threads of a launch go one way.
#ifndef CUWIDTH_OPT_TUNE_LAUNCH_TEST_H
#define CUWIDTH_OPT_TUNE_LAUNCH_TEST_H

#include "base/strings.h"
#include "opt/tune/conditions.h"
#include "opt/tune/form.h"

// A scope that jumps to the label unless all the conditions hold.
PtxBody launch_test_build(Arena *arena, const KernelForm *form, Conditions conditions, const char *otherwise);
// In the units of estimate_cost.
double launch_test_cost(const Numbering *values, Conditions conditions);
StringList launch_test_words(Arena *arena, const KernelForm *form, Conditions conditions);

#endif
