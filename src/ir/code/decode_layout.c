// Gives each variable and each function its address.
#include "ir/code/decoder.h"

// The gap after each global variable keeps an access past its end from landing in the next.
#define GLOBAL_GAP UINT64_C(0x100000)
#define MAX_GLOBAL_BYTES UINT64_C(0x1000000000)

static uint64_t round_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

static uint32_t alignment_of(const PtxVariable *declaration)
{
    uint32_t natural = declaration->type_bytes * declaration->lanes;
    return declaration->alignment > natural ? declaration->alignment : natural;
}

static bool is_dynamic_shared(const Variable *variable)
{
    return variable->space == SPACE_SHARED && !variable->bytes;
}

static uint64_t place_in_window(Decoder *decoder, uint64_t *used, const Variable *variable)
{
    uint64_t address = round_up(*used, variable->alignment);
    if (variable->bytes > WINDOW_BYTES || address + variable->bytes > WINDOW_BYTES)
        decoder_fail(decoder, "'%.200s' does not fit in the %u MiB of its state space", variable->name,
                     (unsigned)(WINDOW_BYTES >> 20));
    *used = address + variable->bytes;
    return address;
}

static uint64_t place_globally(Decoder *decoder, const PtxVariable *declaration)
{
    uint64_t address = round_up(decoder->next_global_address, alignment_of(declaration));
    if (declaration->bytes > MAX_GLOBAL_BYTES || address + declaration->bytes > FUNCTION_ADDRESSES) {
        decoder->common.ptx_line = declaration->line;
        decoder_fail(decoder, "'%.200s' does not fit in global memory, where a variable has at most %u GiB",
                     declaration->name, (unsigned)(MAX_GLOBAL_BYTES >> 30));
    }
    decoder->next_global_address = round_up(address + declaration->bytes, GLOBAL_GAP) + GLOBAL_GAP;
    return address;
}

// Places all of them, reached or not, so that each has the same address for every kernel of the module.
static void place_module_variables(Decoder *decoder)
{
    if (decoder->module_addresses) return;
    const PtxVariableList *variables = &decoder->module->variables;
    decoder->module_addresses = ARENA_NEW(decoder->arena, uint64_t, variables->count);
    decoder->next_global_address = MODULE_VARIABLES;
    for (uint32_t i = 0; i < variables->count; i++)
        decoder->module_addresses[i] = place_globally(decoder, &variables->items[i]);
}

static Variable describe(const PtxVariable *declaration, bool is_kernel_parameter)
{
    static const Space SPACES[] = {
        [PTX_REG] = SPACE_LOCAL,   [PTX_CONST] = SPACE_CONSTANT, [PTX_GLOBAL] = SPACE_GLOBAL, [PTX_LOCAL] = SPACE_LOCAL,
        [PTX_PARAM] = SPACE_LOCAL, [PTX_SHARED] = SPACE_SHARED,  [PTX_TEX] = SPACE_GLOBAL,
    };
    Type type = type_spelt(declaration->type);
    return (Variable){
        .name = declaration->name,
        .space = is_kernel_parameter ? SPACE_KERNEL : SPACES[declaration->space],
        .bytes = declaration->bytes,
        .alignment = alignment_of(declaration),
        .function = NO_INDEX,
        .type = type == TYPE_NONE ? TYPE_B64 : type, // a handle, or half of a .b128
        .is_array = declaration->dimensions.count || declaration->lanes > 1 || declaration->type_bytes > 8,
        .is_pointer = declaration->is_pointer,
    };
}

// `module_index` is NO_INDEX for a variable that a function declares.
static uint32_t append(Decoder *decoder, const PtxVariable *declaration, Variable variable, uint32_t module_index)
{
    if (variable.space == SPACE_KERNEL) {
        variable.address = place_in_window(decoder, &decoder->parameter_bytes, &variable);
    } else if (variable.space == SPACE_LOCAL) {
        variable.address = place_in_window(decoder, &decoder->frame_bytes, &variable);
        variable.function = decoder->function;
    } else if (variable.space == SPACE_SHARED) {
        if (variable.bytes) variable.address = place_in_window(decoder, &decoder->shared_bytes, &variable);
    } else if (decoder->placement) {
        variable.address = decoder->placement->place_variable(decoder->placement->context, declaration);
    } else {
        place_module_variables(decoder);
        variable.address =
            module_index == NO_INDEX ? place_globally(decoder, declaration) : decoder->module_addresses[module_index];
    }
    LIST_PUSH(decoder->arena, decoder->variables, variable);
    return decoder->variables.count - 1;
}

