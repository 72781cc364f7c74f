// Writes and loads. Copying a struct writes a snapshot, which names a cell and a time, and so costs as little as a
// scalar does. A load looks through the writes to its own cell and to those around it, the latest first.
#include "host/read/reader.h"
#include "host/terms/evaluate.h"

enum { DEEPEST_CELL = 24, DEEPEST_COPY = 200 };

// The cells from the one that is loaded up to its root.
typedef struct {
    HostCell cells[DEEPEST_CELL];
    uint32_t count;
    const GimpleType *type;
    uint32_t depth; // in copies
} Load;

void cell_write(HostReader *reader, HostCell cell, Term value, Term condition)
{
    HostPath path = path_assume(&reader->paths, reader->path, condition);
    if (path == NO_PATH) return;
    LIST_PUSH(&reader->run, reader->writes, (Write){cell, path, value, cell_node(reader, cell)->last_write});
    cell_node(reader, cell)->last_write = reader->writes.count - 1;
}

void memory_roll_back(HostReader *reader, uint32_t time)
{
    while (reader->writes.count > time) {
        const Write *write = &reader->writes.items[--reader->writes.count];
        cell_node(reader, write->cell)->last_write = write->previous;
    }
}

void cell_forget(HostReader *reader, HostCell cell, CellOrigin origin, const char *name, Term condition)
{
    cell_write(reader, cell, cell_snapshot(reader, cell_new(reader, origin, name)), condition);
}

HostCell cell_holding(HostReader *reader, Term value)
{
    HostCell cell = cell_new(reader, ORIGIN_LOCAL, "");
    cell_write(reader, cell, value, TERM_TRUE);
    return cell;
}

static bool holds_pointer(const HostReader *reader, Term value)
{
    const TermNode *node = reader_term(reader, value);
    while (node->op == TERM_SELECT) node = reader_term(reader, node->operands[node->operands[1] == TERM_FALSE ? 2 : 1]);
    return node->op == TERM_POINTER;
}

// gcc makes `memcpy(&scale, parameters, 4)` a copy of an integer, which is then loaded as a float.
static Term float_of_bits(HostReader *reader, const TermNode *bits, const GimpleType *type)
{
    const HostInput *input = &reader->terms->inputs.items[bits->index];
    if (input->kind == HOST_UNKNOWN) return input_unknown(reader, type);
    const char *name = arena_format(&reader->run, "(float &)%s", input->name);
    return input_named(reader, (HostInput){name, HOST_SETTING, .usual = term_bits(1)}, term_type_of(type));
}

// A scalar that is loaded as another kind or size than it was stored as is not followed.
static Term as_loaded(HostReader *reader, Term value, const GimpleType *type)
{
    const TermNode *node = reader_term(reader, value);
    if (type->kind == GIMPLE_POINTER)
        return node->op == TERM_CONSTANT || holds_pointer(reader, value) ? value : input_unknown(reader, type);
    TermType wanted = term_type_of(type);
    if (value == TERM_FALSE && wanted.is_float) return term_real(reader->terms, 0);
    if (wanted.is_float && node->op == TERM_INPUT && !node->type.is_float) return float_of_bits(reader, node, type);
    if (node->type.is_float != wanted.is_float || holds_pointer(reader, value)) return input_unknown(reader, type);
    if (wanted.is_float) return value;
    if (node->op == TERM_CONSTANT) return number(reader, term_wrap(wanted, node->value));
    // gcc passes a `short` as an `int`.
    if (node->type.bits > wanted.bits) node = reader_term(reader, term_unwidened(reader->terms, value));
    if (node->op != TERM_SELECT && node->type.bits > wanted.bits) return input_unknown(reader, type);
    return term_apply(reader->terms, TERM_CAST, wanted, value, NO_TERM, reader->place);
}

static Term load_at(HostReader *reader, HostCell cell, const GimpleType *type, uint32_t time, uint32_t depth);

static bool is_first_element(const HostReader *reader, const Load *load, uint32_t level)
{
    for (uint32_t i = 0; i < level; i++)
        if (cell_node(reader, load->cells[i])->index != TERM_FALSE) return false;
    return true;
}

static bool is_aggregate(const HostReader *reader, Term value)
{
    const TermNode *node = reader_term(reader, value);
    while (node->op == TERM_SELECT) node = reader_term(reader, node->operands[1]);
    return node->op == TERM_AGGREGATE;
}

static Term choose(HostReader *reader, Term test, Term then, Term otherwise)
{
    return then == NO_TERM        ? otherwise
           : otherwise == NO_TERM ? then
                                  : term_select(reader->terms, test, then, otherwise);
}

