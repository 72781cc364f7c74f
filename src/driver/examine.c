#include "driver/examine.h"

#include <stdlib.h>
#include <xxhash.h>

#include "check/builds.h"
#include "check/repair.h"
#include "check/rules/advice.h"
#include "check/rules/build_rules.h"
#include "driver/assumptions.h"
#include "front/load/triton_ranges.h"
#include "front/ptx/module.h"
#include "report/cost.h"
#include "report/finding.h"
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
    StringList stated, remarks;   // as the user wrote them, and how each was changed, or NULL
    json_t *entry, *used;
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

static bool is_named_by(const Examination *exam, const KernelPattern *pattern)
{
    return kernel_matches(exam->arena, pattern->glob, exam->kernel->symbol, exam->kernel->name);
}

static bool is_selected(Examination *exam)
{
    KernelPatternList patterns = exam->subject->options->kernels;
    bool selected = !patterns.count;
    for (uint32_t i = 0; i < patterns.count; i++) {
        if (!is_named_by(exam, &patterns.items[i])) continue;
        add_key(exam->used, patterns.items[i].origin);
        selected = true;
    }
    return selected && !(exam->file && exam->file->is_excluded);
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
    Examination exam = {
        .arena = arena, .subject = subject, .index = kernel, .kernel = &subject->module.kernels[kernel]};
    find_declaration(&exam);
    return with_names(&exam, module_signature(arena, &subject->module, kernel, SIGNATURE_CHEAP));
}

// Nothing tells the names of a kernel without PTX, so it may have any.
static FittedAssumption fit_assumption(const Examination *exam, const char *expression)
{
    const LoadedModule *module = &exam->subject->module;
    AssumedKernel kernel = {.function = kernel_function(exam)};
    if (!kernel.function) return (FittedAssumption){.expression = expression};
    kernel.signature = with_names(exam, module_signature(exam->arena, module, exam->index, SIGNATURE_FULL));
    const char *ir = module_triton_ir(module);
    if (ir && exam->extent.end)
        kernel.folded = folded_parameters(exam->arena, ir, &exam->file->source, exam->extent, kernel.signature);
    kernel.may_have_folded = ir && !exam->extent.end;
    return assumption_fit(exam->arena, &kernel, expression);
}

const char *subject_lacking_name(Arena *arena, const Subject *subject, uint32_t kernel, const char *expression)
{
    Examination exam = {
        .arena = arena, .subject = subject, .index = kernel, .kernel = &subject->module.kernels[kernel]};
    find_declaration(&exam);
    return fit_assumption(&exam, expression).lacking;
}

static void take_assumption(Examination *exam, Assumption stated, FittedAssumption fitted)
{
    if (!fitted.lacking) add_key(exam->used, stated.origin);
    if (fitted.expression) LIST_PUSH(exam->arena, exam->assumptions, (Assumption){fitted.expression, stated.origin});
    if (!fitted.expression && fitted.lacking) return;
    LIST_PUSH(exam->arena, exam->stated, stated.expression);
    LIST_PUSH(exam->arena, exam->remarks, fitted.remark);
}

// An option may be meant for other kernels that its glob names, but a comment is about this one.
static void gather_assumptions(Examination *exam, CheckRequest *request)
{
    const Subject *subject = exam->subject;
    for (uint32_t i = 0; i < subject->options->assumptions.count; i++) {
        const KernelPattern *pattern = &subject->options->assumptions.items[i];
        if (!is_named_by(exam, pattern)) continue;
        FittedAssumption fitted = fit_assumption(exam, pattern->expression);
        take_assumption(exam, (Assumption){pattern->expression, pattern->origin}, fitted);
        if (fitted.lacking && exam->entry)
            put_text(inner_object(exam->entry, "lacking"), pattern->origin,
                     arena_format(exam->arena, "%s: %s", pattern->origin, fitted.lacking));
    }
    for (uint32_t i = 0; exam->file && i < subject->comments.count; i++) {
        const Comment *comment = &subject->comments.items[i];
        if (!comment->is_assumption || comment->file != &exam->file->source ||
            comment->span.start < exam->extent.start || comment->span.start > exam->extent.end)
            continue;
        FittedAssumption fitted = fit_assumption(exam, comment->text);
        if (fitted.lacking) fitted = (FittedAssumption){.expression = comment->text}; // for the checker to refuse
        take_assumption(exam, (Assumption){comment->text, comment_origin(exam->arena, comment)}, fitted);
    }
    request->assumptions = exam->assumptions.items;
    request->assumption_count = exam->assumptions.count;
}

json_t *examine_assumptions(Arena *arena, const Subject *subject, uint32_t kernel, const char **assumed)
{
    Examination exam = {
        arena, subject, kernel, &subject->module.kernels[kernel], .entry = json_object(), .used = json_object()};
    CheckRequest request = {0};
    find_declaration(&exam);
    gather_assumptions(&exam, &request);
    StringList parts = exam.stated;
    for (uint32_t i = 0; i < request.assumption_count; i++)
        STRINGS_ADD(arena, parts, request.assumptions[i].origin, request.assumptions[i].expression);
    const char *origin;
    json_t *value;
    json_object_foreach (exam.used, origin, value) LIST_PUSH(arena, parts, origin);
    *assumed = strings_join(arena, parts, "\n");
    json_decref(exam.used);
    return exam.entry;
}

