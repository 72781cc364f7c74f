// What an object's DWARF says of the symbols and the names of types in its dump. Only one thread may use it at a time.
#ifndef CUWIDTH_FRONT_HOST_DWARF_INDEX_H
#define CUWIDTH_FRONT_HOST_DWARF_INDEX_H

#include "base/names.h"
#include "front/dwarf/entry.h"
#include "front/host/gimple.h"

// What all the typedefs, enums or structs of one name have in common, in any scope and instance.
typedef struct {
    GimpleType shape;
    Dwarf_Die entry; // its `addr` is NULL if there are several
} NamedType;

typedef struct {
    Dwfl *session;
    LIST(Dwarf_Die) entries;
    NameTable *by_symbol;
    LIST(NamedType) types;
    NameTable *scalars, *aggregates; // by their bare names
    bool has_unsigned_char;
} DwarfIndex;

// It is empty for an object without DWARF.
void dwarf_index_open(Arena *arena, Bytes object, DwarfIndex *index);
void dwarf_index_close(DwarfIndex *index);

// A function or a variable that the unit defines or uses.
bool dwarf_index_symbol(const DwarfIndex *index, Bytes symbol, Dwarf_Die *entry);
// NULL if the types of that name differ in shape.
const NamedType *dwarf_index_type(const DwarfIndex *index, const char *name, bool is_aggregate);

// The type of an entry, without typedefs and qualifiers. False for void.
bool entry_plain_type(Dwarf_Die *entry, Dwarf_Die *type);
// The kind, width, sign and size of a plain type. It has no name and no target.
GimpleType entry_shape(Dwarf_Die *type);
bool shapes_agree(const GimpleType *a, const GimpleType *b);

#endif
