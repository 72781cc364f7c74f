#include "host/terms/evaluate.h"

#include <math.h>
#include <stdlib.h>

typedef struct SliceStep {
    const TermNode *node;
    uint32_t operands[3]; // positions; a derived input has its derivation's
    bool is_input;
} SliceStep;

double term_double(Wide bits)
{
    uint64_t low = (uint64_t)bits;
    double value;
    memcpy(&value, &low, sizeof value);
    return value;
}

Wide term_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

Wide term_wrap(TermType type, Wide value)
{
    if (type.is_float) return type.bits > 32 ? value : term_bits((float)term_double(value));
    return type.is_signed ? (Wide)sign_extend((uint64_t)value, type.bits)
                          : (Wide)((uint64_t)value & low_mask(type.bits));
}

static bool compute_on_floats(const TermNode *node, double a, double b, Wide *result)
{
    double real;
    switch (node->op) {
    case TERM_EQUAL: return *result = a == b, true;
    case TERM_LESS: return *result = a < b, true;
    case TERM_ADD: real = a + b; break;
    case TERM_SUBTRACT: real = a - b; break;
    case TERM_MULTIPLY: real = a * b; break;
    case TERM_DIVIDE: real = a / b; break;
    case TERM_MIN: real = fmin(a, b); break;
    case TERM_MAX: real = fmax(a, b); break;
    case TERM_CEILING: real = ceil(a); break;
    case TERM_FLOOR: real = floor(a); break;
    case TERM_ROOT: real = sqrt(a); break;
    case TERM_LOG2: real = log2(a); break;
    default: real = a;
    }
    bool is_defined = node->type.is_float || fabs(real) < 0x1p120;
    *result = node->type.is_float ? term_bits(real) : is_defined ? (Wide)real : 0;
    return is_defined;
}

// A product that is too large even here keeps its low bits, which are all that the machine has.
static Wide product_of(Wide a, Wide b)
{
    Wide product;
    if (wide_multiply(a, b, &product) && wide_abs(product) < RANGE_INFINITY) return product;
    return ((a < 0) != (b < 0) ? -RANGE_INFINITY : RANGE_INFINITY) + (uint64_t)((uint64_t)a * (uint64_t)b);
}

static Wide bounded(Wide value)
{
    return wide_abs(value) < 2 * RANGE_INFINITY ? value
                                                : (value < 0 ? -RANGE_INFINITY : RANGE_INFINITY) + (uint64_t)value;
}

bool term_compute(const Terms *terms, const TermNode *node, Wide a, Wide b, Wide *result)
{
    TermType from = term_node(terms, node->operands[0])->type;
    if (from.is_float) return compute_on_floats(node, term_double(a), term_double(b), result);
    bool shifts = node->op == TERM_SHIFT_LEFT || node->op == TERM_SHIFT_RIGHT;
    bool divides = node->op == TERM_DIVIDE || node->op == TERM_REMAINDER;
    *result = 0;
    if ((divides && !b) || (shifts && (b < 0 || b >= node->type.bits))) return false;
    switch (node->op) {
    case TERM_ADD: *result = bounded(a + b); break;
    case TERM_SUBTRACT: *result = bounded(a - b); break;
    case TERM_MULTIPLY: *result = product_of(a, b); break;
    case TERM_DIVIDE: *result = a / b; break;
    case TERM_REMAINDER: *result = a % b; break;
    case TERM_SHIFT_LEFT: *result = product_of(a, wide_power((unsigned)b)); break;
    case TERM_SHIFT_RIGHT: *result = a >> b; break;
    case TERM_AND: *result = a & b; break;
    case TERM_OR: *result = a | b; break;
    case TERM_XOR: *result = a ^ b; break;
    case TERM_MIN: *result = wide_min(a, b); break;
    case TERM_MAX: *result = wide_max(a, b); break;
    case TERM_EQUAL: *result = a == b; break;
    case TERM_LESS: *result = a < b; break;
    case TERM_NOT: *result = !a; break;
    case TERM_LEADING_ZEROS:
        *result = node->type.bits - wide_bit_length((uint64_t)a & low_mask(node->type.bits));
        break;
    default: *result = node->type.is_float ? term_bits((double)a) : a;
    }
    return true;
}

static int compare_terms(const void *a, const void *b)
{
    Term left = *(const Term *)a, right = *(const Term *)b;
    return (left > right) - (left < right);
}

// A derived input counts as an operation on its derivation.
static uint32_t sources_of(const Terms *terms, const TermNode *node, const Term **sources)
{
    const HostInput *input = node->op == TERM_INPUT ? &terms->inputs.items[node->index] : NULL;
    *sources = input ? &input->derivation : node->operands;
    return input ? input->kind == HOST_DERIVED : node->operand_count;
}

static void visit(Arena *arena, TermSlice *slice, Term term)
{
    uint32_t *position = names_slot(arena, &slice->positions, &term, sizeof term);
    if (*position != NO_INDEX) return;
    *position = 0;
    LIST_PUSH(arena, slice->order, term);
}

