#include "report/division.h"

#include <ctype.h>

#include "base/strings.h"

enum { MOST_LINES_BACK = 60 };

// Whether the operand that starts here, after any parentheses and casts, is that name or else no literal.
static bool is_divisor(const char *at, const char *name)
{
    at += strspn(at, "= \t(");
    const char *cast_end = at;
    while (is_in_ascii_name(*cast_end) || *cast_end == ' ') cast_end++;
    if (*cast_end == ')' && is_in_ascii_name(cast_end[1 + strspn(cast_end + 1, " ")]))
        at = cast_end + 1 + strspn(cast_end + 1, " ");
    if (!name) return is_in_ascii_name(*at) && !isdigit((unsigned char)*at) && !string_after(at, "sizeof");
    return strncmp(at, name, strlen(name)) == 0 && !is_in_ascii_name(at[strlen(name)]);
}

static uint32_t search_upwards(const SourceFile *file, uint32_t last, const char *name)
{
    for (uint32_t line = last; line && last - line < MOST_LINES_BACK; line--) {
        Span span = source_line(file, line);
        if (span.start < span.end && file->code[span.start] == '}') break; // it ends the function above
        for (uint32_t i = span.start; i < span.end; i++)
            if ((file->code[i] == '/' || file->code[i] == '%') && is_divisor(&file->code[i + 1], name)) return line;
    }
    return 0;
}

uint32_t source_find_division(const SourceFile *file, uint32_t line, const char *divisor)
{
    uint32_t found = divisor && *divisor ? search_upwards(file, line, divisor) : 0;
    return found ? found : search_upwards(file, line, NULL);
}
