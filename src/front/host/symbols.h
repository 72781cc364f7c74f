// The symbols of a host object file, with the bytes and the pointers that its variables start with.
#ifndef CUWIDTH_FRONT_HOST_SYMBOLS_H
#define CUWIDTH_FRONT_HOST_SYMBOLS_H

#include "base/names.h"
#include "front/host/gimple.h"

typedef struct {
    uint64_t section, offset;
} ObjectPlace;

// A function or a variable that the object defines.
typedef struct {
    const char *name;
    ObjectPlace place;
    uint32_t first_alias; // the first symbol at this place, which may be this one
    GimpleLinkage linkage;
    bool is_function, is_constant;
    bool is_in_data; // set in the first alias
    Bytes contents;  // of a variable; the data is NULL if it is all zeros
} ObjectSymbol;

typedef struct {
    LIST(ObjectSymbol) all;
    NameTable *by_name, *by_place;
    NameTable *pointers; // from their places to `targets`
    StringList targets;  // NULL for one that is not the start of a symbol
} ObjectSymbols;

bool object_symbols_read(Arena *arena, Bytes object, ObjectSymbols *symbols, Error *error);
// NULL unless the object defines it.
const ObjectSymbol *object_symbol(const ObjectSymbols *symbols, Bytes name);
// Whether the linker puts an address there. If so, sets `target`.
bool object_pointer_at(const ObjectSymbols *symbols, ObjectPlace place, const char **target);

#endif
