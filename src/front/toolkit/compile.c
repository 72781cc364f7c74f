#include "front/toolkit/compile.h"

#include <stdlib.h>

#include "front/host/dump_flags.h"
#include "front/toolkit/steps.h"

// nvcc hands its paths and flags to a shell, inside double quotes at best. A path that the shell would not leave alone
// goes through a file instead: a source through a stand-in that includes it, a folder through a response file.
#define SHELL_EXPANSIONS "$`"
#define SHELL_SPECIALS SHELL_EXPANSIONS "\"'\\;&|<>()*?[]{}!#~,\n"
#define STAND_IN "stand_in"
#define STAND_IN_MARK "_11_" STAND_IN "_cu_"

enum { PATH_HASH_DIGITS = 8, MOST_MESSAGE_BYTES = 3000 };

// A HostProduct is the object's length in so many decimal digits, which keep it aligned, the object, and the dump.
enum { LENGTH_DIGITS = 16 };
#define DUMP_NAME "host.ssa"

typedef struct {
    Arena *arena;
    const Build *build;
    const char *folder; // temporary
    StringList arguments;
    const char *output; // in that folder
    Error *error;
} Compilation;

static const char *write_temporary(Compilation *compilation, const char *name, const char *text)
{
    const char *path = path_join(compilation->arena, compilation->folder, name);
    return file_write(path, (Bytes){text, strlen(text)}, compilation->error) ? path : NULL;
}

// Without -x, which a program cannot have, nvcc goes by the extension, and does not know ".CU".
static bool needs_stand_in(const Build *build, Product product)
{
    if (product == PRODUCT_PROGRAM && !string_ends_with(build->source, ".cu")) return true;
    return !build->is_clang && strpbrk(build->source, SHELL_SPECIALS);
}

// A link would not do, since nvcc resolves it.
static bool add_source(Compilation *compilation, Product product)
{
    const char *source = compilation->build->source;
    if (needs_stand_in(compilation->build, product)) {
        if (strpbrk(source, "\"\n"))
            return error_set(compilation->error, "nvcc cannot take a path with a double quote or a line break in it");
        const char *text = arena_format(compilation->arena, "#include \"%s\"\n", source);
        if (!(source = write_temporary(compilation, STAND_IN ".cu", text))) return false;
    }
    const char *language = compilation->build->host_language;
    if (!language) language = compilation->build->is_clang ? "cuda" : "cu";
    // -x would apply to a program's object files too.
    if (product != PRODUCT_PROGRAM) STRINGS_ADD(compilation->arena, compilation->arguments, "-x", language);
    STRINGS_ADD(compilation->arena, compilation->arguments, source);
    return true;
}

// Internal symbols hold a hash of the source's path, and the stand-in's path is random.
static void erase_path_hashes(Bytes ptx)
{
    char *text = (char *)ptx.data;
    for (char *mark = text; (mark = strstr(mark, STAND_IN_MARK)); mark++)
        if (mark - text >= PATH_HASH_DIGITS) memset(mark - PATH_HASH_DIGITS, '0', PATH_HASH_DIGITS);
}

// nvcc knows neither -iquote nor its kind, which only the host compiler needs to see.
static bool suits_nvcc(StringList pairs)
{
    for (uint32_t i = 0; i + 1 < pairs.count; i += 2)
        if ((!string_equals(pairs.items[i], "-I") && !string_equals(pairs.items[i], "-isystem")) ||
            strpbrk(pairs.items[i + 1], SHELL_SPECIALS))
            return false;
    return true;
}

static bool add_include_folders(Compilation *compilation)
{
    Arena *arena = compilation->arena;
    StringList words = compilation->build->flags.include_folders, escaped = {0};
    if (compilation->build->is_clang || suits_nvcc(words)) {
        strings_append(arena, &compilation->arguments, words);
        return true;
    }
    for (uint32_t i = 0; i < words.count; i++)
        LIST_PUSH(arena, escaped, flags_escape(arena, words.items[i], " \t\n\"'\\"));
    const char *path = write_temporary(compilation, "includes.rsp", strings_join(arena, escaped, "\n"));
    if (path) STRINGS_ADD(arena, compilation->arguments, "-Xcompiler", arena_format(arena, "\"@%s\"", path));
    return path;
}

