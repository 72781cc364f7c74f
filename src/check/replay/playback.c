#include "check/replay/playback.h"

#include "check/replay/replay_run.h"
#include "ir/code/grid_barrier.h"

// A block of threads that make more steps than this takes many seconds to run.
enum { MOST_QUICK_STEPS = 1 << 21 };
// Enough to see a 16-bit counter come round, which takes up to three times its 65,536 trips.
enum { REPEATING_STEPS = 1 << 25 };

typedef struct {
    const Effect *effect;
    ReplayRun run;
    bool has_strayed; // outside the buffers, where a GPU would have ended the thread
    Playback playback;
} Follower;

Wide playback_value(const Effect *effect, uint64_t bits)
{
    unsigned width = type_bits(effect->kept_type);
    if (!width) return bits;
    bits &= low_mask(width);
    if (bits == ((uint64_t)effect->actual_kept & low_mask(width))) return effect->actual_kept;
    if (bits == ((uint64_t)effect->exact_kept & low_mask(width))) return effect->exact_kept;
    return kept_number(effect->kept_type, bits);
}

// The remainder is for a compare-and-swap, which has two values for one place.
Wide playback_access_start(const Effect *effect, uint32_t position)
{
    return effect->exact_offset - position * type_bits(effect->kept_type) / 8 % effect->access_bytes;
}

bool program_syncs_grid(const Program *program)
{
    uint64_t half;
    for (uint32_t f = 0; f < program->function_count; f++)
        for (uint32_t i = 0; i < program->functions[f].instruction_count; i++) {
            const Instruction *instruction = &program->functions[f].instructions[i];
            for (unsigned k = 0; k < instruction->source_count; k++)
                if (grid_barrier_register(&instruction->sources[k], &half)) return true;
        }
    return false;
}

bool instruction_fits_effect(const Program *program, const Instruction *instruction, const Effect *effect)
{
    if (instruction->ptx_line != effect->access.ptx_line) return false;
    Op op = instruction->operation.op;
    if (effect->kind == EFFECT_ENDLESS_LOOP) return OP_FACTS[op].role == ROLE_CONTROL;
    if (effect->kind == EFFECT_WRONG_VALUE && !effect->access_bytes)
        return !instruction->access_bytes && kept_sources(program, instruction);
    if (op == OP_COPY_ASYNC) return true;
    bool writes = op == OP_UNKNOWN ? instruction->operation.mode == ADDRESS_IS_WRITTEN : op != OP_LOAD;
    return instruction->access_bytes && instruction->access_bytes == effect->access_bytes && writes == effect->writes;
}

static const Instruction *find_instruction(const Program *program, const Effect *effect)
{
    for (uint32_t f = 0; f < program->function_count; f++)
        for (uint32_t i = 0; i < program->functions[f].instruction_count; i++)
            if (instruction_fits_effect(program, &program->functions[f].instructions[i], effect))
                return &program->functions[f].instructions[i];
    return NULL;
}

// An unsigned field may hold 2^31 as any other input does, and then no thread has to add it.
static bool is_preset(const LaunchBuffer *buffer, Wide value)
{
    for (const LaunchField *field = buffer->fields; field < buffer->fields + buffer->field_count; field++) {
        Wide highest = field->kind == SOURCE_SIGNED ? INT32_MAX : UINT32_MAX;
        if (field->bytes == sizeof(uint32_t) && field->value == value && (value > highest || value < INT32_MIN))
            return true;
    }
    return false;
}

// The counter that the thread has just stepped, if it is a preset one.
static PresetCounter counter_stepped(const ReplayRun *run)
{
    const Thread *thread = run->thread;
    const ThreadAccess *access = thread->accesses;
    if (!thread->access_count || !is_counting(thread->instruction) || access->space != SPACE_GLOBAL)
        return (PresetCounter){0};
    const Launch *launch = run->request->launch;
    uint64_t distance;
    uint32_t index = replay_nearest_buffer(launch, access->address, &distance);
    Wide value = replay_background(run->request, access->address).value.exact;
    if (index == NO_INDEX || distance || !is_preset(&launch->buffers[index], value)) return (PresetCounter){0};
    uint32_t operand = (uint32_t)run_kept_values(run).bits[0], step = value < 0 ? -operand : operand;
    return (PresetCounter){.buffer = index,
                           .offset = (int64_t)(access->address - launch->buffers[index].address),
                           .total = (uint64_t)wide_abs(value),
                           .counts_down = value < 0,
                           .has_long_steps = thread->instruction->operation.mode == ATOMIC_ADD && step > INT32_MAX};
}

static void note_straying(Follower *it)
{
    const Thread *thread = it->run.thread;
    uint64_t distance = 0;
    if (thread->access_count && thread->accesses[0].space == SPACE_GLOBAL &&
        thread->accesses[0].address < MODULE_VARIABLES)
        replay_nearest_buffer(it->run.request->launch, thread->accesses[0].address, &distance);
    it->has_strayed |= distance != 0;
}

