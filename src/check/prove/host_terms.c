#include "check/prove/host_terms.h"

#include "check/prove/prover.h"

// Past these a number is any value, and a truth gives no fact.
enum { MAX_DEPTH = 96, MAX_STEPS = 4096 };

typedef struct {
    Polynomial value;
    bool is_done, has_wrap;
    unsigned round;
} Translated;

typedef struct Translation {
    Translated in[2]; // by HostArithmetic
    // The latest operands and what the operation made of them, so that both arithmetics share its atom.
    Polynomial operands[2], result;
    bool has_result;
} Translation;

Translator translator_create(Symbolic *symbolic, const Terms *terms, IndexList listed)
{
    Translator translator = {symbolic, terms, .translations = ARENA_NEW(symbolic->arena, Translation, listed.count)};
    for (uint32_t i = 0; i < listed.count; i++)
        *names_slot(symbolic->arena, &translator.positions, &listed.items[i], sizeof(Term)) = i;
    return translator;
}

static Translation *translation_of(const Translator *translator, Term term)
{
    return &translator->translations[names_find(translator->positions, &term, sizeof term)];
}

void translate_input(Translator *translator, Term input, Range range)
{
    Symbolic *symbolic = translator->symbolic;
    Translation *known = translation_of(translator, input);
    known->in[HOST_MACHINE] = known->in[HOST_EXACT] = (Translated){
        range.low == range.high ? symbolic_constant(symbolic, range.low) : symbolic_atom(symbolic, range, true),
        .is_done = true};
}

static bool is_within(const Translator *translator, Polynomial a, Range range)
{
    Symbolic *symbolic = translator->symbolic;
    if (range_contains(range, symbolic_range(symbolic, a))) return true;
    prover_enter(symbolic->prover, 0);
    return prover_shows_within(symbolic->prover, a, range, EFFORT_QUICK);
}

static bool is_natural(const Translator *translator, Polynomial a)
{
    return is_within(translator, a, (Range){0, RANGE_INFINITY});
}

static Polynomial any_value(const Translator *translator, Range range)
{
    return symbolic_atom(translator->symbolic, range, true);
}

Polynomial translate_wrap(Translator *translator, Polynomial a, TermType type)
{
    Symbolic *symbolic = translator->symbolic;
    Range range = term_type_range(type);
    if (is_within(translator, a, range)) return a;
    translator->wraps++;
    Polynomial modulus = symbolic_constant(symbolic, wide_power(type.bits));
    return symbolic_offset(symbolic, symbolic_remainder(symbolic, symbolic_offset(symbolic, a, -range.low), modulus),
                           range.low);
}

// C rounds towards zero, and the prover down.
static Polynomial divide(const Translator *translator, const TermNode *node, Polynomial a, Polynomial b)
{
    Symbolic *symbolic = translator->symbolic;
    bool is_quotient = node->op == TERM_DIVIDE;
    // No divisor is 0 where its result is used, so `n + size - 1` over `size` is not negative.
    Polynomial beyond = symbolic_offset(symbolic, symbolic_add(symbolic, a, -1, b), 1);
    if (b.count && is_natural(translator, b) && (is_natural(translator, a) || is_natural(translator, beyond)))
        return (is_quotient ? symbolic_quotient : symbolic_remainder)(symbolic, a, b);
    Range range =
        (is_quotient ? range_divide : range_remainder)(symbolic_range(symbolic, a), symbolic_range(symbolic, b));
    return any_value(translator, range);
}

// Knows `n & 255` and `n & ~255`.
static Polynomial mask(const Translator *translator, const TermNode *node, Polynomial a, Polynomial b)
{
    Symbolic *symbolic = translator->symbolic;
    Wide ones = polynomial_constant_term(b);
    if (polynomial_is_constant(b) && ones >= 0 && !(ones & (ones + 1)))
        return symbolic_remainder(symbolic, a, symbolic_constant(symbolic, ones + 1));
    Wide step = (ones < 0 ? 0 : wide_power(node->type.bits)) - ones;
    if (!polynomial_is_constant(b) || step <= 0 || step & (step - 1))
        return any_value(translator, term_type_range(node->type));
    return symbolic_scale(symbolic, symbolic_quotient(symbolic, a, symbolic_constant(symbolic, step)), step);
}

