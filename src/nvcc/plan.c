#include "nvcc/plan.h"

#include <stdlib.h>

#include "base/process.h"
#include "front/toolkit/steps.h"
#include "front/toolkit/toolkit.h"

// A library, or any input on some file systems, may be marked as a program too.
static bool looks_like_program(const char *word)
{
    static const char *const SCRIPTS[] = {".sh", ".py", NULL};
    const char *rest = strchrnul(path_name(word), '.'); // at most a version, as in nvcc-13.0
    if (file_exists(word) && !file_is_program(word)) return false;
    return *word != '-' && (!rest[strspn(rest, ".0123456789")] || path_has_any_extension(word, SCRIPTS));
}

// nvcc writes the path that it was started by into dependency files and line tables, so links must stay unresolved.
static const char *as_on_path(Arena *arena, const char *program)
{
    const char *path = getenv("PATH");
    StringList folders = string_split(arena, path ? path : "", ":");
    for (uint32_t i = 0; i < folders.count; i++) {
        const char *spelt = path_join(arena, folders.items[i], path_name(program));
        const char *found = process_find_program(arena, spelt);
        if (found && string_equals(found, program)) return spelt;
    }
    return program;
}

bool plan_command(Arena *arena, StringList arguments, StringList *command, Error *error)
{
    const char *first = arguments.count ? arguments.items[0] : "";
    const char *named = looks_like_program(first) ? process_find_program(arena, first) : NULL;
    const char *compiler = named ? named : toolkit_find(arena, "nvcc", error);
    if (!compiler) return false;
    *command = (StringList){0};
    LIST_PUSH(arena, *command, named && strchr(first, '/') ? first : as_on_path(arena, compiler));
    for (uint32_t i = named ? 1 : 0; i < arguments.count; i++) LIST_PUSH(arena, *command, arguments.items[i]);
    return true;
}

static bool has_word(StringList words, const char *word)
{
    for (uint32_t i = 0; i < words.count; i++)
        if (string_equals(words.items[i], word)) return true;
    return false;
}

static void read_step(Arena *arena, StringList words, BuildPlan *plan)
{
    const char *program = path_name(words.items[0]);
    // Without an output, ptxas only checks the PTX.
    if (string_equals(program, "ptxas") && has_word(words, "-o")) plan->uses_ptx = true;
    if (string_equals(program, "fatbinary") && !has_word(words, "-link")) plan->uses_ptx = true;
    if (!string_equals(program, "cicc") || has_word(words, "--emit-optix-ir")) return;
    for (uint32_t i = 0; i + 1 < words.count; i++) {
        const char *value = words.items[i + 1];
        if (string_equals(words.items[i], "--orig_src_path_name")) LIST_PUSH(arena, plan->sources, value);
        if (string_equals(words.items[i], "-o")) LIST_PUSH(arena, plan->ptx, value);
    }
}

BuildPlan plan_build(Arena *arena, StringList command)
{
    BuildPlan plan = {0};
    Command asking = {0};
    STRINGS_ADD(arena, asking.arguments, command.items[0], "--dryrun");
    for (uint32_t i = 1; i < command.count; i++) {
        if (string_is_among(command.items[i], (const char *const[]){"--dryrun", "-dryrun", NULL})) return plan;
        LIST_PUSH(arena, asking.arguments, command.items[i]);
    }
    ProcessResult result;
    Error unused; // the real call will fail in the same way, and say so
    if (!process_run(arena, &asking, &result, &unused) || result.status) return plan;
    NvccSteps steps = steps_read(arena, result.output.data);
    plan.environment = steps.settings;
    for (uint32_t i = 0; i < steps.commands.count; i++) read_step(arena, steps.commands.items[i], &plan);
    return plan;
}
