#include "front/source/declarations.h"

#include <xxhash.h>

#include "base/counter.h"
#include "front/source/lexer.h"
#include "front/source/preprocessed.h"

// A declaration at the level of a namespace, with all that it encloses.
typedef struct {
    uint64_t hash;
    LIST(Lexeme) declared, mentioned;
    bool affects_all_names; // as `using namespace` may
    bool differs;
} Declaration;

typedef LIST(Declaration) DeclarationList;

// What has been seen since the last semicolon or brace, at any depth.
typedef struct {
    int parentheses, angles;
    bool is_record, is_enum, is_namespace, is_function, is_constant, is_kernel, has_initializer;
} Head;

typedef struct {
    Arena *arena;
    Bytes text;
    const char *next, *ignored_folder;
    NameTable *files; // whether each is ignored
    uint64_t packing; // a hash of every `#pragma pack` so far
    Lexeme previous;
    Head head;
    uint32_t braces;
    bool is_in_enum;
    Declaration current;
    DeclarationList all;
} Scanner;

// Words that a parenthesis follows without making a function, and others that name nothing.
static const char *const KEYWORDS[] = {
    "__attribute__", "__attribute", "alignas",  "decltype", "__decltype", "__typeof__",    "sizeof",    "alignof",
    "noexcept",      "throw",       "asm",      "__asm__",  "template",   "struct",        "class",     "union",
    "enum",          "const",       "operator", "final",    "void",       "int",           "unsigned",  "long",
    "short",         "char",        "bool",     "float",    "double",     "std",           "constexpr", "consteval",
    "static",        "extern",      "inline",   "__inline", "__inline__", "__extension__", "volatile",  "signed",
    "auto",          "typedef",     "typename", "using",    "friend",     "explicit",      NULL};

static bool is_name(Lexeme word)
{
    if (word.kind != LEXEME_NAME) return false;
    for (const char *const *keyword = KEYWORDS; *keyword; keyword++)
        if (**keyword == *word.text && lexeme_is(word, *keyword)) return false;
    return true;
}

// One folder goes by several names, such as cuda/include and cuda/bin/../targets/x86_64-linux/include.
static bool is_ignored_file(Scanner *scanner, const char *path)
{
    uint32_t *is_ignored = names_slot(scanner->arena, &scanner->files, path, strlen(path));
    if (*is_ignored == NO_INDEX) *is_ignored = path_is_inside(scanner->arena, path, scanner->ignored_folder);
    return *is_ignored;
}

// Returns the next line that counts. After the marker of an ignored file, that is the one after another marker.
static const char *skip_directive(Scanner *scanner, const char *line)
{
    bool is_ignored = false;
    do {
        const char *end = strchrnul(line, '\n'), *path = line_marker_file(scanner->arena, line);
        if (path && scanner->ignored_folder) is_ignored = is_ignored_file(scanner, path);
        if (!is_ignored && string_after(line, "#pragma pack"))
            scanner->packing = XXH3_64bits_withSeed(line, (size_t)(end - line), scanner->packing);
        line = end + (*end != '\0');
    } while (is_ignored && *line);
    return line;
}

static Lexeme next_word(Scanner *scanner)
{
    Lexeme word = lexeme_first(scanner->next, scanner->text.data + scanner->text.length);
    while (lexeme_is(word, "#")) word = lexeme_first(skip_directive(scanner, word.text), word.limit);
    word = lexeme_is_any(word, "\"'") ? lexeme_whole_string(scanner->text, word) : lexeme_split(word);
    scanner->next = word.text + word.length;
    return word;
}

static void record(Scanner *scanner, Lexeme word)
{
    scanner->current.hash = XXH3_64bits_withSeed(word.text, word.length, scanner->current.hash);
    if (is_name(word)) LIST_PUSH(scanner->arena, scanner->current.mentioned, word);
}

static void end_head(Scanner *scanner)
{
    Head head = scanner->head;
    scanner->head = (Head){0};
    if (scanner->braces) return;
    scanner->is_in_enum = false;
    Declaration *current = &scanner->current;
    current->hash ^= scanner->packing;
    // No type can depend on an ordinary function.
    if (!head.is_function || head.is_constant || head.is_kernel) LIST_PUSH(scanner->arena, scanner->all, *current);
    *current = (Declaration){0};
}

// Passes over the rest of a group that has been opened.
static void pass_group(Scanner *scanner, const char *open, const char *close, bool is_recorded)
{
    for (int depth = 1; depth;) {
        Lexeme word = next_word(scanner);
        if (!word.length) break;
        depth += lexeme_is(word, open) - lexeme_is(word, close);
        if (is_recorded) record(scanner, word);
    }
}

static void open_brace(Scanner *scanner)
{
    Head head = scanner->head;
    if (head.is_function) {
        pass_group(scanner, "{", "}", head.is_constant);
        end_head(scanner);
    } else if (!scanner->braces &&
               (head.is_namespace || (scanner->previous.length && *scanner->previous.text == '"'))) {
        scanner->head = (Head){0};
        scanner->current = (Declaration){0};
    } else {
        scanner->is_in_enum |= !scanner->braces++ && head.is_enum;
        scanner->head = (Head){0};
    }
}

