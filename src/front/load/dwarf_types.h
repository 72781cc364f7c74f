// Turns DWARF's types into SourceTypes, as nvcc, clang and gcc describe them.
// Each type is read once, from a work list, so a struct that points to itself needs no recursion.
#ifndef CUWIDTH_FRONT_LOAD_DWARF_TYPES_H
#define CUWIDTH_FRONT_LOAD_DWARF_TYPES_H

#include "base/names.h"
#include "front/dwarf/entry.h"
#include "front/ptx/signature.h"

// Set its first two members, and zero the rest.
typedef struct {
    Arena *arena;
    bool has_unsigned_char; // whatever DWARF says of a plain `char`
    LIST(struct FoundType *) found;
    NameTable *by_address; // of the entry
    uint32_t read_count;   // the rest of those found are still empty
} TypeReader;

// The type of a parameter or another entry, with all that it reaches. Never NULL.
const SourceType *type_reader_read(TypeReader *reader, Dwarf_Die *owner);

#endif
