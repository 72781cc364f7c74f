// Reads the types that declarations and casts spell.
#include "front/source/reader.h"

static const struct {
    const char *name;
    uint8_t bits;
    bool is_unsigned;
} INTEGER_TYPES[] = {
    {"int", 32, false},     {"signed", 32, false},    {"long", 64, false},     {"short", 16, false},
    {"char", 8, false},     {"int8_t", 8, false},     {"int16_t", 16, false},  {"int32_t", 32, false},
    {"int64_t", 64, false}, {"ptrdiff_t", 64, false}, {"intptr_t", 64, false}, {"ssize_t", 64, false},
    {"unsigned", 32, true}, {"uint", 32, true},       {"ushort", 16, true},    {"ulong", 64, true},
    {"uint8_t", 8, true},   {"uint16_t", 16, true},   {"uint32_t", 32, true},  {"uint64_t", 64, true},
    {"size_t", 64, true},   {"uintptr_t", 64, true},  {"bool", 1, true},
};
static const char *const FLOAT_TYPES[] = {"float", "double", "half", "__half", "__nv_bfloat16", "nv_bfloat16", NULL};

// Those that combine, as in `unsigned long long int`.
static const char *const INTEGER_WORDS[] = {"unsigned", "signed", "long", "short", "int", "char", NULL};
static const char *const QUALIFIERS[] = {
    "const",           "volatile",     "constexpr",         "static",     "extern",     "register",
    "inline",          "mutable",      "typename",          "struct",     "enum",       "class",
    "explicit",        "friend",       "virtual",           "__shared__", "__device__", "__host__",
    "__global__",      "__constant__", "__managed__",       "__inline__", "__restrict", "__restrict__",
    "__forceinline__", "__noinline__", "__grid_constant__", NULL};
static const char *const ATTRIBUTES[] = {"__launch_bounds__", "__attribute__", "__align__", "alignas",
                                         "__cluster_dims__",  "__maxnreg__",   NULL};
static const char *const KEYWORDS[] = {"return", "if",    "else",  "for",      "while",    "do",      "switch",
                                       "case",   "break", "goto",  "continue", "sizeof",   "new",     "delete",
                                       "asm",    "using", "throw", "typedef",  "operator", "__asm__", NULL};

void type_table_add(Arena *arena, TypeTable *table, const char *name, CType type)
{
    uint32_t *slot = names_slot(arena, &table->names, name, strlen(name));
    if (*slot == NO_INDEX) {
        *slot = table->types.count;
        LIST_PUSH(arena, table->types, type);
    }
    CType *known = &table->types.items[*slot];
    if (known->kind != type.kind || known->bits != type.bits || known->pointers != type.pointers)
        *known = (CType){.kind = known->kind == type.kind && type.kind == TYPE_FLOAT ? TYPE_FLOAT : TYPE_UNKNOWN};
}

const CType *type_table_find(const TypeTable *table, const char *name)
{
    uint32_t index = names_find(table->names, name, strlen(name));
    return index == NO_INDEX ? NULL : &table->types.items[index];
}

bool type_of_name(const Reader *reader, const char *name, CType *type)
{
    for (size_t i = 0; i < COUNT_OF(INTEGER_TYPES); i++) {
        if (!string_equals(name, INTEGER_TYPES[i].name)) continue;
        *type = (CType){TYPE_INTEGER, INTEGER_TYPES[i].bits, .is_unsigned = INTEGER_TYPES[i].is_unsigned};
        return true;
    }
    if (string_is_among(name, FLOAT_TYPES)) {
        *type = (CType){.kind = TYPE_FLOAT};
        return true;
    }
    const CType *aliased = type_table_find(&reader->aliases, name);
    *type = aliased ? *aliased : (CType){.name = name};
    return aliased;
}

static void read_qualifiers(Reader *reader, CSymbol *symbol)
{
    const Tokens *tokens = reader->tokens;
    while (reader->at < reader->end) {
        const char *word = tokens_text(tokens, reader->at);
        symbol->is_constant |= string_equals(word, "constexpr");
        symbol->is_extern |= string_equals(word, "extern");
        if (string_is_among(word, ATTRIBUTES))
            reader->at = tokens_after(tokens, reader->at + 1);
        else if (string_is_among(word, QUALIFIERS) || (symbol->is_extern && *word == '"') ||
                 (*word == '[' && tokens_match(tokens, reader->at + 1, "[")))
            reader_skip(reader);
        else
            break;
    }
}