// The loaded part of a value that was written `level` cells further up. NO_TERM if that part was never set.
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_COPY bounds it
static Term part_of(HostReader *reader, const Load *load, uint32_t level, Term value, uint32_t depth)
{
    value = path_refine(&reader->paths, reader->path, value);
    if (!is_aggregate(reader, value)) return as_loaded(reader, value, load->type);
    if (depth > DEEPEST_COPY || reader_is_exhausted(reader)) return input_unknown(reader, load->type);
    const TermNode node = *reader_term(reader, value);
    if (node.op == TERM_SELECT) {
        Term then = part_of(reader, load, level, node.operands[1], depth + 1);
        return choose(reader, node.operands[0], then, part_of(reader, load, level, node.operands[2], depth + 1));
    }
    HostCell source = node.index;
    while (level-- > 0) {
        const CellNode step = *cell_node(reader, load->cells[level]);
        source = step.field ? cell_field(reader, source, step.field) : cell_element(reader, source, step.index);
    }
    return load_at(reader, source, load->type, (uint32_t)node.value, depth + 1);
}

static Term initial_value(HostReader *reader, const Load *load)
{
    HostCell cell = load->cells[0];
    CellOrigin origin = cell_root(reader, cell)->origin;
    if (origin == ORIGIN_ZEROS) return as_loaded(reader, TERM_FALSE, load->type);
    if (origin == ORIGIN_LOCAL) return NO_TERM;
    // It may have been loaded before its cell was known to be an array.
    const CellNode *node = cell_node(reader, cell);
    Term value = node->initial == NO_TERM && node->index == TERM_FALSE ? cell_node(reader, node->parent)->initial
                                                                       : node->initial;
    if (value == NO_TERM) value = input_of_cell(reader, cell, load->type);
    cell_node(reader, cell)->initial = value;
    return as_loaded(reader, value, load->type);
}

// Takes the latest write that is left, and returns its level, or NO_INDEX.
static uint32_t take_latest(const HostReader *reader, uint32_t *next, uint32_t count, Write *write)
{
    uint32_t latest = NO_INDEX;
    for (uint32_t i = 0; i < count; i++)
        if (next[i] != NO_INDEX && (latest == NO_INDEX || next[i] > next[latest])) latest = i;
    if (latest == NO_INDEX) return NO_INDEX;
    *write = reader->writes.items[next[latest]];
    next[latest] = write->previous;
    return latest;
}

// An element at an index that is not known may be any of those that a copy's source was given one by one.
static bool may_miss_writes(const HostReader *reader, const Load *load)
{
    for (uint32_t i = 0; load->depth && i + 1 < load->count; i++) {
        const CellNode *node = cell_node(reader, load->cells[i]);
        if (node->index != NO_TERM && !reader_term(reader, node->index)->is_constant)
            return cell_root(reader, load->cells[i])->origin == ORIGIN_LOCAL;
    }
    return false;
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_COPY bounds it
static Term load_at(HostReader *reader, HostCell cell, const GimpleType *type, uint32_t time, uint32_t depth)
{
    while (cell_node(reader, cell)->is_array) cell = cell_element(reader, cell, TERM_FALSE);
    Load load = {.type = type, .depth = depth};
    uint32_t next[DEEPEST_CELL];
    for (; cell != NO_CELL; cell = cell_node(reader, cell)->parent) {
        if (load.count == DEEPEST_CELL) return input_unknown(reader, type);
        uint32_t write = cell_node(reader, cell)->last_write;
        while (write != NO_INDEX && write >= time) write = reader->writes.items[write].previous;
        next[load.count] = write;
        load.cells[load.count++] = cell;
    }
    if (may_miss_writes(reader, &load)) return input_unknown(reader, type);
    IndexList choices = {0}; // a condition and a value for each write that may have happened
    Term value = NO_TERM, condition = TERM_FALSE;
    Write write;
    for (uint32_t level;
         condition != TERM_TRUE && (level = take_latest(reader, next, load.count, &write)) != NO_INDEX;) {
        reader->steps++;
        if (!is_aggregate(reader, write.value) && !is_first_element(reader, &load, level)) continue;
        condition = path_includes(&reader->paths, reader->path, write.path);
        if (condition == TERM_FALSE) continue;
        value = part_of(reader, &load, level, write.value, depth);
        // A copy into a base class looks like one into the whole object, and must leave the other fields.
        if (value == NO_TERM) condition = TERM_FALSE;
        if (condition <= TERM_TRUE) continue;
        LIST_PUSH(&reader->run, choices, condition);
        LIST_PUSH(&reader->run, choices, value);
    }
    if (condition != TERM_TRUE) value = initial_value(reader, &load);
    for (uint32_t i = choices.count; i; i -= 2)
        value = choose(reader, choices.items[i - 2], choices.items[i - 1], value);
    return value;
}

Term cell_read(HostReader *reader, HostCell cell, const GimpleType *type)
{
    if (!type_is_scalar(type)) return cell_snapshot(reader, cell);
    Term value = reader->path == NO_PATH ? NO_TERM : load_at(reader, cell, type, reader->writes.count, 0);
    return value == NO_TERM ? input_unknown(reader, type) : value;
}

Term value_resolve(HostReader *reader, Term value, const GimpleType *type)
{
    if (!type_is_scalar(type) || !is_aggregate(reader, value)) return value;
    return cell_read(reader, cell_holding(reader, value), type);
}
