// The wording that the text report and the HTML page share.
#ifndef CUWIDTH_REPORT_PHRASES_H
#define CUWIDTH_REPORT_PHRASES_H

#include "report/fields.h"

static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

// "clear.cu:6:5", or as near to that as is known.
const char *place_text(Arena *arena, const json_t *place, const char *input);
// The option that would settle a finding, or "".
const char *assumption_option(Arena *arena, const json_t *finding);
// What a kernel's verdict takes as true, an item for each assumption.
StringList kernel_assumptions(Arena *arena, const json_t *kernel);
// "t.cu:1: the template `clear`: no input instantiates it"
const char *unchecked_text(Arena *arena, const json_t *unchecked);
// What the report leaves out, and how to get more.
StringList report_hints(Arena *arena, const json_t *report);

#endif