static bool follows_declared_name(Lexeme word)
{
    return lexeme_is_any(word, "{}:<;,=[(") || lexeme_is(word, "__attribute__") || lexeme_is(word, "final");
}

static void read_head_word(Scanner *scanner, Lexeme word)
{
    Head *head = &scanner->head;
    bool is_outermost = !head->parentheses && !head->angles;
    head->is_kernel |= lexeme_is(word, "global");
    if (lexeme_is(word, "(")) {
        head->is_function |= is_outermost && !head->has_initializer && !head->is_record && is_name(scanner->previous);
        head->parentheses++;
    } else if (lexeme_is(word, ")")) {
        head->parentheses -= head->parentheses > 0;
    } else if (!head->parentheses && !head->has_initializer && !head->is_function) {
        head->angles += lexeme_is(word, "<") - (lexeme_is(word, ">") && head->angles);
        if (!is_outermost) return;
        head->is_function = lexeme_is(word, "operator");
        head->is_enum |= lexeme_is(word, "enum");
        head->is_record |=
            head->is_enum || lexeme_is(word, "struct") || lexeme_is(word, "class") || lexeme_is(word, "union");
        head->is_constant |= lexeme_is(word, "constexpr") || lexeme_is(word, "consteval") || lexeme_is(word, "auto");
        head->is_namespace |= lexeme_is(word, "namespace");
        head->has_initializer = lexeme_is(word, "=");
        scanner->current.affects_all_names |= lexeme_is(word, "namespace") && lexeme_is(scanner->previous, "using");
    }
}

static void read_word(Scanner *scanner, Lexeme word)
{
    const Head *head = &scanner->head;
    bool may_declare = scanner->braces ? scanner->is_in_enum : !head->parentheses && !head->angles;
    // In an initializer, only `, name =` declares.
    may_declare &= scanner->braces || !head->has_initializer || lexeme_is(word, "=");
    if (may_declare && follows_declared_name(word) && is_name(scanner->previous))
        LIST_PUSH(scanner->arena, scanner->current.declared, scanner->previous);
    record(scanner, word);
    if (lexeme_is(word, "(") && lexeme_is(scanner->previous, "launch_bounds")) {
        // These often depend on the target, and say nothing of the parameters.
        pass_group(scanner, "(", ")", false);
    } else if (head->parentheses || !lexeme_is_any(word, "{};")) {
        read_head_word(scanner, word);
    } else if (lexeme_is(word, "{")) {
        open_brace(scanner);
    } else if (lexeme_is(word, "}") && scanner->braces) {
        scanner->braces--;
        scanner->head = (Head){.is_record = true};
    } else {
        end_head(scanner);
    }
    scanner->previous = word;
}

static DeclarationList scan(Arena *arena, const char *text, const char *ignored_folder)
{
    Scanner scanner = {.arena = arena, .text = {text, strlen(text)}, .next = text, .ignored_folder = ignored_folder};
    for (Lexeme word; (word = next_word(&scanner)).length;) read_word(&scanner, word);
    return scanner.all;
}

static void mark_differing(Arena *arena, Declaration *declaration, NameTable **differing)
{
    declaration->differs = true;
    FOR_EACH (name, declaration->declared) *names_slot(arena, differing, name->text, name->length) = 0;
}

// Marks the declarations that the other side lacks. Returns false if one of them could affect any name.
static bool mark_unmatched(Arena *arena, Arena *scratch, DeclarationList side, DeclarationList other,
                           NameTable **differing)
{
    NameTable *hashes = NULL;
    FOR_EACH (theirs, other) *names_slot(scratch, &hashes, &theirs->hash, sizeof theirs->hash) = 0;
    FOR_EACH (ours, side) {
        if (names_find(hashes, &ours->hash, sizeof ours->hash) != NO_INDEX) continue;
        if (ours->affects_all_names) return false;
        mark_differing(arena, ours, differing);
    }
    return true;
}

static bool mark_dependants(Arena *arena, DeclarationList side, NameTable **differing)
{
    bool has_marked = false;
    FOR_EACH (declaration, side) {
        for (uint32_t j = 0; j < declaration->mentioned.count && !declaration->differs; j++) {
            Lexeme word = declaration->mentioned.items[j];
            if (names_find(*differing, word.text, word.length) == NO_INDEX) continue;
            mark_differing(arena, declaration, differing);
            has_marked = true;
        }
    }
    return has_marked;
}

bool declarations_compare(Arena *arena, const char *first, const char *second, const char *ignored_folder,
                          NameTable **differing)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    DeclarationList ours = scan(&scratch, first, ignored_folder), theirs = scan(&scratch, second, ignored_folder);
    bool is_bounded = mark_unmatched(arena, &scratch, ours, theirs, differing) &&
                      mark_unmatched(arena, &scratch, theirs, ours, differing);
    while (is_bounded && mark_dependants(arena, ours, differing)) continue;
    arena_release(&scratch);
    return is_bounded;
}
