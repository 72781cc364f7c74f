#include "driver/options.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

#include "report/names.h"

bool pattern_matches(Arena *arena, const KernelPattern *pattern, const LoadedKernel *kernel)
{
    return kernel_matches(arena, pattern->glob, kernel->symbol, kernel->name);
}

StringList patterns_matching(Arena *arena, KernelPatternList patterns, const LoadedKernel *kernel)
{
    StringList origins = {0};
    FOR_EACH (pattern, patterns)
        if (pattern_matches(arena, pattern, kernel)) LIST_PUSH(arena, origins, pattern->origin);
    return origins;
}

bool assumption_parse(Arena *arena, const char *text, KernelPattern *pattern, Error *error)
{
    text += strspn(text, " \t");
    const char *colon = strchr(text, ':');
    while (colon && colon[1] == ':') colon = strchr(colon + 2, ':');
    size_t length = colon ? (size_t)(colon - text) : 0;
    while (length && text[length - 1] == ' ') length--;
    const char *expression = colon ? colon + 1 + strspn(colon + 1, " \t") : "";
    if (!length || !*expression) return error_set(error, "expected 'KERNEL: EXPRESSION', such as 'scale: n <= 65536'");
    *pattern = (KernelPattern){.glob = arena_text(arena, text, length), .expression = expression};
    return true;
}

static bool exclusion_covers(Arena *arena, Exclusion exclusion, const char *path)
{
    const char *glob = string_after(exclusion.glob, "./") ? exclusion.glob + 2 : exclusion.glob;
    if (string_ends_with(glob, "/")) glob = arena_text(arena, glob, strlen(glob) - 1);
    const char *inside = string_after(path, exclusion.root);
    if (*glob != '/' && inside && (*inside == '/' || string_equals(exclusion.root, "/")))
        path = inside + (*inside == '/');
    if (fnmatch(glob, path, FNM_LEADING_DIR) == 0) return true;
    // As in .gitignore, a name without a slash matches at any depth.
    return !strchr(exclusion.glob, '/') && fnmatch(arena_format(arena, "*/%s", glob), path, FNM_LEADING_DIR) == 0;
}

bool options_exclude(Arena *arena, const CheckOptions *options, const char *path)
{
    char real[PATH_MAX];
    if (options->exclusions.count && realpath(path, real)) path = real;
    for (uint32_t i = 0; i < options->exclusions.count; i++)
        if (exclusion_covers(arena, options->exclusions.items[i], path)) return true;
    return false;
}

static void add_patterns(Arena *arena, KernelPatternList patterns, NameCounter *origins, ExpectedPatternList *all)
{
    FOR_EACH (pattern, patterns) {
        const char *origin = valid_text(arena, pattern->origin); // as the entries have it
        if (counter_next(arena, origins, origin) == 1)
            LIST_PUSH(arena, *all, (ExpectedPattern){origin, pattern->must_match});
    }
}

ExpectedPatternList options_patterns(Arena *arena, const CheckOptions *options)
{
    NameCounter origins = {0};
    ExpectedPatternList all = {0};
    add_patterns(arena, options->kernels, &origins, &all);
    add_patterns(arena, options->assumptions, &origins, &all);
    return all;
}
