#include "front/load/host_code.h"

#include "front/host/dump_flags.h"
#include "front/load/source.h"

static const char NEEDS_GCC[] = "it is compiled by clang, and only gcc prints the form that is read";

// A launch, also as some editors space it, and how the names of CUDA's libraries start.
static const char *const SIGNS_OF_CUDA[] = {"<<<",      "<< <",     "cuda",   "cuLaunch", "cuMem", "cub",   "cufft",
                                            "cusparse", "cusolver", "curand", "cudnn",    "nccl",  "thrust"};

static bool has_sign_of_cuda(Bytes text)
{
    for (size_t i = 0; i < COUNT_OF(SIGNS_OF_CUDA); i++)
        if (bytes_contain(text, SIGNS_OF_CUDA[i])) return true;
    return false;
}

// Errs toward true. The toolkit's own headers do not count.
static bool uses_cuda(Arena *arena, const Preprocessed *text)
{
    const char *toolkit = preprocessed_toolkit_folder(arena, text);
    bool *is_toolkits = ARENA_NEW(arena, bool, text->files.count);
    for (uint32_t i = 0; toolkit && i < text->files.count; i++)
        is_toolkits[i] = path_is_inside(arena, text->files.items[i], toolkit);
    FOR_EACH (passage, text->passages)
        if (!is_toolkits[passage->file] && has_sign_of_cuda(passage->text)) return true;
    return false;
}

// The text itself is large, and not needed for long.
static void keep_origins(CompiledHost *host, const SourceText *text)
{
    Arena *arena = &host->arena;
    FOR_EACH_POINTER (file, text->files) STRINGS_ADD(arena, host->files, arena_format(arena, "%s", file));
    Bytes written = dependencies_write(arena, &text->dependencies);
    host->bytes += written.length;
    host->dependencies = dependencies_read(arena, &written);
}

static void note_failure(CompiledHost *host, const char *message)
{
    // `cc`, or the compiler that nvcc calls, is not known to be clang until it refuses gcc's option.
    bool is_clang = strstr(message, "unknown argument") && strstr(message, GIMPLE_DUMP_OPTION);
    host->problem = is_clang ? NEEDS_GCC : compiler_complaint(&host->arena, message);
    host->may_pass = !is_clang;
}

static void compile(Arena *scratch, CompiledHost *host, const Build *build, Store *store, HostNeed need)
{
    SourceText text;
    Bytes product;
    Error error;
    if (!product_preprocess(scratch, store, build, PRODUCT_HOST_TEXT, &text, &error)) {
        note_failure(host, error.message);
        return;
    }
    keep_origins(host, &text);
    if (need == COMPILE_IF_IT_USES_CUDA && !uses_cuda(scratch, &text.parts)) return;
    if (!product_compile(&host->arena, store, build, PRODUCT_HOST_CODE, &text, NULL, &product, &error)) {
        note_failure(host, error.message);
        return;
    }
    HostProduct parts = host_product_split(product);
    host->bytes += product.length;
    host->gimple = gimple_open(parts.dump, parts.object, &error);
    if (!host->gimple) host->problem = compiler_complaint(&host->arena, error.message);
}

static void plan_and_compile(Arena *scratch, CompiledHost *host, const Unit *unit, Store *store, HostNeed need)
{
    Build build;
    Error error;
    if (!source_plan(scratch, unit, &build, &error))
        host->problem = compiler_complaint(&host->arena, error.message);
    else if (strstr(path_name(build.compiler), "clang"))
        host->problem = NEEDS_GCC;
    else if (!build.source)
        note_failure(host, "it is not a file that the compiler can open");
    else
        compile(scratch, host, &build, store, need);
}

static bool fits_in_memory(Arena *scratch, CompiledHost *host, const Unit *unit, Store *store, HostNeed need)
{
    jmp_buf out_of_memory;
    bool fits = false;
    scratch->out_of_memory = host->arena.out_of_memory = &out_of_memory;
    if (setjmp(out_of_memory) == 0) {
        plan_and_compile(scratch, host, unit, store, need);
        fits = true;
    }
    scratch->out_of_memory = host->arena.out_of_memory = NULL;
    return fits;
}

void compiled_host_open(CompiledHost *host, const Unit *unit, Store *store, HostNeed need)
{
    Arena scratch = {0};
    if (!fits_in_memory(&scratch, host, unit, store, need)) {
        host->problem = "there is not enough memory";
        host->may_pass = true;
    }
    arena_release(&scratch);
}

void compiled_host_close(CompiledHost *host)
{
    if (host->gimple) gimple_close(host->gimple);
    arena_release(&host->arena);
}
