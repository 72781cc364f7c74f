// C++ and Python, as far as cuwidth reads them: comments, declarations, and the statements that it repairs.
#include "front/source/comments.h"
#include "front/source/declarations.h"
#include "fuzzer.h"
#include "report/fix.h"
#include "report/parameters.h"

static void read_line(const SourceFile *file, uint32_t line, const PtxFunction *kernel)
{
    Arena arena = {0};
    source_squeezed(&arena, file, source_function(file, line));
    signature_from_source(&arena, file, line, "faulty", kernel, (Signature){0});
    Span span = source_statement(file, line, 0);
    Finding finding = {.culprit = (Culprit)(line % (CULPRIT_ARGUMENT + 1))};
    TextEditList edits = fix_suggest(&arena, &finding, DIALECT_PLAIN, file, span).edits;
    for (uint32_t i = 0, done = 0; i < edits.count; done = edits.items[i++].extent.end) {
        Extent edited = edits.items[i].extent;
        require(done <= edited.start && edited.start <= edited.end && edited.end <= file->length,
                "edits lie inside the file, in order");
    }
    arena_release(&arena);
}

static bool is_rule_name(const char *name)
{
    return string_equals(name, "index-overflow");
}

void fuzz(Arena *arena, Bytes input)
{
    PtxModule module = sample_module(arena);
    for (int is_python = 0; is_python < 2; is_python++) {
        SourceFile file = source_parse(arena, is_python ? "in.py" : "in.cu", input.data, (uint32_t)input.length);
        CommentList comments = {0};
        comments_collect(arena, &file, is_rule_name, &comments);
        for (uint32_t line = 1; line <= file.line_starts.count; line++) read_line(&file, line, module.functions.items);
    }
    NameTable *differing = NULL;
    declarations_compare(arena, input.data, input.data + input.length / 2, NULL, &differing);
}