// Returns whether the full signature says more than the one in the request.
static bool take_full_signature(Examination *exam, CheckRequest *request)
{
    if (exam->has_best_signature) return false;
    exam->has_best_signature = true;
    Signature full = module_signature(exam->arena, &exam->subject->module, exam->index, SIGNATURE_FULL);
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
    Signature cheap = module_signature(exam->arena, &exam->subject->module, exam->index, SIGNATURE_CHEAP);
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
    request->signature =
        with_names(exam, module_signature(exam->arena, &exam->subject->module, exam->index, SIGNATURE_FULL));
    exam->has_best_signature = true;
    return check_both_builds(exam->arena, request, unoptimised, result, error);
}

// A suggestion stands only if the kernel is proved under it.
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
    Signature host = module_signature(exam->arena, &exam->subject->module, exam->index, SIGNATURE_HOST);
    if (!host.parameter_count) return false;
    take_full_signature(exam, request);
    return find_layout_mismatch(exam->arena, host, request->signature, finding);
}

// They are placed at the kernel's declaration. A kernel that is skipped or undecided stays so.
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

// Like a finding, a note is worth the full signature.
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

static json_t *location_json(const Examination *exam, Location location)
{
    const ModuleFile *file = subject_file(exam->subject, location.source.file);
    json_t *json = json_object();
    put_location(json, file ? &file->source : NULL, location);
    return json;
}

static json_t *kernel_json(const Examination *exam, const CheckRequest *request, const KernelResult *result)
{
    Arena *arena = exam->arena;
    const LoadedModule *module = &exam->subject->module;
    json_t *json = json_object();
    put_text(json, "name", exam->kernel->name);
    put_text(json, "symbol", exam->kernel->symbol);
    put_text(json, "input", module->name);
    if (module->target.number) put_text(json, "target", arch_name(arena, module->target));
    put_text(json, "verdict", verdict_name(result->verdict));
    if (result->verdict == VERDICT_UNDECIDED || result->verdict == VERDICT_SKIPPED)
        put_text(json, "reason", result->reason ? result->reason : verdict_name(result->verdict));
    if (!kernel_function(exam)) json_object_set_new(json, "lacks_ptx", json_true());
    if (result->is_unoptimised) json_object_set_new(json, "unoptimised", json_true());
    if (kernel_function(exam))
        put_text(json, "unoptimised_problem",
                 result->unoptimised_problem ? result->unoptimised_problem : module_unoptimised_problem(module));
    if (result->verdict == VERDICT_UNDECIDED) put_text(json, "settled_by", result->settled_by);
    if (exam->file) put_location(json, &exam->file->source, (Location){.source.line = exam->line});
    if (result->finding_count)
        put_text(json, "declaration", kernel_declaration(arena, exam->kernel->name, request->signature));
    if (result->finding_count && exam->extent.end) {
        const char *code = source_squeezed(arena, &exam->file->source, exam->extent);
        put_text(json, "digest", arena_format(arena, "%016llx", (unsigned long long)XXH3_64bits(code, strlen(code))));
    }
    if (result->verdict == VERDICT_UNDECIDED && result->undecided_at.ptx_line)
        json_object_set_new(json, "undecided_at", location_json(exam, result->undecided_at));
    for (uint32_t i = 0; i < exam->stated.count; i++) {
        put_item(json, "assumptions", text_value(exam->stated.items[i]));
        if (exam->remarks.items[i])
            put_text(inner_object(json, "assumption_remarks"), exam->stated.items[i], exam->remarks.items[i]);
    }
    for (uint32_t i = 0; i < result->deliberate_wrap_count; i++)
        put_item(json, "deliberate_wraps", location_json(exam, result->deliberate_wraps[i]));
    return json;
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
    Examination exam = {.subject = subject, .index = kernel, .kernel = &subject->module.kernels[kernel]};
    find_declaration(&exam);
    Arena arena = {0};
    uint32_t kept = 0;
    for (const Finding *finding = result->findings; finding < result->findings + result->finding_count; finding++) {
        const ModuleFile *file = subject_file(subject, finding->location.source.file);
        bool is_excused = is_librarys_own(&arena, exam.kernel, finding) || (file && file->is_excluded);
        for (uint32_t i = 0; i < subject->comments.count; i++)
            is_excused |= is_ignored_by(&exam, &subject->comments.items[i], finding, file ? &file->source : NULL);
        if (!is_excused) result->findings[kept++] = *finding;
    }
    result->finding_count = kept;
    arena_release(&arena);
}

bool subject_check(Arena *arena, const Subject *subject, uint32_t kernel, CheckRequest *request, KernelResult *result,
                   Error *error)
{
    Examination exam = {arena, subject, kernel, &subject->module.kernels[kernel], .used = json_object()};
    *request = (CheckRequest){subject->module.ptx, exam.kernel->function, .source = subject_mask_reader(subject),
                              .max_buffer = subject->options->max_buffer, .memory = subject->options->memory};
    find_declaration(&exam);
    gather_assumptions(&exam, request);
    json_decref(exam.used);
    return decide(&exam, request, result, error);
}

