// The verified edits as JSON. Edits to one function depend on each other, so a repair takes all of them.
#include "fix/fix.h"
#include "report/fix.h"

static bool touches(ExtentList functions, Extent extent)
{
    for (const Extent *function = functions.items; function < functions.items + functions.count; function++)
        if (function->file == extent.file && function->start <= extent.start && extent.end <= function->end)
            return true;
    return false;
}

static bool belong_together(const Candidate *a, const Candidate *b)
{
    for (uint32_t i = 0; i < b->alone.functions.count; i++)
        if (touches(a->alone.functions, b->alone.functions.items[i])) return true;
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

static json_int_t character_column(const SourceFile *file, uint32_t offset)
{
    json_int_t column = 1;
    for (uint32_t at = source_line(file, source_line_at(file, offset)).start; at < offset; at++)
        column += (file->text[at] & 0xC0) != 0x80;
    return column;
}

static json_t *placed_edit_json(const SourceFile *file, TextEdit edit)
{
    json_t *json = json_object();
    put_text(json, "file", file->path);
    json_object_update_new(json, edit_json(file, edit));
    json_object_set_new(json, "region",
                        json_pack("{sI sI sI sI}", "startLine", (json_int_t)source_line_at(file, edit.extent.start),
                                  "startColumn", character_column(file, edit.extent.start), "endLine",
                                  (json_int_t)source_line_at(file, edit.extent.end), "endColumn",
                                  character_column(file, edit.extent.end)));
    return json;
}

// An edit that only several candidates together ask for lies in no function of any, and goes with the first.
static uint32_t owner_of(CandidateList kept, Extent edit)
{
    for (uint32_t i = 0; i < kept.count; i++)
        if (touches(kept.items[i]->alone.functions, edit)) return i;
    return 0;
}

static uint32_t curer_of(CandidateList kept, const Symptom *symptom)
{
    uint32_t of_kernel = 0;
    for (uint32_t i = kept.count; i--;) {
        if (touches(kept.items[i]->alone.functions, symptom->statement)) return i;
        if (candidate_is_for(kept.items[i], symptom->kernel)) of_kernel = i;
    }
    return of_kernel;
}

json_t *fix_describe(Arena *arena, const ProjectFiles *project, const FixResult *result)
{
    CandidateList kept = result->kept;
    uint32_t *groups = group_candidates(arena, kept), *places = ARENA_NEW(arena, uint32_t, kept.count);
    json_t *repairs = json_array();
    for (uint32_t i = 0; i < kept.count; i++) {
        places[i] = groups[i] == i ? (uint32_t)json_array_size(repairs) : places[groups[i]];
        if (groups[i] == i) json_array_append_new(repairs, json_pack("{s[]}", "edits"));
    }
    for (const TextEdit *edit = result->edits.items; edit < result->edits.items + result->edits.count; edit++)
        put_item(json_array_get(repairs, places[owner_of(kept, edit->extent)]), "edits",
                 placed_edit_json(&project->files.items[edit->extent.file].source, *edit));
    // A candidate that was dropped, or never made, may have been cured by the edits of another.
    for (uint32_t s = 0; s < result->original->symptoms.count; s++) {
        const Symptom *symptom = &result->original->symptoms.items[s];
        if (symptom->is_shown && kept.count && !outcome_has(result->outcome, symptom))
            put_number(symptom->finding, "repair", places[curer_of(kept, symptom)]);
    }
    return repairs;
}
