#include "front/load/triton.h"

#include <stdlib.h>

#include "front/load/demangle.h"

// The pointers that Triton appends, of which older versions have fewer.
static const char *const SCRATCH_NAMES[] = {"global_scratch", "profile_scratch"};

// "i32", "f16", "bf16", "f8E4M3FN". An integer is signed, as Python's are, until its uses say otherwise.
static SourceType *scalar_type(Arena *arena, const char *text)
{
    SourceType *type = ARENA_NEW(arena, SourceType, 1);
    type->spelling = arena_text(arena, text, strcspn(text, " ,<>"));
    size_t letters = strspn(text, "ibf");
    uint64_t bits = letters ? strtoul(text + letters, NULL, 10) : 0;
    type->bytes = (bits + 7) / 8;
    if (bits) type->kind = *text != 'i' ? SOURCE_FLOAT : bits == 1 ? SOURCE_BOOL : SOURCE_SIGNED;
    return type;
}

// %x: !tt.ptr<f16> {tt.divisibility = 16 : i32} loc("x"(#loc))
static bool read_parameter(Arena *arena, const char *text, const PtxVariable *declared, SourceParameter *parameter)
{
    const char *colon = strstr(text, ": ");
    if (*text != '%' || !colon) return false;
    const char *pointee = string_after(colon + 2, "!tt.ptr<");
    SourceType *type = pointee ? type_pointer_to(arena, scalar_type(arena, pointee)) : scalar_type(arena, colon + 2);
    if (type->kind == SOURCE_UNKNOWN) type->bytes = declared->bytes;
    *parameter = (SourceParameter){.name = arena_text(arena, text + 1, (size_t)(colon - text - 1)), .type = type};
    // MLIR changes a name that is not its own kind of identifier, and the location keeps the original.
    const char *location = strstr(text, "loc(\"");
    if (location) {
        const char *name = location + strlen("loc(\"");
        size_t length = strcspn(name, "\"\\");
        if (string_after(name + length, "\"(")) parameter->name = arena_text(arena, name, length);
    }
    const char *divisibility = strstr(text, "tt.divisibility = ");
    if (divisibility) parameter->multiple_of = (uint32_t)strtoul(divisibility + strlen("tt.divisibility = "), NULL, 10);
    return type->bytes == declared->bytes || type->kind == SOURCE_BOOL;
}

static size_t parameter_length(const char *text)
{
    int depth = 0;
    bool is_quoted = false;
    const char *c = text;
    for (; *c && (depth || is_quoted || (*c != ',' && *c != ')')); c++) {
        if (*c == '"') is_quoted = !is_quoted;
        if (!is_quoted) depth += !!strchr("(<{[", *c) - !!strchr(")>}]", *c);
    }
    return (size_t)(c - text);
}

static const SourceType *as_unsigned(Arena *arena, const SourceType *type)
{
    const SourceType *scalar = type->kind == SOURCE_POINTER ? type->target : type;
    if (scalar->kind != SOURCE_SIGNED) return type;
    SourceType *changed = arena_copy(arena, scalar, 1, sizeof *scalar);
    changed->kind = SOURCE_UNSIGNED;
    changed->spelling = arena_format(arena, "u%s", scalar->spelling + 1);
    return scalar == type ? changed : type_pointer_to(arena, changed);
}

Signature triton_signature(Arena *arena, const char *ir, const PtxFunction *kernel)
{
    const char *opening = arena_format(arena, "tt.func public @%s(", kernel->name), *next = strstr(ir, opening);
    if (!next) return (Signature){0};
    next += strlen(opening);
    uint32_t count = 0, total = kernel->parameters.count;
    SourceParameter *parameters = ARENA_NEW(arena, SourceParameter, total);
    StringList declarations = {0};
    for (; *(next += strspn(next, ", \t\r\n")) != ')'; count++) {
        size_t length = parameter_length(next);
        LIST_PUSH(arena, declarations, arena_text(arena, next, length));
        if (count == total ||
            !read_parameter(arena, declarations.items[count], &kernel->parameters.items[count], &parameters[count]))
            return (Signature){0};
        next += length;
    }
    const bool *is_unsigned = triton_find_unsigned(arena, next, declarations);
    for (uint32_t i = 0; i < count; i++)
        if (is_unsigned[i]) parameters[i].type = as_unsigned(arena, parameters[i].type);
    if (total - count > COUNT_OF(SCRATCH_NAMES)) return (Signature){0};
    const SourceType *scratch = type_pointer_to(arena, scalar_type(arena, "i8"));
    for (uint32_t i = count; i < total; i++) {
        if (kernel->parameters.items[i].bytes != scratch->bytes) return (Signature){0};
        parameters[i] = (SourceParameter){.name = SCRATCH_NAMES[i - count], .type = scratch, .is_scratch = true};
    }
    return (Signature){
        .parameters = parameters, .parameter_count = total, .exact_mask_bits = triton_exact_mask_bits(ir)};
}
