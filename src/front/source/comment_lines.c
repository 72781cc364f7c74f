#include "front/source/comment_lines.h"

#include <ctype.h>
#include <string.h>

static Span without_space(const SourceFile *file, Span span)
{
    while (span.start < span.end && isspace((unsigned char)file->text[span.start])) span.start++;
    while (span.start < span.end && isspace((unsigned char)file->text[span.end - 1])) span.end--;
    return span;
}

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

// Only one more slash is a style. With two, a comment has been commented out in its turn.
static Span without_opener(const SourceFile *file, Span span, bool is_block)
{
    if (file->is_python) return without_mark(file, span, "#:");
    span = is_block ? without_mark(file, without_stars(file, span), "!") : without_mark(file, span, "/!");
    return without_mark(file, span, "<");
}

static void add_line(Arena *arena, const SourceFile *file, Span span, bool opens_comment, CommentLineList *lines)
{
    CommentLine added = {.line = source_line_at(file, span.start), .opens_comment = opens_comment};
    added.span = without_space(file, span);
    added.text = arena_text(arena, file->text + added.span.start, added.span.end - added.span.start);
    added.column = added.span.start - source_line(file, added.line).start;
    const CommentLine *last = lines->count ? &lines->items[lines->count - 1] : NULL;
    added.follows_directly = last && added.line == last->line + 1;
    for (uint32_t at = last ? last->span.end : 0; added.follows_directly && at < span.start; at++)
        added.follows_directly = isspace((unsigned char)file->code[at]);
    LIST_PUSH(arena, *lines, added);
}

CommentLineList comment_lines_find(Arena *arena, const SourceFile *file)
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
                span = without_stars(file, without_space(file, span));
            add_line(arena, file, span, start == comment.start, &lines);
        }
    }
    return lines;
}
