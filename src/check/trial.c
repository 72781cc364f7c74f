#include "check/trial.h"

#include <string.h>

#include "code/ordinary.h"

// A run that takes this many times the kernel's length is given up.
enum { MAX_PASSES = 40, MIN_TICKS = 20000 };

void trial_create(Trial *trial, const Model *model, const Loops *loops, const Influences *influences)
{
    const Ssa *ssa = model->ssa;
    *trial = (Trial){.model = model,
                     .ssa = ssa,
                     .loops = loops,
                     .influences = influences,
                     .watched = NO_INDEX,
                     .values = ARENA_NEW(ssa->arena, Dual, ssa->values.count),
                     .incoming = ARENA_NEW(ssa->arena, Dual, ssa->values.count),
                     .records = ARENA_NEW(ssa->arena, Record, ssa->values.count),
                     .late_from = ARENA_NEW(ssa->arena, Wide, model->inputs.count),
                     .loop_states = ARENA_NEW(ssa->arena, LoopState, ssa->blocks.count)};
    trial_place_regions(trial);
    for (uint32_t v = 0; v < ssa->first_computed; v++) {
        const Value *value = ssa_value(ssa, v);
        if (value->kind == VALUE_INPUT) LIST_PUSH(ssa->arena, trial->input_values, v);
        if (value->kind == VALUE_CONSTANT) trial->values[v] = dual_constant(value->constant, value->bits);
        if (value->kind == VALUE_ADDRESS)
            trial->values[v] = dual_number(trial->region_starts[value->region] + (int64_t)value->constant, value->bits);
    }
}

const Event *trial_event(const Trial *trial, uint32_t site)
{
    for (uint32_t i = 0; i < trial->events.count; i++)
        if (trial->events.items[i].site == site) return &trial->events.items[i];
    return NULL;
}

void trial_note_difference(Trial *trial, const Dual *differing, bool is_address)
{
    // Once the runs have gone separate ways, nothing else can be compared.
    if (trial->split_by && trial->split_by != differing->cause) return;
    uint32_t site = differing->cause - 1;
    Record *record = &trial->records[site];
    uint64_t upper = differing->bits >> 32;
    Event event = {site, record->parting, record->parted_at,
                   is_address && differing->exact >> 40 > 0 && (upper < 16 || upper > UINT32_MAX - 16)};
    if (!record->has_event) {
        record->has_event = true;
        LIST_PUSH(trial->ssa->arena, trial->events, event);
        return;
    }
    Event *known = (Event *)trial_event(trial, site);
    event.cuts_pointer |= known->cuts_pointer;
    known->cuts_pointer = event.cuts_pointer;
    if (event.parting.overshoot > known->parting.overshoot) *known = event;
}

static void set_inputs(Trial *trial, const Wide *thread, const Wide *block)
{
    const Wide *size = &trial->choice->dials[SPECIAL_NTID_X];
    for (uint32_t i = 0; i < trial->input_values.count; i++) {
        uint32_t v = trial->input_values.items[i], input = ssa_value(trial->ssa, v)->index;
        if (input <= SPECIAL_TID_Z) {
            trial->values[v] = dual_number(thread[input], 32);
        } else if (input >= SPECIAL_CTAID_X && input <= SPECIAL_CTAID_Z) {
            trial->values[v] = dual_number(block[input - SPECIAL_CTAID_X], 32);
            trial->values[v].flags = (uint32_t)DUAL_BLOCK_X << (input - SPECIAL_CTAID_X);
        } else if (input == SPECIAL_LANEID) {
            trial->values[v] = dual_number((thread[0] + size[0] * (thread[1] + size[1] * thread[2])) & 31, 32);
        } else {
            trial->values[v] = trial_input(trial, input, 0);
        }
    }
}

