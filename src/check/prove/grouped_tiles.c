#include "check/prove/grouped_tiles.h"

enum { MAX_NESTED_QUOTIENTS = 3 };

typedef struct {
    Polynomial block, blocks_in_group, group_rows;
} Grouping;

// Whether the host can compute it, and so size the grid by it. A count that is loaded may well be below the grid's.
// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static bool follows_from_arguments(const Symbolic *symbolic, Polynomial a, int depth)
{
    for (uint32_t i = 0; i < a.count; i++)
        for (Monomial rest = a.terms[i].monomial; rest; rest = monomial_rest(rest)) {
            const Atom *atom = &symbolic->atoms.items[monomial_first(rest)];
            if (input_is_passed(symbolic_input_of_atom(symbolic, monomial_first(rest)))) continue;
            if (atom->kind != ATOM_QUOTIENT || !depth ||
                !follows_from_arguments(symbolic, atom->operands[0], depth - 1) ||
                !follows_from_arguments(symbolic, atom->operands[1], depth - 1))
                return false;
        }
    return true;
}

static bool is_block_index(const Symbolic *symbolic, Polynomial a)
{
    return !polynomial_is_constant(a) &&
           polynomial_equal(a, symbolic->of_input[special_on_axis(FAMILY_BLOCK_INDEX, 0)]);
}

// Matches `left` with `rows - GROUP * (block / (GROUP * columns))`.
static bool counts_rows_left(Symbolic *symbolic, Polynomial left, Polynomial group_rows, Grouping *grouping)
{
    Wide size = polynomial_constant_term(group_rows);
    for (uint32_t i = 0; polynomial_is_constant(group_rows) && size > 0 && i < left.count; i++) {
        Summand term = left.terms[i];
        if (!term.monomial || monomial_rest(term.monomial) || term.coefficient != -size) continue;
        Atom group = symbolic->atoms.items[monomial_first(term.monomial)];
        if (group.kind != ATOM_QUOTIENT || !is_block_index(symbolic, group.operands[0])) continue;
        *grouping = (Grouping){group.operands[0], group.operands[1], group_rows};
        for (uint32_t k = 0; k < group.operands[1].count; k++)
            if (group.operands[1].terms[k].coefficient % size) return false;
        Polynomial rows = symbolic_add(symbolic, left, -1, (Polynomial){&term, 1});
        return follows_from_arguments(symbolic, rows, MAX_NESTED_QUOTIENTS) &&
               follows_from_arguments(symbolic, grouping->blocks_in_group, MAX_NESTED_QUOTIENTS);
    }
    return false;
}

static bool is_height_of_group(Symbolic *symbolic, Polynomial divisor, Grouping *grouping)
{
    uint32_t number = polynomial_as_atom(divisor);
    if (number == NO_INDEX || !symbolic->atoms.items[number].is_minimum) return false;
    const Case *sides = symbolic->atoms.items[number].cases.items;
    return counts_rows_left(symbolic, sides[0].value, sides[1].value, grouping) ||
           counts_rows_left(symbolic, sides[1].value, sides[0].value, grouping);
}

// The premise is `block < rows * columns`; see "The grid just covers the work" in docs/launches.md. Since
// `block = first * columns + place`, it gives `place < (rows - first) * columns`. As a remainder, `place` is also below
// `GROUP * columns`. So `0 <= place < height * columns`, whence `height >= 1` and `place / height < columns`.
bool symbolic_bound_grouped_tiles(Symbolic *symbolic, Polynomial divisor)
{
    Grouping grouping;
    if (symbolic->launch || !is_height_of_group(symbolic, divisor, &grouping)) return false;
    Polynomial columns = symbolic_quotient(symbolic, grouping.blocks_in_group, grouping.group_rows);
    Polynomial place = symbolic_remainder(symbolic, grouping.block, grouping.blocks_in_group);
    uint32_t atoms_before = symbolic->atoms.count;
    Polynomial column = symbolic_quotient(symbolic, place, divisor);
    if (symbolic->atoms.count > atoms_before)
        symbolic_state_order(symbolic, &symbolic->atoms.items[polynomial_as_atom(column)].facts, columns, column, 1);
    return true;
}
