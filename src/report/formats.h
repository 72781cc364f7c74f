// The four formats of a check's report. Each is rendered from the same Report, by a file of its own:
// text.c, json.c, sarif.c and html.c.
#ifndef CUWIDTH_REPORT_FORMATS_H
#define CUWIDTH_REPORT_FORMATS_H

#include "report/report.h"

typedef enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_SARIF, FORMAT_HTML } Format;

// In that order, then NULL.
extern const char *const FORMAT_NAMES[];

void report_write(FILE *stream, const Report *report, Format format, bool in_colour);
void report_write_text(FILE *stream, const Report *report, bool in_colour);
void report_write_sarif(FILE *stream, const Report *report);
void report_write_html(FILE *stream, const Report *report);

#endif
