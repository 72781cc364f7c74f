// The `parameters` pass. It gives the model its first regions and inputs, and replaces each load from a parameter by
// the input for that scalar, so that a struct's members are separate inputs.
#include <inttypes.h>

#include "check/lower/lower.h"
#include "check/model/passes.h"

static const char *const SPECIAL_NAMES[SPECIAL_INPUTS] = {
    [SPECIAL_TID_X] = "threadIdx.x",  [SPECIAL_TID_Y] = "threadIdx.y",  [SPECIAL_TID_Z] = "threadIdx.z",
    [SPECIAL_NTID_X] = "blockDim.x",  [SPECIAL_NTID_Y] = "blockDim.y",  [SPECIAL_NTID_Z] = "blockDim.z",
    [SPECIAL_CTAID_X] = "blockIdx.x", [SPECIAL_CTAID_Y] = "blockIdx.y", [SPECIAL_CTAID_Z] = "blockIdx.z",
    [SPECIAL_NCTAID_X] = "gridDim.x", [SPECIAL_NCTAID_Y] = "gridDim.y", [SPECIAL_NCTAID_Z] = "gridDim.z",
    [SPECIAL_LANEID] = "%laneid"};

static const SourceParameter *declared_parameter(const Model *model, uint32_t parameter)
{
    return parameter < model->signature.parameter_count ? &model->signature.parameters[parameter] : NULL;
}

static Region region_for(const Model *model, const Object *object)
{
    Region region = {.name = object->variable->name, .variable = object->variable, .parameter = object->parameter};
    switch (object->variable->space) {
    case SPACE_SHARED: region.kind = REGION_SHARED; break;
    case SPACE_LOCAL: region.kind = REGION_LOCAL; break;
    case SPACE_KERNEL: {
        const SourceParameter *declared = declared_parameter(model, object->parameter);
        region.kind = REGION_PARAMETER;
        region.type = declared ? declared->type : NULL;
        region.name = declared && declared->name ? declared->name
                                                 : arena_format(model->ssa->arena, "arg%" PRIu32, object->parameter);
        break;
    }
    default: region.kind = REGION_VARIABLE;
    }
    return region;
}

uint32_t model_parameter_input(Model *model, uint32_t region, uint64_t offset, uint32_t bytes)
{
    const Region *holder = &model->regions.items[region];
    for (uint32_t i = 0; i < holder->inputs.count; i++) {
        const Input *known = model_input(model, holder->inputs.items[i]);
        if (!known->count && offset - known->offset < known->bytes) return holder->inputs.items[i];
    }
    SourceScalar scalar;
    bool is_typed = holder->type && source_scalar_at(model->ssa->arena, holder->type, offset, &scalar) &&
                    scalar.type->bytes && scalar.type->bytes <= 8 && !(scalar.type->bytes & (scalar.type->bytes - 1)) &&
                    scalar.offset + scalar.type->bytes <= holder->variable->bytes;
    if (is_typed) {
        offset = scalar.offset;
        bytes = (uint32_t)scalar.type->bytes;
    } else if (!holder->variable->is_array && offset < holder->variable->bytes && holder->variable->bytes <= 8) {
        offset = 0;
        bytes = (uint32_t)holder->variable->bytes;
    }
    uint32_t added = model_add_input(model, region, offset, bytes, is_typed ? &scalar : NULL);
    Input *input = model_input(model, added);
    const SourceParameter *declared = declared_parameter(model, holder->parameter);
    if (declared && declared->multiple_of) input->multiple_of = declared->multiple_of;
    if (is_typed && scalar.type->multiple_of) input->multiple_of = scalar.type->multiple_of;
    if (holder->variable->is_pointer) input->kind = SOURCE_POINTER;
    if (!is_typed && type_is_float(holder->variable->type)) input->kind = SOURCE_FLOAT;
    return added;
}

typedef struct {
    Model *model;
    IndexList leaves; // each input's value, so that it has only one
} Binder;

static uint32_t leaf_for(Binder *binder, uint32_t input)
{
    while (binder->leaves.count <= input) LIST_PUSH(binder->model->ssa->scratch, binder->leaves, NO_INDEX);
    if (binder->leaves.items[input] == NO_INDEX)
        binder->leaves.items[input] = model_add_input_value(binder->model, input);
    return binder->leaves.items[input];
}

// The value of some bytes of a parameter: an input, a part of one, or several packed together.
// NOLINTNEXTLINE(misc-no-recursion): each call halves at most eight bytes
static uint32_t read_parameter(Binder *binder, const Value *load, uint32_t region, uint64_t offset, uint32_t bytes)
{
    Ssa *ssa = binder->model->ssa;
    uint32_t number = model_parameter_input(binder->model, region, offset, bytes);
    const Input input = *model_input(binder->model, number);
    Type type = type_of_width(bytes * 8);
    if (bytes > 1 && offset + bytes > input.offset + input.bytes) {
        uint32_t low = read_parameter(binder, load, region, offset, bytes / 2);
        uint32_t halves[] = {low, read_parameter(binder, load, region, offset + bytes / 2, bytes / 2)};
        return ssa_add_pure(ssa, load, converting_operation(OP_PACK, type, type_of_width(bytes * 4)), halves);
    }
    uint32_t whole = leaf_for(binder, number);
    if (input.bytes == bytes) return whole;
    uint32_t arguments[] = {whole, ssa_add_constant(ssa, (offset - input.offset) / bytes, 32)};
    return ssa_add_pure(ssa, load, converting_operation(OP_UNPACK, type, type_of_width(input.bytes * 8)), arguments);
}

static bool reads_fixed_parameter(const Model *model, const Value *access)
{
    const Value *address = ssa_argument(model->ssa, access, 0);
    return address->kind == VALUE_ADDRESS && model->regions.items[address->index].kind == REGION_PARAMETER;
}

// Wide loads go first: without types, they are the best guide to where the scalars are.
static void bind_loads_of_width(Binder *binder, uint32_t count, unsigned bits)
{
    Ssa *ssa = binder->model->ssa;
    for (uint32_t v = 0; v < count; v++) {
        const Value load = *ssa_value(ssa, v);
        if (load.kind != VALUE_LOAD || load.bits != bits) continue;
        const Value *access = ssa_argument(ssa, &load, 0), address = *ssa_argument(ssa, access, 0);
        if (!reads_fixed_parameter(binder->model, access)) continue;
        ssa_replace(ssa, v, read_parameter(binder, &load, address.index, address.constant + load.constant, bits / 8));
    }
}

void model_bind_parameters(Model *model)
{
    Ssa *ssa = model->ssa;
    for (uint32_t i = 0; i < SPECIAL_INPUTS; i++) {
        uint32_t added = model_add_input(model, NO_REGION, 0, 4, NULL);
        model_input(model, added)->name = SPECIAL_NAMES[i];
        model_input(model, added)->kind = SOURCE_UNSIGNED;
    }
    for (uint32_t i = 0; i < ssa->objects.count; i++)
        LIST_PUSH(ssa->arena, model->regions, region_for(model, &ssa->objects.items[i]));
    Binder binder = {.model = model};
    uint32_t count = ssa->values.count;
    for (unsigned bits = 64; bits >= 8; bits /= 2) bind_loads_of_width(&binder, count, bits);
    for (uint32_t v = 0; v < count; v++) {
        Value *value = ssa_value(ssa, v);
        if (value->kind == VALUE_ACCESS && value->operation.op == OP_LOAD && reads_fixed_parameter(model, value))
            value->kind = VALUE_REMOVED;
    }
    ssa_tidy(ssa);
    ssa_simplify(ssa);
}
