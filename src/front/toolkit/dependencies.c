#include "front/toolkit/dependencies.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "base/process.h"
#include "front/source/lexer.h"

Dependencies dependencies_begin(Arena *arena)
{
    Dependencies dependencies = {.arena = arena};
    clock_gettime(CLOCK_REALTIME, &dependencies.since);
    return dependencies;
}

// The digest of its bytes, which is quicker to compare, and then that of its code.
static const char *code_state(Arena *arena, const char *path)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    Bytes text = file_contents(&scratch, path);
    const char *state = "";
    if (text.data)
        state = arena_format(arena, "%s%s", digest_of_bytes(&scratch, text),
                             digest_of_bytes(&scratch, code_without_comments(&scratch, text)));
    arena_release(&scratch);
    return state;
}

static const char *program_state(Arena *arena, const char *name)
{
    const char *path = strchr(name, '/') ? name : process_find_program(arena, name);
    struct stat status;
    if (!path || !(path = path_resolve(arena, path)) || stat(path, &status) != 0) return "";
    return arena_format(arena, "%s %lld %lld.%ld", path, (long long)status.st_size, (long long)status.st_mtim.tv_sec,
                        status.st_mtim.tv_nsec);
}

static const char *observe(Arena *arena, DependencyKind kind, const char *name)
{
    struct stat status;
    const char *found;
    switch (kind) {
    case DEPENDS_ON_CONTENTS: return digest_of_file(arena, name);
    case DEPENDS_ON_CODE: return code_state(arena, name);
    case DEPENDS_ON_PRESENCE: return stat(name, &status) != 0 ? "" : S_ISDIR(status.st_mode) ? "folder" : "file";
    case DEPENDS_ON_TARGET: return (found = path_resolve(arena, name)) ? found : "";
    case DEPENDS_ON_PROGRAM: return program_state(arena, name);
    case DEPENDS_ON_VARIABLE: return (found = getenv(name)) ? arena_format(arena, "=%s", found) : "";
    case DEPENDS_ON_UNKNOWN: break;
    }
    return "";
}

// A pipe cannot be read again. A folder changes with any file in it, so it counts as settled.
static bool is_settled(const char *path, struct timespec since)
{
    struct stat status;
    if (stat(path, &status) != 0 || S_ISDIR(status.st_mode)) return true;
    struct timespec changed = status.st_ctim;
    return S_ISREG(status.st_mode) &&
           (changed.tv_sec != since.tv_sec ? changed.tv_sec < since.tv_sec : changed.tv_nsec < since.tv_nsec);
}

static uint32_t *find_place(Dependencies *dependencies, DependencyKind kind, const char *name)
{
    char key[PATH_MAX + 2]; // no file has a longer name
    *key = (char)kind;
    size_t length = strnlen(name, sizeof key - 1);
    memcpy(key + 1, name, length);
    return names_slot(dependencies->arena, &dependencies->places, key, length + 1);
}

const char *dependencies_watch(Dependencies *dependencies, DependencyKind kind, const char *name)
{
    Arena *arena = dependencies->arena;
    uint32_t *place = find_place(dependencies, kind, name);
    if (*place != NO_INDEX) return dependencies->list.items[*place].state;
    *place = dependencies->list.count;
    const char *state = observe(arena, kind, name);
    LIST_PUSH(arena, dependencies->list, (Dependency){kind, arena_text(arena, name, strlen(name)), state});
    bool is_file = kind == DEPENDS_ON_CONTENTS || kind == DEPENDS_ON_CODE || (kind == DEPENDS_ON_PRESENCE && *state);
    if (is_file && !is_settled(name, dependencies->since)) dependencies_watch(dependencies, DEPENDS_ON_UNKNOWN, "");
    return state;
}

static bool states_agree(DependencyKind kind, const char *first, const char *second)
{
    size_t skipped = kind == DEPENDS_ON_CODE ? DIGEST_LENGTH : 0;
    return string_equals(first + strnlen(first, skipped), second + strnlen(second, skipped));
}

void dependencies_merge(Dependencies *dependencies, const Dependencies *other)
{
    for (uint32_t i = 0; i < other->list.count; i++) {
        Dependency dependency = other->list.items[i];
        uint32_t *place = find_place(dependencies, dependency.kind, dependency.name);
        if (*place == NO_INDEX) {
            *place = dependencies->list.count;
            LIST_PUSH(dependencies->arena, dependencies->list, dependency);
        } else if (!states_agree(dependency.kind, dependencies->list.items[*place].state, dependency.state)) {
            dependencies_watch(dependencies, DEPENDS_ON_UNKNOWN, "");
        }
    }
}

static bool holds(Arena *arena, Dependency dependency)
{
    if (dependency.kind == DEPENDS_ON_UNKNOWN) return false;
    const char *digest = dependency.kind == DEPENDS_ON_CODE ? digest_of_file(arena, dependency.name) : "";
    return (*digest && string_after(dependency.state, digest)) ||
           states_agree(dependency.kind, dependency.state, observe(arena, dependency.kind, dependency.name));
}

bool dependencies_hold(const Dependencies *dependencies)
{
    Arena arena = {0};
    uint32_t held = 0;
    while (held < dependencies->list.count && holds(&arena, dependencies->list.items[held])) held++;
    arena_release(&arena);
    return held == dependencies->list.count;
}

// Each is its kind, its name, a NUL, its state and a NUL. One more NUL ends them.
Bytes dependencies_write(Arena *arena, const Dependencies *dependencies)
{
    const Dependency *items = dependencies->list.items;
    size_t length = 1;
    for (uint32_t i = 0; i < dependencies->list.count; i++)
        length += strlen(items[i].name) + strlen(items[i].state) + 3;
    char *data = ARENA_NEW(arena, char, length), *out = data;
    for (uint32_t i = 0; i < dependencies->list.count; i++) {
        *out++ = (char)items[i].kind;
        out = stpcpy(stpcpy(out, items[i].name) + 1, items[i].state) + 1;
    }
    return (Bytes){data, length};
}

// Up to a NUL, which is taken too.
static const char *take_text(Bytes *bytes)
{
    const char *text = bytes->data;
    size_t length = strlen(text);
    length += length < bytes->length;
    *bytes = (Bytes){text + length, bytes->length - length};
    return text;
}

Dependencies dependencies_read(Arena *arena, Bytes *bytes)
{
    Dependencies dependencies = {.arena = arena};
    for (const char *head; *(head = take_text(bytes));)
        LIST_PUSH(arena, dependencies.list, (Dependency){(DependencyKind)*head, head + 1, take_text(bytes)});
    return dependencies;
}
