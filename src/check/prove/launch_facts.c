// Puts a launch in host code in front of the kernel: each argument and side becomes a polynomial over the host's
// inputs, and the host's conditions become facts that hold everywhere. docs/launches.md lists what is taken for
// granted.
#include "check/prove/context.h"
#include "check/prove/evaluate.h"
#include "check/prove/host_terms.h"
#include "target/limits.h"

// The prover holds a limited number of facts, and the kernel's own guards need room.
enum { MAX_HOST_FACTS = 48 };

typedef struct {
    Symbolic *symbolic;
    const LaunchTerms *launch;
    const Terms *terms;
    Translator translator;
    bool *may_be_negative; // by input of the host
} Binder;

// A fact about such an atom brings the atom's definition with it, which says more than its range.
static bool has_defined_atom(const Symbolic *symbolic, Polynomial a)
{
    for (uint32_t i = 0; i < a.count; i++)
        for (Monomial rest = a.terms[i].monomial; rest; rest = monomial_rest(rest)) {
            const Atom *atom = &symbolic->atoms.items[monomial_first(rest)];
            if (atom->cases.count || atom->facts.count) return true;
        }
    return false;
}

static bool is_implied(const Symbolic *symbolic, const Fact *fact)
{
    Range range = symbolic_range(symbolic, fact->polynomial);
    if (has_defined_atom(symbolic, fact->polynomial)) return false;
    if (fact->kind == FACT_NOT_ZERO) return range.low > 0 || range.high < 0;
    return range.low >= 0 && (fact->kind == FACT_NOT_NEGATIVE || range.high <= 0);
}

static bool is_listed(const Facts *facts, const Fact *fact)
{
    FOR_EACH (other, *facts)
        if (other->kind == fact->kind && polynomial_equal(other->polynomial, fact->polynomial)) return true;
    return false;
}

// Facts that hold everywhere narrow their atoms' ranges for good, and most are then needed no more.
static void add_facts(Symbolic *symbolic, Facts more)
{
    Facts *root = &symbolic->of_guard[0].facts, kept = {0};
    Prover *prover = symbolic->prover;
    FOR_EACH (fact, more) LIST_PUSH(symbolic->arena, *root, *fact);
    prover_forget(prover);
    prover_enter(prover, 0);
    symbolic->is_contradictory |= prover->is_contradictory;
    for (uint32_t atom = 0; !prover->is_contradictory && atom < prover->ranges.count; atom++)
        symbolic->ranges.items[atom] = range_meet(symbolic->ranges.items[atom], prover->ranges.items[atom]);
    FOR_EACH (fact, *root)
        if (kept.count < MAX_HOST_FACTS && !is_implied(symbolic, fact) && !is_listed(&kept, fact))
            LIST_PUSH(symbolic->arena, kept, *fact);
    *root = kept;
    prover_forget(prover);
}

static void state_within(Symbolic *symbolic, Polynomial a, Range range)
{
    Facts facts = {0};
    Range known = symbolic_range(symbolic, a);
    if (known.low < range.low) symbolic_state_order(symbolic, &facts, a, (Polynomial){0}, range.low);
    if (known.high > range.high) symbolic_state_order(symbolic, &facts, (Polynomial){0}, a, -range.high);
    if (facts.count) add_facts(symbolic, facts);
}

static void admit_negatives(const Binder *binder, Term root)
{
    IndexList parts = terms_within(binder->symbolic->arena, binder->terms, &root, 1);
    FOR_EACH (part, parts)
        if (host_input_of(binder->terms, *part)) binder->may_be_negative[term_node(binder->terms, *part)->index] = true;
}

// As in `dim < 0` and `limit == -1`.
static bool tests_sign(const Terms *terms, const TermNode *test, unsigned side)
{
    const TermNode *bound = term_node(terms, test->operands[!side]);
    return bound->is_constant && !bound->type.is_float && bound->value < (test->op == TERM_LESS && side == 0);
}

// An input is no size if the host tests its sign, or gives it to a parameter that may be negative.
static void find_signed_inputs(const Binder *binder)
{
    const Model *model = binder->symbolic->model;
    for (uint32_t i = 0; i < model->inputs.count; i++)
        if (model_input(model, i)->full_range.low < 0) admit_negatives(binder, binder->launch->of_input[i]);
    FOR_EACH (term, binder->launch->used) {
        const TermNode *node = term_node(binder->terms, *term);
        for (unsigned side = 0; (node->op == TERM_LESS || node->op == TERM_EQUAL) && side < 2; side++)
            if (tests_sign(binder->terms, node, side)) admit_negatives(binder, node->operands[side]);
    }
}

