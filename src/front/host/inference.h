// Finds the widths and sizes behind the names of a body's types. It believes, in this order: DWARF's declarations;
// the statements, since GIMPLE mixes two types only in a cast; and the name alone, if it has one meaning in the unit.
#ifndef CUWIDTH_FRONT_HOST_INFERENCE_H
#define CUWIDTH_FRONT_HOST_INFERENCE_H

#include "front/host/variables.h"

// It uses nothing that was learnt from another body, so that the order in which they are read does not matter.
void dump_infer_types(DumpScope *scope, const char *symbol);

#endif
