#include "report/masks.h"

#include <ctype.h>
#include <stdlib.h>

#include "code/narrowings.h"

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static bool may_keep_byte(const char *operand)
{
    char *end;
    unsigned long long number = strtoull(operand, &end, 0);
    return end == operand || number == UINT8_MAX;
}

unsigned source_find_masks(const SourceFile *file, uint32_t line, uint32_t column)
{
    Span statement = source_statement(file, line, column);
    if (statement.start >= statement.end) return STATEMENT_IS_UNKNOWN;
    // Compilers place all of `if (a) b;` at the `if`.
    while (file->code[statement.end] && file->code[statement.end] != '\n') statement.end++;
    unsigned found = 0;
    char before = 0;
    bool is_capitals = false; // the latest word is
    for (const char *start = file->code + statement.start, *at = start; at < file->code + statement.end; at++) {
        if (isspace((unsigned char)*at)) continue;
        if (*at == '%') found |= STATEMENT_HAS_REMAINDER;
        if (*at == '&' && (is_in_word(before) || before == ')' || before == ']') && at[1] != '&')
            found |= STATEMENT_HAS_MASK | (may_keep_byte(at + 1 + (at[1] == '=')) ? STATEMENT_HAS_BYTE_MASK : 0);
        // A macro may hide one.
        if (*at == '(' && is_capitals) return STATEMENT_IS_UNKNOWN;
        bool is_capital = isupper((unsigned char)*at);
        is_capitals = at > start && is_in_word(at[-1]) ? is_capitals && is_in_word(*at) && !islower((unsigned char)*at)
                                                       : is_capital;
        before = *at;
    }
    return found;
}