uint32_t decoder_add_variable(Decoder *decoder, const PtxVariable *declaration, bool is_kernel_parameter)
{
    return append(decoder, declaration, describe(declaration, is_kernel_parameter), NO_INDEX);
}

uint32_t decoder_reach_variable(Decoder *decoder, uint32_t module_index)
{
    uint32_t *slot = names_slot(decoder->arena, &decoder->variable_indices, &module_index, sizeof module_index);
    if (*slot != NO_INDEX) return *slot;
    const PtxVariable *declaration = &decoder->module->variables.items[module_index];
    Variable variable = describe(declaration, false);
    if (variable.space == SPACE_LOCAL)
        decoder_fail(decoder, "'%.200s' must be declared inside a function", variable.name);
    *slot = append(decoder, declaration, variable, module_index);
    if (declaration->initializer.text && !decoder->placement)
        LIST_PUSH(decoder->arena, decoder->initializers, (PendingInitializer){*slot, declaration});
    return *slot;
}

Operand decoder_reach_reserved_shared(Decoder *decoder)
{
    static const Variable RESERVED = {.name = "%reserved_smem",
                                      .space = SPACE_SHARED,
                                      .bytes = RESERVED_SHARED_BYTES,
                                      .alignment = 16,
                                      .function = NO_INDEX,
                                      .type = TYPE_B8,
                                      .is_array = true};
    if (decoder->reserved_shared.kind == OPERAND_NONE) {
        decoder->reserved_shared = (Operand){.kind = OPERAND_VARIABLE, .index = decoder->variables.count};
        LIST_PUSH(decoder->arena, decoder->variables, RESERVED);
    }
    return decoder->reserved_shared;
}

static void place_dynamic_shared(Decoder *decoder)
{
    Variable *variables = decoder->variables.items;
    for (uint32_t i = 0; i < decoder->variables.count; i++)
        if (is_dynamic_shared(&variables[i])) place_in_window(decoder, &decoder->shared_bytes, &variables[i]);
    for (uint32_t i = 0; i < decoder->variables.count; i++)
        if (is_dynamic_shared(&variables[i])) variables[i].address = decoder->shared_bytes;
}

// A function that is linked in later may bring shared variables of its own.
static bool sees_all_shared(const Decoder *decoder)
{
    static const char *const OF_THE_SYSTEM[] = {"vprintf", "__assertfail", "malloc", "free", NULL};
    for (uint32_t i = 0; i < decoder->functions.count; i++) {
        const PtxFunction *function = decoder->functions.items[i];
        if (!function->is_defined && !string_is_among(function->name, OF_THE_SYSTEM)) return false;
    }
    return true;
}

// ptxas packs a kernel's shared variables from an aligned start, in an order of its own. So whatever the order, each is
// as aligned as the sizes of all the others. Nearly every `__shared__ half tile[][]` that feeds ldmatrix relies on it.
static void raise_shared_alignments(Decoder *decoder)
{
    enum { ENOUGH = 16 };
    Variable *variables = decoder->variables.items, *end = variables + decoder->variables.count;
    for (uint32_t alignment = 2; alignment <= ENOUGH; alignment *= 2) {
        uint32_t odd_sizes = 0;
        for (const Variable *variable = variables; variable < end; variable++)
            odd_sizes += variable->space == SPACE_SHARED && variable->bytes % alignment;
        for (Variable *variable = variables; variable < end; variable++) {
            bool is_static = variable->space == SPACE_SHARED && variable->bytes;
            if (is_static && odd_sizes == (variable->bytes % alignment != 0) && variable->alignment < alignment)
                variable->alignment = alignment;
        }
    }
}

uint64_t decoder_finish_shared(Decoder *decoder)
{
    if (decoder->has_matrix_rows && sees_all_shared(decoder)) raise_shared_alignments(decoder);
    place_dynamic_shared(decoder);
    if (decoder->reserved_shared.kind == OPERAND_NONE) return 0;
    uint64_t own_bytes = decoder->shared_bytes;
    Variable *reserved = &decoder->variables.items[decoder->reserved_shared.index];
    reserved->address = place_in_window(decoder, &decoder->shared_bytes, reserved);
    place_dynamic_shared(decoder);
    return decoder->shared_bytes - own_bytes;
}

uint64_t decoder_function_address(const Decoder *decoder, uint32_t function)
{
    if (!decoder->placement) return FUNCTION_ADDRESSES + function;
    const PtxFunction *source = decoder->functions.items[function];
    return decoder->placement->first_function + (uint64_t)(source - decoder->module->functions.items);
}
