#include "repro/compile.h"

#include "front/toolkit/assemble.h"
#include "front/toolkit/products.h"
#include "front/toolkit/toolkit.h"

// What CUDA 13 builds for if no flag says otherwise.
enum { PLAIN_TARGET = 75 };

// Only the assembler knows which targets have an instruction of inline assembly.
static bool build_ptx(Arena *arena, const Build *build, Bytes *ptx, Error *error)
{
    SourceText text;
    return product_preprocess(arena, NULL, build, PRODUCT_TEXT, &text, error) &&
           product_compile(arena, NULL, build, PRODUCT_PTX, &text, NULL, ptx, error) &&
           assemble(arena, *ptx, build->target, (StringList){0}, &(Assembly){0}, error);
}

static bool compile(Arena *arena, const char *text, StringList flags, Product product, Bytes *output, Error *error)
{
    Build build = {.compiler = toolkit_find(arena, "nvcc", error), .target = {PLAIN_TARGET, 0}};
    if (!build.compiler || !flags_read(arena, flags, NULL, false, &build.flags, error)) return false;
    if (build.flags.passes.count) build.target = build.flags.passes.items[0].arch;
    if (product == PRODUCT_PROGRAM) build.flags.kept = flags;
    if (!(build.directory = folder_make_temporary(arena, error))) return false;
    build.source = path_join(arena, build.directory, "repro.cu");
    bool is_built = file_write(build.source, (Bytes){text, strlen(text)}, error) &&
                    (product == PRODUCT_PROGRAM ? build_program : build_ptx)(arena, &build, output, error);
    folder_remove(build.directory);
    return is_built;
}

bool reproducer_builds(Arena *arena, const char *text, StringList flags, Error *error)
{
    return compile(arena, text, flags, PRODUCT_PROGRAM, &(Bytes){0}, error);
}

bool reproducer_ptx(Arena *arena, const char *text, StringList flags, Bytes *ptx, Error *error)
{
    return compile(arena, text, flags, PRODUCT_PTX, ptx, error);
}