static Polynomial shift(const Translator *translator, const TermNode *node, Polynomial a, Polynomial count)
{
    Symbolic *symbolic = translator->symbolic;
    Range places = symbolic_range(symbolic, count);
    if (places.low < 0 || places.high >= node->type.bits) return any_value(translator, term_type_range(node->type));
    bool is_left = node->op == TERM_SHIFT_LEFT;
    if (places.low < places.high)
        return any_value(translator,
                         (is_left ? range_shift_left : range_shift_right)(symbolic_range(symbolic, a), places));
    Polynomial power = symbolic_constant(symbolic, wide_power((unsigned)places.low));
    return (is_left ? symbolic_multiply : symbolic_quotient)(symbolic, a, power);
}

static Polynomial operate(const Translator *translator, const TermNode *node, Polynomial a, Polynomial b)
{
    Symbolic *symbolic = translator->symbolic;
    switch (node->op) {
    case TERM_CAST: return a;
    case TERM_ADD: return symbolic_add(symbolic, a, 1, b);
    case TERM_SUBTRACT: return symbolic_add(symbolic, a, -1, b);
    case TERM_MULTIPLY: return symbolic_multiply(symbolic, a, b);
    case TERM_DIVIDE:
    case TERM_REMAINDER: return divide(translator, node, a, b);
    case TERM_SHIFT_LEFT:
    case TERM_SHIFT_RIGHT: return shift(translator, node, a, b);
    case TERM_AND: return polynomial_is_constant(a) ? mask(translator, node, b, a) : mask(translator, node, a, b);
    case TERM_MIN:
    case TERM_MAX: return symbolic_extreme(symbolic, a, b, node->op == TERM_MIN);
    case TERM_LEADING_ZEROS: return any_value(translator, (Range){0, node->type.bits});
    default: return any_value(translator, term_type_range(node->type));
    }
}

// NOLINTBEGIN(misc-no-recursion): bounded by MAX_DEPTH
static Polynomial choose(Translator *translator, Term test, Polynomial then, Polynomial otherwise)
{
    Case cases[] = {{.value = then}, {.value = otherwise}};
    // A wrap in the test makes the choice less certain, but leaves its two values as they are.
    unsigned wraps = translator->wraps;
    for (unsigned i = 0; i < 2; i++) translate_truth(translator, &cases[i].facts, test, i == 0);
    translator->wraps = wraps;
    return symbolic_choice(translator->symbolic, cases, 2, true);
}

static bool has_float_operand(const Terms *terms, const TermNode *node)
{
    return term_node(terms, node->operands[node->op == TERM_SELECT])->type.is_float;
}

// The result before it is wrapped into the node's type.
static Polynomial compute(Translator *translator, Term term, HostArithmetic arithmetic)
{
    const TermNode *node = term_node(translator->terms, term);
    Translation *known = translation_of(translator, term);
    bool is_truth = node->type.bits == 1 && node->op != TERM_CAST, is_select = node->op == TERM_SELECT;
    bool is_opaque = translator->depth >= MAX_DEPTH || has_float_operand(translator->terms, node);
    Polynomial of[2] = {0};
    for (unsigned i = is_select; !is_truth && !is_opaque && i < node->operand_count; i++)
        of[i - is_select] = translate_number(translator, node->operands[i], arithmetic);
    if (known->has_result && polynomial_equal(known->operands[0], of[0]) && polynomial_equal(known->operands[1], of[1]))
        return known->result;
    Polynomial result = is_opaque   ? any_value(translator, term_type_range(node->type))
                        : is_truth  ? choose(translator, term, symbolic_constant(translator->symbolic, 1), of[0])
                        : is_select ? choose(translator, node->operands[0], of[0], of[1])
                                    : operate(translator, node, of[0], of[1]);
    known->operands[0] = of[0], known->operands[1] = of[1];
    known->has_result = true;
    return known->result = result;
}

