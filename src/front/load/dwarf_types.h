// Turns DWARF's types into SourceTypes, as nvcc, clang and gcc describe them.
// Each type is read once, from a work list, so a struct that points to itself needs no recursion.
#ifndef CUWIDTH_FRONT_LOAD_DWARF_TYPES_H
#define CUWIDTH_FRONT_LOAD_DWARF_TYPES_H

#include <elfutils/libdw.h>

#include "base/names.h"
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

// These follow DW_AT_specification and DW_AT_abstract_origin.
const char *entry_string(Dwarf_Die *entry, unsigned attribute);
bool entry_type(Dwarf_Die *entry, Dwarf_Die *type);

#define FOR_EACH_CHILD(child, parent)                                                                                  \
    for (int status_ = dwarf_child(parent, &(child)); status_ == 0; status_ = dwarf_siblingof(&(child), &(child)))

#endif
