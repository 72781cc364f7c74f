#include "report/site.h"

#include <ctype.h>

#include "base/names.h"
#include "report/statement.h"

// Each finding reads its function anew, so in a longer one, which is generated, it reads only its own statement.
enum { LONGEST_FUNCTION_BYTES = 256 << 10 };

static const char *const WITH_HEAD[] = {"if", "for", "while", "switch", NULL};
static const char *const WITHOUT_HEAD[] = {"else", "do", "try", NULL};
static const char *const CLASS_KEYS[] = {"struct", "class", "union", NULL};

typedef struct {
    const char *name;
    Span span;     // from its head to its end
    uint32_t body; // where that opens, in C++
} Function;

static bool is_name(const char *token)
{
    return isalpha((unsigned char)*token) || *token == '_' || (*token & 0x80);
}

static Span token_span(const Statement *code, uint32_t token)
{
    return code->tokens.items[token].span;
}

// The token after a preprocessor's line that starts at this one, or else this one.
static uint32_t skip_directive(const Statement *code, uint32_t token)
{
    if (!token_is(code, token, "#")) return token;
    uint32_t line = source_line_at(code->file, token_span(code, token).start);
    Span text = source_line_code(code->file, line);
    while (text.start < text.end && code->file->code[text.end - 1] == '\\') text = source_line_code(code->file, ++line);
    while (*token_text(code, token) && source_line_at(code->file, token_span(code, token).start) <= line) token++;
    return token;
}

// NO_INDEX outside all braces.
static uint32_t enclosing_brace(const SourceFile *file, uint32_t at)
{
    for (uint32_t closed = 0; at-- > 0;) {
        closed += file->code[at] == '}';
        if (file->code[at] == '{' && closed-- == 0) return at;
    }
    return NO_INDEX;
}

