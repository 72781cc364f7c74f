#include "host/rules/suspects.h"

#include "host/terms/evaluate.h"

enum { EDGE_BITS = 27, FLOAT_DIGITS = 24, MIXER_BITS = 16, LARGEST_CONSTANT_SIZE_BITS = 48 };

static const TermNode *operand_of(const Terms *terms, const TermNode *node, unsigned index)
{
    return term_node(terms, node->operands[index]);
}

// The integer constant among two operands, or 0.
static Wide constant_operand(const Terms *terms, const TermNode *node)
{
    for (unsigned i = 0; i < node->operand_count; i++) {
        const TermNode *operand = operand_of(terms, node, i);
        if (operand->op == TERM_CONSTANT && !operand->type.is_float) return operand->value;
    }
    return 0;
}

static Range exact_range(const SuspectFinder *finder, const TermNode *node)
{
    if (node->op == TERM_CONSTANT) return node->type.is_float ? RANGE_ALL : range_of_constant(node->value);
    if (node->op == TERM_INPUT) {
        Range range = finder->terms->inputs.items[node->index].range;
        return node->type.is_float ? RANGE_ALL : range_meet(range, (Range){0, RANGE_INFINITY});
    }
    if (node->type.is_float || !node->operand_count) return RANGE_ALL;
    Range a = finder->facts[node->operands[0]].range, b = finder->facts[node->operands[node->operand_count - 1]].range;
    switch (node->op) {
    case TERM_CAST: return a;
    case TERM_ADD: return range_add(a, b);
    case TERM_SUBTRACT: return range_add(a, range_negate(b));
    case TERM_MULTIPLY: return range_multiply(a, b);
    case TERM_DIVIDE: return range_divide(a, b);
    case TERM_REMAINDER: return range_remainder(a, b);
    case TERM_SHIFT_LEFT: return range_shift_left(a, b);
    case TERM_SHIFT_RIGHT: return range_shift_right(a, b);
    case TERM_AND: return range_and(a, b);
    case TERM_MIN: return range_min(a, b);
    case TERM_MAX: return range_max(a, b);
    case TERM_SELECT: return range_join(finder->facts[node->operands[1]].range, b);
    case TERM_LEADING_ZEROS: return (Range){0, 64};
    default: return term_type_range(node->type);
    }
}

// As in `(1ull << 32) * ((1ull << shift) - d) / d + 1`.
static bool is_reciprocal(const SuspectFinder *finder, const TermNode *node)
{
    if (node->op == TERM_CAST || node->op == TERM_ADD) return finder->facts[node->operands[0]].is_reciprocal;
    if (node->op != TERM_DIVIDE || operand_of(finder->terms, node, 1)->is_constant) return false;
    const TermNode *dividend = operand_of(finder->terms, node, 0);
    if (dividend->op == TERM_ADD || dividend->op == TERM_SUBTRACT) dividend = operand_of(finder->terms, dividend, 0);
    Wide scale = dividend->is_constant ? dividend->value : constant_operand(finder->terms, dividend);
    return dividend->op == TERM_SHIFT_LEFT ? scale == 1 || scale >= 32 : scale >= UINT32_MAX;
}

// Constants that wrap are mostly patterns of bits, such as `1 << 31` or SIZE_MAX for -1. Sizes are told by their form.
static bool is_constant_size(const Terms *terms, const TermNode *node, Range exact)
{
    bool keeps_bits =
        node->op == TERM_CAST && !node->type.is_float && exact.high <= low_mask(node->type.bits) && exact.high % 8 != 0;
    bool is_sign_bit = node->op == TERM_SHIFT_LEFT && exact.high == wide_power(node->type.bits - 1U) &&
                       operand_of(terms, node, 0)->value == 1;
    return !keeps_bits && !is_sign_bit && exact.high < wide_power(LARGEST_CONSTANT_SIZE_BITS);
}

static bool may_wrap(const SuspectFinder *finder, const TermNode *node, const TermFacts *facts, Range exact)
{
    bool can_grow = node->op == TERM_ADD || node->op == TERM_MULTIPLY || node->op == TERM_SHIFT_LEFT;
    if ((!can_grow && node->op != TERM_CAST) || !node->place.file || facts->is_reciprocal) return false;
    if (node->type.bits == 1 || node->type.bits >= 64) return false;
    if (node->type.is_float)
        return node->op == TERM_CAST && facts->has_size && !operand_of(finder->terms, node, 0)->type.is_float &&
               finder->facts[node->operands[0]].range.high > wide_power(FLOAT_DIGITS);
    if (exact.high <= term_type_range(node->type).high) return false;
    if (node->is_constant) return is_constant_size(finder->terms, node, exact);
    Wide addend = node->op == TERM_ADD ? constant_operand(finder->terms, node) : 0;
    bool is_edge = addend && node->type.bits == 32 && addend < wide_power(EDGE_BITS);
    return facts->has_size && (finder->wants_edges || !is_edge);
}

