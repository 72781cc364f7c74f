#include "check/search/trial.h"

#include <string.h>

#include "ir/code/ordinary.h"
#include "target/limits.h"

// A run that takes this many times the kernel's length is given up.
enum { MAX_PASSES = 40, MIN_TICKS = 20000 };

// Nearly all of a run is these operations. Each gets its own inlined copy of evaluate_ordinary, the fast path for
// operands that fit, with the operation and the widths as constants.
// X(op, the result's bits, the sources' bits)
#define COMMON_FORMS(X)                                                                                                \
    X(ADD, 32, 32)                                                                                                     \
    X(ADD, 64, 64)                                                                                                     \
    X(SUB, 32, 32)                                                                                                     \
    X(SUB, 64, 64)                                                                                                     \
    X(MUL, 32, 32)                                                                                                     \
    X(MUL, 64, 64)                                                                                                     \
    X(SHL, 32, 32)                                                                                                     \
    X(SHL, 64, 64)                                                                                                     \
    X(SHR, 32, 32)                                                                                                     \
    X(AND, 32, 32)                                                                                                     \
    X(OR, 32, 32)                                                                                                      \
    X(WIDEN, 64, 32)                                                                                                   \
    X(NARROW, 32, 64)                                                                                                  \
    X(COMPARE, 1, 32)                                                                                                  \
    X(COMPARE, 1, 64)                                                                                                  \
    X(AND, 1, 1)                                                                                                       \
    X(OR, 1, 1)                                                                                                        \
    X(NOT, 1, 1)

typedef enum {
    FORM_OTHER,
    FORM_PHI,
#define X(name, to, from) FORM_##name##_##from,
    COMMON_FORMS(X)
#undef X
} Form;

static bool wraps_in_trial(const Value *value)
{
    return value->wraps || (value->ambiguity && value->operation.op != OP_AND);
}

// Sources that fit are read alike whether or not they may wrap.
static bool may_take_fast_path(const Value *value)
{
    Op op = value->operation.op;
    return !wraps_in_trial(value) || op == OP_COMPARE || op == OP_SHR || op == OP_DIV || op == OP_REM ||
           (op == OP_WIDEN && !value->operation.mark);
}

// Signs are left out, since the fast path takes only what is read alike with either.
static Form form_of(const Value *value)
{
    Operation operation = value->operation;
    if (value->kind == VALUE_PHI) return FORM_PHI;
    if (!value_is(value, operation.op) || !may_take_fast_path(value) || operation.flags || operation.mark ||
        operation.natural_sources || (operation.mode && operation.op != OP_COMPARE))
        return FORM_OTHER;
#define X(name, to, from_bits)                                                                                         \
    if (operation.op == OP_##name && type_bits(operation.type) == (to) && type_bits(operation.from) == (from_bits))    \
        return FORM_##name##_##from_bits;
    COMMON_FORMS(X)
#undef X
    return FORM_OTHER;
}

static TrialStep *plan_steps(const Ssa *ssa)
{
    TrialStep *steps = ARENA_NEW(ssa->arena, TrialStep, ssa->values.count);
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (value->argument_count)
            steps[v] = (TrialStep){(uint8_t)form_of(value), value->operation.mode, value->arguments[0],
                                   .last = value->arguments[value->argument_count - 1]};
    }
    return steps;
}

void trial_create(Trial *trial, const Model *model, const Loops *loops, const Influences *influences)
{
    const Ssa *ssa = model->ssa;
    *trial = (Trial){.model = model,
                     .ssa = ssa,
                     .loops = loops,
                     .influences = influences,
                     .watched = NO_INDEX,
                     .values = ARENA_NEW(ssa->arena, Shadowed, ssa->values.count),
                     .incoming = ARENA_NEW(ssa->arena, Shadowed, ssa->values.count),
                     .steps = plan_steps(ssa),
                     .histories = ARENA_NEW(ssa->arena, ValueHistory, ssa->values.count),
                     .late_from = ARENA_NEW(ssa->arena, Wide, model->inputs.count),
                     .loop_states = ARENA_NEW(ssa->arena, LoopState, ssa->blocks.count)};
    trial_place_regions(trial);
    for (uint32_t v = 0; v < ssa->first_computed; v++) {
        const Value *value = ssa_value(ssa, v);
        if (value->kind == VALUE_INPUT) LIST_PUSH(ssa->arena, trial->input_values, v);
        if (value->kind == VALUE_CONSTANT) trial->values[v] = shadowed_constant(value->constant, value->bits);
        if (value->kind == VALUE_ADDRESS)
            trial->values[v] =
                shadowed_number(trial->region_starts[value->region] + (int64_t)value->constant, value->bits);
    }
}

