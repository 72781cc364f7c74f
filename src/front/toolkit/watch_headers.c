// Watches the headers that were read, and the places where a new file would take the place of one.
#include <limits.h>
#include <sys/stat.h>

#include "base/counter.h"
#include "front/source/lexer.h"
#include "front/toolkit/watch.h"

// It errs toward too many names and places, since each costs only a look at a path.
typedef struct {
    Arena *arena;
    Dependencies *dependencies;
    NameCounter folders;            // on the search path
    NameCounter included;           // the names that any #include has, in whichever branch
    NameCounter tested;             // those of __has_include, which a macro can carry into any file
    NameCounter source_folders;     // of the files that were read
    NameCounter computed_includers; // the folders of files whose #include takes its name from a macro
    NameTable *read;                // the files that were read
} Search;

// Where a folder on the way is missing, that stands for every name below it.
static void watch_candidate(Search *search, const char *folder, const char *name)
{
    char path[PATH_MAX];
    if (strlen(folder) + strlen(name) + 2 > sizeof path) return;
    char *start = *name == '/' ? path : stpcpy(stpcpy(path, folder), "/");
    size_t length = (size_t)(stpcpy(start, name) - path);
    if (names_find(search->read, path, length) != NO_INDEX) return;
    for (char *slash = start; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (!string_equals(dependencies_watch(search->dependencies, DEPENDS_ON_PRESENCE, path), "folder")) return;
    }
    // gcc names a system header by where its link leads.
    struct stat status;
    if (*dependencies_watch(search->dependencies, DEPENDS_ON_PRESENCE, path) && lstat(path, &status) == 0 &&
        S_ISLNK(status.st_mode))
        dependencies_watch(search->dependencies, DEPENDS_ON_TARGET, path);
}

// Returns false if the log has no such list.
static bool read_search_path(Search *search, const char *directory, const char *log)
{
    StringList lines = string_split(search->arena, log, "\n");
    bool is_listing = false, has_listed = false;
    for (uint32_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *ignored = string_after(line, "ignoring ") ? strchr(line, '"') : NULL;
        const char *folder = is_listing && *line == ' ' ? line + 1 : NULL;
        if (ignored && ignored[1]) folder = arena_text(search->arena, ignored + 1, strlen(ignored) - 2);
        if (folder) {
            folder = path_join(search->arena, directory, folder);
            if (*dependencies_watch(search->dependencies, DEPENDS_ON_TARGET, folder))
                counter_add(search->arena, &search->folders, folder);
        }
        if (string_ends_with(line, "search starts here:")) is_listing = has_listed = true;
        if (string_equals(line, "End of search list.")) is_listing = false;
    }
    return has_listed;
}

// Libraries wrap the operator in macros such as FMT_HAS_INCLUDE, whose uses are read like its own.
static bool names_has_include(Lexeme name)
{
    static const char OPERATOR[] = "has_include";
    for (size_t i = 0; i + strlen(OPERATOR) <= name.length; i++)
        if (strncasecmp(name.text + i, OPERATOR, strlen(OPERATOR)) == 0) return true;
    return false;
}

static void read_tests(Search *search, Arena *scratch, CppDirective directive)
{
    Lexeme at = lexeme_next_joined(directive.name);
    bool defines_wrapper = directive.kind == DIRECTIVE_DEFINE && names_has_include(at);
    for (Lexeme next; at.length; at = next) {
        next = lexeme_next_joined(at);
        if (!lexeme_is(next, "(") || !names_has_include(at)) continue;
        const char *name = cpp_header_name(scratch, lexeme_next_joined(next));
        if (name) counter_add(search->arena, &search->tested, name);
        if (!name && !defines_wrapper) dependencies_watch(search->dependencies, DEPENDS_ON_UNKNOWN, "");
    }
}

static void read_include(Search *search, Arena *scratch, const char *folder, Lexeme operand)
{
    const char *name = cpp_header_name(scratch, operand);
    counter_add(search->arena, name ? &search->included : &search->computed_includers, name ? name : folder);
    if (name && lexeme_is(operand, "\"")) watch_candidate(search, folder, name);
}