static bool has_size(const SuspectFinder *finder, const TermNode *node)
{
    if (node->op == TERM_INPUT) {
        HostInputKind kind = finder->terms->inputs.items[node->index].kind;
        return kind != HOST_SETTING && kind != HOST_DEVICE && kind != HOST_RANK && kind != HOST_UNKNOWN;
    }
    for (unsigned i = node->op == TERM_SELECT && node->type.bits > 1; i < node->operand_count; i++)
        if (finder->facts[node->operands[i]].has_size) return true;
    return false;
}

SuspectFinder suspect_finder(Arena *arena, const Terms *terms, bool wants_edges)
{
    SuspectFinder finder = {terms, ARENA_NEW(arena, TermFacts, terms->nodes.count), .wants_edges = wants_edges};
    for (Term term = 0; term < terms->nodes.count; term++) {
        const TermNode *node = term_node(terms, term);
        TermFacts *facts = &finder.facts[term];
        if (node->op >= TERM_POINTER) continue;
        Range exact = exact_range(&finder, node);
        facts->range = node->type.is_float ? exact : range_meet(term_type_range(node->type), exact);
        facts->has_size = has_size(&finder, node);
        facts->has_unknown = node->op == TERM_INPUT && terms->inputs.items[node->index].kind == HOST_UNKNOWN;
        // A choice counts only if it has nothing else: the late trips of a loop over a shape are unknown, and never
        // run.
        for (unsigned i = 0; i < node->operand_count && node->op != TERM_SELECT; i++)
            facts->has_unknown |= finder.facts[node->operands[i]].has_unknown;
        if (node->op == TERM_SELECT)
            facts->has_unknown =
                finder.facts[node->operands[1]].has_unknown && finder.facts[node->operands[2]].has_unknown;
        facts->is_reciprocal = is_reciprocal(&finder, node);
        facts->may_wrap = may_wrap(&finder, node, facts, exact);
    }
    return finder;
}

// What goes into a hash is meant to wrap, and a root or a logarithm to be inexact.
static bool hides_operands(const Terms *terms, const TermNode *node)
{
    Wide factor = node->op == TERM_MULTIPLY && !node->is_constant ? constant_operand(terms, node) : 0;
    bool mixes = node->op == TERM_XOR || (factor % 2 && wide_abs(factor) >> MIXER_BITS);
    return mixes || node->op == TERM_ROOT || node->op == TERM_LOG2;
}

static void reach(Arena *arena, SuspectFinder *finder, IndexList *reached, Term term)
{
    if (finder->facts[term].seen == finder->call_count || hides_operands(finder->terms, term_node(finder->terms, term)))
        return;
    finder->facts[term].seen = finder->call_count;
    LIST_PUSH(arena, *reached, term);
}

IndexList call_suspects(Arena *arena, SuspectFinder *finder, const HostCall *call)
{
    const Terms *terms = finder->terms;
    IndexList reached = {0}, suspects = {0};
    finder->call_count++;
    FOR_EACH (value, call->values)
        if (value->term != NO_TERM && !term_node(terms, value->term)->type.is_float)
            reach(arena, finder, &reached, value->term);
    for (uint32_t i = 0; i < reached.count; i++) {
        const TermNode *node = term_node(terms, reached.items[i]);
        for (unsigned k = node->op == TERM_SELECT; k < node->operand_count; k++)
            reach(arena, finder, &reached, node->operands[k]);
        if (node->op == TERM_SHIFT_RIGHT &&
            operand_of(terms, node, 1)->value == operand_of(terms, node, 0)->type.bits / 2)
            finder->facts[node->operands[0]].split = finder->call_count;
    }
    FOR_EACH (term, reached) {
        const TermNode *node = term_node(terms, *term);
        bool is_low_half = node->op == TERM_CAST && finder->facts[node->operands[0]].split == finder->call_count;
        if (finder->facts[*term].may_wrap && !is_low_half) LIST_PUSH(arena, suspects, *term);
    }
    return suspects;
}

// gcc writes `(int)(a * b)` of 64-bit values as `(int)((unsigned)a * (unsigned)b)`, and does the same to sums.
Rule suspect_rule(const Terms *terms, Term suspect)
{
    const TermNode *node = term_node(terms, suspect);
    SourcePlace place = node->place;
    for (bool is_unsigned = !node->type.is_signed; is_unsigned && node->op != TERM_CAST && node->operand_count;) {
        node = operand_of(terms, node, node->operand_count > 1 && operand_of(terms, node, 0)->is_constant);
        is_unsigned = !node->type.is_signed && node->place.line == place.line;
        if (!is_unsigned || (node->op == TERM_CAST && operand_of(terms, node, 0)->type.bits <= node->type.bits))
            return RULE_LAUNCH_OVERFLOW;
    }
    return node->op == TERM_CAST ? RULE_LAUNCH_TRUNCATION : RULE_LAUNCH_OVERFLOW;
}
