#include "repro/outermost.h"

typedef struct {
    Arena *arena;
    const char *code;
    Tokens tokens;
    DeclarationList all;
    NameTable *macros;
    NameTable *defining_macros;                 // whose calls are whole declarations, as with `DEFINE_KERNEL(relu)`
    NameTable *opening_macros, *closing_macros; // that leave a bracket open, or close one
} DeclarationReader;

static const char *const TYPE_WORDS[] = {"struct", "class", "union", "enum", NULL};
static const char *const DEVICE_WORDS[] = {"__device__", "__constant__", "__shared__", "__managed__", "constexpr",
                                           "typedef",    "using",        "namespace",  "concept",     NULL};
static const char *const ATTRIBUTES[] = {"alignas", "decltype", "noexcept", "requires", NULL};

// A name whose parentheses hold no parameters.
static bool is_attribute(const DeclarationReader *reader, uint32_t at)
{
    const char *name = tokens_text(&reader->tokens, at);
    return (string_after(name, "__") && string_ends_with(name, "__")) || string_is_among(name, ATTRIBUTES) ||
           names_has(reader->macros, name);
}

static uint32_t past_angles(const Tokens *tokens, uint32_t at)
{
    uint32_t after = tokens_after_angles(tokens, at);
    return after == NO_INDEX ? at : after;
}

static uint32_t past_template_heads(const Tokens *tokens, uint32_t at)
{
    while (tokens_match(tokens, at, "template") && past_angles(tokens, at + 1) > at + 1)
        at = past_angles(tokens, at + 1);
    return at;
}

// What comes before a declaration's body or initialiser.
typedef struct {
    uint32_t end;        // its last token
    uint32_t parameters; // their bracket, or NO_INDEX
    StringList names;
    bool is_type, is_enum, is_operator, is_kernel, is_device, is_constant;
} Head;

static void note_word(const DeclarationReader *reader, Head *head, const char *word)
{
    head->is_type |= string_is_among(word, TYPE_WORDS);
    head->is_enum |= string_equals(word, "enum");
    head->is_operator |= string_equals(word, "operator");
    head->is_kernel |= string_equals(word, "__global__");
    head->is_constant |= string_equals(word, "const");
    head->is_device |= string_is_among(word, DEVICE_WORDS) || names_has(reader->macros, word);
}

static void add_enumerators(const DeclarationReader *reader, Head *head, uint32_t brace)
{
    const Tokens *tokens = &reader->tokens;
    for (uint32_t at = brace + 1; at + 1 < tokens_after(tokens, brace); at = tokens_after(tokens, at))
        if (tokens_match_name(tokens, at) && tokens_match_any(tokens, at - 1, "{,"))
            STRINGS_ADD(reader->arena, head->names, tokens_text(tokens, at));
}

// A name is declared if one of `( = ; [ { , :` follows it, as in `int a[3], b = 1;` and `struct A<int> : B {`.
static uint32_t read_name(const DeclarationReader *reader, Head *head, uint32_t at)
{
    const Tokens *tokens = &reader->tokens;
    uint32_t next = past_angles(tokens, at + 1);
    note_word(reader, head, tokens_text(tokens, at));
    if (head->parameters != NO_INDEX || head->is_operator) return at + 1;
    if (tokens_match(tokens, next, "(") && is_attribute(reader, at)) return tokens_after(tokens, next);
    if (tokens_match(tokens, next, "(") && tokens_match_any(tokens, next + 1, "*&"))
        STRINGS_ADD(reader->arena, head->names, tokens_text(tokens, next + 2)); // a pointer to a function
    else if (tokens_match_any(tokens, next, "(=;[{,:") && !string_is_among(tokens_text(tokens, at), TYPE_WORDS))
        STRINGS_ADD(reader->arena, head->names, tokens_text(tokens, at));
    return next;
}

