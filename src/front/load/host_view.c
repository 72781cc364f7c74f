#include "front/load/host_view.h"

#include "front/load/demangle.h"
#include "front/source/declarations.h"
#include "front/source/lexer.h"

static bool is_built_in(const SourceType *type)
{
    while (type->kind == SOURCE_POINTER) type = type->target;
    return type->kind != SOURCE_UNKNOWN || string_equals(type->spelling, "void") ||
           string_equals(type->spelling, "const void");
}

// Such types are part of the symbol, so a host that saw others would not link.
static bool takes_only_built_in_types(Arena *arena, const PtxFunction *kernel)
{
    Signature signature = demangle_signature(arena, kernel, false);
    for (uint32_t i = 0; i < signature.parameter_count; i++)
        if (!is_built_in(signature.parameters[i].type)) return false;
    return signature.parameter_count == kernel->parameters.count;
}

// Only a file that mentions __CUDA_ARCH__ can declare something differently for the host.
static bool tests_cuda_arch(Arena *arena, StringList files, const char *toolkit)
{
    bool asks = false;
    for (uint32_t i = 0; i < files.count && !asks; i++) {
        if (toolkit && path_is_inside(arena, files.items[i], toolkit)) continue;
        Arena scratch = {0};
        Bytes text = file_contents(&scratch, files.items[i]);
        asks = !text.data || bytes_contain(text, "__CUDA_ARCH");
        arena_release(&scratch);
    }
    return asks;
}

bool host_view_preprocess(Arena *arena, HostView *view, const CompiledSource *source)
{
    Error ignored;
    return view->text.parts.files.count ||
           product_preprocess(arena, source->store, &source->build, PRODUCT_HOST_TEXT, &view->text, &ignored);
}

static void compare_sides(Arena *arena, Arena *scratch, HostView *view, const CompiledSource *source)
{
    const char *toolkit = preprocessed_toolkit_folder(scratch, &source->preprocessed.parts);
    view->everything_differs = source->build.flags.changes_host_layout;
    bool flags_test = strstr(strings_join(scratch, source->build.flags.kept, " "), "__CUDA_ARCH");
    if (view->everything_differs || (!flags_test && !tests_cuda_arch(scratch, source->preprocessed.files, toolkit)))
        return;
    view->everything_differs =
        !host_view_preprocess(arena, view, source) ||
        !declarations_compare(arena, source->preprocessed.text.data, view->text.text.data, toolkit, &view->differing);
}

static bool mentions_differing_name(const HostView *view, const char *text)
{
    for (Lexeme at = lexeme_first(text, text + strlen(text)); at.length; at = lexeme_next(at))
        if (names_find(view->differing, at.text, at.length) != NO_INDEX) return true;
    return false;
}

bool host_view_may_differ(Arena *arena, HostView *view, const CompiledSource *source, const PtxFunction *kernel)
{
    Arena scratch = {0};
    bool may_differ = !takes_only_built_in_types(&scratch, kernel);
    if (may_differ && !view->is_compared) {
        compare_sides(arena, &scratch, view, source);
        view->is_compared = true;
    }
    may_differ &= view->everything_differs || mentions_differing_name(view, demangle(&scratch, kernel->name));
    arena_release(&scratch);
    return may_differ;
}
