#include "report/parameters.h"

#include <ctype.h>

#include "base/strings.h"
#include "front/load/demangle.h"
#include "front/source/tokens.h"

enum { LONGEST_DECLARATION_BYTES = 4000 };

// The standard library's names and C's short forms, and what the demangler calls them.
static const char *const SYNONYMS[][2] = {
    {"size_t", "unsigned long"},
    {"uint64_t", "unsigned long"},
    {"uintptr_t", "unsigned long"},
    {"int64_t", "long"},
    {"ptrdiff_t", "long"},
    {"unsigned", "unsigned int"},
    {"uint32_t", "unsigned int"},
    {"int32_t", "int"},
    {"uint16_t", "unsigned short"},
    {"int16_t", "short"},
    {"uint8_t", "unsigned char"},
    {"int8_t", "signed char"},
    {"half", "__half"},
};

static const SourceType *spelled_type(Arena *arena, const SourceFile *file, const Tokens *tokens, uint32_t first,
                                      uint32_t end)
{
    static const char *const QUALIFIERS[] = {"const", "volatile", "__restrict__", "__restrict", "std", "::", NULL};
    StringList words = {0};
    uint32_t pointers = 0;
    for (uint32_t at = first; at < end; at++) {
        const char *text = tokens_text(tokens, at);
        if (*text == '*')
            pointers += (uint32_t)strspn(text, "*");
        else if (!string_is_among(text, QUALIFIERS))
            STRINGS_ADD(arena, words, text);
    }
    const char *name = strings_join(arena, words, " ");
    for (size_t i = 0; i < COUNT_OF(SYNONYMS); i++)
        if (string_equals(name, SYNONYMS[i][0])) name = SYNONYMS[i][1];
    SourceType *type = type_named(arena, name);
    while (pointers--) type = type_pointer_to(arena, type);
    Span span = {tokens->list.items[first].start, tokens->list.items[end - 1].end};
    type->spelling = source_squeezed(arena, file, span);
    return type;
}

// The comma or parenthesis that ends the parameter.
static uint32_t parameter_end(const Tokens *tokens, uint32_t at, uint32_t close)
{
    for (size_t angles = 0; at < close && (angles || !tokens_match(tokens, at, ",")); at++) {
        const char *text = tokens_text(tokens, at);
        if (*text == '<') angles++;
        if (*text == '>') angles -= angles < strlen(text) ? angles : strlen(text);
        if (*text == '(' || *text == '[') at = tokens->list.items[at].partner;
    }
    return at;
}

// Leaves the name out where the parameter does not end in one.
static SourceParameter read_parameter(Arena *arena, const SourceFile *file, const Tokens *tokens, uint32_t first,
                                      uint32_t end, uint64_t bytes)
{
    uint32_t last = first;
    while (last + 1 < end && !tokens_match(tokens, last + 1, "=")) last++;
    const char *name = tokens_text(tokens, last);
    bool is_named = last > first && (isalpha((unsigned char)*name) || *name == '_') &&
                    type_named(arena, name)->kind == SOURCE_UNKNOWN;
    const SourceType *type = spelled_type(arena, file, tokens, first, is_named ? last : last + 1);
    return (SourceParameter){.name = is_named ? name : NULL, .type = type_of_size(arena, type, bytes)};
}

Signature signature_from_source(Arena *arena, const SourceFile *file, uint32_t line, const char *name,
                                const PtxFunction *function, Signature known)
{
    Span span = source_line(file, line);
    if (file->is_python || span.start == span.end) return known;
    span.end = span.start + (uint32_t)strnlen(file->code + span.start, LONGEST_DECLARATION_BYTES);
    Lexeme mention = source_first_lexeme(file, span);
    while (mention.length && !lexeme_is(mention, name)) mention = lexeme_next(mention);
    span.end = (uint32_t)(lexeme_head_end(mention).text - file->code);
    Tokens tokens = tokens_read_verbatim(arena, file->code, span);
    uint32_t at = 1, count = 0;
    while (at < tokens.list.count && !(tokens_match(&tokens, at - 1, name) && tokens_match(&tokens, at, "("))) at++;
    if (at >= tokens.list.count) return known;
    SourceParameter *parameters = ARENA_NEW(arena, SourceParameter, function->parameters.count);
    for (uint32_t close = tokens.list.items[at++].partner, end; at < close; at = end + 1, count++) {
        end = parameter_end(&tokens, at, close);
        if (end == at || count == function->parameters.count) return known;
        parameters[count] = read_parameter(arena, file, &tokens, at, end, function->parameters.items[count].bytes);
        if (known.parameter_count) parameters[count].type = known.parameters[count].type;
    }
    return count == function->parameters.count ? (Signature){.parameters = parameters, .parameter_count = count}
                                               : known;
}
