#include "report/masks.h"

#include <ctype.h>
#include <stdlib.h>

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static void count_mask(StatementMasks *found, const char *operand)
{
    char *end;
    unsigned long long number = strtoull(operand, &end, 0);
    found->count++;
    found->with_any += end == operand;
    found->with_255 += number == UINT8_MAX;
}

StatementMasks source_find_masks(const SourceFile *file, uint32_t line, uint32_t column)
{
    Span statement = source_statement(file, line, column);
    if (statement.start >= statement.end) return (StatementMasks){0};
    // Compilers place all of `if (a) b;` at the `if`.
    bool is_whole = file->code[statement.end - 1] == ';';
    while (!is_whole && file->code[statement.end] && file->code[statement.end] != '\n') statement.end++;
    StatementMasks found = {.is_known = true};
    char before = 0;
    bool is_capitals = false; // the latest word is
    for (const char *start = file->code + statement.start, *at = start; at < file->code + statement.end; at++) {
        if (isspace((unsigned char)*at)) continue;
        found.has_remainder |= *at == '%';
        if (*at == '&' && (is_in_word(before) || before == ')' || before == ']') && at[1] != '&')
            count_mask(&found, at + 1 + (at[1] == '='));
        // A macro may hide one.
        if (*at == '(' && is_capitals) return (StatementMasks){0};
        bool is_capital = isupper((unsigned char)*at);
        is_capitals = at > start && is_in_word(at[-1]) ? is_capitals && is_in_word(*at) && !islower((unsigned char)*at)
                                                       : is_capital;
        before = *at;
    }
    return found;
}
