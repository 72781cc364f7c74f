// Edits to the text of source files, and how to put them in order and apply them.
// A list of edits may cover several files, which it names by their numbers.
#ifndef CUWIDTH_FIX_EDIT_TEXT_EDIT_H
#define CUWIDTH_FIX_EDIT_TEXT_EDIT_H

#include "front/source/source_file.h"

// A Span in one of several files.
typedef struct {
    uint32_t file, start, end;
} Extent;

typedef LIST(Extent) ExtentList;

static inline bool extents_overlap(Extent a, Extent b)
{
    return a.file == b.file && a.start < b.end && b.start < a.end;
}

bool extents_overlap_any(ExtentList extents, Extent extent);
bool extents_contain(ExtentList extents, Extent extent);

// Replaces some text, or none. It never adds or removes a line.
typedef struct {
    Extent extent;
    const char *text;
} TextEdit;

typedef LIST(TextEdit) TextEditList;

bool edits_touch_file(TextEditList edits, uint32_t file);
// Sorts them, and joins those that touch. Insertions at one offset keep their order.
void edits_normalise(Arena *arena, TextEditList *edits);
// A part of a file's text, after those of the sorted edits that lie inside it.
const char *edits_apply(Arena *arena, TextEditList edits, const char *text, Extent part);

#endif
