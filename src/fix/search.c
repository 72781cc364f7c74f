// Rounds of proposing, compiling and judging. All candidates share each compile, and a unit is checked again only if
// its code has edits that it has not been checked with. A Triton kernel has many builds, which mostly share their
// faults, so the edits are first worked out on a sample of the builds.
#include "fix/mirror.h"

// A round costs as much as a check. Only the first two may add edits, and later ones take edits back, so five checks
// are usually enough. After the seventh round, a unit that still has a regression loses all of its edits.
enum { GROWING_ROUNDS = 2, PATIENT_ROUNDS = 7 };

typedef struct {
    Arena *arena;
    const FixRequest *request;
    Mirror mirror;
    NameCounter checked;     // units with their edits, as `describe_unit` gives them
    LIST(EntryList) entries; // for each of those
    IndexList units;         // those that take part
    uint32_t rounds;         // with those units
} FixSearch;

static const char *describe_unit(const FixSearch *search, uint32_t unit, TextEditList edits)
{
    StringList parts = {0};
    STRINGS_ADD(search->arena, parts, arena_format(search->arena, "%u", unit));
    FOR_EACH (edit, edits) {
        Extent at = edit->extent;
        if (extents_contain(search->request->project->code_of_unit[unit], at))
            STRINGS_ADD(search->arena, parts,
                        arena_format(search->arena, "%u:%u:%u:%s", at.file, at.start, at.end, edit->text));
    }
    return strings_join(search->arena, parts, " ");
}

// Returns NULL if the unit has not been checked with these edits.
static EntryList *entries_of_unit(const FixSearch *search, uint32_t unit, TextEditList edits)
{
    uint32_t position = counter_find(&search->checked, describe_unit(search, unit, edits));
    return position == NO_INDEX ? NULL : &search->entries.items[position];
}

static void remember(FixSearch *search, uint32_t unit, TextEditList edits, EntryList entries)
{
    counter_add(search->arena, &search->checked, describe_unit(search, unit, edits));
    LIST_PUSH(search->arena, search->entries, entries);
}

// The symbol of a kernel in an unnamed namespace holds a hash of its file's path.
static void restore_symbols(Arena *arena, EntryList entries, EntryList originals)
{
    NameCounter identities = {0}, seen = {0}, seen_again = {0};
    StringList symbols = {0}; // one for each identity
    FOR_EACH (entry, originals) {
        if (!entry->kernel) continue;
        counter_add(arena, &identities, kernel_identity(arena, entry, &seen));
        LIST_PUSH(arena, symbols, entry->kernel->symbol);
    }
    FOR_EACH (entry, entries) {
        uint32_t position =
            entry->kernel ? counter_find(&identities, kernel_identity(arena, entry, &seen_again)) : NO_INDEX;
        if (position < symbols.count && !string_equals(entry->kernel->symbol, symbols.items[position]))
            *entry = entry_replacing(arena, entry, entry->kernel->symbol, symbols.items[position]);
    }
}

static EntryList gather_entries(const FixSearch *search, TextEditList edits)
{
    EntryList entries = {0};
    FOR_EACH (unit, search->units) {
        const EntryList *own = entries_of_unit(search, *unit, edits);
        FOR_EACH (entry, *own) LIST_PUSH(search->arena, entries, *entry);
    }
    return entries;
}

// Gives the units' entries with the edits made.
static bool check_with(FixSearch *search, TextEditList edits, EntryList *entries, Error *error)
{
    IndexList chosen = {0};
    FOR_EACH (unit, search->units)
        if (!entries_of_unit(search, *unit, edits)) LIST_PUSH(search->arena, chosen, *unit);
    if (chosen.count) {
        EntryList *results = mirror_check(&search->mirror, edits, chosen, error);
        if (!results) return false;
        search->rounds++;
        for (uint32_t i = 0; i < chosen.count; i++) {
            restore_symbols(search->arena, results[i], *entries_of_unit(search, chosen.items[i], (TextEditList){0}));
            remember(search, chosen.items[i], edits, results[i]);
        }
    }
    *entries = gather_entries(search, edits);
    return true;
}

static bool run_rounds(FixSearch *search, IndexList units, Candidates *candidates, FixResult *result, Error *error)
{
    Arena *arena = search->arena;
    const FixRequest *request = search->request;
    Outcome *original = ARENA_NEW(arena, Outcome, 1), *outcome = ARENA_NEW(arena, Outcome, 1);
    search->units = units;
    search->rounds = 0;
    *original = outcome_read(arena, request->project, gather_entries(search, (TextEditList){0}), request->policy);
    *result = (FixResult){.original = original, .outcome = outcome};
    candidates_take_on(candidates, original);
    if (request->policy->level != LEVEL_ERROR) candidates_take_on_undecided(candidates);
    for (uint32_t uncompiled = 0;;) {
        result->edits = candidates_edits(arena, candidates);
        if (!check_with(search, result->edits, &result->entries, error)) return false;
        *outcome = outcome_read(arena, request->project, result->entries, request->policy);
        Strictness strictness = search->rounds > PATIENT_ROUNDS                ? JUDGE_HARSHLY
                                : search->rounds > GROWING_ROUNDS + uncompiled ? JUDGE_SHRINKING
                                                                               : JUDGE_GROWING;
        if (!candidates_judge(candidates, outcome, strictness)) break;
        // A round in which something no longer compiles is quick and tells little, so it does not count.
        uncompiled += outcome->failures.count > original->failures.count;
    }
    result->kept = candidates_standing(arena, candidates);
    return true;
}

// Every source, and enough builds to show each faulty expression.
static IndexList sample_units(Arena *arena, const FixRequest *request)
{
    bool *shows_more = ARENA_NEW(arena, bool, request->units.count);
    NameTable *shown = NULL;
    Outcome all = outcome_read(arena, request->project, request->entries, request->policy);
    FOR_EACH (symptom, all.symptoms)
        if (symptom->is_shown && names_add(arena, &shown, symptom->expression)) shows_more[symptom->unit] = true;
    IndexList sample = {0};
    for (uint32_t u = 0; u < request->units.count; u++)
        if (shows_more[u] || request->units.items[u].kind != UNIT_PTX) LIST_PUSH(arena, sample, u);
    return sample;
}

bool fix_search(Arena *arena, const FixRequest *request, FixResult *result, Error *error)
{
    FixSearch search = {arena, request, .mirror = {.arena = arena, .request = request}};
    IndexList all = {0}, sample = sample_units(arena, request);
    for (uint32_t u = 0; u < request->units.count; u++) {
        remember(&search, u, (TextEditList){0}, (EntryList){0});
        LIST_PUSH(arena, all, u);
    }
    FOR_EACH (entry, request->entries) LIST_PUSH(arena, search.entries.items[entry->unit], *entry);
    Candidates candidates = candidates_start(arena, request->project);
    bool is_done = (sample.count == all.count || run_rounds(&search, sample, &candidates, result, error)) &&
                   run_rounds(&search, all, &candidates, result, error);
    mirror_close(&search.mirror);
    return is_done;
}
