#include "front/load/source.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "front/source/lexer.h"
#include "front/toolkit/steps.h"
#include "front/toolkit/toolkit.h"

enum { DEFAULT_TARGET = 90 };

bool compiler_takes_clang_flags(const char *compiler)
{
    return compiler && !strstr(path_name(compiler), "nvcc");
}

bool text_has_kernel_or_launch(Bytes text)
{
    return bytes_contain(text, "__global__") || bytes_contain(text, "<<<");
}

const char *compiler_complaint(Arena *arena, const char *message)
{
    enum { MOST_BYTES = 300 };
    const char *line = strcasestr(message, "error");
    if (!line) line = message;
    while (line > message && line[-1] != '\n') line--;
    size_t length = strcspn(line, "\n");
    length -= length && line[length - 1] == ':';
    return arena_text(arena, line, length < MOST_BYTES ? length : MOST_BYTES);
}

static Arch choose_target(const Unit *unit, const BuildFlags *flags)
{
    Image best = {0};
    for (uint32_t i = 0; i < flags->passes.count; i++)
        if (image_is_better(flags->passes.items[i], best, unit->arch)) best = flags->passes.items[i];
    if (best.arch.number) return best.arch;
    return unit->arch.number ? unit->arch : (Arch){DEFAULT_TARGET, 0};
}

// The compiler that a database names, if it is on this machine and is one that builds the source's language.
static const char *find_own_compiler(Arena *arena, const Unit *unit)
{
    const char *name = unit->compiler, *chosen = getenv("CUWIDTH_NVCC");
    bool is_plain = unit->host_language && compiler_takes_clang_flags(name);
    if (!name || (!is_plain && chosen && *chosen)) return NULL;
    if (!is_plain && compiler_takes_clang_flags(name) && !strstr(path_name(name), "clang")) return NULL;
    return process_find_program(arena, strchr(name, '/') ? path_join(arena, unit->directory, name) : name);
}

static bool switch_to_nvcc(Arena *arena, Build *build, Error *error)
{
    if (build->is_clang) {
        // What clang allows in device code without being asked.
        build->flags.kept = build->flags.portable;
        STRINGS_ADD(arena, build->flags.kept, "--expt-relaxed-constexpr", "--extended-lambda");
    }
    build->is_clang = false;
    build->compiler = toolkit_find(arena, "nvcc", error);
    return build->compiler;
}

bool source_plan(Arena *arena, const Unit *unit, Build *build, Error *error)
{
    *build = (Build){.is_clang = compiler_takes_clang_flags(unit->compiler),
                     .host_language = unit->host_language,
                     .directory = unit->directory};
    if (!flags_read(arena, unit->flags, unit->directory, build->is_clang, &build->flags, error)) return false;
    build->source = path_resolve(arena, unit->path);
    build->target = choose_target(unit, &build->flags);
    build->compiler = find_own_compiler(arena, unit);
    return build->compiler || switch_to_nvcc(arena, build, error);
}

static bool check_text(Bytes text, Error *error)
{
    if (!bytes_without_bom(text).length) return error_set(error, "is empty");
    if (string_after(text.data, "\xFF\xFE") || string_after(text.data, "\xFE\xFF"))
        return error_set(error, "is in UTF-16, which nvcc does not read; save it as UTF-8");
    return !memchr(text.data, '\0', text.length) || error_set(error, "is a binary file, not CUDA source");
}

static void compile_debug(CompiledSource *source, const Bytes *earlier)
{
    DebugCompile *debug = &source->debug;
    jmp_buf out_of_memory;
    Error error;
    debug->arena.out_of_memory = &out_of_memory;
    if (setjmp(out_of_memory))
        debug->problem = "there is not enough memory";
    else if (!product_compile(&debug->arena, source->store, &source->build, PRODUCT_DEBUG_PTX, &source->preprocessed,
                              earlier, &debug->ptx, &error))
        debug->problem = compiler_complaint(&debug->arena, error.message);
    debug->arena.out_of_memory = NULL;
}

static void compile_debug_alone(void *source)
{
    compile_debug(source, NULL);
}

// A toolkit that takes a seed gives both builds the same internal symbols by itself, so they can be made at once.
const DebugCompile *source_compile_debug(CompiledSource *source)
{
    DebugCompile *debug = &source->debug;
    const char *id = steps_module_id(&debug->arena, source->ptx.data);
    if (!debug->job.run) side_job_offer(NULL, &debug->job, compile_debug_alone, source);
    side_job_finish(&debug->job);
    if (id && !debug->problem && !bytes_contain(debug->ptx, id)) compile_debug(source, &source->ptx);
    return debug;
}

