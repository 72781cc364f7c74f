#include "front/source/python_def.h"

// The first of some characters that is outside any brackets, or the bracket that closes the list.
static Lexeme item_end(Lexeme at, const char *ends)
{
    for (int depth = 0; at.length && (depth || !(lexeme_is_any(at, ends) || lexeme_nesting(at) < 0));
         at = lexeme_next(at))
        depth += lexeme_nesting(at);
    return at;
}

static const char *read_annotation(Arena *arena, const SourceFile *file, Lexeme name)
{
    Lexeme colon = lexeme_next_joined(name);
    if (!lexeme_is(colon, ":")) return NULL;
    Span span = {(uint32_t)(colon.text + 1 - file->code), (uint32_t)(item_end(colon, ",=").text - file->code)};
    return source_squeezed(arena, file, span);
}

PythonDef python_def_read(Arena *arena, const SourceFile *file, Span function)
{
    PythonDef def = {0};
    Lexeme at = source_first_lexeme(file, function);
    while (at.length && !lexeme_is(at, "def")) at = lexeme_next(at);
    while (at.length && !lexeme_is(at, "(")) at = lexeme_next(at);
    for (; lexeme_is_any(at, "(,"); at = item_end(at, ",")) {
        at = lexeme_next_joined(at);
        if (!lexeme_is_word(at)) continue;
        PythonParameter parameter = {arena_text(arena, at.text, at.length), read_annotation(arena, file, at)};
        LIST_PUSH(arena, def.parameters, parameter);
    }
    def.body = (Span){(uint32_t)(at.text + at.length - file->code), function.end};
    return def;
}
