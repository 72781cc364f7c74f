// Numba mangles a kernel much as C++ would, but passes each array or tuple as several parameters:
//
//     _ZN 4main 5clear B2v1 B9cw51cXTLS E  5Array I f Li1E 1C 7mutable 7aligned E  i
//         module, name, version and flags  float32[::1]                            int32
#include <stdlib.h>

#include "front/load/demangle.h"
#include "front/load/dialect.h"

enum { DEEPEST_TYPE = 16, MOST_DIMENSIONS = 64 };

typedef struct {
    const char *code, *name, *cpp_name;
} NumbaScalar;

static const NumbaScalar SCALARS[] = {
    {"b", "boolean", "bool"},          {"a", "int8", "signed char"},
    {"h", "uint8", "unsigned char"},   {"s", "int16", "short"},
    {"t", "uint16", "unsigned short"}, {"i", "int32", "int"},
    {"j", "uint32", "unsigned int"},   {"x", "int64", "long"},
    {"y", "uint64", "unsigned long"},  {"Dh", "float16", "__half"},
    {"f", "float32", "float"},         {"d", "float64", "double"},
};

// A type, or an argument of one.
typedef struct NumbaType {
    const char *name;          // NULL for a number
    const NumbaScalar *scalar; // or NULL
    uint64_t number;
    LIST(struct NumbaType) arguments;
} NumbaType;

typedef LIST(SourceParameter) ParameterList;

// identifier: LENGTH CHARACTERS
static bool read_identifier(const char **at, Bytes *identifier)
{
    if (!isdigit((unsigned char)**at)) return false;
    char *text;
    size_t length = strtoul(*at, &text, 10);
    if (strnlen(text, length) < length) return false;
    *identifier = (Bytes){text, length};
    *at = text + length;
    return true;
}

// symbol: '_ZN' identifier+ 'B' version ('B' identifier)+ 'E' type*
const char *numba_argument_types(const char *symbol, Bytes *name)
{
    const char *at = string_after(symbol, "_ZN");
    if (!at || !read_identifier(&at, name)) return NULL;
    while (read_identifier(&at, name)) continue;
    uint32_t tags = 0;
    for (Bytes tag; *at == 'B'; tags++) {
        at++;
        if (!read_identifier(&at, &tag)) return NULL;
        if (!tags && !(*tag.data == 'v' && isdigit((unsigned char)tag.data[1]))) return NULL;
    }
    return tags > 1 ? string_after(at, "E") : NULL;
}

// The byte that "_c3" stands for, or 0.
static unsigned escaped_byte(const char *text)
{
    if (*text != '_' || strspn(text + 1, "0123456789abcdef") < 2) return 0;
    return (unsigned)strtoul((char[]){text[1], text[2], '\0'}, NULL, 16);
}

// Numba does not escape `_` itself, so only whole characters beyond ASCII are restored, and `add_2d` stays as it is.
const char *numba_unescaped(Arena *arena, Bytes name)
{
    enum { ESCAPE_LENGTH = 3 };
    char *text = arena_text(arena, name.data, name.length), *end = text;
    for (const char *at = text; *at;) {
        unsigned lead = escaped_byte(at);
        size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC2 ? 2 : 0, found = length ? 1 : 0;
        while (found < length && (escaped_byte(at + found * ESCAPE_LENGTH) & 0xC0) == 0x80) found++;
        if (!length || found < length)
            *end++ = *at++;
        else
            for (; length; length--, at += ESCAPE_LENGTH) *end++ = (char)escaped_byte(at);
    }
    *end = '\0';
    return text;
}

// type: scalar | 'Li' NUMBER 'E' | identifier ('I' type* 'E')?
// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static bool read_type(Arena *arena, const char **at, int depth, NumbaType *type)
{
    *type = (NumbaType){0};
    for (const NumbaScalar *scalar = SCALARS; scalar < SCALARS + COUNT_OF(SCALARS); scalar++) {
        if (!string_after(*at, scalar->code)) continue;
        *type = (NumbaType){scalar->name, .scalar = scalar};
        *at += strlen(scalar->code);
        return true;
    }
    if (string_after(*at, "Li")) {
        char *end;
        type->number = strtoull(*at + 2, &end, 10);
        return (*at = string_after(end, "E"));
    }
    Bytes name;
    if (!depth || !read_identifier(at, &name)) return false;
    type->name = arena_text(arena, name.data, name.length);
    if (**at != 'I') return true;
    for (++*at; **at != 'E';) {
        NumbaType argument;
        if (!read_type(arena, at, depth - 1, &argument)) return false;
        LIST_PUSH(arena, type->arguments, argument);
    }
    ++*at;
    return true;
}

static bool type_is(const NumbaType *type, const char *name, uint32_t least_arguments)
{
    return type->name && string_equals(type->name, name) && type->arguments.count >= least_arguments;
}

