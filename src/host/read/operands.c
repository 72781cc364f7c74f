// Operands and assignments.
#include "host/read/reader.h"
#include "host/read/shape.h"

static const GimpleType *variable_type(const HostReader *reader, uint32_t variable)
{
    return reader->frame->body->variables.items[variable].type;
}

const GimpleType *operand_type(const HostReader *reader, const GimpleOperand *operand)
{
    if (operand->is_address) return &POINTER_GIMPLE_TYPE;
    return operand->kind == GIMPLE_VARIABLE && !operand->steps.count ? variable_type(reader, operand->variable) : NULL;
}

HostCell variable_cell(HostReader *reader, uint32_t variable)
{
    Frame *frame = reader->frame;
    if (frame->cells[variable] != NO_CELL) return frame->cells[variable];
    const GimpleVariable *declared = &frame->body->variables.items[variable];
    HostCell cell = frame->cells[variable] = cell_new(reader, ORIGIN_LOCAL, declared->name);
    cell_node(reader, cell)->birth = frame->birth;
    cell_node(reader, cell)->is_array = declared->type->kind == GIMPLE_AGGREGATE && declared->type->target;
    if (type_is_scalar(declared->type)) cell_node(reader, cell)->bytes = (uint8_t)declared->type->bytes;
    return cell;
}

void variable_assign(HostReader *reader, uint32_t variable, Term value)
{
    value = value_resolve(reader, value, variable_type(reader, variable));
    if (reader->frame->callee->shape->is_in_cell[variable])
        cell_write(reader, variable_cell(reader, variable), value, TERM_TRUE);
    else
        reader->frame->values[variable] = value;
}

static Term variable_value(HostReader *reader, uint32_t variable)
{
    const GimpleType *type = variable_type(reader, variable);
    if (reader->frame->callee->shape->is_in_cell[variable])
        return cell_read(reader, variable_cell(reader, variable), type);
    Term *value = &reader->frame->values[variable];
    if (*value == NO_TERM) *value = input_unknown(reader, type);
    return path_refine(&reader->paths, reader->path, *value);
}

static Term index_value(HostReader *reader, const GimpleOperand *index)
{
    if (index->kind == GIMPLE_NUMBER) return number(reader, index->number);
    const GimpleType *type = operand_type(reader, index);
    bool is_integer = type && type->kind == GIMPLE_INTEGER;
    return is_integer ? variable_value(reader, index->variable) : input_unknown(reader, &INT64_GIMPLE_TYPE);
}

// A class and its bases may each have a field of one name. Only the first to be used is followed.
static bool claims_field(HostReader *reader, HostCell field, const GimpleStep *step)
{
    CellNode *node = cell_node(reader, field);
    const GimpleUnit *unit = reader->frame->callee->unit.unit;
    if (node->declaration && node->unit == unit && node->declaration->number != step->number) return false;
    if (!node->declaration || step->is_overlaid) node->declaration = step, node->unit = unit;
    return true;
}

static CellTargets take_step(HostReader *reader, CellTargets from, const GimpleStep *step)
{
    CellTargets to = {0};
    FOR_EACH (target, from) {
        if (step->kind == GIMPLE_INDEX) {
            targets_add_element(reader, &to, *target, index_value(reader, step->index));
            continue;
        }
        HostCell cell = step->kind == GIMPLE_FIELD ? cell_field(reader, target->cell, step->name) : target->cell;
        if (step->kind != GIMPLE_FIELD || !claims_field(reader, cell, step)) cell = cell_part(reader, cell);
        LIST_PUSH(&reader->run, to, (CellTarget){target->condition, cell});
    }
    return to;
}

