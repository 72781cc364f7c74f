// A finding's advice: the edits that its own file suggests, and otherwise what to widen.
// These edits are not verified; src/fix does that for --fix.
#ifndef CUWIDTH_REPORT_FIX_H
#define CUWIDTH_REPORT_FIX_H

#include "check/result/result.h"
#include "fix/edit/propose.h"
#include "front/load/dialect.h"
#include "report/entry.h"

typedef struct {
    Cause cause;
    const char *advice; // ends with the edited code, if there are edits
    TextEditList edits;
} Fix;

// The statement is empty where the source is not at hand.
Fix fix_suggest(Arena *arena, const Finding *finding, Dialect dialect, const SourceFile *file, Span statement);
ReportedEdit reported_edit(const SourceFile *file, TextEdit edit);

#endif
