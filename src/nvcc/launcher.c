#include "nvcc/launcher.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/process.h"
#include "front/toolkit/assemble.h"

// Names the call's folder, which holds the links to this program, what it hands on, and the tuned PTX.
static const char FOLDER_VARIABLE[] = "CUWIDTH_LAUNCHER_FOLDER";
static const char INVOCATION[] = "cuwidth-invocation", SOURCES[] = "cuwidth-sources";
static const char *const STEPS[] = {"ptxas", "fatbinary", NULL};

// Each string ends with its NUL.
static bool write_strings(Arena *arena, const char *path, StringList strings, Error *error)
{
    size_t length = 0;
    for (uint32_t i = 0; i < strings.count; i++) length += strlen(strings.items[i]) + 1;
    char *all = ARENA_NEW(arena, char, length), *end = all;
    for (uint32_t i = 0; i < strings.count; i++) end = stpcpy(end, strings.items[i]) + 1;
    return file_write(path, (Bytes){all, length}, error);
}

static bool read_strings(Arena *arena, const char *path, StringList *strings, Error *error)
{
    Bytes all;
    if (!file_read(arena, path, &all, error)) return false;
    for (const char *at = all.data; at < all.data + all.length; at += strlen(at) + 1) LIST_PUSH(arena, *strings, at);
    return true;
}

static bool prepare_folder(Arena *arena, const char *folder, StringList invocation, StringList sources, Error *error)
{
    const char *self = path_resolve(arena, "/proc/self/exe");
    if (!self) return error_set(error, "this program cannot find itself");
    if (strchr(folder, ':')) return error_set(error, "$TMPDIR has a colon, and so cannot be on PATH");
    for (const char *const *step = STEPS; *step; step++)
        if (symlink(self, path_join(arena, folder, *step)) != 0)
            return error_set(error, "%s: cannot make a link there: %s", folder, strerror(errno));
    return write_strings(arena, path_join(arena, folder, INVOCATION), invocation, error) &&
           write_strings(arena, path_join(arena, folder, SOURCES), sources, error);
}

// The profile would put the toolkit's folder first on PATH, so nvcc gets its settings through the environment instead.
static Command redirected(Arena *arena, StringList original, const BuildPlan *plan, const char *folder)
{
    Command command = {0};
    LIST_PUSH(arena, command.arguments, original.items[0]);
    const char *path = getenv("PATH");
    for (uint32_t i = 0; i < plan->environment.count; i++) {
        const char *setting = plan->environment.items[i], *libdevice = string_after(setting, "NVVMIR_LIBRARY_DIR=");
        if (libdevice) // nvcc has read a profile
            STRINGS_ADD(arena, command.arguments, "--dont-use-profile", "--libdevice-directory", libdevice);
        else if (string_after(setting, "PATH="))
            path = string_after(setting, "PATH=");
        else
            LIST_PUSH(arena, command.environment, setting);
    }
    for (uint32_t i = 1; i < original.count; i++) LIST_PUSH(arena, command.arguments, original.items[i]);
    STRINGS_ADD(arena, command.environment, arena_format(arena, "PATH=%s:%s", folder, path ? path : ""),
                arena_format(arena, "%s=%s", FOLDER_VARIABLE, folder));
    return command;
}

// Tuning has to see what the build's own ptxas does, and not one that comes first elsewhere.
static void use_toolkit_of(Arena *arena, const char *program)
{
    const char *nvcc = path_join(arena, path_folder(arena, program), "nvcc");
    if (file_is_program(nvcc)) setenv("CUWIDTH_NVCC", nvcc, 1);
}