static void add_inputs(Binder *binder)
{
    find_signed_inputs(binder);
    FOR_EACH (term, binder->launch->used) {
        const HostInput *input = host_input_of(binder->terms, *term);
        const TermNode *node = term_node(binder->terms, *term);
        if (!input || node->type.is_float) continue;
        Range range = range_meet(term_type_range(node->type), input->range);
        bool is_size = input->kind == HOST_ARGUMENT || input->kind == HOST_RESULT;
        if (is_size && !binder->may_be_negative[node->index]) range = range_meet(range, (Range){0, RANGE_INFINITY});
        translate_input(&binder->translator, *term, range);
    }
}

static bool is_used_input(const Binder *binder, Term term)
{
    FOR_EACH (used, binder->launch->used)
        if (*used == term) return host_input_of(binder->terms, term) != NULL;
    return false;
}

// A tensor has at least as many elements as the product of the sides that the launch speaks of, and fits a buffer.
static void add_tensor(Binder *binder, const HostTensor *tensor)
{
    Symbolic *symbolic = binder->symbolic;
    Range fitting = {-RANGE_INFINITY, symbolic->model->max_buffer};
    Polynomial product = symbolic_constant(symbolic, 1);
    for (unsigned i = 0; i < MAX_TENSOR_RANK; i++)
        if (is_used_input(binder, tensor->sides[i]))
            product = symbolic_multiply(symbolic, product,
                                        translate_number(&binder->translator, tensor->sides[i], HOST_EXACT));
    if (!is_used_input(binder, tensor->elements)) {
        state_within(symbolic, product, fitting);
        return;
    }
    Polynomial elements = translate_number(&binder->translator, tensor->elements, HOST_EXACT);
    Facts facts = {0};
    if (!polynomial_is_constant(product)) symbolic_state_order(symbolic, &facts, elements, product, 0);
    add_facts(symbolic, facts);
    state_within(symbolic, elements, fitting);
    // A bound on the elements is stated of the product too, which spares the prover a step that it rarely finds.
    state_within(symbolic, product, (Range){-RANGE_INFINITY, symbolic_range(symbolic, elements).high});
}

static void add_tensors(Binder *binder)
{
    const HostCode *code = binder->launch->code;
    bool *is_added = ARENA_NEW(binder->symbolic->arena, bool, code->tensors.count);
    FOR_EACH (term, binder->launch->used) {
        const HostInput *input = host_input_of(binder->terms, *term);
        if (!input || input->tensor == NO_INDEX || is_added[input->tensor]) continue;
        is_added[input->tensor] = true;
        if (!code->tensors.items[input->tensor].is_allocated) add_tensor(binder, &code->tensors.items[input->tensor]);
    }
}

// A condition in which something may wrap says little, so it waits until the values' own bounds are known.
static void add_conditions(Binder *binder, bool *is_added, bool takes_wraps)
{
    Translator *translator = &binder->translator;
    for (uint32_t i = 0; i < binder->launch->conditions.count; i++) {
        if (is_added[i]) continue;
        Facts facts = {0};
        unsigned wraps = translator->wraps;
        translator->round++;
        translate_truth(translator, &facts, binder->launch->conditions.items[i], true);
        is_added[i] = takes_wraps || translator->wraps == wraps;
        if (is_added[i]) add_facts(binder->symbolic, facts);
    }
}

typedef struct {
    bool has_unknown; // then no launch rule would report a wrap in it
    bool has_choice;
} Makeup;

static Makeup makeup_of(const Binder *binder, Term term)
{
    Makeup makeup = {0};
    IndexList parts = terms_within(binder->symbolic->arena, binder->terms, &term, 1);
    FOR_EACH (part, parts) {
        const HostInput *input = host_input_of(binder->terms, *part);
        makeup.has_unknown |= input && input->kind == HOST_UNKNOWN;
        makeup.has_choice |= term_node(binder->terms, *part)->op == TERM_SELECT;
    }
    return makeup;
}

