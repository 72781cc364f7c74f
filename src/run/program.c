#include "run/program.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "front/load/object.h"
#include "front/toolkit/compile.h"
#include "front/toolkit/toolkit.h"
#include "run/diagnostic.h"

#define RUNTIME "libcudart.so.13"
#define ONLY_OWN_KERNELS                                                                                               \
    "cuwidth runs only the program's own kernels. Run the part that does not need it, or one kernel at a time with "   \
    "--kernel"

static const struct {
    const char *prefix, *name; // of both its file, after "lib", and its functions
} VENDOR_LIBRARIES[] = {
    {"cublas", "cuBLAS"},
    {"cudnn", "cuDNN"},
    {"cufft", "cuFFT"},
    {"curand", "cuRAND's host API"},
    {"cusolver", "cuSOLVER"},
    {"cusparse", "cuSPARSE"},
    {"cutensor", "cuTENSOR"},
    {"nccl", "NCCL"},
    {"npp", "NPP"},
    {"nvjpeg", "nvJPEG"},
    {"cuda.so", "the driver API"},
    {"cuInit", "the driver API"},
};

// The library that the text names, right after `mark`; or NULL.
static const char *find_vendor_library(Arena *arena, const char *text, const char *mark)
{
    for (size_t i = 0; i < COUNT_OF(VENDOR_LIBRARIES); i++)
        if (strstr(text, arena_format(arena, "%s%s", mark, VENDOR_LIBRARIES[i].prefix)))
            return VENDOR_LIBRARIES[i].name;
    return NULL;
}

const char *program_own_library(Arena *arena, const char *name)
{
    static const char *const FOLDERS[] = {"runtime", "../lib/cuwidth"};
    const char *self = path_resolve(arena, "/proc/self/exe");
    for (size_t i = 0; self && i < COUNT_OF(FOLDERS); i++) {
        const char *path =
            path_resolve(arena, arena_format(arena, "%s/%s/%s", path_folder(arena, self), FOLDERS[i], name));
        if (path) return path;
    }
    return NULL;
}

static const char *find_runtime(Arena *arena, Error *error)
{
    const char *path = program_own_library(arena, RUNTIME);
    if (path) return path;
    error_set(error,
              "cuwidth's " RUNTIME " is missing. It is built only where the CUDA 13 toolkit is: run `make demo`, which "
              "installs that if it must, and builds cuwidth again");
    return NULL;
}

static void prepend(Arena *arena, ProgramRun *run, const char *variable, const char *value)
{
    const char *old = getenv(variable);
    STRINGS_ADD(arena, run->environment,
                arena_format(arena, "%s=%s%s%s", variable, value, old && *old ? ":" : "", old ? old : ""));
}

// If cuwidth was built with a sanitizer, so was its runtime, and the sanitizer's library has to be loaded first.
// What a user's program leaks is its own affair.
static void preload_sanitizer(Arena *arena, ProgramRun *run, StringList *preloads)
{
    void *function = dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace");
    Dl_info library;
    if (!function || !dladdr(function, &library) || !strstr(library.dli_fname, "san.so")) return;
    STRINGS_ADD(arena, *preloads, library.dli_fname);
    prepend(arena, run, "ASAN_OPTIONS", "detect_leaks=0");
}

typedef struct {
    bool is_elf, is_dynamic, has_device_code;
} Executable;

static bool examine(Arena *arena, const char *path, Executable *executable, Error *error)
{
    FileRange file = {open(path, O_RDONLY | O_CLOEXEC), 0, 0};
    if (file.descriptor < 0) return error_set(error, "%s: %s", path, strerror(errno));
    file.bytes = (uint64_t)lseek(file.descriptor, 0, SEEK_END);
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    *executable = (Executable){.is_elf = file_range_read(file, 0, &header, sizeof header) &&
                                         memcmp(header.e_ident, ELFMAG, SELFMAG) == 0};
    for (unsigned i = 0; executable->is_elf && i < header.e_phnum; i++)
        executable->is_dynamic |=
            file_range_read(file, header.e_phoff + i * sizeof segment, &segment, sizeof segment) &&
            segment.p_type == PT_INTERP;
    executable->has_device_code = executable->is_elf && object_code_regions(arena, file, path).count;
    close(file.descriptor);
    return true;
}

// Asks the dynamic loader what it would load, as ldd does.
static bool list_libraries(Arena *arena, const ProgramRun *run, const char **listing, Error *error)
{
    Command command = {0};
    STRINGS_ADD(arena, command.arguments, run->path);
    strings_append(arena, &command.environment, run->environment);
    STRINGS_ADD(arena, command.environment, "LD_TRACE_LOADED_OBJECTS=1");
    ProcessResult result;
    if (!process_run(arena, &command, &result, error)) return false;
    *listing = result.output.data;
    return true;
}

