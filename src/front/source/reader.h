// The state of parsing C++, shared by the files behind tree.h. outline.c finds the functions, body.c parses each,
// type_names.c parses the types that they spell, and types.c then infers a type for each expression.
#ifndef CUWIDTH_FRONT_SOURCE_READER_H
#define CUWIDTH_FRONT_SOURCE_READER_H

#include "front/source/tree.h"

// From names to types. A name that is given two types has an unknown one.
typedef struct {
    NameTable *names;
    LIST(CType) types;
} TypeTable;

// Where a routine's parts are among its tokens.
typedef struct {
    const Tokens *tokens;
    uint32_t parameters, body, end; // `parameters` is NO_INDEX for a macro that has none
} RoutineTokens;

typedef struct {
    Arena *arena;
    const SyntaxFile *files;
    Syntax syntax;
    LIST(RoutineTokens) layouts; // one for each routine
    TypeTable aliases;
    TypeTable outer;      // variables outside functions, and members as "Struct.member"
    NameTable *callables; // gives the latest routine of a name
    bool is_python;
    uint32_t file;
    const Tokens *tokens;
    uint32_t at, end;
    uint32_t depth, operators; // of the statement that is being read
    Routine *routine;
    CSymbol *result; // that `return` gives a value to
    LIST(CSymbol *) scope;
} Reader;

// The next token, or "" at the end.
static inline const char *reader_text(const Reader *reader)
{
    return reader->at < reader->end ? tokens_text(reader->tokens, reader->at) : "";
}

static inline bool reader_sees(const Reader *reader, const char *text)
{
    return string_equals(reader_text(reader), text);
}

static inline bool reader_takes(Reader *reader, const char *text)
{
    bool is_there = reader_sees(reader, text);
    reader->at += is_there;
    return is_there;
}

// Passes over a token, or a whole bracket.
static inline void reader_skip(Reader *reader)
{
    reader->at = tokens_after(reader->tokens, reader->at);
}

// The innermost variable of that name in scope, or NULL.
static inline CSymbol *reader_find(const Reader *reader, const char *name)
{
    for (uint32_t i = reader->scope.count; i--;)
        if (string_equals(reader->scope.items[i]->name, name)) return reader->scope.items[i];
    return NULL;
}

// type_names.c
void type_table_add(Arena *arena, TypeTable *table, const char *name, CType type);
const CType *type_table_find(const TypeTable *table, const char *name);
// Whether it is a built-in type or an alias.
bool type_of_name(const Reader *reader, const char *name, CType *type);
// Reads such as `static const unsigned int` into the symbol. It moves on only if it returns true.
bool read_specifiers(Reader *reader, CSymbol *symbol);
// Reads such as `*const name[4]`. The name may be missing.
void read_declarator(Reader *reader, CSymbol *symbol);
void read_aliases(Reader *reader);

// body.c
// The node's text runs from a token to the last one that was read.
Node *reader_add_node(Reader *reader, NodeKind kind, const char *text, uint32_t first_token, Node *operands);
CSymbol *reader_declare(Reader *reader, CSymbol symbol);
// Declares those inside the bracket that starts here.
void read_parameters(Reader *reader, bool are_own);
// Up to `end`, in a scope of their own.
void read_statements(Reader *reader, uint32_t end);

// types.c
void infer_types(Reader *reader);

#endif
