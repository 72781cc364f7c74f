// The wording that the text report and the HTML page share.
// Each function returns plain text, which its caller escapes for its own format.
#ifndef CUWIDTH_REPORT_PHRASES_H
#define CUWIDTH_REPORT_PHRASES_H

#include "report/report.h"

static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

// "clear.cu:6:5", or as near to that as is known. The place may be NULL.
const char *place_text(Arena *arena, const ReportedPlace *place, const char *input);
// The option that would settle a finding, or "".
const char *assumption_option(Arena *arena, const ReportedFinding *finding);
// What a kernel's verdict takes as true, an item for each assumption.
StringList kernel_assumptions(Arena *arena, const ReportedKernel *kernel);
// What to call a finding's `launch`, which may be an allocation, a copy or a library's call.
const char *call_label(const ReportedFinding *finding);
// The places of the launches that its verdict rests on, each once.
StringList kernel_sites(Arena *arena, const ReportedKernel *kernel);
// "t.cu:1: the template `clear`: no input instantiates it"
const char *unchecked_text(Arena *arena, const Unchecked *unchecked);
// What the report leaves out, and how to get more.
StringList report_hints(Arena *arena, const Report *report);

#endif
