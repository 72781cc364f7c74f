// Sets a run up on the emulator, and keeps the record of where the exact one diverges from the machine.
#include "check/replay/replay_run.h"

#include <string.h>

#include "ir/code/ordinary.h"

// Limits for each run. A witness that needs more is not accepted.
enum { MAX_STEPS = 1 << 21, MAX_ROOM = 32 << 20, MAX_DIVERGENCES = 1 << 15 };

static void mark_wrapping(ReplayRun *run)
{
    run->wraps = ARENA_NEW(run->arena, bool, run->instruction_count);
    for (uint32_t i = 0; i < run->request->wrapping_count; i++) {
        const Instruction *at = run->request->wrapping[i];
        run->wraps[run_instruction_number(run, program_function_of(run->request->program, at), at)] = true;
    }
}

static bool wraps_on_purpose(const ReplayRun *run, const Thread *thread)
{
    // While a call passes its values, the thread's instruction and frame may belong to different functions.
    bool is_call = thread->instruction->operation.op == OP_CALL || thread->instruction->operation.op == OP_RETURN;
    return !is_call && run->wraps[run_instruction_number(run, thread->frame->function, thread->instruction)];
}

// Once the list is full its last entry is used over and over, and holds the latest divergence.
static uint32_t next_divergence(const ReplayRun *run)
{
    return run->divergences.count - (run->divergences.count == MAX_DIVERGENCES);
}

static Shadowed evaluate_site(ReplayRun *run, Operation operation, const Shadowed *sources, bool wraps, bool is_own)
{
    uint32_t index = next_divergence(run);
    Shadowed result = exact_evaluate(operation, sources, wraps, CAUSE_FIRST_DIVERGENCE + index);
    if (result.cause != CAUSE_FIRST_DIVERGENCE + index) return result;
    Divergence divergence;
    if (!exact_divergence(operation, sources, &divergence))
        divergence = (Divergence){.exact = result.exact, .actual = result.bits};
    run->divergences.count = index;
    LIST_PUSH(run->arena, run->divergences, (DivergedValue){divergence.exact, divergence.actual, is_own});
    return result;
}

static bool sets_variable(const ReplayRun *run, const Thread *thread)
{
    const Function *function = thread->frame->function;
    const Instruction *instruction = thread->instruction;
    return OP_FACTS[instruction->operation.op].role == ROLE_PURE && instruction->results[0].kind == OPERAND_REGISTER &&
           run->block->setup.layouts[function - run->request->program->functions]
               .is_reassigned[instruction->results[0].index];
}

static Shadowed evaluate(void *context, const Thread *thread, Operation operation, const Shadowed *sources)
{
    ReplayRun *run = context;
    bool wraps = wraps_on_purpose(run, thread), is_site = thread->instruction == run->request->site;
    // Only the analysis knows what a float is made of, whether a mask is on a pointer, and what must not be negative.
    if (is_site) operation.natural_sources = run->request->site_operation.natural_sources;
    if (is_site && (converts_float_to_integer(operation) || operation.op == OP_AND))
        operation.mark = run->request->site_operation.mark;
    Shadowed result;
    if (!wraps && evaluate_ordinary(operation, sources, &sources[OP_FACTS[operation.op].sources - 1], &result))
        return result;
    result = run->request->any_site || is_site ? evaluate_site(run, operation, sources, wraps, is_site)
                                               : exact_evaluate(operation, sources, wraps, CAUSE_ELSEWHERE);
    // After `i = 0` a loop counter must not count as a constant, or `i + 1` would be one too, and could never wrap.
    if (result.flags & SHADOW_CONSTANT && sets_variable(run, thread)) result.flags &= ~(uint32_t)SHADOW_CONSTANT;
    // A value that is wrong for two reasons keeps only one cause, and it had better be the one in question.
    for (int i = 0; result.cause == CAUSE_ELSEWHERE && operation.op != OP_SELECT && i < OP_FACTS[operation.op].sources;
         i++)
        if (cause_is_site(sources[i].cause)) result.cause = sources[i].cause;
    return result;
}

// Every thread reads the same parameters, so each is looked up once.
static Scalar background(const void *context, uint64_t address)
{
    const ReplayRun *run = context;
    uint64_t offset = address - KERNEL_WINDOW;
    if (offset >= run->request->program->parameter_bytes) return replay_background(run->request, address);
    if (!run->parameters[offset]) {
        Scalar scalar = replay_background(run->request, address);
        run->parameters[offset] = arena_copy(run->arena, &scalar, 1, sizeof scalar);
    }
    return *run->parameters[offset];
}

static bool names_a_thread(const Launch *launch)
{
    for (int i = 0; i < 3; i++)
        if (launch->block_index[i] >= launch->grid[i] || launch->thread_index[i] >= launch->block[i]) return false;
    return true;
}

static void prepare_arrivals(ReplayRun *run)
{
    const Program *program = run->request->program;
    run->first_arrivals = ARENA_NEW(run->arena, uint32_t, program->function_count);
    for (uint32_t i = 0; i < program->function_count; i++) {
        run->first_arrivals[i] = run->instruction_count;
        run->instruction_count += program->functions[i].instruction_count;
    }
    run->latest_arrivals = run->arrivals = ARENA_NEW(run->arena, uint64_t, run->instruction_count);
}

bool run_start(ReplayRun *run, Arena *arena, const ReplayRequest *request, const Layout *layouts, bool exact)
{
    const Launch *launch = request->launch;
    *run = (ReplayRun){.arena = arena, .request = request};
    run->memory = (Memory){.arena = arena, .room = MAX_ROOM, .background = background, .context = run};
    run->parameters = ARENA_NEW(arena, Scalar *, request->program->parameter_bytes);
    BlockSetup setup = {.program = request->program,
                        .layouts = layouts,
                        .dynamic_shared_bytes = launch->dynamic_shared_bytes,
                        .global = &run->memory,
                        .steps = MAX_STEPS,
                        .room = MAX_ROOM,
                        .forgiving = true,
                        .evaluate = exact ? evaluate : NULL,
                        .before_step = request->skips.count ? run_skip_loops : NULL,
                        .context = run};
    memcpy(setup.grid, launch->grid, sizeof setup.grid);
    memcpy(setup.block, launch->block, sizeof setup.block);
    memcpy(setup.block_index, launch->block_index, sizeof setup.block_index);
    run->block = block_create(arena, &setup);
    if (!run->block || !names_a_thread(launch)) return false;
    prepare_arrivals(run);
    if (exact) mark_wrapping(run);
    run_prepare_skips(run);
    const uint32_t *index = launch->thread_index;
    run->thread = block_thread(run->block, index[0] + launch->block[0] * (index[1] + launch->block[1] * index[2]));
    return run->thread;
}

bool run_step(ReplayRun *run)
{
    uint32_t next = run_instruction_number(run, run->thread->frame->function, run->thread->frame->next);
    run->status = block_await(run->block, run->thread);
    if (run->status != RUN_GOING) return false;
    run_read_kept_values(run);
    run->status = block_step(run->block, run->thread);
    if (run->status != RUN_GOING) return false;
    run->latest_arrivals = &run->arrivals[next];
    ++*run->latest_arrivals;
    return true;
}
