// Triton's IR gives its integers no sign: a uint8 is an i8. Only the operations on them tell.
// So each parameter is followed through the IR to its uses, such as `arith.extui` or `arith.extsi`.
#include "base/names.h"
#include "front/load/triton.h"

// Their results are their first operands, what those point to, or the same in another shape.
static const char *const PASS_FIRST[] = {"tt.addptr",
                                         "tt.load",
                                         "tt.atomic_rmw",
                                         "tt.atomic_cas",
                                         "tt.make_tensor_ptr",
                                         "tt.advance",
                                         "tt.make_tensor_descriptor",
                                         "tt.descriptor_load",
                                         "tt.splat",
                                         "tt.unsplat",
                                         "tt.broadcast",
                                         "tt.expand_dims",
                                         "tt.reshape",
                                         "tt.trans",
                                         "tt.gather",
                                         "ttg.convert_layout",
                                         NULL};
// These work alike on both kinds, and keep the width.
static const char *const PASS_ALL[] = {"arith.addi", "arith.subi", "arith.muli", "arith.andi",
                                       "arith.ori",  "arith.xori", "arith.shli", "arith.select",
                                       "tt.cat",     "tt.join",    NULL};
// A comparison goes by its predicate.
static const char *const ON_UNSIGNED[] = {"arith.extui", "arith.divui", "arith.remui",  "arith.shrui",
                                          "arith.minui", "arith.maxui", "arith.uitofp", "ult",
                                          "ule",         "ugt",         "uge",          NULL};
static const char *const ON_SIGNED[] = {"arith.extsi", "arith.divsi", "arith.remsi",  "arith.shrsi",
                                        "arith.minsi", "arith.maxsi", "arith.sitofp", "slt",
                                        "sle",         "sgt",         "sge",          NULL};

// Each `bool *` is a set of parameters.
typedef struct {
    Arena *arena;
    uint32_t count;
    LIST(const bool *) origins;
    NameTable *values; // gives an index into `origins`
    bool *used_unsigned, *used_signed;
} Tracer;

static size_t value_length(const char *value)
{
    return 1 + strcspn(value + 1, " ,:()[]{}=#");
}

// A name can be used again in another region.
static void define(Tracer *tracer, const char *value, const bool *origin)
{
    *names_slot(tracer->arena, &tracer->values, value, value_length(value)) = origin ? tracer->origins.count : NO_INDEX;
    if (origin) LIST_PUSH(tracer->arena, tracer->origins, origin);
}

// Adds the origins of the first `most` values that the text names.
static bool *add_origins(const Tracer *tracer, const char *text, uint32_t most, bool *set)
{
    for (; most && (text = strchr(text, '%')); text++, most--) {
        uint32_t index = names_find(tracer->values, text, value_length(text));
        if (index == NO_INDEX) continue;
        if (!set) set = ARENA_NEW(tracer->arena, bool, tracer->count);
        for (uint32_t i = 0; i < tracer->count; i++) set[i] |= tracer->origins.items[index][i];
    }
    return set;
}

static const char *word_at(Arena *arena, const char *text)
{
    return arena_text(arena, text, strcspn(text, " ,("));
}

// "arith.extui %row : i8 to i32". Returns the origins of its result, or NULL.
static const bool *trace_operation(Tracer *tracer, const char *text)
{
    const char *predicate = string_after(text, "arith.cmpi ");
    const char *name = word_at(tracer->arena, predicate ? predicate : text);
    // The sign of a shift's count does not matter.
    uint32_t operands = string_after(name, "arith.shr") ? 1 : UINT32_MAX;
    if (string_is_among(name, ON_UNSIGNED)) add_origins(tracer, text, operands, tracer->used_unsigned);
    if (string_is_among(name, ON_SIGNED)) add_origins(tracer, text, operands, tracer->used_signed);
    if (string_is_among(name, PASS_FIRST)) return add_origins(tracer, text, 1, NULL);
    return string_is_among(name, PASS_ALL) ? add_origins(tracer, text, UINT32_MAX, NULL) : NULL;
}

// line = "^" label "(" values ")" | (values "=")? operation, where a loop's operation has "%inner = %outer" in it
static void trace_line(Tracer *tracer, const char *line)
{
    const char *equals = *line == '%' ? strstr(line, " = ") : NULL, *operation = equals ? equals + 3 : line;
    const bool *origin = *line == '^' ? NULL : trace_operation(tracer, operation);
    for (const char *value = line; (value = strchr(value, '%')); value++) {
        const char *outer = string_after(value + value_length(value), " = %");
        if (*line == '^' || value < operation)
            define(tracer, value, origin);
        else if (outer)
            define(tracer, value, add_origins(tracer, outer - 1, 1, NULL));
    }
}

const bool *triton_find_unsigned(Arena *arena, const char *body, StringList parameters)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    uint32_t count = parameters.count;
    Tracer tracer = {&scratch, count, .used_unsigned = ARENA_NEW(arena, bool, count),
                     .used_signed = ARENA_NEW(&scratch, bool, count)};
    for (uint32_t i = 0; i < count; i++) {
        bool *itself = ARENA_NEW(&scratch, bool, count);
        itself[i] = true;
        define(&tracer, parameters.items[i], itself);
    }
    for (const char *line = body; *(line += strspn(line, " \t\r\n")) && !string_after(line, "tt.func");) {
        size_t length = strcspn(line, "\r\n");
        char *text = arena_text(&scratch, line, length), *location = strstr(text, " loc(\"");
        if (location && *text != '^') *location = '\0'; // a path may hold a percent sign
        trace_line(&tracer, text);
        line += length;
    }
    for (uint32_t i = 0; i < count; i++) tracer.used_unsigned[i] &= !tracer.used_signed[i];
    arena_release(&scratch);
    return tracer.used_unsigned;
}
