// Counts as people read them.
#ifndef CUWIDTH_BASE_GROUPED_H
#define CUWIDTH_BASE_GROUPED_H

#include "base/arena.h"
#include "base/wide.h"

// "524,289"
const char *grouped_text(Arena *arena, Wide count);

#endif