TermSlice term_slice(Arena *arena, const Terms *terms, const Term *roots, uint32_t root_count)
{
    TermSlice slice = {.terms = terms};
    const Term *sources;
    for (uint32_t i = 0; i < root_count; i++)
        if (roots[i] != NO_TERM) visit(arena, &slice, roots[i]);
    for (uint32_t i = 0; i < slice.order.count; i++)
        for (uint32_t k = sources_of(terms, term_node(terms, slice.order.items[i]), &sources); k-- > 0;)
            visit(arena, &slice, sources[k]);
    if (slice.order.count) qsort(slice.order.items, slice.order.count, sizeof(Term), compare_terms);
    slice.steps = ARENA_NEW(arena, SliceStep, slice.order.count);
    for (uint32_t i = 0; i < slice.order.count; i++) {
        const TermNode *node = slice.steps[i].node = term_node(terms, slice.order.items[i]);
        *names_slot(arena, &slice.positions, &slice.order.items[i], sizeof(Term)) = i;
        for (uint32_t k = sources_of(terms, node, &sources); k-- > 0;)
            slice.steps[i].operands[k] = slice_position(&slice, sources[k]);
        slice.steps[i].is_input = node->op == TERM_INPUT;
        if (node->op == TERM_INPUT) LIST_PUSH(arena, slice.inputs, node->index);
    }
    return slice;
}

uint32_t slice_position(const TermSlice *slice, Term term)
{
    return names_find(slice->positions, &term, sizeof term);
}

// `n & ~255u` rounds down, and would do so in a wider type too. A mask of low ones takes a field.
static Wide exact_mask(const TermNode *node, Wide mask)
{
    bool rounds = node->op == TERM_AND && !node->type.is_signed && node->type.bits > 1 &&
                  mask >> (node->type.bits - 1) == 1 && !(mask & 1);
    return rounds ? mask - wide_power(node->type.bits) : mask;
}

static TermValue apply(const Terms *terms, const TermNode *node, const TermValue *a, const TermValue *b)
{
    TermValue value = {.culprit = a->culprit != NO_TERM ? a->culprit : b->culprit,
                       .is_undefined = a->is_undefined || b->is_undefined,
                       .is_unknown = a->is_unknown || b->is_unknown};
    value.is_undefined |= !term_compute(terms, node, a->machine, b->machine, &value.exact);
    value.machine = term_wrap(node->type, value.exact);
    bool is_real = node->type.is_float && term_node(terms, node->operands[0])->type.is_float;
    if (value.culprit != NO_TERM) {
        bool has_mask = term_node(terms, node->operands[1])->op == TERM_CONSTANT;
        if (!term_compute(terms, node, a->exact, has_mask ? exact_mask(node, b->exact) : b->exact, &value.exact))
            value.exact = value.machine;
    } else if (is_real) {
        value.exact = value.machine; // floats are meant to round
    }
    if (value.exact == value.machine)
        value.culprit = NO_TERM;
    else if (value.culprit == NO_TERM)
        value.culprit = (Term)(node - terms->nodes.items);
    return value;
}

static TermValue chosen_by(const TermValue *test, TermValue chosen)
{
    chosen.is_undefined |= test->is_undefined;
    chosen.is_unknown |= test->is_unknown;
    return chosen;
}

static TermValue evaluate_truths(const TermNode *node, const TermValue *a, const TermValue *b, TermValue both)
{
    Wide deciding = node->op == TERM_OR;
    if (a->machine == deciding && !a->is_unknown) both.is_undefined = a->is_undefined, both.is_unknown = false;
    if (b->machine == deciding && !b->is_unknown) both.is_unknown = false;
    return both;
}

static TermValue evaluate_step(const Terms *terms, const SliceStep *step, Wide *inputs, const TermValue *values)
{
    const TermNode *node = step->node;
    const TermValue *a = &values[step->operands[0]];
    if (node->op == TERM_CONSTANT) return (TermValue){node->value, node->value, .culprit = NO_TERM};
    if (node->op == TERM_SELECT) return chosen_by(a, values[step->operands[a->machine ? 1 : 2]]);
    if (node->op == TERM_INPUT) {
        HostInputKind kind = terms->inputs.items[node->index].kind;
        if (kind == HOST_DERIVED) inputs[node->index] = a->exact;
        TermValue input = {inputs[node->index], inputs[node->index], NO_TERM, .is_unknown = kind == HOST_UNKNOWN};
        if (kind != HOST_DERIVED) return input;
        input.is_undefined = input.exact != term_wrap(node->type, input.exact);
        return chosen_by(a, input);
    }
    const TermValue *b = &values[step->operands[node->operand_count - 1]];
    TermValue value = apply(terms, node, a, b);
    bool joins_truths = node->type.bits == 1 && (node->op == TERM_AND || node->op == TERM_OR);
    return joins_truths ? evaluate_truths(node, a, b, value) : value;
}

void slice_evaluate(const TermSlice *slice, Wide *inputs, TermValue *values)
{
    for (uint32_t i = 0; i < slice->order.count; i++)
        values[i] = evaluate_step(slice->terms, &slice->steps[i], inputs, values);
}

static bool are_equal(const TermValue *a, const TermValue *b)
{
    return a->machine == b->machine && a->exact == b->exact && a->culprit == b->culprit &&
           a->is_undefined == b->is_undefined && a->is_unknown == b->is_unknown;
}

void slice_update(const TermSlice *slice, Wide *inputs, TermValue *values, bool *has_changed)
{
    for (uint32_t i = 0; i < slice->order.count; i++) {
        const SliceStep *step = &slice->steps[i];
        has_changed[i] = false;
        if (!step->is_input && !has_changed[step->operands[0]] && !has_changed[step->operands[1]] &&
            !has_changed[step->operands[2]])
            continue;
        TermValue value = evaluate_step(slice->terms, step, inputs, values);
        has_changed[i] = !are_equal(&value, &values[i]);
        values[i] = value;
    }
}