static SourceType *source_type(Arena *arena, const NumbaType *type)
{
    SourceType *result = type_named(arena, type->scalar ? type->scalar->cpp_name : "void");
    result->spelling = type->name ? type->name : "?";
    return result;
}

// "float32[:, ::1]", from the element, the number of dimensions and the layout.
static const char *array_spelling(Arena *arena, const NumbaType *array)
{
    const NumbaType *arguments = array->arguments.items;
    uint64_t count = arguments[1].number;
    uint64_t dense = type_is(&arguments[2], "C", 0) ? count - 1 : type_is(&arguments[2], "F", 0) ? 0 : count;
    StringList slices = {0};
    for (uint64_t i = 0; i < count; i++) STRINGS_ADD(arena, slices, i == dense ? "::1" : ":");
    return arena_format(arena, "%s[%s]", source_type(arena, arguments)->spelling, strings_join(arena, slices, ", "));
}

static void add_member(Arena *arena, ParameterList *parameters, const char *name, const SourceType *type)
{
    LIST_PUSH(arena, *parameters, (SourceParameter){name, type, .is_implied = true});
}

// In the order of Numba's ArrayModel. The data has the array's own name, as a pointer has in C.
static void add_array(Arena *arena, ParameterList *parameters, const char *name, const NumbaType *array)
{
    const SourceType *opaque = type_pointer_to(arena, type_named(arena, "void")), *size = type_named(arena, "long");
    SourceType *data = type_pointer_to(arena, source_type(arena, array->arguments.items));
    data->spelling = array_spelling(arena, array);
    uint32_t dimensions = (uint32_t)array->arguments.items[1].number;
    add_member(arena, parameters, arena_format(arena, "%s.meminfo", name), opaque);
    add_member(arena, parameters, arena_format(arena, "%s.parent", name), opaque);
    add_member(arena, parameters, arena_format(arena, "%s.size", name), size);
    add_member(arena, parameters, arena_format(arena, "%s.itemsize", name), size);
    LIST_PUSH(arena, *parameters, (SourceParameter){name, .type = data});
    for (uint32_t i = 0; i < dimensions; i++)
        add_member(arena, parameters, arena_format(arena, "%s.shape[%u]", name, i), size);
    for (uint32_t i = 0; i < dimensions; i++)
        add_member(arena, parameters, arena_format(arena, "%s.strides[%u]", name, i), size);
}

// Adds the parameters that one argument is passed as, but stops once there are more than `most`.
// NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_TYPE
static void flatten(Arena *arena, ParameterList *parameters, uint32_t most, const char *name, const NumbaType *type)
{
    const NumbaType *arguments = type->arguments.items;
    bool is_uniform = type_is(type, "UniTuple", 2);
    if (type_is(type, "Array", 3) && arguments[1].number <= MOST_DIMENSIONS) {
        add_array(arena, parameters, name, type);
    } else if (is_uniform || type_is(type, "Tuple", 0)) {
        uint64_t count = is_uniform ? arguments[1].number : type->arguments.count;
        for (uint32_t i = 0, before = NO_INDEX; i < count && parameters->count <= most; i++) {
            if (is_uniform && parameters->count == before) break; // its items take no parameter
            before = parameters->count;
            flatten(arena, parameters, most, arena_format(arena, "%s[%u]", name, i), &arguments[is_uniform ? 0 : i]);
        }
    } else if (type_is(type, "complex64", 0) || type_is(type, "complex128", 0)) {
        bool is_single = type_is(type, "complex64", 0);
        SourceType *part = type_named(arena, is_single ? "float" : "double");
        part->spelling = is_single ? "float32" : "float64";
        LIST_PUSH(arena, *parameters, (SourceParameter){arena_format(arena, "%s.real", name), .type = part});
        LIST_PUSH(arena, *parameters, (SourceParameter){arena_format(arena, "%s.imag", name), .type = part});
    } else {
        LIST_PUSH(arena, *parameters, (SourceParameter){name, .type = source_type(arena, type)});
    }
}

Signature numba_signature(Arena *arena, const PtxFunction *kernel, PythonDef def)
{
    ParameterList parameters = {0};
    uint32_t count = 0;
    for (const char *at = numba_argument_types(kernel->name, &(Bytes){0}); *at; count++) {
        NumbaType type;
        if (!read_type(arena, &at, DEEPEST_TYPE, &type)) return (Signature){0};
        const char *name = count < def.parameters.count ? def.parameters.items[count].name : "";
        flatten(arena, &parameters, kernel->parameters.count, name, &type);
    }
    if (parameters.count != kernel->parameters.count) return (Signature){0};
    for (uint32_t i = 0; i < parameters.count; i++) {
        SourceParameter *parameter = &parameters.items[i];
        uint64_t bytes = kernel->parameters.items[i].bytes;
        if (count != def.parameters.count) parameter->name = NULL;
        parameter->type = type_of_size(arena, parameter->type, bytes);
    }
    return (Signature){.parameters = parameters.items, .parameter_count = parameters.count};
}
