// The edits that a report shows beside one finding. They are worked out from that finding's file alone, and unlike
// those of --fix they are not verified.
#ifndef CUWIDTH_FIX_EDIT_SUGGEST_H
#define CUWIDTH_FIX_EDIT_SUGGEST_H

#include "fix/edit/propose.h"

// It sets the fault's statement.
TextEditList suggest_edits(Arena *arena, const SourceFile *file, Span statement, Fault fault);
// The statements that the edits change, as they would read, on one line: "int64_t i = n * k, and int64_t n (line 3)".
const char *edited_statements(Arena *arena, const SourceFile *file, TextEditList edits, Span statement);

#endif
