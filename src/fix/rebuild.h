// Has the user's Python compile recorded Triton builds again, from the copies of their sources in a mirror.
#ifndef CUWIDTH_FIX_REBUILD_H
#define CUWIDTH_FIX_REBUILD_H

#include "front/load/load.h"

// Points each unit of PTX at its new build, which lies in `output`, or makes it unreadable if that does not compile.
// Fails if nothing can be compiled, as without Triton, or if a source has changed since it was recorded.
bool rebuild_units(Arena *arena, const char *mirror_root, const char *output, UnitList units, Error *error);

#endif
