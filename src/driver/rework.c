// One repair can expose the next fault, so widening goes in rounds, each of which checks what the last one wrote. A
// round widens the original anew, with all the faults that are known by then.
#include "driver/rework.h"

#include "base/parallel.h"
#include "front/load/demangle.h"
#include "opt/editor.h"
#include "opt/obstacle.h"
#include "opt/widen/repair.h"

enum { MOST_ROUNDS = 24 };

typedef struct {
    uint32_t index;    // among the module's kernels
    IndexList reached; // its own function, and those that it calls
    CheckRequest request;
    KernelResult result; // of its latest check, with the original's lines of PTX
    bool needs_check;
    ReworkedKernel *entry; // its `left_alone` is NULL if the functions may be rewritten
} Candidate;

typedef struct {
    Arena *arena;
    Subject subject;
    LIST(Candidate) kernels;
    const PtxBody **edited; // for each function
    Widened *widened;       // likewise
    PtxModule printed;      // with those bodies
    Error *error;
} Rework;

static bool find_reached(Rework *rework, Candidate *kernel)
{
    const LoadedModule *module = &rework->subject.module;
    Arena scratch = {.out_of_memory = rework->arena->out_of_memory};
    Program program;
    bool is_decoded =
        code_decode(&scratch, module->ptx, module->kernels[kernel->index].function, &program, rework->error);
    for (uint32_t i = 0; is_decoded && i < program.function_count; i++) {
        const Function *function = &program.functions[i];
        if (!function->is_defined) continue;
        LIST_PUSH(rework->arena, kernel->reached, ptx_find_function(module->ptx, function->name));
        const char *obstacle = kernel->entry->left_alone ? NULL : rewriting_obstacle(&scratch, module->ptx, function);
        if (obstacle) kernel->entry->left_alone = arena_text(rework->arena, obstacle, strlen(obstacle));
    }
    arena_release(&scratch);
    return is_decoded;
}

static uint32_t original_line(const Rework *rework, const Candidate *kernel, uint32_t printed_line)
{
    for (uint32_t i = 0; i < kernel->reached.count; i++) {
        uint32_t function = kernel->reached.items[i];
        uint32_t statement = printed_line - rework->printed.functions.items[function].body.line;
        const PtxBody *body = rework->edited[function];
        if (body && statement < body->count) return body->items[statement].line;
    }
    return 0;
}

static bool check_candidate(Arena *arena, void *context, uint32_t index, Error *error)
{
    const Rework *rework = context;
    Candidate *kernel = &rework->kernels.items[index];
    if (!kernel->needs_check) return true;
    CheckRequest again = kernel->request;
    again.module = &rework->printed;
    bool is_first = !kernel->request.module;
    if (is_first ? !subject_check(arena, &rework->subject, kernel->index, &kernel->request, &kernel->result, error)
                 : !check_kernel(arena, &again, &kernel->result, error))
        return false;
    subject_drop_excused(&rework->subject, kernel->index, &kernel->result);
    for (uint32_t i = 0; !is_first && i < kernel->result.finding_count; i++) {
        Location *location = &kernel->result.findings[i].location;
        location->ptx_line = original_line(rework, kernel, location->ptx_line);
    }
    return true;
}

static void report_finding(const Rework *rework, const Candidate *kernel, const Finding *finding, bool remains)
{
    const char *file = finding->location.source.file;
    rework_add_finding(rework->arena, kernel->entry, finding,
                       file ? module_source_path(rework->arena, &rework->subject.module, file) : NULL, remains);
}

// Widens each function that has a new fault, and asks for a check of every kernel that reaches one.
static bool take_findings(Rework *rework, Repairs *repairs)
{
    bool *has_changed = ARENA_NEW(rework->arena, bool, repairs->module->functions.count), any = false;
    FOR_EACH (kernel, rework->kernels)
        for (uint32_t i = 0; kernel->needs_check && !kernel->entry->left_alone && i < kernel->result.finding_count;
             i++) {
            const Finding *finding = &kernel->result.findings[i];
            uint32_t function = repairs_add(repairs, finding);
            if (function != NO_INDEX) has_changed[function] = any = true;
            if (widening_repairs(finding)) report_finding(rework, kernel, finding, false);
        }
    for (uint32_t f = 0; f < repairs->module->functions.count; f++) {
        if (has_changed[f]) rework->widened[f] = repairs_apply(repairs, f);
        if (repairs->functions[f].facts)
            rework->edited[f] = rework->widened[f].statements ? &rework->widened[f].body : &repairs->functions[f].body;
    }
    FOR_EACH (kernel, rework->kernels) {
        kernel->needs_check = false;
        FOR_EACH (function, kernel->reached) kernel->needs_check |= has_changed[*function];
    }
    return any;
}