static void read_file(Search *search, const char *path)
{
    Arena scratch = {.out_of_memory = search->arena->out_of_memory};
    const char *folder = path_folder(&scratch, path);
    counter_add(search->arena, &search->source_folders, folder);
    Bytes text = file_contents(&scratch, path);
    if (!text.data) text.data = "";
    Bytes code = code_without_comments(&scratch, bytes_without_bom(text));
    CppDirective directive;
    for (const char *at = code.data; cpp_directive_find(at, code.data + code.length, &directive);
         at = directive.name.limit) {
        if (directive.kind == DIRECTIVE_INCLUDE)
            read_include(search, &scratch, folder, lexeme_next_joined(directive.name));
        else if (directive.kind != DIRECTIVE_OTHER)
            read_tests(search, &scratch, directive);
    }
    arena_release(&scratch);
}

// The names by which a file may have been found, which covers those that macros make.
static void add_possible_names(Search *search, StringList folders, const char *path, NameCounter *names)
{
    for (uint32_t i = 0; i < folders.count; i++) {
        const char *name = string_after(path, folders.items[i]);
        if (name && (*name == '/' || name[-1] == '/')) counter_add(search->arena, names, name + strspn(name, "/"));
    }
}

static void watch_candidates(Search *search, StringList folders, StringList names)
{
    for (uint32_t i = 0; i < folders.count; i++)
        for (uint32_t j = 0; j < names.count; j++) watch_candidate(search, folders.items[i], names.items[j]);
}

// The compiler looks for the file of an -include in its own folder first, and nvcc adds one for the runtime.
static StringList preincluded_names(Arena *arena, StringList flags)
{
    StringList names = {0}, words = string_split(arena, strings_join(arena, flags, ","), ",=");
    STRINGS_ADD(arena, names, "cuda_runtime.h");
    for (uint32_t i = 1; i < words.count; i++)
        if (string_ends_with(words.items[i - 1], "-include") || string_equals(words.items[i - 1], "-imacros"))
            LIST_PUSH(arena, names, words.items[i]);
    return names;
}

void watch_headers(Dependencies *dependencies, const Build *build, StringList files, const char *log)
{
    Arena arena = {.out_of_memory = dependencies->arena->out_of_memory};
    Search search = {&arena, dependencies, .read = NULL};
    if (!read_search_path(&search, build->directory, log) ||
        strcasestr(strings_join(&arena, build->flags.kept, " "), "has_include"))
        dependencies_watch(dependencies, DEPENDS_ON_UNKNOWN, "");
    NameCounter found = {0};
    StringList real_folders = {0}, own_folder = {0};
    for (uint32_t i = 0; i < search.folders.names.count; i++)
        STRINGS_ADD(&arena, real_folders, path_resolve(&arena, search.folders.names.items[i]));
    for (uint32_t i = 0; i < files.count; i++) {
        dependencies_watch(dependencies, DEPENDS_ON_CODE, files.items[i]);
        names_add(&arena, &search.read, files.items[i]);
        add_possible_names(&search, search.folders.names, files.items[i], &found);
        add_possible_names(&search, real_folders, files.items[i], &found);
    }
    for (uint32_t i = 0; i < files.count; i++) read_file(&search, files.items[i]);
    STRINGS_ADD(&arena, own_folder, build->directory ? build->directory : ".");
    watch_candidates(&search, own_folder, preincluded_names(&arena, build->flags.kept));
    watch_candidates(&search, own_folder, preincluded_names(&arena, build->flags.include_folders));
    watch_candidates(&search, search.folders.names, search.included.names);
    watch_candidates(&search, search.folders.names, search.tested.names);
    watch_candidates(&search, search.folders.names, found.names);
    watch_candidates(&search, search.source_folders.names, search.tested.names);
    watch_candidates(&search, search.computed_includers.names, found.names);
    arena_release(&arena);
}
