// Reads a baseline, and tells which findings it accepts.
#include "report/baseline.h"

#include "report/names.h"

// clang-format off
const Schema BASELINE_SCHEMA = STRUCT(Baseline,
    {"baseline", FIELD(Baseline, version)},
    {"findings", FIELD_AS(Baseline, items, LIST_OF(&BASELINE_ITEM_SCHEMA)), KEY_REQUIRED},
    {"undecided", FIELD(Baseline, undecided), KEY_ALWAYS});
// clang-format on

// As in `"targets": []`, which accepts nothing, whereas an item without the key accepts every target.
static bool has_emptied_list(const BaselineItem *item)
{
    bool has_one = item->kernels.items && !item->kernels.count;
    for (BuildTrait trait = 0; trait < BUILD_TRAITS; trait++)
        has_one |= item->traits[trait].items && !item->traits[trait].count;
    return has_one;
}

const Baseline *baseline_read(Arena *arena, const char *path, Error *error)
{
    json_auto_t *json = versioned_file_read(path, "baseline", "baseline", BASELINE_VERSION, error);
    if (!json) return NULL;
    Baseline *baseline = ARENA_NEW(arena, Baseline, 1);
    if (!schema_read(arena, &BASELINE_SCHEMA, json, baseline, error)) {
        error_set(error,
                  "%s: a baseline's \"findings\" must be a list of objects with a rule, a level and lists of names: %s",
                  path, error->message);
        return NULL;
    }
    uint32_t kept = 0;
    FOR_EACH (item, baseline->items)
        if (!has_emptied_list(item)) baseline->items.items[kept++] = *item;
    baseline->items.count = kept;
    return baseline;
}

static bool holds_text(StringList texts, const char *text)
{
    FOR_EACH_POINTER (own, texts)
        if (string_equals(own, text)) return true;
    return false;
}

static bool holds_all(StringList texts, StringList some)
{
    FOR_EACH_POINTER (text, some)
        if (!holds_text(texts, text)) return false;
    return true;
}

// A finding that an item has accepted.
typedef struct {
    const char *build;
    const ReportedSite *site; // or NULL
} Use;

// An item, as it applies to one of its kernels.
typedef struct {
    const BaselineItem *item;
    const char *path; // of the file whose findings it has accepted, since others may have the same last name
    LIST(Use) uses;   // at most one for each build
    uint32_t next;    // with the same key, or NO_INDEX
} KernelItem;

typedef struct {
    Arena *arena;
    LIST(KernelItem) items;
    NameTable *first; // from a key to the first of its items
} ItemIndex;

// A finding in one build, for which an item is sought.
typedef struct {
    const ReportedFinding *finding;
    const KernelBuild *build;
    const ReportedSite *site; // as its own item would have it
    uint32_t first;           // of the items with its key
} Query;

static uint32_t *first_with_key(ItemIndex *index, const BaselineItem *item, const char *kernel)
{
    const char *key = arena_format(index->arena, "%s\n%s\n%s\n%s\n%s\n%u", kernel, item->file, item->site.function,
                                   item->rule, item->message, item->site.bits);
    return names_slot(index->arena, &index->first, key, strlen(key));
}

static void index_item(ItemIndex *index, const BaselineItem *item, const char *kernel)
{
    uint32_t *first = first_with_key(index, item, kernel);
    LIST_PUSH(index->arena, index->items, (KernelItem){.item = item, .next = *first});
    *first = index->items.count - 1;
}

// A site's `copy` and `copies` are left out where they are 1.
static uint32_t or_one(uint32_t number)
{
    return number ? number : 1;
}

static bool have_equal_statements(const ReportedSite *a, const ReportedSite *b)
{
    bool are_equal = a->statements.count == b->statements.count;
    for (uint32_t i = 0; are_equal && i < a->statements.count; i++)
        are_equal = string_equals(a->statements.items[i], b->statements.items[i]);
    return are_equal;
}

static const char *last_statement(const ReportedSite *site)
{
    return site->statements.count ? site->statements.items[site->statements.count - 1] : "";
}

// Whether each of the function's places with the statements of `part` had the fault.
static bool had_all_copies(const ItemIndex *index, const Query *query, const ReportedSite *part)
{
    Arena arena = {0};
    NameTable *seen = NULL;
    uint32_t count = 0;
    for (uint32_t i = query->first; i != NO_INDEX; i = index->items.items[i].next) {
        const ReportedSite *other = &index->items.items[i].item->site;
        if (holds_all(other->statements, part->statements))
            count +=
                names_add(&arena, &seen, arena_format(&arena, "%u %s", or_one(other->copy), last_statement(other)));
    }
    arena_release(&arena);
    return count >= or_one(part->copies);
}

// If a function gains or loses an equal statement, "copy 2" may be another one. That is harmless if all were faulty.
static bool is_same_copy(const ItemIndex *index, const Query *query, const ReportedSite *old)
{
    return or_one(old->copy) == or_one(query->site->copy) &&
           (or_one(old->copies) == or_one(query->site->copies) || had_all_copies(index, query, old));
}

