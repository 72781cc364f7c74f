// Finds the tables of sizes and strides that every thread walks from the same start. They have an entry for each
// dimension or tensor, so no plausible launch makes them huge.
#include "check/model/model.h"
#include "check/model/plausible.h"

static bool varies_by_itself(const Model *model, const Value *value)
{
    if (value->kind == VALUE_INPUT) return special_is_position(value->index);
    if (value->kind != VALUE_LOAD) return value->kind == VALUE_UNKNOWN;
    const Region *region = model_region_of(model, ssa_argument(model->ssa, value, 0));
    return !region || region->is_written || region_is_private(region->kind);
}

// For each value, whether it can differ between the threads of a grid on the same trip of their loops.
static bool *find_varying(const Model *model)
{
    const Ssa *ssa = model->ssa;
    bool *varies = ARENA_NEW(ssa->scratch, bool, ssa->values.count);
    for (bool changed = true; changed;) {
        changed = false;
        uint32_t past_latest_fork = 0;
        for (uint32_t b = 0; b < ssa->blocks.count; b++) {
            const Block *block = ssa_block(ssa, b);
            bool joins = block->loop == b ? block->predecessors.count > 2 : past_latest_fork > block->dominator;
            for (uint32_t v = b ? block->first : 0; v < block->end; v++) {
                const Value *value = ssa_value(ssa, v);
                bool now = varies[v] || varies_by_itself(model, value) || (value->kind == VALUE_PHI && joins);
                for (uint32_t i = 0; i < (value->kind == VALUE_ACCESS ? 1 : value->argument_count); i++)
                    now |= varies[value->arguments[i]];
                changed |= now != varies[v];
                varies[v] = now;
            }
            if (block->ending == END_BRANCH && varies[block->condition]) past_latest_fork = b + 1;
        }
    }
    return varies;
}

static bool holds_sizes(const Model *model, const Region *region)
{
    for (uint32_t i = 0; i < region->inputs.count; i++) {
        const Input *input = model_input(model, region->inputs.items[i]);
        if (input->matters && input_is_integer(input)) return region->kind == REGION_BUFFER && !region->is_written;
    }
    return false;
}

void model_find_shape_tables(Model *model)
{
    const Ssa *ssa = model->ssa;
    const bool *varies = find_varying(model);
    bool *is_indexed_by_thread = ARENA_NEW(ssa->scratch, bool, model->regions.count), is_parallel = false;
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) {
        const Value *access = ssa_value(ssa, v);
        if (access->kind != VALUE_ACCESS || access->region >= MANY_REGIONS) continue;
        is_indexed_by_thread[access->region] |= varies[v];
        is_parallel |= varies[v];
        model_region_of(model, access)->is_shape_table |= ssa_block(ssa, access->block)->loop != NO_INDEX;
    }
    for (uint32_t r = 0; r < model->regions.count; r++) {
        Region *region = &model->regions.items[r];
        region->is_shape_table &= is_parallel && !is_indexed_by_thread[r] && holds_sizes(model, region);
    }
}

Wide model_buffer_limit(const Model *model, const Region *region)
{
    return region->is_shape_table ? wide_min(model->max_buffer, MAX_SHAPE_TABLE_BYTES) : (Wide)model->max_buffer;
}
