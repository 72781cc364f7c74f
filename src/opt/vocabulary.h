// The PTX that the rewrites know. They take an instruction's first operand for its only result, and copy directives
// without reading them. Neither need hold for a form that a newer toolkit adds: `tcgen05.ld.red` also writes its
// second.
#ifndef CUWIDTH_OPT_VOCABULARY_H
#define CUWIDTH_OPT_VOCABULARY_H

#include "front/ptx/body.h"

// Names the first instruction, operand or directive that is not known, in the body or among the directives of its
// function and its module. Returns NULL if the function may be rewritten.
const char *vocabulary_obstacle(Arena *arena, const PtxModule *module, const PtxFunction *function, PtxBody body);

#endif
