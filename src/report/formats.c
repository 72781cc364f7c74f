#include "report/formats.h"

#include "report/json.h"

const char *const FORMAT_NAMES[] = {"text", "json", "sarif", "html", NULL};

void report_write(FILE *stream, const Report *report, Format format, bool in_colour)
{
    switch (format) {
    case FORMAT_TEXT: report_write_text(stream, report, in_colour); break;
    case FORMAT_JSON: schema_print(stream, &CHECK_REPORT_SCHEMA, report); break;
    case FORMAT_SARIF: report_write_sarif(stream, report); break;
    case FORMAT_HTML: report_write_html(stream, report); break;
    }
}
