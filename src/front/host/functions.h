// Lists a dump's functions, with what each calls and refers to. It reads each line once and builds no statements,
// since most of a unit is its headers' inline functions, which no one will ask for.
#ifndef CUWIDTH_FRONT_HOST_FUNCTIONS_H
#define CUWIDTH_FRONT_HOST_FUNCTIONS_H

#include "front/host/dwarf_index.h"
#include "front/host/lines.h"
#include "front/host/symbols.h"

#define DUMP_BLOCK_MARK ";;   basic block "

typedef struct GimpleText {
    uint32_t number;    // of the function's declaration
    Bytes head, blocks; // the first has the signature and the declarations
    bool is_parsed;
    const GimpleBody *body;
} GimpleText;

typedef struct {
    Arena *arena;
    ObjectSymbols symbols;
    DwarfIndex dwarf;
    DumpFiles files;
    LIST(GimpleFunction) functions;
    NameTable *by_symbol; // with aliases
} DumpIndex;

// `arena`, `symbols` and `dwarf` are set already.
bool dump_list_functions(DumpIndex *index, Bytes dump, Error *error);
// The dump prints a function's address just as it prints a variable's value.
bool dump_is_function(const DumpIndex *index, Bytes symbol);

#endif
