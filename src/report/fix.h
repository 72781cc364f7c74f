// How to mend a finding: the exact edit where its statement follows a common pattern, and otherwise what to widen.
#ifndef CUWIDTH_REPORT_FIX_H
#define CUWIDTH_REPORT_FIX_H

#include "report/edit.h"
#include "report/fields.h"

typedef struct {
    const char *advice; // ends with the edited code, if there are edits
    const Edit *edits;  // in the file's order
    uint32_t edit_count;
} Fix;

// The statement is empty where the source is not at hand.
Fix fix_suggest(Arena *arena, const Finding *finding, const SourceFile *file, Span statement);
// Gives a finding's JSON its "fix" and "edits".
void put_fix(Arena *arena, json_t *json, const Finding *finding, const SourceFile *file, Span statement);

#endif
