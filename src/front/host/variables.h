// A function's signature and declarations, and the variables that its statements name.
#ifndef CUWIDTH_FRONT_HOST_VARIABLES_H
#define CUWIDTH_FRONT_HOST_VARIABLES_H

#include "front/host/functions.h"
#include "front/host/types.h"

typedef struct {
    const char *name;     // as in the source, or ""
    const char *spelling; // of the type
    DumpType *type;
    uint32_t variable; // NO_INDEX until it is used
    uint32_t namesake; // the previous declaration of that name, or NO_INDEX
} DumpDeclaration;

// An SSA name such as `i_7`, which does not say which of a function's several `i` it is.
typedef struct {
    uint32_t variable, last_declaration;
} DumpHomonym;

typedef struct {
    DumpIndex *index;
    Arena *arena, *scratch;
    GimpleBody *body;
    DumpTypes types;
    DumpType *result_type;
    LIST(DumpDeclaration) declarations; // the parameters first
    NameTable *by_word, *by_name;       // to declarations
    NameTable *ssa_names;               // to variables
    LIST(DumpHomonym) homonyms;
} DumpScope;

// Returns false if there is no signature.
bool dump_scope_declare(DumpScope *scope, const GimpleText *text);
// A function that returns a struct returns this SSA name, which is thus the address of the caller's memory.
void dump_scope_name_result(DumpScope *scope, Bytes name);

// These return an index in the body's variables. The first gives NO_INDEX for a symbol.
uint32_t dump_scope_declared(DumpScope *scope, DumpWord word);
uint32_t dump_scope_ssa_name(DumpScope *scope, Bytes name, bool is_initial);
uint32_t dump_scope_result(DumpScope *scope);

#endif
