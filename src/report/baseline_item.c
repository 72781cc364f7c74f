#include "report/baseline_item.h"

#include "base/file.h"
#include "front/load/demangle.h"
#include "report/rules.h"

const char *const TRAIT_KEYS[] = {"targets", "inputs", "declarations"};

const char *trait_of(const json_t *build, Trait trait)
{
    if (trait != TRAIT_INPUT) return get_text(build, trait == TRAIT_TARGET ? "target" : "declaration");
    // Triton's folders are named by hashes, and a binary's modules by numbers, which any change can shift.
    const char *input = get_text(build, "input");
    return path_has_extension(input, ".ptx") || strchr(path_name(input), '#') ? "" : input;
}

bool is_tail_of(const char *tail, const char *path)
{
    size_t before = strlen(path) - strlen(tail);
    return string_ends_with(path, tail) && (!before || path[before - 1] == '/');
}

bool has_trait(const json_t *build, Trait trait, const json_t *values)
{
    FOR_EACH_ITEM (value, values)
        if (is_tail_of(json_string_value(value), trait_of(build, trait))) return true;
    return false;
}

json_t *builds_of(json_t *kernel_or_finding)
{
    json_t *builds = json_array();
    FOR_EACH_ITEM (target, json_object_get(kernel_or_finding, "targets")) {
        json_t *build = json_copy(kernel_or_finding);
        json_object_set(build, "target", target);
        json_array_append_new(builds, build);
    }
    if (!json_array_size(builds)) json_array_append(builds, kernel_or_finding);
    return builds;
}

// An internal symbol can differ from one target to the next.
const char *build_key(Arena *arena, const json_t *build)
{
    const char *symbol = get_text(build, has_text(build, "symbol") ? "symbol" : "kernel");
    return arena_format(arena, "%s\n%s\n%s", demangle(arena, symbol), get_text(build, "input"),
                        get_text(build, "target"));
}

json_t *baseline_item(Arena *arena, const json_t *finding)
{
    json_t *item = json_object(), *site = json_object_get(finding, "site");
    if (has_text(finding, "file")) put_text(item, "file", path_name(get_text(finding, "file")));
    if (site) json_object_update(item, site);
    json_object_del(item, "narrow");
    if (text_is(finding, "rule", "unused-comment")) {
        StringList words = string_split(arena, get_text(json_object_get(finding, "source"), "marked"), " \t\r\n");
        put_text(item, "message", strings_join(arena, words, " "));
    }
    // It names the member that differs.
    if (text_is(finding, "rule", rule_name(RULE_LAYOUT_MISMATCH))) put_shared(item, "message", finding, "message");
    put_shared(item, "rule", finding, "rule");
    put_shared(item, "level", finding, "level");
    return item;
}
