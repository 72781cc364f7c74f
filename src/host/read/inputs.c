// Makes an input of each thing that host code is given, or that cannot be followed. In a replay, it is a number
// instead.
#include "host/read/reader.h"
#include "host/terms/evaluate.h"

// The members of cudaDeviceProp, and of ggml's copy of it. The usual values are an H100's.
static const struct {
    const char *name;
    Wide low, usual, high;
} PROPERTIES[] = {
    {"multiProcessorCount", 1, 132, 1024},
    {"nsm", 1, 132, 1024},
    {"warpSize", 32, 32, 32},
    {"warp_size", 32, 32, 32},
    {"maxThreadsPerBlock", 1024, 1024, 1024},
    {"maxThreadsPerMultiProcessor", 1024, 2048, 2048},
    {"maxBlocksPerMultiProcessor", 16, 32, 32},
    {"maxThreadsDim[0]", 1024, 1024, 1024},
    {"maxThreadsDim[1]", 1024, 1024, 1024},
    {"maxThreadsDim[2]", 64, 64, 64},
    {"maxGridSize[0]", INT32_MAX, INT32_MAX, INT32_MAX},
    {"maxGridSize[1]", 65535, 65535, 65535},
    {"maxGridSize[2]", 65535, 65535, 65535},
    {"sharedMemPerBlock", 49152, 49152, 49152},
    {"smpb", 49152, 49152, 49152},
    {"sharedMemPerBlockOptin", 49152, 232448, 232448},
    {"smpbo", 49152, 232448, 232448},
    {"sharedMemPerMultiprocessor", 65536, 233472, 233472},
    {"regsPerBlock", 32768, 65536, 65536},
    {"regsPerMultiprocessor", 65536, 65536, 65536},
    {"l2CacheSize", 1 << 18, 50 << 20, 1 << 30},
    {"major", 1, 9, 99},
    {"minor", 0, 0, 9},
    {"cc", 0, 900, INT32_MAX},
    {"resident blocks", 0, 4, 32},
    {"best grid size", 1, 264, 1 << 15},
    {"best block size", 32, 1024, 1024},
};

Term input_add(HostReader *reader, HostInput input, TermType type)
{
    uint32_t bound = names_find(reader->bound_names, input.name, strlen(input.name));
    if (bound != NO_INDEX && input.kind != HOST_UNKNOWN) {
        Wide value = reader->bound_values[bound];
        return type.is_float ? term_real(reader->terms, term_double(value)) : number(reader, value);
    }
    input.name = arena_format(reader->arena, "%s", input.name);
    if (!input.range.low && !input.range.high) input.range = term_type_range(type);
    if (input.kind != HOST_DERIVED) input.derivation = NO_TERM;
    if (input.kind != HOST_SIDE && input.kind != HOST_RANK && input.kind != HOST_DERIVED) input.tensor = NO_INDEX;
    return term_input(reader->terms, input, type);
}

Term input_named(HostReader *reader, HostInput input, TermType type)
{
    uint32_t *slot = names_slot(&reader->run, &reader->term_keys, input.name, strlen(input.name));
    if (*slot == NO_INDEX) *slot = input_add(reader, input, type);
    return *slot;
}

Term input_unknown(HostReader *reader, const GimpleType *type)
{
    HostCell cell = cell_new(reader, ORIGIN_UNKNOWN, "");
    return type_is_scalar(type) ? input_of_cell(reader, cell, type) : cell_snapshot(reader, cell);
}

Term input_of_device(HostReader *reader, const char *name, TermType type)
{
    for (size_t i = 0; i < COUNT_OF(PROPERTIES); i++) {
        if (!string_equals(name, PROPERTIES[i].name)) continue;
        Range range = {PROPERTIES[i].low, PROPERTIES[i].high};
        if (range.low == range.high) return number(reader, range.low);
        return input_add(reader, (HostInput){name, HOST_DEVICE, .range = range, .usual = PROPERTIES[i].usual}, type);
    }
    return NO_TERM;
}

// A short name such as `cc` means the device's only in what a function returned, or in a record of devices.
static Term property_in(HostReader *reader, HostCell cell, const char *name, TermType type)
{
    const char *member = name + strlen(name);
    while (member > name && member[-1] != '.' && member[-1] != '>') member--;
    bool is_of_device = cell_root(reader, cell)->origin == ORIGIN_RESULT || strcasestr(name, "device") ||
                        strcasestr(name, "prop") || strpbrk(member, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return member > name && is_of_device ? input_of_device(reader, member, type) : NO_TERM;
}

static Term pointer_input(HostReader *reader, HostCell cell, const GimpleType *type)
{
    const char *name = cell_name(reader, cell);
    HostCell root = cell_new(reader, cell_root(reader, cell)->origin, name);
    cell_node(reader, root)->type = type;
    // `items[i]->next` is another object in each trip of a loop.
    bool is_fixed = true;
    for (const CellNode *node = cell_node(reader, cell); node->parent != NO_CELL;
         node = cell_node(reader, node->parent))
        is_fixed &= node->index == NO_TERM || reader_term(reader, node->index)->is_constant;
    cell_node(reader, root)->birth = is_fixed ? cell_root(reader, cell)->birth : ++reader->births;
    return pointer_into(reader, root);
}

static HostInput number_input(HostReader *reader, HostCell cell, const GimpleType *type)
{
    const CellNode *root = cell_root(reader, cell);
    if (root->origin == ORIGIN_UNKNOWN) return (HostInput){"?", .kind = HOST_UNKNOWN};
    HostInput input = {cell_name(reader, cell), .kind = root->origin == ORIGIN_CALLER ? HOST_ARGUMENT : HOST_RESULT};
    if (type->kind == GIMPLE_FLOAT || type->is_enum || type->bits == 1) input.kind = HOST_SETTING;
    if (type->kind == GIMPLE_FLOAT) input.usual = term_bits(1);
    // A function that returns a truth is mostly a check, such as `is_contiguous`.
    if (type->bits == 1) input.usual = root->origin == ORIGIN_RESULT;
    return input;
}

Term input_of_cell(HostReader *reader, HostCell cell, const GimpleType *type)
{
    bool is_followed = cell_root(reader, cell)->origin != ORIGIN_UNKNOWN;
    Term value = is_followed ? reader->model_of_cell(reader, cell, type) : NO_TERM;
    if (value != NO_TERM) return value;
    if (type->kind == GIMPLE_POINTER) return pointer_input(reader, cell, type);
    HostInput input = number_input(reader, cell, type);
    if (type->kind == GIMPLE_INTEGER) value = property_in(reader, cell, cell_name(reader, cell), term_type_of(type));
    return value == NO_TERM ? input_add(reader, input, term_type_of(type)) : value;
}
