// Watches what decides, beside its arguments and the sources, what a compiler makes.
#include <sys/stat.h>

#include "front/toolkit/steps.h"
#include "front/toolkit/watch.h"

enum { LARGEST_SCRIPT_BYTES = 1 << 16 };

// nvcc.profile appends to the last four, so what they hold reaches nvcc's steps too.
static const char *const FLAG_VARIABLES[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CCC_OVERRIDE_OPTIONS",
                                             "INCLUDES",           "SYSTEM_INCLUDES",   "CUDAFE_FLAGS",
                                             "PTXAS_FLAGS"};
static const char *const OTHER_VARIABLES[] = {
    "NVCC_CCBIN",         "CICC_PATH",       "NVVMIR_LIBRARY_DIR", "CPATH",     "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH", "GCC_EXEC_PREFIX", "COMPILER_PATH",      "CUDA_PATH", "SOURCE_DATE_EPOCH"};

typedef struct {
    Arena *arena;
    Dependencies *dependencies;
    const char *directory;
} Watch;

// A wrapper does what its variables say, and finds the real compiler on PATH.
static void watch_script(Watch *watch, const char *path)
{
    struct stat status;
    if (!path || stat(path, &status) != 0 || status.st_size > LARGEST_SCRIPT_BYTES) return;
    Bytes text = file_contents(watch->arena, path);
    if (!bytes_start_with(text, "#!")) return;
    dependencies_watch(watch->dependencies, DEPENDS_ON_CONTENTS, path);
    dependencies_watch(watch->dependencies, DEPENDS_ON_VARIABLE, "PATH");
    for (const char *at = text.data; (at = strchr(at, '$'));) {
        at += at[1] == '{' ? 2 : 1;
        size_t length = strspn(at, VARIABLE_CHARACTERS);
        // Each run has a TMPDIR of its own.
        const char *name = arena_text(watch->arena, at, length);
        if (length && !string_equals(name, "TMPDIR"))
            dependencies_watch(watch->dependencies, DEPENDS_ON_VARIABLE, name);
    }
}

static void watch_program(Watch *watch, const char *name)
{
    if (strchr(name, '/')) name = path_join(watch->arena, watch->directory, name);
    dependencies_watch(watch->dependencies, DEPENDS_ON_PROGRAM, name);
    watch_script(watch, process_find_program(watch->arena, name));
}

static void watch_nvcc_steps(Watch *watch, NvccSteps steps)
{
    Arena *arena = watch->arena;
    const char *folder = steps_value(steps, "_HERE_="), *cicc = steps_cicc_program(arena, steps);
    watch_program(watch, path_join(arena, folder, "nvcc"));
    dependencies_watch(watch->dependencies, DEPENDS_ON_CONTENTS, path_join(arena, folder, "nvcc.profile"));
    watch_program(watch, path_join(arena, steps_value(steps, "NVVMIR_LIBRARY_DIR="), "libdevice.10.bc"));
    if (cicc) watch_program(watch, cicc);
    // The first command is the host compiler's, which nvcc looks for in its own folder before the rest of PATH.
    if (!steps.commands.count) return;
    const char *host_compiler = steps.commands.items[0].items[0];
    watch_program(watch, host_compiler);
    watch_program(watch, path_join(arena, folder, host_compiler));
}

// A driver shows each program that it starts, such as cc1plus, on a line that opens with a space and has -E.
static void watch_started_programs(Watch *watch, const char *log)
{
    StringList lines = string_split(watch->arena, log, "\n");
    for (uint32_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *file = string_after(line, "Reading specs from ");
        if (!file) file = string_after(line, "Configuration file: ");
        if (file) watch_program(watch, file);
        StringList words = {0};
        if (*line == ' ' && strstr(line, " -E ") && flags_split(watch->arena, line, &words))
            watch_program(watch, words.items[0]);
    }
}

// Response files, and those that they name in turn. flags_read has already taken in the ones that it could see.
static void watch_option_files(Watch *watch, const char *flags)
{
    Arena *arena = watch->arena;
    StringList texts = {0};
    NameTable *seen = NULL;
    STRINGS_ADD(arena, texts, flags);
    while (texts.count) {
        const char *text = texts.items[--texts.count];
        StringList words = {0};
        // A name may have spaces in it, or stand in a quoted list of flags.
        (void)flags_split(arena, text, &words);
        words = string_split(arena, strings_join(arena, words, ","), ",=");
        strings_append(arena, &words, string_split(arena, text, ",= \t\r\n\"'"));
        for (uint32_t i = 0; i < words.count; i++) {
            const char *name = string_after(words.items[i], "@"), *before = i ? words.items[i - 1] : "";
            if (string_equals(before, "-optf") || string_equals(before, "--options-file")) name = words.items[i];
            if (!name || !names_add(arena, &seen, name)) continue;
            const char *path = path_join(arena, watch->directory, name);
            dependencies_watch(watch->dependencies, DEPENDS_ON_CONTENTS, path);
            Bytes more = file_contents(arena, path);
            if (more.data) LIST_PUSH(arena, texts, more.data);
        }
    }
}

void watch_compiler(Dependencies *dependencies, const Build *build, const char *steps, const char *log)
{
    Arena arena = {.out_of_memory = dependencies->arena->out_of_memory};
    Watch watch = {&arena, dependencies, build->directory};
    watch_program(&watch, build->compiler);
    if (!build->is_clang) watch_nvcc_steps(&watch, steps_read(&arena, steps));
    watch_started_programs(&watch, log);
    for (uint32_t i = 0; i < build->flags.kept.count; i++)
        if (strchr(build->flags.kept.items[i], '@')) watch_option_files(&watch, build->flags.kept.items[i]);
    for (size_t i = 0; i < COUNT_OF(FLAG_VARIABLES); i++)
        watch_option_files(&watch, dependencies_watch(dependencies, DEPENDS_ON_VARIABLE, FLAG_VARIABLES[i]));
    for (size_t i = 0; i < COUNT_OF(OTHER_VARIABLES); i++)
        dependencies_watch(dependencies, DEPENDS_ON_VARIABLE, OTHER_VARIABLES[i]);
    arena_release(&arena);
}
