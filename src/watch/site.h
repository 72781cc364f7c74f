// The call that the user would name as making this thread's launch: a line of C++ if its source is at hand, or else a
// line of Python, or else the library that called CUDA.
#ifndef CUWIDTH_WATCH_SITE_H
#define CUWIDTH_WATCH_SITE_H

#include "ir/code/code.h"

// Does all that needs the dynamic loader. Later, under a lock, that could wait for a constructor that launches a
// kernel.
void site_prepare(void);
// It takes microseconds, or milliseconds in a library that is new to it.
SourcePlace site_find(Arena *arena);

#endif
