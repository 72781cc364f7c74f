// Puts a kernel's bodies together: each test with its fast body, then the original.
#ifndef CUWIDTH_OPT_TUNE_COMPOSE_H
#define CUWIDTH_OPT_TUNE_COMPOSE_H

#include "opt/tune/fusing.h"
#include "opt/tune/plan.h"

// Returns why the body cannot stand twice in its kernel, or NULL.
const char *compose_obstacle(PtxBody body);
PtxBody compose(Arena *arena, const Fusing *fusing, FastBodies bodies);

#endif
