// Matches findings with a baseline of format 1, which names a kernel without its template arguments, and a statement
// without its function. Its levels were given by other rules, and are not read.
#include "report/baseline_item.h"
#include "report/groups.h"
#include "report/names.h"
#include "report/rules.h"

// The item that format 1 has for a finding.
static BaselineItem item_of(Arena *arena, const ReportedFinding *finding)
{
    StringList words = string_split(arena, finding->source ? finding->source->statement : "", " ");
    return (BaselineItem){.file = path_name(finding->place.file),
                          .kernel = kernel_stem(arena, finding->kernel_name),
                          .rule = rule_name(finding->rule),
                          .statement = strings_join(arena, words, ""),
                          .digest = finding->digest};
}

static const char *statement_key(Arena *arena, const BaselineItem *item)
{
    return arena_format(arena, "%s\n%s\n%s\n%s", item->file, item->kernel, item->rule, item->statement);
}

// The version that wrote the item may have blamed another statement, or another rule, for the same fault. A kernel
// whose own text is unchanged may therefore trade a finding that has gone for one that is new.
static const char *kernel_key(Arena *arena, const BaselineItem *item)
{
    if (!*item->digest) return NULL;
    return arena_format(arena, "%s\n%s", item->kernel, item->digest);
}

const char *finding_fingerprint(Arena *arena, const ReportedFinding *finding)
{
    BaselineItem item = item_of(arena, finding);
    return statement_key(arena, &item);
}

// The instances of a template share a place, and take one item between them, whatever their levels.
static const char *place_key(Arena *arena, const ReportedFinding *finding)
{
    return arena_format(arena, "%s\n%s", kernel_stem(arena, finding->kernel_name), finding_group_key(arena, finding));
}

typedef const char *ItemKey(Arena *arena, const BaselineItem *item);

typedef struct {
    Arena *arena;
    BaselineItemList items;
    FindingRefs findings;
    bool *is_taken;    // for each item
    NameTable *places; // the set of those that took an item
} Matching;

static bool take_item(Matching *matching, IndexList candidates)
{
    FOR_EACH (candidate, candidates)
        if (!matching->is_taken[*candidate]) return matching->is_taken[*candidate] = true;
    return false;
}

static void match_by(Matching *matching, ItemKey *key_of, bool *is_accepted)
{
    Arena *arena = matching->arena;
    NameCounter keys = {0};
    IndexList *with_key = ARENA_NEW(arena, IndexList, matching->items.count);
    for (uint32_t i = 0; i < matching->items.count; i++) {
        const char *key = key_of(arena, &matching->items.items[i]);
        IndexList *list = key ? &with_key[counter_add(arena, &keys, key)] : NULL;
        if (list) LIST_PUSH(arena, *list, i);
    }
    for (uint32_t i = 0; i < matching->findings.count; i++) {
        if (is_accepted[i]) continue;
        BaselineItem item = item_of(arena, matching->findings.items[i]);
        const char *place = place_key(arena, matching->findings.items[i]), *key = key_of(arena, &item);
        uint32_t position = key ? counter_find(&keys, key) : NO_INDEX;
        if (position != NO_INDEX && !names_has(matching->places, place) && take_item(matching, with_key[position]))
            names_add(arena, &matching->places, place);
        is_accepted[i] = names_has(matching->places, place);
    }
}

void baseline_v1_match(BaselineItemList items, FindingRefs findings, bool *is_accepted)
{
    Arena arena = {0};
    Matching matching = {&arena, items, findings, .is_taken = ARENA_NEW(&arena, bool, items.count)};
    match_by(&matching, statement_key, is_accepted);
    match_by(&matching, kernel_key, is_accepted);
    arena_release(&arena);
}