static void set_inputs(Trial *trial, const Wide *thread, const Wide *block)
{
    const Wide *size = choice_block_size(trial->choice);
    Wide lane = (thread[0] + size[0] * (thread[1] + size[1] * thread[2])) & (WARP_THREADS - 1);
    for (uint32_t i = 0; i < trial->input_values.count; i++) {
        uint32_t v = trial->input_values.items[i], input = ssa_value(trial->ssa, v)->index;
        Shadowed *value = &trial->values[v];
        switch (special_family(input)) {
        case FAMILY_THREAD_INDEX: *value = shadowed_number(thread[special_axis(input)], 32); break;
        case FAMILY_BLOCK_INDEX:
            *value = shadowed_number(block[special_axis(input)], 32);
            value->flags = flag_of_block_axis(special_axis(input));
            break;
        default: *value = input == SPECIAL_LANEID ? shadowed_number(lane, 32) : trial_input(trial, input, 0); break;
        }
    }
}

static void compute(Trial *trial, uint32_t v, const Value *value)
{
    const TrialStep *step = &trial->steps[v];
    ValueHistory *history = &trial->histories[v];
    if (step->form == FORM_OTHER && may_take_fast_path(value) &&
        evaluate_ordinary(value->operation, &trial->values[step->first], &trial->values[step->last], &trial->values[v]))
        return;
    Shadowed sources[MAX_PURE_SOURCES];
    for (uint32_t i = 0; i < value->argument_count; i++) sources[i] = trial->values[value->arguments[i]];
    Shadowed result = trial->values[v] = exact_evaluate(value->operation, sources, wraps_in_trial(value), v + 1);
    if (result.cause == v + 1 && result.flags & SHADOW_WRAPPED &&
        exact_divergence(value->operation, sources, &history->divergence))
        history->diverged_at = trial->tick;
}

// Out of line, so that the common forms keep their registers.
static __attribute__((noinline)) void step_in_full(Trial *trial, uint32_t v)
{
    const Value *value = ssa_value(trial->ssa, v);
    Shadowed *values = trial->values;
    switch (value->kind) {
    case VALUE_PURE: compute(trial, v, value); break;
    case VALUE_ACCESS: trial_access(trial, v); break;
    case VALUE_LOAD: values[v] = trial_load(trial, value); break;
    case VALUE_STORE: trial_store(trial, v); break;
    case VALUE_SHUFFLE: values[v] = values[value->arguments[0]]; break;
    case VALUE_UNKNOWN: values[v] = shadowed_raw(value->constant); break;
    case VALUE_OBSERVED:
        if (values[value->arguments[1]].exact && values[value->arguments[0]].cause)
            trial_note_divergence(trial, &values[value->arguments[0]], false);
        break;
    case VALUE_ASSUME:
        trial->is_plausible &=
            values[value->arguments[0]].exact && !(values[value->arguments[0]].flags & SHADOW_POISON);
        break;
    default: break;
    }
}

