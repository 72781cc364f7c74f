#include "repro/slice.h"

#include <stdlib.h>

#include "repro/outermost.h"

// Who uses a name. A kernel's variable `sum` must not bring in the host's function `sum`, nor another kernel.
typedef enum { USER_DEVICE, USER_HOST, USER_LAUNCH } User;

typedef struct {
    Arena *arena;
    const SourceFile *file;
    DeclarationList all;
    bool *is_kept;
    NameTable *used; // the last User in that order
    bool has_grown;
} Slicer;

static void use_names(Slicer *slicer, const char *code, const char *limit, User user)
{
    for (Lexeme at = lexeme_first(code, limit), previous = {0}; at.length; previous = at, at = lexeme_next(at)) {
        if (at.kind != LEXEME_NAME) continue;
        // A member's name needs no declaration but its struct's.
        if (lexeme_is_any(previous, ".") || (previous.length && lexeme_is(previous, "->"))) continue;
        uint32_t *slot = names_slot(slicer->arena, &slicer->used, at.text, at.length);
        if (*slot == NO_INDEX || *slot < user) *slot = user;
    }
}

static bool is_wanted(const Slicer *slicer, const Declaration *declaration)
{
    if (declaration->kind > DECLARES_OPERATOR) return false;
    User least = declaration->kind == DECLARES_KERNEL ? USER_LAUNCH
                 : declaration->kind == DECLARES_HOST ? USER_HOST
                                                      : USER_DEVICE;
    FOR_EACH_POINTER (name, declaration->names) {
        uint32_t user = names_find(slicer->used, name, strlen(name));
        if (user != NO_INDEX && user >= least) return true;
    }
    return false;
}

static void keep(Slicer *slicer, uint32_t index)
{
    const Declaration *declaration = &slicer->all.items[index];
    const char *code = slicer->file->code;
    bool has_host_code = declaration->kind == DECLARES_TYPE || declaration->kind == DECLARES_HOST;
    use_names(slicer, code + declaration->span.start, code + declaration->span.end,
              has_host_code ? USER_HOST : USER_DEVICE);
    for (; index != NO_INDEX && !slicer->is_kept[index]; index = slicer->all.items[index].scope)
        slicer->is_kept[index] = slicer->has_grown = true;
}

// Whether the project has that namespace, and the slice has nothing of it.
static bool is_dropped_scope(const Slicer *slicer, const char *name)
{
    bool exists = false;
    for (uint32_t i = 0; i < slicer->all.count; i++)
        FOR_EACH_POINTER (own, slicer->all.items[i].names) {
            if (slicer->all.items[i].kind != DECLARES_SCOPE || !string_equals(own, name)) continue;
            if (slicer->is_kept[i]) return false;
            exists = true;
        }
    return exists;
}

static void keep_surroundings(Slicer *slicer)
{
    for (uint32_t i = 0; i < slicer->all.count; i++) {
        const Declaration *declaration = &slicer->all.items[i];
        if (declaration->scope != NO_INDEX && !slicer->is_kept[declaration->scope]) continue;
        if (declaration->kind == DECLARES_SCOPE_END) slicer->is_kept[i] = true;
        if (declaration->kind == DECLARES_USE && declaration->names.count &&
            !is_dropped_scope(slicer, declaration->names.items[0]))
            keep(slicer, i);
    }
}

static int compare_spans(const void *a, const void *b)
{
    uint32_t left = ((const Span *)a)->start, right = ((const Span *)b)->start;
    return (left > right) - (left < right);
}

// What an `#if` left out has become blank lines.
static void add_lines(Arena *arena, StringList *lines, const char *text)
{
    for (bool was_blank = false; *text;) {
        size_t length = strcspn(text, "\n"), kept = length;
        while (kept && isspace((unsigned char)text[kept - 1])) kept--;
        if (kept || !was_blank) STRINGS_ADD(arena, *lines, arena_text(arena, text, kept));
        was_blank = !kept;
        text += length + (text[length] != '\0');
    }
}

static const char *kept_text(const Slicer *slicer)
{
    Arena *arena = slicer->arena;
    LIST(Span) spans = {0};
    for (uint32_t i = 0; i < slicer->all.count; i++)
        if (slicer->is_kept[i]) LIST_PUSH(arena, spans, slicer->all.items[i].span);
    if (!spans.count) return NULL;
    qsort(spans.items, spans.count, sizeof(Span), compare_spans);
    StringList lines = {0};
    uint32_t end = 0;
    bool was_long = false;
    FOR_EACH (span, spans) {
        if (span->start < end) continue; // a macro that is defined inside a function
        const char *text = arena_text(arena, slicer->file->text + span->start, span->end - span->start);
        bool is_long = strchr(text, '\n');
        if (lines.count && (is_long || was_long)) STRINGS_ADD(arena, lines, "");
        add_lines(arena, &lines, text);
        was_long = is_long;
        end = span->end;
    }
    return strings_join(arena, lines, "\n");
}

// Forgets the names that look like those of variables, as `row` does in `int row = 0` and in `float *row)`.
static void forget_variables(Slicer *slicer, Span span)
{
    for (Lexeme at = source_first_lexeme(slicer->file, span), previous = {0}; at.length;
         previous = at, at = lexeme_next(at))
        if (islower((unsigned char)*at.text) && (previous.kind == LEXEME_NAME || lexeme_is_any(previous, "*&")) &&
            lexeme_is_any(lexeme_next(at), "=,);[>"))
            *names_slot(slicer->arena, &slicer->used, at.text, at.length) = NO_INDEX;
}

// The names that the slice uses and does not define.
static NameTable *foreign_names(Slicer *slicer)
{
    for (uint32_t i = 0; i < slicer->all.count; i++) {
        const Declaration *declaration = &slicer->all.items[i];
        if (!slicer->is_kept[i] || declaration->kind == DECLARES_OPERATOR || declaration->kind == DECLARES_USE)
            continue;
        forget_variables(slicer, declaration->span);
        FOR_EACH_POINTER (name, declaration->names)
            *names_slot(slicer->arena, &slicer->used, name, strlen(name)) = NO_INDEX;
    }
    return slicer->used;
}

SourceSlice slice_kernel(Arena *arena, const OwnText *text, const char *kernel)
{
    Slicer slicer = {arena, &text->file, .all = outermost_declarations(arena, &text->file), .has_grown = true};
    slicer.is_kept = ARENA_NEW(arena, bool, slicer.all.count);
    use_names(&slicer, kernel, kernel + strlen(kernel), USER_LAUNCH);
    while (slicer.has_grown) {
        slicer.has_grown = false;
        // Backwards, since a name is mostly declared before it is used.
        for (uint32_t i = slicer.all.count; i-- > 0;)
            if (!slicer.is_kept[i] && is_wanted(&slicer, &slicer.all.items[i])) keep(&slicer, i);
    }
    keep_surroundings(&slicer);
    uint32_t kernels = 0;
    for (uint32_t i = 0; i < slicer.all.count; i++)
        kernels += slicer.is_kept[i] && slicer.all.items[i].kind == DECLARES_KERNEL;
    const char *code = kept_text(&slicer);
    return (SourceSlice){code, own_text_includes_for(arena, text, foreign_names(&slicer)), kernels > 1};
}