static Head read_head(const DeclarationReader *reader, uint32_t at)
{
    const Tokens *tokens = &reader->tokens;
    Head head = {.parameters = NO_INDEX};
    bool is_value = false; // of an initialiser, or a list of bases
    for (; at + 1 < tokens->list.count && !tokens_match(tokens, at, ";");) {
        if (tokens_match_name(tokens, at) && !is_value) {
            at = read_name(reader, &head, at);
            continue;
        }
        if (tokens_match(tokens, at, "(") && !is_value && head.parameters == NO_INDEX) head.parameters = at;
        if (tokens_match(tokens, at, "{") && head.parameters != NO_INDEX && !is_value) {
            at = tokens_after(tokens, at) - 1;
            break;
        }
        if (tokens_match(tokens, at, "{") && head.is_enum) add_enumerators(reader, &head, at);
        if (tokens_match(tokens, at, "=") && !tokens_match(tokens, at - 1, "operator")) is_value = true;
        if (tokens_match(tokens, at, ":") && head.parameters == NO_INDEX) is_value = true;
        if (tokens_match_any(tokens, at, head.is_type ? "{" : ",")) is_value = false;
        at = tokens_after(tokens, at);
    }
    head.end = at < tokens->list.count ? at : tokens->list.count - 1;
    return head;
}

static StringList names_between(const DeclarationReader *reader, uint32_t first, uint32_t end, bool wants_types)
{
    const Tokens *tokens = &reader->tokens;
    StringList names = {0};
    for (uint32_t at = first; at < end; at++)
        if (tokens_match_name(tokens, at) &&
            (!wants_types || (!tokens_match_any(tokens, at + 1, ",)") && !tokens_match(tokens, at, "const"))))
            STRINGS_ADD(reader->arena, names, tokens_text(tokens, at));
    return names;
}

static DeclarationKind kind_of(const Head *head)
{
    bool is_function = head->parameters != NO_INDEX;
    if (head->is_kernel) return DECLARES_KERNEL;
    if (head->is_type && !is_function) return DECLARES_TYPE;
    if (!head->is_device && (is_function || !head->is_constant)) return DECLARES_HOST;
    return head->is_operator && is_function ? DECLARES_OPERATOR : DECLARES_DEVICE;
}

// The brace that opens a namespace or a linkage block, if one starts here; else NO_INDEX.
static uint32_t scope_brace(const Tokens *tokens, uint32_t at)
{
    at += tokens_match(tokens, at, "inline");
    if (!tokens_match(tokens, at, "namespace") && !tokens_match(tokens, at, "extern")) return NO_INDEX;
    bool is_namespace = tokens_match(tokens, at++, "namespace");
    while (is_namespace ? tokens_match_name(tokens, at) || tokens_match(tokens, at, "::")
                        : tokens_match(tokens, at, "\""))
        at++;
    return tokens_match(tokens, at, "{") ? at : NO_INDEX;
}

static int braces_opened_by(const DeclarationReader *reader, uint32_t at)
{
    const char *name = tokens_text(&reader->tokens, at);
    return names_has(reader->opening_macros, name) - names_has(reader->closing_macros, name);
}

// Any argument but a type may be what it defines. `BEGIN_TABLE(name)` goes on to its `END_TABLE()`.
static uint32_t read_macro_call(const DeclarationReader *reader, uint32_t first, Declaration *declaration)
{
    static const char *const TYPES[] = {"bool", "char", "short", "int", "long", "unsigned", "float", "double", NULL};
    const Tokens *tokens = &reader->tokens;
    StringList arguments = names_between(reader, first + 2, tokens_after(tokens, first + 1), false);
    *declaration = (Declaration){.kind = DECLARES_DEVICE};
    FOR_EACH_POINTER (name, arguments)
        if (!string_is_among(name, TYPES) && !string_ends_with(name, "_t") && !names_has(reader->macros, name))
            STRINGS_ADD(reader->arena, declaration->names, name);
    uint32_t last = first;
    for (int open = braces_opened_by(reader, first); open > 0 && last + 1 < tokens->list.count;)
        open += braces_opened_by(reader, ++last);
    return tokens_match(tokens, last + 1, "(") ? tokens_after(tokens, last + 1) - 1 : last;
}

