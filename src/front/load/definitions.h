// The kernels that a source defines, whether or not the compiler made code of them.
#ifndef CUWIDTH_FRONT_LOAD_DEFINITIONS_H
#define CUWIDTH_FRONT_LOAD_DEFINITIONS_H

#include "front/load/load.h"
#include "front/toolkit/preprocessed.h"

DefinitionList definitions_find(Arena *arena, const Preprocessed *preprocessed);

#endif
