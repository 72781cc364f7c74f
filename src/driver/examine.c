#include "driver/examine.h"

#include <stdlib.h>

#include "base/digest.h"
#include "check/builds.h"
#include "check/rules/advice.h"
#include "check/rules/build_rules.h"
#include "driver/assumptions.h"
#include "driver/host_findings.h"
#include "driver/host_reading.h"
#include "driver/launches.h"
#include "driver/prices.h"
#include "driver/unchecked.h"
#include "front/load/dialect.h"
#include "front/load/triton_ranges.h"
#include "front/ptx/module.h"
#include "report/names.h"
#include "report/parameters.h"
#include "report/rules.h"

typedef struct {
    Arena *arena;
    const Subject *subject;
    uint32_t index;
    const LoadedKernel *kernel;
    const ModuleFile *file; // where it is declared, or NULL
    uint32_t line;
    Span extent;
    bool has_best_signature;
    LIST(Assumption) assumptions; // as the checker takes them
    StringList stated;            // as the user wrote them
    NamedTextList remarks;        // how some of those were changed
    NameCounter used;             // the origins of the patterns and comments that applied
    Entry entry;
} Examination;

static const PtxFunction *kernel_function(const Examination *exam)
{
    uint32_t function = exam->kernel->function;
    return function == NO_INDEX ? NULL : &exam->subject->module.ptx->functions.items[function];
}

// Compilers open a body with a `.loc` of its declaration.
static void find_declaration(Examination *exam)
{
    const PtxFunction *function = kernel_function(exam);
    if (!function || !function->body.text) return;
    const char *at = function->body.text, *end = at + function->body.length;
    while ((at = memmem(at, (size_t)(end - at), ".loc", 4)) && at[4] != ' ' && at[4] != '\t') at += 4;
    if (!at) return;
    char *rest;
    uint32_t number = (uint32_t)strtoul(at + 4, &rest, 10);
    exam->line = (uint32_t)strtoul(rest, NULL, 10);
    exam->file = subject_file(exam->subject, ptx_file_path(exam->subject->module.ptx, number));
    if (exam->file) exam->extent = source_function(&exam->file->source, exam->line);
}

static Examination begin_examination(Arena *arena, const Subject *subject, uint32_t kernel)
{
    Examination exam = {arena, subject, kernel, .kernel = &subject->module.kernels[kernel]};
    find_declaration(&exam);
    return exam;
}

static bool is_selected(Examination *exam)
{
    KernelPatternList patterns = exam->subject->options->kernels;
    StringList origins = patterns_matching(exam->arena, patterns, exam->kernel);
    counter_add_all(exam->arena, &exam->used, origins);
    return (origins.count || !patterns.count) && !(exam->file && exam->file->is_excluded);
}

static PythonDef python_def(const Examination *exam)
{
    bool has_def = exam->file && exam->file->source.is_python;
    return has_def ? python_def_read(exam->arena, &exam->file->source, exam->extent) : (PythonDef){0};
}

static Signature signature_of(const Examination *exam, SignatureGrade grade)
{
    const PtxFunction *function = kernel_function(exam);
    Dialect dialect = function && grade != SIGNATURE_HOST ? dialect_of(function->name) : DIALECT_PLAIN;
    if (dialect == DIALECT_NUMBA) return numba_signature(exam->arena, function, python_def(exam));
    if (dialect == DIALECT_WARP)
        return warp_signature(exam->arena, exam->subject->module.ptx, function, python_def(exam));
    return module_signature(exam->arena, &exam->subject->module, exam->index, grade);
}

static bool has_names(Signature signature)
{
    for (uint32_t i = 0; i < signature.parameter_count; i++)
        if (signature.parameters[i].name) return true;
    return false;
}

static Signature with_names(const Examination *exam, Signature cheap)
{
    if (!exam->file || has_names(cheap)) return cheap;
    return signature_from_source(exam->arena, &exam->file->source, exam->line,
                                 kernel_bare_name(exam->arena, exam->kernel->name), kernel_function(exam), cheap);
}

Signature subject_signature(Arena *arena, const Subject *subject, uint32_t kernel)
{
    Examination exam = begin_examination(arena, subject, kernel);
    return with_names(&exam, signature_of(&exam, SIGNATURE_CHEAP));
}

