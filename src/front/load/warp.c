// Warp turns `def scale(x: wp.array(dtype=float), k: float)` into
//
//     scale_1a2b3c4d_cuda_kernel_forward(launch_bounds_t<N> dim, array_t<float> x, float k)
//
// and into a backward kernel, which takes an adjoint for each argument after those. The layouts of both structs are
// those of builtin.h and array.h in warp/native.
#include "front/load/demangle.h"
#include "front/load/dialect.h"
#include "front/ptx/body.h"

enum { HASH_DIGITS = 8, MOST_DIMENSIONS = 4, ARRAY_BYTES = 56 };

static const char *const SCALARS[][2] = {
    {"int", "int"},
    {"float", "float"},
    {"bool", "bool"},
    {"int8", "signed char"},
    {"uint8", "unsigned char"},
    {"int16", "short"},
    {"uint16", "unsigned short"},
    {"int32", "int"},
    {"uint32", "unsigned int"},
    {"int64", "long"},
    {"uint64", "unsigned long"},
    {"float16", "__half"},
    {"float32", "float"},
    {"float64", "double"},
};

size_t warp_name_length(const char *symbol, bool *is_backward)
{
    static const char FORWARD[] = "_cuda_kernel_forward", BACKWARD[] = "_cuda_kernel_backward";
    *is_backward = string_ends_with(symbol, BACKWARD);
    if (!*is_backward && !string_ends_with(symbol, FORWARD)) return 0;
    size_t length = strlen(symbol) - strlen(*is_backward ? BACKWARD : FORWARD);
    if (length <= 1 + HASH_DIGITS) return 0;
    length -= 1 + HASH_DIGITS;
    return symbol[length] == '_' && strspn(symbol + length + 1, "0123456789abcdef") == HASH_DIGITS ? length : 0;
}

static SourceType *array_of(Arena *arena, const SourceType *element, uint64_t count)
{
    SourceType array = {SOURCE_ARRAY, "", count * element->bytes, .target = element};
    return arena_copy(arena, &array, 1, sizeof array);
}

static SourceType *struct_of(Arena *arena, const char *spelling, uint64_t bytes, const SourceMember *members,
                             uint32_t count)
{
    SourceType type = {SOURCE_STRUCT, spelling, bytes, .members = arena_copy(arena, members, count, sizeof *members),
                       .member_count = count};
    return arena_copy(arena, &type, 1, sizeof type);
}

