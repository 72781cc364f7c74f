// The public C API, on top of the driver and the report. What allocates runs under the guard of lib/guard.h.
#include <stdlib.h>

#include "check/check.h"
#include "cuwidth/cuwidth.h"
#include "driver/driver.h"
#include "lib/guard.h"
#include "report/formats.h"
#include "report/rules.h"

struct CuwidthReport {
    Arena arena;
    Report document; // which the public kernels and findings point into
    const char *error;
    LIST(CuwidthKernel) kernels;
    LIST(CuwidthFinding) findings;
};

static const CuwidthLevel PUBLIC_LEVELS[] = {
    [LEVEL_NOTE] = CUWIDTH_NOTE, [LEVEL_WARNING] = CUWIDTH_WARNING, [LEVEL_ERROR] = CUWIDTH_ERROR};
static const CuwidthVerdict PUBLIC_VERDICTS[] = {[VERDICT_PROVED] = CUWIDTH_PROVED,
                                                 [VERDICT_FINDING] = CUWIDTH_FINDING,
                                                 [VERDICT_UNDECIDED] = CUWIDTH_UNDECIDED,
                                                 [VERDICT_SKIPPED] = CUWIDTH_SKIPPED};

static bool read_options(Arena *arena, const CuwidthOptions *given, CheckOptions *options, Error *error)
{
    // The caller may have been built before the structure grew.
    uint64_t memory = given->size >= sizeof *given ? given->memory : 0;
    if (given->size < offsetof(CuwidthOptions, memory))
        return error_set(error, "set CuwidthOptions.size to sizeof(CuwidthOptions)");
    if (given->max_buffer > LARGEST_MAX_BUFFER)
        return error_set(error, "max_buffer is at most %d TiB", (int)(LARGEST_MAX_BUFFER >> 40));
    *options = (CheckOptions){.max_buffer = given->max_buffer ? given->max_buffer : DEFAULT_MAX_BUFFER,
                              .memory = memory ? memory : DEFAULT_MEMORY,
                              .wants_notes = given->with_notes,
                              .source_name = given->name,
                              .source = given->source};
    for (const char *const *text = given->assumptions; text && *text; text++) {
        KernelPattern pattern;
        const char *origin = arena_format(arena, "assumption '%s'", *text);
        if (!assumption_parse(arena, *text, &pattern, error)) return error_set(error, "%s: %s", origin, error->message);
        pattern.origin = origin;
        pattern.must_match = true;
        LIST_PUSH(arena, options->assumptions, pattern);
    }
    return true;
}

static Report check_text(Arena *arena, const char *ptx, const CuwidthOptions *given)
{
    CheckOptions options = {0};
    Policy policy = {.level = LEVEL_WARNING, .fail_on = LEVEL_ERROR, .reports_unused_comments = true};
    Error error;
    EntryList entries = {0};
    if (read_options(arena, given, &options, &error)) {
        Unit unit = {.kind = UNIT_PTX, .path = "<ptx>", .ptx = ptx ? ptx : ""};
        entries = check_units(arena, (UnitList){&unit, 1, 1}, &options, &(Schedule){.jobs = 1});
        policy.patterns = options_patterns(arena, &options);
    } else {
        LIST_PUSH(arena, entries, *error_entry(arena, error.message));
    }
    if (options.wants_notes) policy.level = LEVEL_NOTE;
    return report_build(arena, entries, &policy);
}

static CuwidthKernel public_kernel(const ReportedKernel *kernel)
{
    return (CuwidthKernel){kernel->symbol, kernel->name, PUBLIC_VERDICTS[kernel->verdict], kernel->reason};
}

static CuwidthFinding public_finding(const ReportedFinding *finding)
{
    return (CuwidthFinding){
        .rule = rule_name(finding->rule),
        .level = PUBLIC_LEVELS[finding->level],
        .kernel = finding->kernel,
        .file = finding->place.file,
        .line = finding->place.line,
        .column = finding->place.column,
        .ptx_line = finding->place.ptx_line,
        .message = finding->message,
        .launch = finding->launch,
        .effect = finding->effect,
        .fix = finding->fix,
    };
}

typedef struct {
    const char *ptx;
    const CuwidthOptions *options;
    CuwidthReport *report;
} CheckCall;

static void make_report(void *context)
{
    CheckCall *call = context;
    CuwidthReport *report = call->report = calloc(1, sizeof *report); // guarded, so never NULL
    Arena *arena = &report->arena;
    report->document = check_text(arena, call->ptx, call->options);
    const Report *document = &report->document;
    if (document->errors.count) report->error = strings_join(arena, document->errors, "\n");
    FOR_EACH_POINTER (kernel, document->kernels) LIST_PUSH(arena, report->kernels, public_kernel(kernel));
    FOR_EACH_POINTER (finding, document->findings) LIST_PUSH(arena, report->findings, public_finding(finding));
}

CuwidthReport *cuwidth_check_ptx(const char *ptx, const CuwidthOptions *options)
{
    CheckCall call = {.ptx = ptx, .options = options ? options : &(CuwidthOptions){.size = sizeof *options}};
    return guard_run(make_report, &call) ? call.report : NULL;
}

void cuwidth_free(CuwidthReport *report)
{
    if (!report) return;
    arena_release(&report->arena);
    free(report);
}

const char *cuwidth_error(const CuwidthReport *report)
{
    return report->error;
}

const CuwidthKernel *cuwidth_kernel(const CuwidthReport *report, size_t index)
{
    return index < report->kernels.count ? &report->kernels.items[index] : NULL;
}

const CuwidthFinding *cuwidth_finding(const CuwidthReport *report, size_t index)
{
    return index < report->findings.count ? &report->findings.items[index] : NULL;
}

typedef struct {
    const CuwidthReport *report;
    Format format;
    FILE *stream;
    char *text; // what the stream has taken, with a NUL after it
    size_t length, capacity;
} RenderCall;

// open_memstream would do, but glibc's drops text without an error when it cannot grow.
static ssize_t append_text(void *context, const char *bytes, size_t count)
{
    RenderCall *call = context;
    if (call->length + count >= call->capacity) {
        size_t capacity = 2 * (call->length + count) + 1;
        char *grown = realloc(call->text, capacity);
        if (!grown) return 0;
        call->text = grown;
        call->capacity = capacity;
    }
    memcpy(call->text + call->length, bytes, count);
    call->length += count;
    call->text[call->length] = '\0';
    return (ssize_t)count;
}

static void write_report(void *context)
{
    const RenderCall *call = context;
    report_write(call->stream, &call->report->document, call->format, false);
}

char *cuwidth_render(const CuwidthReport *report, const char *format)
{
    RenderCall call = {.report = report};
    while (FORMAT_NAMES[call.format] && !string_equals(FORMAT_NAMES[call.format], format)) call.format++;
    if (FORMAT_NAMES[call.format]) call.stream = fopencookie(&call, "w", (cookie_io_functions_t){.write = append_text});
    if (!call.stream) return NULL;
    bool is_whole = guard_run(write_report, &call) && !ferror(call.stream);
    if (fclose(call.stream) == 0 && is_whole) return call.text;
    free(call.text);
    return NULL;
}

const char *cuwidth_version(void)
{
    return CUWIDTH_VERSION;
}
