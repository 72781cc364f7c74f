#include "load/host_view.h"

#include "load/declarations.h"
#include "load/demangle.h"

struct HostView {
    Arena *arena;
    const CompiledSource *source;
    bool is_compared, everything_differs;
    NameTable *differing;
};

HostView *host_view_new(Arena *arena, const CompiledSource *source)
{
    HostView view = {.arena = arena, .source = source};
    return arena_copy(arena, &view, 1, sizeof view);
}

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

// Of the toolkit's own headers, or NULL.
static const char *toolkit_folder(Arena *arena, StringList files)
{
    for (uint32_t i = 0; i < files.count; i++) {
        if (!string_equals(path_name(files.items[i]), "cuda_runtime.h")) continue;
        const char *folder = path_resolve(arena, path_folder(arena, files.items[i]));
        // A distribution's toolkit shares its folder with every other library.
        return folder && !string_equals(folder, "/usr/include") ? folder : NULL;
    }
    return NULL;
}

static bool asks_which_side(Arena *arena, StringList files, const char *toolkit)
{
    bool asks = false;
    for (uint32_t i = 0; i < files.count && !asks; i++) {
        if (toolkit && path_is_inside(arena, files.items[i], toolkit)) continue;
        Arena scratch = {0};
        Bytes text;
        Error ignored;
        asks = !file_read(&scratch, files.items[i], &text, &ignored) || bytes_contain(text, "__CUDA_ARCH");
        arena_release(&scratch);
    }
    return asks;
}

static void compare_sides(HostView *view, Arena *scratch)
{
    const CompiledSource *source = view->source;
    const char *toolkit = toolkit_folder(scratch, source->files);
    view->everything_differs = source->build.flags.changes_host_layout;
    bool asks = strstr(strings_join(scratch, source->build.flags.kept, " "), "__CUDA_ARCH");
    if (view->everything_differs || (!asks && !asks_which_side(scratch, source->files, toolkit))) return;
    Bytes host;
    Error ignored;
    view->everything_differs =
        !build_compile(scratch, &source->build, PRODUCT_HOST_TEXT, &host, NULL, &ignored) ||
        !declarations_compare(view->arena, source->preprocessed.data, host.data, toolkit, &view->differing);
}

static bool mentions_differing_name(const HostView *view, const char *text)
{
    for (size_t length; *text; text += length ? length : 1) {
        length = identifier_length(text);
        if (length && names_find(view->differing, text, length) != NO_INDEX) return true;
    }
    return false;
}

bool host_view_may_differ(HostView *view, const PtxFunction *kernel)
{
    Arena scratch = {0};
    bool may_differ = !takes_only_built_in_types(&scratch, kernel);
    if (may_differ && !view->is_compared) {
        compare_sides(view, &scratch);
        view->is_compared = true;
    }
    may_differ &= view->everything_differs || mentions_differing_name(view, demangle(&scratch, kernel->name));
    arena_release(&scratch);
    return may_differ;
}
