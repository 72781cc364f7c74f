// From a pointer or a subscript to the cells that it names. A pointer is a cell and an offset in bytes, which becomes a
// number of elements only when the size of an access is known.
#include "host/read/reader.h"

enum { MOST_POINTEES = 256, MOST_ELEMENTS = 64 };

Pointees pointer_choices(HostReader *reader, Term pointer)
{
    Pointees choices = {0};
    IndexList work = {0}; // a condition and a term for each
    LIST_PUSH(&reader->run, work, TERM_TRUE);
    LIST_PUSH(&reader->run, work, pointer);
    for (uint32_t visits = 0; work.count && reader->path != NO_PATH; visits++) {
        Term term = path_refine(&reader->paths, reader->path, work.items[--work.count]);
        Term condition = work.items[--work.count];
        if (term == TERM_FALSE || condition == TERM_FALSE) continue;
        TermNode node = *reader_term(reader, term);
        if (node.op == TERM_SELECT && visits < 2 * MOST_POINTEES) {
            for (unsigned side = 2; side > 0; side--) {
                Term test = side == 1 ? node.operands[0] : term_not(reader->terms, node.operands[0]);
                Term both = term_both(reader->terms, condition, test);
                LIST_PUSH(&reader->run, work, both);
                LIST_PUSH(&reader->run, work, node.operands[side]);
            }
            continue;
        }
        if (node.op != TERM_POINTER) node = *reader_term(reader, input_unknown(reader, &POINTER_GIMPLE_TYPE));
        LIST_PUSH(&reader->run, choices, (Pointee){condition, node.operands[0], node.index});
    }
    return choices;
}

Term pointer_add(HostReader *reader, Term pointer, Term bytes)
{
    if (bytes == TERM_FALSE) return pointer;
    // gcc adds a negative offset as a huge unsigned one.
    const TermNode *added = reader_term(reader, bytes);
    bytes = added->op == TERM_CONSTANT
                ? number(reader, (int64_t)added->value)
                : term_apply(reader->terms, TERM_CAST, INT64_TYPE, bytes, NO_TERM, reader->place);
    Pointees choices = pointer_choices(reader, pointer);
    Term sum = TERM_FALSE;
    FOR_EACH (choice, choices) {
        Term moved = pointer_at(reader, choice->cell, compute(reader, TERM_ADD, choice->offset, bytes));
        sum = choice == choices.items ? moved : term_select(reader->terms, choice->condition, moved, sum);
    }
    return sum;
}

// Undoes the scaling of an index, so that `p[i]` names the same cell each time.
static Term elements_in(HostReader *reader, Term offset, uint64_t bytes)
{
    const TermNode *node = reader_term(reader, offset);
    while (node->op == TERM_CAST && !node->is_constant) node = reader_term(reader, node->operands[0]);
    if (node->op != TERM_MULTIPLY || node->is_constant || node->operands[1] != number(reader, bytes))
        return compute(reader, TERM_DIVIDE, offset, number(reader, bytes));
    Term index = node->operands[0];
    for (; (node = reader_term(reader, index))->op == TERM_CAST && node->type.bits == 64;) index = node->operands[0];
    return index;
}

// An index that is not known may be that of any element which has been used, or of another.
void targets_add_element(HostReader *reader, CellTargets *targets, CellTarget array, Term index)
{
    index = term_unwidened(reader->terms, path_refine(&reader->paths, reader->path, index));
    // As in `sides[is_2d ? 2 : 1]`.
    for (TermNode choice; (choice = *reader_term(reader, index)).op == TERM_SELECT &&
                          reader_term(reader, choice.operands[1])->is_constant;
         index = choice.operands[2]) {
        Term is_chosen = term_both(reader->terms, array.condition, choice.operands[0]);
        LIST_PUSH(&reader->run, *targets,
                  (CellTarget){is_chosen, cell_element(reader, array.cell, choice.operands[1])});
        array.condition = term_both(reader->terms, array.condition, term_not(reader->terms, choice.operands[0]));
    }
    const CellNode *root = cell_root(reader, array.cell);
    uint32_t count = 0, before = targets->count;
    for (HostCell child = cell_node(reader, array.cell)->first_child;
         child != NO_CELL && !reader_term(reader, index)->is_constant && root->holds == HOLDS_DATA;
         child = cell_node(reader, child)->next_sibling) {
        Term own = cell_node(reader, child)->index;
        if (own == NO_TERM || !reader_term(reader, own)->is_constant) continue;
        if (++count > MOST_ELEMENTS) {
            LIST_PUSH(&reader->run, *targets, (CellTarget){array.condition, cell_new(reader, ORIGIN_UNKNOWN, "")});
            return;
        }
        Term is_it = path_decide(&reader->paths, reader->path, compute(reader, TERM_EQUAL, index, own));
        if (is_it == TERM_FALSE) continue;
        LIST_PUSH(&reader->run, *targets, (CellTarget){term_both(reader->terms, array.condition, is_it), child});
        if (is_it == TERM_TRUE) return;
    }
    if (root->is_table && targets->count > before) return;
    LIST_PUSH(&reader->run, *targets, (CellTarget){array.condition, cell_element(reader, array.cell, index)});
}

