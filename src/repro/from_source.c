// A reproducer that holds the kernel as its authors wrote it. Plain `nvcc` is tried first, then the project's flags.
#include "front/load/demangle.h"
#include "front/ptx/module.h"
#include "repro/compile.h"
#include "repro/kernel.h"
#include "repro/slice.h"

typedef struct {
    Arena *arena;
    const KernelCase *subject;
    const char *name; // an expression for the kernel
    const char *preamble, *code;
    StringList includes, flags;
    bool is_overloaded;
    GridChoice grid;
    Bytes ptx; // of the code alone
} Draft;

static void erase(char *text, size_t length)
{
    memmove(text, text + length, strlen(text + length) + 1);
}

// The demangler writes a function that is a template's argument as `&(relu(float))` or `&relu`.
static void name_function_argument(char *mark)
{
    char *end = mark + 1, *parameters = NULL;
    for (int depth = 0; *end && (depth += (*end == '(') - (*end == ')')) > 0; end++)
        if (*end == '(' && depth == 2) parameters = end;
    if (!*end || !parameters) return;
    erase(parameters, (size_t)(end + 1 - parameters));
    // That of a template starts with its result's type.
    char *name = mark + 2;
    int angles = 0;
    for (char *at = name; at < parameters; at++) {
        angles += (*at == '<') - (*at == '>');
        if (*at == ' ' && !angles) name = at + 1;
    }
    erase(mark + 1, (size_t)(name - mark - 1));
}

static const char *as_in_source(Arena *arena, const char *demangled)
{
    static const char UNNAMED[] = "(anonymous namespace)::";
    char *name = arena_format(arena, "%s", demangled);
    for (char *mark; (mark = strstr(name, UNNAMED));) erase(mark, strlen(UNNAMED));
    for (char *mark = name; (mark = strstr(mark, "&(")); mark++) name_function_argument(mark);
    return name;
}

// A cast picks among overloads. The symbol of an `extern "C"` kernel has no parameters.
static const char *kernel_expression(Arena *arena, const char *symbol, bool is_overloaded)
{
    const char *name = demangle_name(arena, symbol), *parameters = strstr(demangle(arena, symbol), name) + strlen(name);
    return as_in_source(arena, is_overloaded && *parameters ? arena_format(arena, "(void (*)%s)::%s", parameters, name)
                                                            : arena_format(arena, "::%s", name));
}

// The variables are not constants, so that the compiler can no more fold them than the real ones.
static void add_block_choice(Listing *listing, const Launch *launch)
{
    const uint32_t *grid = launch->grid, *index = launch->block_index;
    listing_add(
        listing,
        "\n// Only the block that goes wrong runs, which is quick even without a GPU. -DWHOLE_GRID runs them all.\n"
        "#ifdef WHOLE_GRID\n#define GRID dim3(%u, %u, %u)\n#else\n#define GRID dim3(1)\n"
        "__constant__ uint3 repro_grid = {%u, %u, %u}, repro_block = {%u, %u, %u};\n"
        "#define gridDim repro_grid\n#define blockIdx repro_block\n#endif",
        grid[0], grid[1], grid[2], grid[0], grid[1], grid[2], index[0], index[1], index[2]);
}

static void add_kernel(Listing *listing, const Draft *draft)
{
    if (draft->includes.count) listing_add(listing, "%s", strings_join(draft->arena, draft->includes, "\n"));
    if (*draft->preamble) listing_add(listing, "%s", draft->preamble);
    if (draft->grid == GRID_EITHER) add_block_choice(listing, &draft->subject->finding->witness->launch);
    listing_add(listing, "\n// ---- The project's code, unchanged ----\n\n%s\n\n// ---- The test ----", draft->code);
    if (draft->grid == GRID_EITHER) listing_add(listing, "\n#undef gridDim\n#undef blockIdx");
}

static bool compile_kernel(Draft *draft, Error *error)
{
    Listing listing = {.arena = draft->arena};
    add_kernel(&listing, draft);
    listing_add(&listing, "const void *repro_kernel = (const void *)%s;", draft->name);
    return reproducer_ptx(draft->arena, listing_text(&listing), draft->flags, &draft->ptx, error);
}

// Those that shape the language and the code. The macros and the headers are in the slice.
static StringList project_flags(Arena *arena, const Build *build)
{
    static const char *const PREFIXES[] = {
        "-std=",      "--std=",          "--expt-",        "-expt-", "--extended-lambda",
        "-extended-", "--use_fast_math", "-use_fast_math", NULL};
    StringList flags = {0};
    STRINGS_ADD(arena, flags, arena_format(arena, "-arch=%s", arch_name(arena, build->target)));
    FOR_EACH_POINTER (flag, build->flags.kept)
        for (const char *const *prefix = PREFIXES; *prefix; prefix++)
            if (string_after(flag, *prefix)) STRINGS_ADD(arena, flags, flag);
    return flags;
}

