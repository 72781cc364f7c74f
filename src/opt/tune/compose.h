// Puts a kernel's bodies together: each test with its fast body, then the original. A test that fails jumps to the
// label before the next test, or before the original.
#ifndef CUWIDTH_OPT_TUNE_COMPOSE_H
#define CUWIDTH_OPT_TUNE_COMPOSE_H

#include "opt/tune/fusing.h"

typedef struct {
    PtxBody test, body;
    bool serves_all; // its test asks for nothing
} FastBody;

typedef struct {
    FastBody items[2];
    uint32_t count;
} FastBodies;

// Returns why the body cannot stand twice in its kernel, or NULL.
const char *compose_obstacle(PtxBody body);
// The label that follows that one of so many fast bodies.
const char *compose_label(Arena *arena, uint32_t body, uint32_t count);
PtxBody compose(Arena *arena, const Fusing *fusing, FastBodies bodies);

#endif
