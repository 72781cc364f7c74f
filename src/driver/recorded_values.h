// Takes `tune`'s expectations from recorded launches: the integers that a kernel was always given.
#ifndef CUWIDTH_DRIVER_RECORDED_VALUES_H
#define CUWIDTH_DRIVER_RECORDED_VALUES_H

#include "driver/subject.h"
#include "opt/tune/tune.h"

// Adds to those that the options have, which win. Fails if the launches of one of the kernels are of another build.
bool expect_recorded_values(Arena *arena, const Subject *subject, TuneOptions *options, Error *error);

#endif
