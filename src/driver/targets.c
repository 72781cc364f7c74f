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

const uint32_t *targets_plan(Arena *arena, const Subject *subject, uint32_t first_step, json_t *seen)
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
        if (!json_object_get(seen, kernel)) put_number(seen, kernel, steps[i]);
        bool is_new = !json_object_get(seen, code);
        if (is_new) put_number(seen, code, steps[i]);
        put_item(seen, wide_text(get_number(seen, code)).text, text_value(arch_name(arena, module->target)));
        steps[i] = is_new ? (uint32_t)get_number(seen, kernel) : NO_INDEX;
    }
    return steps;
}

void targets_attach(json_t *entries, const json_t *seen)
{
    FOR_EACH_ITEM (entry, entries) {
        json_object_del(entry, "targets"); // of the run that it was recalled from
        json_t *targets = json_object_get(seen, wide_text(get_number(entry, "step")).text);
        if (targets) json_object_set(entry, "targets", targets);
    }
}

// Without lines, findings are told apart by what they say.
static const char *finding_key(Arena *arena, const json_t *finding)
{
    return arena_format(arena, "%s %s %s:%lld:%lld %d %s", get_text(finding, "rule"), get_text(finding, "level"),
                        get_text(finding, "file"), get_number(finding, "line"), get_number(finding, "column"),
                        has_text(finding, "ignored_because"),
                        has_text(finding, "file") ? "" : get_text(finding, "message"));
}

// `said` is the set of the kernel's verdicts and findings so far.
static void drop_what_is_said(Arena *arena, json_t *entry, const json_t *said)
{
    json_t *findings = json_object_get(entry, "findings"), *kernel = json_object_get(entry, "kernel");
    for (size_t i = json_array_size(findings); i-- > 0;)
        if (json_object_get(said, finding_key(arena, json_array_get(findings, i)))) json_array_remove(findings, i);
    // A kernel may be empty for the newest target, and so skipped there.
    bool was_checked =
        json_object_get(said, "proved") || json_object_get(said, "finding") || json_object_get(said, "undecided");
    bool is_new = text_is(kernel, "verdict", "undecided") ? !json_object_get(said, "undecided")
                                                          : !was_checked && !text_is(kernel, "verdict", "skipped");
    if (json_array_size(findings) || is_new) return;
    json_object_del(entry, "findings");
    json_object_del(entry, "kernel");
}

// All that have the same key share one list, which grows as later targets come.
static void share_targets(json_t *lists, const char *key, json_t *holder, json_t *targets)
{
    if (!json_object_get(lists, key)) json_object_set_new_nocheck(lists, key, json_array());
    json_t *list = json_object_get(lists, key);
    // Two findings of one entry can have one key.
    if (!json_equal(json_array_get(list, json_array_size(list) - 1),
                    json_array_get(targets, json_array_size(targets) - 1)))
        json_array_extend(list, targets);
    json_object_set(holder, "targets", list);
}

static void list_targets(Arena *arena, json_t *lists, const char *key, json_t *entry)
{
    json_t *targets = json_object_get(entry, "targets");
    if (!targets) return;
    share_targets(lists, key, json_object_get(entry, "kernel"), targets);
    FOR_EACH_ITEM (finding, json_object_get(entry, "findings"))
        share_targets(lists, arena_format(arena, "%s\n%s", key, finding_key(arena, finding)), finding, targets);
    json_object_del(entry, "targets");
}

void targets_merge(json_t *entries)
{
    json_t *kernels = json_object(), *lists = json_object();
    FOR_EACH_ITEM (entry, entries) {
        const json_t *kernel = json_object_get(entry, "kernel");
        if (!kernel) continue;
        Arena arena = {0};
        const char *key = kernel_key(&arena, get_text(kernel, "input"), get_text(kernel, "symbol"));
        list_targets(&arena, lists, key, entry);
        json_t *said = inner_object(kernels, key);
        bool is_other_target = add_key(said, get_text(kernel, "target")) && json_object_size(said) > 1;
        if (is_other_target) drop_what_is_said(&arena, entry, said);
        add_key(said, get_text(json_object_get(entry, "kernel"), "verdict"));
        FOR_EACH_ITEM (finding, json_object_get(entry, "findings")) add_key(said, finding_key(&arena, finding));
        arena_release(&arena);
    }
    json_decref(lists);
    json_decref(kernels);
}
