#include "front/source/comments.h"

enum { LONGEST_JOINED_BYTES = 1 << 14 };

// A line of a comment, without the marks of its style: `///`, `//!`, `/**`, or a star before each line.
typedef struct {
    Span span; // without space around it
    const char *text;
    uint32_t line, column;
    bool opens_comment;
    bool follows_directly; // it is on the line below the one before it, with no code between them
} CommentLine;

typedef LIST(CommentLine) CommentLineList;

static Span without_mark(const SourceFile *file, Span span, const char *marks)
{
    span.start += span.start < span.end && strchr(marks, file->text[span.start]);
    return span;
}

static Span without_stars(const SourceFile *file, Span span)
{
    while (span.start < span.end && file->text[span.start] == '*') span.start++;
    return span;
}

// `///` is a style of comment, but `////` is a comment that has been commented out.
static Span without_opener(const SourceFile *file, Span span, bool is_block)
{
    if (file->is_python) return without_mark(file, span, "#:");
    span = is_block ? without_mark(file, without_stars(file, span), "!") : without_mark(file, span, "/!");
    return without_mark(file, span, "<");
}

static void add_line(Arena *arena, const SourceFile *file, Span span, bool opens_comment, CommentLineList *lines)
{
    CommentLine added = {.line = source_line_at(file, span.start), .opens_comment = opens_comment};
    added.span = span_trimmed(file->text, span);
    added.text = arena_text(arena, file->text + added.span.start, added.span.end - added.span.start);
    added.column = added.span.start - source_line(file, added.line).start;
    const CommentLine *last = lines->count ? &lines->items[lines->count - 1] : NULL;
    added.follows_directly = last && added.line == last->line + 1;
    for (uint32_t at = last ? last->span.end : 0; added.follows_directly && at < span.start; at++)
        added.follows_directly = isspace((unsigned char)file->code[at]);
    LIST_PUSH(arena, *lines, added);
}

static CommentLineList find_comment_lines(Arena *arena, const SourceFile *file)
{
    CommentLineList lines = {0};
    for (uint32_t i = 0; i < file->comments.count; i++) {
        Span comment = file->comments.items[i];
        bool is_block = file->text[comment.start - 1] == '*';
        // As in `**/`.
        while (is_block && comment.end > comment.start && file->text[comment.end - 1] == '*') comment.end--;
        for (uint32_t start = comment.start, end; start <= comment.end; start = end + 1) {
            const char *found = memchr(file->text + start, '\n', comment.end - start);
            Span span = {start, end = found ? (uint32_t)(found - file->text) : comment.end};
            if (start == comment.start)
                span = without_opener(file, span, is_block);
            else if (is_block)
                span = without_stars(file, span_trimmed(file->text, span));
            add_line(arena, file, span, start == comment.start, &lines);
        }
    }
    return lines;
}

static const char *read_ignore(Arena *arena, const char *rest, RuleNameTest *is_rule, Comment *comment)
{
    const char *close = strchr(rest, ']');
    if (close) comment->rules = string_split(arena, arena_text(arena, rest, (size_t)(close - rest)), ", \t");
    if (!comment->rules.count) return "name the rule, as in `cuwidth: ignore[index-overflow] REASON`";
    for (uint32_t i = 0; i < comment->rules.count; i++)
        if (!is_rule(comment->rules.items[i]))
            return arena_format(arena, "there is no rule `%s`; `cuwidth explain` lists them", comment->rules.items[i]);
    comment->text = close + 1 + strspn(close + 1, " \t:-");
    return *comment->text ? NULL : "give a reason after the `]`";
}

// Returns what is wrong with it, or NULL.
static const char *read_directive(Arena *arena, const char *text, RuleNameTest *is_rule, Comment *comment)
{
    const char *rest = string_after(text, "ignore[");
    if (rest) return read_ignore(arena, rest, is_rule, comment);
    rest = string_after(text, "assume");
    if (!rest || (*rest != ' ' && *rest != '\t' && *rest != '('))
        return "expected `cuwidth: ignore[RULE] REASON` or `cuwidth: assume EXPRESSION`";
    comment->is_assumption = true;
    comment->text = skip_blanks(rest);
    return NULL;
}

// Prose has two words in a row. Inside parentheses they do not count, because of casts such as `(unsigned long)`.
static bool is_prose(const char *text)
{
    int depth = 0;
    for (const char *at = text; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth <= 0 && isalpha((unsigned char)*at) && at[1] == ' ' && isalpha((unsigned char)*skip_blanks(at + 1)))
            return true;
    }
    return false;
}

static bool has_word(const char *text)
{
    while (*text && !isalnum((unsigned char)*text)) text++;
    return *text;
}

// Whether the next line of comment goes on with an assumption, as "&& n > 0" does. Dropping such a line would change
// what is assumed, so any that may be code is taken. "- the rows are short" and "------" are not.
static bool continues_expression(const char *so_far, const char *next)
{
    int depth = 0;
    for (const char *at = so_far; *at; at++) depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
    bool is_unfinished = string_equals(so_far, "assume") || strchr("&|<>=!+-*/%?:^,\\", so_far[strlen(so_far) - 1]);
    if (depth > 0 || is_unfinished || string_after(next, "&&") || string_after(next, "||")) return true;
    return (strchr("&|<>=+-*/%?:^0123456789", *next) || string_after(next, "!=")) && has_word(next) && !is_prose(next);
}

