#include "front/toolkit/assemble.h"

#include <ctype.h>
#include <stdlib.h>

#include "front/toolkit/flags.h"
#include "front/toolkit/toolkit.h"

// Users read this name in ptxas's errors, so it must not look like a file of theirs.
static const char INPUT[] = "input";

// The number that stands before `words` in a line of the assembler's report, or 0.
static uint32_t number_before(const char *line, const char *words)
{
    const char *digit = strstr(line, words);
    if (!digit) return 0;
    while (digit > line && isdigit((unsigned char)digit[-1])) digit--;
    return (uint32_t)strtoul(digit, NULL, 10);
}

static void read_report(Arena *arena, const char *report, Assembly *assembly)
{
    StringList lines = string_split(arena, report, "\n");
    KernelResources *kernel = NULL;
    for (uint32_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *name = strstr(line, "Compiling entry function '");
        if (name) {
            name = strchr(name, '\'') + 1;
            LIST_PUSH(arena, assembly->kernels,
                      (KernelResources){.symbol = arena_text(arena, name, strcspn(name, "'"))});
            kernel = &assembly->kernels.items[assembly->kernels.count - 1];
        } else if (kernel && strstr(line, " bytes stack frame")) {
            kernel->stack_bytes = number_before(line, " bytes stack frame");
            kernel->spill_store_bytes = number_before(line, " bytes spill stores");
            kernel->spill_load_bytes = number_before(line, " bytes spill loads");
        } else if (kernel && strstr(line, ": Used ")) {
            kernel->registers = number_before(line, " registers");
            kernel->shared_bytes = number_before(line, " bytes smem");
            kernel = NULL; // the functions that it calls follow
        }
    }
}

bool assemble(Arena *arena, Bytes ptx, Arch arch, StringList flags, Assembly *assembly, Error *error)
{
    *assembly = (Assembly){0};
    const char *folder = folder_make_temporary(arena, error);
    if (!folder) return false;
    StringList arguments = {0};
    STRINGS_ADD(arena, arguments, "-arch", arch_name(arena, arch));
    strings_append(arena, &arguments, flags);
    STRINGS_ADD(arena, arguments, "-v", "-w", "-lineinfo", INPUT, "-o", "module.cubin");
    Bytes report;
    bool is_assembled = file_write(path_join(arena, folder, INPUT), ptx, error) &&
                        toolkit_run(arena, "ptxas", arguments, folder, &report, error) &&
                        file_read(arena, path_join(arena, folder, "module.cubin"), &assembly->cubin, error);
    folder_remove(folder);
    if (is_assembled) read_report(arena, report.data, assembly);
    return is_assembled;
}

const KernelResources *assembly_find(const Assembly *assembly, const char *symbol)
{
    for (uint32_t i = 0; i < assembly->kernels.count; i++)
        if (string_equals(assembly->kernels.items[i].symbol, symbol)) return &assembly->kernels.items[i];
    return NULL;
}

// The value of a flag such as "--fmad false" or "-rdc=true". If it is given twice, the last counts.
static bool last_setting(Arena *arena, const char *flags, const char *const *spellings, bool otherwise)
{
    StringList words = string_split(arena, flags, " =");
    for (uint32_t i = words.count; i > 1; i--)
        if (string_is_among(words.items[i - 2], spellings)) return string_equals(words.items[i - 1], "true");
    return otherwise;
}

static void add_flags_of_variable(Arena *arena, const char *name, StringList *flags)
{
    const char *value = getenv(name);
    StringList words = {0};
    if (value && flags_split(arena, value, &words)) strings_append(arena, flags, words);
}

bool assembler_flags_of_build(Arena *arena, StringList nvcc_flags, const char *directory, StringList *flags,
                              bool *is_relocatable, Error *error)
{
    StringList all = {0};
    add_flags_of_variable(arena, "NVCC_PREPEND_FLAGS", &all);
    strings_append(arena, &all, nvcc_flags);
    add_flags_of_variable(arena, "NVCC_APPEND_FLAGS", &all);
    BuildFlags build;
    if (!flags_read(arena, all, directory, false, &build, error)) return false;
    *flags = build.assembler;
    *is_relocatable = last_setting(arena, strings_join(arena, build.kept, " "),
                                   (const char *const[]){"-rdc", "--relocatable-device-code", NULL}, false);
    return true;
}

bool assembler_may_fuse(Arena *arena, const char *flags)
{
    return last_setting(arena, flags, (const char *const[]){"-fmad", "--fmad", NULL}, true);
}

// CUDA 12's ptxas has no --list-version, but each names its version when it refuses a later one.
const char *assembler_ptx_version(Arena *arena, Error *error)
{
    static const char FUTURE[] = ".version 99.0\n.target sm_90\n", WORDS[] = "current version is '";
    Assembly unused;
    if (assemble(arena, (Bytes){FUTURE, strlen(FUTURE)}, (Arch){90, 0}, (StringList){0}, &unused, error))
        error_set(error, "ptxas does not tell which version of PTX it knows");
    const char *version = strstr(error->message, WORDS);
    if (!version) return NULL;
    version += strlen(WORDS);
    return arena_text(arena, version, strcspn(version, "'"));
}

static int compare_archs(const void *left, const void *right)
{
    const Arch *a = left, *b = right;
    return a->number != b->number ? (a->number < b->number ? -1 : 1) : a->suffix - b->suffix;
}

bool assembler_targets(Arena *arena, ArchList *targets, Error *error)
{
    StringList arguments = {0};
    STRINGS_ADD(arena, arguments, "--help");
    Bytes help;
    if (!toolkit_run(arena, "ptxas", arguments, NULL, &help, error)) return false;
    *targets = (ArchList){0};
    const char *option = strstr(help.data, "\n--gpu-name"), *list = option ? strstr(option, "Allowed values") : NULL;
    StringList words = string_split(arena, list ? arena_text(arena, list, strcspn(list, ".")) : "", "', \n");
    for (uint32_t i = 0; i < words.count; i++) {
        Arch arch;
        if (string_after(words.items[i], "sm_") && arch_parse(words.items[i], &arch)) LIST_PUSH(arena, *targets, arch);
    }
    if (!targets->count) return error_set(error, "`ptxas --help` lists no architectures");
    qsort(targets->items, targets->count, sizeof(Arch), compare_archs);
    return true;
}

bool assembler_target_named(Arena *arena, const char *name, Arch *arch, Error *error)
{
    ArchList targets;
    if (!assembler_targets(arena, &targets, error)) return false;
    StringList names = {0};
    bool is_arch = arch_parse(name, arch);
    for (uint32_t i = 0; i < targets.count; i++) {
        if (is_arch && compare_archs(&targets.items[i], arch) == 0) return true;
        LIST_PUSH(arena, names, arch_name(arena, targets.items[i]));
    }
    return error_set(error, "this toolkit does not know '%s'; it knows %s", name, strings_join(arena, names, ", "));
}