static void add_finding(Examination *exam, const Finding *finding)
{
    const SourcePlace *place = &finding->location.source;
    const ModuleFile *file = subject_file(exam->subject, place->file);
    const SourceFile *source = file ? &file->source : NULL;
    json_t *json =
        finding_json(exam->arena, finding, json_object_get(exam->entry, "kernel"), source, exam->subject->memo);
    put_item(exam->entry, "findings", json);
    if (is_librarys_own(exam->arena, exam->kernel, finding))
        put_text(json, "hidden", "toolkit");
    else if (place->in_toolkit)
        put_text(json, "instantiated_with", kernel_chosen_types(exam->arena, exam->kernel->name));
    if (file && file->is_excluded) put_text(json, "hidden", "excluded");
    for (uint32_t i = 0; i < exam->subject->comments.count; i++) {
        const Comment *comment = &exam->subject->comments.items[i];
        if (!is_ignored_by(exam, comment, finding, source)) continue;
        put_text(json, "ignored_because", comment->text);
        add_key(exam->used, comment_origin(exam->arena, comment));
    }
}

// A price is that of repairing the optimised code, where the same fault has the same line or spoils the same access.
static uint32_t optimised_twin(const KernelResult *optimised, const Finding *finding)
{
    uint32_t twin = NO_INDEX;
    for (uint32_t i = 0; widening_repairs(finding) && i < optimised->finding_count; i++) {
        const Finding *other = &optimised->findings[i];
        if (!widening_repairs(other)) continue;
        if (location_shares_line(other->location, finding->location)) return i;
        if (twin == NO_INDEX && location_shares_line(other->effect.access, finding->effect.access)) twin = i;
    }
    return twin;
}

static void add_prices(Examination *exam, const CheckRequest *request, const KernelResult *result)
{
    const Subject *subject = exam->subject;
    KernelResult optimised = *result;
    CheckRequest quiet = *request;
    quiet.dump_after = NULL;
    Error error;
    bool is_checked = !result->is_unoptimised || check_kernel(exam->arena, &quiet, &optimised, &error);
    Price *prices = ARENA_NEW(exam->arena, Price, optimised.finding_count);
    if (!is_checked || !price_findings(exam->arena, &subject->module, request, subject->options->load.arch, &optimised,
                                       prices, &error))
        put_text(exam->entry, "error",
                 arena_format(exam->arena, "%s: no price for %s: %s", subject->module.name, exam->kernel->name,
                              error.message));
    FOR_EACH_ITEM (finding, json_object_get(exam->entry, "findings")) {
        uint32_t twin = result->is_unoptimised ? optimised_twin(&optimised, &result->findings[finding_index])
                                               : (uint32_t)finding_index;
        if (twin != NO_INDEX) put_price(exam->arena, finding, prices[twin]);
    }
}

static void examine(Examination *exam)
{
    const CheckOptions *options = exam->subject->options;
    CheckRequest request = {.module = exam->subject->module.ptx,
                            .kernel = exam->kernel->function,
                            .source = subject_mask_reader(exam->subject),
                            .max_buffer = options->max_buffer,
                            .memory = options->memory,
                            .wants_notes = options->wants_notes,
                            .dump_after = options->dump_after,
                            .dump = options->dump};
    find_declaration(exam);
    gather_assumptions(exam, &request);
    if (!is_selected(exam)) return;
    KernelResult result = {0};
    Error error;
    bool is_checked = decide_in_each_build(exam, &request, &result, &error);
    if (!is_checked || !add_advice(exam, &request, &result, &error)) {
        put_text(exam->entry, "error", error.message);
        result = (KernelResult){.verdict = VERDICT_SKIPPED, .reason = "an error stopped its check"};
    }
    try_suggestion(exam, request, &result);
    add_build_findings(exam, &request, &result);
    json_object_set_new(exam->entry, "kernel", kernel_json(exam, &request, &result));
    for (uint32_t i = 0; i < result.finding_count; i++) add_finding(exam, &result.findings[i]);
    if (options->wants_prices && result.finding_count && kernel_function(exam)) add_prices(exam, &request, &result);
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

json_t *examine_kernel(const Subject *subject, uint32_t kernel)
{
    Arena arena = {0};
    Examination exam = {
        .arena = &arena, .subject = subject, .index = kernel, .entry = json_object(), .used = json_object()};
    exam.kernel = &subject->module.kernels[kernel];
    bool fitted = examine_in_memory(&exam);
    arena_release(&arena);
    if (!fitted) {
        Error error;
        error_set(&error, "%s: out of memory while checking %s", subject->module.name, exam.kernel->name);
        put_text(exam.entry, "error", error.message);
    }
    if (json_object_size(exam.used)) json_object_set(exam.entry, "used", exam.used);
    json_decref(exam.used);
    return exam.entry;
}
