// The verified edits, as the report gives them. Edits to one function depend on each other, so a repair takes all of
// them.
#include "fix/fix.h"
#include "report/fix.h"

static bool belong_together(const Candidate *a, const Candidate *b)
{
    for (uint32_t i = 0; i < b->alone.functions.count; i++)
        if (extents_contain(a->alone.functions, b->alone.functions.items[i])) return true;
    for (uint32_t i = 0; i < b->causes.count; i++)
        if (b->causes.items[i] == a) return true;
    return false;
}

// Gives each candidate the index of the first in its group.
static uint32_t *group_candidates(Arena *arena, CandidateList kept)
{
    uint32_t *groups = ARENA_NEW(arena, uint32_t, kept.count);
    for (uint32_t i = 0; i < kept.count; i++) {
        groups[i] = i;
        for (uint32_t k = 0; k < i; k++) {
            if (groups[k] == groups[i] || !belong_together(kept.items[k], kept.items[i])) continue;
            uint32_t first = groups[k] < groups[i] ? groups[k] : groups[i], other = groups[k] + groups[i] - first;
            for (uint32_t m = 0; m <= i; m++)
                if (groups[m] == other) groups[m] = first;
        }
    }
    return groups;
}

static uint32_t character_column(const SourceFile *file, uint32_t offset)
{
    uint32_t column = 1;
    for (uint32_t at = source_line(file, source_line_at(file, offset)).start; at < offset; at++)
        column += (file->text[at] & 0xC0) != 0x80;
    return column;
}

static RepairEdit repair_edit(Arena *arena, const SourceFile *file, TextEdit edit)
{
    edit.text = valid_text(arena, edit.text);
    return (RepairEdit){valid_text(arena, file->path),
                        reported_edit(file, edit),
                        {source_line_at(file, edit.extent.start), character_column(file, edit.extent.start),
                         source_line_at(file, edit.extent.end), character_column(file, edit.extent.end)}};
}

// An edit that only several candidates together ask for lies in no function of any, and goes with the first.
static uint32_t owner_of(CandidateList kept, Extent edit)
{
    for (uint32_t i = 0; i < kept.count; i++)
        if (extents_contain(kept.items[i]->alone.functions, edit)) return i;
    return 0;
}

static uint32_t candidate_that_repairs(CandidateList kept, const Symptom *symptom)
{
    uint32_t of_kernel = 0;
    for (uint32_t i = kept.count; i--;) {
        if (extents_contain(kept.items[i]->alone.functions, symptom->statement)) return i;
        if (candidate_is_for(kept.items[i], symptom->kernel)) of_kernel = i;
    }
    return of_kernel;
}

const ReportedRepairList *fix_describe(Arena *arena, const ProjectFiles *project, const FixResult *result)
{
    CandidateList kept = result->kept;
    uint32_t *groups = group_candidates(arena, kept), *places = ARENA_NEW(arena, uint32_t, kept.count);
    ReportedRepairList *repairs = ARENA_NEW(arena, ReportedRepairList, 1);
    for (uint32_t i = 0; i < kept.count; i++) {
        places[i] = groups[i] == i ? repairs->count : places[groups[i]];
        if (groups[i] == i) LIST_PUSH(arena, *repairs, (ReportedRepair){0});
    }
    FOR_EACH (edit, result->edits) {
        ReportedRepair *repair = &repairs->items[places[owner_of(kept, edit->extent)]];
        LIST_PUSH(arena, repair->edits, repair_edit(arena, &project->files.items[edit->extent.file].source, *edit));
    }
    // A candidate that was dropped, or never made, may have been repaired by the edits of another.
    FOR_EACH (symptom, result->original->symptoms)
        if (symptom->is_shown && kept.count && !outcome_has(result->outcome, symptom))
            symptom->finding->repair = places[candidate_that_repairs(kept, symptom)];
    return repairs;
}
