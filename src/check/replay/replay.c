// Steps the two runs together for as long as they keep to one path, and stops at the first difference that the site
// causes. If the site sends them different ways, replay_trace.c takes over.
#include "check/replay/replay.h"

#include <string.h>

#include "check/replay/replay_run.h"

// How far the exact run goes on after the difference, to see whether an assertion rules the launch out.
enum { ASSERTION_STEPS = 20000 };
// How far a wrong float is followed to a store. It is a fault where it is made, but the store says more.
enum { FOLLOWING_STEPS = 50000 };

// A stored value this close to a buffer is a pointer into it, though nothing may have been accessed there.
#define POINTER_REACH (UINT64_C(1) << 40)

typedef enum {
    STEP_ALIKE,
    STEP_DIFFERS,  // in an address or a stored value
    STEP_MISFITS,  // the site stores or hands on a number that its type cannot hold
    STEP_CONVERTS, // a wrong number becomes a float
    STEP_SPLITS,   // the runs take different branches, or only one makes an access
} StepOutcome;

typedef struct {
    ReplayRun exact, machine;
    uint32_t cause; // of the difference, or of the runs taking different branches
} Pair;

// The cause of a wrong guard, branch index, callee or copy size in the thread's next instruction, or 0.
static uint32_t steering_cause(const Thread *thread)
{
    const Instruction *next = thread->frame->next;
    uint32_t cause = next->guard == NO_INDEX ? 0 : frame_shadow(thread->frame, next->guard)->cause;
    if (cause) return cause;
    switch (next->operation.op) {
    case OP_BRANCH_TABLE:
    case OP_CALL: return thread_cause(thread, &next->sources[0]);
    case OP_COPY_ASYNC: return thread_cause(thread, &next->sources[2]);
    default: return 0;
    }
}

static bool has_exited(const Thread *thread)
{
    return !(thread_warp(thread)->live & thread_lane_bit(thread));
}

static bool on_one_path(const Thread *a, const Thread *b)
{
    return a->frame->next == b->frame->next && has_exited(a) == has_exited(b);
}

static bool accesses_line_up(const Thread *a, const Thread *b)
{
    return a->access_count == b->access_count && (!a->access_count || a->accesses[0].bytes == b->accesses[0].bytes);
}

static bool addresses_differ(Pair *pair, Effect *effect)
{
    for (uint32_t i = 0; i < pair->exact.thread->access_count; i++) {
        const ThreadAccess *exact = &pair->exact.thread->accesses[i], *machine = &pair->machine.thread->accesses[i];
        if (!cause_is_site(exact->cause)) continue;
        if (exact->address == machine->address && exact->space == machine->space) continue;
        TracedAccess meant = run_traced_access(&pair->exact, i), made = run_traced_access(&pair->machine, i);
        *effect = replay_effect(pair->exact.request->launch, &meant, &made);
        pair->cause = exact->cause;
        return true;
    }
    return false;
}

static bool stored_pointers_differ(Pair *pair, Effect *effect)
{
    const Thread *thread = pair->exact.thread;
    const Instruction *store = thread->instruction;
    const Launch *launch = pair->exact.request->launch;
    if (store->operation.op != OP_STORE || type_bits(store->operation.type) != 64) return false;
    for (unsigned i = 1; thread->accesses[0].space == SPACE_GLOBAL && i < store->source_count; i++) {
        pair->cause = thread_cause(thread, &store->sources[i]);
        if (!cause_is_site(pair->cause)) continue;
        TracedAccess meant = run_traced_access(&pair->exact, 0), made = meant;
        meant.access.address = thread_read(thread, &store->sources[i]);
        made.access.address = thread_read(pair->machine.thread, &store->sources[i]);
        uint64_t distance;
        replay_nearest_buffer(launch, meant.access.address, &distance);
        if (distance > POINTER_REACH || meant.access.address == made.access.address) continue;
        *effect = replay_effect(launch, &meant, &made);
        effect->kind = EFFECT_WRONG_POINTER;
        return true;
    }
    return false;
}

// Where the instruction that the runs have just made together keeps its values.
static Effect place_of_values(const Pair *pair)
{
    const ReplayRun *run = &pair->exact;
    TracedAccess traced = run_traced_access(run, 0);
    if (!run->thread->access_count) traced.access = (ThreadAccess){.space = SPACE_SHARED};
    return replay_effect(run->request->launch, &traced, &traced);
}

// A number that becomes a float is left to replay_converts_wrong_number.
static bool values_differ(Pair *pair, Effect *effect)
{
    const Instruction *instruction = pair->exact.thread->instruction;
    if (OP_FACTS[instruction->operation.op].role == ROLE_PURE || !pair->exact.divergences.count) return false;
    KeptValues meant = run_kept_values(&pair->exact);
    if (!meant.count) return false;
    KeptValues made = run_kept_values(&pair->machine);
    *effect = place_of_values(pair);
    return replay_values_differ(&pair->exact, &meant, &made, false, effect, &pair->cause);
}

static Effect placed_misfit(const Pair *pair, const Effect *misfit)
{
    Effect effect = place_of_values(pair);
    effect.kind = EFFECT_WRONG_VALUE;
    effect.kept_type = misfit->kept_type;
    effect.exact = misfit->exact, effect.exact_kept = misfit->exact_kept;
    effect.actual = misfit->actual, effect.actual_kept = misfit->actual_kept;
    effect.actual_offset = effect.exact_offset += effect.access_bytes ? misfit->exact_offset % effect.access_bytes : 0;
    return effect;
}

