// Opens a file's DWARF, and reads the attributes of its entries.
#ifndef CUWIDTH_FRONT_DWARF_ENTRY_H
#define CUWIDTH_FRONT_DWARF_ENTRY_H

#include <elfutils/libdwfl.h>

#include "base/file.h"

// libdwfl applies an object file's relocations, which libdw alone does not. These return NULL if the file cannot be
// read, and else a session for dwfl_end.
Dwfl *entries_of_file(const char *path);
Dwfl *entries_of_object(Bytes object);

// These follow DW_AT_specification and DW_AT_abstract_origin.
const char *entry_string(Dwarf_Die *entry, unsigned attribute);
uint64_t entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t otherwise);
bool entry_type(Dwarf_Die *entry, Dwarf_Die *type);

// Of one of an array's dimensions; 0 if it is not known.
uint64_t entry_length(Dwarf_Die *subrange);

#define FOR_EACH_CHILD(child, parent)                                                                                  \
    for (int status_ = dwarf_child(parent, &(child)); status_ == 0; status_ = dwarf_siblingof(&(child), &(child)))

#endif
