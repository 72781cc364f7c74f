#include "check/prove/evaluate.h"

#include "check/lower/lower.h"
#include "check/model/plausible.h"
#include "check/model/value_flags.h"
#include "check/prove/context.h"

enum { MAX_WIDENING_ROUNDS = 5, HUGE_FACTOR_BITS = 48 };
// The traits of a value, which become the members of its Symbol that are named alike.
enum { IS_BITS = 1, IS_NUMBER = 2, IS_RAISED = 4, IS_SATURATED = 8 };

static bool has_exact_meaning(const Value *value)
{
    static const Op OPS_WITH_MEANING[] = {OP_ADD, OP_SUB, OP_MUL,   OP_MUL_HIGH, OP_DIV,         OP_REM, OP_NEG,
                                          OP_ABS, OP_MIN, OP_MAX,   OP_AND,      OP_OR,          OP_XOR, OP_NOT,
                                          OP_SHL, OP_SHR, OP_WIDEN, OP_NARROW,   OP_FIND_HIGHEST};
    for (size_t i = 0; i < COUNT_OF(OPS_WITH_MEANING); i++)
        if (value_is(value, OPS_WITH_MEANING[i])) return true;
    return value_resizes(value) || (value->operation.op == OP_CONVERT && type_is_integer(value->operation.type));
}

// What atomic additions leave in shared memory is taken like a loaded index.
static bool is_atomic_total(const Value *value)
{
    return value->kind == VALUE_UNKNOWN && value->operation.op == OP_ATOMIC && value->operation.mode == ATOMIC_ADD &&
           type_is_integer(value->operation.type);
}

static Nature nature_in(unsigned traits)
{
    return traits & IS_NUMBER ? NATURE_NUMBER : traits & IS_BITS ? NATURE_BITS : NATURE_CONSTANT;
}

// IS_NUMBER, IS_BITS or neither, for a value that is no phi, select or shuffle.
static unsigned nature_of(const ValueFlags *traits, const Value *value)
{
    const Ssa *ssa = traits->model->ssa;
    uint64_t factor;
    if (value->kind == VALUE_CONSTANT || value->kind == VALUE_UNDEFINED) return 0;
    if (value->is_hidden_number || is_atomic_total(value)) return IS_NUMBER;
    if (value_input(value) != NO_INDEX && model_input(traits->model, value->index)->kind == SOURCE_FLOAT)
        return IS_BITS;
    if (value->kind != VALUE_PURE) return value->kind == VALUE_UNKNOWN ? IS_BITS : IS_NUMBER;
    if (!has_exact_meaning(value) || (value->wraps && exact_reading(value->operation, 0) == READ_LOW_BITS))
        return IS_BITS;
    // No plausible index passes 2^63, but a product with so large a constant nearly always does: it is a hash.
    if (value->bits == 64 && !value_raises(ssa, value) && value_is_with_constant(ssa, value, OP_MUL, &factor) &&
        wide_abs((int64_t)factor) >> HUGE_FACTOR_BITS)
        return IS_BITS;
    bool keeps_bits = value_is(value, OP_NARROW) || value_is(value, OP_XOR) || value_is(value, OP_NOT);
    for (uint32_t i = 0; keeps_bits && i < value->argument_count; i++)
        if (nature_in(traits->of_value[value->arguments[i]]) == NATURE_BITS) return IS_BITS;
    return IS_NUMBER;
}

static unsigned traits_of(const void *context, const Value *value)
{
    const ValueFlags *traits = context;
    unsigned any = 0;
    for (uint32_t i = 0; i < (value_is(value, OP_SELECT) ? 2 : value->argument_count); i++)
        any |= traits->of_value[value->arguments[i]];
    if (value_merges(value)) return value->bits == 64 ? any : any & ~(unsigned)IS_RAISED;
    bool keeps_raised =
        value->kind == VALUE_PURE && value->bits == 64 && exact_reading(value->operation, 0) == READ_LOW_BITS;
    bool saturates = value_converts_float(value) && value->operation.type == TYPE_S32 && !value->wraps;
    unsigned own = nature_of(traits, value) | (saturates ? IS_SATURATED : 0U);
    if (value_raises(traits->model->ssa, value) || (keeps_raised && any & IS_RAISED)) own |= IS_RAISED;
    return value_is(value, OP_MIN) || value_is(value, OP_MAX) ? own | (any & IS_SATURATED) : own;
}

