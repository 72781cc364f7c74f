// Reads the types that one function's text spells. The dump gives a typedef, an enum or a struct only by its name, so
// such a type stays open until inference.h has found its width or size.
#ifndef CUWIDTH_FRONT_HOST_TYPES_H
#define CUWIDTH_FRONT_HOST_TYPES_H

#include "front/host/dwarf_index.h"

// Every GimpleType of a body is the first member of one of these.
typedef struct DumpType {
    GimpleType type;
    bool is_open;
    bool may_be_pointer;          // while open: it is that of an SSA name with several declarations
    uint64_t length;              // of an array, or 0
    struct DumpType *unqualified; // itself, unless it is const
    Dwarf_Die entry;              // of a struct; its `addr` is NULL until it is known
} DumpType;

typedef struct {
    Arena *arena, *scratch;
    const DwarfIndex *dwarf;
    LIST(DumpType *) all; // each after its target
    NameTable *by_name;
} DumpTypes;

// Reads as much as is a type.
DumpType *dump_type_take(DumpTypes *types, const char **at);
// Reads a type that is all of the text.
DumpType *dump_type_read(DumpTypes *types, const char *text);
// Reads dimensions such as `[2][3]`, if there are any.
DumpType *dump_type_take_dimensions(DumpTypes *types, DumpType *element, const char **at);

DumpType *dump_type_new(DumpTypes *types, GimpleType type);
DumpType *dump_type_pointer(DumpTypes *types, DumpType *target, bool is_reference);

static inline DumpType *dump_type_of(const GimpleType *type)
{
    return type ? ((const DumpType *)type)->unqualified : NULL;
}

#endif