static void report_widening(const Rework *rework, const Candidate *kernel)
{
    for (uint32_t i = 0; i < kernel->result.finding_count; i++)
        report_finding(rework, kernel, &kernel->result.findings[i], true);
    WideningOutcome *outcome = kernel->entry->widening = ARENA_NEW(rework->arena, WideningOutcome, 1);
    FOR_EACH (function, kernel->reached) {
        outcome->wide_operations += rework->widened[*function].statements;
        FOR_EACH_POINTER (symbol, rework->widened[*function].arrays) {
            const char *name = demangle(rework->arena, symbol), *scope = strrchr(name, ':');
            LIST_PUSH(rework->arena, outcome->doubled_arrays, scope ? scope + 1 : name);
        }
    }
    outcome->verdict = kernel->result.verdict;
    if (outcome->verdict == VERDICT_UNDECIDED || outcome->verdict == VERDICT_SKIPPED)
        outcome->reason = kernel->result.reason;
}

static bool widen(Rework *rework, uint32_t jobs)
{
    Arena *arena = rework->arena;
    const PtxModule *module = rework->subject.module.ptx;
    Repairs repairs = repairs_start(arena, module);
    if (!parallel_for(arena, rework->kernels.count, jobs, check_candidate, rework, rework->error)) return false;
    FOR_EACH (kernel, rework->kernels) {
        if (kernel->entry->left_alone || !kernel->result.finding_count) continue;
        if (!repairs_study(&repairs, &kernel->request, rework->error)) return false;
    }
    for (int round = 0; round < MOST_ROUNDS && take_findings(rework, &repairs); round++) {
        rework->printed = *module;
        if (!module_apply_edits(arena, &rework->printed, rework->edited, rework->error) ||
            !parallel_for(arena, rework->kernels.count, jobs, check_candidate, rework, rework->error))
            return error_set(rework->error, "once widened, %s", rework->error->message);
    }
    FOR_EACH (kernel, rework->kernels) report_widening(rework, kernel);
    return true;
}

static bool demote(Rework *rework)
{
    const PtxModule *module = rework->subject.module.ptx;
    Demotion **done = ARENA_NEW(rework->arena, Demotion *, module->functions.count);
    FOR_EACH (kernel, rework->kernels)
        for (uint32_t i = 0; !kernel->entry->left_alone && i < kernel->reached.count; i++) {
            uint32_t function = kernel->reached.items[i];
            if (!done[function] &&
                !demote_function(rework->arena, module, function, rework->edited,
                                 done[function] = ARENA_NEW(rework->arena, Demotion, 1), rework->error))
                return false;
            if (!kernel->entry->demotion) kernel->entry->demotion = ARENA_NEW(rework->arena, Demotion, 1);
            kernel->entry->demotion->demoted += done[function]->demoted;
            kernel->entry->demotion->kept += done[function]->kept;
        }
    return true;
}

static bool assumptions_match(Arena *arena, const Subject *subject, Error *error)
{
    FOR_EACH (pattern, subject->options->assumptions) {
        const char *lacking = NULL;
        bool applies = false;
        for (uint32_t i = 0; i < subject->module.kernel_count && !applies; i++) {
            if (!pattern_matches(arena, pattern, &subject->module.kernels[i])) continue;
            lacking = subject_lacking_name(arena, subject, i, pattern->expression);
            applies = !lacking;
        }
        // A project's assumption may be for another module of the same build.
        if (!applies && pattern->must_match)
            return lacking ? error_set(error, "%s: %s", pattern->origin, lacking)
                           : error_set(error, "%s matches no kernel", pattern->origin);
    }
    return true;
}

bool rework_module(Arena *arena, const LoadedModule *module, StringList symbols, ReworkOptions options, uint32_t jobs,
                   PtxModule *ptx, ReworkedList *report, Error *error)
{
    if (!options.widens && !options.demotes_fp64) return true;
    uint32_t functions = module->ptx->functions.count;
    Rework rework = {arena,
                     {.options = options.check, .module = *module},
                     .edited = ARENA_NEW(arena, const PtxBody *, functions),
                     .widened = ARENA_NEW(arena, Widened, functions),
                     .error = error};
    subject_prepare(arena, &rework.subject, NULL);
    *report = (ReworkedList){ARENA_NEW(arena, ReworkedKernel, module->kernel_count), .capacity = module->kernel_count};
    NameTable *chosen = NULL;
    for (uint32_t i = 0; i < symbols.count; i++) names_add(arena, &chosen, symbols.items[i]);
    for (uint32_t i = 0; i < module->kernel_count; i++) {
        const LoadedKernel *loaded = &module->kernels[i];
        if (chosen && !names_has(chosen, loaded->symbol)) continue;
        Candidate kernel = {i, .needs_check = true, .entry = &report->items[report->count++]};
        *kernel.entry = (ReworkedKernel){.name = loaded->name, .symbol = loaded->symbol};
        if (!find_reached(&rework, &kernel)) return false;
        LIST_PUSH(arena, rework.kernels, kernel);
    }
    return (!options.widens || (assumptions_match(arena, &rework.subject, error) && widen(&rework, jobs ? jobs : 1))) &&
           (!options.demotes_fp64 || demote(&rework)) &&
           (!rework_has_changed(*report) || module_apply_edits(arena, ptx, rework.edited, error));
}
