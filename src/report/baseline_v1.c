#include "report/baseline_v1.h"

#include "base/file.h"
#include "report/baseline.h"
#include "report/finding.h"
#include "report/names.h"

// The item that format 1 has for a finding.
static json_t *item_of(Arena *arena, json_t *finding)
{
    json_t *whole = finding_unpacked(finding), *item = json_object();
    StringList words = string_split(arena, get_text(json_object_get(whole, "source"), "statement"), " ");
    put_text(item, "file", path_name(get_text(finding, "file")));
    put_text(item, "kernel", kernel_stem(arena, get_text(finding, "kernel_name")));
    put_shared(item, "rule", finding, "rule");
    put_text(item, "statement", strings_join(arena, words, ""));
    put_shared(item, "digest", finding, "digest");
    json_decref(whole);
    return item;
}

static const char *statement_key(Arena *arena, const json_t *item)
{
    return arena_format(arena, "%s\n%s\n%s\n%s", get_text(item, "file"), get_text(item, "kernel"),
                        get_text(item, "rule"), get_text(item, "statement"));
}

// The version that wrote the item may have blamed another statement, or another rule, for the same fault. A kernel
// whose own text is unchanged may therefore trade a finding that has gone for one that is new.
static const char *kernel_key(Arena *arena, const json_t *item)
{
    if (!has_text(item, "digest")) return NULL;
    return arena_format(arena, "%s\n%s", get_text(item, "kernel"), get_text(item, "digest"));
}

const char *finding_fingerprint(Arena *arena, json_t *finding)
{
    json_t *item = item_of(arena, finding);
    const char *key = statement_key(arena, item);
    json_decref(item);
    return key;
}

// The instances of a template share a place, and take one item between them, whatever their levels.
static const char *place_key(Arena *arena, json_t *finding)
{
    return arena_format(arena, "%s\n%s", kernel_stem(arena, get_text(finding, "kernel_name")),
                        finding_group_key(arena, finding));
}

typedef const char *ItemKey(Arena *arena, const json_t *item);

typedef struct {
    const json_t *items, *findings;
    bool *is_taken; // for each item
    json_t *places; // the set of those that took an item
} Matching;

static bool take_item(Matching *matching, const json_t *candidates)
{
    FOR_EACH_ITEM (candidate, candidates) {
        bool *is_taken = &matching->is_taken[json_integer_value(candidate)];
        if (!*is_taken) return *is_taken = true;
    }
    return false;
}

static void match_by(Matching *matching, ItemKey *key_of, bool *is_accepted)
{
    Arena arena = {0};
    json_t *by_key = json_object();
    FOR_EACH_ITEM (item, matching->items) {
        const char *key = key_of(&arena, item);
        if (key) put_item(by_key, key, json_integer((json_int_t)item_index));
    }
    FOR_EACH_ITEM (finding, matching->findings) {
        if (is_accepted[finding_index]) continue;
        json_t *item = item_of(&arena, finding);
        const char *place = place_key(&arena, finding), *key = key_of(&arena, item);
        if (key && !json_object_get(matching->places, place) && take_item(matching, json_object_get(by_key, key)))
            add_key(matching->places, place);
        is_accepted[finding_index] = json_object_get(matching->places, place);
        json_decref(item);
        arena_release(&arena);
    }
    json_decref(by_key);
    arena_release(&arena);
}

void baseline_v1_match(const json_t *items, const json_t *findings, bool *is_accepted)
{
    Arena arena = {0};
    Matching matching = {items, findings, ARENA_NEW(&arena, bool, json_array_size(items)), json_object()};
    match_by(&matching, statement_key, is_accepted);
    match_by(&matching, kernel_key, is_accepted);
    json_decref(matching.places);
    arena_release(&arena);
}
