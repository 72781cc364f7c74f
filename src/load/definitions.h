// The kernels that a source defines, whether or not the compiler made code of them.
#ifndef CUWIDTH_LOAD_DEFINITIONS_H
#define CUWIDTH_LOAD_DEFINITIONS_H

#include "load/load.h"
#include "toolkit/preprocessed.h"

DefinitionList definitions_find(Arena *arena, const Preprocessed *preprocessed);

#endif
