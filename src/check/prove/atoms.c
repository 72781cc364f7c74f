#include "check/model/plausible.h"
#include "check/prove/symbolic.h"

Polynomial symbolic_constant(Symbolic *symbolic, Wide constant)
{
    return polynomial_constant(symbolic->arena, constant);
}

static Polynomial polynomial_of_atom(Symbolic *symbolic, uint32_t atom)
{
    return polynomial_keep(symbolic->arena, (Polynomial){&(Term){monomial_of(atom), 1}, 1});
}

Polynomial symbolic_atom(Symbolic *symbolic, Range range, bool is_uniform)
{
    Atom atom = {.block = ssa_value(symbolic->ssa, symbolic->current)->block, .is_uniform = is_uniform};
    LIST_PUSH(symbolic->arena, symbolic->atoms, atom);
    LIST_PUSH(symbolic->arena, symbolic->ranges, range);
    return polynomial_of_atom(symbolic, symbolic->atoms.count - 1);
}

bool symbolic_is_uniform(const Symbolic *symbolic, Polynomial a)
{
    for (uint32_t i = 0; i < a.count; i++)
        for (Monomial rest = a.terms[i].monomial; rest; rest = monomial_rest(rest))
            if (!symbolic->atoms.items[monomial_first(rest)].is_uniform) return false;
    return true;
}

unsigned symbolic_trailing_zeros(const Symbolic *symbolic, Polynomial a)
{
    unsigned fewest = 64;
    for (uint32_t i = 0; i < a.count; i++) {
        unsigned zeros = known_trailing_zeros(known_constant((uint64_t)a.terms[i].coefficient));
        for (Monomial rest = a.terms[i].monomial; rest; rest = monomial_rest(rest))
            zeros += symbolic->atoms.items[monomial_first(rest)].zeros;
        if (zeros < fewest) fewest = zeros;
    }
    return fewest;
}

static Polynomial stand_in(Symbolic *symbolic, Range range, Polynomial a, Polynomial b, unsigned zeros)
{
    Polynomial atom =
        symbolic_atom(symbolic, range, symbolic_is_uniform(symbolic, a) && symbolic_is_uniform(symbolic, b));
    symbolic_last_atom(symbolic)->zeros = (uint8_t)(zeros < 64 ? zeros : 64);
    return atom;
}

Polynomial symbolic_add(Symbolic *symbolic, Polynomial a, Wide scale, Polynomial b)
{
    PolynomialBuffer sum;
    if (polynomial_combine(&sum, 1, a, (Term){0, scale}, b))
        return polynomial_keep(symbolic->arena, polynomial_view(&sum));
    Range range =
        range_add(symbolic_range(symbolic, a), range_multiply(range_of_constant(scale), symbolic_range(symbolic, b)));
    unsigned zeros_a = symbolic_trailing_zeros(symbolic, a), zeros_b = symbolic_trailing_zeros(symbolic, b);
    return stand_in(symbolic, range, a, b, zeros_a < zeros_b ? zeros_a : zeros_b);
}

Polynomial symbolic_offset(Symbolic *symbolic, Polynomial a, Wide constant)
{
    return constant ? symbolic_add(symbolic, a, constant, (Polynomial){&(Term){0, 1}, 1}) : a;
}

Polynomial symbolic_multiply(Symbolic *symbolic, Polynomial a, Polynomial b)
{
    PolynomialBuffer product;
    if (polynomial_multiply(&product, a, b)) return polynomial_keep(symbolic->arena, polynomial_view(&product));
    return stand_in(symbolic, range_multiply(symbolic_range(symbolic, a), symbolic_range(symbolic, b)), a, b,
                    symbolic_trailing_zeros(symbolic, a) + symbolic_trailing_zeros(symbolic, b));
}

// A fact that is too large to write down is left out.
static void state(Symbolic *symbolic, Facts *facts, FactKind kind, Polynomial a, Polynomial b, Wide gap)
{
    PolynomialBuffer difference;
    if (!polynomial_combine(&difference, 1, a, (Term){0, -1}, b) || !polynomial_add_constant(&difference, -gap)) return;
    if (kind == FACT_NOT_NEGATIVE) polynomial_reduce(&difference);
    Fact fact = {polynomial_keep(symbolic->arena, polynomial_view(&difference)), kind, false};
    LIST_PUSH(symbolic->arena, *facts, fact);
}