// `accessed` is the type of the whole access, if that is known.
static CellTargets dereference(HostReader *reader, const GimpleOperand *operand, const GimpleType *accessed)
{
    const GimpleStep *step = operand->steps.items;
    const GimpleType *pointer = variable_type(reader, operand->variable), *type = step->type;
    if (operand->steps.count == 1 && type_is_scalar(accessed)) type = accessed;
    if (!type && pointer->kind == GIMPLE_POINTER) type = pointer->target;
    Term value = pointer_add(reader, variable_value(reader, operand->variable), number(reader, step->bytes));
    CellTargets targets = pointer_targets(reader, value, type ? type->bytes : 0);
    CellNode *root = targets.count == 1 && !operand->is_address ? cell_root(reader, targets.items->cell) : NULL;
    if (root && (root->used_on == NO_PATH || path_includes(&reader->paths, reader->path, root->used_on) != TERM_TRUE))
        root->used_on = reader->path;
    return targets;
}

static CellTargets operand_targets(HostReader *reader, const GimpleOperand *operand, const GimpleType *accessed)
{
    CellTargets targets = {0};
    bool is_indirect = operand->steps.count && operand->steps.items->kind == GIMPLE_DEREFERENCE;
    if (is_indirect && operand->kind == GIMPLE_VARIABLE) {
        targets = dereference(reader, operand, accessed);
    } else if (!is_indirect && (operand->kind == GIMPLE_VARIABLE || operand->kind == GIMPLE_SYMBOL)) {
        HostCell cell = operand->kind == GIMPLE_SYMBOL ? cell_of_symbol(reader, operand->symbol)
                                                       : variable_cell(reader, operand->variable);
        LIST_PUSH(&reader->run, targets, (CellTarget){TERM_TRUE, cell});
    }
    for (uint32_t i = is_indirect; i < operand->steps.count; i++)
        targets = take_step(reader, targets, &operand->steps.items[i]);
    return targets;
}

static Term address_value(HostReader *reader, const GimpleOperand *operand)
{
    // The address of a base class is the pointer itself, which may be null or have an offset.
    if (operand->kind == GIMPLE_VARIABLE && operand->steps.count == 1 &&
        operand->steps.items->kind == GIMPLE_DEREFERENCE)
        return pointer_add(reader, variable_value(reader, operand->variable),
                           number(reader, operand->steps.items->bytes));
    CellTargets targets = operand_targets(reader, operand, NULL);
    if (!targets.count) return pointer_to(reader, cell_new(reader, ORIGIN_UNKNOWN, "..."));
    Term pointer = pointer_to(reader, targets.items[targets.count - 1].cell);
    for (uint32_t i = targets.count - 1; i-- > 0;)
        pointer =
            term_select(reader->terms, targets.items[i].condition, pointer_to(reader, targets.items[i].cell), pointer);
    return pointer;
}

Term operand_as(HostReader *reader, const GimpleOperand *operand, const GimpleType *type)
{
    bool is_new;
    if (operand->is_address) return address_value(reader, operand);
    switch (operand->kind) {
    case GIMPLE_NUMBER: return number(reader, operand->number);
    case GIMPLE_REAL: return term_real(reader->terms, operand->real);
    case GIMPLE_ZEROS: return cell_snapshot(reader, cell_keyed(reader, "{}", 2, ORIGIN_ZEROS, "", &is_new));
    case GIMPLE_VARIABLE:
        if (!operand->steps.count) return variable_value(reader, operand->variable);
        __attribute__((fallthrough));
    case GIMPLE_SYMBOL: return targets_read(reader, operand_targets(reader, operand, type), type);
    default: return input_unknown(reader, type);
    }
}

Term operand_value(HostReader *reader, const GimpleOperand *operand)
{
    return operand_as(reader, operand, NULL);
}

void statement_locate(HostReader *reader, const GimpleStatement *statement)
{
    SourcePlace place = callees_place(&reader->callees, reader->frame->callee->unit, statement->place);
    if (!place.in_toolkit) reader->place = place;
}

void operand_assign(HostReader *reader, const GimpleOperand *result, Term value, const GimpleType *type)
{
    if (result->kind == GIMPLE_VARIABLE && !result->steps.count)
        variable_assign(reader, result->variable, value);
    else if (result->kind != GIMPLE_NOTHING)
        targets_write(reader, operand_targets(reader, result, type), value);
}