typedef bool PlaceTest(const ItemIndex *index, const Query *query, const ReportedSite *old);

static bool is_same_place(const ItemIndex *index, const Query *query, const ReportedSite *old)
{
    return have_equal_statements(old, query->site) && is_same_copy(index, query, old);
}

// A formatter may split `if (i < n) x[i] = 0;` into two lines, or join those.
static bool is_split_or_joined(const ItemIndex *index, const Query *query, const ReportedSite *old)
{
    const ReportedSite *now = query->site;
    if (!old->statements.count || !now->statements.count || have_equal_statements(old, now)) return false;
    bool is_split = holds_all(old->statements, now->statements);
    if (!is_split && !holds_all(now->statements, old->statements)) return false;
    // Copy numbers can be compared only between lines that end in the same statement.
    if (string_equals(last_statement(old), last_statement(now))) return is_same_copy(index, query, old);
    return had_all_copies(index, query, is_split ? now : old);
}

static bool covers(const BaselineItem *item, const Query *query)
{
    // If `int64_t n` has since become `int n`, the same statement has a new fault.
    FOR_EACH_POINTER (name, item->site.wide)
        if (query->finding->site && holds_text(query->finding->site->narrow, name)) return false;
    for (BuildTrait trait = 0; trait < BUILD_TRAITS; trait++)
        if (item->traits[trait].count && !build_has_trait(query->build, trait, item->traits[trait])) return false;
    return item->level >= query->finding->level;
}

static const Use *use_in_build(const KernelItem *item, const KernelBuild *build)
{
    FOR_EACH (use, item->uses)
        if (string_equals(use->build, build->key)) return use;
    return NULL;
}

// The lines of a long statement share an item. Findings without statements can only be counted: each needs its own.
static bool is_free(Arena *arena, const KernelItem *item, const Query *query)
{
    if (item->path && !string_equals(item->path, query->finding->place.file)) return false;
    const Use *use = use_in_build(item, query->build);
    const ReportedSite *site = query->finding->site;
    return !use || (use->site && site && site->statements.count &&
                    string_equals(schema_text(arena, &SITE_SCHEMA, use->site), schema_text(arena, &SITE_SCHEMA, site)));
}

// Takes the item of the lowest level that will do.
static bool take_item(ItemIndex *index, const Query *query, PlaceTest *is_its_place)
{
    KernelItem *best = NULL;
    for (uint32_t i = query->first; i != NO_INDEX; i = index->items.items[i].next) {
        KernelItem *own = &index->items.items[i];
        if (!is_its_place(index, query, &own->item->site) || !covers(own->item, query)) continue;
        if (is_free(index->arena, own, query) && (!best || own->item->level < best->item->level)) best = own;
    }
    if (!best) return false;
    best->path = query->finding->place.file;
    if (!use_in_build(best, query->build))
        LIST_PUSH(index->arena, best->uses, (Use){query->build->key, query->finding->site});
    return true;
}

static void match_by(ItemIndex *index, FindingRefs findings, PlaceTest *is_its_place, bool *is_accepted)
{
    for (uint32_t i = 0; i < findings.count; i++) {
        if (is_accepted[i]) continue;
        const ReportedFinding *finding = findings.items[i];
        BaselineItem item = baseline_item(index->arena, finding);
        uint32_t first = *first_with_key(index, &item, baseline_kernel_name(finding));
        KernelBuildList builds = builds_of_finding(index->arena, finding);
        is_accepted[i] = true;
        FOR_EACH (build, builds)
            is_accepted[i] &= take_item(index, &(Query){finding, build, &item.site, first}, is_its_place);
    }
}

static void match(BaselineItemList items, FindingRefs findings, bool *is_accepted)
{
    Arena arena = {0};
    ItemIndex index = {.arena = &arena};
    FOR_EACH (item, items) {
        FOR_EACH_POINTER (kernel, item->kernels) index_item(&index, item, kernel);
        if (!item->kernels.count) index_item(&index, item, "");
    }
    match_by(&index, findings, is_same_place, is_accepted);
    match_by(&index, findings, is_split_or_joined, is_accepted);
    arena_release(&arena);
}

void baseline_apply(Arena *arena, const Baseline *baseline, Report *report)
{
    FindingRefs findings = report->findings;
    bool *is_accepted = ARENA_NEW(arena, bool, findings.count);
    (baseline->version == 1 ? baseline_v1_match : match)(baseline->items, findings, is_accepted);
    report->findings = (FindingRefs){0};
    for (uint32_t i = 0; i < findings.count; i++) {
        FindingRefs *list = is_accepted[i] ? &report->accepted : &report->findings;
        LIST_PUSH(arena, *list, findings.items[i]);
        report->summary.in_baseline += is_accepted[i];
    }
}

bool baseline_has_undecided(const Baseline *baseline, const ReportedKernel *kernel)
{
    if (!baseline) return false;
    Arena arena = {0};
    bool is_there =
        holds_text(baseline->undecided, baseline->version == 1 ? kernel_stem(&arena, kernel->name) : kernel->name);
    arena_release(&arena);
    return is_there;
}
