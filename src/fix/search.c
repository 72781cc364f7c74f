// Rounds of proposing, compiling and judging. All candidates share each compile, and a unit is checked again only if
// its code has edits that it has not been checked with. A Triton kernel has many builds, which mostly share their
// faults, so the edits are first worked out on a sample of the builds.
//
// Kernels come first, and are judged alone: the host's facts would make each round dearer, and can drop or add a
// finding that has nothing to do with an edit. Then the host is read with those edits made, and what only it shows is
// repaired.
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
    bool *needs_host;        // by unit: its host code had a say in the first check
    NameTable *ignored;      // the keys of the symptoms that this stage is not to repair
} FixSearch;

static const char *describe_unit(const FixSearch *search, uint32_t unit, TextEditList edits)
{
    StringList parts = {0};
    bool reads_host = search->needs_host[unit] && !search->mirror.skips_host;
    STRINGS_ADD(search->arena, parts, arena_format(search->arena, "%u", unit), reads_host ? "host" : "alone");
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

static Outcome *read_outcome(const FixSearch *search, EntryList entries)
{
    Outcome *outcome = ARENA_NEW(search->arena, Outcome, 1);
    *outcome = outcome_read(search->arena, search->request->project, entries, search->request->policy);
    FOR_EACH (symptom, outcome->symptoms) symptom->is_shown &= !names_has(search->ignored, symptom->key);
    return outcome;
}

// `original` is the outcome of the settled candidates' edits.
static bool run_rounds(FixSearch *search, const Outcome *original, Candidates *candidates, FixResult *result,
                       Error *error)
{
    search->rounds = 0;
    for (uint32_t uncompiled = 0;;) {
        result->edits = candidates_edits(search->arena, candidates);
        if (!check_with(search, result->edits, &result->entries, error)) return false;
        result->outcome = read_outcome(search, result->entries);
        Strictness strictness = search->rounds > PATIENT_ROUNDS                ? JUDGE_HARSHLY
                                : search->rounds > GROWING_ROUNDS + uncompiled ? JUDGE_SHRINKING
                                                                               : JUDGE_GROWING;
        if (!candidates_judge(candidates, result->outcome, strictness)) return true;
        // A round in which something no longer compiles is quick and tells little, so it does not count.
        uncompiled += result->outcome->failures.count > original->failures.count;
    }
}

static bool repair_kernels(FixSearch *search, IndexList units, Candidates *candidates, FixResult *result, Error *error)
{
    search->units = units;
    const Outcome *original = read_outcome(search, gather_entries(search, (TextEditList){0}));
    candidates_take_on(candidates, original);
    if (search->request->policy->level != LEVEL_ERROR) candidates_take_on_undecided(candidates);
    return run_rounds(search, original, candidates, result, error);
}

// `result` holds the kernels' repairs.
static bool repair_host(FixSearch *search, Candidates *candidates, FixResult *result, Error *error)
{
    search->mirror.skips_host = false;
    search->ignored = NULL;
    FOR_EACH (symptom, result->outcome->symptoms)
        if (symptom->is_shown) names_add(search->arena, &search->ignored, symptom->key);
    candidates_settle(candidates);
    if (!check_with(search, result->edits, &result->entries, error)) return false;
    const Outcome *original = read_outcome(search, result->entries);
    candidates_take_on(candidates, original);
    return run_rounds(search, original, candidates, result, error);
}

static bool rests_on_host(const Entry *entry)
{
    const ReportedKernel *kernel = entry->kernel;
    bool rests = entry->has_host_calls || entry->unchecked.count ||
                 (kernel && (kernel->launch_sites.count || *kernel->host_problem));
    FOR_EACH (finding, entry->findings) rests |= finding->host != NULL;
    return rests;
}

static void remember_unedited(FixSearch *search, IndexList units, EntryList entries)
{
    FOR_EACH (unit, units) remember(search, *unit, (TextEditList){0}, (EntryList){0});
    FOR_EACH (entry, entries)
        LIST_PUSH(search->arena, *entries_of_unit(search, entry->unit, (TextEditList){0}), *entry);
}

// Checks the kernels of the units that need the host once more, without it. Their compiles are in the cache. A finding
// that the host's facts drop is left as it is.
static void check_kernels_alone(FixSearch *search, const Outcome *reported)
{
    Arena *arena = search->arena;
    const FixRequest *request = search->request;
    IndexList chosen = {0};
    UnitList units = {0};
    for (uint32_t u = 0; u < request->units.count; u++) {
        if (!search->needs_host[u]) continue;
        LIST_PUSH(arena, chosen, u);
        LIST_PUSH(arena, units, request->units.items[u]);
    }
    CheckOptions options = *request->options;
    options.skips_host = search->mirror.skips_host = true;
    options.dump_after = NULL;
    if (!units.count) return;
    EntryList entries = check_units(arena, units, &options, request->schedule);
    FOR_EACH (entry, entries) entry->unit = chosen.items[entry->unit];
    remember_unedited(search, chosen, entries);
    NameTable *shown = NULL;
    FOR_EACH (symptom, reported->symptoms)
        if (symptom->is_shown) names_add(arena, &shown, symptom->key);
    const Outcome *alone = read_outcome(search, entries);
    FOR_EACH (symptom, alone->symptoms)
        if (!names_has(shown, symptom->key)) names_add(arena, &search->ignored, symptom->key);
}

// Every source, and enough builds to show each faulty expression.
static IndexList sample_units(Arena *arena, const FixRequest *request, const Outcome *all)
{
    bool *shows_more = ARENA_NEW(arena, bool, request->units.count);
    NameTable *shown = NULL;
    FOR_EACH (symptom, all->symptoms)
        if (symptom->is_shown && names_add(arena, &shown, symptom->expression)) shows_more[symptom->unit] = true;
    IndexList sample = {0};
    for (uint32_t u = 0; u < request->units.count; u++)
        if (shows_more[u] || request->units.items[u].kind != UNIT_PTX) LIST_PUSH(arena, sample, u);
    return sample;
}

bool fix_search(Arena *arena, const FixRequest *request, FixResult *result, Error *error)
{
    FixSearch search = {arena, request, .mirror = {.arena = arena, .request = request},
                        .needs_host = ARENA_NEW(arena, bool, request->units.count)};
    FOR_EACH (entry, request->entries)
        search.needs_host[entry->unit] |= !request->options->skips_host &&
                                          request->units.items[entry->unit].kind == UNIT_SOURCE && rests_on_host(entry);
    *result = (FixResult){.original = read_outcome(&search, request->entries)};
    IndexList all = {0}, sample = sample_units(arena, request, result->original);
    for (uint32_t u = 0; u < request->units.count; u++) LIST_PUSH(arena, all, u);
    remember_unedited(&search, all, request->entries);
    check_kernels_alone(&search, result->original);
    Candidates candidates = candidates_start(arena, request->project);
    bool is_done = (sample.count == all.count || repair_kernels(&search, sample, &candidates, result, error)) &&
                   repair_kernels(&search, all, &candidates, result, error) &&
                   repair_host(&search, &candidates, result, error);
    result->kept = candidates_standing(arena, &candidates);
    mirror_close(&search.mirror);
    return is_done;
}