void symbolic_state_order(Symbolic *symbolic, Facts *facts, Polynomial a, Polynomial b, Wide gap)
{
    state(symbolic, facts, FACT_NOT_NEGATIVE, a, b, gap);
}

static uint32_t *bucket_for(const Symbolic *symbolic, AtomKind kind, Polynomial a, Polynomial b)
{
    uint64_t hash = kind;
    // Loads of one input share a chain, since each is compared with the others.
    for (Polynomial *part = (Polynomial[]){b, kind == ATOM_LOADED ? b : a}, *end = part + 2; part < end; part++)
        for (uint32_t i = 0; i < part->count; i++)
            hash = (hash ^ (uint64_t)(part->terms[i].monomial >> 64) ^ (uint64_t)part->terms[i].coefficient) *
                       0x9e3779b97f4a7c15U +
                   (hash >> 40);
    return &symbolic->buckets[(hash >> 40) % symbolic_bucket_count(symbolic->ssa)];
}

static bool find_atom(Symbolic *symbolic, AtomKind kind, Polynomial a, Polynomial b, Polynomial *found)
{
    for (uint32_t at = *bucket_for(symbolic, kind, a, b); at; at = symbolic->atoms.items[at - 1].next_alike) {
        const Atom *atom = &symbolic->atoms.items[at - 1];
        if (atom->kind != kind || !polynomial_equal(atom->operands[0], a) || !polynomial_equal(atom->operands[1], b))
            continue;
        *found = polynomial_of_atom(symbolic, at - 1);
        return true;
    }
    return false;
}

// A shared atom changes only when its operands do, wherever it is first asked for.
static uint32_t latest_block(const Symbolic *symbolic, Polynomial a, uint32_t latest)
{
    for (uint32_t i = 0; i < a.count; i++)
        for (Monomial rest = a.terms[i].monomial; rest; rest = monomial_rest(rest))
            if (symbolic->atoms.items[monomial_first(rest)].block > latest)
                latest = symbolic->atoms.items[monomial_first(rest)].block;
    return latest;
}

static Polynomial add_shared_atom(Symbolic *symbolic, AtomKind kind, Polynomial a, Polynomial b, Range range)
{
    Polynomial made = stand_in(symbolic, range, a, b, 0);
    Atom *atom = symbolic_last_atom(symbolic);
    uint32_t *bucket = bucket_for(symbolic, kind, a, b);
    atom->kind = kind;
    atom->operands[0] = a;
    atom->operands[1] = b;
    atom->block = latest_block(symbolic, a, latest_block(symbolic, b, 0));
    atom->next_alike = *bucket;
    *bucket = symbolic->atoms.count;
    return made;
}

// Splits a into divisor * whole + rest, where no coefficient of the rest is a multiple of the divisor.
static void split_by_constant(Symbolic *symbolic, Polynomial a, Wide divisor, Polynomial *whole, Polynomial *rest)
{
    PolynomialBuffer wholes = {.count = 0}, rests = {.count = 0};
    for (uint32_t i = 0; i < a.count; i++) {
        Term term = a.terms[i];
        Wide quotient =
            !term.monomial || term.coefficient % divisor == 0 ? wide_floor_divide(term.coefficient, divisor) : 0;
        if (quotient) wholes.terms[wholes.count++] = (Term){term.monomial, quotient};
        if (quotient * divisor != term.coefficient)
            rests.terms[rests.count++] = (Term){term.monomial, term.coefficient - quotient * divisor};
    }
    *whole = polynomial_keep(symbolic->arena, polynomial_view(&wholes));
    *rest = polynomial_keep(symbolic->arena, polynomial_view(&rests));
}

// An assumption can pin a divisor to zero, and then no plausible launch needs the result.
static Wide constant_divisor(Polynomial divisor)
{
    return wide_max(polynomial_constant_term(divisor), 1);
}

static Range floor_range(Range a, Wide divisor)
{
    return (Range){a.low <= -RANGE_INFINITY ? a.low : wide_floor_divide(a.low, divisor),
                   a.high >= RANGE_INFINITY ? a.high : wide_floor_divide(a.high, divisor)};
}

