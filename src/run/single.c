#include "run/single.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

#include "base/file.h"
#include "front/ptx/module.h"
#include "run/arguments.h"
#include "run/effect.h"
#include "run/witness.h"
#include "target/limits.h"

enum { MOST_NAMES_SHOWN = 20 };
// For a witness's block, whose other threads may never end.
enum { WITNESS_SECONDS = 20 };

typedef struct {
    const SingleJob *job;
    SingleResult *result;
    double seconds; // that the launch may take, or 0
    sem_t launch_ended;
    atomic_bool is_out_of_time;
} Progress;

static void report(void *context, const Diagnostic *diagnostic)
{
    Progress *progress = context;
    progress->result->has_diagnostics |= diagnostic->kind != DIAGNOSTIC_NOTE;
    diagnostic_write(progress->job->errors, diagnostic);
}

static void print(void *context, bool is_assertion, const char *text, size_t length)
{
    const SingleJob *job = ((Progress *)context)->job;
    (void)fwrite(text, 1, length, is_assertion ? job->errors : job->output);
}

static const char *describe(Arena *arena, const Allocation *allocation)
{
    (void)arena;
    return allocation->tag;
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

static void *keep_deadline(void *context)
{
    Progress *progress = context;
    struct timespec deadline = time_at(seconds_now() + progress->seconds);
    while (sem_clockwait(&progress->launch_ended, CLOCK_MONOTONIC, &deadline) != 0) {
        if (errno == EINTR) continue;
        progress->is_out_of_time = true;
        break;
    }
    return NULL;
}

static bool is_launchable(const SingleLaunch *single, Error *error)
{
    const char *refusal =
        launch_refusal(single->arena, grid_program(single->launch.kernel), &single->launch.setup, MAX_SHARED_BYTES);
    return !refusal || error_set(error, "%s cannot be launched: %s", single->launch.name, refusal);
}

static bool launch(SingleLaunch *single, Progress *progress, Error *error)
{
    pthread_t timer;
    sem_init(&progress->launch_ended, 0, 0);
    bool has_limit = progress->seconds > 0;
    if (has_limit && pthread_create(&timer, NULL, keep_deadline, progress) != 0)
        return error_set(error, "cannot start a thread to keep the time");
    progress->result->fault = session_launch(single->session, &single->launch).kind;
    if (has_limit) {
        sem_post(&progress->launch_ended);
        pthread_join(timer, NULL);
    }
    sem_destroy(&progress->launch_ended);
    return true;
}

static void report_note(Progress *progress, const char *message)
{
    report(progress, &(Diagnostic){.kind = DIAGNOSTIC_NOTE, .message = message});
}

// Why the witness's block would not end, or NULL. Whoever gives a time limit, or asks for the whole grid, gets the run.
static const char *reason_not_to_launch(const SingleLaunch *single, const SingleJob *job, const Playback *playback)
{
    const uint32_t *grid = single->launch.setup.grid;
    if (job->runs_whole_grid) return NULL;
    if (single->launch.setup.is_cooperative && (grid[0] > 1 || grid[1] > 1 || grid[2] > 1))
        return "the rest of the block is not run, since it waits for the whole grid; --whole-grid runs that";
    if (job->seconds > 0 || !playback->may_not_end) return NULL;
    return "the rest of the block is not run, since its loop is long or endless; with --timeout it is";
}

static bool launch_witness(SingleLaunch *single, const PtxModule *ptx, uint32_t kernel, const ReportedWitness *witness,
                           Progress *progress, Error *error)
{
    if (!is_launchable(single, error)) return false;
    Program program;
    Playback playback = {0};
    if (*witness->exact_place) {
        if (!code_decode(single->arena, ptx, kernel, &program, error)) return false;
        playback = effect_show(single, &program, witness);
        single->launch.setup.is_cooperative = program_syncs_grid(&program);
    }
    const char *reason = reason_not_to_launch(single, progress->job, &playback);
    if (reason) {
        report_note(progress, reason);
        return true;
    }
    if (!launch(single, progress, error)) return false;
    // An effect that has been shown loses nothing by what the emulator lacks, or by the witness's having no surface.
    FaultKind *fault = &progress->result->fault;
    if (playback.end == PLAYBACK_PREDICTED && (*fault == FAULT_UNSUPPORTED || *fault == FAULT_BAD_TEXTURE))
        *fault = FAULT_NONE;
    if (!progress->result->has_diagnostics)
        report_note(progress, "the launch ends with no fault, which does not clear it: a wrap that stays inside its "
                              "buffers is seen only in arithmetic, and with --whole-grid only under --check");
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

static bool run_found(SingleLaunch *single, const FoundKernel *found, const ReportedFinding *finding,
                      Progress *progress, Error *error)
{
    const SingleJob *job = progress->job;
    const LoadedKernel *kernel = &found->module.kernels[found->kernel];
    uint32_t function;
    const PtxModule *ptx = choose_build(found, finding, &function);
    if (!(single->module = grid_load_module(single->session->device, ptx, error))) return false;
    GridKernel *loaded = grid_load_kernel(single->module, function, NULL, error);
    if (!loaded) return false;
    single->signature = module_signature(single->arena, &found->module, found->kernel, SIGNATURE_CHEAP);
    single->parameters = ARENA_NEW(single->arena, uint8_t, grid_program(loaded)->parameter_bytes);
    single->launch = (KernelLaunch){
        .kernel = loaded,
        .name = kernel->name,
        .watches = job->checks ? WATCH_ALL : 0,
        .setup = {.dynamic_shared_bytes = job->dynamic_shared_bytes,
                  .parameters = single->parameters,
                  .workers = job->workers,
                  .stop = &progress->is_out_of_time,
                  .print = print,
                  .context = progress},
    };
    if (finding)
        return witness_prepare(single, finding->witness, job->runs_whole_grid, error) &&
               launch_witness(single, ptx, function, finding->witness, progress, error);
    memcpy(single->launch.setup.grid, job->grid, sizeof job->grid);
    memcpy(single->launch.setup.block, job->block, sizeof job->block);
    BufferList buffers = {0};
    if (!arguments_read(single, job->arguments, &buffers, error) || !is_launchable(single, error) ||
        !launch(single, progress, error))
        return false;
    if (!progress->result->fault) buffers_write(job->output, buffers);
    return true;
}

bool single_run(Arena *arena, const SingleJob *given, SingleResult *result, Error *error)
{
    SingleJob job = *given;
    const ReportedFinding *finding = job.witness ? witness_read(arena, job.witness, job.finding, error) : NULL;
    if (job.witness && !finding) return false;
    if (finding && !job.input) job.input = finding->input;
    if (finding && !job.kernel) job.kernel = finding->kernel;
    if (finding && !job.load.arch.number && path_has_extension(job.input, ".cu"))
        arch_parse(finding->target, &job.load.arch);
    *result = (SingleResult){0};
    Progress progress = {.job = &job, .result = result, .seconds = job.seconds};
    if (finding && !job.runs_whole_grid && job.seconds <= 0) progress.seconds = WITNESS_SECONDS;
    Session session = {.device = device_create(), .report = report, .describe = describe, .context = &progress};
    session.arena.out_of_memory = arena->out_of_memory;
    FoundKernel found = {.kernel = NO_INDEX};
    bool has_run = (session.device || error_set(error, "out of memory")) && find_kernel(arena, &job, &found, error) &&
                   run_found(&(SingleLaunch){.arena = arena, .session = &session}, &found, finding, &progress, error);
    session_end(&session);
    if (found.unit) unit_close(found.unit);
    return has_run;
}
