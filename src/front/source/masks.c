#include "front/source/masks.h"

#include <stdlib.h>

// Whether an `&` or `&=` is a binary operator, and not as in `(int *)&x` or `int &x = y`.
static bool is_mask(Lexeme earlier, Lexeme last, Lexeme ampersand)
{
    Lexeme next = lexeme_next(ampersand);
    bool declares_reference =
        lexeme_is(ampersand, "&") && lexeme_is(lexeme_is_word(next) ? lexeme_next(next) : next, "=");
    bool follows_operand = lexeme_is_word(last) || lexeme_is(last, "]") || lexeme_is(last, "++") ||
                           lexeme_is(last, "--") || (lexeme_is(last, ")") && !lexeme_is(earlier, "*"));
    return follows_operand && !declares_reference;
}

// The operand is a plain number in `& 0xffu`, but not in `& N` or `& 256 - 1`.
static void count_mask(StatementMasks *found, Lexeme operand)
{
    char *end;
    unsigned long long number = strtoull(operand.text, &end, 0);
    const char *rest = end + strspn(end, "uUlL");
    bool is_plain =
        end != operand.text && !is_in_name(*rest) && !strchr("'+-*/<>", *lexeme_first(rest, operand.limit).text);
    found->count++;
    found->with_any += !is_plain;
    found->with_255 += is_plain && number == UINT8_MAX;
}

static bool is_macro(const SourceFile *file, Lexeme name)
{
    if (isupper((unsigned char)*name.text) && strcspn(name.text, LOWER_CASE_LETTERS) >= name.length) return true;
    // This is asked for each call in a statement, so the lines between directives are not lexed.
    for (const char *at = file->code; !file->is_python && (at = strchr(at, '#'));) {
        CppDirective directive = cpp_directive_at(lexeme_first(at, file->code + file->length));
        at = directive.name.limit;
        Lexeme defined = lexeme_next_joined(directive.name);
        if (directive.kind == DIRECTIVE_DEFINE && defined.length == name.length &&
            memcmp(defined.text, name.text, name.length) == 0 && defined.text[defined.length] == '(')
            return true;
    }
    return false;
}

static bool names_byte(const char *word, size_t length)
{
    static const char *const PARTS[] = {"int8", "char", "u8", "byte", "Byte"};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        if (memmem(word, length, PARTS[i], strlen(PARTS[i]))) return true;
    return false;
}

StatementMasks source_find_masks(const SourceFile *file, uint32_t line, uint32_t column)
{
    Span statement = source_statement(file, line, column);
    if (statement.start >= statement.end) return (StatementMasks){0};
    // Compilers place all of `if (a) b;` at the `if`.
    bool is_whole = file->code[statement.end - 1] == ';';
    while (!is_whole && file->code[statement.end] && file->code[statement.end] != '\n') statement.end++;
    StatementMasks found = {.is_known = true};
    Lexeme earlier = {0}, last = {0}, at = source_first_lexeme(file, (Span){statement.start, file->length});
    for (Lexeme next; at.text < file->code + statement.end; earlier = last, last = at, at = next) {
        next = lexeme_next(at);
        found.has_remainder |= *at.text == '%';
        found.casts_to_byte |= lexeme_is_any(lexeme_split(next), ")>(") && names_byte(at.text, at.length);
        if ((lexeme_is(at, "&") || lexeme_is(at, "&=")) && is_mask(earlier, last, at)) count_mask(&found, next);
        // A macro may hide a mask.
        if (at.kind == LEXEME_NAME && lexeme_is(next, "(") && is_macro(file, at)) return (StatementMasks){0};
    }
    return found;
}
