#include "front/load/recipe.h"

#include <jansson.h>

#include "base/file.h"

enum { RECIPE_VERSION = 1 };

RecipeFunctionList recipe_functions(Arena *arena, const Unit *unit)
{
    RecipeFunctionList functions = {0};
    if (unit->kind != UNIT_PTX || unit->ptx) return functions;
    const char *path = arena_format(arena, "%.*s.recipe", (int)(path_extension(unit->path) - unit->path), unit->path);
    json_t *recipe = file_exists(path) ? json_load_file(path, 0, NULL) : NULL;
    bool is_known = json_integer_value(json_object_get(recipe, "version")) == RECIPE_VERSION;
    const json_t *places = is_known ? json_object_get(recipe, "functions") : NULL;
    for (size_t i = 0; i < json_array_size(places); i++) {
        const char *file;
        int line;
        if (json_unpack(json_array_get(places, i), "{s:s, s:i}", "file", &file, "line", &line) == 0)
            LIST_PUSH(arena, functions, (RecipeFunction){arena_format(arena, "%s", file), (uint32_t)line});
    }
    json_decref(recipe);
    return functions;
}
