// Tells what kind of table a buffer is from how the kernel reads it. The row starts of a sparse matrix are sorted. A
// shape table, which holds sizes or strides, is one that every thread walks in a loop from the same start; it has an
// entry for each dimension or tensor, so no plausible launch makes it huge.
#include "check/model/passes.h"

// `start[i + 1] - start[i]`. The optimiser writes `a - b - 1` as `a + ~b`.
static void note_offset_table(Model *model, const Value *user)
{
    if (!value_is(user, OP_SUB) && !value_is(user, OP_ADD)) return;
    uint32_t inputs[2];
    unsigned negations = !value_is(user, OP_ADD);
    for (unsigned i = 0; i < 2; i++) {
        const Value *entry = ssa_argument(model->ssa, user, i);
        negations += value_is(entry, OP_NOT);
        inputs[i] = model_input_of(model, value_is(entry, OP_NOT) ? ssa_argument(model->ssa, entry, 0) : entry);
    }
    if (negations != 1 || inputs[0] == NO_INDEX || inputs[0] != inputs[1]) return;
    Input *table = model_input(model, inputs[0]);
    table->entries_may_differ = true;
    table->is_offset_table = table->bytes > 1; // bytes are pixels or text
}

// Whether it is an entry of the table, or the sum of one and something else.
static bool starts_from(const Model *model, const Value *value, uint32_t table)
{
    if (!value_is(value, OP_ADD)) return model_input_of(model, value) == table;
    return model_input_of(model, ssa_argument(model->ssa, value, 0)) == table ||
           model_input_of(model, ssa_argument(model->ssa, value, 1)) == table;
}

// `part[u] != part[v]`, or `for (e = start[v]; e < start[v + 1]; e++)`.
static void note_compared_entries(Model *model, const Value *test)
{
    const Ssa *ssa = model->ssa;
    for (unsigned side = 0; value_is(test, OP_COMPARE) && side < 2; side++) {
        uint32_t table = model_input_of(model, ssa_argument(ssa, test, side));
        if (table == NO_INDEX || !model_input(model, table)->is_loaded) continue;
        const Value *other = ssa_unresized(ssa, ssa_argument(ssa, test, !side));
        const Value *counter = value_is(other, OP_ADD) ? ssa_unresized(ssa, ssa_argument(ssa, other, 0)) : other;
        model_input(model, table)->entries_may_differ |=
            value_input(other) == table ||
            (ssa_is_loop_phi(ssa, counter) &&
             starts_from(model, ssa_unresized(ssa, ssa_argument(ssa, counter, 0)), table));
    }
}

static void note_sought_value(Model *model, const Value *test)
{
    uint64_t constant;
    if (!value_is_with_constant(model->ssa, test, OP_COMPARE, &constant) ||
        !comparison_is_equality(test->operation.mode))
        return;
    uint32_t input = model_input_of(model, ssa_argument(model->ssa, test, 0));
    if (input != NO_INDEX && model_input(model, input)->is_loaded) model_input(model, input)->sought = constant;
}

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
            // A phi differs between threads if they can come to it by different edges.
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

static void find_shape_tables(Model *model)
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

void model_classify_tables(Model *model)
{
    for (uint32_t v = 0; v < model->ssa->values.count; v++) {
        const Value *value = ssa_value(model->ssa, v);
        note_offset_table(model, value);
        note_sought_value(model, value);
        note_compared_entries(model, value);
    }
    find_shape_tables(model);
}
