#include "driver/unchecked.h"

#include "base/digest.h"
#include "front/source/branches.h"
#include "ir/code/place.h"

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

static void add_templates(Arena *arena, const Subject *subject, Entry *entry)
{
    const LoadedModule *module = &subject->module;
    DefinitionList definitions = module_definitions(arena, module);
    const char *beside = path_resolve(arena, path_folder(arena, module->name));
    NameCounter keys = {0};
    for (uint32_t i = 0; i < definitions.count; i++) {
        Definition definition = definitions.items[i];
        const char *path = module_source_path(arena, module, definition.file);
        const char *place = digest_of_text(arena, path_for_user(arena, path));
        const char *key = arena_format(arena, "template %s in %s", definition.name, place);
        if (has_kernel_named(arena, module, definition.name)) {
            LIST_PUSH(arena, entry->used, key);
        } else if (is_the_projects(arena, subject, beside, path)) {
            // Overloads share a key, and the last one is named. No other part has been added yet.
            uint32_t position = counter_add(arena, &keys, key);
            if (position == entry->unchecked.count)
                LIST_PUSH(arena, entry->unchecked, (PendingUnchecked){.origin = key});
            entry->unchecked.items[position].unchecked =
                (Unchecked){path, arena_format(arena, "the template `%s`", definition.name), "no input instantiates it",
                            definition.line};
        }
    }
}

// Only for a source that gave no kernel at all. In others, a disabled branch is usually a variant of a checked kernel.
static void add_kernels_behind_conditions(Arena *arena, const LoadedModule *module, Entry *entry)
{
    if (!module->ptx || !module_is_preprocessed(module)) return;
    const char *path = path_resolve(arena, module->name);
    if (!path) return;
    const char *key = arena_format(arena, "kernels of %s", digest_of_text(arena, path));
    if (module->kernel_count) {
        LIST_PUSH(arena, entry->used, key);
        return;
    }
    SourceFile file = source_read(arena, path);
    Branches branches = branches_find(arena, &file);
    branches_mark(&branches, module_compiled_lines(arena, module, path, false));
    for (const char *at = file.code; (at = strstr(at, "__global__")); at++) {
        uint32_t line = source_line_at(&file, (uint32_t)(at - file.code));
        if (branches_state(&branches, line) != LINE_PASSED_OVER) continue;
        LIST_PUSH(
            arena, entry->unchecked,
            (PendingUnchecked){key, {module->name, "its kernels", "an #if leaves them out under these flags", line}});
        return;
    }
}

void add_unchecked_parts(Arena *arena, const Subject *subject, Entry *entry)
{
    const LoadedModule *module = &subject->module;
    // With --kernel, the user has said what to leave out.
    if (!subject->options->kernels.count) {
        add_templates(arena, subject, entry);
        add_kernels_behind_conditions(arena, module, entry);
    }
    for (uint32_t i = 0; i < module->omissions.count; i++) {
        Omission omission = module->omissions.items[i];
        const char *key = arena_format(arena, "%s: %s: %s", omission.input, omission.what, omission.reason);
        LIST_PUSH(arena, entry->unchecked,
                  (PendingUnchecked){digest_of_text(arena, key), {omission.input, omission.what, omission.reason, 0}});
    }
}

KernelHeaderList kernel_headers_find(Arena *arena, StringList inputs, const CheckOptions *options)
{
    Arena scratch = {0};
    KernelHeaderList found = {0};
    StringList headers = options->kernels.count ? (StringList){0} : folders_headers(arena, inputs);
    for (uint32_t i = 0; i < headers.count; i++) {
        const char *path = path_resolve(&scratch, headers.items[i]);
        if (path && !is_left_aside(&scratch, options, headers.items[i])) {
            SourceFile file = source_read(&scratch, path);
            uint32_t line = source_first_kernel_line(&file);
            if (line) LIST_PUSH(arena, found, (KernelHeader){arena_format(arena, "%s", path), line});
        }
        arena_release(&scratch);
    }
    return found;
}

static NameTable *real_paths(Arena *arena, const StringList *files, uint32_t unit_count)
{
    NameTable *seen = NULL, *real = NULL;
    for (uint32_t i = 0; i < unit_count; i++)
        FOR_EACH_POINTER (path, files[i]) {
            const char *resolved = names_add(arena, &seen, path) ? path_resolve(arena, path) : NULL;
            if (resolved) names_add(arena, &real, resolved);
        }
    return real;
}

void add_unread_headers(Arena *arena, KernelHeaderList headers, const StringList *files, uint32_t unit_count,
                        EntryList *entries)
{
    if (!headers.count) return;
    const NameTable *read = real_paths(arena, files, unit_count);
    Entry entry = {.unit = unit_count}; // after all others
    FOR_EACH (header, headers) {
        const char *shown = path_for_user(arena, header->path);
        const char *key = arena_format(arena, "header %s", digest_of_text(arena, shown));
        // Another shard may have it as unchecked.
        if (names_has(read, header->path))
            LIST_PUSH(arena, entry.used, key);
        else
            LIST_PUSH(arena, entry.unchecked,
                      (PendingUnchecked){key, {shown, "its kernels", "no checked input includes it", header->line}});
    }
    LIST_PUSH(arena, *entries, *entry_copy(arena, &entry));
}
