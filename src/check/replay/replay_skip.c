// Gets a thread through a loop that is too long to run, by moving on the registers that advance steadily.
#include <string.h>

#include "check/replay/replay_run.h"

// The first trip shows no stride, since it may set up what later ones use; then three strides must agree.
// A thread lands short of the trip that was asked for. The first trip that it then runs recomputes whatever the loop
// derives from its counters, and the second makes the test that lets it into that trip.
enum { FIRST_SAMPLE = 1, LAST_SAMPLE = 4, LANDING_DISTANCE = 2 };

typedef struct {
    Wide exact, exact_stride;
    uint64_t bits, bits_stride;
    bool steady;
} Sample;

typedef struct {
    uint64_t trip;
    Sample *samples; // one for each carried register
} Visit;

typedef struct SkippedLoop {
    IndexList carried;  // registers that may carry a value from trip to trip
    Visit *visits;      // by thread
    uint64_t *arrivals; // the run's, one trip before the last sample
} SkippedLoop;

static IndexList find_carried_registers(Arena *arena, const Function *function, const Layout *layout,
                                        const Instruction *header)
{
    uint32_t at = (uint32_t)(header - function->instructions);
    IndexList carried = {0};
    for (uint32_t r = 0; r < function->register_count; r++)
        if (layout->is_reassigned[r] && function->register_bits[r] > 1 && layout->live_ranges[r].first <= at &&
            at <= layout->live_ranges[r].last)
            LIST_PUSH(arena, carried, r);
    return carried;
}

void run_prepare_skips(ReplayRun *run)
{
    const ReplayRequest *request = run->request;
    run->loops = ARENA_NEW(run->arena, SkippedLoop, request->skips.count);
    run->has_skipped = ARENA_NEW(run->arena, bool, request->skips.count);
    for (uint32_t i = 0; i < request->skips.count; i++) {
        const Function *function = program_function_of(request->program, request->skips.items[i].header);
        const Layout *layout = &run->block->setup.layouts[function - request->program->functions];
        run->loops[i].carried = find_carried_registers(run->arena, function, layout, request->skips.items[i].header);
        run->loops[i].visits = ARENA_NEW(run->arena, Visit, run->block->thread_count);
        run->loops[i].arrivals = ARENA_NEW(run->arena, uint64_t, run->instruction_count);
    }
}

static void take_samples(const SkippedLoop *loop, Visit *visit, const Thread *thread)
{
    for (uint32_t i = 0; i < loop->carried.count; i++) {
        Operand reg = {.kind = OPERAND_REGISTER, .index = loop->carried.items[i]};
        unsigned width = thread->frame->function->register_bits[reg.index];
        Shadowed value = thread_read_shadowed(thread, &reg, width);
        Sample *last = &visit->samples[i];
        Sample now = {
            .exact = value.exact, .bits = value.bits, .bits_stride = (value.bits - last->bits) & low_mask(width)};
        now.exact_stride =
            thread->frame->shadows ? (Wide)((UnsignedWide)value.exact - (UnsignedWide)last->exact) : now.bits_stride;
        now.steady = visit->trip <= FIRST_SAMPLE + 1 ||
                     (last->steady && now.exact_stride == last->exact_stride && now.bits_stride == last->bits_stride);
        *last = now;
    }
}

static void extrapolate(const SkippedLoop *loop, const Visit *visit, Thread *thread, uint64_t trips)
{
    for (uint32_t i = 0; i < loop->carried.count; i++) {
        const Sample *sample = &visit->samples[i];
        if (!sample->steady) continue;
        Operand reg = {.kind = OPERAND_REGISTER, .index = loop->carried.items[i]};
        unsigned width = thread->frame->function->register_bits[reg.index];
        Shadowed value = thread_read_shadowed(thread, &reg, width);
        Wide advance;
        if (__builtin_mul_overflow(sample->exact_stride, (Wide)trips, &advance)) value.flags |= SHADOW_HUGE;
        if (__builtin_add_overflow(value.exact, advance, &value.exact)) value.flags |= SHADOW_HUGE;
        value.bits = (value.bits + sample->bits_stride * trips) & low_mask(width);
        thread_write(thread, &reg, value);
    }
}

static bool comes_from_latch(const LoopSkip *skip, const Thread *thread)
{
    for (uint32_t i = 0; i < skip->latches.count; i++)
        if (skip->latches.items[i] == thread->instruction) return true;
    return false;
}

static bool make_samples(ReplayRun *run, const SkippedLoop *loop, Visit *visit, Thread *thread)
{
    uint64_t bytes = loop->carried.count * sizeof(Sample);
    if (bytes > run->block->setup.room) {
        thread_fault(thread, FAULT_NO_ROOM);
        return false;
    }
    run->block->setup.room -= bytes;
    visit->samples = ARENA_NEW(run->arena, Sample, loop->carried.count);
    return true;
}

static void begin_trip(ReplayRun *run, const LoopSkip *skip, SkippedLoop *loop, Thread *thread)
{
    Visit *visit = &loop->visits[thread->index];
    visit->trip = comes_from_latch(skip, thread) ? visit->trip + 1 : 0;
    if (thread == run->thread && run->settling == skip) {
        run->settling = NULL;
        run->overshot |= visit->trip == 0;
    }
    if (visit->trip < FIRST_SAMPLE || visit->trip > LAST_SAMPLE || skip->trip <= LAST_SAMPLE + LANDING_DISTANCE) return;
    if (!visit->samples && !make_samples(run, loop, visit, thread)) return;
    take_samples(loop, visit, thread);
    if (thread == run->thread && visit->trip == LAST_SAMPLE - 1)
        memcpy(loop->arrivals, run->arrivals, run->instruction_count * sizeof(uint64_t));
    if (visit->trip < LAST_SAMPLE) return;
    visit->trip = skip->trip - LANDING_DISTANCE;
    extrapolate(loop, visit, thread, visit->trip - LAST_SAMPLE);
    if (thread != run->thread) return;
    for (uint32_t i = 0; i < run->instruction_count; i++)
        run->arrivals[i] += (run->arrivals[i] - loop->arrivals[i]) * (visit->trip - LAST_SAMPLE);
    run->has_skipped[loop - run->loops] = true;
    run->entered_at_trip = skip->trip;
    if (!run->settling) run->settling = skip;
}

void run_skip_loops(void *context, Thread *thread)
{
    ReplayRun *run = context;
    for (uint32_t i = 0; i < run->request->skips.count; i++)
        if (run->request->skips.items[i].header == thread->frame->next)
            begin_trip(run, &run->request->skips.items[i], &run->loops[i], thread);
}
