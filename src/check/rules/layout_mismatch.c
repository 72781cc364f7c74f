// layout-mismatch: a type that a kernel receives, by value or through pointers, differs between host and device.
#include <ctype.h>
#include <inttypes.h>

#include "base/names.h"
#include "base/strings.h"
#include "check/rules/build_rules.h"
#include "check/rules/definition.h"

enum { SIDE_HOST, SIDE_DEVICE, SIDE_COUNT };
enum { ROWS_AROUND = 6, MOST_MEMBERS = 4096, COLUMN_COUNT = 1 + SIDE_COUNT };

// A struct's member on the host, beside the same on the device.
typedef struct {
    const char *name;
    const SourceType *types[SIDE_COUNT]; // NULL on a side that lacks the member
    uint64_t offsets[SIDE_COUNT];
} LayoutRow;

typedef LIST(LayoutRow) LayoutRowList;
typedef LIST(SourceMember) MemberList;

// Each compiler has its own names for the pointer to a table of virtual functions.
static bool is_hidden(const SourceMember *member)
{
    bool is_empty = member->type->kind == SOURCE_STRUCT && !member->type->member_count;
    return is_empty || (member->name && (string_after(member->name, "_vptr") || string_after(member->name, "__vptr")));
}

static MemberList named_members(Arena *arena, const SourceType *type)
{
    MemberList named = {0}, pending = {0};
    LIST_PUSH(arena, pending, (SourceMember){.type = type});
    for (int steps = 0; pending.count && steps < MOST_MEMBERS; steps++) {
        SourceMember member = pending.items[--pending.count];
        if (is_hidden(&member)) continue;
        if (member.name) LIST_PUSH(arena, named, member);
        for (uint32_t i = member.name ? 0 : member.type->member_count; i-- > 0;) {
            const SourceMember *inner = &member.type->members[i];
            LIST_PUSH(arena, pending, (SourceMember){inner->name, member.offset + inner->offset, inner->type});
        }
    }
    return named;
}

// Gives each of the device's rows its member on the host, and takes that member's type away.
static void pair_members(LayoutRowList rows, MemberList host, bool by_name)
{
    for (uint32_t i = 0; i < rows.count; i++) {
        LayoutRow *row = &rows.items[i];
        for (uint32_t j = 0; j < host.count && !row->types[SIDE_HOST]; j++) {
            SourceMember *member = &host.items[j];
            if (!member->type) continue;
            if (by_name ? !string_equals(member->name, row->name) : member->offset != row->offsets[SIDE_DEVICE])
                continue;
            row->types[SIDE_HOST] = member->type;
            row->offsets[SIDE_HOST] = member->offset;
            member->type = NULL;
        }
    }
}

// In the order of declaration. The members of base classes and anonymous structs count as the struct's own.
static LayoutRowList layout_rows(Arena *arena, const SourceType *const types[SIDE_COUNT])
{
    MemberList host = named_members(arena, types[SIDE_HOST]), device = named_members(arena, types[SIDE_DEVICE]);
    LayoutRowList paired = {0}, rows = {0};
    for (uint32_t i = 0; i < device.count; i++)
        LIST_PUSH(arena, paired,
                  (LayoutRow){device.items[i].name, {NULL, device.items[i].type}, {0, device.items[i].offset}});
    // A member that only has another name is still the same one.
    pair_members(paired, host, true);
    pair_members(paired, host, false);
    for (uint32_t i = 0, j = 0; i < paired.count || j < host.count;) {
        if (j < host.count && !host.items[j].type) {
            j++;
        } else if (j < host.count && (i == paired.count || host.items[j].offset < paired.items[i].offsets[SIDE_HOST])) {
            LIST_PUSH(arena, rows, (LayoutRow){host.items[j].name, {host.items[j].type}, {host.items[j].offset}});
            j++;
        } else {
            LIST_PUSH(arena, rows, paired.items[i]);
            i++;
        }
    }
    return rows;
}

static const char *number_kind(SourceKind kind)
{
    switch (kind) {
    case SOURCE_BOOL: return "bool";
    case SOURCE_SIGNED: return "signed";
    case SOURCE_UNSIGNED: return "unsigned";
    case SOURCE_FLOAT: return "float";
    default: return NULL;
    }
}

// "real (8-byte float)"
static const char *layout_describe(Arena *arena, const SourceType *type)
{
    const char *kind = number_kind(type->kind);
    if (kind) return arena_format(arena, "%s (%" PRIu64 "-byte %s)", type->spelling, type->bytes, kind);
    return arena_format(arena, "%s (%" PRIu64 " byte%s)", type->spelling, type->bytes, type->bytes == 1 ? "" : "s");
}

static const char *cell_text(Arena *arena, const LayoutRow *row, int side)
{
    if (!row->types[side]) return "absent";
    return arena_format(arena, "at %" PRIu64 ": %s", row->offsets[side], layout_describe(arena, row->types[side]));
}

