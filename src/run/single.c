#include "run/single.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "front/ptx/module.h"
#include "run/single_launch.h"

enum { MOST_NAMES_SHOWN = 20 };
// For a witness's block, whose other threads may never end.
enum { WITNESS_SECONDS = 20 };

static void report(void *context, const Diagnostic *diagnostic)
{
    SingleLaunch *single = context;
    single->result.has_diagnostics |= diagnostic->kind != DIAGNOSTIC_NOTE;
    diagnostic_write(single->job.errors, diagnostic);
}

static void print(void *context, bool is_assertion, const char *text, size_t length)
{
    const SingleJob *job = &((SingleLaunch *)context)->job;
    (void)fwrite(text, 1, length, is_assertion ? job->errors : job->output);
}

typedef struct {
    OpenUnit *unit;
    LoadedModule module;
    uint32_t kernel;
} FoundKernel;

static bool search_unit(Arena *arena, const char *wanted, FoundKernel *found, StringList *names, Error *error)
{
    LoadedModule module;
    for (NextModule next; (next = unit_next_module(found->unit, arena, &module, error)) != NEXT_END;) {
        if (next == NEXT_DAMAGED) return false;
        for (uint32_t i = 0; i < module.kernel_count; i++) {
            const LoadedKernel *kernel = &module.kernels[i];
            STRINGS_ADD(arena, *names, kernel->name);
            if (wanted && !string_equals(wanted, kernel->symbol) && !string_equals(wanted, kernel->name)) continue;
            if (found->kernel != NO_INDEX && wanted && !string_equals(wanted, kernel->symbol))
                return error_set(error, "several kernels are named %s; give a symbol, such as %s", wanted,
                                 kernel->symbol);
            found->module = module;
            found->kernel = i;
        }
    }
    return true;
}

static bool find_kernel(Arena *arena, const SingleJob *job, FoundKernel *found, Error *error)
{
    StringList inputs = {0}, names = {0};
    STRINGS_ADD(arena, inputs, job->input);
    UnitList units = units_expand(arena, inputs, &job->load);
    if (units.count != 1) return error_set(error, "%s: name the one file that has the kernel", job->input);
    if (!(found->unit = unit_open(units.items, error)) || !search_unit(arena, job->kernel, found, &names, error))
        return false;
    if (found->kernel == NO_INDEX || (!job->kernel && names.count > 1)) {
        names.count = (uint32_t)wide_min(names.count, MOST_NAMES_SHOWN);
        return error_set(error, "%s: %s%s; it has %s", job->input,
                         job->kernel ? "has no kernel " : "choose a kernel with --kernel",
                         job->kernel ? job->kernel : "", strings_join(arena, names, ", "));
    }
    return found->module.kernels[found->kernel].function != NO_INDEX ||
           error_set(error,
                     "%s: has no PTX for the kernel, and machine code is never run. Build it with code=compute_NN",
                     job->input);
}

typedef struct {
    struct timespec deadline;
    atomic_bool *is_out_of_time;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped; // a semaphore can wait by the monotonic clock only since glibc 2.30
    bool is_stopped;
} Timer;

static void *keep_deadline(void *context)
{
    Timer *timer = context;
    pthread_mutex_lock(&timer->lock);
    while (!timer->is_stopped && !*timer->is_out_of_time)
        *timer->is_out_of_time = pthread_cond_timedwait(&timer->stopped, &timer->lock, &timer->deadline) != 0;
    pthread_mutex_unlock(&timer->lock);
    return NULL;
}

static bool timer_start(Timer *timer, double seconds, atomic_bool *is_out_of_time)
{
    *timer = (Timer){time_at(seconds_now() + seconds), is_out_of_time, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&timer->stopped, &monotonic);
    pthread_condattr_destroy(&monotonic);
    return pthread_create(&timer->thread, NULL, keep_deadline, timer) == 0;
}

static void timer_stop(Timer *timer)
{
    pthread_mutex_lock(&timer->lock);
    timer->is_stopped = true;
    pthread_cond_signal(&timer->stopped);
    pthread_mutex_unlock(&timer->lock);
    pthread_join(timer->thread, NULL);
    pthread_cond_destroy(&timer->stopped);
}

static bool is_launchable(const SingleLaunch *single, Error *error)
{
    const char *refusal =
        launch_refusal(single->arena, grid_program(single->launch.kernel), &single->launch.setup, MAX_SHARED_BYTES);
    return !refusal || error_set(error, "%s cannot be launched: %s", single->launch.name, refusal);
}

static bool launch(SingleLaunch *single, Error *error)
{
    double seconds = single->job.seconds;
    if (single->finding && !single->job.runs_whole_grid && seconds <= 0) seconds = WITNESS_SECONDS;
    bool has_limit = seconds > 0;
    Timer timer;
    if (has_limit && !timer_start(&timer, seconds, &single->is_out_of_time))
        return error_set(error, "cannot start a thread to keep the time");
    single->result.fault = session_launch(&single->session, &single->launch).kind;
    if (has_limit) timer_stop(&timer);
    return true;
}