static void tune_output(const Tuner *tuner, const BuildPlan *plan)
{
    Arena *arena = tuner->arena;
    StringList arguments = {tuner->command.items + 1, tuner->command.count - 1, 0};
    TuneOptions options = {0};
    Error error;
    bool is_understood =
        assembler_flags_of_build(arena, arguments, NULL, &options.assembler_flags, &options.is_relocatable, &error);
    use_toolkit_of(arena, tuner->command.items[0]);
    for (uint32_t i = 0; i < plan->ptx.count; i++) {
        const char *path = plan->ptx.items[i];
        struct stat status;
        if (lstat(path, &status) != 0) continue;
        if (!S_ISREG(status.st_mode))
            tuner_warn(tuner, path, "its PTX does not go to a plain file");
        else if (!is_understood || tuner_tune(tuner, path, options, path, &error) == TUNING_FAILED)
            tuner_warn(tuner, path, error.message);
    }
}

bool launcher_build(const Tuner *tuner, const BuildPlan *plan, StringList invocation, int *status, Error *error)
{
    Arena *arena = tuner->arena;
    if (!plan->uses_ptx) {
        if (!process_call(arena, &(Command){.arguments = tuner->command}, status, error)) return false;
        if (*status == 0) tune_output(tuner, plan);
        return true;
    }
    const char *folder = folder_make_temporary(arena, error);
    if (!folder || !prepare_folder(arena, folder, invocation, plan->sources, error)) return false;
    Command command = redirected(arena, tuner->command, plan, folder);
    return process_call(arena, &command, status, error);
}

bool launcher_started(const char *name)
{
    return string_is_among(path_name(name), STEPS) && getenv(FOLDER_VARIABLE);
}

static const char *in_folder(Arena *arena, const char *name)
{
    return path_join(arena, getenv(FOLDER_VARIABLE), name);
}

bool launcher_recall(Arena *arena, StringList *invocation, StringList *sources, Error *error)
{
    return read_strings(arena, in_folder(arena, INVOCATION), invocation, error) &&
           read_strings(arena, in_folder(arena, SOURCES), sources, error);
}

// One PTX file may be assembled for several GPUs, and is tuned for each. `ending` tells those apart. An empty file says
// that the original was used.
static const char *tuned_name(Arena *arena, const char *ptx, const char *ending)
{
    return arena_format(arena, "%s.%s.ptx", digest_of_text(arena, ptx), ending);
}

// Returns the place of the input among the step's words, or 0 if there is nothing to tune.
static uint32_t read_assembly(Arena *arena, StringList step, TuneOptions *options)
{
    static const char *const REPORTING[] = {"-m64", "-v", "--verbose", "-lineinfo", "--generate-line-info", NULL};
    uint32_t input = 0;
    for (uint32_t i = 1; i < step.count; i++) {
        const char *word = step.items[i], *arch = string_after(word, "-arch=");
        if (string_equals(word, "-o"))
            i++;
        else if (arch)
            arch_parse(arch, &options->arch);
        else if (string_is_among(word, (const char *const[]){"-c", "--compile-only", NULL}))
            options->is_relocatable = true;
        else if (*word != '-' && string_ends_with(word, ".ptx"))
            input = i;
        else if (!string_is_among(word, REPORTING))
            LIST_PUSH(arena, options->assembler_flags, word);
    }
    return input;
}

// Its messages wait until it has succeeded, since otherwise those for the original take their place.
static bool assemble_tuned(const Tuner *tuner, StringList step, uint32_t input, const char *tuned, Error *error)
{
    Command command = {0};
    strings_append(tuner->arena, &command.arguments, step);
    command.arguments.items[input] = tuned;
    ProcessResult result;
    if (!process_run(tuner->arena, &command, &result, error)) return false;
    const char *said = result.output.data;
    if (result.status) return error_set(error, "the tuned PTX does not assemble: %.*s", (int)strcspn(said, "\n"), said);
    (void)fputs(said, tuner->messages);
    return true;
}