// NVIDIA's wheels keep the libraries in lib, and the runtime only under its versioned name.
static void add_runtime(Compilation *compilation)
{
    Arena *arena = compilation->arena;
    const char *libraries = path_join(arena, path_folder(arena, compilation->build->compiler), "../lib");
    if (file_exists(path_join(arena, libraries, "libcudart.so.13")))
        STRINGS_ADD(arena, compilation->arguments, "-cudart", "none", "-L", libraries, "-l:libcudart.so.13");
    else
        STRINGS_ADD(arena, compilation->arguments, "-cudart", "shared");
}

static void add_nvcc_phase(Compilation *compilation, Product product)
{
    Arena *arena = compilation->arena;
    StringList *arguments = &compilation->arguments;
    const char *target = image_name(arena, (Image){compilation->build->target, true});
    const char *debug = compilation->build->flags.is_debug ? "-G" : NULL;
    STRINGS_ADD(arena, *arguments, "-w");
    if (product != PRODUCT_PROGRAM) STRINGS_ADD(arena, *arguments, "-arch", target, "-code", target);
    switch (product) {
    case PRODUCT_TEXT: STRINGS_ADD(arena, *arguments, "-E", debug); break;
    case PRODUCT_COMMENTED_TEXT: STRINGS_ADD(arena, *arguments, "-E", "-Xcompiler", "-C,-dD", debug); break;
    case PRODUCT_PROGRAM:
        add_runtime(compilation);
        STRINGS_ADD(arena, *arguments, "-Xcompiler", "-g1", debug ? NULL : "-lineinfo");
        break;
    case PRODUCT_PTX:
        STRINGS_ADD(arena, *arguments, "-ptx", debug ? debug : "-lineinfo");
        // CUDA 13 has ptxas parse the result, at 3% of the time. Asked for its version, it ends at once.
        STRINGS_ADD(arena, *arguments, "-Xptxas", "--version");
        break;
    case PRODUCT_DEBUG_PTX: STRINGS_ADD(arena, *arguments, "-ptx", "-G", "-U__CUDACC_DEBUG__"); break;
    case PRODUCT_HOST_OBJECT: STRINGS_ADD(arena, *arguments, "-c", "-G", "-Xcompiler", "-g2,-O0,-fno-lto"); break;
    // The text is compiled without optimisation, where the intrinsics that headers declare under it are errors.
    case PRODUCT_HOST_TEXT: STRINGS_ADD(arena, *arguments, "-E", "-Xcompiler", "-U__CUDA_ARCH__,-U__OPTIMIZE__"); break;
    case PRODUCT_HOST_CODE: STRINGS_ADD(arena, *arguments, "-c"); break;
    }
}

static void add_clang_phase(Compilation *compilation, Product product)
{
    Arena *arena = compilation->arena;
    StringList *arguments = &compilation->arguments;
    const char *target = arena_format(arena, "--cuda-gpu-arch=%s", arch_name(arena, compilation->build->target));
    STRINGS_ADD(arena, *arguments, target, "-w");
    switch (product) {
    case PRODUCT_TEXT: STRINGS_ADD(arena, *arguments, "--cuda-device-only", "-E"); break;
    case PRODUCT_COMMENTED_TEXT: STRINGS_ADD(arena, *arguments, "--cuda-device-only", "-E", "-C", "-dD"); break;
    case PRODUCT_PTX: STRINGS_ADD(arena, *arguments, "--cuda-device-only", "-S", "-gline-directives-only"); break;
    case PRODUCT_DEBUG_PTX:
        STRINGS_ADD(arena, *arguments, "--cuda-device-only", "-S", "-O0", "-g", "-fstandalone-debug");
        break;
    case PRODUCT_HOST_OBJECT:
        STRINGS_ADD(arena, *arguments, "--cuda-host-only", "-c", "-O0", "-g", "-fstandalone-debug");
        break;
    case PRODUCT_HOST_TEXT: STRINGS_ADD(arena, *arguments, "--cuda-host-only", "-E"); break;
    case PRODUCT_PROGRAM:
    case PRODUCT_HOST_CODE: break;
    }
}