static void compute(Trial *trial, uint32_t v, const Value *value, Record *record)
{
    const Dual *first = &trial->values[value->arguments[0]],
               *last = &trial->values[value->arguments[value->argument_count - 1]];
    bool wraps = value->wraps || (value->ambiguity && value->operation.op != OP_AND);
    // Sources that fit are read alike whether or not they may wrap.
    Op op = value->operation.op;
    bool only_reads =
        op == OP_COMPARE || op == OP_SHR || op == OP_DIV || op == OP_REM || (op == OP_WIDEN && !value->operation.mode);
    if ((!wraps || only_reads) && evaluate_ordinary(value->operation, first, last, &trial->values[v])) return;
    Dual sources[MAX_PURE_SOURCES];
    for (uint32_t i = 0; i < value->argument_count; i++) sources[i] = trial->values[value->arguments[i]];
    Dual result = trial->values[v] = exact_evaluate(value->operation, sources, wraps, v + 1);
    if (result.cause == v + 1 && result.flags & DUAL_WRAPPED &&
        exact_parting(value->operation, sources, &record->parting))
        record->parted_at = trial->tick;
}

static void step(Trial *trial, uint32_t v)
{
    const Value *value = ssa_value(trial->ssa, v);
    Record *record = &trial->records[v];
    Dual *values = trial->values;
    if (record->run != trial->run) record->run = trial->run, record->seen = 0, record->has_event = false;
    switch (value->kind) {
    case VALUE_PURE: compute(trial, v, value, record); break;
    case VALUE_ACCESS: trial_access(trial, v); break;
    case VALUE_LOAD: values[v] = trial_load(trial, value); break;
    case VALUE_STORE: trial_store(trial, v); break;
    case VALUE_SHUFFLE: values[v] = values[value->arguments[0]]; break;
    case VALUE_UNKNOWN: values[v] = dual_raw(value->constant); break;
    case VALUE_OBSERVED:
        if (values[value->arguments[1]].exact && values[value->arguments[0]].cause)
            trial_note_difference(trial, &values[value->arguments[0]], false);
        break;
    case VALUE_ASSUME:
        trial->is_plausible &= values[value->arguments[0]].exact && !(values[value->arguments[0]].flags & DUAL_POISON);
        break;
    default: break;
    }
    record->seen |= values[v].exact ? 2 : 1;
    if (v == trial->watched)
        trial->watched_range = range_join(trial->watched_range, range_of_constant(values[v].exact));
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
    const Dual *condition = &trial->values[block->condition];
    trial->is_plausible &= !(condition->flags & DUAL_POISON);
    if (condition->cause) {
        trial_note_difference(trial, condition, false);
        if (!trial->split_by) trial->split_by = condition->cause;
    }
    return block->successors[!condition->exact];
}

// Such a loop ends when other threads have moved the counter on, which in a trial they never do.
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
    trial->is_plausible = choice_grid_is_allowed(choice);
    trial->overruns_shared = false;
    trial->added = trial->added_at = 0;
    if (choice->late_data) memset(trial->late_from, 0, trial->model->inputs.count * sizeof *trial->late_from);
    trial->trap = trial->underrun = NO_INDEX;
    set_inputs(trial, thread, block);
    trial->watched_range = trial->watched < ssa->first_computed ? range_of_constant(trial->values[trial->watched].exact)
                                                                : (Range){RANGE_INFINITY, -RANGE_INFINITY};
    uint64_t max_ticks = MIN_TICKS + (uint64_t)MAX_PASSES * ssa->values.count;
    for (uint32_t b = 0, v = ssa->first_computed; b != NO_INDEX;) {
        for (uint32_t end = ssa_block(ssa, b)->end; v < end; v++) {
            if (++trial->tick == trial->stop_at) return;
            step(trial, v);
        }
        uint32_t next = leave_block(trial, b);
        if (next != NO_INDEX && (++trial->tick > max_ticks || !trial_enter_block(trial, b, next))) {
            trial->is_plausible &= takes_work_from_counter(ssa, next);
            break;
        }
        b = next;
        if (b != NO_INDEX) v = ssa_block(ssa, b)->first;
    }
    trial->work += trial->tick + trial->input_values.count;
}
