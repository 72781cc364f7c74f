// Baselines store what this file computes, so a change to its results makes accepted findings new again.
#include "front/source/site.h"

#include "base/names.h"
#include "front/source/function.h"

// Each finding reads its function anew, so in a longer one, which is generated, it reads only its own statement.
enum { LONGEST_FUNCTION_BYTES = 256 << 10 };

static const char *const KEYWORDS[] = {"return", "if", "elif", "else", "for", "while", "in", "and", "or", "not", NULL};
static const char *const QUALIFIERS[] = {"const", "volatile", "constexpr", "static", "register", "__shared__", NULL};
static const char *const NARROW_WORDS[] = {"int", "unsigned", "signed", "short", "int32_t", "uint32_t", "uint", NULL};

typedef enum { DECLARES_NOTHING, DECLARES_NARROW, DECLARES_OTHER_SCALAR, DECLARES_POINTER } Declared;

static uint32_t python_statement_end(const SourceFile *file, const Tokens *code, uint32_t at)
{
    for (;; at++) {
        if (code->list.items[at].partner > at) at = code->list.items[at].partner;
        if (!*tokens_text(code, at + 1)) return at + 1;
        uint32_t end = code->list.items[at].end;
        if (!tokens_match(code, at, "\\") && memchr(file->code + end, '\n', code->list.items[at + 1].start - end))
            return at + 1;
    }
}

// A brace ends a statement, so `if (a) b;` and `if (a) { b; }` have the same statements.
static uint32_t statement_end(const SourceFile *file, const Tokens *code, uint32_t first)
{
    static const char *const ENDS[] = {"{", "}", "#", "", NULL};
    if (file->is_python) return python_statement_end(file, code, first);
    const char *word = tokens_text(code, first);
    if (*word == '#') return tokens_after_directive(code, file, first);
    if (*word == '{' || *word == '}' || string_is_among(word, KEYWORDS_WITHOUT_HEAD)) return first + 1;
    uint32_t at = first + 1 + tokens_match(code, first + 1, "constexpr");
    if (string_is_among(word, KEYWORDS_WITH_HEAD) && tokens_match(code, at, "("))
        return code->list.items[at].partner + 1;
    for (at = first; !tokens_match(code, at, ";"); at++)
        if (string_is_among(tokens_text(code, at), ENDS)) return at;
    return at + 1;
}

// Formatters of Python add a comma before a closing bracket.
static const char *joined_tokens(Arena *arena, const Tokens *code, uint32_t first, uint32_t end)
{
    StringList words = {0};
    for (uint32_t at = first; at < end; at++)
        if (!tokens_match(code, at, "\\") && !(tokens_match(code, at, ",") && strchr(")]", *tokens_text(code, at + 1))))
            STRINGS_ADD(arena, words, tokens_text(code, at));
    return strings_join(arena, words, "");
}

static bool is_integer_word(const char *word)
{
    static const char *const WORDS[] = {"int",  "uint",  "unsigned", "signed", "short", "long",
                                        "auto", "const", "std",      "::",     NULL};
    return string_is_among(word, WORDS) || string_ends_with(word, "_t");
}

// The token after a `static_cast<T>`, `.to(T)`, `1ULL *`, `(T)` or integer type that starts here; or else this one.
static uint32_t skip_width(const Tokens *code, uint32_t at, uint32_t end)
{
    const char *word = tokens_text(code, at);
    uint32_t after = at + 1;
    if (tokens_match(code, at, "static_cast")) {
        while (after < end && !tokens_match(code, after, "(")) after++;
        return after;
    }
    if (*word == '.' && tokens_match(code, after, "to") && tokens_match(code, after + 1, "("))
        return code->list.items[after + 1].partner + 1;
    if (*word == '1' && word[1] && !word[1 + strspn(word + 1, "uUlL")] && tokens_match(code, after, "*"))
        return after + 1;
    if (*word != '(') return is_integer_word(word) ? after : at;
    while (tokens_match_name(code, after) || tokens_match(code, after, "::")) after++;
    const char *operand = tokens_text(code, after + 1);
    bool is_cast = tokens_match(code, after, ")") && after + 1 < end && (is_in_name(*operand) || *operand == '(');
    return is_cast ? after + 1 : at;
}

