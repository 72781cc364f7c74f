#include "check/prove/symbolic.h"

#include "check/model/plausible.h"

Polynomial symbolic_constant(Symbolic *symbolic, Wide constant)
{
    return polynomial_keep(symbolic->arena, (Polynomial){&(Summand){0, constant}, constant != 0});
}

Polynomial symbolic_atom(Symbolic *symbolic, Range range, bool is_uniform)
{
    Atom atom = {.block = ssa_value(symbolic->ssa, symbolic->current)->block, .is_uniform = is_uniform};
    LIST_PUSH(symbolic->arena, symbolic->atoms, atom);
    LIST_PUSH(symbolic->arena, symbolic->ranges, range);
    return polynomial_of_atom(symbolic->arena, symbolic->atoms.count - 1);
}

Polynomial symbolic_aligned_atom(Symbolic *symbolic, Range range, unsigned zeros, bool is_uniform)
{
    Polynomial atom = symbolic_atom(symbolic, range, is_uniform);
    symbolic_last_atom(symbolic)->zeros = (uint8_t)(zeros < 64 ? zeros : 64);
    return atom;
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

// An atom for a function of a and b.
static Polynomial stand_in(Symbolic *symbolic, Range range, Polynomial a, Polynomial b, unsigned zeros)
{
    return symbolic_aligned_atom(symbolic, range, zeros,
                                 symbolic_is_uniform(symbolic, a) && symbolic_is_uniform(symbolic, b));
}

Polynomial symbolic_add(Symbolic *symbolic, Polynomial a, Wide scale, Polynomial b)
{
    PolynomialBuffer sum;
    if (polynomial_combine(&sum, 1, a, (Summand){0, scale}, b))
        return polynomial_keep(symbolic->arena, polynomial_view(&sum));
    Range range =
        range_add(symbolic_range(symbolic, a), range_multiply(range_of_constant(scale), symbolic_range(symbolic, b)));
    unsigned zeros_a = symbolic_trailing_zeros(symbolic, a), zeros_b = symbolic_trailing_zeros(symbolic, b);
    return stand_in(symbolic, range, a, b, zeros_a < zeros_b ? zeros_a : zeros_b);
}

Polynomial symbolic_offset(Symbolic *symbolic, Polynomial a, Wide constant)
{
    return constant ? symbolic_add(symbolic, a, constant, POLYNOMIAL_ONE) : a;
}

Polynomial symbolic_multiply(Symbolic *symbolic, Polynomial a, Polynomial b)
{
    PolynomialBuffer product;
    if (polynomial_multiply(&product, a, b)) return polynomial_keep(symbolic->arena, polynomial_view(&product));
    return stand_in(symbolic, range_multiply(symbolic_range(symbolic, a), symbolic_range(symbolic, b)), a, b,
                    symbolic_trailing_zeros(symbolic, a) + symbolic_trailing_zeros(symbolic, b));
}

static void add_fact(Symbolic *symbolic, Facts *facts, FactKind kind, const PolynomialBuffer *a)
{
    LIST_PUSH(symbolic->arena, *facts, (Fact){polynomial_keep(symbolic->arena, polynomial_view(a)), kind, false});
}

void symbolic_state_order(Symbolic *symbolic, Facts *facts, Polynomial a, Polynomial b, Wide gap)
{
    PolynomialBuffer difference;
    if (!polynomial_combine(&difference, 1, a, (Summand){0, -1}, b) || !polynomial_add_constant(&difference, -gap))
        return;
    polynomial_reduce(&difference);
    add_fact(symbolic, facts, FACT_NOT_NEGATIVE, &difference);
}

void symbolic_state_equality(Symbolic *symbolic, Facts *facts, Polynomial a, Polynomial b, bool are_equal)
{
    PolynomialBuffer difference;
    if (polynomial_combine(&difference, 1, a, (Summand){0, -1}, b))
        add_fact(symbolic, facts, are_equal ? FACT_ZERO : FACT_NOT_ZERO, &difference);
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
        *found = polynomial_of_atom(symbolic->arena, at - 1);
        return true;
    }
    return false;
}

// A hash-consed atom changes only when its operands do, so it belongs to their last block, wherever it is first used.
static uint32_t latest_block(const Symbolic *symbolic, Polynomial a, uint32_t latest)
{
    for (uint32_t i = 0; i < a.count; i++)
        for (Monomial rest = a.terms[i].monomial; rest; rest = monomial_rest(rest))
            if (symbolic->atoms.items[monomial_first(rest)].block > latest)
                latest = symbolic->atoms.items[monomial_first(rest)].block;
    return latest;
}

