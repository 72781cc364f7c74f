// Memory as trees of named fields and numbered elements, since the dump has no layouts.
#include <stdlib.h>

#include "host/read/reader.h"

// The names grow as a loop walks a linked list.
enum { LONGEST_NAME = 200 };

static Cell add_cell(Reader *reader, CellNode node)
{
    node.first_child = node.overlaps = NO_CELL;
    node.last_write = node.tensor = NO_INDEX;
    node.used_on = NO_PATH;
    node.initial = node.is_null = node.address = node.allocated_bytes = NO_TERM;
    LIST_PUSH(&reader->run, reader->cells, node);
    return reader->cells.count - 1;
}

Cell cell_new(Reader *reader, Origin origin, const char *name)
{
    return add_cell(reader, (CellNode){.parent = NO_CELL,
                                       .root = reader->cells.count,
                                       .index = NO_TERM,
                                       .origin = origin,
                                       .name = name,
                                       .birth = origin == ORIGIN_CALLER ? 0 : ++reader->births});
}

Cell cell_keyed(Reader *reader, const void *key, size_t bytes, Origin origin, const char *name, bool *is_new)
{
    uint32_t *slot = names_slot(&reader->run, &reader->cell_keys, key, bytes);
    *is_new = *slot == NO_INDEX;
    if (*is_new) *slot = cell_new(reader, origin, name);
    return *slot;
}

static Cell child_of(Reader *reader, Cell cell, const char *field, Term index)
{
    for (Cell child = cell_node(reader, cell)->first_child; child != NO_CELL;) {
        const CellNode *node = cell_node(reader, child);
        if (field ? node->field && string_equals(node->field, field) : node->index == index) return child;
        child = node->next_sibling;
    }
    const CellNode *parent = cell_node(reader, cell);
    Cell child = add_cell(
        reader, (CellNode){cell, parent->root, .next_sibling = parent->first_child, .field = field, .index = index});
    return cell_node(reader, cell)->first_child = child;
}

// The address of an array is that of its first element too, and the dump does not say when it is taken as such.
Cell cell_field(Reader *reader, Cell cell, const char *name)
{
    while (cell_node(reader, cell)->is_array) cell = child_of(reader, cell, NULL, number(reader, 0));
    return child_of(reader, cell, name, NO_TERM);
}

Cell cell_element(Reader *reader, Cell cell, Term index)
{
    cell_node(reader, cell)->is_array = true;
    const TermNode *node = reader_term(reader, index);
    return child_of(reader, cell, NULL, node->is_constant ? number(reader, node->value) : index);
}

Cell cell_part(Reader *reader, Cell cell)
{
    Cell part = cell_new(reader, ORIGIN_UNKNOWN, "");
    cell_node(reader, part)->overlaps = cell;
    return part;
}

Cell cell_at_path(Reader *reader, Cell cell, const char *path)
{
    while (*path) {
        size_t length = strcspn(path + 1, ".[");
        cell = *path == '[' ? cell_element(reader, cell, number(reader, strtoll(path + 1, NULL, 10)))
                            : cell_field(reader, cell, arena_text(&reader->run, path + 1, length));
        path += 1 + length;
    }
    return cell;
}

// The members by which a library implements a vector, an optional or a tensor are not the user's.
static bool is_hidden_field(const char *field)
{
    static const char *const NAMES[] = {"impl_", "Data", "__this", NULL};
    if (string_after(field, "_M_head_impl")) return false;
    return (string_after(field, "_M_") && !string_equals(field, "_M_engaged")) || string_is_among(field, NAMES);
}

static const char *field_text(const char *field)
{
    if (string_equals(field, "_M_engaged")) return "has_value()";
    return string_equals(field, "Length") ? "size()" : string_after(field, "__") ? field + 2 : field;
}

// What a pointer points to is the first element of a root, and its fields are written `p->x`.
const char *cell_name(Reader *reader, Cell cell)
{
    Arena *arena = &reader->run;
    const char *tail = "";
    for (const CellNode *node; (node = cell_node(reader, cell))->parent != NO_CELL; cell = node->parent) {
        const GimpleType *pointer = cell_node(reader, node->parent)->type;
        if (strlen(tail) > LONGEST_NAME) continue;
        if (node->field) {
            if (!is_hidden_field(node->field)) tail = arena_format(arena, ".%s%s", field_text(node->field), tail);
        } else if (!pointer || node->index != TERM_FALSE) {
            tail = arena_format(arena, "[%s]%s", term_text(arena, reader->terms, node->index), tail);
        } else if (!pointer->is_reference && *tail == '.') {
            tail = arena_format(arena, "->%s", tail + 1);
        } else if (!pointer->is_reference && pointer->target->kind != GIMPLE_AGGREGATE) {
            tail = arena_format(arena, "[0]%s", tail);
        }
    }
    return arena_format(arena, "%.*s%s", LONGEST_NAME, cell_node(reader, cell)->name, tail);
}

static Cell function_cell(Reader *reader, Callee *callee)
{
    bool is_new;
    Cell cell = cell_keyed(reader, &callee, sizeof callee, ORIGIN_LOCAL, callee->name, &is_new);
    cell_node(reader, cell)->function = callee;
    reader->has_launcher_pointers |= callee_reach(&reader->callees, callee) != 0;
    return cell;
}

// A variable that is not constant may have been changed by now. One that starts with a number is taken as a setting.
static Term datum_value(Reader *reader, Cell cell, const GimpleGlobal *global, const GimpleDatum *datum, HostUnit unit)
{
    if (datum->symbol) {
        Callee *callee = callee_find(&reader->callees, unit, datum->symbol);
        bool is_function = callee->function || callee->is_kernel;
        return is_function && global->is_constant ? pointer_to(reader, function_cell(reader, callee)) : NO_TERM;
    }
    if (global->is_constant) return number(reader, datum->number);
    if (!datum->number) return NO_TERM;
    bool fits_int = range_contains(range_of_type(32, true), range_of_constant(datum->number));
    return input_add(reader, (HostInput){cell_name(reader, cell), HOST_SETTING, .usual = datum->number},
                     (TermType){.bits = fits_int ? 32 : 64, .is_signed = datum->number <= INT64_MAX});
}

Cell cell_of_symbol(Reader *reader, const char *symbol)
{
    HostUnit unit = reader->frame->callee->unit;
    Callee *callee = callee_find(&reader->callees, unit, symbol);
    if (callee->function || callee->is_kernel) return function_cell(reader, callee);
    const GimpleGlobal *global = gimple_global(unit.unit, symbol);
    bool is_new;
    const char *colon = strrchr(callee->demangled, ':');
    Cell root =
        cell_keyed(reader, &callee, sizeof callee, ORIGIN_CALLER, colon ? colon + 1 : callee->demangled, &is_new);
    cell_node(reader, root)->is_global = true;
    cell_node(reader, root)->function = global ? NULL : callee; // without a definition, it may be either
    for (uint32_t i = 0; is_new && global && i < global->data.count; i++) {
        Cell cell = cell_at_path(reader, root, global->data.items[i].path);
        Term value = datum_value(reader, cell, global, &global->data.items[i], unit);
        cell_node(reader, cell)->initial = value;
    }
    return root;
}
