#include "fix/edit/text_edit.h"

bool extents_overlap_any(ExtentList extents, Extent extent)
{
    for (uint32_t i = 0; i < extents.count; i++)
        if (extents_overlap(extents.items[i], extent)) return true;
    return false;
}

bool extents_contain(ExtentList extents, Extent extent)
{
    FOR_EACH (outer, extents)
        if (outer->file == extent.file && outer->start <= extent.start && extent.end <= outer->end) return true;
    return false;
}

bool edits_touch_file(TextEditList edits, uint32_t file)
{
    for (uint32_t i = 0; i < edits.count; i++)
        if (edits.items[i].extent.file == file) return true;
    return false;
}

static bool comes_before(Extent a, Extent b)
{
    return a.file != b.file ? a.file < b.file : a.start != b.start ? a.start < b.start : a.end < b.end;
}

// By insertion, since edits are made nearly in order, and qsort is not stable.
static void sort_edits(TextEditList edits)
{
    for (uint32_t i = 1; i < edits.count; i++) {
        TextEdit edit = edits.items[i];
        uint32_t at = i;
        for (; at && comes_before(edit.extent, edits.items[at - 1].extent); at--) edits.items[at] = edits.items[at - 1];
        edits.items[at] = edit;
    }
}

void edits_normalise(Arena *arena, TextEditList *edits)
{
    sort_edits(*edits);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < edits->count; i++) {
        TextEdit edit = edits->items[i], *last = kept ? &edits->items[kept - 1] : NULL;
        if (!last || last->extent.file != edit.extent.file || last->extent.end < edit.extent.start) {
            edits->items[kept++] = edit;
        } else if (last->extent.end == edit.extent.start) {
            last->extent.end = edit.extent.end;
            last->text = arena_format(arena, "%s%s", last->text, edit.text);
        }
    }
    edits->count = kept;
}

const char *edits_apply(Arena *arena, TextEditList edits, const char *text, Extent part)
{
    StringList pieces = {0};
    for (uint32_t i = 0; i < edits.count; i++) {
        Extent edited = edits.items[i].extent;
        if (edited.file != part.file || edited.start < part.start || edited.end > part.end) continue;
        STRINGS_ADD(arena, pieces, arena_text(arena, text + part.start, edited.start - part.start),
                    edits.items[i].text);
        part.start = edited.end;
    }
    STRINGS_ADD(arena, pieces, arena_text(arena, text + part.start, part.end - part.start));
    return strings_join(arena, pieces, "");
}
