// A scalar access to global memory through an unscaled byte stride is not called misaligned: whoever passes the
// stride of an array of floats passes a multiple of four. An offset that is only added is no stride.
#include "check/model/induction.h"
#include "check/model/model.h"

typedef struct {
    Model *model;
    uint8_t *aligned_to; // for each value as an offset and then as a stride, the largest size that has been asked of it
    IndexList pending;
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
        // A parameter before a loaded value, and strides are declared after sizes.
        const Input *input = number == NO_INDEX || number < SPECIAL_INPUTS ? NULL : model_input(model, number);
        const Region *holder = input && input->region != NO_REGION ? &model->regions.items[input->region] : NULL;
        uint64_t score = !input ? factor->kind == VALUE_PHI || value_is(factor, OP_SELECT) : 2;
        if (holder && holder->kind == REGION_PARAMETER)
            score = ((uint64_t)(holder->parameter + 1) << 32) + input->offset;
        if (score > best_score) best = v, best_score = score;
    }
    return best;
}

static void ask(Strides *strides, uint32_t v, bool is_stride, unsigned bytes)
{
    if (v == NO_INDEX || strides->aligned_to[2 * v + is_stride] >= bytes) return;
    strides->aligned_to[2 * v + is_stride] = (uint8_t)bytes;
    LIST_PUSH(strides->model->ssa->scratch, strides->pending, 2 * v + is_stride);
}

// What a loop adds on each trip is a stride too, unless it loads that anew, as it does the length of a record.
static bool is_step(const Ssa *ssa, uint32_t sum, uint32_t argument)
{
    const Value *value = ssa_value(ssa, sum);
    if (!value_is(value, OP_ADD) && !value_is(value, OP_SUB)) return false;
    const Value *other = ssa_argument(ssa, value, !argument);
    const Value *step = ssa_unresized(ssa, ssa_argument(ssa, value, argument));
    if (!ssa_is_loop_phi(ssa, other) || loops_next_value(ssa, other) != sum) return false;
    return step->kind != VALUE_LOAD || !ssa_in_loop(ssa, step->block, other->block) ||
           !ssa_in_loop(ssa, ssa_argument(ssa, ssa_argument(ssa, step, 0), 0)->block, other->block);
}

static void follow(Strides *strides, uint32_t asked)
{
    Model *model = strides->model;
    uint32_t v = asked / 2;
    const Value *value = ssa_value(model->ssa, v);
    unsigned bytes = strides->aligned_to[asked];
    bool is_stride = asked % 2;
    if ((value->kind == VALUE_INPUT || value->kind == VALUE_LOAD) && value->index != NO_INDEX) {
        Input *input = model_input(model, value->index);
        if (is_stride && value->index >= SPECIAL_INPUTS && input_is_integer(input) && !input->magic)
            input->multiple_of *= bytes / wide_gcd(input->multiple_of, bytes);
    } else if (value_is(value, OP_MUL)) {
        ask(strides, stride_among_factors(model, v), true, bytes);
    } else if (value->kind == VALUE_PHI || value->kind == VALUE_SHUFFLE || value_is(value, OP_ADD) ||
               value_is(value, OP_SUB) || value_is(value, OP_NEG) || value_is(value, OP_WIDEN) ||
               value_is(value, OP_NARROW) || value_is(value, OP_SELECT)) {
        for (uint32_t i = 0; i < value->argument_count; i++)
            ask(strides, value->arguments[i], is_stride || is_step(model->ssa, v, i), bytes);
    }
}

// A kernel that rounds an address, or corrects it by its own low bits, expects any offset.
static bool inspects_low_bits(const Ssa *ssa, uint32_t region)
{
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++)
        if (value_is(ssa_value(ssa, v), OP_AND) && ssa_argument(ssa, ssa_value(ssa, v), 0)->region == region)
            return true;
    return false;
}

void model_align_strides(Model *model)
{
    const Ssa *ssa = model->ssa;
    Strides strides = {model, ARENA_NEW(ssa->scratch, uint8_t, 2 * (size_t)ssa->values.count), {0}};
    uint8_t *inspected = ARENA_NEW(ssa->scratch, uint8_t, model->regions.count); // 0 until known, then 1 + the answer
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *access = ssa_value(ssa, v);
        if (access->kind != VALUE_ACCESS || !region_is_global(model_access_kind(model, access))) continue;
        if (access->constant < 2 || access->constant > 8 || access->constant * 8 != type_bits(access->operation.type))
            continue;
        if (access->region < MANY_REGIONS) {
            if (!inspected[access->region])
                inspected[access->region] = (uint8_t)(1 + inspects_low_bits(ssa, access->region));
            if (inspected[access->region] > 1) continue;
        }
        ask(&strides, access->arguments[0], false, (unsigned)access->constant);
    }
    while (strides.pending.count) follow(&strides, strides.pending.items[--strides.pending.count]);
}