// What a statement has in common with its repaired form: all but its casts, types, parentheses and numbers' suffixes.
static const char *without_widths(Arena *arena, const Tokens *code, uint32_t at, uint32_t end)
{
    StringList words = {0};
    for (uint32_t next; at < end; at = next) {
        if ((next = skip_width(code, at, end)) > at) continue;
        const char *word = tokens_text(code, next++);
        if (code->list.items[at].kind == LEXEME_NUMBER) word = arena_text(arena, word, strcspn(word, "uUlL"));
        if (!strchr("(),\\", *word)) STRINGS_ADD(arena, words, word);
    }
    return strings_join(arena, words, "");
}

// Judges by the type that stands just before a name. `unsigned int` is narrow, and `unsigned long` and `Index` are not.
static Declared declared_at(const Tokens *code, uint32_t name)
{
    Declared declared = DECLARES_NOTHING;
    for (uint32_t at = name - 1;; at--) {
        const char *word = tokens_text(code, at);
        if (tokens_match_any(code, at, "*&")) return *word == '*' ? DECLARES_POINTER : DECLARES_OTHER_SCALAR;
        if (!is_in_name(*word) || string_is_among(word, KEYWORDS)) return declared;
        if (string_is_among(word, QUALIFIERS)) continue;
        bool is_narrow = declared != DECLARES_OTHER_SCALAR && string_is_among(word, NARROW_WORDS);
        declared = is_narrow ? DECLARES_NARROW : DECLARES_OTHER_SCALAR;
    }
}

static void add_names(Arena *arena, SourceSite *site, const Tokens *code, uint32_t first, uint32_t end)
{
    NameTable *declarations = NULL, *seen = NULL;
    for (uint32_t at = 1; at < end; at++) {
        const char *name = tokens_text(code, at);
        if (tokens_match_name(code, at) && tokens_match_name(code, at - 1) &&
            strchr("=,;){", *tokens_text(code, at + 1)) && declared_at(code, at) != DECLARES_NOTHING)
            *names_slot(arena, &declarations, name, strlen(name)) = at;
    }
    for (uint32_t at = first; at < end; at++) {
        const char *name = tokens_text(code, at);
        uint32_t declared = names_find(declarations, name, strlen(name));
        if (declared == NO_INDEX || !names_add(arena, &seen, name)) continue;
        Declared type = declared_at(code, declared);
        if (type == DECLARES_NARROW)
            STRINGS_ADD(arena, site->narrow_names, name);
        else if (type != DECLARES_POINTER)
            STRINGS_ADD(arena, site->wide_names, name);
    }
}

// `all` holds the function's statements without their widths, so that a place keeps its number when another gains or
// loses a cast. Those to count start at `own`.
static void count_copies(SourceSite *site, StringList all, uint32_t own, uint32_t count)
{
    for (uint32_t start = 0; start + count <= all.count; start++) {
        uint32_t equal = 0;
        while (equal < count && string_equals(all.items[start + equal], all.items[own + equal])) equal++;
        if (equal < count) continue;
        site->copies++;
        site->copy += start <= own;
    }
}

SourceSite site_at(Arena *arena, const SourceFile *file, uint32_t line)
{
    Span text = source_line_code(file, line);
    if (text.start >= text.end) return (SourceSite){0};
    SourceFunction function = function_around(arena, file, line);
    if (function.span.end <= text.start || function.span.end - function.span.start > LONGEST_FUNCTION_BYTES)
        function.span = source_statement(file, line, 0);
    SourceSite site = {.function = function.name};
    Tokens code = tokens_read_verbatim(arena, file->code, function.span);
    StringList all = {0};
    uint32_t own = 0, own_count = 0, first_token = 0, end_token = 0;
    bool follows_head = false;
    for (uint32_t at = 0, end; *tokens_text(&code, at); at = end) {
        end = statement_end(file, &code, at);
        const char *word = tokens_text(&code, at);
        if (code.list.items[at].start < function.body || strchr("{}#;", *word) ||
            string_is_among(word, KEYWORDS_WITHOUT_HEAD))
            continue;
        STRINGS_ADD(arena, all, without_widths(arena, &code, at, end));
        if (code.list.items[at].start >= text.end || code.list.items[end - 1].end <= text.start) continue;
        if (!site.statements.count) first_token = at;
        // Leading heads are not counted, so that a statement has one number whether or not it is on its `if`'s line.
        if (!site.statements.count || follows_head) own = all.count - 1;
        own_count = all.count - own;
        follows_head = own_count == 1 && string_is_among(word, KEYWORDS_WITH_HEAD);
        STRINGS_ADD(arena, site.statements, joined_tokens(arena, &code, at, end));
        end_token = end;
    }
    if (site.statements.count) count_copies(&site, all, own, own_count);
    if (!file->is_python) add_names(arena, &site, &code, first_token, end_token);
    return site;
}
