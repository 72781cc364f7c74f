#include "driver/unchecked.h"

#include "base/digest.h"
#include "front/source/branches.h"
#include "ir/code/place.h"

static json_t *add_unchecked(json_t *entry, const char *key, const char *file, const char *what, const char *reason)
{
    json_t *item = json_object();
    put_text(item, "file", file);
    put_text(item, "what", what);
    put_text(item, "reason", reason);
    json_object_set_new(inner_object(entry, "unchecked"), key, item);
    return json_object_get(inner_object(entry, "unchecked"), key);
}

static bool is_left_aside(Arena *arena, const CheckOptions *options, const char *path)
{
    return strstr(path, "-packages/") || place_is_in_toolkit(path) || options_exclude(arena, options, path);
}

// A library has many templates that a project has no use for.
static bool is_the_projects(Arena *arena, const Subject *subject, const char *beside, const char *path)
{
    bool is_near = *path != '/' || (beside && path_is_inside(arena, path, beside));
    return is_near && !is_left_aside(arena, subject->options, path);
}

// A mangled symbol has the name after its length. That is surer than the demangled one, which may start with any type.
static bool has_kernel_named(Arena *arena, const LoadedModule *module, const char *name)
{
    const char *mangled = arena_format(arena, "%zu%s", strlen(name), name);
    for (uint32_t i = 0; i < module->kernel_count; i++)
        if (strstr(module->kernels[i].symbol, mangled) || string_equals(module->kernels[i].symbol, name)) return true;
    return false;
}

static void put_templates(Arena *arena, const Subject *subject, json_t *entry)
{
    const LoadedModule *module = &subject->module;
    DefinitionList definitions = module_definitions(arena, module);
    const char *beside = path_resolve(arena, path_folder(arena, module->name));
    for (uint32_t i = 0; i < definitions.count; i++) {
        Definition definition = definitions.items[i];
        const char *path = module_source_path(arena, module, definition.file);
        const char *place = digest_of_text(arena, path_for_user(arena, path));
        const char *key = arena_format(arena, "template %s in %s", definition.name, place);
        if (has_kernel_named(arena, module, definition.name))
            add_key(inner_object(entry, "used"), key);
        else if (is_the_projects(arena, subject, beside, path))
            put_number(add_unchecked(entry, key, path, arena_format(arena, "the template `%s`", definition.name),
                                     "no input instantiates it"),
                       "line", definition.line);
    }
}

// Of a source that gave no kernel at all. Elsewhere, such a branch is most often another version of a kernel that did.
static void put_kernels_behind_conditions(Arena *arena, const LoadedModule *module, json_t *entry)
{
    if (!module->ptx || !module_is_preprocessed(module)) return;
    const char *path = path_resolve(arena, module->name);
    if (!path) return;
    const char *key = arena_format(arena, "kernels of %s", digest_of_text(arena, path));
    if (module->kernel_count) {
        add_key(inner_object(entry, "used"), key);
        return;
    }
    SourceFile file = source_read(arena, path);
    Branches branches = branches_find(arena, &file);
    branches_mark(&branches, module_compiled_lines(arena, module, path, false));
    for (const char *at = file.code; (at = strstr(at, "__global__")); at++) {
        uint32_t line = source_line_at(&file, (uint32_t)(at - file.code));
        if (branches_state(&branches, line) != LINE_PASSED_OVER) continue;
        put_number(add_unchecked(entry, key, module->name, "its kernels", "an #if leaves them out under these flags"),
                   "line", line);
        return;
    }
}

void put_unchecked(Arena *arena, const Subject *subject, json_t *entry)
{
    const LoadedModule *module = &subject->module;
    // With --kernel, the user has said what to leave out.
    if (!subject->options->kernels.count) {
        put_templates(arena, subject, entry);
        put_kernels_behind_conditions(arena, module, entry);
    }
    for (uint32_t i = 0; i < module->omissions.count; i++) {
        Omission omission = module->omissions.items[i];
        const char *key = arena_format(arena, "%s: %s: %s", omission.input, omission.what, omission.reason);
        add_unchecked(entry, digest_of_text(arena, key), omission.input, omission.what, omission.reason);
    }
}

json_t *kernel_headers_find(StringList inputs, const CheckOptions *options)
{
    Arena arena = {0}, scratch = {0};
    json_t *found = json_object();
    StringList headers = options->kernels.count ? (StringList){0} : folders_headers(&arena, inputs);
    for (uint32_t i = 0; i < headers.count; i++) {
        const char *path = path_resolve(&scratch, headers.items[i]);
        if (path && !is_left_aside(&scratch, options, headers.items[i])) {
            SourceFile file = source_read(&scratch, path);
            uint32_t line = source_first_kernel_line(&file);
            if (line) json_object_set_new_nocheck(found, path, json_integer(line));
        }
        arena_release(&scratch);
    }
    arena_release(&arena);
    return found;
}

static json_t *real_paths(const json_t *files)
{
    json_t *all = json_object(), *real = json_object(), *value;
    FOR_EACH_ITEM (set, files) json_object_update(all, set);
    const char *path;
    json_object_foreach (all, path, value) {
        Arena arena = {0};
        const char *resolved = path_resolve(&arena, path);
        if (resolved) add_key(real, resolved);
        arena_release(&arena);
    }
    json_decref(all);
    return real;
}

void add_unread_headers(json_t *headers, const json_t *files, json_t *entries)
{
    if (!json_object_size(headers)) return;
    Arena arena = {0};
    json_t *read = real_paths(files), *entry = json_object(), *line;
    const char *path;
    json_object_foreach (headers, path, line) {
        const char *shown = path_for_user(&arena, path);
        const char *key = arena_format(&arena, "header %s", digest_of_text(&arena, shown));
        // Another shard may have it as unchecked.
        if (json_object_get(read, path))
            add_key(inner_object(entry, "used"), key);
        else
            json_object_set(add_unchecked(entry, key, shown, "its kernels", "no checked input includes it"), "line",
                            line);
    }
    put_number(entry, "unit", (json_int_t)json_array_size(files)); // after all others
    json_array_append_new(entries, entry);
    json_decref(read);
    arena_release(&arena);
}
