// Writes HTML in which the user's text stays text.
// Only the format is markup, and every string that goes into it is escaped.
#ifndef CUWIDTH_REPORT_MARKUP_H
#define CUWIDTH_REPORT_MARKUP_H

#include <stdio.h>

#include "report/witness.h"

// Like fprintf, but it knows only %s, which is escaped, and %zu, %u, %g and %%.
void markup(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));

// A figure of where a witness's access should land, and where it lands.
void markup_picture(FILE *stream, Arena *arena, const ReportedWitness *witness);

#endif
