// Compiles a reproducer's text as its reader will: with nvcc, far from the project, and with only the flags it names.
#ifndef CUWIDTH_REPRO_COMPILE_H
#define CUWIDTH_REPRO_COMPILE_H

#include "base/file.h"
#include "base/strings.h"

bool reproducer_builds(Arena *arena, const char *text, StringList flags, Error *error);
// Quicker, since it leaves out the host's pass.
bool reproducer_ptx(Arena *arena, const char *text, StringList flags, Bytes *ptx, Error *error);

#endif
