#include "front/load/demangle.h"

#include <stdlib.h>

#include "base/strings.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): <cxxabi.h> is C++
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

enum { POINTER_BYTES = 8 };

static const struct {
    const char *name;
    SourceKind kind;
    uint32_t bytes;
    const char *vector; // the stem of the toolkit's vectors of it
} SCALARS[] = {
    {"bool", SOURCE_BOOL, 1, NULL},
    {"char", SOURCE_SIGNED, 1, NULL},
    {"signed char", SOURCE_SIGNED, 1, "char"},
    {"unsigned char", SOURCE_UNSIGNED, 1, "uchar"},
    {"short", SOURCE_SIGNED, 2, "short"},
    {"unsigned short", SOURCE_UNSIGNED, 2, "ushort"},
    {"int", SOURCE_SIGNED, 4, "int"},
    {"unsigned int", SOURCE_UNSIGNED, 4, "uint"},
    {"long", SOURCE_SIGNED, 8, "long"},
    {"unsigned long", SOURCE_UNSIGNED, 8, "ulong"},
    {"long long", SOURCE_SIGNED, 8, "longlong"},
    {"unsigned long long", SOURCE_UNSIGNED, 8, "ulonglong"},
    {"__int128", SOURCE_SIGNED, 16, NULL},
    {"unsigned __int128", SOURCE_UNSIGNED, 16, NULL},
    {"wchar_t", SOURCE_SIGNED, 4, NULL},
    {"char8_t", SOURCE_UNSIGNED, 1, NULL},
    {"char16_t", SOURCE_UNSIGNED, 2, NULL},
    {"char32_t", SOURCE_UNSIGNED, 4, NULL},
    {"float", SOURCE_FLOAT, 4, "float"},
    {"double", SOURCE_FLOAT, 8, "double"},
    {"__half", SOURCE_FLOAT, 2, "__half"},
    {"__nv_bfloat16", SOURCE_FLOAT, 2, "__nv_bfloat16"},
};

// With -rdc, an internal symbol follows "__nv_static_", a length, "_", that many characters and "_".
static const char *without_static_mark(const char *symbol)
{
    const char *number = string_after(symbol, "__nv_static_");
    if (!number) return symbol;
    char *end;
    size_t length = strtoul(number, &end, 10), left = strlen(end);
    return end > number && left > 2 && length < left - 2 ? end + length + 2 : symbol;
}

static void erase_internal_namespaces(char *text)
{
    for (char *mark = text; (mark = strstr(mark, "_INTERNAL_"));) {
        char *end = mark + strcspn(mark, ":<>(), ");
        if (string_after(end, "::"))
            memmove(mark, end + 2, strlen(end + 2) + 1);
        else
            mark = end;
    }
}

