// Writes the search's choice out as a launch that is complete in itself, and has replay confirm it.
#ifndef CUWIDTH_CHECK_WITNESS_WITNESS_H
#define CUWIDTH_CHECK_WITNESS_WITNESS_H

#include "check/result/result.h"
#include "check/search/search.h"

// Returns false unless replay shows that the site makes the thread treat memory differently, in a buffer that the
// grid covers. The launch and the effect go into `arena`.
bool witness_confirm(Arena *arena, Search *search, uint32_t site, Launch *launch, Effect *effect);

#endif
