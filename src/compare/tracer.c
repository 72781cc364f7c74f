#include "compare/tracer.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "compare/message.h"
#include "compare/mirror.h"

// One run of a launch.
typedef struct {
    const TracedLaunch *traced;
    const json_t *request; // NULL for the program's own
    json_t *answer;
    Arena arena;
    Recorder recorder;
    uint64_t printed; // a hash
    Session outer;    // as it was
} Attempt;

static void put_place(json_t *object, SourcePlace place, uint32_t ptx_line)
{
    if (place.line) put_text(object, "file", place.file);
    if (place.line) put_number(object, "line", place.line);
    if (ptx_line) put_number(object, "ptx_line", ptx_line);
}

static void collect(void *context, const Diagnostic *diagnostic)
{
    Attempt *attempt = context;
    json_t *json = json_pack("{si}", "kind", diagnostic->kind);
    put_text(json, "message", diagnostic->message);
    put_place(json, diagnostic->place, diagnostic->ptx_line);
    for (uint32_t i = 0; i < diagnostic->notes.count; i++)
        put_item(json, "notes", text_value(diagnostic->notes.items[i]));
    put_item(attempt->answer, "diagnostics", json);
    if (!attempt->request) attempt->outer.report(attempt->outer.context, diagnostic);
}

// An assertion's text names the source file, which is the same, and a thread, which need not be.
static void hash_printed(void *context, bool is_assertion, const char *text, size_t length)
{
    Attempt *attempt = context;
    const GridSetup *setup = &attempt->traced->launch.setup;
    if (!is_assertion) attempt->printed = XXH3_64bits_withSeed(text, length, attempt->printed);
    if (!attempt->request) setup->print(setup->context, is_assertion, text, length);
}

static bool clear(bool *setting)
{
    bool was_set = *setting;
    *setting = false;
    return was_set;
}

static bool apply_changes(json_int_t changes, Operation operation, bool has_product, Arithmetic *arithmetic)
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
    json_t *key = text_value(arena_format(&attempt->arena, "%s:%u", place.line ? place.file : "", place.line));
    const json_t *wanted = json_object_get(attempt->request, "lines");
    if ((!wanted || json_object_get(wanted, json_string_value(key))) &&
        apply_changes(get_number(attempt->request, "changes"), instruction->operation, product, arithmetic)) {
        const json_t *before = json_object_get(json_object_get(attempt->answer, "lines"), json_string_value(key));
        json_t *line = json_pack("{sb sI sI}", "in_toolkit", place.in_toolkit || !place.line, "count",
                                 get_number(before, "count") + 1, "approximate",
                                 get_number(before, "approximate") + arithmetic->approximates);
        put_place(line, place, instruction->ptx_line);
        json_object_set_new(json_object_get(attempt->answer, "lines"), json_string_value(key), line);
    }
    json_decref(key);
}

static json_t *writer_json(Attempt *attempt, const Writer *writer)
{
    Type type = writer->instruction->operation.type;
    json_t *json =
        json_pack("{sI si si sb sb sb}", "block", (json_int_t)writer->place.block_number, "thread",
                  writer->place.thread_number, "bytes", type_bits(type) < 8 ? 4 : type_bits(type) / 8, "is_float",
                  type == TYPE_F32 || type == TYPE_F64, "is_atomic", writer->instruction->operation.op == OP_ATOMIC,
                  "in_toolkit", writer->instruction->place.in_toolkit);
    Arena *arena = &attempt->arena;
    put_place(json, writer->instruction->place, writer->instruction->ptx_line);
    put_text(json, "by",
             arena_format(arena, "thread %s of block %s", triple_text(arena, writer->place.thread, 0),
                          triple_text(arena, writer->place.block, 0)));
    put_text(json, "allocation", session_allocation_text(attempt->traced->session, arena, writer->allocation));
    put_wide(json, "offset", writer->offset);
    put_number(json, "allocation_bytes", (json_int_t)writer->allocation->bytes);
    return json;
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
    uint64_t digest = fault ? fault : recorder_digest(&attempt->recorder) + attempt->printed;
    put_wide(attempt->answer, "digest", digest);
    put_wide(attempt->answer, "printed", attempt->printed);
    if (fault) json_object_set_new(attempt->answer, "faulted", json_true());
    return fault;
}