static bool link_runtime(Arena *arena, ProgramRun *run, const char *label, Error *error)
{
    Executable executable = {0};
    const char *runtime = find_runtime(arena, error), *listing = "";
    if (!runtime || !examine(arena, run->path, &executable, error)) return false;
    if (!executable.is_elf) return error_set(error, "%s: is not a .cu file, a .ptx file or an executable", label);
    prepend(arena, run, "LD_LIBRARY_PATH", path_folder(arena, runtime));
    if (executable.is_dynamic && !list_libraries(arena, run, &listing, error)) return false;
    const char *vendor = find_vendor_library(arena, listing, "\tlib");
    if (vendor) return error_set(error, "%s: needs %s, and " ONLY_OWN_KERNELS, label, vendor);
    if (strstr(listing, "\t" RUNTIME " ")) {
        StringList preloads = {0};
        preload_sanitizer(arena, run, &preloads);
        // A program's own search path can come first. A descriptor's name has no space, which LD_PRELOAD cannot hold.
        if (!strstr(listing, runtime))
            STRINGS_ADD(arena, preloads,
                        arena_format(arena, "/proc/%d/fd/%d", getpid(), open(runtime, O_RDONLY | O_CLOEXEC)));
        if (preloads.count) prepend(arena, run, "LD_PRELOAD", strings_join(arena, preloads, ":"));
        return true;
    }
    if (strstr(listing, "\tlibcudart."))
        return error_set(error, "%s: was built with another version of CUDA. Build it with CUDA 13 and -cudart shared",
                         label);
    return error_set(error,
                     executable.has_device_code ? "%s: has CUDA's runtime linked in statically. Link it with -cudart "
                                                  "shared (in CMake, set CMAKE_CUDA_RUNTIME_LIBRARY to Shared)"
                                                : "%s: does not load " RUNTIME
                                                  ". If a library of it uses CUDA, link that with -cudart shared",
                     label);
}

bool program_adopt(Arena *arena, const char *name, ProgramRun *run, Error *error)
{
    run->name = name;
    run->path = file_is_program(name) ? path_resolve(arena, name) : process_find_program(arena, name);
    if (!run->path)
        return error_set(error, "%s: %s", name,
                         file_exists(name) ? "is not a .cu file, a .ptx file or an executable"
                                           : "there is no such file");
    return link_runtime(arena, run, name, error);
}

static bool plan_build(Arena *arena, const char *flags, bool wants_machine_code, Build *build, ProgramRun *run,
                       Error *error)
{
    StringList all = {0}, words = {0};
    if (!flags_split(arena, flags, &all)) return error_set(error, "the flags '%s' leave a quote open", flags);
    for (uint32_t i = 0; i < all.count; i++)
        if (!string_equals(all.items[i], DEMOTING_FLAG)) LIST_PUSH(arena, words, all.items[i]);
    run->options.demotes_fp64 = words.count < all.count;
    if (run->options.demotes_fp64 && wants_machine_code)
        return error_set(error, DEMOTING_FLAG " applies only on the emulator, and cannot go with --gpu");
    if (!flags_read(arena, words, NULL, false, &build->flags, error)) return false;
    // Flags for the assembler and the linker count here, so all are passed on as they are.
    build->flags.kept = words;
    build->flags.include_folders = (StringList){0};
    // Linking device code takes machine code.
    bool is_linked = strstr(flags, "-rdc") || strstr(flags, "-relocatable-device-code");
    const char *target = image_name(arena, (Image){run->options.gpu, !wants_machine_code && !is_linked});
    if (!build->flags.images.count) STRINGS_ADD(arena, build->flags.kept, "-arch", target);
    return (build->compiler = toolkit_find(arena, "nvcc", error));
}

bool program_build(Arena *arena, const char *source, const char *flags, bool wants_machine_code, const char *folder,
                   ProgramRun *run, Error *error)
{
    Build build = {.source = path_resolve(arena, source)};
    if (!file_exists(source)) return error_set(error, "%s: there is no such file", source);
    if (!find_runtime(arena, error) || !plan_build(arena, flags, wants_machine_code, &build, run, error)) return false;
    Bytes program;
    if (!build_program(arena, &build, &program, error)) {
        const char *vendor = find_vendor_library(arena, error->message, "undefined reference to `");
        return vendor ? error_set(error, "%s: needs %s, and " ONLY_OWN_KERNELS, source, vendor)
                      : error_set(error, "%s: %s", source, error->message);
    }
    run->path = path_join(arena, folder, "program");
    run->name = arena_text(arena, source, (size_t)(path_extension(source) - source));
    if (!file_write(run->path, program, error)) return false;
    if (chmod(run->path, S_IRWXU) != 0) return error_set(error, "%s: %s", run->path, strerror(errno));
    return link_runtime(arena, run, source, error);
}

static bool redirect(int stream, const char *path, int flags)
{
    int descriptor = open(path, flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return descriptor >= 0 && dup2(descriptor, stream) >= 0;
}

// posix_spawn cannot tie the child's life to this process's.
static _Noreturn void become(const ProgramRun *run, char *const *arguments, char *const *environment)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    (void)signal(SIGXFSZ, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Padding that the host leaves unset often holds old addresses, which should not change from run to run.
    if (run->options.trace) personality(ADDR_NO_RANDOMIZE);
    if (run->options.pause_at) fcntl(run->options.trial_socket, F_SETFD, 0);
    int flags = O_WRONLY | O_CREAT | O_TRUNC;
    if (!run->output || (redirect(STDIN_FILENO, "/dev/null", O_RDONLY) && redirect(STDOUT_FILENO, run->output, flags) &&
                         redirect(STDERR_FILENO, run->errors, flags)))
        execve(run->path, arguments, environment);
    perror(run->name);
    _exit(RUN_STATUS_FAILED);
}

bool program_start(Arena *arena, const ProgramRun *run, pid_t *child, Error *error)
{
    StringList arguments = {0}, settings = {0};
    STRINGS_ADD(arena, arguments, run->name);
    strings_append(arena, &arguments, run->arguments);
    strings_append(arena, &settings, run->environment);
    STRINGS_ADD(arena, settings, runtime_options_setting(arena, &run->options));
    char *const *vector = process_vector(arena, arguments), *const *environment = process_environment(arena, settings);
    *child = fork();
    if (*child == 0) become(run, vector, environment);
    return *child > 0 || error_set(error, "cannot start %s: %s", run->name, strerror(errno));
}

int program_wait(pid_t child)
{
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return process_status(status);
}
