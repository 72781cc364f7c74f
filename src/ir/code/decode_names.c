// Scopes: which register, variable, function or label a name stands for.
#include "ir/code/decoder.h"

#include <ctype.h>

enum { MAX_DECLARED_REGISTERS = 1 << 24, MAX_RUN_DIGITS = 8 };

// A .b128 is kept as a vector of two halves.
static uint32_t register_lanes(const PtxVariable *declaration)
{
    return declaration->lanes * (declaration->type_bytes == 16 ? 2 : 1);
}

static uint32_t make_register(Decoder *decoder, const PtxVariable *declaration)
{
    unsigned bits = declaration->type_bytes >= 8 ? 64 : 8 * declaration->type_bytes;
    if (bits == 8 && string_equals(declaration->type, "pred")) bits = 1;
    uint32_t first = decoder->register_bits.count;
    for (uint32_t lane = 0; lane < register_lanes(declaration); lane++) decoder_new_register(decoder, bits);
    return first;
}

static void bind(Decoder *decoder, NameTable **table, const char *name, Binding binding)
{
    binding.slot = names_slot(decoder->arena, table, name, strlen(name));
    binding.shadowed = *binding.slot;
    *binding.slot = decoder->bindings.count;
    LIST_PUSH(decoder->arena, decoder->bindings, binding);
}

void decoder_leave_scope(Decoder *decoder, uint32_t count)
{
    while (decoder->bindings.count > count) {
        const Binding *binding = &decoder->bindings.items[--decoder->bindings.count];
        *binding->slot = binding->shadowed;
    }
}

void decoder_declare_label(Decoder *decoder, const char *name, uint32_t statement)
{
    bind(decoder, &decoder->names, name, (Binding){.bound = {BOUND_LABEL, statement, 1}});
}

static void declare_run(Decoder *decoder, const PtxVariable *declaration)
{
    decoder->declared_registers += declaration->run_length;
    if (decoder->declared_registers > MAX_DECLARED_REGISTERS)
        decoder_fail(decoder, "a function may declare at most %d registers", MAX_DECLARED_REGISTERS);
    uint32_t *registers = ARENA_NEW(decoder->arena, uint32_t, declaration->run_length);
    bind(decoder, &decoder->runs, declaration->name, (Binding){.run = declaration, .run_registers = registers});
}

Operand decoder_declare(Decoder *decoder, const PtxVariable *declaration, bool is_kernel_parameter)
{
    if (declaration->is_run) {
        declare_run(decoder, declaration);
        return (Operand){0};
    }
    bool is_register = declaration->space == PTX_REG && !is_kernel_parameter;
    Bound bound = is_register
                      ? (Bound){BOUND_REGISTER, make_register(decoder, declaration), register_lanes(declaration)}
                      : (Bound){BOUND_VARIABLE, decoder_add_variable(decoder, declaration, is_kernel_parameter), 1};
    bind(decoder, &decoder->names, declaration->name, (Binding){.bound = bound});
    return (Operand){.kind = is_register ? OPERAND_REGISTER : OPERAND_VARIABLE, .index = bound.index};
}

// Returns the binding of the innermost run that has this name, whose stem may itself end in digits.
static uint32_t find_run(const Decoder *decoder, const char *name, size_t length, uint32_t *number)
{
    size_t stem = length;
    while (stem && length - stem < MAX_RUN_DIGITS && isdigit((unsigned char)name[stem - 1])) stem--;
    for (; stem < length; stem++) {
        *number = 0;
        for (size_t i = stem; i < length; i++) *number = *number * 10 + (uint32_t)(name[i] - '0');
        uint32_t run = names_find(decoder->runs, name, stem);
        for (; run != NO_INDEX; run = decoder->bindings.items[run].shadowed)
            if (*number < decoder->bindings.items[run].run->run_length) return run;
    }
    return NO_INDEX;
}

static Bound member_of_run(Decoder *decoder, const Binding *binding, uint32_t number)
{
    bool is_register = binding->run->space == PTX_REG;
    uint32_t *made = &binding->run_registers[number];
    if (!*made)
        *made = 1 + (is_register ? make_register(decoder, binding->run)
                                 : decoder_add_variable(decoder, binding->run, false));
    return (Bound){is_register ? BOUND_REGISTER : BOUND_VARIABLE, *made - 1, register_lanes(binding->run)};
}

static Bound look_up_in_function(Decoder *decoder, const char *name, size_t length)
{
    uint32_t number = 0;
    uint32_t run = find_run(decoder, name, length, &number), single = names_find(decoder->names, name, length);
    if (single != NO_INDEX && (run == NO_INDEX || single > run)) return decoder->bindings.items[single].bound;
    return run == NO_INDEX ? (Bound){0} : member_of_run(decoder, &decoder->bindings.items[run], number);
}

// Other selectors, such as the .b0 of a video instruction, leave the register whole.
static Bound select_lane(Decoder *decoder, Bound vector, const char *selector)
{
    static const char LANES[] = "xyzwrgba";
    const char *letter = selector[0] && !selector[1] ? strchr(LANES, *selector) : NULL;
    decoder->has_selector |= !letter;
    if (!letter) return vector;
    uint32_t lane = (uint32_t)(letter - LANES) % 4;
    return lane < vector.lanes ? (Bound){BOUND_REGISTER, vector.index + lane, 1} : (Bound){0};
}

uint32_t decoder_reach_function(Decoder *decoder, uint32_t module_index)
{
    uint32_t *slot = names_slot(decoder->arena, &decoder->function_indices, &module_index, sizeof module_index);
    if (*slot == NO_INDEX) {
        *slot = decoder->functions.count;
        LIST_PUSH(decoder->arena, decoder->functions, &decoder->module->functions.items[module_index]);
    }
    return *slot;
}

Bound decoder_look_up(Decoder *decoder, const char *name)
{
    const char *end = strchrnul(name, '.');
    Bound bound = look_up_in_function(decoder, name, (size_t)(end - name));
    if (bound.kind == BOUND_REGISTER && *end) return select_lane(decoder, bound, end + 1);
    if (bound.kind != BOUND_NOTHING) return bound;
    uint32_t variable = ptx_find_variable(decoder->module, name);
    if (variable != NO_INDEX) return (Bound){BOUND_VARIABLE, decoder_reach_variable(decoder, variable), 1};
    uint32_t function = ptx_find_function(decoder->module, name);
    if (function != NO_INDEX) return (Bound){BOUND_FUNCTION, decoder_reach_function(decoder, function), 1};
    return bound;
}