static void add_gcc_phase(Compilation *compilation, Product product)
{
    STRINGS_ADD(compilation->arena, compilation->arguments, "-w", "-O0", product == PRODUCT_HOST_TEXT ? "-E" : "-c");
}

static bool refuse_expansions(StringList flags, Error *error)
{
    for (uint32_t i = 0; i < flags.count; i++)
        if (strpbrk(flags.items[i], SHELL_EXPANSIONS))
            return error_set(error, "the flag '%s' holds $ or `, which nvcc would hand to a shell", flags.items[i]);
    return true;
}

static bool run(Compilation *compilation, Command command, ProcessResult *result)
{
    command.directory = compilation->build->directory;
    // Without LANGUAGE, gcc would translate the log that is read.
    STRINGS_ADD(compilation->arena, command.environment,
                arena_format(compilation->arena, "TMPDIR=%s", compilation->folder), "CCACHE_DISABLE=1", "LANGUAGE=C");
    return process_run(compilation->arena, &command, result, compilation->error);
}

// What a preprocessor says under -v comes first, and ends with the folders that it searches.
static Bytes without_log(Bytes output)
{
    static const char LAST_LINE[] = "End of search list.\n";
    for (const char *found; (found = strstr(output.data, LAST_LINE));) {
        size_t skipped = (size_t)(found - output.data) + strlen(LAST_LINE);
        output = (Bytes){output.data + skipped, output.length - skipped};
    }
    return output;
}

static bool has_succeeded(Compilation *compilation, const ProcessResult *result)
{
    if (result->status == 0) return true;
    Bytes messages = without_log(result->output);
    size_t length = messages.length < MOST_MESSAGE_BYTES ? messages.length : MOST_MESSAGE_BYTES;
    while (length && messages.data[length - 1] == '\n') length--;
    return error_set(compilation->error, "%s could not compile it (status %d)%s%.*s%s",
                     path_name(compilation->build->compiler), result->status, length ? ":\n" : "", (int)length,
                     messages.data, messages.length > MOST_MESSAGE_BYTES ? "\n..." : "");
}

// `option` may be NULL.
static bool run_compiler(Compilation *compilation, const char *option, ProcessResult *result)
{
    Command command = {0};
    strings_append(compilation->arena, &command.arguments, compilation->arguments);
    STRINGS_ADD(compilation->arena, command.arguments, option);
    STRINGS_ADD(compilation->arena, command.arguments, "-frandom-seed=1");
    if (!run(compilation, command, result)) return false;
    // nvcc has had that flag since CUDA 12.9.
    bool lacks_seed = result->status && bytes_contain(result->output, "Unknown option '-frandom-seed");
    command.arguments.count--;
    return (!lacks_seed || run(compilation, command, result)) && has_succeeded(compilation, result);
}

static void add_flags(Compilation *compilation, Product product)
{
    const Build *build = compilation->build;
    STRINGS_ADD(compilation->arena, compilation->arguments, build->compiler);
    strings_append(compilation->arena, &compilation->arguments, build->flags.kept);
    (!build->is_clang ? add_nvcc_phase : build->host_language ? add_gcc_phase : add_clang_phase)(compilation, product);
}

static bool is_object(Product product)
{
    return product == PRODUCT_HOST_OBJECT || product == PRODUCT_HOST_CODE;
}

// Makes the folder and the command. Whether or not it succeeds, `end` must follow.
static bool begin(Compilation *compilation, Product product)
{
    Arena *arena = compilation->arena;
    const Build *build = compilation->build;
    if (!(compilation->folder = folder_make_temporary(arena, compilation->error))) return false;
    if (strpbrk(compilation->folder, SHELL_SPECIALS))
        return error_set(compilation->error, "nvcc cannot work in %s; set TMPDIR to a plainer path",
                         compilation->folder);
    if (!build->is_clang && !refuse_expansions(build->flags.kept, compilation->error)) return false;
    add_flags(compilation, product);
    compilation->output = path_join(arena, compilation->folder, is_object(product) ? "output.o" : "output.ptx");
    STRINGS_ADD(arena, compilation->arguments, "-o", compilation->output);
    return add_include_folders(compilation) && add_source(compilation, product);
}

