// Builds terms. Equal ones are shared, so that a test which is made twice is known to give one answer.
#include "host/terms/evaluate.h"

// What tells a term from others. It has no padding, so its bytes can be hashed.
typedef struct {
    Wide value;
    const char *file;
    uint32_t line, column, index, form;
    Term operands[3];
    uint32_t unused[3];
} TermKey;

static Range range_of_node(const Terms *terms, const TermNode *node)
{
    if (node->is_constant) return range_of_constant(node->value);
    return node->op == TERM_INPUT ? terms->inputs.items[node->index].range : term_type_range(node->type);
}

static bool can_wrap(const Terms *terms, const TermNode *node)
{
    if (node->op != TERM_CAST) return node->op >= TERM_ADD && node->op <= TERM_SHIFT_LEFT;
    const TermNode *from = term_node(terms, node->operands[0]);
    return from->type.is_float || node->type.is_float ||
           !range_contains(term_type_range(node->type), range_of_node(terms, from));
}

Term term_add(Terms *terms, TermNode node)
{
    TermKey key = {node.value, .index = node.index,
                   .form = node.op | (uint32_t)node.type.bits << 8 | (uint32_t)node.type.is_signed << 16 |
                           (uint32_t)node.type.is_float << 17};
    memcpy(key.operands, node.operands, node.operand_count * sizeof(Term));
    if (can_wrap(terms, &node)) key.file = node.place.file, key.line = node.place.line, key.column = node.place.column;
    uint32_t *slot = names_slot(terms->arena, &terms->shared, &key, sizeof key);
    if (*slot == NO_INDEX) {
        *slot = terms->nodes.count;
        LIST_PUSH(terms->arena, terms->nodes, node);
    }
    return *slot;
}

Terms terms_create(Arena *arena)
{
    Terms terms = {.arena = arena};
    for (Wide truth = 0; truth < 2; truth++)
        term_add(&terms, (TermNode){TERM_CONSTANT, TRUTH_TYPE, .is_constant = true, .value = truth});
    return terms;
}

Term term_constant(Terms *terms, Wide value)
{
    if (value == 0 || value == 1) return (Term)value;
    TermType type = {.bits = 64, .is_signed = value <= INT64_MAX};
    return term_add(terms, (TermNode){TERM_CONSTANT, type, .is_constant = true, .value = value});
}

Term term_real(Terms *terms, double value)
{
    TermType type = {.bits = 64, .is_signed = true, .is_float = true};
    return term_add(terms, (TermNode){TERM_CONSTANT, type, .is_constant = true, .value = term_bits(value)});
}

Term term_input(Terms *terms, HostInput input, TermType type)
{
    input.term = term_add(terms, (TermNode){TERM_INPUT, type, .index = terms->inputs.count});
    LIST_PUSH(terms->arena, terms->inputs, input);
    return input.term;
}

static bool is_number(const Terms *terms, Term term, Wide value)
{
    const TermNode *node = term_node(terms, term);
    return node->op == TERM_CONSTANT && !node->type.is_float && node->value == value;
}

static bool is_truth(const Terms *terms, Term term)
{
    return term_node(terms, term)->type.bits == 1;
}

bool term_are_opposite(const Terms *terms, Term a, Term b)
{
    const TermNode *later = term_node(terms, a > b ? a : b);
    return later->op == TERM_NOT && later->operands[0] == (a > b ? b : a);
}

Term term_not(Terms *terms, Term truth)
{
    const TermNode *node = term_node(terms, truth);
    if (node->is_constant) return node->value ? TERM_FALSE : TERM_TRUE;
    if (node->op == TERM_NOT) return node->operands[0];
    return term_add(terms, (TermNode){TERM_NOT, TRUTH_TYPE, 1, .operands = {truth}, .place = node->place});
}

// `deciding` is the operand's value that gives the result by itself.
static Term join_truths(Terms *terms, TermOp op, Term deciding, Term a, Term b)
{
    if (a == deciding || b == deciding || term_are_opposite(terms, a, b)) return deciding;
    if (a == !deciding || a == b) return b;
    if (b == !deciding) return a;
    return term_add(terms, (TermNode){op, TRUTH_TYPE, 2, .operands = {a, b}});
}

Term term_both(Terms *terms, Term a, Term b)
{
    return join_truths(terms, TERM_AND, TERM_FALSE, a, b);
}

Term term_either(Terms *terms, Term a, Term b)
{
    return join_truths(terms, TERM_OR, TERM_TRUE, a, b);
}

