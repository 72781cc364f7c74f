#include "driver/folded.h"

#include "front/load/triton_ranges.h"

// The comma or bracket that ends an item of a list.
static Lexeme item_end(Lexeme at)
{
    for (int depth = 0; at.length && (depth || !lexeme_is_any(at, ",)]}")); at = lexeme_next(at))
        depth += lexeme_nesting(at);
    return at;
}

// Whether a mention that is not inside brackets may give the name another value, as `BLOCK //= 2` and `A, B = B, A` do.
static bool may_be_assigned(const SourceFile *file, Span body, const char *name)
{
    int depth = 0;
    for (Lexeme at = source_first_lexeme(file, body); at.length; at = lexeme_next(at)) {
        if ((depth += lexeme_nesting(at)) || !lexeme_is(at, name)) continue;
        const char *equals = at.text + strcspn(at.text, "=(\n");
        if ((*equals == '=' && equals[1] != '=') || lexeme_is(lexeme_next_joined(at), "in")) return true;
    }
    return false;
}

// From a line whose only range is `tl.arange(0, NAME)`.
static uint32_t value_from_range(Arena *arena, const char *ir, const SourceFile *file, Span body, const char *name)
{
    if (may_be_assigned(file, body, name)) return 0;
    const char *call = arena_format(arena, "arange(0,%s)", name);
    for (uint32_t line = source_line_at(file, body.start); line <= source_line_at(file, body.end - 1); line++) {
        const char *code = source_squeezed(arena, file, source_line(file, line));
        const char *range = strstr(strings_join(arena, string_split(arena, code, " "), ""), "arange(");
        uint32_t end = range && string_after(range, call) && !strstr(range + 1, "arange(")
                           ? triton_range_end(arena, ir, file->path, line)
                           : 0;
        if (end) return end;
    }
    return 0;
}

static bool has_parameter(Signature signature, const char *name)
{
    for (uint32_t i = 0; i < signature.parameter_count; i++)
        if (signature.parameters[i].name && string_equals(signature.parameters[i].name, name)) return true;
    return false;
}

FoldedParameters folded_parameters(Arena *arena, const char *ir, const SourceFile *file, Span function,
                                   Signature signature)
{
    FoldedParameters absent = {0}, folded = {0};
    Lexeme at = source_first_lexeme(file, function);
    while (at.length && !lexeme_is(at, "def")) at = lexeme_next(at);
    while (at.length && !lexeme_is(at, "(")) at = lexeme_next(at);
    uint32_t unnamed = 0;
    for (uint32_t i = 0; i < signature.parameter_count; i++) unnamed += !signature.parameters[i].is_scratch;
    for (; lexeme_is_any(at, "(,"); at = item_end(at)) {
        at = lexeme_next_joined(at);
        const char *name = lexeme_is_word(at) ? arena_text(arena, at.text, at.length) : "";
        bool is_annotated = lexeme_is(lexeme_next_joined(at), ":");
        if (has_parameter(signature, name))
            unnamed--;
        else if (*name)
            LIST_PUSH(arena, absent, (FoldedParameter){name, .is_specialised = !is_annotated});
    }
    for (uint32_t i = 0; i < absent.count; i++) {
        FoldedParameter parameter = absent.items[i];
        // Older versions name no parameter in the IR, so any of these may be an argument still.
        if (parameter.is_specialised && (unnamed || !signature.parameter_count)) continue;
        Span body = {(uint32_t)(at.text + at.length - file->code), function.end};
        parameter.value = value_from_range(arena, ir, file, body, parameter.name);
        parameter.is_specialised &= !parameter.value;
        if (parameter.is_specialised) parameter.value = 1;
        LIST_PUSH(arena, folded, parameter);
    }
    return folded;
}