// A kernel without PTX has no known parameters, so any assumption is taken to fit it.
static FittedAssumption fit_assumption(const Examination *exam, const char *expression)
{
    if (!kernel_function(exam)) return (FittedAssumption){.expression = expression};
    AssumedKernel kernel = {kernel_function(exam), with_names(exam, signature_of(exam, SIGNATURE_FULL)),
                            module_triton_ir(&exam->subject->module), exam->file ? &exam->file->source : NULL,
                            exam->extent};
    return assumption_fit(exam->arena, &kernel, expression);
}

const char *subject_lacking_name(Arena *arena, const Subject *subject, uint32_t kernel, const char *expression)
{
    Examination exam = begin_examination(arena, subject, kernel);
    return fit_assumption(&exam, expression).lacking;
}

static void take_assumption(Examination *exam, Assumption stated, FittedAssumption fitted)
{
    if (!fitted.lacking) counter_add(exam->arena, &exam->used, stated.origin);
    if (fitted.expression) LIST_PUSH(exam->arena, exam->assumptions, (Assumption){fitted.expression, stated.origin});
    if (!fitted.expression && fitted.lacking) return;
    LIST_PUSH(exam->arena, exam->stated, stated.expression);
    if (fitted.remark) LIST_PUSH(exam->arena, exam->remarks, (NamedText){stated.expression, fitted.remark});
}

// A library's own launcher guarantees it, so it is a premise like the hardware's limits, and no assumption of the
// user's.
static void add_launch_premise(Examination *exam)
{
    const PtxFunction *function = kernel_function(exam);
    if (!function || dialect_of(function->name) != DIALECT_WARP) return;
    const char *premise = warp_launch_premise(exam->arena, exam->subject->module.ptx, function);
    if (premise) LIST_PUSH(exam->arena, exam->assumptions, (Assumption){premise, "what wp.launch guarantees"});
}

// A name that this kernel lacks is an error in a comment, but not in --assume, whose glob may match other kernels.
static void gather_assumptions(Examination *exam)
{
    const Subject *subject = exam->subject;
    add_launch_premise(exam);
    FOR_EACH (pattern, subject->options->assumptions) {
        if (!pattern_matches(exam->arena, pattern, exam->kernel)) continue;
        FittedAssumption fitted = fit_assumption(exam, pattern->expression);
        take_assumption(exam, (Assumption){pattern->expression, pattern->origin}, fitted);
        if (fitted.lacking)
            LIST_PUSH(
                exam->arena, exam->entry.lacking,
                (NamedText){pattern->origin, arena_format(exam->arena, "%s: %s", pattern->origin, fitted.lacking)});
    }
    FOR_EACH (comment, subject->comments) {
        if (!exam->file || !comment->is_assumption || comment->file != &exam->file->source ||
            comment->span.start < exam->extent.start || comment->span.start > exam->extent.end)
            continue;
        FittedAssumption fitted = fit_assumption(exam, comment->text);
        if (fitted.lacking) fitted = (FittedAssumption){.expression = comment->text}; // for the checker to refuse
        take_assumption(exam, (Assumption){comment->text, comment_origin(exam->arena, comment)}, fitted);
    }
}

static HostLaunchRefs gather_launches(Examination *exam)
{
    return subject_launches(exam->arena, exam->subject, exam->index, &exam->used, &exam->entry.lacking);
}

// It asks only for faults with a witness.
static CheckRequest plain_request(Examination *exam)
{
    const Subject *subject = exam->subject;
    gather_assumptions(exam);
    CheckRequest request = {.module = subject->module.ptx,
                            .kernel = exam->kernel->function,
                            .source = subject_mask_reader(subject),
                            .assumptions = exam->assumptions.items,
                            .assumption_count = exam->assumptions.count,
                            .launches = gather_launches(exam),
                            .max_buffer = subject->options->max_buffer,
                            .memory = subject->options->memory};
    if (subject->host) host_reading_fill(exam->arena, subject->host, exam->kernel, &request);
    return request;
}

NamedTextList examine_assumptions(Arena *arena, const Subject *subject, uint32_t kernel, const char **assumed)
{
    Examination exam = begin_examination(arena, subject, kernel);
    gather_assumptions(&exam);
    StringList parts = exam.stated;
    if (gather_launches(&exam).count)
        STRINGS_ADD(arena, parts, launches_digest(arena, subject->options, exam.kernel->symbol));
    FOR_EACH (assumption, exam.assumptions) STRINGS_ADD(arena, parts, assumption->origin, assumption->expression);
    strings_append(arena, &parts, exam.used.names);
    *assumed = strings_join(arena, parts, "\n");
    return exam.entry.lacking;
}