static Polynomial quotient_atom(Symbolic *symbolic, Polynomial dividend, Polynomial divisor)
{
    Polynomial quotient;
    if (find_atom(symbolic, ATOM_QUOTIENT, dividend, divisor, &quotient)) return quotient;
    Range a = symbolic_range(symbolic, dividend), b = symbolic_range(symbolic, divisor);
    bool is_constant = polynomial_is_constant(divisor);
    Range range = is_constant ? floor_range(a, constant_divisor(divisor))
                              : range_divide(range_max(a, range_of_constant(0)), range_max(b, range_of_constant(1)));
    if (is_constant && range.low == range.high) return symbolic_constant(symbolic, range.low);
    quotient = add_shared_atom(symbolic, ATOM_QUOTIENT, dividend, divisor, range);
    Polynomial product = symbolic_multiply(symbolic, quotient, divisor);
    Facts facts = {0};
    symbolic_state_order(symbolic, &facts, dividend, product, 0);
    symbolic_state_order(symbolic, &facts, symbolic_add(symbolic, product, 1, divisor), dividend, 1);
    if (!is_constant) {
        symbolic_state_order(symbolic, &facts, dividend, quotient, 0);
        if (b.low < 1) symbolic_state_order(symbolic, &facts, divisor, (Polynomial){0}, 1);
    }
    symbolic->atoms.items[polynomial_as_atom(quotient)].facts = facts;
    return quotient;
}

Polynomial symbolic_quotient(Symbolic *symbolic, Polynomial dividend, Polynomial divisor)
{
    if (!polynomial_is_constant(divisor)) return quotient_atom(symbolic, dividend, divisor);
    Polynomial whole, rest;
    split_by_constant(symbolic, dividend, constant_divisor(divisor), &whole, &rest);
    return symbolic_add(symbolic, whole, 1, quotient_atom(symbolic, rest, divisor));
}

Polynomial symbolic_remainder(Symbolic *symbolic, Polynomial dividend, Polynomial divisor)
{
    Polynomial remainder, whole;
    bool is_constant = polynomial_is_constant(divisor);
    if (is_constant) split_by_constant(symbolic, dividend, constant_divisor(divisor), &whole, &dividend);
    if (find_atom(symbolic, ATOM_REMAINDER, dividend, divisor, &remainder)) return remainder;
    Polynomial quotient = quotient_atom(symbolic, dividend, divisor);
    Polynomial expanded = symbolic_add(symbolic, dividend, -1, symbolic_multiply(symbolic, quotient, divisor));
    if (polynomial_is_constant(quotient)) return expanded;
    Range a = symbolic_range(symbolic, dividend), range = {0, wide_max(symbolic_range(symbolic, divisor).high, 1)};
    if (range.high < RANGE_INFINITY) range.high--;
    if (a.low >= 0 || !is_constant) range.high = wide_min(range.high, wide_max(a.high, 0));
    remainder = add_shared_atom(symbolic, ATOM_REMAINDER, dividend, divisor, range);
    unsigned zeros = symbolic_trailing_zeros(symbolic, expanded);
    Facts facts = {0};
    state(symbolic, &facts, FACT_ZERO, remainder, expanded, 0);
    if (!is_constant) symbolic_state_order(symbolic, &facts, divisor, remainder, 1);
    symbolic_last_atom(symbolic)->zeros = (uint8_t)zeros;
    symbolic_last_atom(symbolic)->facts = facts;
    return remainder;
}

Polynomial symbolic_fold_remainder(Symbolic *symbolic, Polynomial a)
{
    if (polynomial_is_constant(a) || a.terms[0].coefficient > 0) return a;
    Atom atom = symbolic->atoms.items[monomial_first(a.terms[0].monomial)];
    if (atom.kind != ATOM_QUOTIENT) return a;
    Polynomial quotient = polynomial_of_atom(symbolic, monomial_first(a.terms[0].monomial));
    PolynomialBuffer product, restored;
    if (!polynomial_multiply(&product, quotient, atom.operands[1]) ||
        !polynomial_combine(&restored, 1, a, (Term){0, 1}, polynomial_view(&product)) ||
        !polynomial_equal(polynomial_view(&restored), atom.operands[0]))
        return a;
    return symbolic_remainder(symbolic, atom.operands[0], atom.operands[1]);
}

