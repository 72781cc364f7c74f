#include "check/prove/cover.h"

#include "check/prove/facts.h"
#include "check/prove/prover.h"

enum { MAX_ALTERNATIVES = 24 };

static bool is_uniform(const Symbolic *symbolic, uint32_t atom)
{
    return symbolic->atoms.items[atom].is_uniform;
}

// Inputs alone: other uniform atoms may be made from the block's index.
static bool is_input(const Symbolic *symbolic, uint32_t atom)
{
    return symbolic_input_of_atom(symbolic, atom) != NO_INDEX && is_uniform(symbolic, atom);
}

// Some thread of the block satisfies the fact. Eliminating what differs between threads gives one that holds for all.
// For the last block, blockIdx is then replaced by `gridDim - 1`.
static void state_for_block(Symbolic *symbolic, Polynomial fact, CoverKind kind, Facts *facts)
{
    Prover *prover = symbolic->prover;
    PolynomialBuffer weaker, last;
    prover_enter(prover, 0);
    bool is_known = prover_bound_above(prover, fact, kind == COVER_OWN_BLOCK ? is_uniform : is_input, true, &weaker);
    for (uint32_t axis = 0; is_known && kind == COVER_LAST_BLOCK && axis < 3; axis++) {
        uint32_t index = polynomial_as_atom(symbolic->of_input[special_on_axis(FAMILY_BLOCK_INDEX, axis)]);
        if (index == NO_INDEX) continue;
        is_known = polynomial_substitute(
            &last, polynomial_view(&weaker), index,
            symbolic_offset(symbolic, symbolic->of_input[special_on_axis(FAMILY_GRID_SIZE, axis)], -1));
        weaker = last;
    }
    if (is_known && symbolic_range(symbolic, polynomial_view(&weaker)).low < 0)
        symbolic_state_order(symbolic, facts, polynomial_view(&weaker), (Polynomial){0}, 0);
}

// Only a test such as `blockIdx.x * 256 < n` bounds the grid. One without blockIdx may fail in every block, and one of
// equality picks a thread out of a grid of any size.
static void state_tests_of_block(Symbolic *symbolic, const Influences *influences, const Guard *guard, Facts *facts)
{
    ImpliedComparisons implied = symbolic_implied_comparisons(symbolic, guard->subject, guard->kind == GUARD_TRUE);
    FOR_EACH (test, implied) {
        const Value *comparison = ssa_value(symbolic->ssa, test->predicate);
        if (value_is(comparison, OP_COMPARE) && !comparison_is_equality(comparison->operation.mode) &&
            influences->of_value[test->predicate].block_axes)
            symbolic_comparison_facts(symbolic, facts, comparison, &symbolic->symbols[test->predicate], test->holds);
    }
}

// Whether a loop's exit tests depend on blockIdx. Otherwise its facts say nothing of the grid either.
static bool loop_follows_block(const Symbolic *symbolic, const Influences *influences, uint32_t header)
{
    const Ssa *ssa = symbolic->ssa;
    const Guard *nodes = symbolic->guards->nodes.items;
    for (uint32_t at = guards_of_latches(symbolic->guards, header); at > symbolic->guards->of_block[header];
         at = nodes[at].parent)
        if (guard_is_test(&nodes[at]) && ssa_in_loop(ssa, ssa_value(ssa, nodes[at].subject)->block, header) &&
            influences->of_value[nodes[at].subject].block_axes)
            return true;
    return false;
}

// The facts of a guard as they bear on a whole block, found once for each guard.
static const Facts *block_facts(Symbolic *symbolic, const Influences *influences, uint32_t guard, CoverKind kind)
{
    GuardFacts *known = &symbolic->of_guard[guard];
    if (known->for_blocks) return &known->for_blocks[kind];
    const Guard *node = &symbolic->guards->nodes.items[guard];
    Facts own = {0}, *found = ARENA_NEW(symbolic->arena, Facts, COVER_KINDS);
    if (guard_is_test(node))
        state_tests_of_block(symbolic, influences, node, &own);
    else if (node->kind != GUARD_LOOP || loop_follows_block(symbolic, influences, node->subject))
        own = *symbolic_guard_facts(symbolic, guard);
    FOR_EACH (fact, own)
        for (CoverKind k = 0; fact->kind != FACT_NOT_ZERO && !fact->is_implausible && k < COVER_KINDS; k++)
            state_for_block(symbolic, fact->polynomial, k, &found[k]);
    known->for_blocks = found;
    return &found[kind];
}

static bool implies_fact(Fact strong, Fact weak)
{
    return polynomial_constant_term(strong.polynomial) <= polynomial_constant_term(weak.polynomial) &&
           polynomial_differs_by_constant(strong.polynomial, weak.polynomial);
}

static bool implies(const Facts *strong, const Facts *weak)
{
    for (uint32_t i = 0; i < weak->count; i++) {
        uint32_t k = 0;
        while (k < strong->count && !implies_fact(strong->items[k], weak->items[i])) k++;
        if (k == strong->count) return false;
    }
    return true;
}

static void add_alternative(Symbolic *symbolic, Alternatives *all, Facts facts)
{
    for (uint32_t i = 0; i < all->count; i++) {
        if (implies(&facts, &all->items[i])) return;
        if (implies(&all->items[i], &facts)) all->items[i--] = all->items[--all->count];
    }
    LIST_PUSH(symbolic->arena, *all, facts);
}

// One alternative for each access to these buffers: the facts of its guards.
static Alternatives find_alternatives(Symbolic *symbolic, const Influences *influences, BufferSet buffers,
                                      CoverKind kind, bool with_sizes)
{
    const Ssa *ssa = symbolic->ssa;
    Alternatives all = {0};
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) {
        const Value *access = ssa_value(ssa, v);
        uint32_t buffer =
            access->kind == VALUE_ACCESS ? influences_buffer_of(influences, symbolic->model, access) : NO_INDEX;
        // An access with no known buffer may be to any.
        if (buffer == NO_INDEX || !(buffer == OTHER_BUFFER || buffers >> OTHER_BUFFER || buffers >> buffer & 1))
            continue;
        Facts facts = {0};
        const Guard *nodes = symbolic->guards->nodes.items;
        uint32_t made = guards_at_uses(symbolic->guards, v);
        for (uint32_t at = with_sizes ? made : nodes[made].parent; at; at = nodes[at].parent) {
            const Facts *own = block_facts(symbolic, influences, at, kind);
            for (uint32_t i = 0; i < own->count; i++) LIST_PUSH(symbolic->arena, facts, own->items[i]);
        }
        add_alternative(symbolic, &all, facts);
        if (!facts.count || all.count > MAX_ALTERNATIVES) return (Alternatives){0};
    }
    return all;
}

Cover cover_find(Symbolic *symbolic, const Influences *influences, BufferSet buffers)
{
    Cover cover = {.buffers = buffers};
    // That an access fits its buffer bounds a 32-bit index only if buffers are under 2^32 elements of 16 bytes.
    bool with_sizes = symbolic->model->max_buffer >> 36 == 0;
    for (CoverKind kind = 0; buffers && kind < COVER_KINDS; kind++)
        cover.of_kind[kind] = find_alternatives(symbolic, influences, buffers, kind, with_sizes);
    return cover;
}
