// Compares what two runs do to memory after they have gone different ways. Their instructions no longer line up, so
// accesses are matched by address and size, and a few may come in another order.
#include "check/replay/replay_run.h"

enum { WINDOW = 64, LOOKAHEAD_STEPS = 20000, MAX_SHARED_ACCESSES = 1024 };

typedef LIST(TracedAccess) Trace;

typedef struct {
    ReplayRun *run;
    Trace global; // those not yet matched
    Trace shared; // the first ones
    bool shared_is_cut;
} Tracer;

TracedAccess run_traced_access(const ReplayRun *run, uint32_t index)
{
    return (TracedAccess){run->thread->accesses[index], run->thread->instruction, run->entered_at_trip,
                          *run->latest_arrivals - 1, run_kept_values(run)};
}

static uint32_t buffer_of(const Launch *launch, const TracedAccess *traced)
{
    uint64_t distance;
    return traced->access.space == SPACE_GLOBAL ? replay_nearest_buffer(launch, traced->access.address, &distance)
                                                : NO_INDEX;
}

Effect replay_effect(const Launch *launch, const TracedAccess *exact, const TracedAccess *machine)
{
    EffectKind kind = !machine ? EFFECT_SKIPPED_ACCESS : !exact ? EFFECT_EXTRA_ACCESS : EFFECT_OTHER_ADDRESS;
    if (!machine) machine = exact;
    if (!exact) exact = machine;
    Effect effect = {.kind = kind,
                     .access = instruction_location(machine->instruction),
                     .writes = machine->access.writes,
                     .is_local = exact->access.space == SPACE_LOCAL,
                     .access_bytes = machine->access.bytes,
                     .buffer = buffer_of(launch, exact),
                     .entered_at_trip = exact->entered_at_trip,
                     .earlier_arrivals = machine->earlier_arrivals};
    effect.exact_offset = offset_from_buffer(launch, effect.buffer, exact->access.address);
    effect.actual_offset = offset_from_buffer(launch, effect.buffer, machine->access.address);
    // A generic address that has left the shared window is global, but is still counted from that window.
    if (effect.is_local && machine->access.space == SPACE_GLOBAL) effect.actual_offset -= LOCAL_WINDOW;
    if (exact->access.space == SPACE_SHARED && machine->access.space == SPACE_GLOBAL)
        effect.actual_offset -= SHARED_WINDOW;
    return effect;
}

static void record_step(Tracer *tracer)
{
    const ReplayRun *run = tracer->run;
    for (uint32_t i = 0; i < run->thread->access_count; i++) {
        TracedAccess traced = run_traced_access(run, i);
        if (traced.access.space == SPACE_GLOBAL) LIST_PUSH(run->arena, tracer->global, traced);
        if (traced.access.space != SPACE_SHARED) continue;
        tracer->shared_is_cut = tracer->shared.count == MAX_SHARED_ACCESSES;
        if (!tracer->shared_is_cut) LIST_PUSH(run->arena, tracer->shared, traced);
    }
}

static void trace_until(Tracer *tracer, uint32_t count)
{
    while (tracer->global.count < count && run_step(tracer->run)) record_step(tracer);
}

static void look_ahead(Tracer *tracer)
{
    uint64_t *steps = &tracer->run->block->setup.steps;
    uint64_t held_back = *steps > LOOKAHEAD_STEPS ? *steps - LOOKAHEAD_STEPS : 0;
    *steps -= held_back;
    trace_until(tracer, WINDOW);
    *steps += held_back;
}

static bool same_access(const TracedAccess *a, const TracedAccess *b)
{
    return a->access.address == b->access.address && a->access.bytes == b->access.bytes &&
           a->access.writes == b->access.writes;
}

// A difference of address that another site causes is that site's finding, and is stepped over.
static bool corresponds(const TracedAccess *exact, const TracedAccess *machine)
{
    return same_access(exact, machine) ||
           (exact->instruction == machine->instruction && exact->access.cause == CAUSE_ELSEWHERE);
}

static uint32_t find_counterpart(const TracedAccess *traced, bool is_exact, const Trace *others)
{
    for (uint32_t i = 0; i < others->count; i++)
        if (is_exact ? corresponds(traced, &others->items[i]) : corresponds(&others->items[i], traced)) return i;
    return NO_INDEX;
}

static void remove_access(Trace *trace, uint32_t index)
{
    trace->count--;
    for (uint32_t i = index; i < trace->count; i++) trace->items[i] = trace->items[i + 1];
}

// Returns true if the first access of either trace has no counterpart. Otherwise takes one pair out.
static bool heads_differ(const ReplayRun *run, Trace *exact, Trace *machine, Effect *effect)
{
    const Launch *launch = run->request->launch;
    uint32_t in_machine = exact->count ? find_counterpart(exact->items, true, machine) : NO_INDEX;
    uint32_t in_exact = machine->count ? find_counterpart(machine->items, false, exact) : NO_INDEX;
    const TracedAccess *skipped = exact->count && in_machine == NO_INDEX ? exact->items : NULL;
    const TracedAccess *extra = machine->count && in_exact == NO_INDEX ? machine->items : NULL;
    if (!skipped && !extra) {
        const TracedAccess *meant = exact->items, *made = &machine->items[in_machine];
        *effect = replay_effect(launch, meant, made);
        if (same_access(meant, made) &&
            replay_values_differ(run, &meant->kept, &made->kept, true, effect, &(uint32_t){0}))
            return true;
        remove_access(exact, 0);
        remove_access(machine, in_machine);
        return false;
    }
    if (skipped && extra && skipped->instruction != extra->instruction &&
        (skipped->access.writes != extra->access.writes || buffer_of(launch, skipped) != buffer_of(launch, extra)))
        extra = NULL;
    *effect = replay_effect(launch, skipped, extra);
    return true;
}

static bool shared_traces_differ(Tracer *exact, Tracer *machine, Effect *effect)
{
    // The end of a trace that was cut may have its counterparts in what was left out.
    uint32_t unsure = exact->shared_is_cut || machine->shared_is_cut ? WINDOW : 0;
    while (exact->shared.count > unsure || machine->shared.count > unsure)
        if (heads_differ(exact->run, &exact->shared, &machine->shared, effect)) return true;
    return false;
}

static Effect endless_loop(const ReplayRun *machine)
{
    return (Effect){.kind = EFFECT_ENDLESS_LOOP,
                    .access = instruction_location(machine->thread->instruction),
                    .buffer = NO_INDEX,
                    .entered_at_trip = machine->entered_at_trip,
                    .earlier_arrivals = *machine->latest_arrivals - 1};
}

bool replay_compare_traces(ReplayRun *exact_run, ReplayRun *machine_run, Effect *effect)
{
    Tracer exact = {.run = exact_run}, machine = {.run = machine_run};
    record_step(&exact);
    record_step(&machine);
    for (;;) {
        trace_until(&exact, 1);
        if (!exact.global.count && exact_run->status != RUN_FINISHED) return false;
        trace_until(&machine, 1);
        if (!machine.global.count && machine_run->status == RUN_ENDLESS) {
            *effect = endless_loop(machine_run);
            return true;
        }
        if (!machine.global.count && machine_run->status != RUN_FINISHED) return false;
        if (!exact.global.count && !machine.global.count) return shared_traces_differ(&exact, &machine, effect);
        if (exact.global.count && machine.global.count && !corresponds(exact.global.items, machine.global.items)) {
            look_ahead(&exact);
            look_ahead(&machine);
        }
        if (heads_differ(exact_run, &exact.global, &machine.global, effect)) return true;
    }
}
