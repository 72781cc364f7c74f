// How much memory a workload takes, and how far it is from an ordinary one.
#include "host/search/space.h"
#include "target/limits.h"

enum { USUAL_ELEMENT_BYTES = 4, ODD_MEMORY_FACTOR = 4, EDGE_BITS = 27 };

// Small enough to add a few, or to multiply two.
static Wide capped(Wide value)
{
    return wide_min(wide_abs(value), wide_power(60));
}

static Wide exact_value(const HostSpace *space, uint32_t value)
{
    return capped(space->terms[space->values.items[value]].exact);
}

static Wide tensors_bytes(const HostSpace *space)
{
    Wide total = 0;
    FOR_EACH (index, space->tensors) {
        const HostTensor *tensor = &space->code->tensors.items[*index];
        total += capped(capped(space_value(space, tensor->elements)->exact) *
                        capped(space_value(space, tensor->element_bytes)->exact));
    }
    return total;
}

static Wide allocated_bytes(const HostSpace *space)
{
    Wide total = 0;
    FOR_EACH (value, space->call->values) {
        Term bytes = value->use == USE_BYTES ? value->term : NO_TERM;
        if (value->use == USE_POINTER) bytes = value->allocated_bytes;
        if (bytes != NO_TERM && !space_value(space, bytes)->is_unknown)
            total += capped(space_value(space, bytes)->exact);
    }
    return total;
}

// The sides of a new tensor, or the count that a pool is asked for.
static Wide allocated_elements(const HostSpace *space)
{
    Wide elements = space->call->kind == CALL_ALLOCATION;
    for (uint32_t i = 0; i < space->values.count; i++)
        if (space->call->values.items[i].use == USE_COUNT) elements = capped(elements * exact_value(space, i));
    return elements;
}

static Wide element_bytes(const HostCall *call)
{
    FOR_EACH (value, call->values)
        if (value->use == USE_BYTES) return 1;
    FOR_EACH (value, call->values)
        if (value->use == USE_POINTER && value->element_bytes) return value->element_bytes;
    return USUAL_ELEMENT_BYTES;
}

// Scalars come with no tensor. Their largest product is taken to count elements, as are rows times a width, and each
// block is taken to have a warp's worth.
static Wide counted_elements(const HostSpace *space)
{
    Wide largest[ROLE_COUNT + 1] = {[ROLE_WIDTH] = 1, [ROLE_ROWS] = 1};
    FOR_EACH (variable, space->variables)
        if (variable->input->kind != HOST_SIDE)
            largest[variable->role] = wide_max(largest[variable->role], capped(space->terms[variable->position].exact));
    Wide rows = wide_max(largest[ROLE_ROWS], wide_max(largest[ROLE_BATCH], largest[ROLE_SIDE]));
    Wide most = wide_max(largest[ROLE_COUNT], space->multiplies_width ? rows : rows * largest[ROLE_WIDTH]);
    Wide least_row = role_bounds(ROLE_WIDTH).least;
    const Wide units[] = {
        [COUNTS_ELEMENTS] = 1, [COUNTS_HEADS] = least_row, [COUNTS_ROWS] = wide_max(largest[ROLE_WIDTH], least_row)};
    if (space->products.count) space_mark_used(space, space->terms, space->is_used);
    FOR_EACH (product, space->products)
        if (space->is_used[product->position] && !space->terms[product->position].is_unknown)
            most = wide_max(most, capped(space->terms[product->position].exact) * units[product->unit]);
    if (space->call->kind != CALL_LAUNCH) return most;
    Wide threads = WARP_THREADS;
    for (uint32_t axis = 0; axis < 3; axis++) threads = capped(threads * exact_value(space, FIRST_GRID_VALUE + axis));
    return wide_max(most, threads);
}

uint64_t space_memory(const HostSpace *space)
{
    Wide counted = capped(wide_max(counted_elements(space), allocated_elements(space))) * element_bytes(space->call);
    return (uint64_t)capped(wide_max(wide_max(tensors_bytes(space), allocated_bytes(space)), counted));
}

HostRealism space_realism(const HostSpace *space, const Wide *point, uint64_t memory)
{
    HostRealism realism = memory <= space->memory                       ? HOST_ORDINARY
                          : memory / ODD_MEMORY_FACTOR <= space->memory ? HOST_ODD
                                                                        : HOST_EXTREME;
    for (uint32_t i = 0; i < space->variables.count; i++) {
        const HostVariable *variable = &space->variables.items[i];
        while (realism < HOST_EXTREME && variable->role != ROLE_NONE && point[i] > variable_most(variable, realism))
            realism++;
    }
    FOR_EACH (product, space->products)
        if (realism == HOST_ORDINARY && product->unit == COUNTS_ROWS &&
            space->terms[product->position].exact > role_bounds(ROLE_ROWS).most[realism])
            realism++;
    return realism;
}

Wide host_value_limit(const HostValue *value)
{
    if (value->use == USE_GRID) return max_grid_size(value->index);
    if (value->use == USE_BLOCK) return max_block_size(value->index);
    return value->use == USE_SHARED_BYTES ? MAX_SHARED_BYTES : 0;
}

bool space_is_sound(const HostSpace *space, bool looks_past_wraps)
{
    Wide threads = 1;
    for (uint32_t i = 0; i < space->values.count; i++) {
        if (space->values.items[i] == NO_INDEX) continue;
        const HostValue *value = &space->call->values.items[i];
        const TermValue *term = &space->terms[space->values.items[i]];
        if (term->is_unknown || space->nodes[space->values.items[i]].node->type.is_float) continue;
        Wide meant = term_meant(&space->code->terms, term);
        Range fitting = term_type_range(space->nodes[space->values.items[i]].node->type);
        if (meant != term->machine && (!looks_past_wraps || !range_contains(fitting, range_of_constant(meant))))
            return false;
        Wide limit = host_value_limit(value), least = value->use != USE_SHARED_BYTES;
        if (limit && (meant > limit || meant < least)) return false;
        if (value->use == USE_BLOCK) threads *= meant;
    }
    return threads <= MAX_BLOCK_THREADS;
}

bool space_is_near_edge(const HostSpace *space)
{
    for (uint32_t i = 0; i < space->slice.order.count; i++) {
        const TermNode *node = space->nodes[i].node;
        if (node->is_constant || node->type.is_float || node->type.bits != 32) continue;
        Wide room = term_type_range(node->type).high - space->terms[i].exact;
        if (room >= 0 && room < wide_power(EDGE_BITS)) return true;
    }
    return false;
}
