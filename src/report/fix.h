// A finding's advice: the edits that its own file suggests, and otherwise what to widen.
#ifndef CUWIDTH_REPORT_FIX_H
#define CUWIDTH_REPORT_FIX_H

#include "check/result/result.h"
#include "fix/edit/propose.h"
#include "front/source/source_file.h"
#include "report/fields.h"

typedef struct {
    Cause cause;
    const char *advice; // ends with the edited code, if there are edits
    TextEditList edits;
} Fix;

// The statement is empty where the source is not at hand.
Fix fix_suggest(Arena *arena, const Finding *finding, const SourceFile *file, Span statement);
// Gives a finding's JSON its "cause", "fix" and "edits".
void put_fix(Arena *arena, json_t *json, const Finding *finding, const SourceFile *file, Span statement);
json_t *edit_json(const SourceFile *file, TextEdit edit);

#endif
