#include "cudart/tracer.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "compare/trace.h"

// One run of a launch.
typedef struct {
    const RegisteredSymbol *symbol;
    KernelLaunch launch;
    const TrialRequest *request; // NULL for the program's own
    LaunchRecord answer;
    NameCounter wanted_lines, changed_lines; // the keys of the request's lines, and of the answer's
    Arena arena;
    Recorder recorder;
} Attempt;

static SourcePlace traced_place(SourcePlace place)
{
    if (!place.line) place.file = "";
    return place;
}

static void collect(void *context, const Diagnostic *diagnostic)
{
    Attempt *attempt = context;
    Diagnostic *copy = schema_copy(&attempt->arena, &DIAGNOSTIC_SCHEMA, diagnostic);
    copy->place = traced_place(copy->place);
    LIST_PUSH(&attempt->arena, attempt->answer.diagnostics, *copy);
    if (!attempt->request) runtime_write_diagnostic(NULL, diagnostic);
}

// An assertion's text names the source file, which is the same, and a thread, which need not be.
static void hash_printed(void *context, bool is_assertion, const char *text, size_t length)
{
    Attempt *attempt = context;
    if (!is_assertion) attempt->answer.printed = XXH3_64bits_withSeed(text, length, attempt->answer.printed);
    if (!attempt->request) runtime_print(NULL, is_assertion, text, length);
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

static void adjust(void *context, const Instruction *instruction, bool has_product, Arithmetic *arithmetic)
{
    Attempt *attempt = context;
    SourcePlace place = traced_place(instruction->place);
    Arena *arena = &attempt->arena;
    const char *key = valid_text(arena, arena_format(arena, "%s:%u", place.file, place.line));
    if (attempt->request->lines.count && counter_find(&attempt->wanted_lines, key) == NO_INDEX) return;
    if (!apply_changes(attempt->request->changes, instruction->operation, has_product, arithmetic)) return;
    FloatLineList *lines = &attempt->answer.lines;
    uint32_t position = counter_add(arena, &attempt->changed_lines, key);
    if (position == lines->count) LIST_PUSH(arena, *lines, (FloatLine){key, .place = place});
    FloatLine *line = &lines->items[position];
    line->place.in_toolkit = place.in_toolkit || !place.line;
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
        .place = traced_place(writer->instruction->place),
        .by = arena_format(arena, "thread %s of block %s", triple_text(arena, writer->place.thread, 0),
                           triple_text(arena, writer->place.block, 0)),
        .allocation = session_allocation_text(&runtime.session, arena, writer->allocation),
        .offset = writer->offset,
        .allocation_bytes = writer->allocation->bytes,
    };
    return traced;
}

static FaultKind run(Attempt *attempt, bool uses_gpu)
{
    attempt->recorder.keeps_reads |= uses_gpu;
    FaultKind fault = session_launch(&runtime.session, &attempt->launch).kind;
    Error error;
    if (!fault && uses_gpu &&
        (fault = mirror_launch(attempt->symbol, &attempt->launch.setup, &attempt->recorder, &error)))
        collect(attempt, &(Diagnostic){.kind = fault == FAULT_UNSUPPORTED ? DIAGNOSTIC_UNSUPPORTED : DIAGNOSTIC_TRAP,
                                       .message = error.message,
                                       .place = attempt->answer.place});
    // What a launch wrote before its fault depends on the schedule.
    uint64_t digest = fault ? fault : recorder_digest(&attempt->recorder) + attempt->answer.printed;
    attempt->answer.digest = arena_format(&attempt->arena, "%s", wide_text(digest).text);
    attempt->answer.has_faulted = fault != FAULT_NONE;
    return fault;
}

static bool run_trial(Attempt *attempt, Error *error)
{
    const Module *module = attempt->symbol->module;
    const TrialRequest *request = attempt->request;
    Recorder *recorder = &attempt->recorder;
    KernelLaunch *launch = &attempt->launch;
    counter_add_all(&attempt->arena, &attempt->wanted_lines, request->lines);
    KernelOptions options = {module->never_fuses, runtime.options.errs_most, adjust, attempt};
    if (!(launch->kernel = grid_load_kernel(module->loaded, attempt->symbol->function, &options, error))) return false;

    Focus focus = {request->block, request->thread, true, module->ptx->is_debug};
    if (request->watches) launch->watches = WATCH_ALL;
    if (request->has_focus) launch->focus = &focus;
    runtime.session.reported = NULL;

    recorder->keeps_reads = *request->images || *request->adopt;
    recorder->probe = request->probe;
    if (*request->adopt && !images_map(request->adopt, &recorder->adopted, error)) return false;
    Allocation parameters = {.host = (uint8_t *)launch->setup.parameters,
                             .bytes = grid_program(launch->kernel)->parameter_bytes};
    if (!runtime.options.uses_gpu) recorder_take_parameters(recorder, &parameters);

    run(attempt, runtime.options.uses_gpu);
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
    int socket = runtime.options.trial_socket;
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

FaultKind trace_launch(const RegisteredSymbol *symbol, KernelLaunch launch, CallSite *site, const char *refusal)
{
    const RuntimeOptions *options = &runtime.options;
    SourcePlace place = traced_place(call_site_place(&runtime.arena, site ? site : call_site_here(&runtime.arena)));
    Attempt attempt = {symbol, launch, .answer = {launch.number, symbol->symbol, symbol->name, .place = place},
                       .recorder = {.arena = &attempt.arena, .device = runtime.session.device}};
    attempt.launch.report = collect;
    attempt.launch.setup.print = hash_printed;
    attempt.launch.setup.context = &attempt;
    attempt.launch.observe = recorder_observe;
    attempt.launch.observer = &attempt.recorder;
    FaultKind fault = FAULT_NONE;
    if (refusal) {
        attempt.answer.refusal = refusal;
        attempt.answer.digest = "refused";
    } else if (launch.number == options->pause_at) {
        serve_trials(&attempt);
    } else {
        // On the way to a pause, note what is written, for the trials. The GPU is left out: its driver cannot fork.
        if (options->pause_at) attempt.launch.watches = WATCH_UNINITIALISED;
        fault = run(&attempt, options->uses_gpu && !options->pause_at);
    }
    trace_append(options->trace, &attempt.answer);
    arena_release(&attempt.arena);
    return fault;
}
