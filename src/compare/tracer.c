#include "compare/tracer.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "compare/mirror.h"
#include "compare/trace.h"

// One run of a launch.
typedef struct {
    const TracedLaunch *traced;
    const TrialRequest *request; // NULL for the program's own
    LaunchRecord answer;
    NameCounter wanted_lines, changed_lines; // the keys of the request's lines, and of the answer's
    Arena arena;
    Recorder recorder;
    Session outer; // as it was
} Attempt;

static FileLine file_line(SourcePlace place)
{
    return (FileLine){place.line ? place.file : "", place.line};
}

static void collect(void *context, const Diagnostic *diagnostic)
{
    Attempt *attempt = context;
    TracedDiagnostic traced = {diagnostic->kind, diagnostic->message, file_line(diagnostic->place), diagnostic->notes};
    const TracedDiagnostic *copy = schema_copy(&attempt->arena, &TRACED_DIAGNOSTIC_SCHEMA, &traced);
    LIST_PUSH(&attempt->arena, attempt->answer.diagnostics, *copy);
    if (!attempt->request) attempt->outer.report(attempt->outer.context, diagnostic);
}

// An assertion's text names the source file, which is the same, and a thread, which need not be.
static void hash_printed(void *context, bool is_assertion, const char *text, size_t length)
{
    Attempt *attempt = context;
    const GridSetup *setup = &attempt->traced->launch.setup;
    if (!is_assertion) attempt->answer.printed = XXH3_64bits_withSeed(text, length, attempt->answer.printed);
    if (!attempt->request) setup->print(setup->context, is_assertion, text, length);
}

static bool clear(bool *setting)
{
    bool was_set = *setting;
    *setting = false;
    return was_set;
}

static bool apply_changes(uint32_t changes, Operation operation, bool has_product, Arithmetic *arithmetic)
{
    bool can_be_exact =
        operation.op == OP_DIV || operation.op == OP_RECIPROCAL || operation.op == OP_SQRT || operation.op == OP_RSQRT;
    bool is_changed = changes & CHANGE_LIST_ALL;
    if (changes & CHANGE_UNFUSE || (changes & CHANGE_UNFUSE_LATE && has_product))
        is_changed |= clear(&arithmetic->fuses);
    if (changes & CHANGE_KEEP_SUBNORMALS) is_changed |= clear(&arithmetic->flushes);
    if (changes & CHANGE_ROUND_CORRECTLY && can_be_exact) is_changed |= clear(&arithmetic->approximates);
    if (changes & CHANGE_FUSE_LATE && has_product && !arithmetic->fuses) is_changed = arithmetic->fuses = true;
    return is_changed;
}

static void adjust(void *context, const Function *function, const Instruction *instruction, const Instruction *product,
                   Arithmetic *arithmetic)
{
    (void)function;
    Attempt *attempt = context;
    SourcePlace place = instruction->place;
    Arena *arena = &attempt->arena;
    const char *key = valid_text(arena, arena_format(arena, "%s:%u", place.line ? place.file : "", place.line));
    if (attempt->request->lines.count && counter_find(&attempt->wanted_lines, key) == NO_INDEX) return;
    if (!apply_changes(attempt->request->changes, instruction->operation, product, arithmetic)) return;
    FloatLineList *lines = &attempt->answer.lines;
    uint32_t position = counter_add(arena, &attempt->changed_lines, key);
    if (position == lines->count) LIST_PUSH(arena, *lines, (FloatLine){key, .place = file_line(place)});
    FloatLine *line = &lines->items[position];
    line->in_toolkit = place.in_toolkit || !place.line;
    line->count++;
    line->approximate += arithmetic->approximates;
}

static TracedWriter *describe_writer(Attempt *attempt, const Writer *writer)
{
    Arena *arena = &attempt->arena;
    Type type = writer->instruction->operation.type;
    TracedWriter *traced = ARENA_NEW(arena, TracedWriter, 1);
    *traced = (TracedWriter){
        .block = writer->place.block_number,
        .thread = writer->place.thread_number,
        .bytes = type_bits(type) < 8 ? 4 : type_bits(type) / 8,
        .is_float = type == TYPE_F32 || type == TYPE_F64,
        .is_atomic = writer->instruction->operation.op == OP_ATOMIC,
        .in_toolkit = writer->instruction->place.in_toolkit,
        .place = file_line(writer->instruction->place),
        .by = arena_format(arena, "thread %s of block %s", triple_text(arena, writer->place.thread, 0),
                           triple_text(arena, writer->place.block, 0)),
        .allocation = session_allocation_text(attempt->traced->session, arena, writer->allocation),
        .offset = writer->offset,
        .allocation_bytes = writer->allocation->bytes,
    };
    return traced;
}

