#include "check/assume/names.h"

#include "base/strings.h"

// Members are sought byte by byte, and damaged DWARF can give a type any size.
enum { MAX_SEARCHED_BYTES = 1 << 16 };

static const struct {
    const char *name;
    MeaningKind kind;
    int64_t number;
} BUILT_IN[] = {{"blockDim.x", MEANS_LAUNCH_SIZE, SPECIAL_NTID_X},
                {"blockDim.y", MEANS_LAUNCH_SIZE, SPECIAL_NTID_Y},
                {"blockDim.z", MEANS_LAUNCH_SIZE, SPECIAL_NTID_Z},
                {"gridDim.x", MEANS_LAUNCH_SIZE, SPECIAL_NCTAID_X},
                {"gridDim.y", MEANS_LAUNCH_SIZE, SPECIAL_NCTAID_Y},
                {"gridDim.z", MEANS_LAUNCH_SIZE, SPECIAL_NCTAID_Z},
                {"INT_MAX", MEANS_NUMBER, INT32_MAX},
                {"INT32_MAX", MEANS_NUMBER, INT32_MAX},
                {"UINT_MAX", MEANS_NUMBER, UINT32_MAX},
                {"UINT32_MAX", MEANS_NUMBER, UINT32_MAX},
                {"INT64_MAX", MEANS_NUMBER, INT64_MAX},
                {"true", MEANS_NUMBER, 1},
                {"false", MEANS_NUMBER, 0},
                {"nullptr", MEANS_NUMBER, 0}};

const char *path_match(const char *pattern, const char *path)
{
    for (; *path; pattern++, path++) {
        if (*pattern != *path) return NULL;
        if (string_after(pattern, "[]")) path += strspn(path + 1, "0123456789");
    }
    return !*pattern || *pattern == '.' || *pattern == '[' ? pattern : NULL;
}

// Returns what is left of the path past the first scalar on its way, or NULL.
static const char *find_scalar(Arena *arena, const SourceType *type, const char *path, SourceScalar *scalar)
{
    for (uint64_t offset = 0; type && offset < type->bytes && offset < MAX_SEARCHED_BYTES; offset++) {
        if (!source_scalar_at(arena, type, offset, scalar)) continue;
        const char *rest = path_match(path, scalar->path);
        if (rest && *rest != '.') return rest; // a scalar has no members, but an anonymous one has siblings
        offset = scalar->offset + scalar->type->bytes - 1;
    }
    return NULL;
}

static bool is_known(const SourceType *type)
{
    return type && type->kind != SOURCE_UNKNOWN;
}

// Follows members, subscripts and pointers to a scalar, whose type is NULL if it is not known. The offset is right
// for one that is in the parameter itself.
static bool follow_path(Arena *arena, const PtxVariable *declared, const SourceType *type, const char *path,
                        SourceScalar *scalar)
{
    *scalar = (SourceScalar){0};
    if (!declared->dimensions.count && !is_known(type))
        return !*path || (string_equals(path, "[]") && declared->bytes == sizeof(uint64_t));
    if (!declared->dimensions.count && !*path) return (scalar->type = type);
    for (;;) {
        path = find_scalar(arena, type, path, scalar);
        if (!path || !*path) return path;
        path = scalar->type->kind == SOURCE_POINTER ? string_after(path, "[]") : NULL;
        type = scalar->type->target;
        scalar->type = NULL;
        if (!path || !is_known(type)) return path && !*path;
    }
}

static const char *parameter_name(Arena *arena, Signature signature, uint32_t parameter)
{
    const char *name = parameter < signature.parameter_count ? signature.parameters[parameter].name : NULL;
    return name ? name : arena_format(arena, "arg%u", parameter);
}

// A parameter is also known as argN, which is its only name where the source's are missing.
static uint32_t find_parameter(Arena *arena, const PtxFunction *kernel, Signature signature, const char *name)
{
    for (int by_number = 0; by_number < 2; by_number++)
        for (uint32_t i = 0; i < kernel->parameters.count; i++)
            if (string_equals(name, parameter_name(arena, by_number ? (Signature){0} : signature, i))) return i;
    return NO_INDEX;
}

