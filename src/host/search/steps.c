// Writes the way to a value as declarations in C, for a program that shows a fault with no other code.
#include <math.h>

#include "host/search/space.h"
#include "host/search/witness.h"

// Each has the operands' code for its arguments.
static const char *const FORMS[] = {[TERM_CAST] = "%s",
                                    [TERM_ADD] = "%s + %s",
                                    [TERM_SUBTRACT] = "%s - %s",
                                    [TERM_MULTIPLY] = "%s * %s",
                                    [TERM_DIVIDE] = "%s / %s",
                                    [TERM_REMAINDER] = "%s %% %s",
                                    [TERM_SHIFT_LEFT] = "%s << %s",
                                    [TERM_SHIFT_RIGHT] = "%s >> %s",
                                    [TERM_AND] = "%s & %s",
                                    [TERM_OR] = "%s | %s",
                                    [TERM_XOR] = "%s ^ %s",
                                    [TERM_MIN] = "%1$s < %2$s ? %1$s : %2$s",
                                    [TERM_MAX] = "%1$s > %2$s ? %1$s : %2$s",
                                    [TERM_EQUAL] = "%s == %s",
                                    [TERM_LESS] = "%s < %s",
                                    [TERM_NOT] = "!%s",
                                    [TERM_CEILING] = "ceil(%s)",
                                    [TERM_FLOOR] = "floor(%s)",
                                    [TERM_ROOT] = "sqrt(%s)",
                                    [TERM_LOG2] = "log2(%s)"};

const char *host_type_name(Arena *arena, TermType type)
{
    if (type.is_float) return type.bits > 32 ? "double" : "float";
    return arena_format(arena, "%sint%u_t", type.is_signed ? "" : "u", type.bits < 8 ? 8 : type.bits);
}

const char *host_value_text(Arena *arena, TermType type, Wide value)
{
    if (type.is_float) return arena_format(arena, "%.17g", term_double(value));
    return arena_format(arena, "%s", wide_text(value).text);
}

static const char *literal_text(Arena *arena, TermType type, Wide value)
{
    if (type.is_float && !isfinite(term_double(value))) return "INFINITY";
    if (!type.is_float && value == INT64_MIN) return "INT64_MIN";
    return arena_format(arena, !type.is_float && value > INT64_MAX ? "%su" : "%s", host_value_text(arena, type, value));
}

// What has no form of its own is given by its value, like an input.
static bool is_leaf(const TermNode *node)
{
    return node->op >= COUNT_OF(FORMS) || (!FORMS[node->op] && node->op != TERM_SELECT);
}

static uint32_t taken_side(const HostWorkload *workload, uint32_t position)
{
    const SpaceNode *node;
    while ((node = &workload->space->nodes[position])->node->op == TERM_SELECT)
        position = node->operands[workload->terms[node->operands[0]].machine ? 1 : 2];
    return position;
}

// An operand is cast where its own type is not the operation's, as a constant's or a select's side's may be.
static const char *operand_code(Arena *arena, const HostWorkload *workload, const char **names, const SpaceNode *user,
                                uint32_t index)
{
    uint32_t position = taken_side(workload, user->operands[index]);
    const TermNode *node = workload->space->nodes[position].node;
    const char *code = names[position] ? names[position] : literal_text(arena, node->type, node->value);
    const char *type = host_type_name(arena, user->node->type);
    bool is_small = !names[position] && !node->type.is_float && node->value >= 0 && node->value <= INT32_MAX;
    bool has_type = is_small ? index > 0 && !user->node->type.is_float
                             : names[position] && string_equals(type, host_type_name(arena, node->type));
    return has_type || user->node->type.bits == 1 ? code : arena_format(arena, "(%s)%s", type, code);
}

static HostStep step_at(Arena *arena, const HostWorkload *workload, const char **names, uint32_t position)
{
    const SpaceNode *linked = &workload->space->nodes[position];
    const TermNode *node = linked->node;
    const TermValue *value = &workload->terms[position];
    HostStep step = {host_type_name(arena, node->type), .exact = host_value_text(arena, node->type, value->exact),
                     .actual = host_value_text(arena, node->type, value->machine)};
    if (node->op == TERM_INPUT) step.input = workload->code->terms.inputs.items[node->index].name;
    if (is_leaf(node)) {
        step.code = literal_text(arena, node->type, value->machine);
        return step;
    }
    step.line = node->place.file ? node->place.line : 0;
    step.code = arena_format(arena, FORMS[node->op], operand_code(arena, workload, names, linked, 0),
                             operand_code(arena, workload, names, linked, linked->operand_count - 1));
    return step;
}

HostStepList host_steps(Arena *arena, const HostWorkload *workload, Term term)
{
    const HostSpace *space = workload->space;
    uint32_t last = taken_side(workload, slice_position(&space->slice, term));
    bool *is_needed = ARENA_NEW(space->arena, bool, last + 1);
    const char **names = ARENA_NEW(space->arena, const char *, last + 1);
    is_needed[last] = true;
    for (uint32_t i = last + 1; i-- > 0;)
        for (uint32_t k = 0; is_needed[i] && !is_leaf(space->nodes[i].node) && k < space->nodes[i].operand_count; k++)
            is_needed[taken_side(workload, space->nodes[i].operands[k])] = true;
    HostStepList steps = {0};
    for (int wants_inputs = 1; wants_inputs >= 0; wants_inputs--)
        for (uint32_t i = 0; i <= last; i++) {
            TermOp op = space->nodes[i].node->op;
            if (!is_needed[i] || (op == TERM_INPUT) != wants_inputs || (op == TERM_CONSTANT && i != last)) continue;
            HostStep step = step_at(arena, workload, names, i);
            step.name = names[i] = arena_format(arena, "v%u", steps.count + 1);
            LIST_PUSH(arena, steps, step);
        }
    return steps;
}
