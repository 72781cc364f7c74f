// Finds the functions, macros, structs and variables of each file, and then has the bodies read.
#include "front/source/reader.h"

enum { DEEPEST_SCOPE = 40 };

static void add_routine(Reader *reader, Routine routine, CSymbol result, RoutineTokens layout)
{
    routine.file = reader->file;
    routine.source = &reader->files[reader->file];
    routine.index = reader->syntax.routines.count;
    uint32_t *latest = names_slot(reader->arena, &reader->callables, routine.name, strlen(routine.name));
    if (*latest != NO_INDEX) routine.overload = reader->syntax.routines.items[*latest];
    *latest = routine.index;
    reader->routine = arena_copy(reader->arena, &routine, 1, sizeof routine);
    result.name = "";
    reader->routine->result = reader_declare(reader, result);
    reader->scope.count = 0;
    LIST_PUSH(reader->arena, reader->syntax.routines, reader->routine);
    LIST_PUSH(reader->arena, reader->layouts, layout);
}

static void add_macro(Reader *reader, Span span)
{
    Tokens *tokens = ARENA_NEW(reader->arena, Tokens, 1);
    *tokens = tokens_read(reader->arena, reader->files[reader->file].code, span);
    if (!tokens_match_name(tokens, 0)) return;
    bool has_parentheses = tokens_match(tokens, 1, "(") && tokens->list.items[1].start == tokens->list.items[0].end;
    Routine macro = {.name = tokens_text(tokens, 0), .start = span.start, .end = span.end, .is_macro = true};
    macro.has_parentheses = has_parentheses;
    uint32_t parameters = has_parentheses ? 1 : NO_INDEX, body = tokens_after(tokens, has_parentheses);
    add_routine(reader, macro, (CSymbol){.is_auto = true},
                (RoutineTokens){tokens, parameters, body, tokens->list.count});
}

// With no word such as `__device__`, and no macro that may stand for one.
static bool is_host_function(const Tokens *tokens, uint32_t first, uint32_t end)
{
    for (uint32_t at = first; at < end; at++) {
        const char *word = tokens_text(tokens, at);
        bool is_capitals = tokens_match_name(tokens, at) && !word[strspn(word, MACRO_NAME_CHARACTERS)];
        if (is_capitals || string_equals(word, "__device__") || string_equals(word, "__global__")) return false;
    }
    return true;
}

// The bracket of the parameters in a declaration that ends at `end`, or NO_INDEX if it is no function's.
static uint32_t find_parameters(const Tokens *tokens, uint32_t first, uint32_t end)
{
    uint32_t found = NO_INDEX;
    for (uint32_t at = first; at < end && !tokens_match(tokens, at, ":") && !tokens_match(tokens, at, "->");) {
        if (tokens_match(tokens, at, "=") && !tokens_match(tokens, at - 1, "operator")) break;
        const char *before = tokens_text(tokens, at - 1);
        bool is_attribute = string_after(before, "__") && string_ends_with(before, "__");
        if (tokens_match(tokens, at, "(") && at > first && !is_attribute && !string_equals(before, "noexcept"))
            found = at;
        uint32_t after = tokens_after_angles(tokens, at);
        at = after <= end ? after : tokens_after(tokens, at);
    }
    return found;
}

// It runs from the reader's place to `end`, which is its semicolon or its body.
static void add_function(Reader *reader, const char *owner, uint32_t parameters, uint32_t end)
{
    const Tokens *tokens = reader->tokens;
    uint32_t first = reader->at, name = parameters - 1, last = tokens_after(tokens, end) - 1;
    if (tokens_match(tokens, name - 1, "::")) owner = tokens_text(tokens, name - 2);
    Routine function = {.name = tokens_text(tokens, name), .owner = owner, .has_parentheses = true};
    function.start = tokens->list.items[first].start;
    function.end = tokens->list.items[last].end;
    function.is_host = is_host_function(tokens, first, name);
    for (uint32_t at = first; at < name; at++) function.is_kernel |= tokens_match(tokens, at, "__global__");
    CSymbol result = {0};
    reader->end = name;
    if (read_specifiers(reader, &result)) read_declarator(reader, &result);
    add_routine(reader, function, result, (RoutineTokens){tokens, parameters, end + 1, last});
}

