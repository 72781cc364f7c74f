// Gives a body's open types what DWARF declares for its variables, and for the fields, symbols and calls that it uses.
#ifndef CUWIDTH_FRONT_HOST_DECLARED_TYPES_H
#define CUWIDTH_FRONT_HOST_DECLARED_TYPES_H

#include "front/host/variables.h"

typedef struct {
    const char *name;
    uint64_t position;
    Dwarf_Die entry;
} DeclaredLocal;

typedef LIST(DeclaredLocal) DeclaredLocals;

// Orders the places in a file.
static inline uint64_t source_position(uint64_t line, uint64_t column)
{
    return line << 32 | column;
}

// Returns the function's parameters and local variables.
DeclaredLocals declared_types_apply(DumpScope *scope, const char *symbol);
// Sets `is_overlaid` in the fields of each union whose entry is known by now.
void declared_types_mark_unions(const DumpScope *scope);
// Closes an open type with the width, sign and size of another, if that is of a kind that it can have.
bool dump_type_close(DumpType *open, const GimpleType *shape);

#endif