static const char *align_columns(Arena *arena, StringList cells)
{
    int widths[COLUMN_COUNT] = {0};
    for (uint32_t i = 0; i < cells.count; i++)
        if ((int)strlen(cells.items[i]) > widths[i % COLUMN_COUNT])
            widths[i % COLUMN_COUNT] = (int)strlen(cells.items[i]);
    StringList lines = {0};
    for (const char **row = cells.items; row < cells.items + cells.count; row += COLUMN_COUNT)
        LIST_PUSH(arena, lines, arena_format(arena, "%-*s   %-*s   %s", widths[0], row[0], widths[1], row[1], row[2]));
    return strings_join(arena, lines, "\n");
}

// Both layouts as a table, around the row that is marked, which may be NO_INDEX.
static const char *layout_table(Arena *arena, const SourceType *const types[SIDE_COUNT], uint32_t marked)
{
    LayoutRowList rows = layout_rows(arena, types);
    uint32_t middle = marked == NO_INDEX ? rows.count : marked, first = middle > ROWS_AROUND ? middle - ROWS_AROUND : 0;
    StringList cells = {0};
    STRINGS_ADD(arena, cells, types[SIDE_DEVICE]->spelling,
                arena_format(arena, "host, %" PRIu64 " bytes", types[SIDE_HOST]->bytes),
                arena_format(arena, "device, %" PRIu64 " bytes", types[SIDE_DEVICE]->bytes));
    if (first) STRINGS_ADD(arena, cells, "  ...", "...", "...");
    for (uint32_t i = first; i < rows.count && i <= middle + ROWS_AROUND; i++)
        STRINGS_ADD(arena, cells, arena_format(arena, "%c %s", i == marked ? '>' : ' ', rows.items[i].name),
                    cell_text(arena, &rows.items[i], SIDE_HOST), cell_text(arena, &rows.items[i], SIDE_DEVICE));
    if (middle + ROWS_AROUND + 1 < rows.count) STRINGS_ADD(arena, cells, "  ...", "...", "...");
    return align_columns(arena, cells);
}

// One type, as each side sees it.
typedef struct Pair {
    LayoutRow row;             // its name is the C expression that reaches it
    const struct Pair *record; // that it is a member of, or NULL
    uint32_t member;           // its row there
    bool is_pointed_to;        // then the name is that of the pointer
    bool is_opened;            // its parts have been compared
} Pair;

typedef struct {
    Arena *arena;
    LIST(Pair *) pending;  // the next one last
    LIST(Pair *) pointees; // which wait until all that is held by value has been compared
    NameTable *seen;
} Walk;

static Pair *new_pair(Arena *arena, Pair pair)
{
    return arena_copy(arena, &pair, 1, sizeof pair);
}

static const char *pair_name(Arena *arena, const Pair *pair)
{
    return pair->is_pointed_to ? arena_format(arena, "*%s", pair->row.name) : pair->row.name;
}

// A bit field's type is spelled as "3 bits from bit 5".
static bool is_bit_field(const SourceType *type)
{
    return isdigit((unsigned char)*type->spelling);
}

// nvcc puts a wrapper of its own around a lambda on the host.
static bool is_comparable(const SourceType *type)
{
    return type->bytes && !strstr(type->spelling, "__nv_dl_") && !strstr(type->spelling, "__nv_hdl_");
}

static void push_members(Walk *walk, const Pair *record)
{
    Arena *arena = walk->arena;
    LayoutRowList rows = layout_rows(arena, record->row.types);
    bool has_moved = record->row.types[SIDE_HOST]->bytes != record->row.types[SIDE_DEVICE]->bytes;
    for (uint32_t i = 0; i < rows.count; i++) {
        const LayoutRow *row = &rows.items[i];
        has_moved |=
            row->types[SIDE_HOST] && row->types[SIDE_DEVICE] && row->offsets[SIDE_HOST] != row->offsets[SIDE_DEVICE];
    }
    for (uint32_t i = rows.count; i-- > 0;) {
        LayoutRow row = rows.items[i];
        // A member that one side has in what is padding to the other does no harm.
        if (!has_moved && !(row.types[SIDE_HOST] && row.types[SIDE_DEVICE])) continue;
        row.name = arena_format(arena, "%s%s%s", record->row.name, record->is_pointed_to ? "->" : ".", row.name);
        LIST_PUSH(arena, walk->pending, new_pair(arena, (Pair){.row = row, .record = record, .member = i}));
    }
}

static void push_parts(Walk *walk, const Pair *pair)
{
    Arena *arena = walk->arena;
    const SourceType *host = pair->row.types[SIDE_HOST], *device = pair->row.types[SIDE_DEVICE];
    Pair inner = {.row = {pair_name(arena, pair), {host->target, device->target}, {0}}};
    if (pair->is_pointed_to) inner.row.name = arena_format(arena, "(%s)", inner.row.name);
    if (device->kind == SOURCE_POINTER) {
        inner.is_pointed_to = true;
        LIST_PUSH(arena, walk->pointees, new_pair(arena, inner));
    } else if (device->kind == SOURCE_ARRAY) {
        inner.row.name = arena_format(arena, "%s[0]", inner.row.name);
        inner.record = pair->record;
        inner.member = pair->member;
        LIST_PUSH(arena, walk->pending, new_pair(arena, inner));
    } else if (host->member_count && device->member_count) {
        push_members(walk, pair);
    }
}

