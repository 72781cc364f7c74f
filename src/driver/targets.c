#include "driver/targets.h"

#include "base/digest.h"
#include "front/load/demangle.h"
#include "front/load/kernel_code.h"

// An internal symbol can differ from one compile to the next.
static const char *kernel_key(Arena *arena, const char *input, const char *symbol)
{
    return digest_of_text(arena, arena_format(arena, "%s\n%s", input, demangle(arena, symbol)));
}

// A comment may count for one target and not for another, though their code is the same.
static const char *counting_comments(Arena *arena, const Subject *subject)
{
    StringList origins = {0};
    for (uint32_t i = 0; i < subject->comments.count; i++)
        LIST_PUSH(arena, origins, comment_origin(arena, &subject->comments.items[i]));
    return digest_of_text(arena, strings_join(arena, origins, "\n"));
}

static uint32_t first_step_of(TargetPlan *plan, const char *key, uint32_t step)
{
    uint32_t *first = names_slot(&plan->arena, &plan->steps, key, strlen(key));
    if (*first == NO_INDEX) *first = step;
    return *first;
}

const uint32_t *targets_plan(Arena *arena, const Subject *subject, uint32_t first_step, TargetPlan *plan)
{
    const LoadedModule *module = &subject->module;
    uint32_t *steps = ARENA_NEW(arena, uint32_t, module->kernel_count);
    for (uint32_t i = 0; i < module->kernel_count; i++) steps[i] = first_step + i;
    if (!module->has_other_targets || !module->ptx) return steps;
    const uint64_t *optimised = kernel_code_hashes(arena, module, module->ptx);
    const uint64_t *unoptimised = kernel_code_hashes(arena, module, module_unoptimised(module));
    const char *comments = counting_comments(arena, subject);
    for (uint32_t i = 0; i < module->kernel_count; i++) {
        const char *symbol = module->kernels[i].symbol;
        const char *kernel = kernel_key(arena, module->name, symbol);
        const char *code = arena_format(arena, "%s %s %llx %llx", kernel, comments, (unsigned long long)optimised[i],
                                        (unsigned long long)unoptimised[i]);
        uint32_t of_kernel = first_step_of(plan, kernel, steps[i]), of_code = first_step_of(plan, code, steps[i]);
        while (plan->targets.count <= of_code) LIST_PUSH(&plan->arena, plan->targets, (StringList){0});
        LIST_PUSH(&plan->arena, plan->targets.items[of_code], arch_name(&plan->arena, module->target));
        steps[i] = of_code == steps[i] ? of_kernel : NO_INDEX;
    }
    return steps;
}

void targets_attach(Arena *arena, EntryList entries, const TargetPlan *plan)
{
    FOR_EACH (entry, entries) {
        entry->targets = (StringList){0}; // it may have those of the run that it was recalled from
        if (entry->step < plan->targets.count)
            entry->targets = *(StringList *)schema_copy(arena, &TEXTS_SCHEMA, &plan->targets.items[entry->step]);
    }
}

// Without lines, findings are told apart by what they say.
static const char *finding_key(Arena *arena, const ReportedFinding *finding)
{
    const ReportedPlace *place = &finding->place;
    return arena_format(arena, "%d %d %s:%u:%u %d %s", finding->rule, finding->level, place->file, place->line,
                        place->column, *finding->ignored_because != 0, *place->file ? "" : finding->message);
}

// One kernel's results for the targets so far.
typedef struct {
    NameCounter entry_targets; // those of its entries
    bool was_checked, was_undecided;
    NameTable *reported; // the keys of the findings that stay
    NameCounter targets;
    NameCounter keys;                   // of all its findings
    LIST(NameCounter) targets_with_key; // for each of those
} KernelHistory;

static void note_targets(Arena *arena, KernelHistory *history, const Entry *entry)
{
    counter_add_all(arena, &history->targets, entry->targets);
    FOR_EACH (finding, entry->findings) {
        uint32_t position = counter_add(arena, &history->keys, finding_key(arena, finding));
        if (position == history->targets_with_key.count) LIST_PUSH(arena, history->targets_with_key, (NameCounter){0});
        counter_add_all(arena, &history->targets_with_key.items[position], entry->targets);
    }
}

static void drop_repeated_results(Arena *arena, Entry *entry, const KernelHistory *history)
{
    uint32_t kept = 0;
    FOR_EACH (finding, entry->findings)
        if (!names_has(history->reported, finding_key(arena, finding))) entry->findings.items[kept++] = *finding;
    entry->findings.count = kept;
    // A kernel may be empty for the newest target, and so skipped there.
    Verdict verdict = entry->kernel->verdict;
    bool is_new =
        verdict == VERDICT_UNDECIDED ? !history->was_undecided : !history->was_checked && verdict != VERDICT_SKIPPED;
    if (!kept && !is_new) entry->kernel = NULL;
}

static void merge_entry(Arena *arena, KernelHistory *history, Entry *entry)
{
    note_targets(arena, history, entry);
    bool is_new_target = counter_next(arena, &history->entry_targets, entry->kernel->target) == 1;
    if (is_new_target && history->entry_targets.names.count > 1) drop_repeated_results(arena, entry, history);
    if (!entry->kernel) return;
    history->was_checked |= entry->kernel->verdict != VERDICT_SKIPPED;
    history->was_undecided |= entry->kernel->verdict == VERDICT_UNDECIDED;
    FOR_EACH (finding, entry->findings) names_add(arena, &history->reported, finding_key(arena, finding));
}

static void list_targets(Arena *arena, Arena *scratch, const KernelHistory *history, Entry *entry)
{
    entry->kernel->targets = *(StringList *)schema_copy(arena, &TEXTS_SCHEMA, &history->targets.names);
    FOR_EACH (finding, entry->findings) {
        uint32_t position = counter_find(&history->keys, finding_key(scratch, finding));
        finding->targets =
            *(StringList *)schema_copy(arena, &TEXTS_SCHEMA, &history->targets_with_key.items[position].names);
    }
}

void targets_merge(Arena *arena, EntryList entries)
{
    Arena scratch = {0};
    NameCounter kernels = {0};
    KernelHistory *histories = ARENA_NEW(&scratch, KernelHistory, entries.count);
    uint32_t *history_of = ARENA_NEW(&scratch, uint32_t, entries.count);
    for (uint32_t i = 0; i < entries.count; i++) {
        const ReportedKernel *kernel = entries.items[i].kernel;
        if (!kernel) continue;
        history_of[i] = counter_add(&scratch, &kernels, kernel_key(&scratch, kernel->input, kernel->symbol));
        merge_entry(&scratch, &histories[history_of[i]], &entries.items[i]);
    }
    for (uint32_t i = 0; i < entries.count; i++) {
        Entry *entry = &entries.items[i];
        if (entry->kernel && entry->targets.count) list_targets(arena, &scratch, &histories[history_of[i]], entry);
        entry->targets = (StringList){0};
    }
    arena_release(&scratch);
}
