// Suggests an assumption that the host could promise, under which a value would fit. For `row * n + column` it is
// `rows * n <= 2147483647`.
#ifndef CUWIDTH_CHECK_PROVE_SUGGEST_H
#define CUWIDTH_CHECK_PROVE_SUGGEST_H

#include "check/prove/obligations.h"

// Bounds the obligation's value by the parameters and the launch's shape, and asks that this bound be within `limit`.
// Returns NULL if it has no such bound, or if the obligation is NULL.
const char *suggest_assumption(Arena *arena, Symbolic *symbolic, const Obligation *obligation, Wide limit);
// The same for all that are not proved, or NULL. Only a check under the result can tell that it is enough.
const char *suggest_for_undecided(Arena *arena, const Obligations *all);

#endif
