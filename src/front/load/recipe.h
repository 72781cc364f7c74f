// The recipe that the recorder leaves beside a Triton build, from which python/cuwidth/rebuild compiles it again.
// Only the places of the build's functions are read here.
#ifndef CUWIDTH_FRONT_LOAD_RECIPE_H
#define CUWIDTH_FRONT_LOAD_RECIPE_H

#include "front/load/load.h"

typedef struct {
    const char *file;
    uint32_t line; // of its `def`
} RecipeFunction;

typedef LIST(RecipeFunction) RecipeFunctionList;

// The kernel and all that it calls outside Triton's library. None if the unit has no recipe that can be read.
RecipeFunctionList recipe_functions(Arena *arena, const Unit *unit);

#endif
