#include "fix/mirror.h"

#include <dirent.h>
#include <unistd.h>

#include "front/load/source.h"

static const char *mirrored(const Mirror *mirror, const char *path)
{
    return arena_format(mirror->arena, "%s%s", mirror->root, path);
}

// Where the mirror has a folder or a copy of its own for a path, that; else the path itself.
static const char *redirected(const Mirror *mirror, const char *path)
{
    const char *resolved = path_resolve(mirror->arena, path);
    return resolved && names_has(mirror->own, resolved) ? mirrored(mirror, resolved) : path;
}

static void add_folder(Mirror *mirror, const char *folder, StringList *folders)
{
    for (; folder && names_add(mirror->arena, &mirror->own, folder); folder = path_folder(mirror->arena, folder)) {
        folder_make(mirror->arena, mirrored(mirror, folder));
        LIST_PUSH(mirror->arena, *folders, folder);
    }
}

// A link that cannot be made shows when the compiler misses its file.
static void link_the_rest(const Mirror *mirror, const char *folder)
{
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *path = path_join(mirror->arena, folder, entry->d_name);
        bool may_be_link = entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;
        if (!names_has(mirror->own, path))
            (void)!symlink(may_be_link ? redirected(mirror, path) : path, mirrored(mirror, path));
    }
    if (listing) closedir(listing);
}

static const char *compile_folder(Arena *arena, const Unit *unit)
{
    return path_resolve(arena, unit->directory ? unit->directory : ".");
}

bool mirror_open(Arena *arena, const ProjectFiles *project, UnitList units, Mirror *mirror, Error *error)
{
    *mirror = (Mirror){arena, project, folder_make_temporary(arena, error), NULL};
    if (!mirror->root) return false;
    StringList folders = {0};
    for (uint32_t i = 0; i < units.count; i++)
        if (units.items[i].kind == UNIT_SOURCE) add_folder(mirror, compile_folder(arena, &units.items[i]), &folders);
    for (uint32_t i = 0; i < project->files.count; i++) {
        names_add(arena, &mirror->own, project->files.items[i].path);
        add_folder(mirror, path_folder(arena, project->files.items[i].path), &folders);
    }
    for (uint32_t i = 0; i < folders.count; i++) link_the_rest(mirror, folders.items[i]);
    return true;
}

void mirror_close(const Mirror *mirror)
{
    if (mirror->root) folder_remove(mirror->root);
}

// The include folders may be named in a response file. So all are given again, ahead of the originals.
static StringList mirrored_flags(const Mirror *mirror, const Unit *unit)
{
    Arena *arena = mirror->arena;
    StringList flags = {0};
    BuildFlags read = {0};
    Error ignored; // the unit has compiled
    flags_read(arena, unit->flags, unit->directory, compiler_takes_clang_flags(unit->compiler), &read, &ignored);
    strings_append(arena, &flags, read.include_folders);
    strings_append(arena, &flags, unit->flags);
    for (uint32_t i = 0; i < flags.count; i++)
        if (*flags.items[i] == '/' &&
            (i < read.include_folders.count || project_file_index(mirror->project, flags.items[i]) != NO_INDEX))
            flags.items[i] = redirected(mirror, flags.items[i]);
    return flags;
}

static Unit mirrored_unit(const Mirror *mirror, const Unit *original)
{
    Unit unit = *original;
    // The "/." tells this name, which a report repeats as it is, from a path that it has resolved.
    unit.path = arena_format(mirror->arena, "%s/.%s", mirror->root, path_resolve(mirror->arena, original->path));
    unit.directory = mirrored(mirror, compile_folder(mirror->arena, original));
    unit.flags = mirrored_flags(mirror, original);
    return unit;
}

static CheckOptions mirrored_options(const Mirror *mirror, const CheckOptions *original)
{
    CheckOptions options = *original;
    options.dump_after = NULL;
    options.exclusions.capacity = options.exclusions.count; // so that it grows into a list of its own
    for (uint32_t i = 0; i < original->exclusions.count; i++) {
        Exclusion old = original->exclusions.items[i];
        const char *root = string_equals(old.root, "/") ? mirror->root : mirrored(mirror, old.root);
        LIST_PUSH(mirror->arena, options.exclusions,
                  (Exclusion){root, *old.glob == '/' ? mirrored(mirror, old.glob) : old.glob});
    }
    return options;
}

