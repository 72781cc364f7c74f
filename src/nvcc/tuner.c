#include "nvcc/tuner.h"

#include <xxhash.h>

#include "base/digest.h"
#include "base/output.h"
#include "base/process.h"
#include "driver/cache.h"
#include "front/toolkit/toolkit.h"
#include "report/terminal.h"

typedef struct {
    const Tuner *tuner;
    const char *input, *output;
    const char *source; // or NULL
    TuneRequest request;
    Tuning outcome;
    Error error;
} Job;

// nvcc names a source's PTX "STEM.ptx" or "STEM.compute_90.ptx", after "tmpxft_PROCESS_THREAD-NUMBER_" if it is
// temporary. Any other name, as after `-ptx -o`, is taken for the first source's. Returns NULL without sources.
static const char *find_source(const Tuner *tuner, const char *ptx)
{
    const char *name = path_name(ptx), *number = string_after(name, "tmpxft_") ? strchr(name, '-') : NULL;
    if (number && strchr(number, '_')) name = strchr(number, '_') + 1;
    const char *found = NULL;
    size_t longest = 0;
    for (uint32_t i = 0; i < tuner->sources.count; i++) {
        const char *source = path_name(tuner->sources.items[i]);
        size_t length = strlen(source) - strlen(path_extension(source));
        if (length <= longest || strncmp(name, source, length) != 0 || name[length] != '.') continue;
        found = tuner->sources.items[i];
        longest = length;
    }
    return found || !tuner->sources.count ? found : tuner->sources.items[0];
}

static const char *shown_name(const Tuner *tuner, const char *ptx)
{
    const char *source = find_source(tuner, ptx);
    return terminal_text(tuner->arena, source ? path_for_user(tuner->arena, source) : ptx);
}

void tuner_warn(const Tuner *tuner, const char *ptx, const char *reason)
{
    (void)fprintf(tuner->messages, "cuwidth: warning: %s is built without tuning: %s\n", shown_name(tuner, ptx),
                  terminal_text(tuner->arena, reason));
}

static const char *describe_request(Arena *arena, const TuneRequest *request, Bytes ptx)
{
    const TuneOptions *options = &request->options;
    StringList parts = {0};
    STRINGS_ADD(arena, parts, "tune", digest_of_bytes(arena, ptx), arch_name(arena, options->arch),
                options->is_relocatable ? "relocatable" : "whole", request->rework.demotes_fp64 ? "floats" : "doubles");
    strings_append(arena, &parts, options->assembler_flags);
    for (uint32_t i = 0; i < request->kernels.count; i++) LIST_PUSH(arena, parts, request->kernels.items[i].origin);
    for (uint32_t i = 0; i < request->expectations.count; i++)
        LIST_PUSH(arena, parts, request->expectations.items[i].origin);
    return strings_join(arena, parts, "\n");
}

// What the cache keeps of one tuning.
typedef struct {
    TuneReport report;
    const char *ptx; // "" if it is the same as the input
} TuneResult;

static const Schema RESULT_SCHEMA =
    STRUCT(TuneResult, {"report", FIELD_AS(TuneResult, report, &TUNE_REPORT_SCHEMA)}, {"ptx", FIELD(TuneResult, ptx)});

static const TuneResult *tune_anew(Arena *arena, Job *job, Bytes ptx)
{
    StringList command = job->tuner->command;
    Unit source = {.kind = UNIT_SOURCE,
                   .path = job->source,
                   .compiler = command.items[0],
                   .flags = {command.items + 1, command.count - 1, command.count - 1},
                   .arch = job->request.options.arch};
    Bytes tuned;
    TuneResult *result = ARENA_NEW(arena, TuneResult, 1);
    if (!tune_text(arena, "its PTX", ptx, job->source ? &source : NULL, &job->request, &tuned, &result->report,
                   &job->error))
        return NULL;
    bool has_changed = result->report.changed || rework_has_changed(result->report.reworked);
    result->ptx = has_changed ? valid_text(arena, tuned.data) : "";
    return result;
}

// The cache's record is named after the PTX, and holds for as long as the toolkit's programs stay the same.
static const TuneResult *tune_or_recall(Arena *arena, Job *job, Bytes ptx)
{
    Cache cache = cache_open(arena, job->tuner->cache_folder, &(CheckOptions){0});
    cache.options = describe_request(arena, &job->request, ptx);
    Error missing; // which tuning will run into as well
    const char *assembler = toolkit_find(arena, "ptxas", &missing);
    const char *disassembler = toolkit_find(arena, "nvdisasm", &missing);
    // What is widened also depends on the comments in the sources.
    if (!assembler || !disassembler || job->request.rework.widens) return tune_anew(arena, job, ptx);
    Record record;
    const TuneResult *recalled = record_open(&record, &cache, assembler, arena, &RESULT_SCHEMA);
    const TuneResult *result = recalled ? recalled : tune_anew(arena, job, ptx);
    if (result && !recalled && cache.store) {
        dependencies_watch(&record.code, DEPENDS_ON_CONTENTS, assembler);
        dependencies_watch(&record.code, DEPENDS_ON_CONTENTS, disassembler);
        record_store(&record, &cache, &RESULT_SCHEMA, result);
        store_trim(cache.store);
    }
    record_close(&record);
    return result;
}

