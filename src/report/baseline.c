// Reads a baseline, and tells which findings it accepts.
#include "report/baseline.h"

#include "base/names.h"
#include "report/baseline_item.h"
#include "report/baseline_v1.h"
#include "report/finding.h"
#include "report/names.h"

static bool is_text_list(const json_t *list)
{
    bool is_sound = !list || json_is_array(list);
    FOR_EACH_ITEM (item, list) is_sound &= json_is_string(item);
    return is_sound;
}

static bool is_sound_item(const json_t *item)
{
    static const char *const LISTS[] = {"kernels", "statements", "wide"};
    bool is_sound = has_text(item, "rule") && has_text(item, "level");
    for (size_t i = 0; i < COUNT_OF(LISTS); i++) is_sound &= is_text_list(json_object_get(item, LISTS[i]));
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
        is_sound &= is_text_list(json_object_get(item, TRAIT_KEYS[trait]));
    return is_sound;
}

json_t *baseline_read(const char *path, Error *error)
{
    json_t *baseline = versioned_file_read(path, "baseline", "baseline", BASELINE_VERSION, error);
    json_t *items = json_object_get(baseline, "findings");
    bool is_sound = json_is_array(items);
    FOR_EACH_ITEM (item, items) is_sound &= is_sound_item(item);
    if (!baseline || is_sound) return baseline;
    error_set(error, "%s: a baseline's \"findings\" must be a list of objects with a rule, a level and lists of names",
              path);
    json_decref(baseline);
    return NULL;
}

static bool holds_text(const json_t *texts, const char *text)
{
    FOR_EACH_ITEM (item, texts)
        if (json_is_string(item) && string_equals(json_string_value(item), text)) return true;
    return false;
}

static bool holds_all(const json_t *texts, const json_t *some)
{
    FOR_EACH_ITEM (text, some)
        if (!json_is_string(text) || !holds_text(texts, json_string_value(text))) return false;
    return true;
}

// An item, as it applies to one of its kernels.
typedef struct {
    const json_t *item;
    const char *path; // of the file whose findings it has accepted, since others may have the same last name
    json_t *sites;    // for each build in which it has accepted a finding, that one's site or null
    uint32_t next;    // with the same key, or NO_INDEX
} Permit;

typedef struct {
    Arena *arena;
    LIST(Permit) permits;
    NameTable *first; // from a key to the first of its permits
} Permits;

// A finding that looks for a permit.
typedef struct {
    const json_t *finding, *site, *item;
    const char *build;
    uint32_t first; // of the permits with its key
} Claim;

static uint32_t *first_permit(Permits *permits, Arena *scratch, const json_t *item, const char *kernel)
{
    const char *key =
        arena_format(scratch, "%s\n%s\n%s\n%s\n%s\n%lld", kernel, get_text(item, "file"), get_text(item, "function"),
                     get_text(item, "rule"), get_text(item, "message"), get_number(item, "bits"));
    return names_slot(permits->arena, &permits->first, key, strlen(key));
}

static void add_permit(Permits *permits, const json_t *item, const char *kernel)
{
    Arena scratch = {0};
    uint32_t *first = first_permit(permits, &scratch, item, kernel);
    LIST_PUSH(permits->arena, permits->permits, (Permit){.item = item, .sites = json_object(), .next = *first});
    *first = permits->permits.count - 1;
    arena_release(&scratch);
}

static json_int_t number_or_one(const json_t *item, const char *key)
{
    return json_object_get(item, key) ? get_number(item, key) : 1;
}

static bool have_equal_statements(const json_t *a, const json_t *b)
{
    const json_t *left = json_object_get(a, "statements"), *right = json_object_get(b, "statements");
    return left == right || json_equal(left, right);
}

static const char *last_statement(const json_t *item)
{
    const json_t *statements = json_object_get(item, "statements");
    const char *last = json_string_value(json_array_get(statements, json_array_size(statements) - 1));
    return last ? last : "";
}

// Whether each of the function's places with the statements of `part` had the fault.
static bool had_all_copies(const Permits *permits, const Claim *claim, const json_t *part)
{
    Arena arena = {0};
    json_t *seen = json_object();
    for (uint32_t i = claim->first; i != NO_INDEX; i = permits->permits.items[i].next) {
        const json_t *other = permits->permits.items[i].item;
        if (holds_all(json_object_get(other, "statements"), json_object_get(part, "statements")))
            add_key(seen, arena_format(&arena, "%lld %s", number_or_one(other, "copy"), last_statement(other)));
    }
    bool had_all = (json_int_t)json_object_size(seen) >= number_or_one(part, "copies");
    json_decref(seen);
    arena_release(&arena);
    return had_all;
}

// Once equal statements come or go, a number no longer tells which is which. That is harmless only if all were faulty.
static bool is_same_copy(const Permits *permits, const Claim *claim, const json_t *item)
{
    return number_or_one(item, "copy") == number_or_one(claim->item, "copy") &&
           (number_or_one(item, "copies") == number_or_one(claim->item, "copies") ||
            had_all_copies(permits, claim, item));
}

typedef bool PlaceTest(const Permits *permits, const Claim *claim, const json_t *item);

static bool is_same_place(const Permits *permits, const Claim *claim, const json_t *item)
{
    return have_equal_statements(item, claim->item) && is_same_copy(permits, claim, item);
}