// Returns whether the full signature says more than the one in the request.
static bool take_full_signature(Examination *exam, CheckRequest *request)
{
    if (exam->has_best_signature) return false;
    exam->has_best_signature = true;
    Signature full = signature_of(exam, SIGNATURE_FULL);
    if (has_names(full)) request->signature = full;
    return has_names(full);
}

// The full signature costs a second compile, so a kernel that is settled without it never asks for it.
static bool decide(Examination *exam, CheckRequest *request, KernelResult *result, Error *error)
{
    const PtxFunction *function = kernel_function(exam);
    if (!function) {
        const char *unread = exam->subject->module.unread;
        *result = (KernelResult){.verdict = VERDICT_SKIPPED, .reason = unread ? unread : "it ships without PTX"};
        return true;
    }
    Signature cheap = signature_of(exam, SIGNATURE_CHEAP);
    exam->has_best_signature = has_names(cheap) || !function->parameters.count;
    request->signature = with_names(exam, cheap);
    if (request->assumption_count || !cheap.parameter_count || request->dump_after) take_full_signature(exam, request);
    if (!check_kernel(exam->arena, request, result, error)) return false;
    if (!(result->finding_count || result->wants_types) || !take_full_signature(exam, request)) return true;
    return check_kernel(exam->arena, request, result, error);
}

static bool decide_in_each_build(Examination *exam, CheckRequest *request, KernelResult *result, Error *error)
{
    const PtxModule *unoptimised = kernel_function(exam) ? module_unoptimised(&exam->subject->module) : NULL;
    if (!unoptimised) return decide(exam, request, result, error);
    request->signature = with_names(exam, signature_of(exam, SIGNATURE_FULL));
    exam->has_best_signature = true;
    return check_both_builds(exam->arena, request, unoptimised, result, error);
}

// The assumption that the checker suggests for an undecided kernel is kept only if the kernel is proved under it.
static void try_suggestion(Examination *exam, CheckRequest request, KernelResult *result)
{
    if (result->verdict != VERDICT_UNDECIDED || !result->settled_by) return;
    Assumption *assumptions = ARENA_NEW(exam->arena, Assumption, request.assumption_count + 1);
    for (uint32_t i = 0; i < request.assumption_count; i++) assumptions[i] = request.assumptions[i];
    assumptions[request.assumption_count++] = (Assumption){result->settled_by, "a suggestion"};
    request.assumptions = assumptions;
    request.only_proves = true;
    request.wants_notes = false;
    request.dump_after = NULL;
    KernelResult assumed;
    Error error;
    if (!decide_in_each_build(exam, &request, &assumed, &error) || assumed.verdict != VERDICT_PROVED)
        result->settled_by = NULL;
}

static bool find_other_layout(Examination *exam, CheckRequest *request, Finding *finding)
{
    if (!kernel_function(exam)) return false;
    Signature host = signature_of(exam, SIGNATURE_HOST);
    if (!host.parameter_count) return false;
    take_full_signature(exam, request);
    return find_layout_mismatch(exam->arena, host, request->signature, finding);
}

// Findings about the build go at the kernel's declaration. A kernel that is skipped or undecided stays so.
static void add_build_findings(Examination *exam, CheckRequest *request, KernelResult *result)
{
    const Subject *subject = exam->subject;
    Finding *findings = ARENA_NEW(exam->arena, Finding, result->finding_count + 2);
    uint32_t count = find_arch_mismatch(exam->arena, subject->module.images, subject->options->gpu, findings);
    count += find_other_layout(exam, request, &findings[count]);
    if (count && result->verdict == VERDICT_PROVED) result->verdict = VERDICT_FINDING;
    for (uint32_t i = 0; i < count && exam->file; i++)
        findings[i].location.source = (SourcePlace){.file = exam->file->name, .line = exam->line};
    for (uint32_t i = 0; i < result->finding_count; i++) findings[count++] = result->findings[i];
    result->findings = findings;
    result->finding_count = count;
}