void source_close(CompiledSource *source)
{
    side_job_withdraw(&source->debug.job);
    arena_release(&source->debug.arena);
    source->debug = (DebugCompile){0};
}

static bool make_ptx(Arena *arena, CompiledSource *source, Error *error)
{
    const Build *build = &source->build;
    if (!product_preprocess(arena, source->store, build, PRODUCT_TEXT, &source->preprocessed, error)) return false;
    if (!build->flags.is_debug) side_job_offer(source->helpers, &source->debug.job, compile_debug_alone, source);
    if (product_compile(arena, source->store, build, PRODUCT_PTX, &source->preprocessed, NULL, &source->ptx, error))
        return true;
    source_close(source);
    return false;
}

static bool compile(Arena *arena, const Unit *unit, CompiledSource *source, Error *error)
{
    Build *build = &source->build;
    if (!check_text(source->text, error) || !source_plan(arena, unit, build, error)) return false;
    if (!build->source) return error_set(error, "is not a file that the compiler can open");
    if (make_ptx(arena, source, error)) return true;
    // An old clang cannot read a newer toolkit's headers. If nvcc fails too, clang's complaint is the one to show.
    Error second;
    return build->is_clang && switch_to_nvcc(arena, build, &second) && make_ptx(arena, source, &second);
}

// As gcc says it, and as clang does.
static bool lacks_torch(const char *complaint)
{
    static const char *const PATTERNS[] = {"*fatal error: torch/*No such file*", "*fatal error: ATen/*No such file*",
                                           "*fatal error: c10/*No such file*",   "*'torch/*' file not found*",
                                           "*'ATen/*' file not found*",          "*'c10/*' file not found*"};
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++)
        if (fnmatch(PATTERNS[i], complaint, 0) == 0) return true;
    return false;
}

bool source_compile(Arena *arena, const Unit *unit, CompiledSource *source, Error *error)
{
    if (!file_read(arena, unit->path, &source->text, error)) return false;
    return compile(arena, unit, source, error) ||
           error_set(error, "%s: %s%s", unit->path, error->message,
                     lacks_torch(error->message) ? "\nFor a PyTorch extension, give --torch, or check its build folder"
                                                 : "");
}

const char *source_identity(Arena *arena, const Unit *unit)
{
    Build build;
    Error error;
    if (!source_plan(arena, unit, &build, &error)) return arena_format(arena, "%s", error.message);
    StringList parts = {0};
    STRINGS_ADD(arena, parts, build_describe(arena, &build, PRODUCT_PTX), arch_name(arena, unit->arch));
    // For when clang fails.
    if (build.is_clang) STRINGS_ADD(arena, parts, toolkit_find(arena, "nvcc", &error));
    strings_append(arena, &parts, build.flags.assembler);
    for (uint32_t i = 0; i < build.flags.images.count; i++)
        LIST_PUSH(arena, parts, image_name(arena, build.flags.images.items[i]));
    for (uint32_t i = 0; i < build.flags.passes.count; i++)
        LIST_PUSH(arena, parts, arch_name(arena, build.flags.passes.items[i].arch));
    return strings_join(arena, parts, "\n");
}

// The name of the first function that is declared __global__, or a placeholder.
static const char *first_kernel_name(Arena *arena, const char *text)
{
    Lexeme at = lexeme_first(strstr(text, "__global__"), text + strlen(text));
    while (at.length && !lexeme_is(at, "void")) at = lexeme_next(at);
    Lexeme name = lexeme_next(at);
    while (lexeme_is(lexeme_next(at = lexeme_next(at)), "::")) at = lexeme_next(at);
    bool is_plain = at.kind == LEXEME_NAME && lexeme_is(lexeme_next(at), "(") && !string_after(name.text, "__");
    return is_plain ? arena_text(arena, name.text, (size_t)(at.text + at.length - name.text)) : "kernel";
}

void source_explain_no_kernel(Arena *arena, const Unit *unit, const CompiledSource *source, Error *error)
{
    if (!bytes_contain(source->text, "__global__")) {
        error_set(error, "%s: has no kernel. If its headers have kernel templates, instantiate them in it", unit->path);
    } else if (bytes_contain(source->text, "template")) {
        error_set(error,
                  "%s: has no kernel, because a template becomes one only when it is instantiated. Check a file that "
                  "launches it, or instantiate it with the types that you use:\n"
                  "    template __global__ void %s<float>(/* its parameters' types */);",
                  unit->path, first_kernel_name(arena, source->text.data));
    } else {
        error_set(error,
                  "%s: has no kernel when it is compiled for %s. If its kernels are behind an #if, give the flags that "
                  "turn them on after --",
                  unit->path, arch_name(arena, source->build.target));
    }
}
