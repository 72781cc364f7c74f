// Which of a build's sources may define or use a name, told from their text alone, so that only those need compiling.
// It errs toward too many. It keeps a hash for each name in a file, and none of the text.
#ifndef CUWIDTH_FRONT_LOAD_MENTIONS_H
#define CUWIDTH_FRONT_LOAD_MENTIONS_H

#include "front/load/load.h"

typedef struct Mentions Mentions;

// Reads the members, and the headers that they include, apart from those of the system and of installed packages.
const Mentions *mentions_read(Arena *arena, const UnitGroup *group);

// Both return positions among the group's members, in order. Threads may ask at once.
// `scope` is the class or namespace around the name, or "". A void function in a source with kernels is left out. It is
// most likely a launcher, whose own check reads its callers, and a dispatcher would else need the whole build.
IndexList mentions_definers(Arena *arena, const Mentions *mentions, const char *name, const char *scope);
// Those that have the name, or include a header that does more than declare it.
IndexList mentions_users(Arena *arena, const Mentions *mentions, const char *name);

#endif