static const char *replaced(Arena *arena, const char *text, const char *from, const char *to)
{
    StringList pieces = {0};
    for (const char *found; (found = strstr(text, from)); text = found + strlen(from))
        STRINGS_ADD(arena, pieces, arena_text(arena, text, (size_t)(found - text)), to);
    STRINGS_ADD(arena, pieces, text);
    return pieces.count == 1 ? text : strings_join(arena, pieces, "");
}

static json_t *copy_replacing(Arena *arena, json_t *json, const char *from, const char *to)
{
    if (json_is_string(json)) return text_value(replaced(arena, json_string_value(json), from, to));
    if (!json_is_array(json) && !json_is_object(json)) return json_incref(json);
    json_t *copy = json_is_array(json) ? json_array() : json_object(), *value;
    FOR_EACH_ITEM (item, json) json_array_append_new(copy, copy_replacing(arena, item, from, to));
    const char *key;
    json_object_foreach (json, key, value)
        json_object_set_new_nocheck(copy, replaced(arena, key, from, to), copy_replacing(arena, value, from, to));
    return copy;
}

json_t *json_with_replaced(json_t *json, const char *from, const char *to)
{
    Arena arena = {0};
    json_t *copy = copy_replacing(&arena, json, from, to);
    arena_release(&arena);
    json_decref(json);
    return copy;
}

// Takes the reference.
static json_t *with_users_paths(const Mirror *mirror, json_t *entries, const Unit *copy, const Unit *original)
{
    Arena *arena = mirror->arena;
    entries = json_with_replaced(entries, copy->path, original->path);
    // The mirror itself may lie inside the current folder.
    const char *roots[] = {mirror->root, path_for_user(arena, mirror->root)}, *here = path_resolve(arena, ".");
    for (size_t i = 0; i < (*roots[1] == '/' ? 1 : COUNT_OF(roots)); i++) {
        if (here) entries = json_with_replaced(entries, arena_format(arena, "%s%s/", roots[i], here), "");
        entries = json_with_replaced(entries, roots[i], "");
    }
    return entries;
}

static void add_escapes(const Mirror *mirror, TextEditList edits, json_t *files, json_t *entries)
{
    const char *path;
    json_t *ignored;
    json_object_foreach (files, path, ignored) {
        uint32_t file = project_file_index(mirror->project, path);
        if (file == NO_INDEX || !edits_touch_file(edits, file)) continue;
        json_t *entry = json_object();
        put_text(entry, "error", arena_format(mirror->arena, "%s was read in place of its copy", path));
        put_number(entry, "escaped_file", file);
        json_array_append_new(entries, entry);
    }
}

json_t *mirror_check(const Mirror *mirror, TextEditList edits, UnitList units, IndexList chosen,
                     const CheckOptions *options, Schedule schedule, Error *error)
{
    const ProjectFiles *project = mirror->project;
    for (uint32_t i = 0; i < project->files.count; i++)
        if (!file_write(mirrored(mirror, project->files.items[i].path),
                        project_file_edited(mirror->arena, project, i, edits), error))
            return NULL;
    UnitList copies = {0};
    json_t *results = json_array();
    schedule.cache_folder = NULL;
    schedule.files = json_array();
    for (uint32_t i = 0; i < chosen.count; i++) {
        LIST_PUSH(mirror->arena, copies, mirrored_unit(mirror, &units.items[chosen.items[i]]));
        json_array_append_new(schedule.files, json_null());
        json_array_append_new(results, json_array());
    }
    CheckOptions own_options = mirrored_options(mirror, options);
    json_t *entries = check_units(copies, &own_options, &schedule);
    FOR_EACH_ITEM (entry, entries) {
        size_t place = (size_t)get_number(entry, "unit");
        put_number(entry, "unit", chosen.items[place]);
        json_array_append(json_array_get(results, place), entry);
    }
    json_decref(entries);
    for (uint32_t i = 0; i < chosen.count; i++) {
        json_t *own = with_users_paths(mirror, json_incref(json_array_get(results, i)), &copies.items[i],
                                       &units.items[chosen.items[i]]);
        add_escapes(mirror, edits, json_array_get(schedule.files, i), own);
        json_array_set_new(results, i, own);
    }
    json_decref(schedule.files);
    return results;
}