static bool has_fields(const HostReader *reader, HostCell cell)
{
    HostCell child = cell_node(reader, cell)->first_child;
    return child != NO_CELL && cell_node(reader, child)->field;
}

static void add_targets(HostReader *reader, CellTargets *targets, Pointee pointee, uint64_t bytes)
{
    const CellNode node = *cell_node(reader, pointee.cell);
    const TermNode *offset = reader_term(reader, pointee.offset);
    bool is_element = node.index != NO_TERM && !node.is_array;
    bool is_punned = node.bytes && bytes && bytes != node.bytes;
    if (pointee.offset == TERM_FALSE && !is_punned) {
        LIST_PUSH(&reader->run, *targets, (CellTarget){pointee.condition, pointee.cell});
    } else if (!bytes || is_punned || (offset->is_constant && offset->value % bytes) ||
               (bytes <= sizeof(uint64_t) && !is_element && has_fields(reader, pointee.cell))) {
        HostCell part = cell_part(reader, is_element ? node.parent : pointee.cell);
        LIST_PUSH(&reader->run, *targets, (CellTarget){pointee.condition, part});
    } else {
        Term index = elements_in(reader, pointee.offset, bytes);
        targets_add_element(reader, targets, (CellTarget){pointee.condition, is_element ? node.parent : pointee.cell},
                            is_element ? compute(reader, TERM_ADD, node.index, index) : index);
    }
}

CellTargets pointer_targets(HostReader *reader, Term pointer, uint64_t bytes)
{
    CellTargets targets = {0};
    Pointees choices = pointer_choices(reader, pointer);
    FOR_EACH (choice, choices) add_targets(reader, &targets, *choice, bytes);
    return targets;
}

Term targets_read(HostReader *reader, CellTargets targets, const GimpleType *type)
{
    if (!targets.count) return input_unknown(reader, type);
    Term value = cell_read(reader, targets.items[targets.count - 1].cell, type);
    for (uint32_t i = targets.count - 1; i-- > 0;)
        value = term_select(reader->terms, targets.items[i].condition, cell_read(reader, targets.items[i].cell, type),
                            value);
    return value;
}

// The array, if the cell lies in an element whose index is not known; else NO_CELL.
static HostCell vague_array(const HostReader *reader, HostCell cell)
{
    HostCell array = cell_root(reader, cell)->overlaps;
    for (const CellNode *node; (node = cell_node(reader, cell))->parent != NO_CELL; cell = node->parent)
        if (node->index != NO_TERM && !reader_term(reader, node->index)->is_constant) array = node->parent;
    return array;
}

static bool is_overlaid(const CellNode *node)
{
    return node->declaration && node->declaration->is_overlaid;
}

// Forgets the other members of a union, those that have no cell yet too. An anonymous union's members stand among the
// fields of the struct around it, which keep their values.
static void forget_other_members(HostReader *reader, HostCell member, Term condition)
{
    HostCell whole = cell_node(reader, member)->parent;
    Term before = cell_snapshot(reader, whole);
    cell_forget(reader, whole, ORIGIN_UNKNOWN, "", condition);
    for (HostCell child = cell_node(reader, whole)->first_child; child != NO_CELL;
         child = cell_node(reader, child)->next_sibling) {
        TermNode kept = *reader_term(reader, before);
        kept.index = child;
        if (child == member || !is_overlaid(cell_node(reader, child)))
            cell_write(reader, child, term_add(reader->terms, kept), condition);
    }
}

void targets_write(HostReader *reader, CellTargets targets, Term value)
{
    Term none_yet = TERM_TRUE;
    FOR_EACH (target, targets) {
        Term condition = targets.count == 1 ? TERM_TRUE : term_both(reader->terms, none_yet, target->condition);
        none_yet = term_both(reader->terms, none_yet, term_not(reader->terms, target->condition));
        HostCell array = vague_array(reader, target->cell);
        if (array != NO_CELL) cell_forget(reader, array, ORIGIN_UNKNOWN, "", condition);
        if (array != NO_CELL || cell_root(reader, target->cell)->origin != ORIGIN_LOCAL) value_escapes(reader, value);
        for (HostCell cell = target->cell; cell != NO_CELL; cell = cell_node(reader, cell)->parent)
            if (is_overlaid(cell_node(reader, cell))) forget_other_members(reader, cell, condition);
        cell_write(reader, target->cell, value, condition);
    }
}

static CellTargets targets_at(HostReader *reader, Term pointer, const char *path, uint64_t bytes)
{
    CellTargets targets = pointer_targets(reader, pointer, *path ? 0 : bytes);
    FOR_EACH (target, targets) target->cell = cell_at_path(reader, target->cell, path);
    return targets;
}

Term pointer_read(HostReader *reader, Term pointer, const char *path, const GimpleType *type)
{
    return targets_read(reader, targets_at(reader, pointer, path, type ? type->bytes : 0), type);
}

void pointer_write(HostReader *reader, Term pointer, const char *path, Term value)
{
    const TermNode *node = reader_term(reader, value);
    uint64_t bytes = node->op == TERM_CONSTANT ? 0 : (node->type.bits + 7U) / 8;
    targets_write(reader, targets_at(reader, pointer, path, bytes), value);
}