static bool run_trial(Attempt *attempt, Error *error)
{
    const TracedLaunch *traced = attempt->traced;
    const json_t *request = attempt->request, *watch = json_object_get(request, "watch");
    Recorder *recorder = &attempt->recorder;
    KernelLaunch launch = traced->launch;
    json_object_set_new(attempt->answer, "lines", json_object());
    KernelOptions options = {traced->never_fuses, traced->options->errs_most, adjust, attempt};
    if (!(launch.kernel = grid_load_kernel(traced->module, traced->function, &options, error))) return false;

    Focus focus = {(uint64_t)get_number(watch, "block"), (uint32_t)get_number(watch, "thread"), true, traced->is_debug};
    if (watch) launch.watches = WATCH_ALL;
    if (json_object_get(watch, "thread")) launch.focus = &focus;
    traced->session->reported = NULL;

    recorder->keeps_reads = has_text(request, "images") || has_text(request, "adopt");
    recorder->probe = (uint64_t)get_number(request, "probe");
    if (has_text(request, "adopt") && !images_map(get_text(request, "adopt"), &recorder->adopted, error)) return false;
    Allocation parameters = {.host = (uint8_t *)launch.setup.parameters,
                             .bytes = grid_program(launch.kernel)->parameter_bytes};
    if (!traced->options->uses_gpu) recorder_take_parameters(recorder, &parameters);

    run(attempt, launch, traced->options->uses_gpu);
    uint64_t value;
    if (recorder_value(recorder, recorder->probe, (uint32_t)get_number(request, "bytes"), &value))
        put_wide(attempt->answer, "value", value);
    if (recorder->writer.instruction)
        json_object_set_new(attempt->answer, "writer", writer_json(attempt, &recorder->writer));
    return !has_text(request, "images") || recorder_write_images(recorder, get_text(request, "images"), error);
}

static _Noreturn void answer_in_child(Attempt *attempt, int socket)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    (void)signal(SIGALRM, SIG_DFL);
    alarm((unsigned)get_number(attempt->request, "seconds"));
    Error error;
    if (!run_trial(attempt, &error)) attempt->answer = json_pack("{so}", "failure", text_value(error.message));
    alarm(0);
    _exit(!message_write(socket, attempt->answer));
}

static _Noreturn void serve_trials(Attempt *attempt)
{
    int socket = attempt->traced->options->trial_socket;
    (void)signal(SIGCHLD, SIG_DFL);
    message_write(socket, attempt->answer);
    for (json_t *request; (attempt->request = request = message_read(socket)); json_decref(request)) {
        pid_t child = fork();
        if (child == 0) answer_in_child(attempt, socket);
        int status = 1;
        if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
        json_t *failure = json_pack("{ss}", "failure", "a trial of the launch did not finish");
        if (status) message_write(socket, failure);
        json_decref(failure);
    }
    _exit(0);
}

static void append_line(const RuntimeOptions *options, json_t *line)
{
    FILE *trace = fopen(options->trace, "ae");
    bool is_written = trace && json_dumpf(line, trace, JSON_COMPACT) == 0 && fputc('\n', trace) != EOF;
    if (!trace || fclose(trace) != 0 || !is_written) {
        perror(options->trace);
        _exit(RUN_STATUS_FAILED);
    }
    json_decref(line);
}

void trace_stop(const RuntimeOptions *options, int status)
{
    append_line(options, json_pack("{si}", "stopped", status));
}

FaultKind trace_launch(const TracedLaunch *traced, const char *refusal)
{
    const RuntimeOptions *options = traced->options;
    Attempt attempt = {.traced = traced, .answer = json_object()};
    attempt.recorder = recorder_make(&attempt.arena, traced->session->device);
    KernelLaunch launch = traced->launch;
    FaultKind fault = FAULT_NONE;
    if (refusal) {
        put_text(attempt.answer, "refusal", refusal);
        put_text(attempt.answer, "digest", "refused");
    } else if (launch.number == options->pause_at) {
        serve_trials(&attempt);
    } else {
        // A trial has to know what earlier launches wrote. They agreed, and the driver would not survive a fork.
        if (options->pause_at) launch.watches = WATCH_UNINITIALISED;
        fault = run(&attempt, launch, options->uses_gpu && !options->pause_at);
    }
    put_number(attempt.answer, "launch", (json_int_t)launch.number);
    put_text(attempt.answer, "kernel", traced->symbol);
    put_text(attempt.answer, "name", launch.name);
    put_place(attempt.answer, traced->place, 0);
    append_line(options, attempt.answer);
    arena_release(&attempt.arena);
    return fault;
}