static Wide offset_of(const Follower *it, uint64_t address)
{
    return offset_from_buffer(it->run.request->launch, it->effect->buffer, address);
}

// A generic address that has left the window of shared or local memory is global.
static bool is_at(const Follower *it, const ThreadAccess *access, Wide offset)
{
    Wide own = offset_of(it, access->address);
    if (it->effect->buffer != NO_INDEX) return access->space == SPACE_GLOBAL && own == offset;
    return own == offset ||
           (access->space == SPACE_GLOBAL && (own - SHARED_WINDOW == offset || own - LOCAL_WINDOW == offset));
}

static void note_local(Follower *it, const ThreadAccess *access)
{
    const Program *program = it->run.request->program;
    bool has_left_shared = offset_of(it, access->address) - SHARED_WINDOW == it->effect->actual_offset;
    if (it->effect->buffer != NO_INDEX || access->space == SPACE_SHARED || has_left_shared) return;
    Playback *playback = &it->playback;
    for (const ThreadFrame *frame = it->run.thread->frame; frame && !playback->local; frame = frame->caller)
        for (const Variable *variable = program->variables; variable < program->variables + program->variable_count;
             variable++) {
            uint64_t start = frame->base + variable->address;
            if (variable->space != SPACE_LOCAL || variable->function != frame->function - program->functions ||
                it->effect->exact_offset < start || it->effect->exact_offset >= start + variable->bytes)
                continue;
            playback->local = variable;
            playback->local_address = start;
        }
}

static PlaybackEnd look_at_accesses(Follower *it)
{
    const Effect *effect = it->effect;
    const Thread *thread = it->run.thread;
    for (const ThreadAccess *access = thread->accesses; access < thread->accesses + thread->access_count; access++) {
        bool is_actual = effect->kind != EFFECT_SKIPPED_ACCESS && is_at(it, access, effect->actual_offset);
        if (access->writes != effect->writes || !(is_actual || is_at(it, access, effect->exact_offset))) continue;
        note_local(it, access);
        return is_actual ? PLAYBACK_PREDICTED : PLAYBACK_EXACT;
    }
    return PLAYBACK_NEITHER;
}

static PlaybackEnd look_at_pointers(const Follower *it)
{
    KeptValues kept = run_kept_values(&it->run);
    for (uint32_t i = 0; i < kept.count; i++) {
        if (offset_of(it, kept.bits[i]) == it->effect->actual_offset) return PLAYBACK_PREDICTED;
        if (offset_of(it, kept.bits[i]) == it->effect->exact_offset) return PLAYBACK_EXACT;
    }
    return PLAYBACK_NEITHER;
}

// Among the values that go to the predicted place, those that are as predicted or as meant, or else all of them.
static uint32_t find_positions(const Follower *it, const KeptValues *kept)
{
    const Effect *effect = it->effect;
    uint32_t placed = 0, actual = 0, exact = 0;
    for (uint32_t i = 0; i < kept->count; i++) {
        if (effect->access_bytes && !is_at(it, it->run.thread->accesses, playback_access_start(effect, i))) continue;
        Wide value = playback_value(effect, kept->bits[i]);
        placed |= 1U << i;
        actual |= (uint32_t)(value == effect->actual_kept) << i;
        exact |= (uint32_t)(value == effect->exact_kept) << i;
    }
    return actual ? actual : exact ? exact : placed;
}

static PlaybackEnd look_at_values(Follower *it)
{
    KeptValues kept = run_kept_values(&it->run);
    Playback *playback = &it->playback;
    if (!(playback->value_positions = find_positions(it, &kept))) return PLAYBACK_NEITHER;
    playback->has_value = true;
    playback->value = kept.bits[__builtin_ctz(playback->value_positions)];
    Wide value = playback_value(it->effect, playback->value);
    return value == it->effect->actual_kept  ? PLAYBACK_PREDICTED
           : value == it->effect->exact_kept ? PLAYBACK_EXACT
                                             : PLAYBACK_NEITHER;
}

static PlaybackEnd look(Follower *it)
{
    switch (it->effect->kind) {
    case EFFECT_OTHER_ADDRESS:
    case EFFECT_SKIPPED_ACCESS:
    case EFFECT_EXTRA_ACCESS:
    case EFFECT_MISALIGNED: return look_at_accesses(it);
    case EFFECT_WRONG_POINTER: return look_at_pointers(it);
    case EFFECT_WRONG_VALUE: return look_at_values(it);
    case EFFECT_ENDLESS_LOOP: break;
    }
    return PLAYBACK_NEITHER;
}

static SourcePlace user_place(const ThreadFrame *frame, const Instruction *instruction)
{
    SourcePlace place = instruction->place;
    while ((!place.file || place.in_toolkit) && (frame = frame->caller)) place = frame->next[-1].place;
    return place.file && !place.in_toolkit ? place : instruction->place;
}

