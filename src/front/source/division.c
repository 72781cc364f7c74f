#include "front/source/division.h"

enum { MOST_LINES_BACK = 60 };

// Whether the operand that starts here, after any parentheses and casts, is that name or else no literal.
static bool is_divisor(Lexeme at, const char *name)
{
    while (lexeme_is_any(at, "=(")) at = lexeme_next(at);
    Lexeme cast_end = at;
    while (lexeme_is_word(cast_end)) cast_end = lexeme_next(cast_end);
    if (lexeme_is(cast_end, ")") && lexeme_is_word(lexeme_next(cast_end))) at = lexeme_next(cast_end);
    if (!name) return at.kind == LEXEME_NAME && !string_after(at.text, "sizeof");
    const char *rest = string_after(at.text, name); // a name such as `shape.rows` is several lexemes
    return rest && !is_in_name(*rest);
}

static uint32_t search_upwards(const SourceFile *file, uint32_t last, const char *name)
{
    for (uint32_t line = last; line && last - line < MOST_LINES_BACK; line--) {
        Span span = source_line(file, line);
        if (span.start < span.end && file->code[span.start] == '}') break; // it ends the function above
        for (Lexeme at = source_first_lexeme(file, span); at.length; at = lexeme_next(at))
            if (lexeme_is_any(lexeme_split(at), "/%") && is_divisor(lexeme_next(at), name)) return line;
    }
    return 0;
}

uint32_t source_find_division(const SourceFile *file, uint32_t line, const char *divisor)
{
    uint32_t found = divisor && *divisor ? search_upwards(file, line, divisor) : 0;
    return found ? found : search_upwards(file, line, NULL);
}
