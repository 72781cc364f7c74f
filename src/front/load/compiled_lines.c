// Which lines of a source file went into a module.
#include <stdlib.h>

#include "front/load/open_unit.h"

static void add_located_lines(Arena *arena, const PtxModule *ptx, PtxSpan body, const char *file, IndexList *lines)
{
    const char *end = body.text + body.length;
    for (const char *at = body.text; at && (at = memmem(at, (size_t)(end - at), ".loc", 4)); at++) {
        if (at[4] != ' ' && at[4] != '\t') continue;
        char *rest;
        const char *path = ptx_file_path(ptx, (uint32_t)strtoul(at + 4, &rest, 10));
        if (path && string_equals(path, file)) LIST_PUSH(arena, *lines, (uint32_t)strtoul(rest, NULL, 10));
    }
}

// NULL if the preprocessor fails.
static const Preprocessed *commented_text(OpenUnit *unit)
{
    UnitTypes *types = &unit->types;
    Error ignored;
    pthread_mutex_lock(&types->lock);
    if (!types->commented.text.data && !product_preprocess(&types->arena, unit->source.store, &unit->source.build,
                                                           PRODUCT_COMMENTED_TEXT, &types->commented, &ignored))
        types->has_failed_compile = true;
    pthread_mutex_unlock(&types->lock);
    return types->commented.parts.files.count ? &types->commented.parts : NULL;
}

bool module_is_preprocessed(const LoadedModule *module)
{
    return module->types->unit->unit->kind == UNIT_SOURCE;
}

const Build *module_source_build(const LoadedModule *module)
{
    return module_is_preprocessed(module) ? &module->types->unit->source.build : NULL;
}

IndexList module_compiled_lines(Arena *arena, const LoadedModule *module, const char *file, bool with_comments)
{
    IndexList lines = {0};
    if (!module_is_preprocessed(module)) {
        for (uint32_t i = 0; i < module->ptx->functions.count; i++)
            add_located_lines(arena, module->ptx, module->ptx->functions.items[i].body, file, &lines);
        return lines;
    }
    OpenUnit *unit = module->types->preprocessed_by;
    const Preprocessed *text = with_comments ? commented_text(unit) : &unit->source.preprocessed.parts;
    return text ? preprocessed_lines(arena, text, path_join(arena, unit->unit->directory, file)) : lines;
}