// Notes name parameters too, so a kernel that has any is advised on again with the full signature.
static bool add_advice(Examination *exam, CheckRequest *request, KernelResult *result, Error *error)
{
    FindingList notes, all = {0};
    DivisionFinder finder = subject_division_finder(exam->subject);
    if (!request->wants_notes || !kernel_function(exam)) return true;
    if (!advise_kernel(exam->arena, request, finder, &notes, error)) return false;
    if (notes.count && take_full_signature(exam, request) &&
        !advise_kernel(exam->arena, request, finder, &notes, error))
        return false;
    for (uint32_t i = 0; i < result->finding_count; i++) LIST_PUSH(exam->arena, all, result->findings[i]);
    for (uint32_t i = 0; i < notes.count; i++) LIST_PUSH(exam->arena, all, notes.items[i]);
    result->findings = all.items;
    result->finding_count = all.count;
    return true;
}

static ReportedPlace *place_of(const Examination *exam, Location location)
{
    const ModuleFile *file = subject_file(exam->subject, location.source.file);
    ReportedPlace *place = ARENA_NEW(exam->arena, ReportedPlace, 1);
    *place = reported_place(file ? &file->source : NULL, location);
    return place;
}

static ReportedKernel *describe_kernel(const Examination *exam, const CheckRequest *request, const KernelResult *result)
{
    Arena *arena = exam->arena;
    const LoadedModule *module = &exam->subject->module;
    ReportedKernel *kernel = ARENA_NEW(arena, ReportedKernel, 1);
    *kernel = (ReportedKernel){.name = exam->kernel->name,
                               .symbol = exam->kernel->symbol,
                               .input = module->name,
                               .target = module->target.number ? arch_name(arena, module->target) : NULL,
                               .verdict = result->verdict,
                               .lacks_ptx = !kernel_function(exam),
                               .is_unoptimised = result->is_unoptimised,
                               .assumptions = exam->stated,
                               .assumption_remarks = exam->remarks};
    if (result->verdict == VERDICT_UNDECIDED || result->verdict == VERDICT_SKIPPED)
        kernel->reason = result->reason ? result->reason : verdict_name(result->verdict);
    if (kernel_function(exam))
        kernel->unoptimised_problem =
            result->unoptimised_problem ? result->unoptimised_problem : module_unoptimised_problem(module);
    if (result->verdict == VERDICT_UNDECIDED) {
        kernel->settled_by = result->settled_by;
        if (result->undecided_at.ptx_line) kernel->undecided_at = place_of(exam, result->undecided_at);
    }
    if (exam->subject->host) kernel->host_problem = host_reading_problem(exam->subject->host, request);
    if (exam->file)
        kernel->place = place_of(exam, (Location){.source = {.file = exam->file->name, .line = exam->line}});
    if (result->finding_count) kernel->declaration = kernel_declaration(arena, exam->kernel->name, request->signature);
    if (result->finding_count && exam->extent.end) {
        const char *code = source_squeezed(arena, &exam->file->source, exam->extent);
        kernel->digest = short_digest(arena, (Bytes){code, strlen(code)});
    }
    for (const CallSite *site = result->launch_sites; site < result->launch_sites + result->launch_site_count; site++)
        LIST_PUSH(arena, kernel->launch_sites, *place_of(exam, (Location){.source = {site->file, .line = site->line}}));
    for (uint32_t i = 0; i < result->deliberate_wrap_count; i++)
        LIST_PUSH(arena, kernel->deliberate_wraps, *place_of(exam, result->deliberate_wraps[i]));
    return kernel;
}

static bool is_ignored_by(const Examination *exam, const Comment *comment, const Finding *finding,
                          const SourceFile *source)
{
    const char *rule = rule_name(finding->rule);
    return comment_ignores(comment, rule, source, finding->location.source.line) ||
           (exam->file && comment_ignores(comment, rule, &exam->file->source, exam->line));
}