static Polynomial add_hashed_atom(Symbolic *symbolic, AtomKind kind, Polynomial a, Polynomial b, Range range)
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
        Summand term = a.terms[i];
        Wide quotient =
            !term.monomial || term.coefficient % divisor == 0 ? wide_floor_divide(term.coefficient, divisor) : 0;
        if (quotient) wholes.terms[wholes.count++] = (Summand){term.monomial, quotient};
        if (quotient * divisor != term.coefficient)
            rests.terms[rests.count++] = (Summand){term.monomial, term.coefficient - quotient * divisor};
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
    quotient = add_hashed_atom(symbolic, ATOM_QUOTIENT, dividend, divisor, range);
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
    remainder = add_hashed_atom(symbolic, ATOM_REMAINDER, dividend, divisor, range);
    unsigned zeros = symbolic_trailing_zeros(symbolic, expanded);
    Facts facts = {0};
    symbolic_state_equality(symbolic, &facts, remainder, expanded, true);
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
    Polynomial quotient = polynomial_of_atom(symbolic->arena, monomial_first(a.terms[0].monomial));
    PolynomialBuffer product, restored;
    if (!polynomial_multiply(&product, quotient, atom.operands[1]) ||
        !polynomial_combine(&restored, 1, a, (Summand){0, 1}, polynomial_view(&product)) ||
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
    // A value that passes its type by less than EDGE_OVERSHOOT is let through unchanged.
    Range range = range_of_type(bits, false);
    if (bits < 64) range.high += EDGE_OVERSHOOT;
    result = add_hashed_atom(symbolic, ATOM_AS_UNSIGNED, a, width, range);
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
    Polynomial choice = symbolic_aligned_atom(symbolic, range, zeros, is_uniform);
    Atom *atom = symbolic_last_atom(symbolic);
    for (uint32_t i = 0; i < count; i++) LIST_PUSH(symbolic->arena, atom->cases, cases[i]);
    return choice;
}

// An input that is a multiple of 16 becomes `16 * atom`.
static Polynomial input_atom(Symbolic *symbolic, const Input *input, bool is_uniform)
{
    Range range = symbolic->with_edges ? input->full_range : input->range;
    if (range.low == range.high) return symbolic_constant(symbolic, range.low);
    range =
        (Range){wide_ceiling_divide(range.low, input->multiple_of), wide_floor_divide(range.high, input->multiple_of)};
    range.high = wide_max(range.low, range.high);
    Polynomial atom = symbolic_atom(symbolic, range, is_uniform);
    symbolic_last_atom(symbolic)->input = (uint32_t)(input - symbolic->model->inputs.items) + 1;
    return symbolic_scale(symbolic, atom, input->multiple_of);
}

// An index also gets the fact that it is below its size.
static void add_special_input(Symbolic *symbolic, Special special)
{
    Polynomial *of = symbolic->of_input;
    if (symbolic_is_bound(symbolic, special)) return;
    of[special] =
        input_atom(symbolic, model_input(symbolic->model, special), special_family(special) != FAMILY_THREAD_INDEX);
    if (special_is_size(special) || polynomial_is_constant(of[special])) return;
    Polynomial size = of[special_size_of(special)];
    Range *range = &symbolic->ranges.items[symbolic->atoms.count - 1];
    *range = range_meet(*range, (Range){0, symbolic_range(symbolic, size).high - 1});
    if (!polynomial_is_constant(size))
        symbolic_state_order(symbolic, &symbolic_last_atom(symbolic)->facts, size, of[special], 1);
}

// Sizes come before the indices that they bound, since a proof eliminates later atoms first.
static void add_special_inputs(Symbolic *symbolic)
{
    const Model *model = symbolic->model;
    Polynomial *of = symbolic->of_input;
    static const SpecialFamily ORDER[] = {FAMILY_BLOCK_SIZE, FAMILY_GRID_SIZE, FAMILY_BLOCK_INDEX, FAMILY_THREAD_INDEX};
    for (size_t i = 0; i < COUNT_OF(ORDER); i++)
        for (unsigned axis = 0; axis < 3; axis++) add_special_input(symbolic, special_on_axis(ORDER[i], axis));
    of[SPECIAL_LANEID] = input_atom(symbolic, model_input(model, SPECIAL_LANEID), false);
    // A block's volume is limited too, which its sides' ranges do not say if more than one is free.
    PolynomialBuffer area, volume;
    if (polynomial_multiply(&area, of[SPECIAL_NTID_X], of[SPECIAL_NTID_Y]) &&
        polynomial_multiply(&volume, polynomial_view(&area), of[SPECIAL_NTID_Z]) && volume.count &&
        monomial_rest(volume.terms[0].monomial))
        symbolic_state_order(symbolic, &symbolic->of_guard[0].facts,
                             symbolic_constant(symbolic, model->max_block_threads), polynomial_view(&volume), 0);
}

