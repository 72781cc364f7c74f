// What keeps a function from being rewritten. The rewrites take an instruction's first operand for its only result, and
// copy directives without reading them. Neither need hold for what a newer toolkit adds.
#ifndef CUWIDTH_OPT_OBSTACLE_H
#define CUWIDTH_OPT_OBSTACLE_H

#include "ir/code/code.h"

// Names the first such instruction or directive of a defined function or its module, or returns NULL.
const char *rewriting_obstacle(Arena *arena, const PtxModule *module, const Function *function);

#endif
