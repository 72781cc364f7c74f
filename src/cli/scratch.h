// Keeps a run's temporary files in one folder. If the run is interrupted, that is removed, and its children are ended.
// The folder becomes $TMPDIR, so it takes in the compilers' files too.
#ifndef CUWIDTH_CLI_SCRATCH_H
#define CUWIDTH_CLI_SCRATCH_H

#include "base/arena.h"

typedef struct Scratch Scratch;

// Points $TMPDIR at a new folder. Call it before any thread starts. Returns NULL if there is nowhere to write, which is
// an error only for what then needs to.
Scratch *scratch_begin(Arena *arena);
// What $TMPDIR was before.
const char *scratch_parent(const Scratch *scratch);
void scratch_end(Scratch *scratch);

// Says that memory has run out, cleans up and exits.
_Noreturn void arena_last_resort(void);

#endif
