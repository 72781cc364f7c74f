#include "repro/own_text.h"

#include "base/counter.h"
#include "front/source/preprocessed.h"

// PyTorch's headers are neither at hand for a reader nor short enough to copy: its `Half` alone takes 6,000 lines.
typedef enum { OWNER_UNKNOWN, OWNER_PROJECT, OWNER_COMMAND_LINE, OWNER_TORCH, OWNER_OTHER } Owner;

typedef struct {
    Arena *arena;
    const Build *build;
    const char *toolkit; // its folder, or NULL
    StringList lines;    // of the project's text
    NameCounter includes;
    const char *latest_include;
} Sorter;

// gcc ends the marker before a system header's text with the flag 3, or with 3 and 4.
static bool is_system_header(const Passage *passage)
{
    const char *end = passage->text.data;
    return string_after(end - strlen(" 3\n"), " 3\n") || string_after(end - strlen(" 3 4\n"), " 3 4\n");
}

// What -isystem names is no more at hand for a reader than the project itself.
static Owner owner_of(const Sorter *sorter, const char *path, const Passage *passage)
{
    if (string_equals(path_name(path), "<command-line>")) return OWNER_COMMAND_LINE;
    if (strstr(path, "/torch/include/")) return OWNER_TORCH;
    if (*path_name(path) == '<' || (sorter->toolkit && path_is_inside(sorter->arena, path, sorter->toolkit)))
        return OWNER_OTHER;
    FOR_EACH_POINTER (word, sorter->build->flags.include_folders) {
        const char *folder = path_resolve(sorter->arena, path_join(sorter->arena, sorter->build->directory, word));
        if (folder && !string_equals(folder, "/usr/include") && path_is_inside(sorter->arena, path, folder))
            return OWNER_PROJECT;
    }
    return is_system_header(passage) ? OWNER_OTHER : OWNER_PROJECT;
}

// The compiler's own macros start with two underscores.
static void add_own(Sorter *sorter, Bytes text, Owner owner)
{
    for (const char *line = text.data, *next; line < text.data + text.length; line = next) {
        size_t length = strcspn(line, "\n");
        next = line + length + (line[length] != '\0');
        if (string_after(line, "#include"))
            sorter->latest_include = owner == OWNER_COMMAND_LINE ? NULL : arena_text(sorter->arena, line, length);
        else if (owner == OWNER_PROJECT || (owner == OWNER_COMMAND_LINE && !string_after(line, "#define __")))
            STRINGS_ADD(sorter->arena, sorter->lines, arena_text(sorter->arena, line, length));
    }
}

bool own_text_read(Arena *arena, const Build *build, OwnText *text, Error *error)
{
    Build unexpanding = *build;
    unexpanding.flags.kept = (StringList){0};
    strings_append(arena, &unexpanding.flags.kept, build->flags.kept);
    STRINGS_ADD(arena, unexpanding.flags.kept, "-Xcompiler", "-fdirectives-only,-dI");
    Bytes whole, log;
    if (!build_preprocess(arena, &unexpanding, PRODUCT_TEXT, &whole, &log, error)) return false;
    Preprocessed parts = preprocessed_read(arena, whole, build->directory);
    const char *code = source_parse(arena, "", whole.data, (uint32_t)whole.length).code;
    Sorter sorter = {arena, build, .toolkit = preprocessed_toolkit_folder(arena, &parts)};
    Owner *owners = ARENA_NEW(arena, Owner, parts.files.count);
    *text = (OwnText){0};
    FOR_EACH (passage, parts.passages) {
        const char *path = parts.files.items[passage->file], *include = sorter.latest_include;
        if (!owners[passage->file]) owners[passage->file] = owner_of(&sorter, path, passage);
        if (owners[passage->file] != OWNER_OTHER) {
            add_own(&sorter, passage->text, owners[passage->file]);
            continue;
        }
        ForeignText foreign = {include ? counter_add(arena, &sorter.includes, include) : NO_INDEX,
                               {code + (passage->text.data - whole.data), passage->text.length}};
        LIST_PUSH(arena, text->foreign, foreign);
    }
    const char *own = strings_join(arena, sorter.lines, "\n");
    text->file = source_parse(arena, "", own, (uint32_t)strlen(own));
    text->lacks_assertions = strstr(text->file.code, "#define NDEBUG");
    text->includes = sorter.includes.names;
    return true;
}

// Counts parentheses and the braces of functions, in which nothing is declared for others.
static int depth_after(int depth, Lexeme previous, Lexeme at)
{
    bool opens_body = lexeme_is_any(at, "{") && (depth || lexeme_is_any(previous, ")"));
    return depth + (lexeme_is_any(at, "(") || opens_body) - (depth && lexeme_is_any(at, ")}"));
}

StringList own_text_includes_for(Arena *arena, const OwnText *text, const NameTable *names)
{
    bool *is_needed = ARENA_NEW(arena, bool, text->includes.count);
    NameTable *seen = NULL;
    int depth = 0;
    FOR_EACH (foreign, text->foreign) {
        if (foreign > text->foreign.items && foreign[-1].include != foreign->include) depth = 0;
        for (Lexeme at = lexeme_first(foreign->code.data, foreign->code.data + foreign->code.length), previous = {0};
             at.length; previous = at, at = lexeme_next(at)) {
            depth = depth_after(depth, previous, at);
            if (depth || at.kind != LEXEME_NAME || names_find(names, at.text, at.length) == NO_INDEX) continue;
            uint32_t *slot = names_slot(arena, &seen, at.text, at.length);
            if (*slot == NO_INDEX && foreign->include != NO_INDEX) is_needed[foreign->include] = true;
            *slot = 0;
        }
    }
    StringList needed = {0};
    for (uint32_t i = 0; i < text->includes.count; i++)
        if (is_needed[i]) LIST_PUSH(arena, needed, text->includes.items[i]);
    return needed;
}
