#include "confirm/confirm.h"

#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/process.h"
#include "confirm/outcome.h"
#include "front/ptx/module.h"
#include "target/arch.h"

enum {
    PREPARING_SECONDS = 120, // for the driver to start, compile and map
    WAITING_SHARE = 4,       // the blocks before the witness's get this part of the time
    POLL_MICROSECONDS = 1000,
    GRACE_SECONDS = 1,   // for the launch to end, once the thread has shown what it does
    PACING_SECONDS = 2,  // for which a long loop is timed
    HOPELESS_FACTOR = 2, // it is given up early if it needs this many times the limit
};

typedef struct {
    const Witness *witness; // NULL to open the GPU and no more
    uint32_t seconds;
    Confirmation confirmation;
    bool should_run_alone;
} Attempt;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

// How long the whole loop would take at the pace so far, or 0 until that has been timed.
static double seconds_for_loop(const GpuOutcome *outcome, double spent)
{
    uint64_t trips = outcome->seen.trips;
    return trips && spent > PACING_SECONDS ? spent * (double)outcome->playback->long_loop_trips / (double)trips : 0;
}

// Polls until the launch ends, the thread has shown what it does, or the time is up.
static void poll_launch(Gpu *gpu, const volatile Observations *shared, GpuOutcome *outcome)
{
    const Observations *seen = &outcome->seen;
    bool has_counter = outcome->playback->counter.total; // which only the whole grid can reach
    double seconds = outcome->seconds, start = now(), own_start = start, end = start + seconds;
    for (bool is_settled = false;; usleep(POLL_MICROSECONDS)) {
        outcome->progress = gpu_progress(gpu, &outcome->fault);
        outcome->seen = *shared;
        bool has_shown =
            seen->did_actual || seen->did_exact || seen->has_values || seen->finished || outcome_is_stuck(outcome);
        if (!is_settled && (is_settled = has_shown && (!has_counter || seen->counter_is_reached)))
            end = now() + GRACE_SECONDS;
        if (!seen->started) own_start = now();
        outcome->loop_seconds = has_shown ? 0 : seconds_for_loop(outcome, now() - own_start);
        if (outcome->progress != GPU_RUNNING || outcome->loop_seconds > HOPELESS_FACTOR * seconds ||
            now() > (seen->started || has_counter ? end : start + seconds / WAITING_SHARE))
            return;
    }
}

// Whether other blocks faulted, or did not end, before the thread had shown anything, so that its block should run
// again alone. A preset counter rules that out, since it needs their additions.
static bool should_run_alone(const GpuOutcome *outcome)
{
    const Observations *seen = &outcome->seen;
    bool has_shown = seen->reached_fault || seen->finished || seen->did_exact || seen->has_values;
    return !outcome->playback->counter.total && (!seen->started || (outcome_has_faulted(outcome) && !has_shown));
}

static bool can_run_on(Arena *arena, const PtxModule *module, const Gpu *gpu, Error *error)
{
    Arch target = {module->architecture, 0}, present = {gpu->architecture, 0};
    arch_parse(module->target, &target);
    return image_runs_on((Image){target, true}, present) ||
           error_set(error, "its PTX is for %s, and cannot run on %s; check it with --arch %s", module->target,
                     arch_name(arena, present), arch_name(arena, present));
}

static bool start_grid(Gpu *gpu, const Buffers *buffers, Error *error)
{
    const Launch *launch = &buffers->witness->launch;
    GpuGrid grid = {.kernel = buffers->program->functions[0].name,
                    .grid = launch->grid,
                    .block = launch->block,
                    .dynamic_shared_bytes = (uint32_t)wide_min(launch->dynamic_shared_bytes, INT32_MAX),
                    .is_cooperative = program_syncs_grid(buffers->program),
                    .arguments = buffers_arguments(buffers)};
    Error refusal;
    return gpu_start(gpu, grid, &refusal) ||
           error_set(error, "%s%s", grid.is_cooperative ? "`grid.sync()` needs all blocks to run at once, and " : "",
                     refusal.message);
}

static bool launch_witness(Arena *arena, Attempt *attempt, Gpu *gpu, Error *error)
{
    const Witness *witness = attempt->witness;
    Program program;
    if (!can_run_on(arena, witness->module, gpu, error) ||
        !code_decode(arena, witness->module, witness->kernel, &program, error))
        return false;
    Playback playback = playback_follow(arena, &program, &witness->launch, &witness->effect);
    if (!playback.instruction) return error_set(error, "the input has changed since it was checked");
    Buffers buffers = {.arena = arena, .gpu = gpu, .witness = witness, .program = &program};
    Instrumentation setup = {.playback = &playback, .runs_alone = attempt->confirmation.ran_alone};
    void *seen;
    Bytes ptx;
    if (!buffers_reserve(&buffers, error) || !gpu_share(gpu, sizeof(Observations), &seen, &setup.seen, error) ||
        !gpu_allocate(gpu, sizeof(DeviceState), &setup.state, error) || !instrument(&buffers, setup, &ptx, error) ||
        !gpu_compile(gpu, ptx, error) || !buffers_fill(&buffers, error) || !start_grid(gpu, &buffers, error))
        return false;
    GpuOutcome outcome = {.witness = witness, .playback = &playback, .seconds = attempt->seconds};
    poll_launch(gpu, seen, &outcome);
    outcome_judge(arena, &outcome, &attempt->confirmation);
    attempt->should_run_alone = attempt->confirmation.status != CONFIRM_CONFIRMED && should_run_alone(&outcome);
    return true;
}

// Closing the GPU would wait for the kernel, which the driver stops anyway once the process is gone.
static void make_attempt(void *state)
{
    Attempt *attempt = state;
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO); // what the kernel prints is no part of the report

    Error *reason = &attempt->confirmation.reason;
    jmp_buf out_of_memory;
    Arena arena = {.out_of_memory = &out_of_memory};
    Gpu gpu;
    if (setjmp(out_of_memory)) {
        error_set(reason, "out of memory");
    } else if (gpu_open(&arena, &gpu, reason)) {
        (void)snprintf(attempt->confirmation.device, sizeof attempt->confirmation.device, "%s", gpu.name);
        if (attempt->witness) launch_witness(&arena, attempt, &gpu, reason);
    }
}

static void run_apart(Attempt *attempt)
{
    process_apart(make_attempt, attempt, sizeof *attempt, PREPARING_SECONDS + attempt->seconds,
                  &attempt->confirmation.reason);
}

bool confirm_is_possible(Confirmation *confirmation)
{
    Attempt attempt = {0};
    run_apart(&attempt);
    *confirmation = attempt.confirmation;
    return *confirmation->device;
}

void confirm_witness(const Witness *witness, uint32_t seconds, Confirmation *confirmation)
{
    Attempt attempt = {.witness = witness, .seconds = seconds};
    run_apart(&attempt);
    const uint32_t *grid = witness->launch.grid;
    if (attempt.should_run_alone && (grid[0] > 1 || grid[1] > 1 || grid[2] > 1)) {
        attempt = (Attempt){.witness = witness, .seconds = seconds, .confirmation.ran_alone = true};
        run_apart(&attempt);
    }
    *confirmation = attempt.confirmation;
}