static const char *describe_types(Arena *arena, const Pair *pair)
{
    return arena_format(arena, "is %s on the host and %s on the device",
                        layout_describe(arena, pair->row.types[SIDE_HOST]),
                        layout_describe(arena, pair->row.types[SIDE_DEVICE]));
}

// Says how the pair itself differs, or returns NULL. Sizes come after the parts, one of which is usually the cause.
static const char *compare(Walk *walk, Pair *pair)
{
    Arena *arena = walk->arena;
    const LayoutRow *row = &pair->row;
    const SourceType *host = row->types[SIDE_HOST], *device = row->types[SIDE_DEVICE];
    if (!host || !device) return host ? "exists only on the host" : "exists only on the device";
    if (pair->is_opened) return host->bytes == device->bytes ? NULL : describe_types(arena, pair);
    bool is_known = is_comparable(host) && is_comparable(device);
    bool is_scalar = !host->member_count && host->kind != SOURCE_POINTER && host->kind != SOURCE_ARRAY &&
                     host->kind != SOURCE_STRUCT;
    if (is_known &&
        ((host->kind && device->kind && host->kind != device->kind) || (is_scalar && host->bytes != device->bytes) ||
         (is_bit_field(host) && !string_equals(host->spelling, device->spelling))))
        return describe_types(arena, pair);
    if (row->offsets[SIDE_HOST] != row->offsets[SIDE_DEVICE])
        return arena_format(arena, "is at byte %" PRIu64 " on the host and at byte %" PRIu64 " on the device",
                            row->offsets[SIDE_HOST], row->offsets[SIDE_DEVICE]);
    uint32_t *mark = names_slot(arena, &walk->seen, row->types, sizeof row->types);
    if (!is_known || *mark != NO_INDEX) return NULL;
    *mark = 0;
    pair->is_opened = true;
    LIST_PUSH(arena, walk->pending, pair);
    if (host->kind == device->kind) push_parts(walk, pair);
    return NULL;
}

static Finding describe(Arena *arena, const Pair *pair, const char *difference)
{
    Finding finding = {
        .rule = RULE_LAYOUT_MISMATCH,
        .level = LEVEL_ERROR,
        .message = arena_format(arena, "`%s` %s", pair_name(arena, pair), difference),
        .fix = "declare the type alike on both sides: its members, their types and its packing must not depend on "
               "__CUDA_ARCH__ or on a flag that only the host compiler gets",
    };
    if (pair->is_opened && pair->row.types[SIDE_DEVICE]->member_count)
        finding.details = layout_table(arena, pair->row.types, NO_INDEX);
    else if (pair->record)
        finding.details = layout_table(arena, pair->record->row.types, pair->member);
    return finding;
}

bool find_layout_mismatch(Arena *arena, Signature host, Signature device, Finding *finding)
{
    if (host.parameter_count != device.parameter_count) return false;
    Walk walk = {.arena = arena};
    for (uint32_t i = device.parameter_count; i-- > 0;) {
        const SourceParameter *parameter = &device.parameters[i];
        LayoutRow row = {parameter->name ? parameter->name : arena_format(arena, "param_%u", i),
                         {host.parameters[i].type, parameter->type},
                         {0}};
        // The host's stub does not tell a reference from a value.
        if (!string_ends_with(parameter->type->spelling, "&"))
            LIST_PUSH(arena, walk.pending, new_pair(arena, (Pair){.row = row}));
    }
    for (uint32_t followed = 0; walk.pending.count || followed < walk.pointees.count;) {
        Pair *pair = walk.pending.count ? walk.pending.items[--walk.pending.count] : walk.pointees.items[followed++];
        const char *difference = compare(&walk, pair);
        if (!difference) continue;
        *finding = describe(arena, pair, difference);
        return true;
    }
    return false;
}

const RuleDefinition LAYOUT_MISMATCH = {
    .name = "layout-mismatch",
    .summary = "A type is laid out differently on the host and the device",
    .cause = "Host and device code are compiled apart, and only the device pass defines\n"
             "__CUDA_ARCH__. A type that depends on it has two layouts, and the kernel reads\n"
             "its members from other bytes than the host wrote them to.\n",
    .example = "    #ifdef __CUDA_ARCH__\n"
               "    typedef int Index;\n"
               "    #else\n"
               "    typedef long Index;\n"
               "    #endif\n"
               "    struct Job { Index count; float *data; };\n",
    .repair = "    typedef int64_t Index;\n"
              "    struct Job { Index count; float *data; };\n",
};