static bool run_assembler(const Tuner *tuner, StringList step, int *status, Error *error)
{
    Arena *arena = tuner->arena;
    TuneOptions options = {0};
    uint32_t input = read_assembly(arena, step, &options);
    if (!input || !options.arch.number) return process_call(arena, &(Command){.arguments = step}, status, error);
    const char *ptx = step.items[input];
    const char *tuned = in_folder(arena, tuned_name(arena, ptx, arena_format(arena, "%04u", options.arch.number)));
    Error failure;
    Tuning tuning = tuner_tune(tuner, ptx, options, tuned, &failure);
    *status = 0;
    if (tuning == TUNING_CHANGED && assemble_tuned(tuner, step, input, tuned, &failure)) return true;
    file_write(tuned, (Bytes){"", 0}, error); // failing that, it is tuned again for embedding
    if (!process_call(arena, &(Command){.arguments = step}, status, error)) return false;
    // If the original does not assemble either, ptxas has said all that matters.
    if (tuning != TUNING_UNCHANGED && *status == 0) tuner_warn(tuner, ptx, failure.message);
    return true;
}

// What was assembled for the newest GPU, or NULL.
static const char *find_assembled(Arena *arena, const char *ptx)
{
    const char *pattern = tuned_name(arena, ptx, "*"), *chosen = NULL;
    DIR *listing = opendir(in_folder(arena, "."));
    for (const struct dirent *file; listing && (file = readdir(listing));)
        if (fnmatch(pattern, file->d_name, 0) == 0 && (!chosen || strcmp(file->d_name, chosen) > 0))
            chosen = arena_format(arena, "%s", file->d_name);
    if (listing) closedir(listing);
    return chosen ? in_folder(arena, chosen) : NULL;
}

// `flags` are those that the driver will assemble it with.
static const char *ptx_to_embed(const Tuner *tuner, const char *ptx, const char *flags)
{
    Arena *arena = tuner->arena;
    const char *tuned = find_assembled(arena, ptx);
    struct stat status;
    if (tuned) return stat(tuned, &status) == 0 && status.st_size ? tuned : ptx;
    tuned = in_folder(arena, tuned_name(arena, ptx, "embedded"));
    TuneOptions options = {0};
    read_assembly(arena, string_split(arena, arena_format(arena, "ptxas %s", flags), " "), &options);
    Error error;
    Tuning tuning = tuner_tune(tuner, ptx, options, tuned, &error);
    if (tuning == TUNING_FAILED) tuner_warn(tuner, ptx, error.message);
    return tuning == TUNING_CHANGED ? tuned : ptx;
}

// fatbinary --cmdline=FLAGS --image3=kind=ptx,sm=90,file=PATH ...
static void embed_tuned(const Tuner *tuner, StringList step)
{
    static const char KEY[] = ",file=";
    const char *flags = "";
    for (uint32_t i = 1; i < step.count; i++) {
        const char *word = step.items[i], *key = string_after(word, "--image") ? strstr(word, KEY) : NULL;
        if (string_after(word, "--cmdline=")) flags = string_after(word, "--cmdline=");
        if (!key || !string_ends_with(word, ".ptx")) continue;
        const char *path = key + strlen(KEY);
        step.items[i] =
            arena_format(tuner->arena, "%.*s%s", (int)(path - word), word, ptx_to_embed(tuner, path, flags));
    }
}

// Takes the call's folder off PATH, for whatever this process runs.
static const char *find_real_program(Arena *arena, const char *name)
{
    const char *path = getenv("PATH");
    StringList folders = string_split(arena, path ? path : "", ":"), others = {0};
    for (uint32_t i = 0; i < folders.count; i++)
        if (!file_exists(path_join(arena, folders.items[i], INVOCATION))) LIST_PUSH(arena, others, folders.items[i]);
    setenv("PATH", strings_join(arena, others, ":"), 1);
    return process_find_program(arena, name);
}

bool launcher_step(Arena *arena, const Tuner *tuner, StringList step, int *status, Error *error)
{
    const char *name = path_name(step.items[0]);
    step.items[0] = find_real_program(arena, name);
    if (!step.items[0]) return error_set(error, "%s was not found", name);
    use_toolkit_of(arena, step.items[0]);
    if (tuner && string_equals(name, "ptxas")) return run_assembler(tuner, step, status, error);
    if (tuner) embed_tuned(tuner, step);
    return process_call(arena, &(Command){.arguments = step}, status, error);
}