static bool find_what_compiles(Draft *draft, const Build *build, StringList few, StringList all, Error *error)
{
    const StringList flags[] = {{0}, project_flags(draft->arena, build)}, includes[] = {few, all};
    for (size_t i = 0; i < (few.count < all.count ? COUNT_OF(includes) : 1); i++)
        for (size_t f = 0; f < COUNT_OF(flags); f++) {
            draft->includes = includes[i];
            draft->flags = flags[f];
            if (compile_kernel(draft, error)) return true;
        }
    return false;
}

static bool hides_fault(const Draft *draft)
{
    const KernelCase *subject = draft->subject;
    PtxModule module;
    Program program;
    Error error;
    if (!ptx_parse(draft->arena, "repro.ptx", draft->ptx.data, draft->ptx.length, &module, &error)) return false;
    // A stand-in for a type changes the symbol, but the slice has other kernels only if the name is overloaded.
    const char *wanted = demangle(draft->arena, subject->finding->kernel);
    for (uint32_t i = 0; i < module.functions.count; i++)
        if (module.functions.items[i].is_kernel &&
            (!draft->is_overloaded || string_equals(demangle(draft->arena, module.functions.items[i].name), wanted)))
            return code_decode(draft->arena, &module, i, &program, &error) &&
                   experiment_is_passed_by(draft->arena, &subject->experiment, &program,
                                           &subject->finding->witness->launch);
    return false;
}

static const char *preamble_for(const Draft *draft, const OwnText *text)
{
    static const char *const TORCH_TYPES[] = {"c10::Half", "c10::BFloat16", "at::Half", "at::BFloat16"};
    StringList lines = {0};
    if (text->lacks_assertions && strstr(draft->code, "assert"))
        STRINGS_ADD(draft->arena, lines, "#define NDEBUG", "#include <cassert>");
    bool uses_torch = false;
    for (size_t i = 0; i < COUNT_OF(TORCH_TYPES); i++)
        uses_torch |= strstr(draft->name, TORCH_TYPES[i]) || strstr(draft->code, TORCH_TYPES[i]);
    if (uses_torch)
        STRINGS_ADD(draft->arena, lines, "\n// CUDA's types stand in for PyTorch's.", "#include <cuda_bf16.h>",
                    "#include <cuda_fp16.h>", "namespace c10 { using Half = __half; using BFloat16 = __nv_bfloat16; }",
                    "namespace at { using namespace c10; }");
    return strings_join(draft->arena, lines, "\n");
}

static bool draft_kernel(Draft *draft, Error *error)
{
    const Build *build = module_source_build(draft->subject->module);
    OwnText text;
    if (!build) return error_set(error, "the input is no CUDA source");
    if (!own_text_read(draft->arena, build, &text, error)) return false;
    const char *symbol = draft->subject->finding->kernel;
    SourceSlice slice = slice_kernel(draft->arena, &text, kernel_expression(draft->arena, symbol, false));
    draft->is_overloaded = slice.is_overloaded;
    draft->name = kernel_expression(draft->arena, symbol, slice.is_overloaded);
    if (!(draft->code = slice.code)) return error_set(error, "its definition is not in the project's own files");
    draft->preamble = preamble_for(draft, &text);
    if (!find_what_compiles(draft, build, slice.includes, text.includes, error)) return false;
    // A library's header or inline assembly reads the real registers.
    if (bytes_contain(draft->ptx, "%ctaid") || bytes_contain(draft->ptx, "%nctaid")) draft->grid = GRID_WHOLE;
    if (!hides_fault(draft)) return true;
    STRINGS_ADD(draft->arena, draft->flags, "-G");
    return compile_kernel(draft, error) &&
           (!hides_fault(draft) || error_set(error, "compiled on its own, it does not have the fault"));
}

const char *reproduce_from_source(Arena *arena, const KernelCase *subject, StringList *flags, Error *error)
{
    const Launch *launch = &subject->finding->witness->launch;
    Draft draft = {arena, subject, .grid = launch_has_one_block(launch) ? GRID_WHOLE : GRID_EITHER};
    if (!draft_kernel(&draft, error)) return NULL;
    Listing listing = {.arena = arena};
    listing_heading(&listing, subject->finding, strings_join(arena, draft.flags, " "), true);
    add_kernel(&listing, &draft);
    launcher_write(&listing,
                   &(LauncherRequest){launch, &subject->program, &subject->experiment, draft.name, draft.grid});
    const char *text = listing_text(&listing);
    *flags = draft.flags;
    return reproducer_builds(arena, text, draft.flags, error) ? text : NULL;
}