Polynomial symbolic_expand_remainders(Symbolic *symbolic, Polynomial a)
{
    Polynomial expanded = a;
    for (uint32_t i = 0; i < a.count && a.terms[i].monomial; i++) {
        uint32_t number = monomial_first(a.terms[i].monomial);
        Atom atom = symbolic->atoms.items[number];
        if (atom.kind != ATOM_REMAINDER) continue;
        Polynomial product =
            symbolic_multiply(symbolic, quotient_atom(symbolic, atom.operands[0], atom.operands[1]), atom.operands[1]);
        PolynomialBuffer result;
        if (polynomial_substitute(&result, expanded, number, symbolic_add(symbolic, atom.operands[0], -1, product)))
            expanded = polynomial_keep(symbolic->arena, polynomial_view(&result));
    }
    return expanded;
}

Polynomial symbolic_as_unsigned(Symbolic *symbolic, Polynomial a, unsigned bits)
{
    Polynomial width = symbolic_constant(symbolic, bits), result;
    if (find_atom(symbolic, ATOM_AS_UNSIGNED, a, width, &result)) return result;
    Case cases[] = {{.value = a}, {.value = symbolic_offset(symbolic, a, wide_power(bits))}};
    symbolic_state_order(symbolic, &cases[0].facts, a, (Polynomial){0}, 0);
    symbolic_state_order(symbolic, &cases[1].facts, (Polynomial){0}, a, 1);
    // A value that is too large for its type stays what it is.
    Range range = range_of_type(bits, false);
    if (bits < 64) range.high += EDGE_OVERSHOOT;
    result = add_shared_atom(symbolic, ATOM_AS_UNSIGNED, a, width, range);
    Atom *atom = symbolic_last_atom(symbolic);
    for (unsigned i = 0; i < 2; i++) LIST_PUSH(symbolic->arena, atom->cases, cases[i]);
    return result;
}

Polynomial symbolic_choice(Symbolic *symbolic, const Case *cases, uint32_t count, bool is_uniform)
{
    Range range = symbolic_range(symbolic, cases[0].value);
    unsigned zeros = 64;
    bool are_alike = true;
    for (uint32_t i = 0; i < count; i++) {
        are_alike &= polynomial_equal(cases[i].value, cases[0].value);
        is_uniform &= symbolic_is_uniform(symbolic, cases[i].value);
        range = range_join(range, symbolic_range(symbolic, cases[i].value));
        unsigned own = symbolic_trailing_zeros(symbolic, cases[i].value);
        if (own < zeros) zeros = own;
    }
    if (are_alike) return cases[0].value;
    Polynomial choice = symbolic_atom(symbolic, range, is_uniform);
    Atom *atom = symbolic_last_atom(symbolic);
    atom->zeros = (uint8_t)zeros;
    for (uint32_t i = 0; i < count; i++) LIST_PUSH(symbolic->arena, atom->cases, cases[i]);
    return choice;
}

// An input that is a multiple of something is that times an atom.
static Polynomial input_atom(Symbolic *symbolic, const Input *input, bool is_uniform)
{
    Range range = symbolic->with_edges ? input->full_range : input->range;
    if (range.low == range.high) return symbolic_constant(symbolic, range.low);
    range =
        (Range){wide_ceiling_divide(range.low, input->multiple_of), wide_floor_divide(range.high, input->multiple_of)};
    range.high = wide_max(range.low, range.high);
    Polynomial atom = symbolic_atom(symbolic, range, is_uniform);
    symbolic_last_atom(symbolic)->input = (uint32_t)(input - symbolic->model->inputs.items) + 1;
    return symbolic_add(symbolic, (Polynomial){0}, input->multiple_of, atom);
}

static void add_special_inputs(Symbolic *symbolic)
{
    // Sizes come before the indices that they bound, since a proof gets rid of later atoms first.
    static const uint32_t ORDER[] = {SPECIAL_NTID_X, SPECIAL_NCTAID_X, SPECIAL_CTAID_X, SPECIAL_TID_X};
    Polynomial *of = symbolic->of_input;
    for (size_t k = 0; k < COUNT_OF(ORDER); k++)
        for (uint32_t input = ORDER[k]; input < ORDER[k] + 3; input++) {
            of[input] = input_atom(symbolic, model_input(symbolic->model, input), ORDER[k] != SPECIAL_TID_X);
            bool is_index = ORDER[k] == SPECIAL_CTAID_X || ORDER[k] == SPECIAL_TID_X;
            if (is_index && !polynomial_is_constant(of[input]) && !polynomial_is_constant(of[input + 3]))
                symbolic_state_order(symbolic, &symbolic_last_atom(symbolic)->facts, of[input + 3], of[input], 1);
        }
    of[SPECIAL_LANEID] = input_atom(symbolic, model_input(symbolic->model, SPECIAL_LANEID), false);
    PolynomialBuffer area, volume;
    Facts *root = &symbolic->of_guard[0].facts;
    if (polynomial_multiply(&area, of[SPECIAL_NTID_X], of[SPECIAL_NTID_Y]) &&
        polynomial_multiply(&volume, polynomial_view(&area), of[SPECIAL_NTID_Z]) &&
        monomial_rest(volume.terms[0].monomial))
        symbolic_state_order(symbolic, root, symbolic_constant(symbolic, symbolic->model->max_block_threads),
                             polynomial_view(&volume), 0);
}