static uint32_t block_end(const SourceFile *file, uint32_t at)
{
    for (uint32_t open = 0; at < file->length; at++) {
        open += file->code[at] == '{';
        if (file->code[at] == '}' && --open == 0) return at + 1;
    }
    return at;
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
static const char *name_before(const Statement *head, uint32_t first, uint32_t token)
{
    for (uint32_t at = first; at < token; at++)
        if (token_is(head, at, "operator")) return "operator";
    if (*token_text(head, token - 1) == '>')
        while (token > first && !token_is(head, token, "<")) token--;
    // With no type before it, it is a macro that stands for a loop's head.
    return token > first + 1 && is_name(token_text(head, token - 1)) ? token_text(head, token - 1) : NULL;
}

// The name of the function or class that a block's head declares, or NULL for any other block.
static const char *declared_name(const Statement *head, bool *is_function)
{
    uint32_t first = 0, parameters = NO_INDEX;
    while (token_is(head, first, "#")) first = skip_directive(head, first);
    if (string_is_among(token_text(head, first), WITH_HEAD) || string_is_among(token_text(head, first), WITHOUT_HEAD))
        return NULL;
    const char *class_name = NULL;
    for (uint32_t at = first; *token_text(head, at);) {
        if (token_is(head, at, "#")) {
            at = skip_directive(head, at);
            continue;
        }
        if (string_is_among(token_text(head, at), CLASS_KEYS)) class_name = token_text(head, at + 1);
        if (token_is(head, at, "=")) parameters = NO_INDEX;
        if (token_is(head, at, "(")) {
            uint32_t end = head->tokens.items[at].partner;
            if (!token_is(head, end, ")")) return NULL; // the block is an argument
            parameters = at;
            at = end;
        }
        at++;
    }
    *is_function = parameters != NO_INDEX;
    return *is_function ? name_before(head, first, parameters) : class_name;
}

static Function cpp_function(Arena *arena, const SourceFile *file, uint32_t at)
{
    Function function = {0};
    while ((at = enclosing_brace(file, at)) != NO_INDEX) {
        Statement head = statement_parse(arena, file, head_of_block(file, at));
        bool is_function = false;
        const char *name = declared_name(&head, &is_function);
        if (name && function.name)
            function.name = arena_format(arena, "%s::%s", name, function.name);
        else if (name && is_function)
            function = (Function){name, {head.span.start, block_end(file, at)}, at};
    }
    return function;
}

static Function python_function(Arena *arena, const SourceFile *file, uint32_t line)
{
    for (; line; line--) {
        const char *name = string_after(file->code + source_line_code(file, line).start, "def ");
        if (name) return (Function){arena_text(arena, name, strcspn(name, "( \n")), source_function(file, line), 0};
    }
    return (Function){0};
}

static uint32_t python_statement_end(const Statement *code, uint32_t at)
{
    for (;; at++) {
        if (code->tokens.items[at].partner > at) at = code->tokens.items[at].partner;
        if (!*token_text(code, at + 1)) return at + 1;
        uint32_t end = token_span(code, at).end;
        if (!token_is(code, at, "\\") && memchr(code->file->code + end, '\n', token_span(code, at + 1).start - end))
            return at + 1;
    }
}

// Every brace parts statements, so that putting a body in braces changes none.
static uint32_t statement_end(const Statement *code, uint32_t first)
{
    static const char *const ENDS[] = {"{", "}", "#", "", NULL};
    if (code->file->is_python) return python_statement_end(code, first);
    const char *word = token_text(code, first);
    if (*word == '#') return skip_directive(code, first);
    if (*word == '{' || *word == '}' || string_is_among(word, WITHOUT_HEAD)) return first + 1;
    uint32_t at = first + 1 + token_is(code, first + 1, "constexpr");
    if (string_is_among(word, WITH_HEAD) && token_is(code, at, "(")) return code->tokens.items[at].partner + 1;
    for (at = first; !token_is(code, at, ";"); at++)
        if (string_is_among(token_text(code, at), ENDS)) return at;
    return at + 1;
}

// Formatters of Python add a comma before a closing bracket.
static const char *joined_tokens(Arena *arena, const Statement *code, uint32_t first, uint32_t end)
{
    StringList words = {0};
    for (uint32_t at = first; at < end; at++)
        if (!token_is(code, at, "\\") && !(token_is(code, at, ",") && strchr(")]", *token_text(code, at + 1))))
            STRINGS_ADD(arena, words, token_text(code, at));
    return strings_join(arena, words, "");
}

static bool is_integer_word(const char *word)
{
    static const char *const WORDS[] = {"int",  "uint",  "unsigned", "signed", "short", "long",
                                        "auto", "const", "std",      "::",     NULL};
    return string_is_among(word, WORDS) || string_ends_with(word, "_t");
}

// The token after a cast, or another way to give a width, that starts at this one; or else this one.
static uint32_t skip_width(const Statement *code, uint32_t at, uint32_t end)
{
    const char *word = token_text(code, at);
    uint32_t after = at + 1;
    if (token_is(code, at, "static_cast")) {
        while (after < end && !token_is(code, after, "(")) after++;
        return after;
    }
    if (*word == '.' && token_is(code, after, "to") && token_is(code, after + 1, "("))
        return code->tokens.items[after + 1].partner + 1;
    if (*word == '1' && word[1] && !word[1 + strspn(word + 1, "uUlL")] && token_is(code, after, "*")) return after + 1;
    if (*word != '(') return is_integer_word(word) ? after : at;
    while (is_name(token_text(code, after)) || token_is(code, after, "::")) after++;
    const char *operand = token_text(code, after + 1);
    bool is_cast = token_is(code, after, ")") && after + 1 < end &&
                   (is_name(operand) || isdigit((unsigned char)*operand) || *operand == '(');
    return is_cast ? after + 1 : at;
}

// What a statement has in common with its repaired form: all but its casts, types, parentheses and numbers' suffixes.
static const char *without_widths(Arena *arena, const Statement *code, uint32_t at, uint32_t end)
{
    StringList words = {0};
    for (uint32_t next; at < end; at = next) {
        if ((next = skip_width(code, at, end)) > at) continue;
        const char *word = token_text(code, next++);
        if (isdigit((unsigned char)*word)) word = arena_text(arena, word, strcspn(word, "uUlL"));
        if (!strchr("(),\\", *word)) STRINGS_ADD(arena, words, word);
    }
    return strings_join(arena, words, "");
}

static void add_names(Arena *arena, SourceSite *site, const Statement *code, uint32_t first, uint32_t end)
{
    NameTable *declarations = NULL, *seen = NULL;
    for (uint32_t at = 1; at < end; at++) {
        const char *name = token_text(code, at);
        if (is_name(name) && is_name(token_text(code, at - 1)) && strchr("=,;){", *token_text(code, at + 1)) &&
            breadth_before(code, at) != BREADTH_ABSENT)
            *names_slot(arena, &declarations, name, strlen(name)) = at;
    }
    for (uint32_t at = first; at < end; at++) {
        const char *name = token_text(code, at);
        uint32_t declared = names_find(declarations, name, strlen(name));
        if (declared == NO_INDEX || !names_add(arena, &seen, name)) continue;
        Breadth breadth = breadth_before(code, declared);
        if (breadth == BREADTH_NARROW)
            STRINGS_ADD(arena, site->narrow_names, name);
        else if (breadth != BREADTH_POINTER)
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

// The function that holds a line, and the code to read for that line.
static Function function_around(Arena *arena, const SourceFile *file, uint32_t line)
{
    Span text = source_line_code(file, line);
    uint32_t inside = text.end; // even of a function that opens and closes on this line
    while (inside > text.start && strchr("{}; \t", file->code[inside - 1])) inside--;
    Function function = file->is_python ? python_function(arena, file, line) : cpp_function(arena, file, inside);
    if (function.span.end <= text.start || function.span.end - function.span.start > LONGEST_FUNCTION_BYTES)
        function.span = source_statement(file, line, 0);
    return function;
}

SourceSite site_at(Arena *arena, const SourceFile *file, uint32_t line)
{
    Span text = source_line_code(file, line);
    if (text.start >= text.end) return (SourceSite){0};
    Function function = function_around(arena, file, line);
    SourceSite site = {.function = function.name};
    Statement code = statement_parse(arena, file, function.span);
    StringList all = {0};
    uint32_t own = 0, own_count = 0, first_token = 0, end_token = 0;
    bool follows_head = false;
    for (uint32_t at = 0, end; *token_text(&code, at); at = end) {
        end = statement_end(&code, at);
        const char *word = token_text(&code, at);
        if (token_span(&code, at).start < function.body || strchr("{}#;", *word) || string_is_among(word, WITHOUT_HEAD))
            continue;
        STRINGS_ADD(arena, all, without_widths(arena, &code, at, end));
        if (token_span(&code, at).start >= text.end || token_span(&code, end - 1).end <= text.start) continue;
        if (!site.statements.count) first_token = at;
        // Leading heads are not counted, so that a statement has one number whether or not it is on its `if`'s line.
        if (!site.statements.count || follows_head) own = all.count - 1;
        own_count = all.count - own;
        follows_head = own_count == 1 && string_is_among(word, WITH_HEAD);
        STRINGS_ADD(arena, site.statements, joined_tokens(arena, &code, at, end));
        end_token = end;
    }
    if (site.statements.count) count_copies(&site, all, own, own_count);
    if (!file->is_python) add_names(arena, &site, &code, first_token, end_token);
    return site;
}