// The thread has come round to the same state, and nothing in its block can change what it reads.
static bool is_stuck(const ReplayRun *run)
{
    return (run->status == RUN_ENDLESS || run->status == RUN_DEADLOCK) &&
           thread_warp(run->thread)->spinning & thread_lane_bit(run->thread);
}

static PlaybackEnd follow(Follower *it)
{
    ReplayRun *run = &it->run;
    const Effect *effect = it->effect;
    for (;;) {
        const Function *function = run->thread->frame->function;
        const Instruction *instruction = run->thread->frame->next;
        if (!run_step(run)) break;
        if (!it->playback.counter.total) it->playback.counter = counter_stepped(run);
        note_straying(it);
        if (*run->latest_arrivals <= effect->earlier_arrivals ||
            !instruction_fits_effect(run->request->program, instruction, effect) ||
            run->thread->frame->function != function)
            continue;
        PlaybackEnd end = look(it);
        if (end == PLAYBACK_NEITHER && !it->playback.has_value) continue;
        it->playback.instruction = instruction;
        it->playback.place = user_place(run->thread->frame, instruction);
        return end;
    }
    if (run->status == RUN_ENDLESS && effect->kind == EFFECT_ENDLESS_LOOP) return PLAYBACK_PREDICTED;
    if (effect->kind == EFFECT_SKIPPED_ACCESS && (it->has_strayed || is_stuck(run))) return PLAYBACK_PREDICTED;
    if (run->status != RUN_FINISHED || run->overshot) return PLAYBACK_UNFINISHED;
    return effect->kind == EFFECT_SKIPPED_ACCESS ? PLAYBACK_PREDICTED
           : effect->kind == EFFECT_ENDLESS_LOOP ? PLAYBACK_EXACT
                                                 : PLAYBACK_NEITHER;
}

static void note_late_loops(Follower *it)
{
    const ReplayRun *run = &it->run;
    const Program *program = run->request->program;
    Playback *playback = &it->playback;
    for (uint32_t i = 0; i < run->request->skips.count; i++) {
        if (!run->has_skipped[i]) continue;
        const LoopSkip *skip = &run->request->skips.items[i];
        const Function *function = program_function_of(program, skip->header);
        uint64_t trips = run->arrivals[run_instruction_number(run, function, skip->header)];
        LIST_PUSH(run->arena, playback->late_trips, skip->trip);
        if (trips <= playback->long_loop_trips) continue;
        playback->long_loop = skip->header;
        playback->long_loop_trips = trips;
    }
}

static void note_endless_loop(Follower *it)
{
    const ReplayRun *run = &it->run;
    const ThreadFrame *frame = run->thread->frame;
    if (it->effect->kind != EFFECT_SKIPPED_ACCESS || it->has_strayed || !is_stuck(run)) return;
    it->playback.stays_in_loop = true;
    it->playback.long_loop = frame->next;
    it->playback.long_loop_trips = run->arrivals[run_instruction_number(run, frame->function, frame->next)];
}

// The arrivals include those of the trips that were skipped.
static bool runs_long(ReplayRun *run)
{
    while (run->status == RUN_GOING && run_step(run)) continue;
    Wide steps = 0;
    for (uint32_t i = 0; i < run->instruction_count; i++) steps += run->arrivals[i];
    return steps > MOST_QUICK_STEPS || (run->status != RUN_FINISHED && run->status != RUN_FAULTED);
}

Playback playback_follow(Arena *arena, const Program *program, const Launch *launch, const Effect *effect)
{
    const Instruction *instruction = find_instruction(program, effect);
    if (!instruction) return (Playback){.end = PLAYBACK_NO_INSTRUCTION};
    const Layout *layouts = layout_program(arena, program);
    ReplayRequest request = {.program = program, .launch = launch};
    request_long_loops(arena, &request);
    bool lacks_loops = effect->entered_at_trip && !launch->long_loop_count;
    for (;;) {
        Follower it = {
            .effect = effect,
            .playback = {.end = PLAYBACK_UNFINISHED, .instruction = instruction, .place = instruction->place}};
        if (!run_start(&it.run, arena, &request, layouts, false)) return it.playback;
        it.playback.end = follow(&it);
        if (lacks_loops && it.run.status == RUN_OUT_OF_STEPS &&
            guess_long_loop(arena, &request, layouts, effect->entered_at_trip))
            continue;
        if (it.playback.end == PLAYBACK_UNFINISHED && it.run.status == RUN_OUT_OF_STEPS &&
            effect->kind == EFFECT_SKIPPED_ACCESS) {
            it.run.block->setup.steps = REPEATING_STEPS;
            it.playback.end = follow(&it);
        }
        note_late_loops(&it);
        note_endless_loop(&it);
        it.playback.may_not_end = runs_long(&it.run);
        return it.playback;
    }
}