// A formatter may part `if (i < n) x[i] = 0;` into two lines, or join those.
static bool is_parted_or_joined(const Permits *permits, const Claim *claim, const json_t *item)
{
    const json_t *old = json_object_get(item, "statements"), *now = json_object_get(claim->item, "statements");
    if (!old || !now || json_equal(old, now) || !(holds_all(old, now) || holds_all(now, old))) return false;
    // Only lines that end alike have numbers that can be compared.
    if (string_equals(last_statement(item), last_statement(claim->item))) return is_same_copy(permits, claim, item);
    return had_all_copies(permits, claim, holds_all(old, now) ? claim->item : item);
}

static bool covers(const json_t *item, const Claim *claim)
{
    // A variable that was narrowed makes another fault of the same text.
    FOR_EACH_ITEM (name, json_object_get(item, "wide"))
        if (holds_text(json_object_get(claim->site, "narrow"), json_string_value(name))) return false;
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++) {
        const json_t *values = json_object_get(item, TRAIT_KEYS[trait]);
        if (values && !has_trait(claim->finding, trait, values)) return false;
    }
    return finding_level(item) >= finding_level(claim->finding);
}

// The lines of a long statement share a permit. Findings without statements can only be counted: each needs its own.
static bool is_free(const Permit *permit, const Claim *claim)
{
    if (permit->path && !string_equals(permit->path, get_text(claim->finding, "file"))) return false;
    const json_t *holder = json_object_get(permit->sites, claim->build);
    return !holder || (json_object_get(holder, "statements") && json_equal(holder, claim->site));
}

// Takes the mildest permit that will do.
static bool take_permit(Permits *permits, Arena *scratch, const json_t *finding, PlaceTest *is_its_place)
{
    json_t *item = baseline_item(scratch, finding), *site = json_object_get(finding, "site");
    Claim claim = {finding, site, item, build_key(scratch, finding),
                   *first_permit(permits, scratch, item, get_text(finding, "kernel_name"))};
    Permit *best = NULL;
    for (uint32_t i = claim.first; i != NO_INDEX; i = permits->permits.items[i].next) {
        Permit *permit = &permits->permits.items[i];
        if (!is_its_place(permits, &claim, permit->item) || !covers(permit->item, &claim) || !is_free(permit, &claim))
            continue;
        if (!best || finding_level(permit->item) < finding_level(best->item)) best = permit;
    }
    json_decref(item);
    if (!best) return false;
    if (!best->path) best->path = arena_format(permits->arena, "%s", get_text(finding, "file"));
    json_object_set(best->sites, claim.build, site ? site : json_null());
    return true;
}

static void match_by(Permits *permits, const json_t *findings, PlaceTest *is_its_place, bool *is_accepted)
{
    Arena scratch = {0};
    FOR_EACH_ITEM (finding, findings) {
        if (is_accepted[finding_index]) continue;
        json_t *whole = finding_unpacked(finding), *builds = builds_of(whole);
        bool has_all = true;
        FOR_EACH_ITEM (build, builds) has_all &= take_permit(permits, &scratch, build, is_its_place);
        is_accepted[finding_index] = has_all;
        json_decref(builds);
        json_decref(whole);
        arena_release(&scratch);
    }
}

static void match(const json_t *items, const json_t *findings, bool *is_accepted)
{
    Arena arena = {0};
    Permits permits = {.arena = &arena};
    FOR_EACH_ITEM (item, items) {
        const json_t *kernels = json_object_get(item, "kernels");
        FOR_EACH_ITEM (kernel, kernels) add_permit(&permits, item, json_string_value(kernel));
        if (!kernels) add_permit(&permits, item, "");
    }
    match_by(&permits, findings, is_same_place, is_accepted);
    match_by(&permits, findings, is_parted_or_joined, is_accepted);
    for (uint32_t i = 0; i < permits.permits.count; i++) json_decref(permits.permits.items[i].sites);
    arena_release(&arena);
}

static bool is_format_1(const json_t *baseline)
{
    return get_number(baseline, "baseline") == 1;
}

void baseline_apply(const json_t *baseline, json_t *report)
{
    Arena arena = {0};
    json_t *items = json_object_get(baseline, "findings"), *findings = json_object_get(report, "findings");
    bool *is_accepted = ARENA_NEW(&arena, bool, json_array_size(findings));
    (is_format_1(baseline) ? baseline_v1_match : match)(items, findings, is_accepted);
    json_t *fresh = json_array(), *summary = json_object_get(report, "summary");
    FOR_EACH_ITEM (finding, findings) {
        json_array_append(is_accepted[finding_index] ? json_object_get(report, "accepted") : fresh, finding);
        add_number(summary, "in_baseline", is_accepted[finding_index]);
    }
    json_object_set_new(report, "findings", fresh);
    arena_release(&arena);
}

bool baseline_has_undecided(const json_t *baseline, const json_t *kernel)
{
    Arena arena = {0};
    const char *name = get_text(kernel, "name");
    bool is_there =
        holds_text(json_object_get(baseline, "undecided"), is_format_1(baseline) ? kernel_stem(&arena, name) : name);
    arena_release(&arena);
    return is_there;
}
