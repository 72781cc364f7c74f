#include "front/load/mentions.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/counter.h"
#include "front/load/source.h"
#include "front/source/lexer.h"

enum { MOST_PARAMETER_LEXEMES = 1024 };

// Each is a seed of the hash.
typedef enum { ROLE_ANY, ROLE_DEFINED, ROLE_USED } Role;

typedef enum { FILE_HEADER, FILE_SOURCE, FILE_WITH_KERNELS } FileKind;

typedef struct {
    IndexList hashes;    // sorted
    IndexList includers; // among the files
    IndexList members;   // that compile it; none for a header
} IndexedFile;

struct Mentions {
    LIST(IndexedFile) files;
};

typedef struct {
    Arena *arena, *scratch;
    Mentions *mentions;
    NameCounter paths;   // the real one of each file
    NameCounter folders; // that any member's flags search
    NameCounter names;   // that any #include has
    LIST(IndexList) files_with_name;
} Indexer;

static uint32_t hash_name(const char *name, size_t length, Role role)
{
    return (uint32_t)XXH3_64bits_withSeed(name, length, role);
}

static int compare_hashes(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static IndexList sorted_set(Arena *arena, IndexList hashes)
{
    if (!hashes.count) return hashes;
    qsort(hashes.items, hashes.count, sizeof *hashes.items, compare_hashes);
    uint32_t count = 1;
    for (uint32_t i = 1; i < hashes.count; i++)
        if (hashes.items[i] != hashes.items[count - 1]) hashes.items[count++] = hashes.items[i];
    return (IndexList){arena_copy(arena, hashes.items, count, sizeof *hashes.items), count, count};
}

// Whether a name after this lexeme may be one that is being declared.
static bool may_end_type(Lexeme lexeme)
{
    static const char *const BEFORE_EXPRESSIONS[] = {"return", "else", "do", "throw", "new", "co_return", "co_await"};
    for (size_t i = 0; i < COUNT_OF(BEFORE_EXPRESSIONS); i++)
        if (lexeme_is(lexeme, BEFORE_EXPRESSIONS[i])) return false;
    return lexeme.kind == LEXEME_NAME || lexeme_is_any(lexeme, "*&>") || lexeme_is(lexeme, "**") ||
           lexeme_is(lexeme, ">>");
}

// `next` follows the name: a body after its parameters, or a variable's first value.
static bool starts_definition(Lexeme next)
{
    if (!lexeme_is(next, "(")) return lexeme_is_any(next, "=[{");
    int depth = 1;
    for (uint32_t i = 0; depth && next.length && i < MOST_PARAMETER_LEXEMES; i++)
        depth += lexeme_nesting(next = lexeme_next(next));
    next = lexeme_next(next);
    return depth || next.kind == LEXEME_NAME || lexeme_is_any(next, "{:#") || lexeme_is(next, "->");
}

static void add_roles(Arena *arena, Lexeme before, Lexeme name, FileKind kind, IndexList *hashes)
{
    Lexeme next = lexeme_next(name);
    if (kind == FILE_HEADER) {
        if (!may_end_type(before) || !lexeme_is(next, "("))
            LIST_PUSH(arena, *hashes, hash_name(name.text, name.length, ROLE_USED));
        return;
    }
    LIST_PUSH(arena, *hashes, hash_name(name.text, name.length, ROLE_ANY));
    if (kind == FILE_WITH_KERNELS && lexeme_is(before, "void")) return;
    // The parenthesis is that of an attribute.
    if ((may_end_type(before) || lexeme_is(before, "::") || lexeme_is(before, ")")) && starts_definition(next))
        LIST_PUSH(arena, *hashes, hash_name(name.text, name.length, ROLE_DEFINED));
}

// No word of a directive counts as a type, so `#define RUN launch(1)` does not look like a declaration.
static IndexList hash_names(Arena *arena, Bytes code, FileKind kind)
{
    IndexList hashes = {0};
    Lexeme before = {0};
    const char *directive_end = code.data;
    for (Lexeme at = lexeme_first(code.data, code.data + code.length); at.length; at = lexeme_next(at)) {
        if (at.text >= directive_end && lexeme_is(at, "#")) directive_end = cpp_directive_at(at).name.limit;
        if (at.kind == LEXEME_NAME) add_roles(arena, before, at, kind, &hashes);
        before = at.text < directive_end ? (Lexeme){0} : at;
    }
    return hashes;
}

// Its place among the files, or NO_INDEX if it does not exist.
static uint32_t add_file(Indexer *indexer, const char *path)
{
    const char *real = file_exists(path) ? path_resolve(indexer->scratch, path) : NULL;
    if (!real) return NO_INDEX;
    uint32_t file = counter_add(indexer->scratch, &indexer->paths, real);
    if (file == indexer->mentions->files.count) LIST_PUSH(indexer->arena, indexer->mentions->files, (IndexedFile){0});
    return file;
}

static IndexList files_in_folders(Indexer *indexer, Arena *own, const char *name)
{
    uint32_t position = counter_add(indexer->scratch, &indexer->names, name);
    if (position < indexer->files_with_name.count) return indexer->files_with_name.items[position];
    IndexList files = {0};
    FOR_EACH_POINTER (folder, indexer->folders.names) {
        uint32_t file = add_file(indexer, path_join(own, folder, name));
        if (file != NO_INDEX) LIST_PUSH(indexer->scratch, files, file);
    }
    LIST_PUSH(indexer->scratch, indexer->files_with_name, files);
    return files;
}

// Every file that an #include could mean counts, in whichever branch it stands.
static void follow_includes(Indexer *indexer, Arena *own, uint32_t includer, Bytes code)
{
    const char *folder = path_folder(own, indexer->paths.names.items[includer]), *end = code.data + code.length;
    CppDirective directive;
    for (const char *at = code.data; cpp_directive_find(at, end, &directive); at = directive.name.limit) {
        if (directive.kind != DIRECTIVE_INCLUDE) continue;
        const char *name = cpp_header_name(own, lexeme_next_joined(directive.name));
        if (!name) continue;
        uint32_t beside = add_file(indexer, path_join(own, folder, name));
        IndexList files = beside == NO_INDEX ? files_in_folders(indexer, own, name) : (IndexList){&beside, 1, 1};
        FOR_EACH (file, files) LIST_PUSH(indexer->arena, indexer->mentions->files.items[*file].includers, includer);
    }
}

static void index_file(Indexer *indexer, uint32_t index)
{
    Arena own = {.out_of_memory = indexer->arena->out_of_memory};
    Bytes text = file_contents(&own, indexer->paths.names.items[index]);
    if (text.data) {
        Bytes code = code_without_comments(&own, bytes_without_bom(text));
        IndexedFile *file = &indexer->mentions->files.items[index];
        FileKind kind = !file->members.count              ? FILE_HEADER
                        : text_has_kernel_or_launch(code) ? FILE_WITH_KERNELS
                                                          : FILE_SOURCE;
        file->hashes = sorted_set(indexer->arena, hash_names(&own, code, kind));
        follow_includes(indexer, &own, index, code);
    }
    arena_release(&own);
}

// A library's headers do not call the build's functions.
static bool is_a_librarys(Arena *arena, const char *folder)
{
    return string_after(folder, "/usr/include") || strstr(folder, "-packages/") ||
           file_exists(path_join(arena, folder, "cuda_runtime.h"));
}

static void add_include_folders(Indexer *indexer, const Unit *unit)
{
    Arena own = {.out_of_memory = indexer->arena->out_of_memory};
    BuildFlags flags;
    Error ignored; // shows when the unit is compiled
    (void)flags_read(&own, unit->flags, unit->directory, compiler_takes_clang_flags(unit->compiler), &flags, &ignored);
    for (uint32_t i = 0; i + 1 < flags.include_folders.count; i += 2) {
        const char *folder = path_join(&own, unit->directory, flags.include_folders.items[i + 1]);
        if (!string_equals(flags.include_folders.items[i], "-isystem") && !is_a_librarys(&own, folder))
            counter_add(indexer->scratch, &indexer->folders, folder);
    }
    arena_release(&own);
}

const Mentions *mentions_read(Arena *arena, const UnitGroup *group)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    Mentions *mentions = ARENA_NEW(arena, Mentions, 1);
    Indexer indexer = {arena, &scratch, .mentions = mentions};
    for (uint32_t i = 0; i < group->members.count; i++) {
        uint32_t file = add_file(&indexer, group->members.items[i].path);
        if (file != NO_INDEX) LIST_PUSH(arena, mentions->files.items[file].members, i);
        add_include_folders(&indexer, &group->members.items[i]);
    }
    for (uint32_t i = 0; i < mentions->files.count; i++) index_file(&indexer, i);
    arena_release(&scratch);
    return mentions;
}