static bool write_report(Arena *arena, const Job *job, TuneReport report, Error *error)
{
    const char *input = job->source ? job->source : path_resolve(arena, job->input);
    const char *target = arch_name(arena, job->request.options.arch);
    report.input = input;
    report.target = target;
    // Sources in different folders may have one name.
    const char *name =
        arena_format(arena, "%s.%08x.%s.json", path_name(input), (uint32_t)XXH3_64bits(input, strlen(input)), target);
    folder_make(arena, job->tuner->report_folder);
    Output output;
    if (!output_open(&output, path_join(arena, job->tuner->report_folder, name), error)) return false;
    schema_print(output.stream, &TUNE_REPORT_SCHEMA, &report);
    return output_commit(&output, error);
}

static void show_report(Arena *arena, const Job *job, const TuneReport *report)
{
    const Tuner *tuner = job->tuner;
    Error error;
    if (tuner->is_verbose || rework_has_changed(report->reworked) || rework_leaves_findings(report->reworked)) {
        (void)fprintf(tuner->messages, "cuwidth: %s, for %s:\n", shown_name(tuner, job->input),
                      arch_name(arena, job->request.options.arch));
        if (tuner->is_verbose)
            tune_write_text(tuner->messages, report);
        else
            rework_write_text(tuner->messages, report->reworked);
    }
    if (tuner->report_folder && !write_report(arena, job, *report, &error))
        (void)fprintf(tuner->messages, "cuwidth: warning: %s\n", terminal_text(arena, error.message));
    (void)fflush(tuner->messages);
}

// Such as "sm_90", then "debug".
static StringList target_words(Arena *arena, Bytes ptx)
{
    static const char DIRECTIVE[] = "\n.target";
    const char *line = strstr(ptx.data, DIRECTIVE);
    line = line ? line + strlen(DIRECTIVE) : "";
    return string_split(arena, arena_text(arena, line, strcspn(line, "\r\n")), " \t,");
}

static Tuning tune_file(Arena *arena, Job *job)
{
    Bytes ptx;
    if (!file_read(arena, job->input, &ptx, &job->error)) return TUNING_FAILED;
    const ReworkOptions *rework = &job->request.rework;
    StringList target = target_words(arena, ptx);
    if (target.count && !job->request.options.arch.number) arch_parse(target.items[0], &job->request.options.arch);
    bool is_untunable =
        !bytes_contain(ptx, ".entry") || (target.count && string_equals(target.items[target.count - 1], "debug"));
    if (is_untunable && !rework->widens && !rework->demotes_fp64) return TUNING_UNCHANGED;
    const TuneResult *result = tune_or_recall(arena, job, ptx);
    if (!result) return TUNING_FAILED;
    show_report(arena, job, &result->report);
    if (!*result->ptx) return TUNING_UNCHANGED;
    Output output;
    if (!output_open(&output, job->output, &job->error)) return TUNING_FAILED;
    output.is_disposable = true;
    (void)fputs(result->ptx, output.stream); // committing checks the stream
    return output_commit(&output, &job->error) ? TUNING_CHANGED : TUNING_FAILED;
}

// The process ends straight after, so nothing is freed.
static void run_job(void *state)
{
    Job *job = state;
    jmp_buf out_of_memory;
    job->tuner->arena->out_of_memory = &out_of_memory;
    if (setjmp(out_of_memory))
        error_set(&job->error, "out of memory");
    else
        job->outcome = tune_file(job->tuner->arena, job);
}

Tuning tuner_tune(const Tuner *tuner, const char *input, TuneOptions options, const char *output, Error *error)
{
    Job job = {tuner, input, output, find_source(tuner, input), tuner->request, TUNING_FAILED, {""}};
    if (options_exclude(tuner->arena, tuner->check, job.source ? job.source : input)) return TUNING_UNCHANGED;
    options.jobs = job.request.options.jobs;
    job.request.options = options;
    if (!process_apart(run_job, &job, sizeof job, tuner->seconds, error)) return TUNING_FAILED;
    *error = job.error;
    return job.outcome;
}
