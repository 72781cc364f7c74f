// A counted loop is run for two trips, which show how its counters and tests move, and then for its last.
#include "check/search/trial.h"

enum { MAX_UNCOUNTED_TRIPS = 80 };

#define NEVER ((Wide)1 << 62)

// The first trip on which `start + trip * slope` is not negative.
static Wide first_not_negative(Wide start, Wide slope)
{
    return start >= 0 ? 0 : slope <= 0 ? NEVER : wide_ceiling_divide(-start, slope);
}

// Clamped, so that differences of sides cannot overflow.
static Wide side_of(const Trial *trial, const Value *comparison, unsigned side)
{
    bool is_unsigned = exact_reading(comparison->operation, side) == READ_UNSIGNED;
    Wide number = compared_number(&trial->values[comparison->arguments[side]], is_unsigned);
    return wide_min(wide_max(number, -(NEVER << 32)), NEVER << 32);
}

// The trip on which the test ends the loop, if its sides go on as they began.
static Wide ending_trip(const Trial *trial, ExitTest test, const Wide *first)
{
    const Value *comparison = ssa_value(trial->ssa, test.comparison);
    Wide slopes[] = {side_of(trial, comparison, 0) - first[0], side_of(trial, comparison, 1) - first[1]};
    Wide gap = first[0] - first[1], slope = slopes[0] - slopes[1];
    Comparison ends_if = comparison_with_result(comparison, !test.stays_if);
    if (ends_if == COMPARE_NE) return NEVER;
    if (ends_if == COMPARE_EQ) return slope && gap % slope == 0 && -gap / slope >= 0 ? -gap / slope : NEVER;
    unsigned greater = ends_if == COMPARE_LT || ends_if == COMPARE_LE;
    Wide sign = greater ? -1 : 1,
         trip = first_not_negative(sign * gap - (ends_if == COMPARE_LT || ends_if == COMPARE_GT), sign * slope);
    // As an unsigned number, a side that falls below zero is the greater.
    if (!type_is_signed(comparison->operation.from))
        trip = wide_min(trip, first_not_negative(-1 - first[greater], -slopes[greater]));
    return trip;
}

static void jump_ahead(Trial *trial, uint32_t header, uint32_t phi_count)
{
    const Loop *loop = &trial->loops->of_header[header];
    LoopState *state = &trial->loop_states[header];
    Wide last = NEVER;
    for (uint32_t i = 0; i < loop->tests.count; i++)
        last = wide_min(last, ending_trip(trial, loop->tests.items[i], &state->first_sides[2 * (size_t)i]));
    // A test at the top of the loop ends a trip that does nothing else.
    Wide distance = last - SAMPLED_TRIPS - (loop->recomputes || loop->tests_early) - loop->draining_trips;
    if (last >= NEVER || distance <= 0 || (last < MAX_UNCOUNTED_TRIPS && loop->multiplies)) return;
    for (uint32_t i = 0, first = ssa_block(trial->ssa, header)->first; i < phi_count; i++) {
        Shadowed *phi = &trial->values[first + i];
        Wide change;
        if (!(trial->loops->is_linear[first + i] || trial->loops->accumulates[first + i]) || phi->flags & SHADOW_HUGE)
            continue;
        if (__builtin_mul_overflow(phi->exact - state->before[i].exact, distance, &change) ||
            wide_abs(change) > NEVER << 40) {
            trial->is_plausible = false;
            continue;
        }
        phi->exact += change;
        phi->bits = (phi->bits + (phi->bits - state->before[i].bits) * (uint64_t)distance) &
                    low_mask(ssa_value(trial->ssa, first + i)->bits);
        if (phi->bits == ((uint64_t)phi->exact & low_mask(ssa_value(trial->ssa, first + i)->bits))) phi->cause = 0;
    }
    trial->added += wide_min(trial->added - state->added_before, NEVER) * wide_min(distance, NEVER >> 2);
    trial->added = wide_min(trial->added, NEVER);
    state->trip += (uint64_t)distance;
}

static bool start_trip(Trial *trial, uint32_t header, uint32_t phi_count, bool is_first)
{
    const Loop *loop = &trial->loops->of_header[header];
    LoopState *state = &trial->loop_states[header];
    if (!state->before) {
        state->before = ARENA_NEW(trial->ssa->arena, Shadowed, phi_count);
        state->first_sides = ARENA_NEW(trial->ssa->arena, Wide, 2 * (size_t)loop->tests.count);
    }
    if (state->run != trial->run) state->run = trial->run, state->longest = 0;
    state->trip = is_first ? 0 : state->trip + 1;
    state->trips_run = is_first ? 0 : state->trips_run + 1;
    if (state->trip == 1) {
        state->added_before = trial->added;
        for (uint32_t i = 0; i < phi_count; i++)
            state->before[i] = trial->values[ssa_block(trial->ssa, header)->first + i];
        for (uint32_t i = 0; i < 2 * loop->tests.count; i++)
            state->first_sides[i] = side_of(trial, ssa_value(trial->ssa, loop->tests.items[i / 2].comparison), i % 2);
    }
    if (state->trip == SAMPLED_TRIPS) jump_ahead(trial, header, phi_count);
    if (state->trip > state->longest) state->longest = state->trip;
    return state->trips_run < MAX_UNCOUNTED_TRIPS;
}

bool trial_enter_block(Trial *trial, uint32_t from, uint32_t to)
{
    const Ssa *ssa = trial->ssa;
    const Block *block = ssa_block(ssa, to);
    uint32_t count = 0, edge = 0;
    for (; block->first + count < block->end && ssa_value(ssa, block->first + count)->kind == VALUE_PHI; count++) {
        while (block->predecessors.items[edge] != from) edge++;
        trial->incoming[count] = trial->values[ssa_value(ssa, block->first + count)->arguments[edge]];
    }
    for (uint32_t i = 0; i < count; i++) {
        trial->values[block->first + i] = trial->incoming[i];
        trial->values[block->first + i].flags &= ~(uint32_t)(SHADOW_CONSTANT | SHADOW_WRAPPED);
    }
    return block->loop != to || start_trip(trial, to, count, from < to);
}