// Reads the output, unless that is NULL.
static bool end(Compilation *compilation, bool has_run, Bytes *output)
{
    bool is_done =
        has_run && (!output || file_read(compilation->arena, compilation->output, output, compilation->error));
    if (compilation->folder) folder_remove(compilation->folder);
    return is_done;
}

bool build_program(Arena *arena, const Build *build, Bytes *output, Error *error)
{
    Compilation compilation = {arena, build, .error = error};
    ProcessResult result;
    return end(&compilation, begin(&compilation, PRODUCT_PROGRAM) && run_compiler(&compilation, NULL, &result), output);
}

// The stand-in's folder has another name each time, which would make the same text look new.
static void erase_folder(const char *folder, Bytes *text)
{
    char *out = (char *)text->data;
    const char *rest = out, *end = rest + text->length;
    for (const char *found; (found = strstr(rest, folder)); rest = found + strlen(folder))
        out = (char *)memmove(out, rest, (size_t)(found - rest)) + (found - rest);
    memmove(out, rest, (size_t)(end - rest) + 1);
    text->length -= (size_t)(rest - out);
}

bool build_preprocess(Arena *arena, const Build *build, Product product, Bytes *text, Bytes *log, Error *error)
{
    Compilation compilation = {arena, build, .error = error};
    ProcessResult result = {0};
    bool has_run =
        begin(&compilation, product) && run_compiler(&compilation, build->is_clang ? "-v" : "-Xcompiler=-v", &result);
    // A flag that it refuses stops it in the middle of its log, which would bury the message.
    if (!has_run && result.status == 1 && bytes_contain(result.output, "\nTarget: ") &&
        without_log(result.output).data == result.output.data)
        has_run = run_compiler(&compilation, NULL, &result);
    if (!end(&compilation, has_run, text)) return false;
    if (needs_stand_in(build, product)) erase_folder(compilation.folder, text);
    *log = result.output;
    return true;
}

static bool run_step(Compilation *compilation, Command command)
{
    ProcessResult result;
    return run(compilation, command, &result) && has_succeeded(compilation, &result);
}

// Of nvcc's steps, only cicc is needed once the text is there. If its call cannot be made here, nvcc takes them all.
static bool run_on_text(Compilation *compilation, Product product, Bytes text, const char *id, bool *has_read_files)
{
    Arena *arena = compilation->arena;
    ProcessResult result;
    *has_read_files = true;
    if (compilation->build->is_clang || product == PRODUCT_HOST_OBJECT) return run_compiler(compilation, NULL, &result);
    if (!run_compiler(compilation, "--dryrun", &result)) return false;
    const char *input = path_join(arena, compilation->folder, "input.cpp1.ii"), *id_file = NULL;
    if (id && !(id_file = write_temporary(compilation, "module_id", id))) return false;
    Command cicc;
    if (!steps_find_cicc(arena, steps_read(arena, result.output.data), input, id_file, &cicc))
        return run_compiler(compilation, NULL, &result);
    *has_read_files = false;
    return file_write(input, text, compilation->error) && run_step(compilation, cicc);
}

// Takes those of nvcc's steps that the host compiler's call needs, and gives that call. The stubs that cicc would write
// only pass a kernel's arguments on, so an empty file stands in for them.
static bool prepare_host_compiler(Compilation *compilation, Bytes text, Command *compiler)
{
    Arena *arena = compilation->arena;
    ProcessResult result;
    if (!run_compiler(compilation, "--dryrun", &result)) return false;
    NvccSteps steps = steps_read(arena, result.output.data);
    const char *input = path_join(arena, compilation->folder, "input.cpp4.ii"), *stub = NULL;
    bool is_cuda = !compilation->build->host_language;
    Command cudafe;
    if (!steps_find_host_compiler(arena, steps, compiler) ||
        (is_cuda && !steps_find_cudafe(arena, steps, input, &cudafe, &stub)))
        return error_set(compilation->error, "nvcc's steps for the host are not in a known form");
    return !is_cuda || (file_write(input, text, compilation->error) && run_step(compilation, cudafe) &&
                        write_temporary(compilation, stub, ""));
}

