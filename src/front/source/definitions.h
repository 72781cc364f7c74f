// The kernels that a source defines, whether or not the compiler made code of them. A template that nothing
// instantiates has no code, and the user must be told that it was not checked.
#ifndef CUWIDTH_FRONT_SOURCE_DEFINITIONS_H
#define CUWIDTH_FRONT_SOURCE_DEFINITIONS_H

#include "front/source/preprocessed.h"

typedef struct {
    const char *name; // without namespace or template arguments
    const char *file;
    uint32_t line;
} Definition;

typedef LIST(Definition) DefinitionList;

DefinitionList definitions_find(Arena *arena, const Preprocessed *preprocessed);

#endif
