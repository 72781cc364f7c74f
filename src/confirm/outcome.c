#include "confirm/outcome.h"

#include <inttypes.h>
#include <math.h>

#include "ir/code/floating.h"

// A GPU may fuse a product and a sum, and approximates some functions, so a float need not have the emulator's bits.
// It must still be far closer to the predicted value than to the right one.
#define FLOAT_TOLERANCE 1e-5
#define CLOSER_FACTOR 100

static bool is_predicted_value(const Effect *effect, Wide value)
{
    Type type = effect->kept_type;
    if (value == effect->actual_kept || (type != TYPE_F32 && type != TYPE_F64)) return value == effect->actual_kept;
    double seen = float_value(type, (uint64_t)value), actual = float_value(type, (uint64_t)effect->actual_kept);
    double exact = float_value(type, (uint64_t)effect->exact_kept);
    if (isnan(actual)) return isnan(seen) && !isnan(exact);
    return fabs(seen - actual) <= FLOAT_TOLERANCE * fabs(actual) &&
           fabs(seen - actual) * CLOSER_FACTOR < fabs(seen - exact);
}

// The value to report. Where playback found the wrong value in several operands, any that differs on the GPU.
static Wide seen_value(const GpuOutcome *outcome)
{
    const Effect *effect = &outcome->witness->effect;
    uint32_t positions = effect->access_bytes || !outcome->playback->has_value ? 1 : outcome->playback->value_positions;
    Wide value = 0;
    for (uint32_t i = 0; i < MOST_SEEN_VALUES; i++)
        if (positions >> i & 1 && !is_predicted_value(effect, value = playback_value(effect, outcome->seen.values[i])))
            break;
    return value;
}

static bool shows_prediction(const GpuOutcome *outcome)
{
    const Effect *effect = &outcome->witness->effect;
    const Observations *seen = &outcome->seen;
    if (outcome->playback->counter.total && !seen->counter_is_reached) return false;
    switch (effect->kind) {
    case EFFECT_SKIPPED_ACCESS:
        return !seen->did_exact &&
               (seen->finished || outcome_is_stuck(outcome) || (seen->reached_fault && outcome_has_faulted(outcome)));
    case EFFECT_MISALIGNED: return seen->did_actual && outcome->progress == GPU_MISALIGNED;
    case EFFECT_ENDLESS_LOOP: return seen->did_actual && !seen->finished && outcome->progress == GPU_RUNNING;
    case EFFECT_WRONG_VALUE: return seen->has_values && is_predicted_value(effect, seen_value(outcome));
    case EFFECT_OTHER_ADDRESS:
    case EFFECT_EXTRA_ACCESS:
    case EFFECT_WRONG_POINTER: break;
    }
    return seen->did_actual;
}

static const char *action_text(Arena *arena, const GpuOutcome *outcome, bool is_exact)
{
    const Witness *witness = outcome->witness;
    const Effect *effect = &witness->effect;
    const char *place = is_exact ? witness->exact_place : witness->actual_place;
    if (effect->kind == EFFECT_WRONG_VALUE && !effect->access_bytes) return "passed on the value";
    const char *verb = effect->kind == EFFECT_WRONG_POINTER ? "stored a pointer to" : effect->writes ? "wrote" : "read";
    return arena_format(arena, "%s %s", verb, place);
}

static const char *value_action_text(Arena *arena, const GpuOutcome *outcome)
{
    const Witness *witness = outcome->witness;
    const Effect *effect = &witness->effect;
    Wide value = seen_value(outcome);
    const char *text = witness->value_text(arena, effect, value);
    const char *action = effect->access_bytes ? arena_format(arena, "wrote %s to %s", text, witness->exact_place)
                                              : arena_format(arena, "passed on %s", text);
    if (is_predicted_value(effect, value)) return action;
    if (value == effect->exact_kept) return arena_format(arena, "%s, as it should", action);
    return arena_format(arena, "%s, and not the predicted %s", action,
                        witness->value_text(arena, effect, effect->actual_kept));
}

static const char *thread_text(Arena *arena, const GpuOutcome *outcome)
{
    const Effect *effect = &outcome->witness->effect;
    const Observations *seen = &outcome->seen;
    bool is_running = !seen->finished && outcome->progress == GPU_RUNNING;
    if (!seen->started) return "did not start";
    if (effect->kind == EFFECT_ENDLESS_LOOP && seen->finished) return "left the loop";
    if (effect->kind == EFFECT_ENDLESS_LOOP && seen->did_actual) return "stayed in the loop";
    if (seen->has_values) return value_action_text(arena, outcome);
    if (seen->did_actual && effect->kind == EFFECT_MISALIGNED && !outcome_has_faulted(outcome))
        return arena_format(arena, "%s, but the launch did not fail", action_text(arena, outcome, false));
    if (seen->did_actual) return action_text(arena, outcome, false);
    if (seen->did_exact) return arena_format(arena, "%s, as it should", action_text(arena, outcome, true));
    if (outcome_is_stuck(outcome))
        return arena_format(arena, "stayed in a loop, and never %s", action_text(arena, outcome, true));
    if (is_running && outcome->loop_seconds > outcome->seconds)
        return arena_format(
            arena, "needs about %.0f s for the %" PRIu64 " iterations of its loop, and has %u s (--confirm-timeout)",
            ceil(outcome->loop_seconds), outcome->playback->long_loop_trips, outcome->seconds);
    if (is_running) return arena_format(arena, "had shown nothing after %u s (--confirm-timeout)", outcome->seconds);
    if (effect->kind == EFFECT_ENDLESS_LOOP) return "did not stay in the loop";
    return arena_format(arena, "never %s", action_text(arena, outcome, false));
}

static const char *counter_text(Arena *arena, const GpuOutcome *outcome)
{
    static const struct Words {
        const char *verb, *past, *place, *found;
    } WORDS[] = {{"add", "added", "to", "in"}, {"subtract", "subtracted", "from", "gone from"}};
    uint64_t total = outcome->playback->counter.total;
    if (!total) return "";
    const struct Words *words = &WORDS[outcome->playback->counter.counts_down];
    if (outcome->seen.counter_is_reached)
        return arena_format(arena, "; the other threads %s the %" PRIu64 " that it found %s the counter", words->past,
                            total, words->found);
    if (outcome->progress != GPU_RUNNING)
        return arena_format(arena, "; but the other threads did not %s %" PRIu64 " %s the counter", words->verb, total,
                            words->place);
    return arena_format(arena,
                        "; the other threads had not %s %" PRIu64 " %s the counter after %u s (--confirm-timeout)",
                        words->past, total, words->place, outcome->seconds);
}

void outcome_judge(Arena *arena, const GpuOutcome *outcome, Confirmation *confirmation)
{
    const Observations *seen = &outcome->seen;
    bool has_faulted = outcome_has_faulted(outcome);
    confirmation->status = shows_prediction(outcome) ? CONFIRM_CONFIRMED : CONFIRM_NOT_CONFIRMED;
    error_set(&confirmation->reason, "the thread %s%s%s%s%s%s%s", thread_text(arena, outcome),
              has_faulted ? ", and " : "", has_faulted ? outcome->fault.message : "", counter_text(arena, outcome),
              seen->was_shielded ? "; another of its accesses would have faulted too, and was skipped" : "",
              seen->lacked_handle ? "; a witness has no tensor map, surface or texture, so its use was skipped" : "",
              confirmation->ran_alone ? "; the other blocks were cut short, since they kept it from running" : "");
}
