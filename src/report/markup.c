#include "report/markup.h"

#include <stdarg.h>

static void write_escaped(FILE *stream, const char *text)
{
    for (; *text; text++)
        if (strchr("<>&\"'", *text))
            (void)fprintf(stream, "&#%d;", *text);
        else
            (void)fputc(*text, stream);
}

void markup(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (*at != '%' || *++at == '%') {
            (void)fputc(*at, stream);
            continue;
        }
        bool is_size = *at == 'z';
        at += is_size;
        switch (*at) {
        case 's': write_escaped(stream, va_arg(arguments, const char *)); break;
        case 'u':
            (void)fprintf(stream, "%zu", is_size ? va_arg(arguments, size_t) : va_arg(arguments, unsigned));
            break;
        default: (void)fprintf(stream, "%.4g", va_arg(arguments, double));
        }
    }
    va_end(arguments);
}
