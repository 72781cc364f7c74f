#include "check/prove/suggest.h"

#include <string.h>

#include "base/strings.h"
#include "check/model/plausible.h"

enum { MAX_COEFFICIENT_BITS = 24, MAX_CONDITIONS = 3, MAX_OPEN = 64 };

static bool can_be_named(const Symbolic *symbolic, uint32_t atom)
{
    uint32_t input = symbolic_input_of_atom(symbolic, atom);
    if (input == NO_INDEX) return false;
    const Input *described = model_input(symbolic->model, input);
    return input < SPECIAL_INPUTS ? special_is_size(input) : input_can_be_assumed(described);
}

// The term in the names of the source, or NULL if an input's multiple does not divide its coefficient.
static const char *summand_text(Arena *arena, const Symbolic *symbolic, Summand term)
{
    const char *text = "";
    for (Monomial rest = term.monomial; rest; rest = monomial_rest(rest)) {
        const Input *input = model_input(symbolic->model, symbolic_input_of_atom(symbolic, monomial_first(rest)));
        if (term.coefficient % input->multiple_of) return NULL;
        term.coefficient /= input->multiple_of;
        text = arena_format(arena, "%s%s%s", text, *text ? " * " : "", input->name);
    }
    return term.coefficient == 1 ? text : arena_format(arena, "%s * %s", text, wide_text(term.coefficient).text);
}

const char *suggest_assumption(Arena *arena, Symbolic *symbolic, const Obligation *obligation, Wide limit)
{
    if (!obligation || obligation->demand != NOT_TOO_LARGE || !limit) return NULL;
    Prover *prover = symbolic->prover;
    PolynomialBuffer bound;
    // That an access is within the largest buffer is a bound too, but not one to ask of the host.
    prover_enter(prover, guards_before_access(symbolic->guards, obligation->value));
    bool is_bounded = prover_bound_above(prover, obligation->subject, can_be_named, false, &bound);
    Wide scale = obligation->allowed.high / limit;
    if (!is_bounded || !scale || polynomial_constant_term(polynomial_view(&bound)) / scale > EDGE_OVERSHOOT / 2)
        return NULL;
    const char *sum = "";
    for (uint32_t i = 0; i < bound.count && bound.terms[i].monomial; i++) {
        if (bound.terms[i].coefficient < 0) continue;
        Wide coefficient = wide_ceiling_divide(bound.terms[i].coefficient, scale);
        // A huge coefficient is the limit of a type, standing in for a loaded value that has no name.
        const char *term = coefficient >> MAX_COEFFICIENT_BITS
                               ? NULL
                               : summand_text(arena, symbolic, (Summand){bound.terms[i].monomial, coefficient});
        if (!term) return NULL;
        sum = arena_format(arena, "%s%s%s", sum, *sum ? " + " : "", term);
    }
    return *sum ? arena_format(arena, "%s <= %s", sum, wide_text(limit).text) : NULL;
}

const char *suggest_for_undecided(Arena *arena, const Obligations *all)
{
    StringList conditions = {0};
    for (uint32_t i = 0, open = 0; i < all->list.count; i++) {
        const Obligation *obligation = &all->list.items[i];
        if (obligation->is_proved) continue;
        unsigned bits = wide_bit_length(obligation->allowed.high + 1) - 1;
        const char *condition = ++open > MAX_OPEN ? NULL
                                                  : suggest_assumption(arena, all->symbolic, obligation,
                                                                       bits > 32 ? INT32_MAX : (Wide)low_mask(bits));
        bool is_new = condition;
        for (uint32_t k = 0; is_new && k < conditions.count; k++) is_new = strcmp(conditions.items[k], condition) != 0;
        if (is_new) STRINGS_ADD(arena, conditions, condition);
    }
    return conditions.count && conditions.count <= MAX_CONDITIONS ? strings_join(arena, conditions, " && ") : NULL;
}