// A constant's own type says nothing, so the other side gives the type, unless that cannot hold the constant.
static TermType common_type(const TermNode *a, const TermNode *b)
{
    if (a->type.is_float || b->type.is_float) return a->type.is_float && a->op != TERM_CONSTANT ? a->type : b->type;
    Range of_a = a->op == TERM_CONSTANT ? range_of_constant(a->value) : term_type_range(a->type);
    Range of_b = b->op == TERM_CONSTANT ? range_of_constant(b->value) : term_type_range(b->type);
    if (a->op != TERM_CONSTANT && range_contains(of_a, of_b)) return a->type;
    if (b->op != TERM_CONSTANT && range_contains(of_b, of_a)) return b->type;
    return (TermType){.bits = 64, .is_signed = wide_max(of_a.high, of_b.high) <= INT64_MAX};
}

// The side that a select takes, if it makes this test too.
static Term under_test(const Terms *terms, Term term, Term test, bool holds)
{
    const TermNode *node = term_node(terms, term);
    return node->op == TERM_SELECT && node->operands[0] == test ? node->operands[holds ? 1 : 2] : term;
}

Term term_select(Terms *terms, Term test, Term then, Term otherwise)
{
    const TermNode *tested = term_node(terms, test);
    if (tested->is_constant) return tested->value ? then : otherwise;
    if (tested->op == TERM_NOT) {
        Term swapped = then;
        test = tested->operands[0], then = otherwise, otherwise = swapped;
    }
    then = under_test(terms, then, test, true), otherwise = under_test(terms, otherwise, test, false);
    if (then == otherwise) return then;
    if (is_truth(terms, then) && is_truth(terms, otherwise)) {
        if (then == TERM_TRUE) return term_either(terms, test, otherwise);
        if (otherwise == TERM_FALSE) return term_both(terms, test, then);
        if (then == TERM_FALSE) return term_both(terms, term_not(terms, test), otherwise);
        if (otherwise == TERM_TRUE) return term_either(terms, term_not(terms, test), then);
        return term_add(terms, (TermNode){TERM_SELECT, TRUTH_TYPE, 3, .operands = {test, then, otherwise}});
    }
    TermType type = common_type(term_node(terms, then), term_node(terms, otherwise));
    return term_add(terms, (TermNode){TERM_SELECT, type, 3, .operands = {test, then, otherwise}});
}

Term term_unwidened(const Terms *terms, Term term)
{
    const TermNode *node;
    while ((node = term_node(terms, term))->op == TERM_CAST && !can_wrap(terms, node)) term = node->operands[0];
    return term;
}

Range term_evident_range(const Terms *terms, Term term)
{
    return range_of_node(terms, term_node(terms, term_unwidened(terms, term)));
}

// As the length of a vector is, in bytes. Only a product that has no place cannot have wrapped.
static bool is_scaled_by(const Terms *terms, Term term, Term factor)
{
    const TermNode *node = term_node(terms, term);
    return node->op == TERM_MULTIPLY && !node->place.file && node->operands[1] == factor &&
           term_node(terms, factor)->is_constant;
}

// These return NO_TERM if no identity applies.
static Term simplify_comparison(Terms *terms, TermOp op, Term a, Term b)
{
    if (a == b) return op == TERM_EQUAL ? TERM_TRUE : TERM_FALSE;
    Range left = term_evident_range(terms, a), right = term_evident_range(terms, b);
    if (op == TERM_LESS) return left.high < right.low ? TERM_TRUE : left.low >= right.high ? TERM_FALSE : NO_TERM;
    if (left.high < right.low || right.high < left.low) return TERM_FALSE;
    if (!is_truth(terms, a) || b > TERM_TRUE) return NO_TERM;
    return b == TERM_TRUE ? a : term_not(terms, a);
}

static Term simplify_arithmetic(Terms *terms, const TermNode *node)
{
    Term a = node->operands[0], b = node->operands[1];
    if (node->type.bits == 1 && node->op == TERM_AND) return term_both(terms, a, b);
    if (node->type.bits == 1 && node->op == TERM_OR) return term_either(terms, a, b);
    if (node->type.bits == 1 && node->op == TERM_XOR && b == TERM_TRUE) return term_not(terms, a);
    switch (node->op) {
    case TERM_ADD:
    case TERM_OR:
    case TERM_XOR: return is_number(terms, a, 0) ? b : is_number(terms, b, 0) ? a : NO_TERM;
    case TERM_SUBTRACT: return a == b ? TERM_FALSE : is_number(terms, b, 0) ? a : NO_TERM;
    case TERM_SHIFT_LEFT:
    case TERM_SHIFT_RIGHT: return is_number(terms, b, 0) ? a : NO_TERM;
    case TERM_MULTIPLY:
        if (is_number(terms, a, 0) || is_number(terms, b, 0)) return TERM_FALSE;
        return is_number(terms, a, 1) ? b : is_number(terms, b, 1) ? a : NO_TERM;
    case TERM_DIVIDE:
        return is_number(terms, b, 1) ? a : is_scaled_by(terms, a, b) ? term_node(terms, a)->operands[0] : NO_TERM;
    case TERM_REMAINDER: return is_number(terms, b, 1) ? TERM_FALSE : NO_TERM;
    case TERM_MIN:
    case TERM_MAX: return a == b ? a : NO_TERM;
    default: return NO_TERM;
    }
}