Polynomial symbolic_input(Symbolic *symbolic, uint32_t input)
{
    const Model *model = symbolic->model;
    if (!symbolic->of_input) {
        symbolic->of_input = ARENA_NEW(symbolic->arena, Polynomial, model->inputs.count);
        for (uint32_t i = SPECIAL_INPUTS; i < model->inputs.count; i++)
            if (model_input(model, i)->matters && !model_input(model, i)->is_loaded)
                symbolic->of_input[i] = input_atom(symbolic, model_input(model, i), true);
        add_special_inputs(symbolic);
    }
    // Only an assumption has a loaded input as a leaf.
    if (model_input(model, input)->is_loaded && !symbolic->of_input[input].count)
        symbolic->of_input[input] = input_atom(symbolic, model_input(model, input), true);
    return symbolic->of_input[input];
}

// Tables of offsets are sorted, so of two loads a fixed distance apart the later is no smaller.
static void state_sorted(Symbolic *symbolic, uint32_t number)
{
    enum { NEIGHBOURS = 4 };
    Atom *atom = &symbolic->atoms.items[number];
    Polynomial own = polynomial_of_atom(symbolic, number);
    uint32_t at = atom->next_alike;
    for (int i = 0; at && i < NEIGHBOURS; i++, at = symbolic->atoms.items[at - 1].next_alike) {
        const Atom *other = &symbolic->atoms.items[at - 1];
        PolynomialBuffer distance;
        if (other->kind != ATOM_LOADED || !polynomial_equal(other->operands[1], atom->operands[1]) ||
            !polynomial_combine(&distance, 1, atom->operands[0], (Term){0, -1}, other->operands[0]) ||
            !distance.count || distance.terms[0].monomial)
            continue;
        Polynomial earlier = polynomial_of_atom(symbolic, at - 1);
        bool is_later = distance.terms[0].coefficient > 0;
        symbolic_state_order(symbolic, &atom->facts, is_later ? own : earlier, is_later ? earlier : own, 0);
    }
}

Polynomial symbolic_loaded(Symbolic *symbolic, uint32_t input, Polynomial address, bool is_stable)
{
    const Input *loaded = model_input(symbolic->model, input);
    if (!is_stable || loaded->multiple_of != 1)
        return input_atom(symbolic, loaded, is_stable && symbolic_is_uniform(symbolic, address));
    Polynomial number = symbolic_constant(symbolic, input), value;
    if (find_atom(symbolic, ATOM_LOADED, address, number, &value)) return value;
    value = add_shared_atom(symbolic, ATOM_LOADED, address, number,
                            symbolic->with_edges ? loaded->full_range : loaded->range);
    symbolic_last_atom(symbolic)->input = input + 1;
    if (loaded->is_offset_table) state_sorted(symbolic, polynomial_as_atom(value));
    return value;
}

Polynomial symbolic_region(Symbolic *symbolic, uint32_t region)
{
    const Region *described = &symbolic->model->regions.items[region];
    if (symbolic->of_region[region].count || !described->variable) return symbolic->of_region[region];
    // The assembler places dynamic shared memory at a multiple of 16, whatever its declaration says.
    Wide alignment = wide_max(described->variable->alignment, described->variable->bytes ? 1 : 16);
    Wide limit = region_is_global(described->kind) ? wide_power(POINTER_BITS) : (Wide)WINDOW_BYTES;
    Polynomial start = symbolic_atom(symbolic, (Range){0, limit / alignment}, true);
    symbolic_last_atom(symbolic)->block = 0;
    return symbolic->of_region[region] = symbolic_add(symbolic, (Polynomial){0}, alignment, start);
}
