#include "driver/folded.h"

#include "front/load/declarations.h"
#include "front/load/triton_ranges.h"

static const char *name_at(Arena *arena, const char *text)
{
    return arena_text(arena, text, identifier_length(text));
}

static const char *after_space(const char *text)
{
    return text + strspn(text, " \t\r\n\\");
}

// The comma or bracket that ends an item of a list.
static const char *item_end(const char *at)
{
    for (int depth = 0; *at && (depth || !strchr(",)]}", *at)); at++)
        depth += !!strchr("([{", *at) - !!strchr(")]}", *at);
    return at;
}

// Whether a mention that is not inside brackets may give the name another value, as `BLOCK //= 2` and `A, B = B, A` do.
static bool may_be_assigned(const char *body, const char *name)
{
    int depth = 0;
    for (const char *at = body; *at; at++) {
        depth += !!strchr("([{", *at) - !!strchr(")]}", *at);
        const char *rest = depth || (at > body && is_in_name(at[-1])) ? NULL : string_after(at, name);
        if (!rest || is_in_name(*rest)) continue;
        const char *equals = rest + strcspn(rest, "=(\n");
        if ((*equals == '=' && equals[1] != '=') || string_after(after_space(rest), "in ")) return true;
    }
    return false;
}

// From a line whose only range is `tl.arange(0, NAME)`.
static uint32_t value_from_range(Arena *arena, const char *ir, const SourceFile *file, Span body, const char *name)
{
    if (may_be_assigned(arena_text(arena, file->code + body.start, body.end - body.start), name)) return 0;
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
    const char *code = arena_text(arena, file->code + function.start, function.end - function.start);
    const char *at = strstr(code, "def ");
    uint32_t unnamed = 0;
    for (uint32_t i = 0; i < signature.parameter_count; i++) unnamed += !signature.parameters[i].is_scratch;
    for (at = at ? strchr(at, '(') : NULL; at && (*at == '(' || *at == ','); at = item_end(at)) {
        const char *name = name_at(arena, at = after_space(at + 1));
        bool is_annotated = *after_space(at + strlen(name)) == ':';
        if (has_parameter(signature, name))
            unnamed--;
        else if (*name)
            LIST_PUSH(arena, absent, (FoldedParameter){name, .is_specialised = !is_annotated});
    }
    for (uint32_t i = 0; i < absent.count; i++) {
        FoldedParameter parameter = absent.items[i];
        // Older versions name no parameter in the IR, so any of these may be an argument still.
        if (parameter.is_specialised && (unnamed || !signature.parameter_count)) continue;
        Span body = {function.start + (uint32_t)(at - code) + (*at != '\0'), function.end};
        parameter.value = value_from_range(arena, ir, file, body, parameter.name);
        parameter.is_specialised &= !parameter.value;
        if (parameter.is_specialised) parameter.value = 1;
        LIST_PUSH(arena, folded, parameter);
    }
    return folded;
}
