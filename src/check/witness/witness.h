// Writes the search's choice out as a Launch, with every argument and buffer, and has replay confirm it.
// All that replay learns from the analysis passes through here, in the launch and the ReplayRequest.
#ifndef CUWIDTH_CHECK_WITNESS_WITNESS_H
#define CUWIDTH_CHECK_WITNESS_WITNESS_H

#include "check/result/result.h"
#include "check/search/search.h"

// Returns false unless replay shows that the site makes the thread treat memory differently, in a buffer that the
// grid covers. The launch and the effect go into `arena`.
bool witness_confirm(Arena *arena, Search *search, uint32_t site, Launch *launch, Effect *effect);

#endif