static bool has_name(const IndexedFile *file, const char *name, Role role)
{
    uint32_t hash = hash_name(name, strlen(name), role);
    return file->hashes.count && bsearch(&hash, file->hashes.items, file->hashes.count, sizeof hash, compare_hashes);
}

IndexList mentions_definers(Arena *arena, const Mentions *mentions, const char *name, const char *scope)
{
    IndexList members = {0};
    FOR_EACH (file, mentions->files)
        if (has_name(file, name, ROLE_DEFINED) && (!*scope || has_name(file, scope, ROLE_ANY)))
            FOR_EACH (member, file->members) LIST_PUSH(arena, members, *member);
    return sorted_set(arena, members);
}

IndexList mentions_users(Arena *arena, const Mentions *mentions, const char *name)
{
    IndexList members = {0}, pending = {0};
    bool *is_reached = ARENA_NEW(arena, bool, mentions->files.count);
    for (uint32_t i = 0; i < mentions->files.count; i++) {
        const IndexedFile *file = &mentions->files.items[i];
        if (has_name(file, name, file->members.count ? ROLE_ANY : ROLE_USED)) LIST_PUSH(arena, pending, i);
    }
    while (pending.count) {
        uint32_t index = pending.items[--pending.count];
        if (is_reached[index]) continue;
        is_reached[index] = true;
        FOR_EACH (member, mentions->files.items[index].members) LIST_PUSH(arena, members, *member);
        FOR_EACH (includer, mentions->files.items[index].includers) LIST_PUSH(arena, pending, *includer);
    }
    return sorted_set(arena, members);
}
