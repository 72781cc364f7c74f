#include "check/rules/layout.h"

#include <inttypes.h>

#include "base/strings.h"

enum { ROWS_AROUND = 6, MOST_MEMBERS = 4096, COLUMN_COUNT = 1 + SIDE_COUNT };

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

LayoutRowList layout_rows(Arena *arena, const SourceType *const types[SIDE_COUNT])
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

const char *layout_describe(Arena *arena, const SourceType *type)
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

const char *layout_table(Arena *arena, const SourceType *const types[SIDE_COUNT], uint32_t marked)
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
