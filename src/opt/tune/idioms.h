// Finds the divisions again that a compiler has spelt out, since only as divisions do they have useful ranges.
#ifndef CUWIDTH_OPT_TUNE_IDIOMS_H
#define CUWIDTH_OPT_TUNE_IDIOMS_H

#include "opt/tune/nodes.h"

// The quotient by a constant that a node computes with a multiplication and shifts, or else the node itself.
uint32_t idiom_constant_division(Nodes *nodes, uint32_t node);

// nvcc skips a 64-bit division if both operands fit in 32 bits. Given the value `wide` of the general path, `narrow` of
// the short cut, and the comparison that takes the short cut if it is `holds`, this returns their common meaning; or
// NO_INDEX if they are no such thing.
uint32_t idiom_bypassed_division(Nodes *nodes, uint32_t wide, uint32_t narrow, uint32_t comparison, bool holds);

#endif