static bool step_quickly(const TrialStep *step, Shadowed *values, Shadowed *result)
{
    switch ((Form)step->form) {
    case FORM_OTHER: break;
    case FORM_PHI: return true; // it got its value on the way into the block
#define X(name, to, from_bits)                                                                                         \
    case FORM_##name##_##from_bits:                                                                                    \
        return evaluate_ordinary((Operation){OP_##name, (uint8_t)type_of_width(to), (uint8_t)type_of_width(from_bits), \
                                             .mode = OP_##name == OP_COMPARE ? step->mode : 0},                        \
                                 &values[step->first], &values[step->last], result);
        COMMON_FORMS(X)
#undef X
    }
    return false;
}

// Each value takes a tick. Returns false if the run is to stop among these.
static bool run_values(Trial *trial, uint32_t first, uint32_t end)
{
    TrialStep *steps = trial->steps;
    Shadowed *values = trial->values;
    uint64_t start = trial->tick;
    uint32_t run = trial->run;
    bool stops = trial->stop_at > start && trial->stop_at <= start + (end - first);
    if (stops) end = first + (uint32_t)(trial->stop_at - start - 1);
    for (uint32_t v = first; v < end; v++) {
        if (!step_quickly(&steps[v], values, &values[v])) {
            trial->tick = start + (v - first) + 1;
            step_in_full(trial, v);
        }
        steps[v].seen_in[values[v].exact != 0] = run;
    }
    trial->tick = start + (end - first);
    if (first <= trial->watched && trial->watched < end)
        trial->watched_range = range_join(trial->watched_range, range_of_constant(values[trial->watched].exact));
    return !stops;
}

// Returns the next block, or NO_INDEX at the end.
static uint32_t leave_block(Trial *trial, uint32_t b)
{
    const Block *block = ssa_block(trial->ssa, b);
    if (block->ending == END_TRAP) {
        trial->trap = b;
        trial->is_plausible = false;
    }
    if (block->ending != END_BRANCH) return block->ending == END_JUMP ? block->successors[0] : NO_INDEX;
    const Shadowed *condition = &trial->values[block->condition];
    trial->is_plausible &= !(condition->flags & SHADOW_POISON);
    if (condition->cause) {
        trial_note_divergence(trial, condition, false);
        if (!trial->split_by) trial->split_by = condition->cause;
    }
    return block->successors[!condition->exact];
}

// `while ((i = atomicAdd(&next, 1)) < n)` ends when the counter has moved on, which in a trial it never does.
static bool takes_work_from_counter(const Ssa *ssa, uint32_t header)
{
    for (uint32_t v = ssa_block(ssa, header)->first; v < ssa->values.count; v++) {
        const Value *access = ssa_value(ssa, v);
        if (access->kind == VALUE_ACCESS && access->operation.op == OP_ATOMIC && access->words_read &&
            access->operation.mode == ATOMIC_ADD && ssa_block(ssa, access->block)->loop == header)
            return true;
    }
    return false;
}

void trial_run(Trial *trial, const Choice *choice, const Wide *thread, const Wide *block)
{
    const Ssa *ssa = trial->ssa;
    trial->choice = choice;
    trial->run++;
    trial->tick = trial->touched = trial->split_by = trial->events.count = trial->cells.count = 0;
    trial->follows_block[0] = trial->follows_block[1] = trial->follows_block[2] = 0;
    trial->is_plausible = choice_block_is_allowed(choice);
    trial->overruns_shared = trial->is_endless = false;
    trial->added = trial->added_at = 0;
    if (choice->late_data) memset(trial->late_from, 0, trial->model->inputs.count * sizeof *trial->late_from);
    trial->trap = trial->underrun = NO_INDEX;
    trial_misalign_buffers(trial);
    set_inputs(trial, thread, block);
    trial->watched_range = trial->watched < ssa->first_computed ? range_of_constant(trial->values[trial->watched].exact)
                                                                : (Range){RANGE_INFINITY, -RANGE_INFINITY};
    uint64_t max_ticks = MIN_TICKS + (uint64_t)MAX_PASSES * ssa->values.count;
    for (uint32_t b = 0, v = ssa->first_computed; b != NO_INDEX;) {
        if (!run_values(trial, v, ssa_block(ssa, b)->end)) return;
        uint32_t next = leave_block(trial, b);
        if (next != NO_INDEX && (++trial->tick > max_ticks || !trial_enter_block(trial, b, next))) {
            trial->is_endless = !takes_work_from_counter(ssa, next);
            trial->is_plausible &= !trial->is_endless;
            break;
        }
        b = next;
        if (b != NO_INDEX) v = ssa_block(ssa, b)->first;
    }
    trial->work += trial->tick + trial->input_values.count;
}