static bool join_host_product(Compilation *compilation, Arena *arena, const char *dump_path, Bytes *product)
{
    Bytes object, dump = file_contents(compilation->arena, dump_path); // gcc writes none if there is no function
    if (!file_read(compilation->arena, compilation->output, &object, compilation->error)) return false;
    size_t length = LENGTH_DIGITS + object.length + dump.length;
    char *data = ARENA_NEW(arena, char, length + 1);
    memcpy(data, arena_format(compilation->arena, "%*zu", LENGTH_DIGITS, object.length), LENGTH_DIGITS);
    memcpy(data + LENGTH_DIGITS, object.data, object.length);
    if (dump.data) memcpy(data + LENGTH_DIGITS + object.length, dump.data, dump.length);
    *product = (Bytes){data, length};
    return true;
}

HostProduct host_product_split(Bytes product)
{
    // The object starts with no digit.
    Bytes object = {product.data + LENGTH_DIGITS, strtoul(product.data, NULL, 10)};
    return (HostProduct){object, {object.data + object.length, product.length - LENGTH_DIGITS - object.length}};
}

// The flags come last, and go to the host compiler itself, because nvcc puts its own -O after those of -Xcompiler.
static bool make_host_code(Compilation *compilation, Arena *arena, Bytes text, Bytes *product)
{
    Command compiler = {.arguments = compilation->arguments};
    if (!compilation->build->is_clang && !prepare_host_compiler(compilation, text, &compiler)) return false;
    const char *dump = path_join(compilation->arena, compilation->folder, DUMP_NAME);
    STRINGS_ADD(compilation->arena, compiler.arguments, GIMPLE_FLAGS,
                arena_format(compilation->arena, GIMPLE_DUMP_OPTION "%s", dump));
    return run_step(compilation, compiler) && join_host_product(compilation, arena, dump, product);
}

static bool build_host_code(Arena *arena, const Build *build, Bytes text, Bytes *output, Error *error)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    Compilation compilation = {&scratch, build, .error = error};
    bool has_run = begin(&compilation, PRODUCT_HOST_CODE) && make_host_code(&compilation, arena, text, output);
    end(&compilation, has_run, NULL);
    arena_release(&scratch);
    return has_run;
}

bool build_from_text(Arena *arena, const Build *build, Product product, Bytes text, const char *module_id,
                     Bytes *output, bool *has_read_files, Error *error)
{
    if (product == PRODUCT_HOST_CODE) {
        *has_read_files = build->host_language;
        return build_host_code(arena, build, text, output, error);
    }
    Compilation compilation = {arena, build, .error = error};
    bool has_run = begin(&compilation, product) && run_on_text(&compilation, product, text, module_id, has_read_files);
    if (!end(&compilation, has_run, output)) return false;
    if (needs_stand_in(build, product) && !is_object(product)) erase_path_hashes(*output);
    return true;
}

bool build_steps(Arena *arena, const Build *build, Bytes *steps, Error *error)
{
    Compilation compilation = {arena, build, .error = error};
    ProcessResult result = {0};
    bool has_run = begin(&compilation, build->host_language ? PRODUCT_HOST_CODE : PRODUCT_PTX) &&
                   run_compiler(&compilation, build->is_clang ? "-###" : "--dryrun", &result);
    *steps = result.output;
    return end(&compilation, has_run, NULL);
}

const char *build_describe(Arena *arena, const Build *build, Product product)
{
    Compilation compilation = {.arena = arena, .build = build};
    add_flags(&compilation, product);
    strings_append(arena, &compilation.arguments, build->flags.include_folders);
    STRINGS_ADD(arena, compilation.arguments, build->host_language);
    if (product == PRODUCT_HOST_CODE) STRINGS_ADD(arena, compilation.arguments, GIMPLE_FLAGS, GIMPLE_DUMP_OPTION);
    STRINGS_ADD(arena, compilation.arguments, build->directory ? build->directory : path_resolve(arena, "."),
                build->source);
    return strings_join(arena, compilation.arguments, "\n");
}