// What follows the parameter's own name. That can have members in it: Numba passes `x.shape[0]` as a parameter.
static const char *member_path(Arena *arena, const PtxFunction *kernel, Signature signature, const char *name)
{
    const char *path = name + strcspn(name, ".[");
    for (uint32_t i = 0; i < kernel->parameters.count; i++) {
        const char *rest = string_after(name, parameter_name(arena, signature, i));
        if (rest && rest > path && strchr(".[", *rest)) path = rest;
    }
    return path;
}

static bool refuse_name(Arena *arena, const PtxFunction *kernel, Signature signature, const char *name, Error *error)
{
    StringList known = {0};
    for (uint32_t i = 0; i < kernel->parameters.count; i++)
        STRINGS_ADD(arena, known, parameter_name(arena, signature, i));
    STRINGS_ADD(arena, known, "gridDim and blockDim");
    return error_set(error, "unknown name '%s'; the kernel has %s", name, strings_join(arena, known, ", "));
}

bool name_meaning(Arena *arena, const PtxFunction *kernel, Signature signature, const char *name, NameMeaning *meaning,
                  Error *error)
{
    const char *path = member_path(arena, kernel, signature, name);
    const char *head = arena_text(arena, name, (size_t)(path - name));
    uint32_t parameter = find_parameter(arena, kernel, signature, head);
    for (size_t i = 0; i < COUNT_OF(BUILT_IN); i++)
        if (string_equals(name, BUILT_IN[i].name) && (parameter == NO_INDEX || BUILT_IN[i].kind == MEANS_LAUNCH_SIZE)) {
            *meaning = (NameMeaning){.kind = BUILT_IN[i].kind, .number = BUILT_IN[i].number};
            return true;
        }
    if (parameter == NO_INDEX) return refuse_name(arena, kernel, signature, name, error);
    const PtxVariable *declared = &kernel->parameters.items[parameter];
    const SourceType *type = parameter < signature.parameter_count ? signature.parameters[parameter].type : NULL;
    SourceScalar scalar;
    if (!follow_path(arena, declared, type, path, &scalar)) {
        if (type && type->kind == SOURCE_POINTER && !string_after(path, "[]"))
            return error_set(error, "unknown name '%s'; only all of a buffer's entries have one: '%s[]'", name, head);
        return refuse_name(arena, kernel, signature, name, error);
    }
    if (scalar.type ? scalar.type->kind == SOURCE_FLOAT : declared->type[0] == 'f')
        return error_set(error, "'%s' is a float, and assumptions are about integers", name);
    *meaning = (NameMeaning){strstr(path, "[]") ? MEANS_ENTRIES : MEANS_ARGUMENT, parameter, path, scalar.offset,
                             scalar.type && scalar.type->kind == SOURCE_POINTER};
    if (meaning->kind == MEANS_ENTRIES && meaning->is_pointer)
        return error_set(error, "'%s' are pointers; the entries that they point to are '%s[]'", name, name);
    return true;
}

const NameMeaning *expression_fits(Arena *arena, const Expression *expression, const PtxFunction *kernel,
                                   Signature signature, Error *error)
{
    const ExpressionNode *nodes = expression->nodes.items;
    NameMeaning *meanings = ARENA_NEW(arena, NameMeaning, expression->nodes.count);
    for (uint32_t i = 0; i < expression->nodes.count; i++) {
        if (nodes[i].kind == EXPRESSION_NAME &&
            !name_meaning(arena, kernel, signature, nodes[i].name, &meanings[i], error))
            return NULL;
        // No launch has a pointer below a small number, so anything at all would be proved under `row < 65536`.
        bool orders = nodes[i].kind == EXPRESSION_OPERATION && nodes[i].op == OP_COMPARE &&
                      !comparison_is_equality(nodes[i].comparison);
        for (unsigned side = 0; orders && side < 2; side++) {
            const ExpressionNode *subject = &nodes[nodes[i].operands[side]], *bound = &nodes[nodes[i].operands[!side]];
            if (!meanings[nodes[i].operands[side]].is_pointer || bound->kind != EXPRESSION_NUMBER || !bound->number)
                continue;
            error_set(error, "'%s' is a pointer; its entries are '%s[]'", subject->name, subject->name);
            return NULL;
        }
    }
    return meanings;
}
