// Runs independent jobs on several threads.
// Each thread has an arena of its own, so a job needs no lock to allocate.
#ifndef CUWIDTH_BASE_PARALLEL_H
#define CUWIDTH_BASE_PARALLEL_H

#include "base/arena.h"
#include "base/error.h"

// What it allocates in the arena lives as long as the arena that parallel_for was given.
typedef bool ParallelJob(Arena *arena, void *context, uint32_t index, Error *error);

// Runs every job. The error is that of the first, by index, that failed.
bool parallel_for(Arena *arena, uint32_t count, uint32_t threads, ParallelJob *job, void *context, Error *error);

#endif
