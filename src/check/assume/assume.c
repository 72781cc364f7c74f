#include "check/assume/assume.h"

#include "check/assume/names.h"
#include "check/lower/lower.h"
#include "check/model/passes.h"

typedef struct {
    Model *model;
    uint32_t number; // of the assumption
    Expression expression;
    const NameMeaning *meanings; // of its nodes
    uint32_t *values;            // likewise
} Lowering;

static uint32_t apply(Lowering *lowering, Operation operation, uint32_t a, uint32_t b, uint32_t c)
{
    return ssa_add_pure(lowering->model->ssa, &(Value){0}, operation, (uint32_t[]){a, b, c});
}

static uint32_t constant(Lowering *lowering, int64_t value)
{
    return ssa_add_constant(lowering->model->ssa, (uint64_t)value, 64);
}

static uint32_t as_predicate(Lowering *lowering, uint32_t v)
{
    if (ssa_value(lowering->model->ssa, v)->bits == 1) return v;
    return apply(lowering, comparing_operation(COMPARE_NE, TYPE_S64), v, constant(lowering, 0), 0);
}

static uint32_t as_number(Lowering *lowering, uint32_t v)
{
    if (ssa_value(lowering->model->ssa, v)->bits > 1) return v;
    uint32_t one = constant(lowering, 1);
    return apply(lowering, plain_operation(OP_SELECT, TYPE_U64), one, constant(lowering, 0), v);
}

static uint32_t input_as_number(Lowering *lowering, uint32_t input)
{
    const Input described = *model_input(lowering->model, input);
    uint32_t value = model_add_input_value(lowering->model, input);
    if (described.bytes == 8) return value;
    bool is_signed = described.kind != SOURCE_UNSIGNED && described.kind != SOURCE_BOOL;
    return apply(lowering, converting_operation(OP_WIDEN, TYPE_S64, integer_type(described.bytes * 8, is_signed)),
                 value, 0, 0);
}

// Each parameter has one, whether or not the kernel reads it.
static uint32_t parameter_region(const Model *model, int64_t parameter)
{
    uint32_t r = 0;
    while (model->regions.items[r].kind != REGION_PARAMETER || model->regions.items[r].parameter != parameter) r++;
    return r;
}

static uint32_t name_value(Lowering *lowering, NameMeaning meaning, uint32_t entry)
{
    Model *model = lowering->model;
    switch (meaning.kind) {
    case MEANS_NUMBER: return constant(lowering, meaning.number);
    case MEANS_LAUNCH_SIZE:
        model->ssa->specials_read |= 1U << meaning.number;
        return input_as_number(lowering, (uint32_t)meaning.number);
    case MEANS_ARGUMENT:
        return input_as_number(
            lowering, model_parameter_input(model, parameter_region(model, meaning.number), meaning.offset, 1));
    default: return input_as_number(lowering, entry);
    }
}

static uint32_t power_value(Lowering *lowering, const ExpressionNode *node)
{
    uint32_t base = as_number(lowering, lowering->values[node->operands[0]]), power = constant(lowering, 1);
    for (int64_t i = 0; i < node->number; i++)
        power = apply(lowering, plain_operation(OP_MUL, TYPE_S64), power, base, 0);
    return power;
}

static uint32_t operation_value(Lowering *lowering, const ExpressionNode *node)
{
    uint32_t of[3] = {0};
    for (uint32_t i = 0; i < node->operand_count; i++)
        of[i] = (node->is_logical || i == 2 ? as_predicate : as_number)(lowering, lowering->values[node->operands[i]]);
    if (node->op == OP_COMPARE)
        return apply(lowering, comparing_operation(node->comparison, TYPE_S64), of[0], of[1], 0);
    if (node->op == OP_SHL || node->op == OP_SHR)
        of[1] = apply(lowering, converting_operation(OP_NARROW, TYPE_U32, TYPE_U64), of[1], 0, 0);
    Type type = node->is_logical ? TYPE_PRED : node->op == OP_SELECT ? TYPE_U64 : TYPE_S64;
    return apply(lowering, plain_operation(node->op, type), of[0], of[1], of[2]);
}

// `entry` is the input that the condition's entries stand for, if it has any.
static void add_condition(Lowering *lowering, uint32_t condition, uint32_t entry)
{
    const ExpressionNode *nodes = lowering->expression.nodes.items;
    for (uint32_t i = nodes[condition].first; i <= condition; i++) switch (nodes[i].kind) {
        case EXPRESSION_NUMBER: lowering->values[i] = constant(lowering, nodes[i].number); break;
        case EXPRESSION_NAME: lowering->values[i] = name_value(lowering, lowering->meanings[i], entry); break;
        case EXPRESSION_POWER: lowering->values[i] = power_value(lowering, &nodes[i]); break;
        case EXPRESSION_OPERATION: lowering->values[i] = operation_value(lowering, &nodes[i]); break;
        }
    uint32_t holds = as_predicate(lowering, lowering->values[condition]);
    ssa_add(lowering->model->ssa, (Value){.kind = VALUE_ASSUME, .index = lowering->number, .argument_count = 1},
            &holds);
}

// The name of entries that the condition has, or NULL.
static const NameMeaning *entries_in(const Lowering *lowering, uint32_t condition)
{
    for (uint32_t i = lowering->expression.nodes.items[condition].first; i <= condition; i++)
        if (lowering->meanings[i].kind == MEANS_ENTRIES) return &lowering->meanings[i];
    return NULL;
}

static bool add_assumption(Model *model, const CheckRequest *request, uint32_t number, bool of_entries, Error *error)
{
    Arena *arena = model->ssa->arena;
    const PtxFunction *kernel = &request->module->functions.items[request->kernel];
    Expression expression;
    if (!expression_parse(arena, request->assumptions[number].expression, &expression, error)) return false;
    Lowering lowering = {model, number, expression,
                         expression_fits(arena, &expression, kernel, request->signature, error),
                         ARENA_NEW(arena, uint32_t, expression.nodes.count)};
    if (!lowering.meanings) return false;
    for (uint32_t i = 0; i < expression.conditions.count; i++) {
        uint32_t condition = expression.conditions.items[i];
        const NameMeaning *entries = entries_in(&lowering, condition);
        if (!of_entries && !entries) add_condition(&lowering, condition, NO_INDEX);
        if (!of_entries || !entries) continue;
        IndexList inputs = {0};
        if (!entries_find(model, parameter_region(model, entries->number), entries->path, &inputs, error)) return false;
        for (uint32_t k = 0; k < inputs.count; k++) add_condition(&lowering, condition, inputs.items[k]);
    }
    return true;
}

static bool add_assumptions(Model *model, const CheckRequest *request, bool of_entries, Error *error)
{
    for (uint32_t i = 0; i < request->assumption_count; i++)
        if (!add_assumption(model, request, i, of_entries, error))
            return error_set(error, "%s: %s", request->assumptions[i].origin, error->message);
    return true;
}

bool assume_of_arguments(Model *model, const CheckRequest *request, Error *error)
{
    if (!add_assumptions(model, request, false, error)) return false;
    if (request->assumption_count) ssa_tidy(model->ssa);
    return true;
}

bool assume_of_entries(Model *model, const CheckRequest *request, Error *error)
{
    uint32_t before = model->ssa->values.count;
    if (!add_assumptions(model, request, true, error)) return false;
    if (model->ssa->values.count == before) return true;
    ssa_tidy(model->ssa);
    ssa_simplify(model->ssa);
    model_find_pointers(model);
    return true;
}