static CType read_integer_words(Reader *reader)
{
    CType type = {.kind = TYPE_INTEGER, .bits = 32}, part;
    for (; string_is_among(reader_text(reader), INTEGER_WORDS); reader->at++) {
        type_of_name(reader, reader_text(reader), &part);
        if (part.bits != 32) type.bits = part.bits;
        type.is_unsigned |= part.is_unsigned;
    }
    return type;
}

// Such as `std::int32_t`, or `Tile<T, 4>::Index`.
static bool read_type_name(Reader *reader, CType *type)
{
    const Tokens *tokens = reader->tokens;
    reader_takes(reader, "::");
    do {
        const char *word = tokens_text(tokens, reader->at);
        if (reader->at >= reader->end || !tokens_match_name(tokens, reader->at) || string_is_among(word, KEYWORDS) ||
            reader_find(reader, word))
            return false;
        type_of_name(reader, word, type);
        uint32_t after = tokens_after_angles(tokens, ++reader->at);
        if (string_equals(word, "decltype")) after = tokens_after(tokens, reader->at);
        if (after != NO_INDEX) reader->at = after;
    } while (reader_takes(reader, "::"));
    return reader->at <= reader->end;
}

// A macro such as `DEVICE_INLINE`, which stands before a type and a name.
static bool sees_qualifying_macro(const Reader *reader)
{
    const Tokens *tokens = reader->tokens;
    const char *word = tokens_text(tokens, reader->at), *next = tokens_text(tokens, reader->at + 1);
    CType type;
    return tokens_match_name(tokens, reader->at) && !strpbrk(word, LOWER_CASE_LETTERS) &&
           !type_of_name(reader, word, &type) &&
           (type_of_name(reader, next, &type) || string_equals(next, "void") || string_equals(next, "static"));
}

bool read_specifiers(Reader *reader, CSymbol *symbol)
{
    const SourceToken *tokens = reader->tokens->list.items;
    uint32_t start = reader->at;
    for (read_qualifiers(reader, symbol); sees_qualifying_macro(reader); read_qualifiers(reader, symbol)) reader->at++;
    uint32_t first = reader->at;
    if (string_is_among(reader_text(reader), INTEGER_WORDS)) {
        symbol->type = read_integer_words(reader);
    } else if (!read_type_name(reader, &symbol->type)) {
        reader->at = start;
        return false;
    }
    symbol->is_auto = string_equals(tokens[first].text, "auto");
    symbol->spelling = (Span){tokens[first].start, tokens[reader->at - 1].end};
    read_qualifiers(reader, symbol);
    if (reader->at > reader->end) reader->at = reader->end;
    symbol->prefix = (Span){tokens[start].start, tokens[reader->at - 1].end};
    return true;
}

void read_declarator(Reader *reader, CSymbol *symbol)
{
    for (;; read_qualifiers(reader, symbol)) {
        if (reader_takes(reader, "*"))
            symbol->type.pointers++;
        else if (reader_takes(reader, "&") || reader_takes(reader, "&&"))
            symbol->is_reference = true;
        else
            break;
    }
    bool is_named = reader->at < reader->end && tokens_match_name(reader->tokens, reader->at);
    symbol->name = is_named ? tokens_text(reader->tokens, reader->at++) : "";
    symbol->is_array = is_named && !symbol->type.pointers && reader_sees(reader, "[");
    for (; is_named && reader_sees(reader, "["); reader_skip(reader)) symbol->type.pointers++;
}

// Aliases are kept without their scopes, so a name that is also some template's parameter is of unknown type.
void read_aliases(Reader *reader)
{
    const Tokens *tokens = reader->tokens;
    reader->end = tokens->list.count;
    for (uint32_t at = 0; at < tokens->list.count; at++) {
        const char *name = tokens_text(tokens, at + 1);
        bool is_using = tokens_match(tokens, at, "using") && tokens_match(tokens, at + 2, "=");
        if ((tokens_match(tokens, at, "typename") || tokens_match(tokens, at, "class")) &&
            tokens_match_any(tokens, at + 2, ",>="))
            type_table_add(reader->arena, &reader->aliases, name, (CType){.name = name});
        if (!is_using && !tokens_match(tokens, at, "typedef")) continue;
        CSymbol alias = {0};
        reader->at = at + (is_using ? 3 : 1);
        if (!read_specifiers(reader, &alias)) continue;
        read_declarator(reader, &alias);
        if (reader_sees(reader, ";"))
            type_table_add(reader->arena, &reader->aliases, is_using ? name : alias.name, alias.type);
    }
}
