#include "fix/mirror.h"

#include <dirent.h>
#include <unistd.h>

#include "fix/rebuild.h"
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

static bool mirror_open(Mirror *mirror, Error *error)
{
    Arena *arena = mirror->arena;
    if (!(mirror->root = folder_make_temporary(arena, error))) return false;
    StringList folders = {0};
    FOR_EACH (unit, mirror->request->units)
        if (unit->kind == UNIT_SOURCE) add_folder(mirror, compile_folder(arena, unit), &folders);
    const UnitGroup *latest = NULL;
    FOR_EACH (unit, mirror->request->units) {
        if (!unit->group || unit->group == latest) continue;
        latest = unit->group;
        FOR_EACH (member, latest->members) add_folder(mirror, compile_folder(arena, member), &folders);
    }
    FOR_EACH (file, mirror->request->project->files) {
        names_add(arena, &mirror->own, file->path);
        add_folder(mirror, path_folder(arena, file->path), &folders);
    }
    FOR_EACH_POINTER (folder, folders) link_the_rest(mirror, folder);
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
        if (*flags.items[i] == '/' && (i < read.include_folders.count ||
                                       project_file_index(mirror->request->project, flags.items[i]) != NO_INDEX))
            flags.items[i] = redirected(mirror, flags.items[i]);
    return flags;
}

static Unit mirrored_unit(const Mirror *mirror, const Unit *original)
{
    Unit unit = *original;
    if (unit.kind != UNIT_SOURCE) return unit;
    // The "/." tells this name, which a report repeats as it is, from a path that it has resolved.
    unit.path = arena_format(mirror->arena, "%s/.%s", mirror->root, path_resolve(mirror->arena, original->path));
    unit.directory = mirrored(mirror, compile_folder(mirror->arena, original));
    unit.flags = mirrored_flags(mirror, original);
    return unit;
}

// Callers and callees in other sources are read from the mirror too. Units of one group are mostly neighbours.
static void mirror_groups(const Mirror *mirror, UnitList copies)
{
    const UnitGroup *latest = NULL;
    UnitGroup *copy = NULL;
    FOR_EACH (unit, copies) {
        if (!unit->group) continue;
        if (unit->group != latest) {
            latest = unit->group;
            copy = ARENA_NEW(mirror->arena, UnitGroup, 1);
            copy->is_whole = latest->is_whole;
            FOR_EACH (member, latest->members) {
                bool exists = file_exists(member->path) && compile_folder(mirror->arena, member);
                LIST_PUSH(mirror->arena, copy->members, exists ? mirrored_unit(mirror, member) : *member);
            }
        }
        unit->group = copy;
    }
}

static CheckOptions mirrored_options(const Mirror *mirror, const CheckOptions *original)
{
    CheckOptions options = *original;
    options.dump_after = NULL;
    options.skips_host |= mirror->skips_host;
    options.exclusions.capacity = options.exclusions.count; // so that it grows into a list of its own
    FOR_EACH (old, original->exclusions) {
        const char *root = string_equals(old->root, "/") ? mirror->root : mirrored(mirror, old->root);
        LIST_PUSH(mirror->arena, options.exclusions,
                  (Exclusion){root, *old->glob == '/' ? mirrored(mirror, old->glob) : old->glob});
    }
    return options;
}

// Takes the mirror's paths out of an entry.
static Entry with_users_paths(const Mirror *mirror, const Entry *mirrored_entry, const Unit *copy, const Unit *original)
{
    Arena scratch = {0};
    Entry entry = entry_replacing(&scratch, mirrored_entry, copy->path, original->path);
    // The mirror itself may lie inside the current folder.
    const char *roots[] = {mirror->root, path_for_user(&scratch, mirror->root)}, *here = path_resolve(&scratch, ".");
    for (size_t i = 0; i < (*roots[1] == '/' ? 1 : COUNT_OF(roots)); i++) {
        if (here) entry = entry_replacing(&scratch, &entry, arena_format(&scratch, "%s%s/", roots[i], here), "");
        entry = entry_replacing(&scratch, &entry, roots[i], "");
    }
    entry = *entry_copy(mirror->arena, &entry);
    arena_release(&scratch);
    return entry;
}

static void add_escapes(const Mirror *mirror, TextEditList edits, StringList files, EntryList *entries)
{
    Arena *arena = mirror->arena;
    FOR_EACH_POINTER (path, files) {
        uint32_t file = project_file_index(mirror->request->project, path);
        if (file == NO_INDEX || !edits_touch_file(edits, file)) continue;
        Entry *entry = error_entry(arena, arena_format(arena, "%s was read in place of its copy", path));
        entry->escaped_file = arena_copy(arena, &file, 1, sizeof file);
        LIST_PUSH(arena, *entries, *entry);
    }
}

static EntryList *check_copies(const Mirror *mirror, TextEditList edits, IndexList chosen, UnitList copies)
{
    const FixRequest *request = mirror->request;
    Arena scratch = {0};
    Schedule schedule = *request->schedule;
    // So that a unit is not compiled again when only its host code is still to be read.
    schedule.cache_folder = path_join(&scratch, mirror->root, ".cuwidth-cache");
    schedule.files = ARENA_NEW(&scratch, StringList, chosen.count);
    CheckOptions own_options = mirrored_options(mirror, request->options);
    EntryList entries = check_units(&scratch, copies, &own_options, &schedule);
    EntryList *results = ARENA_NEW(mirror->arena, EntryList, chosen.count);
    FOR_EACH (entry, entries) {
        uint32_t copy = entry->unit;
        entry->unit = chosen.items[copy];
        LIST_PUSH(mirror->arena, results[copy],
                  with_users_paths(mirror, entry, &copies.items[copy], &request->units.items[entry->unit]));
    }
    for (uint32_t i = 0; i < chosen.count; i++) add_escapes(mirror, edits, schedule.files[i], &results[i]);
    arena_release(&scratch);
    return results;
}

EntryList *mirror_check(Mirror *mirror, TextEditList edits, IndexList chosen, Error *error)
{
    if (!mirror->root && !mirror_open(mirror, error)) return NULL;
    const FixRequest *request = mirror->request;
    const ProjectFiles *project = request->project;
    for (uint32_t i = 0; i < project->files.count; i++)
        if (!file_write(mirrored(mirror, project->files.items[i].path),
                        project_file_edited(mirror->arena, project, i, edits), error))
            return NULL;
    UnitList copies = {0};
    FOR_EACH (index, chosen) LIST_PUSH(mirror->arena, copies, mirrored_unit(mirror, &request->units.items[*index]));
    if (!request->options->skips_host && !mirror->skips_host) mirror_groups(mirror, copies);
    const char *builds = folder_make_temporary(mirror->arena, error);
    if (!builds) return NULL;
    bool is_built = rebuild_units(mirror->arena, mirror->root, builds, copies, error);
    EntryList *results = is_built ? check_copies(mirror, edits, chosen, copies) : NULL;
    folder_remove(builds);
    return results;
}