// Unoptimised code branches for `a < b ? a : b`.
static bool chooses_extreme(const Symbolic *symbolic, const Case *cases, bool *is_min)
{
    const Guard *nodes = symbolic->guards->nodes.items, *one = &nodes[cases[0].guard], *other = &nodes[cases[1].guard];
    bool holds = one->kind == GUARD_TRUE;
    if ((!holds && one->kind != GUARD_FALSE) || other->kind != (holds ? GUARD_FALSE : GUARD_TRUE) ||
        one->subject != other->subject)
        return false;
    const Value *test = ssa_value(symbolic->ssa, one->subject);
    for (; value_is(test, OP_NOT); holds = !holds) test = ssa_argument(symbolic->ssa, test, 0);
    if (!value_is(test, OP_COMPARE) || comparison_is_equality(test->operation.mode)) return false;
    const Symbol *sides = &symbolic->symbols[test - symbolic->ssa->values.items];
    for (unsigned left = 0; left < 2; left++) {
        *is_min = (comparison_is_less(test->operation.mode) == holds) != left;
        if (polynomial_equal(cases[left].value, sides->value) && polynomial_equal(cases[!left].value, sides->right))
            return true;
    }
    return false;
}

static Polynomial merge_edges(Symbolic *symbolic, const Value *phi)
{
    const Block *block = ssa_block(symbolic->ssa, phi->block);
    Case *cases = ARENA_NEW(symbolic->arena, Case, phi->argument_count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < phi->argument_count; i++) {
        if (block->predecessors.items[i] >= phi->block || ssa_argument(symbolic->ssa, phi, i)->kind == VALUE_UNDEFINED)
            continue;
        cases[count++] = (Case){.value = symbolic_merged_argument(symbolic, phi, i),
                                .guard = guards_of_phi_argument(symbolic->guards, phi, i),
                                .above = symbolic->guards->of_block[block->dominator]};
    }
    bool is_min;
    if (count == 2 && chooses_extreme(symbolic, cases, &is_min))
        return symbolic_extreme(symbolic, cases[0].value, cases[1].value, is_min);
    return count ? symbolic_choice(symbolic, cases, count, false) : (Polynomial){0};
}

// Any entry of a constant table. The table has no type, so bytes are taken as unsigned and wider entries as signed.
static Polynomial entry_of_table(Symbolic *symbolic, const Variable *table, unsigned bytes)
{
    Range range = {0, 0};
    uint64_t ones = UINT64_C(1) << 63;
    for (uint64_t at = 0; at + bytes <= table->bytes; at += bytes) {
        uint64_t entry = 0;
        for (unsigned i = 0; i < bytes; i++) entry |= (uint64_t)table->initializer[at + i] << 8 * i;
        range = range_join(range, range_of_constant(bytes == 1 ? (Wide)entry : sign_extend(entry, 8 * bytes)));
        ones |= entry;
    }
    return symbolic_aligned_atom(symbolic, range, (unsigned)__builtin_ctzll(ones), false);
}

static Polynomial load(Symbolic *symbolic, uint32_t v)
{
    const Value *value = ssa_value(symbolic->ssa, v), *access = ssa_argument(symbolic->ssa, value, 0);
    const Region *region = model_region_of(symbolic->model, access);
    if (value->index != NO_INDEX)
        return symbolic_loaded(symbolic, value->index, symbolic_address_of(symbolic, value),
                               region && !region->is_written);
    if (region && region->kind == REGION_VARIABLE && region->variable->initializer)
        return entry_of_table(symbolic, region->variable, value->bits / 8U);
    return private_load(symbolic, v);
}

static Polynomial shuffle(Symbolic *symbolic, const Value *value)
{
    Polynomial own = symbolic->symbols[value->arguments[0]].value;
    if (symbolic_is_uniform(symbolic, own)) return own;
    Range range = symbolic_bound(symbolic, own, symbolic->guards->of_block[value->block]);
    return symbolic_aligned_atom(symbolic, range, symbolic_trailing_zeros(symbolic, own), false);
}