static Term fold(Terms *terms, TermNode node)
{
    const TermNode *a = term_node(terms, node.operands[0]),
                   *b = term_node(terms, node.operands[node.operand_count - 1]);
    Wide result;
    if (!term_compute(terms, &node, a->value, b->value, &result)) return term_add(terms, node);
    node.value = term_wrap(node.type, result);
    if (node.type.is_float) return term_real(terms, term_double(node.value));
    bool is_right = node.value == result && a->op == TERM_CONSTANT && b->op == TERM_CONSTANT;
    if (is_right || node.type.bits == 1) return term_constant(terms, node.value);
    node.is_constant = true;
    return term_add(terms, node);
}

// How many constants a tree of selects chooses among, or more than `most` if it has anything else.
// NOLINTNEXTLINE(misc-no-recursion): `most` bounds the depth
static unsigned count_choices(const Terms *terms, Term term, unsigned most)
{
    const TermNode *node = term_node(terms, term);
    if (node->op == TERM_CONSTANT) return 1;
    if (node->op != TERM_SELECT || most < 2) return most + 1;
    unsigned first = count_choices(terms, node->operands[1], most - 1);
    return first >= most ? most + 1 : first + count_choices(terms, node->operands[2], most - first);
}

// Dispatch code picks a constant, and later tests which it was. Applying the operation to each choice turns that test
// back into the first one.
static bool is_choice_of_constants(const Terms *terms, Term term, Term other)
{
    enum { MOST_CHOICES = 12 };
    return term_node(terms, term)->op == TERM_SELECT &&
           (other == NO_TERM || term_node(terms, other)->op == TERM_CONSTANT) &&
           count_choices(terms, term, MOST_CHOICES) <= MOST_CHOICES;
}

// The end of a vector is `size * 8` bytes in, so a test of that against 24 is one of its size against 3.
static void cancel_scale(Terms *terms, Term *a, Term *b)
{
    for (unsigned side = 0; side < 2; side++) {
        Term *scaled = side ? b : a, *other = side ? a : b;
        const TermNode product = *term_node(terms, *scaled), bound = *term_node(terms, *other);
        if (product.op != TERM_MULTIPLY || !is_scaled_by(terms, *scaled, product.operands[1])) continue;
        Wide factor = term_node(terms, product.operands[1])->value;
        if (factor < 1 || bound.op != TERM_CONSTANT || bound.value % factor) continue;
        *scaled = product.operands[0];
        *other = term_constant(terms, bound.value / factor);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): it follows a choice of at most a dozen constants
Term term_apply(Terms *terms, TermOp op, TermType type, Term a, Term b, SourcePlace place)
{
    bool compares = op == TERM_EQUAL || op == TERM_LESS;
    if (compares) a = term_unwidened(terms, a), b = term_unwidened(terms, b);
    if (compares) cancel_scale(terms, &a, &b);
    if (op == TERM_EQUAL && term_node(terms, a)->is_constant) {
        Term constant = a;
        a = b, b = constant;
    }
    TermNode node = {op, type, b == NO_TERM ? 1 : 2, .operands = {a, b == NO_TERM ? 0 : b}, .place = place};
    const TermNode first = *term_node(terms, a);
    if (first.is_constant && (b == NO_TERM || term_node(terms, b)->is_constant)) return fold(terms, node);
    if (is_choice_of_constants(terms, a, b)) {
        Term then = term_apply(terms, op, type, first.operands[1], b, place);
        return term_select(terms, first.operands[0], then, term_apply(terms, op, type, first.operands[2], b, place));
    }
    if (op == TERM_CAST) {
        if (!memcmp(&first.type, &type, sizeof type)) return a;
        Term narrow = node.operands[0] = term_unwidened(terms, a);
        if (!memcmp(&term_node(terms, narrow)->type, &type, sizeof type)) return narrow;
    }
    Term simple = first.type.is_float || type.is_float || b == NO_TERM ? NO_TERM
                  : compares                                           ? simplify_comparison(terms, op, a, b)
                                                                       : simplify_arithmetic(terms, &node);
    return simple == NO_TERM ? term_add(terms, node) : simple;
}
