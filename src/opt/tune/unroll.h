// Unrolls the short loops of a fixed length with which compilers copy records, so that their accesses can be merged.
#ifndef CUWIDTH_OPT_TUNE_UNROLL_H
#define CUWIDTH_OPT_TUNE_UNROLL_H

#include "opt/tune/form.h"

// Returns false if the kernel has no such loop.
bool unroll_copies(Arena *arena, KernelForm *form, PtxBody *unrolled);

#endif
