#include "check/model/model.h"

#include <inttypes.h>

#include "check/model/plausible.h"

uint32_t model_add_input(Model *model, uint32_t region, uint64_t offset, uint32_t bytes, const SourceScalar *scalar)
{
    Arena *arena = model->ssa->arena;
    Input input = {
        .name = "", .region = region, .offset = offset, .bytes = bytes, .pointee = NO_INDEX, .multiple_of = 1};
    if (scalar) {
        input.type = scalar->type;
        input.kind = scalar->type->kind;
    }
    if (region != NO_REGION) {
        Region *holder = &model->regions.items[region];
        bool is_whole = holder->kind == REGION_PARAMETER ? !holder->variable->is_array : !offset;
        const char *path = scalar ? scalar->path : is_whole ? "" : arena_format(arena, "+%" PRIu64, offset);
        input.name = arena_format(arena, "%s%s", holder->kind == REGION_PARAMETER ? holder->name : "", path);
        input.has_source_name = scalar || is_whole;
        LIST_PUSH(arena, holder->inputs, model->inputs.count);
    }
    LIST_PUSH(arena, model->inputs, input);
    return model->inputs.count - 1;
}

uint32_t model_add_input_value(Model *model, uint32_t input)
{
    Value value = {.kind = VALUE_INPUT, .bits = (uint8_t)(model_input(model, input)->bytes * 8), .index = input};
    return ssa_add(model->ssa, value, NULL);
}

uint32_t model_input_of(const Model *model, const Value *value)
{
    return value_input(ssa_unresized(model->ssa, value));
}

void model_print(FILE *out, const Model *model)
{
    for (uint32_t i = 0; i < model->inputs.count; i++) {
        const Input *input = model_input(model, i);
        if (!input->matters) continue;
        const Region *holder = model_holder(model, input);
        bool is_entry = input->is_loaded && holder && holder->kind != REGION_PARAMETER;
        (void)fprintf(out, "in%" PRIu32 " = %s%s", i, is_entry ? holder->name : "", input->name);
        if (input_is_integer(input))
            (void)fprintf(out, ", from %s to %s in steps of %s\n", wide_text(input->range.low).text,
                          wide_text(input->range.high).text, wide_text(input->multiple_of).text);
        else
            (void)fputs(input->kind == SOURCE_POINTER ? ", a pointer\n" : ", a float\n", out);
    }
    ssa_print(out, model->ssa);
}

Wide model_buffer_limit(const Model *model, const Region *region)
{
    return region->is_shape_table ? wide_min(model->max_buffer, MAX_SHAPE_TABLE_BYTES) : (Wide)model->max_buffer;
}
