// Baselines store what this file computes, so a change to its results makes accepted findings new again.
#include "front/source/site.h"

#include "front/source/tokens.h"

// Each finding reads its function anew, so in a longer one, which is generated, it reads only its own statement.
enum { LONGEST_FUNCTION_BYTES = 256 << 10 };

// These start a block that is no function: `if (...) {`, and `else {`.
static const char *const KEYWORDS_WITH_HEAD[] = {"if", "for", "while", "switch", NULL};
static const char *const KEYWORDS_WITHOUT_HEAD[] = {"else", "do", "try", NULL};
static const char *const CLASS_KEYS[] = {"struct", "class", "union", NULL};
// After one of these a brace opens a value, as in `f(x) = Pair{`.
static const char *const INITIALISERS[] = {"=", "<<=", ">>=", NULL};
static const char *const KEYWORDS[] = {"return", "if", "elif", "else", "for", "while", "in", "and", "or", "not", NULL};
static const char *const QUALIFIERS[] = {"const", "volatile", "constexpr", "static", "register", "__shared__", NULL};
static const char *const NARROW_WORDS[] = {"int", "unsigned", "signed", "short", "int32_t", "uint32_t", "uint", NULL};

typedef enum { DECLARES_NOTHING, DECLARES_NARROW, DECLARES_OTHER_SCALAR, DECLARES_POINTER } Declared;

typedef struct {
    const char *name; // as in SourceSite; if it is NULL, the rest is 0
    Span span;        // from the comments or decorators above it to its end
    uint32_t body;    // in C++, the offset of its opening brace
} SourceFunction;

// The token after the directive that starts at this `#`.
static uint32_t after_directive(const SourceFile *file, const Tokens *tokens, uint32_t token)
{
    uint32_t line = source_line_at(file, tokens->list.items[token].start);
    Span text = source_line_code(file, line);
    while (text.start < text.end && file->code[text.end - 1] == '\\') text = source_line_code(file, ++line);
    while (*tokens_text(tokens, token) && source_line_at(file, tokens->list.items[token].start) <= line) token++;
    return token;
}

// NO_INDEX outside all braces. It walks backwards over the blanked code, so that the file need not be lexed.
static uint32_t enclosing_brace(const SourceFile *file, uint32_t at)
{
    for (uint32_t closed = 0; at-- > 0;) {
        closed += file->code[at] == '}';
        if (file->code[at] == '{' && closed-- == 0) return at;
    }
    return NO_INDEX;
}

static uint32_t block_end(const SourceFile *file, uint32_t brace)
{
    uint32_t open = 0;
    for (Lexeme at = source_first_lexeme(file, (Span){brace, file->length}); at.length; at = lexeme_next(at)) {
        open += lexeme_is(at, "{");
        if (lexeme_is(at, "}") && --open == 0) return (uint32_t)(at.text - file->code) + 1;
    }
    return file->length;
}

static Span head_of_block(const SourceFile *file, uint32_t brace)
{
    Span head = {brace, brace};
    for (uint32_t closed = 0; head.start; head.start--) {
        char c = file->code[head.start - 1];
        if (!closed && strchr(";{}", c)) break;
        if (c == ')') closed++;
        if (c == '(' && closed) closed--;
    }
    return head;
}

// The name before the `(` at a token: `load` in `load<4>(`, and `operator` for any operator. NULL for a lambda.
static const char *name_before(const Tokens *head, uint32_t first, uint32_t token)
{
    for (uint32_t at = first; at < token; at++)
        if (tokens_match(head, at, "operator")) return "operator";
    if (*tokens_text(head, token - 1) == '>')
        while (token > first && !tokens_match(head, token, "<")) token--;
    // With no type before it, it is a macro that stands for a loop's head.
    return token > first + 1 && tokens_match_name(head, token - 1) ? tokens_text(head, token - 1) : NULL;
}

// The name of the function or class that a block's head declares, or NULL for any other block.
static const char *declared_name(const SourceFile *file, const Tokens *head, bool *is_function)
{
    uint32_t first = 0, parameters = NO_INDEX;
    while (tokens_match(head, first, "#")) first = after_directive(file, head, first);
    if (string_is_among(tokens_text(head, first), KEYWORDS_WITH_HEAD) ||
        string_is_among(tokens_text(head, first), KEYWORDS_WITHOUT_HEAD))
        return NULL;
    const char *class_name = NULL;
    for (uint32_t at = first; *tokens_text(head, at);) {
        if (tokens_match(head, at, "#")) {
            at = after_directive(file, head, at);
            continue;
        }
        if (string_is_among(tokens_text(head, at), CLASS_KEYS)) class_name = tokens_text(head, at + 1);
        if (string_is_among(tokens_text(head, at), INITIALISERS)) parameters = NO_INDEX;
        if (tokens_match(head, at, "(")) {
            uint32_t end = head->list.items[at].partner;
            if (!tokens_match(head, end, ")")) return NULL; // the block is an argument
            parameters = at;
            at = end;
        }
        at++;
    }
    *is_function = parameters != NO_INDEX;
    return *is_function ? name_before(head, first, parameters) : class_name;
}

static SourceFunction cpp_function(Arena *arena, const SourceFile *file, uint32_t at)
{
    SourceFunction function = {0};
    while ((at = enclosing_brace(file, at)) != NO_INDEX) {
        Span span = head_of_block(file, at);
        Tokens head = tokens_read_verbatim(arena, file->code, span);
        bool is_function = false;
        const char *name = declared_name(file, &head, &is_function);
        if (name && function.name)
            function.name = arena_format(arena, "%s::%s", name, function.name);
        else if (name && is_function)
            function = (SourceFunction){name, {span.start, block_end(file, at)}, .body = at};
    }
    return function;
}

// A lambda counts as a part of the function that holds it.
static SourceFunction function_around(Arena *arena, const SourceFile *file, uint32_t line)
{
    if (file->is_python) {
        if (!(line = source_def_line(file, line))) return (SourceFunction){0};
        const char *name = file->code + source_line_code(file, line).start + strlen("def ");
        return (SourceFunction){arena_text(arena, name, strcspn(name, "( \n")), .span = source_function(file, line)};
    }
    Span text = source_line_code(file, line);
    uint32_t inside = text.end; // even of a function that opens and closes on this line
    while (inside > text.start && strchr("{}; \t", file->code[inside - 1])) inside--;
    return cpp_function(arena, file, inside);
}

// A brace ends a statement, so `if (a) b;` and `if (a) { b; }` have the same statements.
static uint32_t statement_end(const SourceFile *file, const Tokens *code, uint32_t first)
{
    static const char *const ENDS[] = {"{", "}", "#", "", NULL};
    if (file->is_python) return tokens_after_python_statement(code, file->code, first);
    const char *word = tokens_text(code, first);
    if (*word == '#') return after_directive(file, code, first);
    if (*word == '{' || *word == '}' || string_is_among(word, KEYWORDS_WITHOUT_HEAD)) return first + 1;
    uint32_t at = first + 1 + tokens_match(code, first + 1, "constexpr");
    if (string_is_among(word, KEYWORDS_WITH_HEAD) && tokens_match(code, at, "(")) return tokens_after(code, at);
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
        return tokens_after(code, after + 1);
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
