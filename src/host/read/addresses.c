// Pointers as values: tests for null, comparisons, differences, and casts to integers.
#include "host/read/reader.h"

// Where a buffer is taken to lie, which is aligned as cudaMalloc's are.
#define USUAL_ADDRESS ((Wide)1 << 40)

static Term root_is_null(HostReader *reader, HostCell root)
{
    const CellNode node = *cell_node(reader, root);
    if (node.used_on != NO_PATH && path_includes(&reader->paths, reader->path, node.used_on) == TERM_TRUE)
        return TERM_FALSE;
    if (node.is_null != NO_TERM) return node.is_null;
    Term is_null = TERM_FALSE;
    if (node.type && !node.type->is_reference)
        is_null = input_add(reader,
                            (HostInput){arena_format(&reader->run, "!%s", node.name),
                                        .kind = node.origin == ORIGIN_UNKNOWN ? HOST_UNKNOWN : HOST_SETTING},
                            TRUTH_TYPE);
    return cell_node(reader, root)->is_null = is_null;
}

Term pointer_is_null(HostReader *reader, Term pointer)
{
    Pointees choices = pointer_choices(reader, pointer);
    Term is_null = TERM_TRUE;
    for (uint32_t i = choices.count; i-- > 0;) {
        const CellNode *node = cell_node(reader, choices.items[i].cell);
        Term own = node->field ? TERM_FALSE : root_is_null(reader, node->root);
        is_null = term_select(reader->terms, choices.items[i].condition, own, is_null);
    }
    return is_null;
}

// Where a pointer stands within its array.
static Pointee from_array_start(HostReader *reader, Pointee pointee, uint64_t bytes)
{
    const CellNode node = *cell_node(reader, pointee.cell);
    if (node.index == NO_TERM || (!bytes && node.index != TERM_FALSE)) return pointee;
    Term start = compute(reader, TERM_MULTIPLY, node.index, number(reader, bytes));
    return (Pointee){pointee.condition, compute(reader, TERM_ADD, start, pointee.offset), node.parent};
}

static Term address_of(HostReader *reader, HostCell cell)
{
    if (cell_node(reader, cell)->address != NO_TERM) return cell_node(reader, cell)->address;
    bool is_followed = cell_root(reader, cell)->origin != ORIGIN_UNKNOWN;
    HostInput input = {arena_format(&reader->run, "(uintptr_t)%s", cell_name(reader, cell)),
                       is_followed ? HOST_SETTING : HOST_UNKNOWN, .usual = USUAL_ADDRESS};
    Term address = input_add(reader, input, term_type_of(&UINT64_GIMPLE_TYPE));
    return cell_node(reader, cell)->address = address;
}

Term pointer_as_integer(HostReader *reader, Term pointer)
{
    Pointees choices = pointer_choices(reader, pointer);
    Term value = TERM_FALSE;
    FOR_EACH (choice, choices) {
        Pointee start = from_array_start(reader, *choice, 0);
        Term sum = term_apply(reader->terms, TERM_ADD, term_type_of(&UINT64_GIMPLE_TYPE),
                              address_of(reader, start.cell), start.offset, (SourcePlace){0});
        value = term_select(reader->terms, choice->condition, sum, value);
    }
    return value;
}

// Two pointers of the caller's may be equal, as for work in place.
static Term relate_apart(HostReader *reader, TermOp op, HostCell a, HostCell b)
{
    const CellNode *first = cell_root(reader, a), *second = cell_root(reader, b);
    bool is_followed = first->origin != ORIGIN_UNKNOWN && second->origin != ORIGIN_UNKNOWN;
    if (op != TERM_EQUAL || !is_followed)
        return input_unknown(reader, op == TERM_SUBTRACT ? &INT64_GIMPLE_TYPE : &BOOL_GIMPLE_TYPE);
    if (first->origin == ORIGIN_LOCAL || second->origin == ORIGIN_LOCAL || first == second) return TERM_FALSE;
    const char *name = arena_format(&reader->run, "%s == %s", cell_name(reader, a), cell_name(reader, b));
    return input_named(reader, (HostInput){name, .kind = HOST_SETTING}, TRUTH_TYPE);
}

Term pointer_relate(HostReader *reader, TermOp op, Term a, Term b, uint64_t bytes)
{
    enum { MOST_PAIRS = 64 };
    if (op == TERM_EQUAL && (a == TERM_FALSE || b == TERM_FALSE))
        return pointer_is_null(reader, a == TERM_FALSE ? b : a);
    Pointees left = pointer_choices(reader, a), right = pointer_choices(reader, b);
    if (left.count * right.count > MOST_PAIRS)
        return input_unknown(reader, op == TERM_SUBTRACT ? &INT64_GIMPLE_TYPE : &BOOL_GIMPLE_TYPE);
    Term value = TERM_FALSE;
    if (op == TERM_EQUAL && !(left.count == 1 && left.items->condition == TERM_TRUE))
        value = term_both(reader->terms, pointer_is_null(reader, a), pointer_is_null(reader, b));
    FOR_EACH (first, left)
        FOR_EACH (second, right) {
            Pointee x = from_array_start(reader, *first, bytes), y = from_array_start(reader, *second, bytes);
            Term own =
                x.cell == y.cell ? compute(reader, op, x.offset, y.offset) : relate_apart(reader, op, x.cell, y.cell);
            value = term_select(reader->terms, term_both(reader->terms, x.condition, y.condition), own, value);
        }
    return value;
}
