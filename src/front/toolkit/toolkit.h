// Finds and runs the CUDA toolkit's programs.
// Only nvcc and ptxas are sure to be in a toolkit, so nvdisasm may come from elsewhere.
#ifndef CUWIDTH_FRONT_TOOLKIT_TOOLKIT_H
#define CUWIDTH_FRONT_TOOLKIT_TOOLKIT_H

#include "base/process.h"

// The absolute path of "nvcc", "ptxas" or another of the toolkit's programs. $CUWIDTH_NVCC alone decides if it is set,
// but for nvdisasm, which many toolkits lack. Otherwise it looks on PATH, under $CUDA_HOME and $CUDA_PATH, and in
// `cuda` and `cuda-tools` beside this program. The error says how to install the toolkit.
const char *toolkit_find(Arena *arena, const char *program, Error *error);

// Runs one of them in `directory`, which may be NULL. If it fails, the error holds its messages.
bool toolkit_run(Arena *arena, const char *program, StringList arguments, const char *directory, Bytes *output,
                 Error *error);

#endif