static Polynomial evaluate_leaf_or_memory(Symbolic *symbolic, uint32_t v)
{
    const Value *value = ssa_value(symbolic->ssa, v);
    switch (value->kind) {
    case VALUE_CONSTANT: return symbolic_constant(symbolic, sign_extend(value->constant, value->bits));
    case VALUE_INPUT: return symbolic_input(symbolic, value->index);
    case VALUE_ADDRESS:
        return symbolic_offset(symbolic, symbolic_region(symbolic, value->region), (int64_t)value->constant);
    case VALUE_LOAD: return load(symbolic, v);
    case VALUE_SHUFFLE: return shuffle(symbolic, value);
    case VALUE_UNKNOWN:
        if (is_atomic_total(value))
            return symbolic_atom(symbolic, (Range){0, range_of_type(value->bits, true).high - EDGE_MARGIN}, false);
        return symbolic_atom(symbolic, range_of_type(value->bits, value->bits == 64), false);
    default: return (Polynomial){0};
    }
}

// The reduced product of the two domains: known bits refine a new atom, and the polynomial refines the known bits.
static void finish_value(Symbolic *symbolic, uint32_t v, uint32_t atoms_before)
{
    Symbol *symbol = &symbolic->symbols[v];
    symbol->is_done = true;
    if (ssa_value(symbolic->ssa, v)->bits <= 1) return;
    uint32_t atom = polynomial_as_atom(symbol->value);
    if (atom != NO_INDEX && atom >= atoms_before && symbolic->atoms.items[atom].kind == ATOM_OPAQUE &&
        known_trailing_zeros(symbol->known) > symbolic->atoms.items[atom].zeros)
        symbolic->atoms.items[atom].zeros = (uint8_t)known_trailing_zeros(symbol->known);
    Range range = symbolic_range(symbolic, symbol->value);
    symbol->known.zeros |= low_mask(symbolic_trailing_zeros(symbolic, symbol->value));
    if (range.low >= 0) symbol->known.zeros |= ~low_mask(wide_bit_length(range.high));
    if (range.low == range.high) symbol->known = known_constant((uint64_t)range.low);
    symbol->known.ones &= ~symbol->known.zeros;
}

static void note_pointee(Symbolic *symbolic, uint32_t v)
{
    const Value *value = ssa_value(symbolic->ssa, v);
    if (value->kind == VALUE_INPUT && value->region < MANY_REGIONS)
        symbolic->of_region[value->region] = symbolic->symbols[v].value;
}

static void evaluate_block(Symbolic *symbolic, uint32_t b)
{
    const Block *block = ssa_block(symbolic->ssa, b);
    uint32_t end_of_phis = block_end_of_phis(symbolic->ssa, block);
    for (uint32_t v = block->first; v < end_of_phis; v++) {
        symbolic->current = v;
        if (ssa_value(symbolic->ssa, v)->bits > 1)
            symbolic->symbols[v].value = merge_edges(symbolic, ssa_value(symbolic->ssa, v));
    }
    if (block->loop == b) symbolic_enter_loop(symbolic, b);
    for (uint32_t phi = block->first; phi < end_of_phis; phi++) finish_value(symbolic, phi, UINT32_MAX);
    for (uint32_t v = end_of_phis; v < block->end; v++) {
        const Value *value = ssa_value(symbolic->ssa, v);
        uint32_t atoms_before = symbolic->atoms.count;
        symbolic->current = v;
        if (value->is_hidden_number)
            symbolic->symbols[v].value = symbolic_atom(
                symbolic, range_meet(range_of_type(64, true), symbolic_hidden_range(symbolic, value)), false);
        else if (value->kind == VALUE_PURE)
            symbolic_transfer(symbolic, v);
        else if (value->kind == VALUE_STORE)
            private_note_store(symbolic, v);
        else if (value->bits > 1)
            symbolic->symbols[v].value = evaluate_leaf_or_memory(symbolic, v);
        note_pointee(symbolic, v);
        finish_value(symbolic, v, atoms_before);
        symbolic_assume_of_loads(symbolic, v);
    }
}

