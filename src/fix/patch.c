// Edits keep every line, so the old and the new text pair up line by line, and no search for differences is needed.
#include "fix/fix.h"

enum { CONTEXT_LINES = 3 };

typedef LIST(Bytes) LineList;

static LineList split_lines(Arena *arena, Bytes text)
{
    LineList lines = {0};
    for (const char *at = text.data, *end = at + text.length, *next; at < end; at = next) {
        next = memchr(at, '\n', (size_t)(end - at));
        next = next ? next + 1 : end;
        LIST_PUSH(arena, lines, (Bytes){at, (size_t)(next - at)});
    }
    return lines;
}

// As git writes it: in C's quotes if it has to be, and with a tab after it if it has a space.
static void write_name(FILE *stream, const char *mark, const char *side, const char *path)
{
    bool is_quoted = false;
    for (const char *c = path; *c; c++) is_quoted |= (unsigned char)*c < ' ' || *c == '"' || *c == '\\';
    (void)fprintf(stream, "%s %s%s", mark, is_quoted ? "\"" : "", side);
    for (const char *c = path + (*path == '/'); *c; c++)
        (void)fprintf(stream, (unsigned char)*c < ' ' ? "\\%03o" : *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
    (void)fputs(is_quoted ? "\"\n" : strchr(path, ' ') ? "\t\n" : "\n", stream);
}

static void write_lines(FILE *stream, char mark, LineList lines, uint32_t first, uint32_t end)
{
    for (const Bytes *line = lines.items + first; line < lines.items + end; line++) {
        (void)fputc(mark, stream);
        (void)fwrite(line->data, 1, line->length, stream);
        if (line->data[line->length - 1] != '\n') (void)fputs("\n\\ No newline at end of file\n", stream);
    }
}

static bool differs(LineList old, LineList new, uint32_t line)
{
    Bytes a = old.items[line], b = new.items[line];
    return a.length != b.length || memcmp(a.data, b.data, a.length) != 0;
}

// Starts at a line that differs, and returns the line after the hunk.
static uint32_t write_hunk(FILE *stream, LineList old, LineList new, uint32_t changed)
{
    uint32_t first = changed > CONTEXT_LINES ? changed - CONTEXT_LINES : 0;
    for (uint32_t line = changed; line < old.count && line <= changed + 2 * CONTEXT_LINES + 1; line++)
        if (differs(old, new, line)) changed = line;
    uint32_t end = changed + CONTEXT_LINES < old.count ? changed + CONTEXT_LINES + 1 : old.count;
    (void)fprintf(stream, "@@ -%u,%u +%u,%u @@\n", first + 1, end - first, first + 1, end - first);
    for (uint32_t line = first, next; line < end; line = next) {
        bool is_changed = differs(old, new, line);
        for (next = line; next < end && differs(old, new, next) == is_changed;) next++;
        write_lines(stream, is_changed ? '-' : ' ', old, line, next);
        if (is_changed) write_lines(stream, '+', new, line, next);
    }
    return end;
}

void fix_write_patch(Arena *arena, FILE *stream, const ProjectFiles *project, TextEditList edits)
{
    for (uint32_t i = 0; i < project->files.count; i++) {
        if (!edits_touch_file(edits, i)) continue;
        const ProjectFile *file = &project->files.items[i];
        LineList old = split_lines(arena, file->bytes),
                 new = split_lines(arena, project_file_edited(arena, project, i, edits));
        write_name(stream, "---", "a/", file->source.path);
        write_name(stream, "+++", "b/", file->source.path);
        for (uint32_t line = 0; line < old.count;)
            line = differs(old, new, line) ? write_hunk(stream, old, new, line) : line + 1;
    }
}