static void add_variables(Reader *reader, const char *owner, uint32_t end)
{
    CSymbol common = {0};
    reader->end = end;
    if (!read_specifiers(reader, &common)) return;
    do {
        CSymbol variable = common;
        read_declarator(reader, &variable);
        const char *key = owner ? arena_format(reader->arena, "%s.%s", owner, variable.name) : variable.name;
        if (*variable.name) type_table_add(reader->arena, &reader->outer, key, variable.type);
        while (reader->at < end && !reader_sees(reader, ",")) reader_skip(reader);
    } while (reader_takes(reader, ","));
}

// The name of the struct whose members follow in braces at `end`, or NULL if it is no struct.
static const char *struct_name(const Tokens *tokens, uint32_t first, uint32_t end)
{
    first += tokens_match(tokens, first, "typedef");
    if (!tokens_match(tokens, first, "struct") && !tokens_match(tokens, first, "class") &&
        !tokens_match(tokens, first, "union"))
        return NULL;
    for (uint32_t at = first + 1; at < end; at = tokens_after(tokens, at))
        if (tokens_match_name(tokens, at) && !tokens_match(tokens, at + 1, "(")) return tokens_text(tokens, at);
    return tokens_text(tokens, tokens_after(tokens, end));
}

// Past access labels and `template <...>`.
static uint32_t declaration_start(const Tokens *tokens, uint32_t at)
{
    for (;;) {
        uint32_t after = tokens_match(tokens, at, "template") ? tokens_after_angles(tokens, at + 1) : NO_INDEX;
        if (tokens_match_name(tokens, at) && tokens_match(tokens, at + 1, ":")) after = at + 2;
        if (after == NO_INDEX) return at;
        at = after;
    }
}

static void read_scope(Reader *reader, const char *owner, uint32_t at, uint32_t limit, uint32_t depth)
{
    const Tokens *tokens = reader->tokens;
    for (uint32_t end; at < limit && depth < DEEPEST_SCOPE; at = tokens_after(tokens, end)) {
        uint32_t first = reader->at = declaration_start(tokens, at);
        bool is_namespace = false;
        for (end = first; end < limit && !tokens_match_any(tokens, end, ";{"); end = tokens_after(tokens, end))
            is_namespace |= tokens_match(tokens, end, "namespace");
        if (end >= limit) return;
        bool has_braces = tokens_match(tokens, end, "{");
        const char *inner = has_braces ? struct_name(tokens, first, end) : NULL;
        uint32_t parameters = find_parameters(tokens, first, end);
        if (has_braces && (inner || is_namespace || *tokens_text(tokens, end - 1) == '"'))
            read_scope(reader, inner, end + 1, tokens_after(tokens, end) - 1, depth + 1);
        else if (parameters != NO_INDEX)
            add_function(reader, owner, parameters, end);
        else
            add_variables(reader, owner, end);
    }
}

// A macro that is one expression has that as its result.
static void find_macro_result(Reader *reader, RoutineTokens layout)
{
    NodeList nodes = reader->routine->nodes;
    Node *last = nodes.count ? nodes.items[nodes.count - 1] : NULL;
    const SourceToken *tokens = layout.tokens->list.items;
    if (last && last->start == tokens[layout.body].start && last->end == tokens[layout.end - 1].end)
        reader_add_node(reader, NODE_INITIALISE, "return", layout.body, last)->symbol = reader->result;
}

static void read_routine(Reader *reader, Routine *routine)
{
    RoutineTokens layout = reader->layouts.items[routine->index];
    reader->routine = routine;
    reader->result = routine->result;
    reader->tokens = layout.tokens;
    reader->end = layout.tokens->list.count;
    reader->at = layout.parameters;
    reader->scope.count = 0;
    if (layout.parameters != NO_INDEX) read_parameters(reader, true);
    reader->at = layout.body;
    read_statements(reader, layout.end);
    if (routine->is_macro) find_macro_result(reader, layout);
}

Syntax syntax_read(Arena *arena, const SyntaxFile *files, uint32_t count)
{
    Reader *reader = &(Reader){.arena = arena, .files = files};
    Tokens *tokens = ARENA_NEW(arena, Tokens, count);
    for (uint32_t i = 0; i < count; i++) {
        tokens[i] = tokens_read(arena, files[i].code, files[i].part);
        reader->tokens = &tokens[i];
        read_aliases(reader);
    }
    for (uint32_t i = 0; i < count; i++) {
        reader->file = i;
        reader->tokens = &tokens[i];
        FOR_EACH (macro, tokens[i].macros) add_macro(reader, *macro);
        read_scope(reader, NULL, 0, tokens[i].list.count, 0);
    }
    FOR_EACH_POINTER (routine, reader->syntax.routines) read_routine(reader, routine);
    infer_types(reader);
    return reader->syntax;
}