// `text` is what follows "cuwidth:" on the first of the lines. Moves `last` to the last line that belongs to it.
// Returns NULL if there are too many.
static const char *join_lines(Arena *arena, const char *text, const CommentLine **last, const CommentLine *end)
{
    uint32_t column = (*last)->column;
    for (const CommentLine *next = *last + 1; *text && next < end; *last = next++) {
        if (!next->follows_directly || !*next->text || string_after(next->text, "cuwidth:")) break;
        bool continues = string_after(text, "assume")
                             ? continues_expression(text, next->text)
                             : next->column > column || !strchr(text, ']') || !has_word(strchr(text, ']'));
        if (!continues) break;
        if (strlen(text) > LONGEST_JOINED_BYTES) return NULL;
        size_t length = strlen(text) - string_ends_with(text, "\\");
        while (length && text[length - 1] == ' ') length--;
        text = arena_format(arena, "%.*s %s", (int)length, text, next->text);
    }
    return text;
}

// Sets the lines of the code that the comment is about, and returns the code on the first of them.
static Span find_subject(Comment *comment)
{
    const SourceFile *file = comment->file;
    uint32_t line = comment->line;
    Span code = source_line_code(file, line);
    // Pragmas and other directives are not what a comment above them is about.
    while (line < file->line_starts.count && (code.start == code.end || file->code[code.start] == '#'))
        code = source_line_code(file, ++line);
    Span first = code;
    comment->first_line = comment->last_line = line;
    if (code.start < code.end)
        comment->last_line = source_line_at(file, source_statement(file, line, UINT16_MAX).end - 1);
    // A decorator stands between a comment and its function.
    while (file->is_python && file->code[code.start] == '@' && comment->last_line < file->line_starts.count)
        code = source_line_code(file, ++comment->last_line);
    return first;
}

static bool starts_function(const SourceFile *file, uint32_t line, Span code)
{
    const char *text = file->code + code.start;
    if (file->is_python) return *text == '@' || string_after(text, "def ");
    Lexeme first = source_first_lexeme(file, (Span){code.start, file->length}), end = lexeme_head_end(first);
    for (Lexeme at = first; at.text < end.text; at = lexeme_next(at))
        if (lexeme_is(at, "__global__") || lexeme_is(at, "__device__")) return true;
    bool is_at_margin = code.start == source_line(file, line).start;
    return lexeme_is(first, "template") || (is_at_margin && lexeme_is(end, "{") && end.text > first.text);
}

static bool reads_like_a_function(const char *text)
{
    const char *mark = string_after(text, "def ") ? text : strstr(text, "__global__");
    return (mark && (strchr(mark, '(') || strstr(mark, "void") || !is_prose(text))) || string_equals(text, "}") ||
           string_ends_with(text, ") {") || string_ends_with(text, "){") || string_ends_with(text, "; }");
}

static bool reads_like_a_statement(const SourceFile *file, const char *text)
{
    if (file->is_python) return strpbrk(text, "=(") && !is_prose(text) && is_in_ascii_name(*text);
    return string_ends_with(text, ";") && strpbrk(text, "=([");
}

// Whether the code that the comment was written for is gone, so that it must not apply to the code that now follows.
// The signs are commented-out code below it, or the gap of a removed function: more than one blank line, or a blank
// line and then other comments. `next` is the first line of comment after it.
static bool is_left_over(const Comment *comment, Span code, const CommentLine *next, const CommentLine *end)
{
    const SourceFile *file = comment->file;
    if (comment->first_line == comment->line || code.start == code.end) return false;
    bool is_above_function = starts_function(file, comment->first_line, code);
    for (const CommentLine *below = next; below < end && below->line < comment->first_line; below++) {
        if (string_after(below->text, "cuwidth:")) continue;
        if (is_above_function ? reads_like_a_function(below->text)
                              : !comment->is_assumption && reads_like_a_statement(file, below->text))
            return true;
    }
    if (!is_above_function) return false;
    bool has_gap = false;
    for (uint32_t line = next[-1].line + 1; line < comment->first_line; line++) {
        bool is_comment = next < end && next->line == line;
        while (next < end && next->line == line) next++;
        Span directive = source_line_code(file, line);
        if (directive.start < directive.end) continue;
        if (has_gap) return true;
        has_gap = !is_comment;
    }
    // In Python, one that is indented further ends the function above.
    Span own = source_line(file, comment->line);
    return file->is_python &&
           strspn(file->text + own.start, " \t") > code.start - source_line(file, comment->first_line).start;
}

void comments_collect(Arena *arena, const SourceFile *file, RuleNameTest *is_rule, CommentList *comments)
{
    if (!bytes_contain((Bytes){file->text, file->length}, "cuwidth:")) return;
    CommentLineList lines = find_comment_lines(arena, file);
    if (!lines.count) return;
    for (const CommentLine *line = lines.items, *end = line + lines.count; line < end; line++) {
        const char *text = string_after(line->text, "cuwidth:");
        if (!text) continue;
        text = skip_blanks(text);
        // Further down in a comment, a sentence may happen to start so.
        if (!line->opens_comment && !string_after(text, "assume") && !string_after(text, "ignore")) continue;
        Comment comment = {.file = file, .span = line->span, .line = line->line};
        text = join_lines(arena, text, &line, end);
        comment.problem =
            text ? read_directive(arena, text, is_rule, &comment) : "it goes on for over 16 KiB; is a `)` missing?";
        comment.span.end = line->span.end;
        Span code = find_subject(&comment);
        comment.is_left_over = is_left_over(&comment, code, line + 1, end);
        LIST_PUSH(arena, *comments, comment);
    }
}

bool comment_ignores(const Comment *comment, const char *rule, const SourceFile *file, uint32_t line)
{
    if (comment->problem || comment->file != file || line < comment->first_line || line > comment->last_line)
        return false;
    for (uint32_t i = 0; i < comment->rules.count; i++)
        if (string_equals(comment->rules.items[i], rule)) return true;
    return false;
}