Polynomial translate_number(Translator *translator, Term term, HostArithmetic arithmetic)
{
    const TermNode *node = term_node(translator->terms, term);
    if (node->is_constant) return symbolic_constant(translator->symbolic, node->value);
    Translated *known = &translation_of(translator, term)->in[arithmetic];
    if (known->is_done && (!known->has_wrap || known->round == translator->round)) {
        translator->wraps += known->has_wrap;
        return known->value;
    }
    unsigned wraps = translator->wraps;
    translator->depth++;
    Polynomial value = compute(translator, term, arithmetic);
    translator->depth--;
    if (arithmetic == HOST_MACHINE) value = translate_wrap(translator, value, node->type);
    *known = (Translated){value, true, translator->wraps > wraps, translator->round};
    return value;
}

static void state_comparison(Translator *translator, Facts *facts, const TermNode *node, bool holds)
{
    const Terms *terms = translator->terms;
    if (term_node(terms, node->operands[0])->type.is_float || term_node(terms, node->operands[1])->type.is_float)
        return;
    Polynomial a = translate_number(translator, node->operands[0], HOST_MACHINE);
    Polynomial b = translate_number(translator, node->operands[1], HOST_MACHINE);
    if (node->op == TERM_EQUAL)
        symbolic_state_equality(translator->symbolic, facts, a, b, holds);
    else
        symbolic_state_order(translator->symbolic, facts, holds ? b : a, holds ? a : b, holds);
}

// "One of two holds" is an atom with a case for each, and a fact that does nothing but mention it.
static void state_either(Translator *translator, Facts *facts, const TermNode *node, bool holds)
{
    Symbolic *symbolic = translator->symbolic;
    Case cases[] = {{.value = symbolic_constant(symbolic, 0)}, {.value = symbolic_constant(symbolic, 1)}};
    for (unsigned i = 0; i < 2; i++) {
        bool is_select = node->op == TERM_SELECT;
        if (is_select) translate_truth(translator, &cases[i].facts, node->operands[0], i == 0);
        translate_truth(translator, &cases[i].facts, node->operands[i + is_select], holds);
        if (!cases[i].facts.count) return;
    }
    symbolic_state_order(symbolic, facts, symbolic_choice(symbolic, cases, 2, true), (Polynomial){0}, 0);
}

static void state_operation(Translator *translator, Facts *facts, Term truth, bool holds)
{
    const TermNode *node = term_node(translator->terms, truth);
    if (node->is_constant || node->op == TERM_INPUT || node->op == TERM_CAST)
        symbolic_state_equality(translator->symbolic, facts, translate_number(translator, truth, HOST_MACHINE),
                                symbolic_constant(translator->symbolic, holds), true);
    else if (node->op == TERM_NOT)
        translate_truth(translator, facts, node->operands[0], !holds);
    else if (node->op == TERM_EQUAL || node->op == TERM_LESS)
        state_comparison(translator, facts, node, holds);
    else if (node->op == (holds ? TERM_AND : TERM_OR))
        for (unsigned i = 0; i < 2; i++) translate_truth(translator, facts, node->operands[i], holds);
    else if (node->op == TERM_AND || node->op == TERM_OR || node->op == TERM_SELECT)
        state_either(translator, facts, node, holds);
}

void translate_truth(Translator *translator, Facts *facts, Term truth, bool holds)
{
    if (translator->depth >= MAX_DEPTH || translator->steps++ >= MAX_STEPS) return;
    translator->depth++;
    state_operation(translator, facts, truth, holds);
    translator->depth--;
}
// NOLINTEND(misc-no-recursion)