// Skips the module in "wp.int32".
static const char *unqualified(Arena *arena, const char *text)
{
    const char *name = arena_text(arena, text, strcspn(text, "()[], ")), *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static SourceType *scalar_type(Arena *arena, const char *annotation)
{
    const char *name = unqualified(arena, annotation);
    for (size_t i = 0; i < COUNT_OF(SCALARS); i++)
        if (string_equals(name, SCALARS[i][0])) return type_named(arena, SCALARS[i][1]);
    return type_named(arena, "void");
}

// The size of an element's scalars, or 0. A last letter gives the type of those in "vec3d" or "mat22h".
static uint32_t element_alignment(Arena *arena, const char *element)
{
    static const char *const STEMS[] = {"vec", "mat", "quat", "transform", "spatial_vector", "spatial_matrix"};
    static const struct {
        const char *suffix;
        uint32_t bytes;
    } SUFFIXES[] = {{"", 4},   {"f", 4}, {"d", 8},  {"h", 2}, {"s", 2},
                    {"us", 2}, {"i", 4}, {"ui", 4}, {"l", 8}, {"ul", 8}};
    const char *name = unqualified(arena, element);
    for (size_t i = 0; i < COUNT_OF(STEMS); i++) {
        const char *rest = string_after(name, STEMS[i]);
        for (size_t k = 0; rest && k < COUNT_OF(SUFFIXES); k++)
            if (string_equals(rest + strspn(rest, "234"), SUFFIXES[k].suffix)) return SUFFIXES[k].bytes;
    }
    return (uint32_t)scalar_type(arena, element)->bytes;
}

// From "wp.array2d(dtype=float)" or "wp.array2d[float]". The data has the array's own name, as a pointer has in C.
static SourceType *array_type(Arena *arena, const char *annotation)
{
    const char *keyword = strstr(annotation, "dtype");
    const char *element = keyword ? keyword + strlen("dtype") : annotation + strcspn(annotation, "([");
    element += strspn(element, "([ =");
    const SourceType *data = type_pointer_to(arena, scalar_type(arena, element));
    // Warp tests an array of vec4 for 16-byte alignment, which would else be taken to mean that it expects any stride.
    SourceType *stride = type_named(arena, "int");
    stride->multiple_of = element_alignment(arena, element);
    const SourceMember members[] = {{NULL, 0, data},
                                    {"grad", 8, data},
                                    {"shape", 16, array_of(arena, type_named(arena, "int"), MOST_DIMENSIONS)},
                                    {"strides", 32, array_of(arena, stride, MOST_DIMENSIONS)}};
    return struct_of(arena, annotation, ARRAY_BYTES, members, COUNT_OF(members));
}

static const SourceType *annotated_type(Arena *arena, const char *annotation, uint64_t bytes)
{
    static const char *const ARRAYS[] = {"array", "array1d", "array2d", "array3d", "array4d", NULL};
    bool is_array = string_is_among(unqualified(arena, annotation), ARRAYS);
    SourceType *type = is_array ? array_type(arena, annotation) : scalar_type(arena, annotation);
    type->spelling = annotation;
    return type_of_size(arena, type, bytes);
}

// launch_bounds_t<N> is `uint32_t shape[N]; size_t size, coord_mult;`. The kernel's code shows N: wp.tid() divides the
// thread's number by coord_mult and then by each extent but the first.
typedef struct {
    uint64_t size_offset;
    unsigned divisors;                 // a bit for each extent
    bool reads_size, reads_coord_mult; // as 64 bits each, which tells this layout from others of its size
} LaunchBounds;

static bool calls_tid(LaunchBounds bounds)
{
    return bounds.reads_size && bounds.reads_coord_mult;
}

static bool is_read_after(const PtxBody *body, const PtxStatement *load, const char *name)
{
    for (const PtxStatement *at = load + 1; at < body->items + body->count; at++)
        for (uint32_t i = 1; at->kind == PTX_INSTRUCTION && i < at->instruction.operand_count; i++) {
            const PtxOperand *operand = &at->instruction.operands[i];
            if (operand->kind == PTX_NAME && string_equals(operand->name, name)) return true;
        }
    return false;
}

static void note_load(LaunchBounds *bounds, const PtxBody *body, const PtxStatement *load, uint64_t offset)
{
    const PtxOperand *result = &load->instruction.operands[0];
    if (string_ends_with(load->instruction.mnemonic, "64")) {
        bounds->reads_size |= offset == bounds->size_offset;
        bounds->reads_coord_mult |= offset == bounds->size_offset + sizeof(uint64_t);
        return;
    }
    // A vector may take in padding, or the first extent.
    const PtxOperand *lanes = result->kind == PTX_VECTOR ? result->parts : result;
    for (uint32_t i = 0; i < (result->kind == PTX_VECTOR ? result->part_count : 1); i++, offset += sizeof(uint32_t))
        if (offset && offset < bounds->size_offset && lanes[i].name && is_read_after(body, load, lanes[i].name))
            bounds->divisors |= 1U << offset / sizeof(uint32_t);
}

static LaunchBounds read_launch_bounds(Arena *arena, const PtxModule *module, const PtxFunction *kernel)
{
    const PtxVariable *parameter = kernel->parameters.items;
    if (!kernel->parameters.count || (parameter->bytes != 24 && parameter->bytes != 32)) return (LaunchBounds){0};
    LaunchBounds bounds = {.size_offset = parameter->bytes - 2 * sizeof(uint64_t)};
    PtxBody body = {0};
    if (!kernel->is_defined || !ptx_parse_body(arena, module, kernel, &body, &(Error){0})) body.count = 0;
    FOR_EACH (statement, body) {
        const PtxInstruction *load = &statement->instruction;
        if (statement->kind != PTX_INSTRUCTION || load->operand_count != 2) continue;
        const PtxOperand *address = load->operands[1].kind == PTX_ADDRESS ? load->operands[1].parts : NULL;
        if (address && address->name && string_equals(address->name, parameter->name))
            note_load(&bounds, &body, statement, address->value);
    }
    return bounds;
}

static const SourceType *launch_bounds_type(Arena *arena, LaunchBounds bounds)
{
    const SourceType *size = type_named(arena, "unsigned long"), *extent = type_named(arena, "unsigned int");
    const SourceMember members[] = {{"shape", 0, array_of(arena, extent, bounds.size_offset / extent->bytes)},
                                    {"size", bounds.size_offset, size},
                                    {"coord_mult", bounds.size_offset + size->bytes, size}};
    return struct_of(arena, "launch_bounds_t", bounds.size_offset + 2 * size->bytes, members, COUNT_OF(members));
}

Signature warp_signature(Arena *arena, const PtxModule *module, const PtxFunction *kernel, PythonDef def)
{
    bool is_backward;
    warp_name_length(kernel->name, &is_backward);
    uint32_t count = kernel->parameters.count, declared = def.parameters.count;
    if (count != 1 + (is_backward ? 2 : 1) * declared) declared = 0;
    SourceParameter *parameters = ARENA_NEW(arena, SourceParameter, count);
    for (uint32_t i = 0; i < count; i++) {
        const PythonParameter *own = i && declared ? &def.parameters.items[(i - 1) % declared] : NULL;
        const char *annotation = own && own->annotation ? own->annotation : "?";
        parameters[i].type = annotated_type(arena, annotation, kernel->parameters.items[i].bytes);
        parameters[i].is_implied = !i || (own && i > declared);
        if (own) parameters[i].name = arena_format(arena, "%s%s", i > declared ? "adj_" : "", own->name);
    }
    LaunchBounds bounds = read_launch_bounds(arena, module, kernel);
    if (calls_tid(bounds))
        parameters[0] = (SourceParameter){"dim", launch_bounds_type(arena, bounds), .is_implied = true};
    return (Signature){.parameters = parameters, .parameter_count = count};
}

// wp.launch refuses an extent above 2^31, so wp.tid() loses nothing when it narrows. A coord_mult above 1 only gives
// each coordinate to several threads, and is left out so that the prover meets one division less.
const char *warp_launch_premise(Arena *arena, const PtxModule *module, const PtxFunction *kernel)
{
    LaunchBounds bounds = read_launch_bounds(arena, module, kernel);
    if (!calls_tid(bounds)) return NULL;
    const char *extents = "", *threads = "2147483648";
    for (unsigned i = 1; i < MOST_DIMENSIONS; i++) {
        if (!(bounds.divisors >> i & 1)) continue;
        extents = arena_format(arena, "%sarg0.shape[%u] >= 1 && arg0.shape[%u] <= 2147483648 && ", extents, i, i);
        threads = arena_format(arena, "%s * arg0.shape[%u]", threads, i);
    }
    return arena_format(arena, "%sarg0.coord_mult == 1 && arg0.size <= %s", extents, threads);
}