static FaultKind run(Attempt *attempt, KernelLaunch launch, bool uses_gpu)
{
    const TracedLaunch *traced = attempt->traced;
    Session *session = traced->session;
    attempt->outer = *session;
    session->report = collect;
    session->context = launch.setup.context = attempt;
    launch.setup.print = hash_printed;
    launch.observe = recorder_observe;
    launch.observer = &attempt->recorder;
    attempt->recorder.keeps_reads |= uses_gpu;
    FaultKind fault = session_launch(session, &launch).kind;
    Error error;
    if (!fault && uses_gpu && (fault = mirror_launch(traced, &attempt->recorder, &error)))
        collect(attempt, &(Diagnostic){.kind = fault == FAULT_UNSUPPORTED ? DIAGNOSTIC_UNSUPPORTED : DIAGNOSTIC_TRAP,
                                       .message = error.message,
                                       .place = traced->place});
    session->report = attempt->outer.report;
    session->context = attempt->outer.context;
    // What a launch wrote before its fault depends on the schedule.
    uint64_t digest = fault ? fault : recorder_digest(&attempt->recorder) + attempt->answer.printed;
    attempt->answer.digest = arena_format(&attempt->arena, "%s", wide_text(digest).text);
    attempt->answer.has_faulted = fault != FAULT_NONE;
    return fault;
}

static bool run_trial(Attempt *attempt, Error *error)
{
    const TracedLaunch *traced = attempt->traced;
    const TrialRequest *request = attempt->request;
    Recorder *recorder = &attempt->recorder;
    KernelLaunch launch = traced->launch;
    counter_add_all(&attempt->arena, &attempt->wanted_lines, request->lines);
    KernelOptions options = {traced->never_fuses, traced->options->errs_most, adjust, attempt};
    if (!(launch.kernel = grid_load_kernel(traced->module, traced->function, &options, error))) return false;

    Focus focus = {request->block, request->thread, true, traced->is_debug};
    if (request->watches) launch.watches = WATCH_ALL;
    if (request->has_focus) launch.focus = &focus;
    traced->session->reported = NULL;

    recorder->keeps_reads = *request->images || *request->adopt;
    recorder->probe = request->probe;
    if (*request->adopt && !images_map(request->adopt, &recorder->adopted, error)) return false;
    Allocation parameters = {.host = (uint8_t *)launch.setup.parameters,
                             .bytes = grid_program(launch.kernel)->parameter_bytes};
    if (!traced->options->uses_gpu) recorder_take_parameters(recorder, &parameters);

    run(attempt, launch, traced->options->uses_gpu);
    uint64_t value;
    if (recorder_value(recorder, recorder->probe, request->bytes, &value))
        attempt->answer.value = arena_format(&attempt->arena, "%s", wide_text(value).text);
    if (recorder->writer.instruction) attempt->answer.writer = describe_writer(attempt, &recorder->writer);
    return !*request->images || recorder_write_images(recorder, request->images, error);
}

static _Noreturn void answer_in_child(Attempt *attempt, int socket)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    (void)signal(SIGALRM, SIG_DFL);
    alarm(attempt->request->seconds);
    Error error;
    if (!run_trial(attempt, &error)) attempt->answer = (LaunchRecord){.failure = error.message};
    alarm(0);
    _exit(!message_write(socket, &LAUNCH_RECORD_SCHEMA, &attempt->answer));
}

static _Noreturn void serve_trials(Attempt *attempt)
{
    int socket = attempt->traced->options->trial_socket;
    (void)signal(SIGCHLD, SIG_DFL);
    message_write(socket, &LAUNCH_RECORD_SCHEMA, &attempt->answer);
    for (Arena arena = {0};; arena_release(&arena)) {
        TrialRequest request = {0};
        if (!message_read(&arena, socket, &TRIAL_REQUEST_SCHEMA, &request)) _exit(0);
        attempt->request = &request;
        pid_t child = fork();
        if (child == 0) answer_in_child(attempt, socket);
        int status = 1;
        if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
        if (status)
            message_write(socket, &LAUNCH_RECORD_SCHEMA,
                          &(LaunchRecord){.failure = "a trial of the launch did not finish"});
    }
}

static void append_line(const RuntimeOptions *options, const LaunchRecord *record)
{
    Arena arena = {0};
    FILE *trace = fopen(options->trace, "ae");
    bool is_written = trace && fprintf(trace, "%s\n", schema_text(&arena, &LAUNCH_RECORD_SCHEMA, record)) > 0;
    if (!trace || fclose(trace) != 0 || !is_written) {
        perror(options->trace);
        _exit(RUN_STATUS_FAILED);
    }
    arena_release(&arena);
}

void trace_stop(const RuntimeOptions *options, int status)
{
    append_line(options, &(LaunchRecord){.stopped = status});
}

FaultKind trace_launch(const TracedLaunch *traced, const char *refusal)
{
    const RuntimeOptions *options = traced->options;
    Attempt attempt = {
        .traced = traced,
        .answer = {traced->launch.number, traced->symbol, traced->launch.name, .place = file_line(traced->place)}};
    attempt.recorder = recorder_make(&attempt.arena, traced->session->device);
    KernelLaunch launch = traced->launch;
    FaultKind fault = FAULT_NONE;
    if (refusal) {
        attempt.answer.refusal = refusal;
        attempt.answer.digest = "refused";
    } else if (launch.number == options->pause_at) {
        serve_trials(&attempt);
    } else {
        // A trial has to know what earlier launches wrote. They agreed, and the driver would not survive a fork.
        if (options->pause_at) launch.watches = WATCH_UNINITIALISED;
        fault = run(&attempt, launch, options->uses_gpu && !options->pause_at);
    }
    append_line(options, &attempt.answer);
    arena_release(&attempt.arena);
    return fault;
}