// Returns false if the runs cannot go on, or go different ways for another reason than the site.
static bool step_together(Pair *pair, StepOutcome *outcome, Effect *effect)
{
    ReplayRun *exact = &pair->exact, *machine = &pair->machine;
    if (block_await(exact->block, exact->thread) != RUN_GOING) return false;
    uint32_t steering = steering_cause(exact->thread);
    Effect misfit;
    bool converts = replay_converts_wrong_number(exact, &misfit),
         misfits = converts || replay_number_misfits(exact, &misfit);
    if (!run_step(exact) || !run_step(machine) || exact->block->trapped || exact->overshot) return false;
    bool one_path = on_one_path(exact->thread, machine->thread);
    *outcome = STEP_ALIKE;
    if (!one_path || !accesses_line_up(exact->thread, machine->thread)) {
        pair->cause = steering;
        if (cause_is_site(steering) && !(one_path && exact->settling)) *outcome = STEP_SPLITS;
        return one_path || cause_is_site(steering);
    }
    if (exact->settling) return true;
    if (misfits) {
        *effect = placed_misfit(pair, &misfit);
        *outcome = converts ? STEP_CONVERTS : STEP_MISFITS;
    } else if ((exact->thread->access_count &&
                (addresses_differ(pair, effect) || stored_pointers_differ(pair, effect))) ||
               values_differ(pair, effect)) {
        *outcome = STEP_DIFFERS;
    }
    return true;
}

static bool can_trap(const Program *program)
{
    for (uint32_t i = 0; i < program->function_count; i++) {
        const Function *function = &program->functions[i];
        if (!function->is_defined && strcmp(function->name, "__assertfail") == 0) return true;
        for (uint32_t j = 0; j < function->instruction_count; j++)
            if (function->instructions[j].operation.op == OP_TRAP) return true;
    }
    return false;
}

// The launch is one that the kernel accepts, and any loop that was skipped really has that many trips.
static bool exact_run_holds(ReplayRun *exact)
{
    while (exact->settling && run_step(exact)) continue;
    if (exact->settling || exact->overshot) return false;
    if (!can_trap(exact->request->program)) return true;
    exact->block->setup.steps = ASSERTION_STEPS;
    while (!exact->block->trapped && run_step(exact)) continue;
    return !exact->block->trapped;
}

// Returns false. If a run used up its steps, the replay counts as unfinished.
static bool fail(const Pair *pair)
{
    unsigned *unfinished = pair->exact.request->unfinished;
    if (unfinished) *unfinished += !pair->exact.block->setup.steps || !pair->machine.block->setup.steps;
    return false;
}

static void follow_to_store(Pair *pair, Effect *effect)
{
    Effect stored;
    StepOutcome outcome = STEP_ALIKE;
    pair->exact.block->setup.steps = FOLLOWING_STEPS;
    while ((outcome == STEP_ALIKE || outcome == STEP_CONVERTS) && step_together(pair, &outcome, &stored)) continue;
    if (outcome != STEP_DIFFERS) return;
    stored.exact = effect->exact;
    stored.actual = effect->actual;
    *effect = stored;
}

static bool replay_divergence(Arena *arena, const ReplayRequest *request, Effect *effect)
{
    Pair pair;
    const Layout *layouts = layout_program(arena, request->program);
    if (!run_start(&pair.exact, arena, request, layouts, true) ||
        !run_start(&pair.machine, arena, request, layouts, false))
        return false;
    StepOutcome outcome = STEP_ALIKE;
    while (outcome == STEP_ALIKE)
        if (!step_together(&pair, &outcome, effect)) return fail(&pair);
    if (outcome == STEP_CONVERTS) follow_to_store(&pair, effect);
    if (outcome == STEP_MISFITS || outcome == STEP_CONVERTS) return exact_run_holds(&pair.exact);
    DivergedValue diverged = *run_divergence(&pair.exact, pair.cause);
    if (outcome == STEP_SPLITS && !replay_compare_traces(&pair.exact, &pair.machine, effect)) return fail(&pair);
    effect->exact = diverged.exact;
    effect->actual = diverged.actual;
    return exact_run_holds(&pair.exact);
}

static bool replay_misaligned(Arena *arena, const ReplayRequest *request, Effect *effect)
{
    ReplayRun run;
    if (!run_start(&run, arena, request, layout_program(arena, request->program), false)) return false;
    while (run_step(&run) && !run.block->trapped && !run.overshot) {
        if (run.thread->instruction != request->site || run.settling) continue;
        for (uint32_t i = 0; i < run.thread->access_count; i++) {
            TracedAccess traced = run_traced_access(&run, i);
            if (!(traced.access.address & (request->site->access_bytes - 1u))) continue;
            *effect = replay_effect(request->launch, &traced, &traced);
            effect->kind = EFFECT_MISALIGNED;
            effect->access_bytes = request->site->access_bytes;
            effect->exact = effect->actual = traced.access.address;
            return true;
        }
    }
    return false;
}

bool replay(Arena *arena, const ReplayRequest *request, Effect *effect)
{
    return request->misaligned ? replay_misaligned(arena, request, effect) : replay_divergence(arena, request, effect);
}