// The GPU refuses any other side. Those that the kernel never reads may be more than the model's 1.
static Range legal_sides(Special special)
{
    unsigned axis = special_axis(special);
    return (Range){1, special_family(special) == FAMILY_GRID_SIZE ? max_grid_size(axis) : max_block_size(axis)};
}

// What is taken of an argument when the kernel is checked alone is taken here too, unless the host may well defy it on
// purpose: with a constant, or with one side of a choice.
static Range plausible_values(const Symbolic *symbolic, const Input *input, Polynomial value, Makeup makeup)
{
    Range range = symbolic->with_edges ? input->full_range : input->range;
    if (makeup.has_choice || symbolic_range(symbolic, value).low > range.high) return RANGE_ALL;
    bool is_any = makeup.has_unknown && polynomial_as_atom(value) != NO_INDEX;
    return (Range){is_any ? wide_min(range.low, 0) : -RANGE_INFINITY, range.high};
}

static bool divides(const TermNode *node)
{
    return node->op == TERM_DIVIDE || node->op == TERM_SHIFT_RIGHT;
}

static bool adds_constant(const Terms *terms, const TermNode *node)
{
    return (node->op == TERM_ADD || node->op == TERM_SUBTRACT) && term_node(terms, node->operands[1])->is_constant;
}

// If `((int64_t)(a * b) + 255) / 256` has not wrapped, then neither has the sum nor the product. An operand's wrap
// shows in what widens or divides it, unless that is narrowed or divided once more.
static void state_operands_fit(Binder *binder, Term term)
{
    const Terms *terms = binder->terms;
    bool would_show = true;
    for (unsigned divisions = 0;; term = term_node(terms, term)->operands[0]) {
        const TermNode *node = term_node(terms, term), *operand = term_node(terms, node->operands[0]);
        if (node->op != TERM_CAST && !divides(node) && !adds_constant(terms, node)) return;
        if (operand->is_constant || operand->type.is_float || (divides(node) && divisions++)) return;
        bool widens = node->op == TERM_CAST && node->type.bits > operand->type.bits;
        would_show = divides(node) || (would_show && node->type.bits >= operand->type.bits);
        if (would_show && (widens || divides(node)))
            state_within(binder->symbolic, translate_number(&binder->translator, node->operands[0], HOST_EXACT),
                         term_type_range(operand->type));
    }
}

static void bind_input(Binder *binder, uint32_t number, Term term)
{
    Symbolic *symbolic = binder->symbolic;
    const Input *input = model_input(symbolic->model, number);
    Makeup makeup = makeup_of(binder, term);
    const TermNode *node = term_node(binder->terms, term);
    if (!makeup.has_unknown) state_operands_fit(binder, term);
    Polynomial value = translate_number(&binder->translator, term, makeup.has_unknown ? HOST_MACHINE : HOST_EXACT);
    if (!node->is_constant) state_within(symbolic, value, term_type_range(node->type));
    TermType type = {(uint8_t)(8 * input->bytes), .is_signed = input->kind == SOURCE_SIGNED};
    symbolic->of_input[number] = value = translate_wrap(&binder->translator, value, type);
    if (input->kind == SOURCE_POINTER) return;
    state_within(symbolic, value,
                 input_is_passed(number) ? plausible_values(symbolic, input, value, makeup) : legal_sides(number));
}

void symbolic_bind_launch(Symbolic *symbolic)
{
    const LaunchTerms *launch = symbolic->launch;
    const Terms *terms = &launch->code->terms;
    Binder binder = {symbolic, launch, terms, translator_create(symbolic, terms, launch->used),
                     ARENA_NEW(symbolic->arena, bool, terms->inputs.count)};
    bool *is_added = ARENA_NEW(symbolic->arena, bool, launch->conditions.count);
    add_inputs(&binder);
    add_tensors(&binder);
    add_conditions(&binder, is_added, false);
    add_tensors(&binder); // again, with what the conditions say of their elements
    // The grid comes last, since it is mostly computed from the arguments and the block, whose bounds then help.
    for (unsigned is_grid = 0; is_grid < 2; is_grid++)
        for (uint32_t i = 0; i < symbolic->model->inputs.count; i++)
            if (launch->of_input[i] != NO_TERM && (special_family(i) == FAMILY_GRID_SIZE) == is_grid)
                bind_input(&binder, i, launch->of_input[i]);
    add_conditions(&binder, is_added, true);
}
