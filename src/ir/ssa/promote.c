// Turns the reads and writes of variables into values and phis, by the method of Cytron and others.
#include <string.h>

#include "ir/ssa/ssa.h"

typedef struct {
    IndexList writers;   // blocks
    uint32_t last_write; // one more than the number of the latest value that writes it
    uint32_t current;    // during renaming, one more than the value that it holds
    uint8_t bits;
    bool needs_phis;
} VariableState;

static bool writes_variable(const Value *value)
{
    return value->kind == VALUE_SET || (value->kind == VALUE_STORE && value->index != NO_INDEX);
}

// A variable needs no phi if each read follows a write in its own block, or one write dominates them all.
static VariableState *survey_variables(const Ssa *ssa)
{
    VariableState *variables = ARENA_NEW(ssa->scratch, VariableState, ssa->variable_count);
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (!writes_variable(value)) continue;
        IndexList *writers = &variables[value->index].writers;
        if (!writers->count || writers->items[writers->count - 1] != value->block)
            LIST_PUSH(ssa->scratch, *writers, value->block);
    }
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (writes_variable(value)) variables[value->index].last_write = v + 1;
        if (value->kind != VALUE_GET) continue;
        VariableState *variable = &variables[value->index];
        variable->bits = value->bits;
        bool is_local = variable->last_write > ssa_block(ssa, value->block)->first;
        bool is_dominated = variable->writers.count == 1 && variable->last_write &&
                            ssa_dominates(ssa, variable->writers.items[0], value->block);
        variable->needs_phis |= !is_local && !is_dominated;
    }
    return variables;
}

static IndexList *dominance_frontiers(const Ssa *ssa)
{
    IndexList *frontiers = ARENA_NEW(ssa->scratch, IndexList, ssa->blocks.count);
    for (uint32_t b = 0; b < ssa->blocks.count; b++) {
        const Block *join = ssa_block(ssa, b);
        for (uint32_t i = 0; i < join->predecessors.count; i++)
            for (uint32_t at = join->predecessors.items[i]; at != join->dominator; at = ssa_block(ssa, at)->dominator) {
                if (frontiers[at].count && frontiers[at].items[frontiers[at].count - 1] == b) break;
                LIST_PUSH(ssa->scratch, frontiers[at], b);
            }
    }
    return frontiers;
}

// Returns the new phis of each block. A phi's `index` is its variable.
static IndexList *place_phis(Ssa *ssa, VariableState *variables)
{
    const IndexList *frontiers = dominance_frontiers(ssa);
    IndexList *phis = ARENA_NEW(ssa->scratch, IndexList, ssa->blocks.count);
    uint32_t *has_phi_for = ARENA_NEW(ssa->scratch, uint32_t, ssa->blocks.count);
    for (uint32_t k = 0; k < ssa->variable_count; k++) {
        IndexList *pending = &variables[k].writers;
        while (variables[k].needs_phis && pending->count) {
            const IndexList *frontier = &frontiers[pending->items[--pending->count]];
            for (uint32_t i = 0; i < frontier->count; i++) {
                uint32_t join = frontier->items[i];
                if (has_phi_for[join] == k + 1) continue;
                has_phi_for[join] = k + 1;
                Value phi = {.kind = VALUE_PHI, .bits = variables[k].bits, .block = join, .index = k};
                phi.argument_count = ssa_block(ssa, join)->predecessors.count;
                uint32_t added = ssa_add(ssa, phi, NULL);
                LIST_PUSH(ssa->scratch, phis[join], added);
                LIST_PUSH(ssa->scratch, *pending, join);
            }
        }
    }
    return phis;
}

typedef struct {
    uint32_t variable, old, until;
} Undo;

typedef struct {
    Ssa *ssa;
    VariableState *variables;
    const IndexList *phis;
    LIST(Undo) undo;
} Renamer;

static void assign(Renamer *renamer, uint32_t block, uint32_t variable, uint32_t value)
{
    Undo undo = {variable, renamer->variables[variable].current, ssa_block(renamer->ssa, block)->leave};
    LIST_PUSH(renamer->ssa->scratch, renamer->undo, undo);
    renamer->variables[variable].current = ssa_resolve(renamer->ssa, value) + 1;
}

static uint32_t current_value(Renamer *renamer, uint32_t variable)
{
    const VariableState *state = &renamer->variables[variable];
    if (state->current) return state->current - 1;
    return ssa_add(renamer->ssa, (Value){.kind = VALUE_UNDEFINED, .bits = state->bits}, NULL);
}

static void feed_phis(Renamer *renamer, uint32_t from, uint32_t to)
{
    const IndexList *phis = &renamer->phis[to];
    uint32_t edge = 0;
    while (phis->count && ssa_block(renamer->ssa, to)->predecessors.items[edge] != from) edge++;
    for (uint32_t i = 0; i < phis->count; i++) {
        uint32_t argument = current_value(renamer, ssa_value(renamer->ssa, phis->items[i])->index);
        ssa_value(renamer->ssa, phis->items[i])->arguments[edge] = argument;
    }
}

static void rename_block(Renamer *renamer, uint32_t b)
{
    Ssa *ssa = renamer->ssa;
    const Block *block = ssa_block(ssa, b);
    while (renamer->undo.count && renamer->undo.items[renamer->undo.count - 1].until <= block->enter) {
        Undo undo = renamer->undo.items[--renamer->undo.count];
        renamer->variables[undo.variable].current = undo.old;
    }
    for (uint32_t i = 0; i < renamer->phis[b].count; i++)
        assign(renamer, b, ssa_value(ssa, renamer->phis[b].items[i])->index, renamer->phis[b].items[i]);
    for (uint32_t v = block->first; v < block->end; v++) {
        Value *value = ssa_value(ssa, v);
        if (value->kind == VALUE_GET) {
            ssa_replace(ssa, v, current_value(renamer, value->index));
        } else if (writes_variable(value)) {
            assign(renamer, b, value->index, value->arguments[value->argument_count - 1]);
            value->index = NO_INDEX;
            if (value->kind == VALUE_SET) value->kind = VALUE_REMOVED;
        }
    }
    for (unsigned i = 0; i < block_successor_count(block); i++) feed_phis(renamer, b, block->successors[i]);
}

void ssa_promote_variables(Ssa *ssa)
{
    Renamer renamer = {.ssa = ssa, .variables = survey_variables(ssa)};
    renamer.phis = place_phis(ssa, renamer.variables);
    uint32_t *preorder = ARENA_NEW(ssa->scratch, uint32_t, ssa->blocks.count);
    for (uint32_t b = 0; b < ssa->blocks.count; b++) preorder[ssa_block(ssa, b)->enter] = b;
    for (uint32_t i = 0; i < ssa->blocks.count; i++) rename_block(&renamer, preorder[i]);
    ssa->variable_count = 0;
    ssa_tidy(ssa);
}
