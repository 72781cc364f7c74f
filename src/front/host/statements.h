// Reads assignments, calls and comparisons.
#ifndef CUWIDTH_FRONT_HOST_STATEMENTS_H
#define CUWIDTH_FRONT_HOST_STATEMENTS_H

#include "front/host/variables.h"

// Adds to the block what the line does, which may be nothing.
void dump_read_statement(DumpScope *scope, const DumpLine *line, GimpleBlock *block);
// Reads `a`, or `a < b` or the like, into the statement's code and operands.
void dump_take_operation(DumpScope *scope, const char **at, GimpleStatement *statement);

#endif
