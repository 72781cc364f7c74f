#include "report/masks.h"

#include <stdlib.h>
#include <string.h>

#include "base/strings.h"

static const char *past_spaces(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

static const char *past_word(const char *at)
{
    while (is_in_ascii_name(*at)) at++;
    return at;
}

// `last` and `earlier` are the two characters before it that are not spaces.
static bool is_mask(const char *ampersand, char earlier, char last)
{
    const char *after_name = past_spaces(past_word(past_spaces(ampersand + 1)));
    bool declares_reference = ampersand[1] != '=' && after_name[0] == '=' && after_name[1] != '=';
    bool follows_operand = is_in_ascii_name(last) || last == ']' || (last == ')' && earlier != '*') ||
                           ((last == '+' || last == '-') && earlier == last);
    return follows_operand && ampersand[1] != '&' && !declares_reference;
}

static void count_mask(StatementMasks *found, const char *operand)
{
    char *end;
    unsigned long long number = strtoull(operand, &end, 0);
    const char *next = end + strspn(end, "uUlL");
    bool is_plain = end != operand && !is_in_ascii_name(*next) && !strchr("'+-*/<>", *past_spaces(next));
    found->count++;
    found->with_any += !is_plain;
    found->with_255 += is_plain && number == UINT8_MAX;
}

static bool is_macro(const SourceFile *file, const char *name, size_t length)
{
    static const char DEFINE[] = "#define ";
    bool has_lower = false;
    for (size_t i = 0; i < length; i++) has_lower |= islower((unsigned char)name[i]) != 0;
    if (isupper((unsigned char)*name) && !has_lower) return true;
    for (const char *at = file->text; !file->is_python && (at = strstr(at, DEFINE));) {
        at += strlen(DEFINE);
        if (strncmp(at, name, length) == 0 && at[length] == '(') return true;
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
    char earlier = 0, last = 0;
    for (const char *at = past_spaces(file->code + statement.start); at < file->code + statement.end;) {
        const char *end = is_in_ascii_name(*at) ? past_word(at) : at + 1, *next = past_spaces(end);
        size_t length = (size_t)(end - at);
        found.has_remainder |= *at == '%';
        found.casts_to_byte |= (*next == ')' || *next == '>' || *next == '(') && names_byte(at, length);
        if (*at == '&' && is_mask(at, earlier, last)) count_mask(&found, at + 1 + (at[1] == '='));
        // A macro may hide one.
        if (is_in_ascii_name(*at) && *next == '(' && is_macro(file, at, length)) return (StatementMasks){0};
        earlier = last;
        last = end[-1];
        at = next;
    }
    return found;
}
