// Memory as trees of named fields and numbered elements, since the dump has no layouts.
#include <stdlib.h>

#include "host/read/reader.h"

// The names grow as a loop walks a linked list.
enum { LONGEST_NAME = 200 };

static HostCell add_cell(HostReader *reader, CellNode node)
{
    node.first_child = node.overlaps = NO_CELL;
    node.last_write = node.tensor = NO_INDEX;
    node.used_on = NO_PATH;
    node.initial = node.is_null = node.address = node.allocated_bytes = NO_TERM;
    LIST_PUSH(&reader->run, reader->cells, node);
    return reader->cells.count - 1;
}

HostCell cell_new(HostReader *reader, CellOrigin origin, const char *name)
{
    return add_cell(reader, (CellNode){.parent = NO_CELL,
                                       .root = reader->cells.count,
                                       .index = NO_TERM,
                                       .origin = origin,
                                       .name = name,
                                       .birth = origin == ORIGIN_CALLER ? 0 : ++reader->births});
}

HostCell cell_keyed(HostReader *reader, const void *key, size_t bytes, CellOrigin origin, const char *name,
                    bool *is_new)
{
    uint32_t *slot = names_slot(&reader->run, &reader->cell_keys, key, bytes);
    *is_new = *slot == NO_INDEX;
    if (*is_new) *slot = cell_new(reader, origin, name);
    return *slot;
}

static HostCell child_of(HostReader *reader, HostCell cell, const char *field, Term index)
{
    for (HostCell child = cell_node(reader, cell)->first_child; child != NO_CELL;) {
        const CellNode *node = cell_node(reader, child);
        if (field ? node->field && string_equals(node->field, field) : node->index == index) return child;
        child = node->next_sibling;
    }
    const CellNode *parent = cell_node(reader, cell);
    HostCell child =
        add_cell(reader, (CellNode){cell, parent->root, .next_sibling = parent->first_child, .field = field,
                                    .is_array = field && string_equals(field, "_M_elems"), // of a std::array
                                    .index = index});
    return cell_node(reader, cell)->first_child = child;
}

// The address of an array is that of its first element too, and the dump does not say when it is taken as such.
HostCell cell_field(HostReader *reader, HostCell cell, const char *name)
{
    while (cell_node(reader, cell)->is_array) cell = child_of(reader, cell, NULL, number(reader, 0));
    return child_of(reader, cell, name, NO_TERM);
}

HostCell cell_element(HostReader *reader, HostCell cell, Term index)
{
    cell_node(reader, cell)->is_array = true;
    const TermNode *node = reader_term(reader, index);
    return child_of(reader, cell, NULL, node->is_constant ? number(reader, node->value) : index);
}

HostCell cell_part(HostReader *reader, HostCell cell)
{
    HostCell part = cell_new(reader, ORIGIN_UNKNOWN, "");
    cell_node(reader, part)->overlaps = cell;
    return part;
}

HostCell cell_at_path(HostReader *reader, HostCell cell, const char *path)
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
const char *cell_name(HostReader *reader, HostCell cell)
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

Term cell_snapshot(HostReader *reader, HostCell cell)
{
    return term_add(reader->terms,
                    (TermNode){TERM_AGGREGATE, {.bits = 64}, .index = cell, .value = reader->writes.count});
}

Term pointer_at(HostReader *reader, HostCell cell, Term offset)
{
    return term_add(reader->terms, (TermNode){TERM_POINTER, {.bits = 64}, 1, .operands = {offset}, .index = cell});
}

Term pointer_to(HostReader *reader, HostCell cell)
{
    return pointer_at(reader, cell, TERM_FALSE);
}

Term pointer_into(HostReader *reader, HostCell root)
{
    return pointer_to(reader, cell_element(reader, root, TERM_FALSE));
}
