// A scalar access such as `*(float *)(bytes + row * pitch)` is not called misaligned: whoever passes the pitch of an
// array of floats passes a multiple of four. An offset that is only added is no stride, and gets no such premise.
#include "check/model/induction.h"
#include "check/model/passes.h"

// A part of an address, on the way back from an access.
typedef struct {
    uint32_t value;
    bool is_stride; // it is multiplied by an index, or added on each trip of a loop
} AddressPart;

typedef struct {
    Model *model;
    uint8_t (*aligned_to)[2]; // by value and `is_stride`: the size of the largest access that it is part of
    LIST(AddressPart) pending;
} Strides;

enum { MAX_FACTORS = 16 };

// The factor of a product that is most like a stride, or NO_INDEX if the product is scaled by a constant.
static uint32_t stride_among_factors(const Model *model, uint32_t product)
{
    const Ssa *ssa = model->ssa;
    uint32_t factors[MAX_FACTORS] = {product}, count = 1, best = NO_INDEX;
    uint64_t best_score = 0;
    while (count) {
        uint32_t v = factors[--count], number = model_input_of(model, ssa_value(ssa, v));
        const Value *factor = ssa_value(ssa, v);
        if (factor->kind == VALUE_CONSTANT || value_is(factor, OP_SHL)) return NO_INDEX;
        if (number == NO_INDEX && count + 2 <= MAX_FACTORS &&
            (value_is(factor, OP_MUL) || value_is(factor, OP_WIDEN) || value_is(factor, OP_NARROW))) {
            for (uint32_t i = 0; i < factor->argument_count; i++) factors[count++] = factor->arguments[i];
            continue;
        }
        // A parameter beats a loaded value, and a later one beats an earlier, as strides are declared after sizes.
        const Input *input = input_is_passed(number) ? model_input(model, number) : NULL;
        const Region *holder = input ? model_holder(model, input) : NULL;
        uint64_t score = !input ? factor->kind == VALUE_PHI || value_is(factor, OP_SELECT) : 2;
        if (holder && holder->kind == REGION_PARAMETER)
            score = ((uint64_t)(holder->parameter + 1) << 32) + input->offset;
        if (score > best_score) best = v, best_score = score;
    }
    return best;
}

static void align(Strides *strides, uint32_t v, bool is_stride, unsigned bytes)
{
    if (v == NO_INDEX || strides->aligned_to[v][is_stride] >= bytes) return;
    strides->aligned_to[v][is_stride] = (uint8_t)bytes;
    LIST_PUSH(strides->model->ssa->scratch, strides->pending, (AddressPart){v, is_stride});
}

// What a loop adds on each trip is a stride too, unless it loads that anew, as it does the length of a record.
static bool is_step(const Ssa *ssa, uint32_t sum, uint32_t argument)
{
    const Value *value = ssa_value(ssa, sum);
    if (!value_is(value, OP_ADD) && !value_is(value, OP_SUB)) return false;
    const Value *other = ssa_argument(ssa, value, !argument);
    const Value *step = ssa_unresized(ssa, ssa_argument(ssa, value, argument));
    if (loops_next_value(ssa, other) != sum) return false;
    return step->kind != VALUE_LOAD || !ssa_in_loop(ssa, step->block, other->block) ||
           !ssa_in_loop(ssa, ssa_argument(ssa, ssa_argument(ssa, step, 0), 0)->block, other->block);
}

static void follow(Strides *strides, AddressPart part)
{
    Model *model = strides->model;
    uint32_t v = part.value;
    const Value *value = ssa_value(model->ssa, v);
    unsigned bytes = strides->aligned_to[v][part.is_stride];
    if (input_is_passed(value_input(value))) {
        Input *input = model_input(model, value->index);
        if (part.is_stride && input_is_integer(input) && !input->magic)
            input->multiple_of *= bytes / wide_gcd(input->multiple_of, bytes);
    } else if (value_is(value, OP_MUL)) {
        align(strides, stride_among_factors(model, v), true, bytes);
    } else if (value_merges(value) || value_is(value, OP_ADD) || value_is(value, OP_SUB) || value_is(value, OP_NEG) ||
               value_is(value, OP_WIDEN) || value_is(value, OP_NARROW)) {
        for (uint32_t i = 0; i < value->argument_count; i++)
            align(strides, value->arguments[i], part.is_stride || is_step(model->ssa, v, i), bytes);
    }
}

// A kernel that rounds an address, or corrects it by its own low bits, expects any offset in that region.
static const bool *find_masked_regions(const Model *model)
{
    const Ssa *ssa = model->ssa;
    bool *is_masked = ARENA_NEW(ssa->scratch, bool, model->regions.count);
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) {
        uint32_t region =
            value_is(ssa_value(ssa, v), OP_AND) ? ssa_argument(ssa, ssa_value(ssa, v), 0)->region : NO_REGION;
        if (region < MANY_REGIONS) is_masked[region] = true;
    }
    return is_masked;
}

// Makes the inputs that serve as byte strides multiples of the size of what they address.
void model_align_strides(Model *model)
{
    const Ssa *ssa = model->ssa;
    Strides strides = {model, arena_allocate(ssa->scratch, ssa->values.count, sizeof *strides.aligned_to), {0}};
    const bool *is_masked = find_masked_regions(model);
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *access = ssa_value(ssa, v);
        if (access->kind != VALUE_ACCESS || !region_is_global(model_access_kind(model, access))) continue;
        if (access->constant < 2 || access->constant > 8 || access->constant * 8 != type_bits(access->operation.type))
            continue;
        if (access->region < MANY_REGIONS && is_masked[access->region]) continue;
        align(&strides, access->arguments[0], false, (unsigned)access->constant);
    }
    while (strides.pending.count) follow(&strides, strides.pending.items[--strides.pending.count]);
}