// A library launches its kernels with sizes that it has chosen to fit, which a kernel alone does not show, so most
// findings in its headers are false alarms. It does not choose the width of an iterator's index, nor of a parameter
// that the caller's functor or iterator takes an index in. Those findings are the caller's.
static bool is_librarys_own(Arena *arena, const LoadedKernel *kernel, const Finding *finding)
{
    const SourcePlace *place = &finding->location.source, *access = &finding->effect.access.source;
    if (!place->in_toolkit) return false;
    bool is_in_iterator = place->file && (strstr(place->file, "/iterator/") || strstr(place->file, "/__iterator/"));
    bool is_cut_for_caller = finding->rule == RULE_INDEX_TRUNCATION && access->file && !access->in_toolkit;
    return !(is_in_iterator || is_cut_for_caller) || !*kernel_chosen_types(arena, kernel->name);
}

void subject_drop_excused(const Subject *subject, uint32_t kernel, KernelResult *result)
{
    Arena arena = {0};
    Examination exam = begin_examination(&arena, subject, kernel);
    uint32_t kept = 0;
    for (const Finding *finding = result->findings; finding < result->findings + result->finding_count; finding++) {
        const ModuleFile *file = subject_file(subject, finding->location.source.file);
        bool is_excused = is_librarys_own(&arena, exam.kernel, finding) || (file && file->is_excluded);
        FOR_EACH (comment, subject->comments)
            is_excused |= is_ignored_by(&exam, comment, finding, file ? &file->source : NULL);
        if (!is_excused) result->findings[kept++] = *finding;
    }
    result->finding_count = kept;
    arena_release(&arena);
}

bool subject_check(Arena *arena, const Subject *subject, uint32_t kernel, CheckRequest *request, KernelResult *result,
                   Error *error)
{
    Examination exam = begin_examination(arena, subject, kernel);
    *request = plain_request(&exam);
    return decide(&exam, request, result, error);
}

// Warp wraps a kernel in a loop, and what is hoisted out of that has no line. Unlike a .cu file, it has no unoptimised
// build to give one, so the line of the effect stands in.
static void place_hoisted_findings(const Examination *exam, KernelResult *result)
{
    if (dialect_of(exam->kernel->symbol) == DIALECT_PLAIN) return;
    for (uint32_t i = 0; i < result->finding_count; i++) {
        Finding *finding = &result->findings[i];
        if (!finding->location.source.line) finding->location.source = finding->effect.access.source;
    }
}

static void add_finding(Examination *exam, const Finding *finding)
{
    const SourcePlace *place = &finding->location.source;
    const ModuleFile *file = subject_file(exam->subject, place->file);
    const SourceFile *source = file ? &file->source : NULL;
    ReportedFinding reported = finding_describe(exam->arena, finding, exam->entry.kernel, source, exam->subject->memo);
    if (is_librarys_own(exam->arena, exam->kernel, finding))
        reported.hidden = HIDDEN_IN_TOOLKIT;
    else if (place->in_toolkit)
        reported.instantiated_with = kernel_chosen_types(exam->arena, exam->kernel->name);
    if (file && file->is_excluded) reported.hidden = HIDDEN_EXCLUDED;
    FOR_EACH (comment, exam->subject->comments) {
        if (!is_ignored_by(exam, comment, finding, source)) continue;
        reported.ignored_because = comment->text;
        counter_add(exam->arena, &exam->used, comment_origin(exam->arena, comment));
    }
    LIST_PUSH(exam->arena, exam->entry.findings, reported);
}

static void list_passed_over(Examination *exam, const CheckRequest *request, const KernelResult *result)
{
    if (!result->passed_over) return;
    Arena *arena = exam->arena;
    CallSite site = result->passed_over->site;
    Unchecked launch = {*site.file ? path_for_user(arena, site.file) : exam->subject->module.name,
                        arena_format(arena, "a recorded launch of %s", exam->kernel->name),
                        arena_format(arena, "it breaks the assumption `%s`",
                                     request->assumptions[result->broken_assumption].expression),
                        site.line};
    LIST_PUSH(arena, exam->entry.unchecked,
              (PendingUnchecked){arena_format(arena, "passed over %s %s", launch.what, launch.reason), launch});
}