const char *demangle(Arena *arena, const char *symbol)
{
    symbol = without_static_mark(symbol);
    char *demangled = string_after(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
    if (!demangled) return symbol;
    char *copy = arena_text(arena, demangled, strlen(demangled));
    free(demangled);
    erase_internal_namespaces(copy);
    return copy;
}

// The parenthesis that opens the parameters, or NULL.
static const char *parameter_list(const char *function)
{
    if (!string_ends_with(function, ")")) return NULL;
    int depth = 0;
    for (const char *c = function + strlen(function); c-- > function;)
        if ((depth += (*c == ')') - (*c == '(')) == 0) return c;
    return NULL;
}

const char *demangle_name(Arena *arena, const char *symbol)
{
    const char *function = demangle(arena, symbol), *list = parameter_list(function);
    if (!list) return function;
    const char *after_type = string_after(function, "void ");
    if (after_type) function = after_type;
    return arena_text(arena, function, (size_t)(list - function));
}

static SourceType *new_type(Arena *arena, SourceType type)
{
    return arena_copy(arena, &type, 1, sizeof type);
}

static SourceType *vector_type(Arena *arena, const char *name, const SourceType *lane, uint32_t lanes)
{
    static const char *const LANE_NAMES[] = {"x", "y", "z", "w"};
    SourceMember *members = ARENA_NEW(arena, SourceMember, lanes);
    for (uint32_t i = 0; i < lanes; i++) members[i] = (SourceMember){LANE_NAMES[i], i * lane->bytes, lane};
    return new_type(arena,
                    (SourceType){SOURCE_STRUCT, name, lanes * lane->bytes, .members = members, .member_count = lanes});
}

SourceType *type_named(Arena *arena, const char *name)
{
    static const char *const VECTOR_SUFFIXES[] = {"1", "2", "3", "4", "4_16a", "4_32a", NULL};
    const char *meant = string_equals(name, "dim3") ? "uint3" : name;
    for (size_t i = 0; i < COUNT_OF(SCALARS); i++) {
        SourceType scalar = {.kind = SCALARS[i].kind, .spelling = SCALARS[i].name, .bytes = SCALARS[i].bytes};
        if (string_equals(meant, scalar.spelling)) return new_type(arena, scalar);
        const char *lanes = SCALARS[i].vector ? string_after(meant, SCALARS[i].vector) : NULL;
        if (lanes && string_is_among(lanes, VECTOR_SUFFIXES))
            return vector_type(arena, name, new_type(arena, scalar), (uint32_t)(*lanes - '0'));
    }
    return new_type(arena, (SourceType){.kind = SOURCE_UNKNOWN, .spelling = name});
}

const SourceType *type_of_size(Arena *arena, const SourceType *type, uint64_t bytes)
{
    return type->bytes == bytes ? type : new_type(arena, (SourceType){.spelling = type->spelling, .bytes = bytes});
}

SourceType *type_pointer_to(Arena *arena, const SourceType *target)
{
    const char *spelling =
        arena_format(arena, "%s%s*", target->spelling, string_ends_with(target->spelling, "*") ? "" : " ");
    return new_type(arena, (SourceType){SOURCE_POINTER, spelling, POINTER_BYTES, .target = target});
}

static bool drop_suffix(char *text, const char *suffix)
{
    if (!string_ends_with(text, suffix)) return false;
    text[strlen(text) - strlen(suffix)] = '\0';
    return true;
}

// Reads "float const* restrict" from its end.
static SourceType *read_type(Arena *arena, char *text, bool has_unsigned_char)
{
    uint32_t pointers = 0;
    bool is_const = false;
    for (;;) {
        if (drop_suffix(text, "*") || drop_suffix(text, "&")) {
            pointers++;
            is_const = false;
        } else if (drop_suffix(text, " const")) {
            is_const = true;
        } else if (!drop_suffix(text, " volatile") && !drop_suffix(text, " restrict")) {
            break;
        }
    }
    SourceType *type = type_named(arena, text);
    if (has_unsigned_char && string_equals(text, "char")) type->kind = SOURCE_UNSIGNED;
    // A pointer to an array or a function, such as "int (*) [4]".
    const char *declarator = strstr(text, " (*");
    if (declarator && !strchr(declarator, '>')) {
        type = type_pointer_to(arena, type_named(arena, "void"));
        type->spelling = text;
    }
    if (is_const) type->spelling = arena_format(arena, "const %s", type->spelling);
    while (pointers--) type = type_pointer_to(arena, type);
    return type;
}

// Where the parameter that starts at `text` ends. Inside parentheses, < and > may be operators.
static size_t parameter_length(const char *text)
{
    int parentheses = 0, angles = 0;
    const char *c = text;
    for (; *c && (parentheses || (*c != ')' && (*c != ',' || angles))); c++) {
        parentheses += (*c == '(') - (*c == ')');
        if (!parentheses) angles += (*c == '<') - (*c == '>');
    }
    return (size_t)(c - text);
}

Signature demangle_signature(Arena *arena, const PtxFunction *kernel, bool has_unsigned_char)
{
    const char *next = parameter_list(demangle(arena, kernel->name));
    LIST(SourceParameter) parameters = {0};
    while (next && (*next == '(' || *next == ',')) {
        next += 1 + (next[1] == ' ');
        size_t length = parameter_length(next);
        // An empty pack leaves an empty parameter.
        if (length) {
            if (parameters.count == kernel->parameters.count) return (Signature){0};
            SourceType *type = read_type(arena, arena_text(arena, next, length), has_unsigned_char);
            uint64_t bytes = kernel->parameters.items[parameters.count].bytes;
            LIST_PUSH(arena, parameters, (SourceParameter){.type = type_of_size(arena, type, bytes)});
        }
        next += length;
    }
    return parameters.count == kernel->parameters.count
               ? (Signature){.parameters = parameters.items, .parameter_count = parameters.count}
               : (Signature){0};
}
