#include "check/join/concrete.h"

#include "check/search/choice.h"
#include "target/limits.h"

static bool is_known(const TermValue *value)
{
    return value && !value->is_unknown && !value->is_undefined;
}

static bool bits_of(const HostWorkload *workload, uint32_t number, uint64_t *bits)
{
    const HostValue *value = &workload->call->values.items[number];
    if (value->use == USE_POINTER) {
        const TermValue *is_null = value->is_null == NO_TERM ? NULL : host_workload_term(workload, value->is_null);
        *bits = is_known(is_null) && is_null->machine ? 0 : POINTER_ALIGNMENT;
        return true;
    }
    if (value->term == NO_TERM || !is_known(&workload->values[number])) return false;
    Wide meant = term_meant(&workload->code->terms, &workload->values[number]);
    bool is_float = term_node(&workload->code->terms, value->term)->type.is_float;
    *bits = is_float ? choice_float_bits(&(Input){.bytes = value->bytes}, term_double(meant)) : (uint64_t)meant;
    return true;
}

static HostArgument argument_for(Arena *arena, const Region *parameter, const HostWorkload *workload)
{
    static const char DIGITS[] = "0123456789abcdef";
    uint64_t bytes = parameter->variable->bytes, bits;
    char *data = memset(ARENA_NEW(arena, char, 2 * bytes + 1), UNKNOWN_DIGIT, 2 * bytes);
    for (uint32_t i = FIRST_ARGUMENT_VALUE; i < workload->call->values.count; i++) {
        const HostValue *value = &workload->call->values.items[i];
        if (value->index != parameter->parameter || value->offset + value->bytes > bytes ||
            !bits_of(workload, i, &bits))
            continue;
        for (uint64_t at = value->offset; at < value->offset + value->bytes; at++, bits >>= 8) {
            data[2 * at] = DIGITS[bits >> 4 & 15];
            data[2 * at + 1] = DIGITS[bits & 15];
        }
    }
    return (HostArgument){parameter->name, bytes, .data = data};
}

// A side that is not known is 1, which causes no wrap.
static uint32_t side_of(const HostWorkload *workload, uint32_t number)
{
    const TermValue *side = &workload->values[number];
    return is_known(side) ? (uint32_t)term_meant(&workload->code->terms, side) : 1;
}

HostLaunch concrete_launch(Arena *arena, const Model *model, const HostWorkload *workload)
{
    HostLaunch launch = {.count = 1};
    for (uint32_t axis = 0; axis < 3; axis++) {
        launch.grid[axis] = side_of(workload, FIRST_GRID_VALUE + axis);
        launch.block[axis] = side_of(workload, FIRST_BLOCK_VALUE + axis);
    }
    FOR_EACH (region, model->regions)
        if (region->kind == REGION_PARAMETER) LIST_PUSH(arena, launch.arguments, (HostArgument){0});
    FOR_EACH (region, model->regions)
        if (region->kind == REGION_PARAMETER)
            launch.arguments.items[region->parameter] = argument_for(arena, region, workload);
    return launch;
}