static void report_note(SingleLaunch *single, const char *message)
{
    report(single, &(Diagnostic){.kind = DIAGNOSTIC_NOTE, .message = message});
}

// Why the witness's block might never end, or NULL if it is to run. The options that the texts name override that.
static const char *reason_not_to_launch(const SingleLaunch *single, const Playback *playback)
{
    const uint32_t *grid = single->launch.setup.grid;
    if (single->job.runs_whole_grid) return NULL;
    if (single->launch.setup.is_cooperative && (grid[0] > 1 || grid[1] > 1 || grid[2] > 1))
        return "the rest of the block is not run, since it waits for the whole grid; --whole-grid runs that";
    if (single->job.seconds > 0 || !playback->may_not_end) return NULL;
    return "the rest of the block is not run, since its loop is long or endless; with --timeout it is";
}

static bool launch_witness(SingleLaunch *single, const PtxModule *ptx, uint32_t kernel, Error *error)
{
    if (!witness_prepare(single, error) || !is_launchable(single, error)) return false;
    Program program;
    Playback playback = {0};
    if (*single->finding->witness->exact_place) {
        if (!code_decode(single->arena, ptx, kernel, &program, error)) return false;
        playback = effect_show(single, &program);
        single->launch.setup.is_cooperative = program_syncs_grid(&program);
    }
    const char *reason = reason_not_to_launch(single, &playback);
    if (reason) {
        report_note(single, reason);
        return true;
    }
    if (!launch(single, error)) return false;
    // Once the effect has been shown, it is no failure if the block meets an unknown instruction or a missing surface.
    FaultKind *fault = &single->result.fault;
    if (playback.end == PLAYBACK_PREDICTED && (*fault == FAULT_UNSUPPORTED || *fault == FAULT_BAD_TEXTURE))
        *fault = FAULT_NONE;
    if (!single->result.has_diagnostics)
        report_note(single, "the launch ends with no fault, which does not clear it: a wrap that stays inside its "
                            "buffers is seen only in arithmetic, and with --whole-grid only under --check");
    return true;
}

static bool launch_arguments(SingleLaunch *single, Error *error)
{
    memcpy(single->launch.setup.grid, single->job.grid, sizeof single->job.grid);
    memcpy(single->launch.setup.block, single->job.block, sizeof single->job.block);
    if (!arguments_read(single, error) || !is_launchable(single, error) || !launch(single, error)) return false;
    if (!single->result.fault) arguments_write_buffers(single);
    return true;
}

// The build that the finding was made in, if the input is a source that has it.
static const PtxModule *choose_build(const FoundKernel *found, const ReportedFinding *finding, uint32_t *function)
{
    const LoadedKernel *kernel = &found->module.kernels[found->kernel];
    const PtxModule *plain = finding && finding->is_unoptimised ? module_unoptimised(&found->module) : NULL;
    *function = plain ? ptx_find_function(plain, kernel->symbol) : NO_INDEX;
    if (*function != NO_INDEX) return plain;
    *function = kernel->function;
    return found->module.ptx;
}

static bool run_found(SingleLaunch *single, const FoundKernel *found, Error *error)
{
    const SingleJob *job = &single->job;
    uint32_t function;
    const PtxModule *ptx = choose_build(found, single->finding, &function);
    if (!(single->module = grid_load_module(single->session.device, ptx, error))) return false;
    GridKernel *loaded = grid_load_kernel(single->module, function, NULL, error);
    if (!loaded) return false;
    single->signature = module_signature(single->arena, &found->module, found->kernel, SIGNATURE_CHEAP);
    single->parameters = ARENA_NEW(single->arena, uint8_t, grid_program(loaded)->parameter_bytes);
    single->launch = (KernelLaunch){
        .kernel = loaded,
        .name = found->module.kernels[found->kernel].name,
        .report = report,
        .watches = job->checks ? WATCH_ALL : 0,
        .setup = {.dynamic_shared_bytes = job->dynamic_shared_bytes,
                  .parameters = single->parameters,
                  .workers = job->workers,
                  .stop = &single->is_out_of_time,
                  .print = print,
                  .context = single},
    };
    return single->finding ? launch_witness(single, ptx, function, error) : launch_arguments(single, error);
}

bool single_run(Arena *arena, const SingleJob *given, SingleResult *result, Error *error)
{
    SingleLaunch single = {.arena = arena, .job = *given, .session.arena.out_of_memory = arena->out_of_memory};
    SingleJob *job = &single.job;
    if (job->witness) {
        if (!(single.finding = witness_read(arena, job->witness, job->finding, error))) return false;
        if (!job->input) job->input = single.finding->input;
        if (!job->kernel) job->kernel = single.finding->kernel;
        if (!job->load.arch.number && path_has_extension(job->input, ".cu"))
            arch_parse(single.finding->target, &job->load.arch);
    }
    if (!(single.session.device = device_create())) return error_set(error, "out of memory");
    FoundKernel found = {.kernel = NO_INDEX};
    bool has_run = find_kernel(arena, job, &found, error) && run_found(&single, &found, error);
    session_end(&single.session);
    if (found.unit) unit_close(found.unit);
    *result = single.result;
    return has_run;
}
