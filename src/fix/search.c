// Rounds of proposing, compiling and judging. All candidates share each compile, and a unit is checked again only if
// its files have edits that it has not been checked with.
#include "fix/fix.h"
#include "fix/mirror.h"

// A round costs as much as a check. Those that may add edits are few, so that one more can verify what is taken back,
// and the whole stays within five checks. More are needed only where taking edits back uncovers further harm.
enum { GROWING_ROUNDS = 2, PATIENT_ROUNDS = 7 };

typedef struct {
    Arena *arena;
    const FixRequest *request;
    Mirror mirror;
    json_t *known; // from what `describe_unit` gives to the unit's entries
    uint32_t rounds;
} FixSearch;

static const char *describe_unit(const FixSearch *search, uint32_t unit, TextEditList edits)
{
    IndexList files = search->request->project->files_of_unit[unit];
    StringList parts = {0};
    STRINGS_ADD(search->arena, parts, arena_format(search->arena, "%u", unit));
    for (uint32_t f = 0; f < files.count; f++)
        for (const TextEdit *edit = edits.items; edit < edits.items + edits.count; edit++)
            if (edit->extent.file == files.items[f])
                STRINGS_ADD(
                    search->arena, parts,
                    arena_format(search->arena, "%u:%u:%u:%s", f, edit->extent.start, edit->extent.end, edit->text));
    return strings_join(search->arena, parts, " ");
}

static json_t *entries_of_unit(const FixSearch *search, uint32_t unit, TextEditList edits)
{
    return json_object_get(search->known, describe_unit(search, unit, edits));
}

static void remember_originals(FixSearch *search)
{
    const FixRequest *request = search->request;
    for (uint32_t u = 0; u < request->units.count; u++)
        json_object_set_new(search->known, describe_unit(search, u, (TextEditList){0}), json_array());
    FOR_EACH_ITEM (entry, request->entries)
        json_array_append(entries_of_unit(search, (uint32_t)get_number(entry, "unit"), (TextEditList){0}), entry);
}

// The symbol of a kernel in an unnamed namespace holds a hash of its file's path.
static void restore_symbols(const FixSearch *search, json_t *entries, const json_t *originals)
{
    json_t *symbols = json_object(), *seen = json_object();
    FOR_EACH_ITEM (entry, originals)
        put_text(symbols, kernel_identity(search->arena, entry, seen),
                 get_text(json_object_get(entry, "kernel"), "symbol"));
    json_object_clear(seen);
    FOR_EACH_ITEM (entry, entries) {
        const char *symbol = get_text(json_object_get(entry, "kernel"), "symbol");
        const char *original = get_text(symbols, kernel_identity(search->arena, entry, seen));
        if (*symbol && *original && !string_equals(symbol, original))
            json_array_set_new(entries, entry_index, json_with_replaced(json_incref(entry), symbol, original));
    }
    json_decref(symbols);
    json_decref(seen);
}

static bool check_units_anew(FixSearch *search, TextEditList edits, IndexList chosen, Error *error)
{
    const FixRequest *request = search->request;
    if (!search->mirror.root && !mirror_open(search->arena, request->project, request->units, &search->mirror, error))
        return false;
    json_t *results =
        mirror_check(&search->mirror, edits, request->units, chosen, request->options, *request->schedule, error);
    FOR_EACH_ITEM (entries, results) {
        restore_symbols(search, entries, entries_of_unit(search, chosen.items[entries_index], (TextEditList){0}));
        json_object_set_nocheck(search->known, describe_unit(search, chosen.items[entries_index], edits), entries);
    }
    json_decref(results);
    search->rounds++;
    return results;
}

// Returns the entries of all units with the edits made.
static json_t *check_with(FixSearch *search, TextEditList edits, Error *error)
{
    uint32_t count = search->request->units.count;
    IndexList chosen = {0};
    for (uint32_t u = 0; u < count; u++)
        if (!entries_of_unit(search, u, edits)) LIST_PUSH(search->arena, chosen, u);
    if (chosen.count && !check_units_anew(search, edits, chosen, error)) return NULL;
    json_t *entries = json_array();
    for (uint32_t u = 0; u < count; u++) json_array_extend(entries, entries_of_unit(search, u, edits));
    return entries;
}

static bool run_rounds(FixSearch *search, FixResult *result, Error *error)
{
    Arena *arena = search->arena;
    const FixRequest *request = search->request;
    Outcome *original = ARENA_NEW(arena, Outcome, 1), *outcome = ARENA_NEW(arena, Outcome, 1);
    *original = outcome_read(arena, request->project, request->entries, request->policy);
    Candidates candidates = candidates_start(arena, request->project, original);
    for (uint32_t uncompiled = 0;;) {
        result->edits = candidates_edits(arena, &candidates);
        if (!(result->entries = check_with(search, result->edits, error))) return false;
        *outcome = outcome_read(arena, request->project, result->entries, request->policy);
        Strictness strictness = search->rounds > PATIENT_ROUNDS                ? JUDGE_HARSHLY
                                : search->rounds > GROWING_ROUNDS + uncompiled ? JUDGE_SHRINKING
                                                                               : JUDGE_GROWING;
        if (!candidates_judge(&candidates, outcome, strictness)) break;
        uncompiled += outcome->failures.count > original->failures.count; // which is soon over, and shows little
        json_decref(result->entries);
    }
    result->original = original;
    result->outcome = outcome;
    result->kept = candidates_standing(arena, &candidates);
    return true;
}

bool fix_search(Arena *arena, const FixRequest *request, FixResult *result, Error *error)
{
    FixSearch search = {arena, request, .known = json_object()};
    *result = (FixResult){0};
    remember_originals(&search);
    bool is_done = run_rounds(&search, result, error);
    mirror_close(&search.mirror);
    json_decref(search.known);
    return is_done;
}
