#include "report/masks.h"

#include <ctype.h>

#include "code/narrowings.h"

static bool ends_operand(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == ')' || c == ']';
}

static unsigned masks_within(const SourceFile *file, Span statement)
{
    unsigned found = 0;
    char before = 0;
    bool is_capitals = false; // the latest word is
    for (uint32_t at = statement.start; at < statement.end; at++) {
        char c = file->code[at];
        if (isspace((unsigned char)c)) continue;
        if (c == '&' && ends_operand(before) && file->code[at + 1] != '&') found |= STATEMENT_HAS_AND;
        if (c == '%') found |= STATEMENT_HAS_REMAINDER;
        // A macro may hide one.
        if (c == '(' && is_capitals) found = STATEMENT_IS_UNKNOWN;
        bool is_in_word = at > statement.start && (isalnum((unsigned char)file->code[at - 1]) || file->code[at - 1] == '_');
        is_capitals = is_in_word ? is_capitals && (isupper((unsigned char)c) || isdigit((unsigned char)c) || c == '_') : isupper((unsigned char)c);
        before = c;
    }
    return found;
}

unsigned source_find_masks(const SourceFile *file, uint32_t line, uint32_t column)
{
    Span statement = source_statement(file, line, column), rest = {statement.end, statement.end};
    if (statement.start >= statement.end) return STATEMENT_IS_UNKNOWN;
    while (file->code[rest.end] && file->code[rest.end] != '\n') rest.end++;
    return masks_within(file, statement) | (masks_within(file, rest) ? LINE_HAS_MASK : 0);
}