void symbolic_add_inputs(Symbolic *symbolic)
{
    const Model *model = symbolic->model;
    for (uint32_t i = SPECIAL_INPUTS; i < model->inputs.count; i++)
        if (model_input(model, i)->matters && !model_input(model, i)->is_loaded && !symbolic_is_bound(symbolic, i))
            symbolic->of_input[i] = input_atom(symbolic, model_input(model, i), true);
    add_special_inputs(symbolic);
}

Polynomial symbolic_input(Symbolic *symbolic, uint32_t input)
{
    // Only an assumption such as `row[] < n` has a loaded input as a leaf, which stands for any entry.
    const Input *described = model_input(symbolic->model, input);
    if (described->is_loaded && !symbolic->of_input[input].count)
        symbolic->of_input[input] = input_atom(symbolic, described, true);
    return symbolic->of_input[input];
}

// Tables of offsets are sorted, so of two loads a fixed distance apart the later is no smaller.
static void state_sorted(Symbolic *symbolic, uint32_t number)
{
    enum { NEIGHBOURS = 4 };
    Atom *atom = &symbolic->atoms.items[number];
    Polynomial own = polynomial_of_atom(symbolic->arena, number);
    uint32_t at = atom->next_alike;
    for (int i = 0; at && i < NEIGHBOURS; i++, at = symbolic->atoms.items[at - 1].next_alike) {
        const Atom *other = &symbolic->atoms.items[at - 1];
        PolynomialBuffer distance;
        if (other->kind != ATOM_LOADED || !polynomial_equal(other->operands[1], atom->operands[1]) ||
            !polynomial_combine(&distance, 1, atom->operands[0], (Summand){0, -1}, other->operands[0]) ||
            !distance.count || distance.terms[0].monomial)
            continue;
        Polynomial earlier = polynomial_of_atom(symbolic->arena, at - 1);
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
    value = add_hashed_atom(symbolic, ATOM_LOADED, address, number,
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
    return symbolic->of_region[region] = symbolic_scale(symbolic, start, alignment);
}

Polynomial symbolic_extreme(Symbolic *symbolic, Polynomial a, Polynomial b, bool is_min)
{
    Case cases[] = {{.value = a}, {.value = b}};
    Range range = (is_min ? range_min : range_max)(symbolic_range(symbolic, a), symbolic_range(symbolic, b));
    for (unsigned i = 0; i < 2; i++)
        symbolic_state_order(symbolic, &cases[i].facts, cases[i ^ is_min].value, cases[i ^ !is_min].value, 0);
    uint32_t atoms_before = symbolic->atoms.count;
    Polynomial chosen = symbolic_choice(symbolic, cases, 2, true);
    if (symbolic->atoms.count == atoms_before) return chosen;
    symbolic->ranges.items[atoms_before] = range;
    symbolic_last_atom(symbolic)->is_minimum = is_min;
    for (unsigned i = 0; i < 2; i++)
        symbolic_state_order(symbolic, &symbolic_last_atom(symbolic)->facts, is_min ? cases[i].value : chosen,
                             is_min ? chosen : cases[i].value, 0);
    return chosen;
}

Polynomial symbolic_merged_argument(Symbolic *symbolic, const Value *merge, unsigned argument)
{
    const Symbol *source = &symbolic->symbols[merge->arguments[argument]];
    bool is_bits = symbolic->symbols[merge - symbolic->ssa->values.items].nature == NATURE_BITS;
    if (!is_bits || source->nature != NATURE_CONSTANT || merge->bits == 64 || !polynomial_is_constant(source->value))
        return source->value;
    return symbolic_constant(symbolic, (uint64_t)polynomial_constant_term(source->value) & low_mask(merge->bits));
}

void symbolic_require(Symbolic *symbolic, unsigned argument, Polynomial operand, Range allowed, Wide slack,
                      bool keeps_sign)
{
    if (!symbolic->with_edges)
        allowed = (Range){keeps_sign ? allowed.low : allowed.low - slack + 1, allowed.high + slack - 1};
    if (!range_contains(allowed, symbolic_range(symbolic, operand)))
        LIST_PUSH(symbolic->arena, symbolic->checks, (RangeCheck){symbolic->current, argument, operand, allowed});
}
