// The initial value of a variable, as named scalars: DWARF has their layout, and the object has their bytes.
#ifndef CUWIDTH_FRONT_HOST_GLOBALS_H
#define CUWIDTH_FRONT_HOST_GLOBALS_H

#include "front/host/dwarf_index.h"
#include "front/host/symbols.h"

// As gimple_global.
const GimpleGlobal *global_read(Arena *arena, const ObjectSymbols *symbols, const DwarfIndex *dwarf, Bytes symbol);

#endif
