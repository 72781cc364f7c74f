// Bounds what a launch adds to an atomic counter. Each addition gets a distinct number, from the thread that makes it
// and the trip of its loop, so there are no more additions than the largest number that can pass their guard.
#include "check/prove/obligations.h"
#include "target/limits.h"

static const Wide THRESHOLDS[] = {1, 2, 4, 8, 16, WARP_THREADS, 256, MAX_BLOCK_THREADS, 65536};

// The least threshold that the prover can show under its guard; 0 if there is none.
static Wide threshold_above(Symbolic *symbolic, Polynomial a)
{
    Wide high = symbolic_range(symbolic, a).high;
    for (size_t i = 0; i < COUNT_OF(THRESHOLDS) && THRESHOLDS[i] < high; i++)
        if (prover_shows_within(symbolic->prover, a, (Range){-RANGE_INFINITY, THRESHOLDS[i]}, EFFORT_QUICK))
            return THRESHOLDS[i];
    return high <= UINT32_MAX ? wide_max(high, 1) : 0;
}

// A mixed-radix number, with a digit for each index of the thread and for one loop.
typedef struct {
    Polynomial number, count; // of this addition, and of the numbers that there are
} Numbering;

static void add_digit(Symbolic *symbolic, Numbering *numbering, Polynomial digit, Polynomial base)
{
    numbering->number =
        symbolic_add(symbolic, numbering->number, 1, symbolic_multiply(symbolic, digit, numbering->count));
    numbering->count = symbolic_multiply(symbolic, numbering->count, base);
}

// Along an axis where only a block's first thread adds, its threads need no numbers.
static Numbering number_threads(Symbolic *symbolic, bool is_for_block, bool counts_each)
{
    const Polynomial *of = symbolic->of_input;
    Numbering numbering = {.count = symbolic_constant(symbolic, 1)};
    for (unsigned axis = 0; axis < 3; axis++) {
        Special thread = special_on_axis(FAMILY_THREAD_INDEX, axis), block = special_on_axis(FAMILY_BLOCK_INDEX, axis);
        if (counts_each ||
            !prover_shows_within(symbolic->prover, of[thread], (Range){-RANGE_INFINITY, 0}, EFFORT_QUICK))
            add_digit(symbolic, &numbering, of[thread], of[special_size_of(thread)]);
        if (!is_for_block) add_digit(symbolic, &numbering, of[block], of[special_size_of(block)]);
    }
    return numbering;
}

// A warp's first lane that adds the count of a ballot adds no more than 1 for each thread.
static bool adds_for_warp(Symbolic *symbolic, const Value *addend)
{
    const Polynomial *of = symbolic->of_input;
    return value_is(ssa_unresized(symbolic->ssa, addend), OP_COUNT_ONES) &&
           (prover_shows_within(symbolic->prover, of[SPECIAL_LANEID], (Range){0, 0}, EFFORT_QUICK) ||
            prover_shows_multiple(symbolic->prover, of[SPECIAL_TID_X], WARP_THREADS, EFFORT_QUICK));
}

// Another thread may add more than the last one does, unless the addend is the same for all.
static Polynomial largest_addend(Symbolic *symbolic, const Value *counter)
{
    Polynomial addend = symbolic->symbols[counter->arguments[1]].value;
    // A counter that counts down has as far to go.
    if (symbolic_range(symbolic, addend).high <= 0) addend = symbolic_scale(symbolic, addend, -1);
    bool is_fixed = true;
    for (uint32_t i = 0; i < addend.count; i++)
        for (Monomial rest = addend.terms[i].monomial; rest; rest = monomial_rest(rest)) {
            uint32_t input = symbolic_input_of_atom(symbolic, monomial_first(rest));
            is_fixed &= input_is_passed(input) || special_is_size(input);
        }
    if (is_fixed) return addend;
    if (adds_for_warp(symbolic, ssa_argument(symbolic->ssa, counter, 1))) return symbolic_constant(symbolic, 1);
    Wide most = threshold_above(symbolic, addend);
    return symbolic_constant(symbolic, most ? most : UINT32_MAX);
}

Polynomial symbolic_counter_total(Symbolic *symbolic, uint32_t counter, bool is_work_queue)
{
    const Ssa *ssa = symbolic->ssa;
    const Value *value = ssa_value(ssa, counter);
    symbolic->current = counter;
    prover_enter(symbolic->prover, guards_at_uses(symbolic->guards, value->arguments[0]));
    Polynomial most = largest_addend(symbolic, value);
    if (is_work_queue) return most;
    Numbering numbering =
        number_threads(symbolic, model_access_kind(symbolic->model, ssa_argument(ssa, value, 0)) == REGION_SHARED,
                       adds_for_warp(symbolic, ssa_argument(ssa, value, 1)));
    unsigned long_loops = 0;
    for (uint32_t loop = ssa_block(ssa, value->block)->loop; loop != NO_INDEX;
         loop = ssa_block(ssa, loop)->outer_loop) {
        uint32_t atom = symbolic->trip_of_header[loop];
        if (atom == NO_INDEX) return symbolic_atom(symbolic, (Range){0, RANGE_INFINITY}, false);
        Polynomial trip = polynomial_of_atom(symbolic->arena, atom);
        Wide trips = threshold_above(symbolic, symbolic_offset(symbolic, trip, 1));
        if (trips)
            most = symbolic_multiply(symbolic, most, symbolic_constant(symbolic, trips));
        else if (long_loops++)
            return symbolic_atom(symbolic, (Range){0, RANGE_INFINITY}, false);
        else
            add_digit(symbolic, &numbering, trip, numbering.count);
    }
    return symbolic_multiply(symbolic, symbolic_offset(symbolic, numbering.number, 1), most);
}