static void evaluate_once(Symbolic *symbolic, const uint32_t *traits)
{
    const Ssa *ssa = symbolic->ssa;
    Arena *arena = symbolic->arena;
    arena_release(arena);
    *symbolic = (Symbolic){arena,
                           symbolic->model,
                           ssa,
                           symbolic->guards,
                           symbolic->loops,
                           symbolic->with_edges,
                           symbolic->launch,
                           .invariants = symbolic->invariants,
                           .symbols = ARENA_NEW(arena, Symbol, ssa->values.count),
                           .buckets = ARENA_NEW(arena, uint32_t, symbolic_bucket_count(ssa)),
                           .of_input = ARENA_NEW(arena, Polynomial, symbolic->model->inputs.count),
                           .of_region = ARENA_NEW(arena, Polynomial, symbolic->model->regions.count),
                           .trip_of_header = ARENA_NEW(arena, uint32_t, ssa->blocks.count),

                           .of_guard = ARENA_NEW(arena, GuardFacts, symbolic->guards->nodes.count)};
    symbolic->prover = prover_create(symbolic);
    if (!ssa->values.count) return;
    for (uint32_t v = 0; v < ssa->values.count; v++)
        symbolic->symbols[v] = (Symbol){.nature = (uint8_t)nature_in(traits[v]),
                                        .is_raised = traits[v] & IS_RAISED,
                                        .is_saturated = traits[v] & IS_SATURATED};
    if (symbolic->launch) symbolic_bind_launch(symbolic);
    symbolic_add_inputs(symbolic);
    for (uint32_t b = 0; b < ssa->blocks.count; b++) evaluate_block(symbolic, b);
    for (uint32_t b = 0; b < ssa->blocks.count; b++)
        if (ssa_block(ssa, b)->loop == b) symbolic_finish_loop(symbolic, b);
}

static Invariant check_phi(Symbolic *symbolic, const Value *phi, Invariant invariant)
{
    for (uint32_t i = 0; i < phi->argument_count; i++) {
        uint32_t edge = guards_of_phi_argument(symbolic->guards, phi, i);
        invariant_widen(&invariant,
                        invariant_of(symbolic, symbolic_merged_argument(symbolic, phi, i), edge, invariant.range),
                        phi->bits);
    }
    return invariant;
}

// Widens each invariant that does not hold, and with `is_last_round` widens all to any value. Returns whether all held.
static bool check_invariants(Symbolic *symbolic, bool is_last_round)
{
    bool all_hold = true;
    // The writes that evaluation listed were bounded before the loops had all their facts.
    symbolic->writes = NULL;
    for (uint32_t v = 0; v < symbolic->ssa->values.count; v++) {
        const Value *value = ssa_value(symbolic->ssa, v);
        Invariant *invariant = &symbolic->invariants[v];
        const Value *broadcast = symbolic->symbols[v].broadcast;
        if (!invariant->is_set && !broadcast) continue;
        symbolic->current = v;
        if (broadcast && private_reads_only(symbolic, value, broadcast)) continue;
        if (broadcast) {
            invariant_assume(symbolic, v, (Polynomial){0});
            all_hold = false;
        }
        Invariant checked = value->kind == VALUE_PHI ? check_phi(symbolic, value, *invariant)
                                                     : private_check_load(symbolic, value, *invariant);
        all_hold &= range_contains(invariant->range, checked.range) && checked.zeros == invariant->zeros;
        *invariant = checked;
    }
    for (uint32_t v = 0; is_last_round && !all_hold && v < symbolic->ssa->values.count; v++)
        if (symbolic->invariants[v].is_set) symbolic->invariants[v] = (Invariant){RANGE_ALL, 0, true};
    return all_hold;
}

void symbolic_evaluate(Symbolic *symbolic)
{
    symbolic->invariants = ARENA_NEW(symbolic->ssa->arena, Invariant, symbolic->ssa->values.count);
    ValueFlags traits = value_flags_create(symbolic->model);
    value_flags_forward(&traits, traits_of, &traits, 0);
    int round = 0;
    do evaluate_once(symbolic, traits.of_value);
    while (!check_invariants(symbolic, ++round >= MAX_WIDENING_ROUNDS));
}
