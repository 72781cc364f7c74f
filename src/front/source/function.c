#include "front/source/function.h"

const char *const KEYWORDS_WITH_HEAD[] = {"if", "for", "while", "switch", NULL};
const char *const KEYWORDS_WITHOUT_HEAD[] = {"else", "do", "try", NULL};

static const char *const CLASS_KEYS[] = {"struct", "class", "union", NULL};
// After one of these a brace opens a value, as in `f(x) = Pair{`.
static const char *const INITIALISERS[] = {"=", "<<=", ">>=", NULL};

// NO_INDEX outside all braces. It walks backwards over the blanked code, so that the file need not be lexed.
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
    while (tokens_match(head, first, "#")) first = tokens_after_directive(head, file, first);
    if (string_is_among(tokens_text(head, first), KEYWORDS_WITH_HEAD) ||
        string_is_among(tokens_text(head, first), KEYWORDS_WITHOUT_HEAD))
        return NULL;
    const char *class_name = NULL;
    for (uint32_t at = first; *tokens_text(head, at);) {
        if (tokens_match(head, at, "#")) {
            at = tokens_after_directive(head, file, at);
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

static SourceFunction python_function(Arena *arena, const SourceFile *file, uint32_t line)
{
    for (; line; line--) {
        uint32_t start = source_line_code(file, line).start;
        const char *name = string_after(file->code + start, "def ");
        if (name)
            return (SourceFunction){arena_text(arena, name, strcspn(name, "( \n")), source_function(file, line),
                                    .def = start};
    }
    return (SourceFunction){0};
}

SourceFunction function_around(Arena *arena, const SourceFile *file, uint32_t line)
{
    if (file->is_python) return python_function(arena, file, line);
    Span text = source_line_code(file, line);
    uint32_t inside = text.end; // even of a function that opens and closes on this line
    while (inside > text.start && strchr("{}; \t", file->code[inside - 1])) inside--;
    return cpp_function(arena, file, inside);
}