// Returns its last token.
static uint32_t read_declaration(const DeclarationReader *reader, uint32_t first, Declaration *declaration)
{
    const Tokens *tokens = &reader->tokens;
    uint32_t last = scope_brace(tokens, first);
    if (last != NO_INDEX) {
        *declaration = (Declaration){DECLARES_SCOPE, .names = names_between(reader, first + 1, last, false)};
        return last;
    }
    if (names_has(reader->defining_macros, tokens_text(tokens, first)) && tokens_match(tokens, first + 1, "(")) {
        last = read_macro_call(reader, first, declaration);
        if (!tokens_match(tokens, last + 1, "{")) return last;
    }
    Head head = read_head(reader, past_template_heads(tokens, first));
    *declaration = (Declaration){kind_of(&head), .names = head.names};
    if (declaration->kind == DECLARES_OPERATOR)
        declaration->names = names_between(reader, head.parameters, tokens_after(tokens, head.parameters), true);
    if (tokens_match(tokens, first, "using") && tokens_match(tokens, first + 1, "namespace"))
        declaration->kind = DECLARES_USE;
    return head.end;
}

static bool is_left_out(const Tokens *tokens, uint32_t first)
{
    first += tokens_match(tokens, first, "extern");
    return tokens_match(tokens, first, "static_assert") ||
           (tokens_match(tokens, first, "template") && !tokens_match(tokens, first + 1, "<"));
}

static DeclarationList read_macros(DeclarationReader *reader)
{
    DeclarationList macros = {0};
    FOR_EACH (span, reader->tokens.macros) {
        Lexeme lexeme = lexeme_first(reader->code + span->start, reader->code + span->end);
        const char *name = arena_text(reader->arena, lexeme.text, lexeme.length);
        const char *hash = memrchr(reader->code, '#', span->start);
        Declaration macro = {DECLARES_MACRO, {(uint32_t)(hash - reader->code), span->end}, .scope = NO_INDEX};
        STRINGS_ADD(reader->arena, macro.names, name);
        LIST_PUSH(reader->arena, macros, macro);
        names_add(reader->arena, &reader->macros, name);
        if (lexeme_head_end(lexeme).length) names_add(reader->arena, &reader->defining_macros, name);
        int open = 0;
        for (; lexeme.length; lexeme = lexeme_next(lexeme)) open += lexeme_nesting(lexeme);
        if (open) names_add(reader->arena, open > 0 ? &reader->opening_macros : &reader->closing_macros, name);
    }
    return macros;
}

DeclarationList outermost_declarations(Arena *arena, const SourceFile *file)
{
    DeclarationReader reader = {arena, file->code, .tokens = tokens_read(arena, file->code, (Span){0, file->length})};
    DeclarationList macros = read_macros(&reader);
    const Tokens *tokens = &reader.tokens;
    uint32_t scope = NO_INDEX;
    for (uint32_t first = 0, last; first < tokens->list.count; first = last + 1) {
        Declaration declaration = {.kind = DECLARES_SCOPE_END};
        bool ends_scope = tokens_match(tokens, first, "}") && scope != NO_INDEX;
        last = ends_scope ? first : read_declaration(&reader, first, &declaration);
        if (is_left_out(tokens, first)) continue;
        declaration.span = (Span){tokens->list.items[first].start, tokens->list.items[last].end};
        declaration.scope = scope;
        if (ends_scope) scope = reader.all.items[scope].scope;
        if (declaration.kind == DECLARES_SCOPE) scope = reader.all.count;
        LIST_PUSH(arena, reader.all, declaration);
    }
    FOR_EACH (macro, macros) LIST_PUSH(arena, reader.all, *macro);
    return reader.all;
}