static void examine(Examination *exam)
{
    const CheckOptions *options = exam->subject->options;
    CheckRequest request = plain_request(exam);
    request.wants_notes = options->wants_notes;
    request.dump_after = options->dump_after;
    request.dump = options->dump;
    if (!is_selected(exam)) return;
    KernelResult result = {0};
    Error error;
    bool is_checked = decide_in_each_build(exam, &request, &result, &error);
    if (!is_checked || !add_advice(exam, &request, &result, &error)) {
        exam->entry.error = arena_format(exam->arena, "%s", error.message);
        result = (KernelResult){.verdict = VERDICT_SKIPPED, .reason = "an error stopped its check"};
    }
    list_passed_over(exam, &request, &result);
    place_hoisted_findings(exam, &result);
    try_suggestion(exam, request, &result);
    add_build_findings(exam, &request, &result);
    exam->entry.kernel = describe_kernel(exam, &request, &result);
    for (uint32_t i = 0; i < result.finding_count; i++) add_finding(exam, &result.findings[i]);
    if (options->wants_prices && result.finding_count && kernel_function(exam))
        prices_add(exam->arena, exam->subject, &request, &result, &exam->entry);
}

static bool examine_in_memory(Examination *exam)
{
    jmp_buf out_of_memory;
    exam->arena->out_of_memory = &out_of_memory;
    bool fitted = false;
    if (setjmp(out_of_memory) == 0) {
        examine(exam);
        fitted = true;
    }
    exam->arena->out_of_memory = NULL;
    return fitted;
}

Entry *examine_kernel(Arena *arena, const Subject *subject, uint32_t kernel)
{
    Arena scratch = {0};
    Examination exam = begin_examination(&scratch, subject, kernel);
    // Taken beforehand, since a check that runs out of memory leaves none for its own error.
    const char *failure =
        arena_format(arena, "%s: out of memory while checking %s", subject->module.name, exam.kernel->name);
    if (!examine_in_memory(&exam)) exam.entry = (Entry){.error = failure};
    exam.entry.used = exam.used.names;
    Entry *entry = entry_copy(arena, &exam.entry);
    arena_release(&scratch);
    return entry;
}

static const Entry *host_entry(Arena *arena, const Subject *subject)
{
    const HostReading *host = subject->host;
    Entry *entry = host->code ? host_findings_entry(arena, subject, host->code, host->request.kernels)
                              : entry_copy(arena, &(Entry){0});
    entry->has_host_calls = host->code && host->code->calls.count;
    host_reading_add_unread(arena, host, entry);
    return entry;
}

Entry *examine_host(Arena *arena, const Subject *subject)
{
    Entry *failure =
        error_entry(arena, arena_format(arena, "%s: out of memory in its host code", subject->module.name));
    Arena *scratch = ARENA_NEW(arena, Arena, 1); // not a variable, which a jump would leave undefined
    jmp_buf out_of_memory;
    scratch->out_of_memory = &out_of_memory;
    if (setjmp(out_of_memory)) {
        arena_release(scratch);
        return failure;
    }
    Entry *entry = entry_copy(arena, host_entry(scratch, subject));
    arena_release(scratch);
    return entry;
}

// Without the host code, there is no telling whether a comment about a launch is used.
static bool is_about_unread_code(const Subject *subject, const Comment *comment)
{
    if (subject->host && !host_reading_has_failed(subject->host)) return false;
    FOR_EACH_POINTER (rule, comment->rules)
        if (string_after(rule, "launch-")) return true;
    return false;
}

static void add_comments(Arena *arena, const Subject *subject, CommentList comments, Entry *entry, NameCounter *origins,
                         StringList *problems)
{
    FOR_EACH (comment, comments) {
        const char *origin = comment_origin(arena, comment);
        if (comment->problem) {
            STRINGS_ADD(arena, *problems, arena_format(arena, "%s: %s", origin, comment->problem));
            continue;
        }
        if (is_about_unread_code(subject, comment)) STRINGS_ADD(arena, entry->used, origin);
        // Of two comments on one line, the later is reported.
        uint32_t position = counter_add(arena, origins, origin);
        if (position == entry->comments.count) LIST_PUSH(arena, entry->comments, (PendingComment){.origin = origin});
        entry->comments.items[position].finding = unused_comment_finding(arena, comment);
    }
}

Entry *examine_module(Arena *arena, const Subject *subject)
{
    Entry entry = {0};
    NameCounter origins = {0};
    StringList problems = {0};
    add_comments(arena, subject, subject->comments, &entry, &origins, &problems);
    add_comments(arena, subject, subject->stray_comments, &entry, &origins, &problems);
    entry.error = strings_join(arena, problems, "\n");
    add_unchecked_parts(arena, subject, &entry);
    return entry_copy(arena, &entry);
}
