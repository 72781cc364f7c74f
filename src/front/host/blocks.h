// Reads a function's basic blocks, with their phis and the edges between them.
#ifndef CUWIDTH_FRONT_HOST_BLOCKS_H
#define CUWIDTH_FRONT_HOST_BLOCKS_H

#include "front/host/variables.h"

// Returns false if it is not known where some block leads, as with a computed goto.
bool dump_read_blocks(DumpScope *scope, Bytes text);

#endif
