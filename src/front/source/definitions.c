#include "front/source/definitions.h"

#include "front/source/lexer.h"

// What __global__ expands to.
static const char MARK[] = "__attribute__((global))";

// Passes over line markers, which can stand in the middle of a declaration.
static Lexeme next_lexeme(Lexeme lexeme)
{
    lexeme = lexeme_next(lexeme);
    while (lexeme_is(lexeme, "#")) lexeme = lexeme_first(cpp_directive_at(lexeme).name.limit, lexeme.limit);
    return lexeme_split(lexeme);
}

// The name of the function whose declaration goes on here; NULL if no body follows, and for a specialisation such as
// `fill<float>(`, which is compiled whether or not it is used. The type may be such as `enable_if_t<(N > 0)>`.
static const char *defined_name(Arena *arena, Lexeme mark)
{
    Lexeme previous = {.text = ""}, name = {0}, at = next_lexeme(mark);
    int angles = 0, parentheses = 0;
    for (; at.length && (parentheses || !lexeme_is_any(at, ";{}")); previous = at, at = next_lexeme(at)) {
        bool is_attribute = string_after(previous.text, "__attribute__") || string_after(previous.text, "decltype");
        if (lexeme_is(at, "(") && !parentheses && angles <= 0 && !name.text && !is_attribute) name = previous;
        if (!parentheses) angles += lexeme_is(at, "<") - lexeme_is(at, ">");
        parentheses += lexeme_is(at, "(") - (parentheses && lexeme_is(at, ")"));
    }
    return name.kind == LEXEME_NAME && lexeme_is(at, "{") ? arena_text(arena, name.text, name.length) : NULL;
}

DefinitionList definitions_find(Arena *arena, const Preprocessed *preprocessed)
{
    DefinitionList found = {0};
    if (!preprocessed->passages.count) return found;
    Bytes last = preprocessed->passages.items[preprocessed->passages.count - 1].text;
    const char *limit = last.data + last.length;
    for (uint32_t i = 0; i < preprocessed->passages.count; i++) {
        Passage passage = preprocessed->passages.items[i];
        const char *counted = passage.text.data, *end = counted + passage.text.length;
        for (const char *at = counted; (at = memmem(at, (size_t)(end - at), MARK, strlen(MARK))); at++) {
            for (; counted < at; counted++) passage.line += *counted == '\n';
            const char *name = defined_name(arena, (Lexeme){.text = at, .length = strlen(MARK), .limit = limit});
            if (name)
                LIST_PUSH(arena, found, (Definition){name, preprocessed->files.items[passage.file], passage.line});
        }
    }
    return found;
}
