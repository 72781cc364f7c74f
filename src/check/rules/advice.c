// What the advice rules share: making a note, and following values to their sources and users.
#include "check/rules/advice.h"

#include "base/names.h"

void advisor_note(Advisor *advisor, Rule rule, Location at, const char *message, const char *details, const char *fix)
{
    Arena *arena = advisor->arena;
    SourcePlace place = at.source;
    const char *key = arena_format(arena, "%d %u %s", rule, place.line, place.line ? place.file : message);
    // Code that the compiler moved has lost its line, and a note would point nowhere.
    if ((place.file && !place.line) || !names_add(arena, &advisor->noted, key)) return;
    LIST_PUSH(
        arena, advisor->notes,
        (Finding){
            .rule = rule, .level = LEVEL_NOTE, .location = at, .message = message, .details = details, .fix = fix});
}

void advisor_spread(const Advisor *advisor, bool *is_marked, SpreadDirection direction, Passes *passes)
{
    const Ssa *ssa = advisor->ssa;
    bool to_users = direction == SPREAD_TO_USERS;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t step = 0; step < ssa->values.count; step++) {
            uint32_t v = to_users ? step : ssa->values.count - 1 - step;
            const Value *value = ssa_value(ssa, v);
            for (uint32_t i = 0; i < value->argument_count; i++) {
                uint32_t from = to_users ? value->arguments[i] : v, to = to_users ? v : value->arguments[i];
                if (is_marked[from] && !is_marked[to] && (!passes || passes(ssa, value, i)))
                    has_changed = is_marked[to] = true;
            }
        }
    }
}

const bool *advisor_find_varying(const Advisor *advisor)
{
    bool *varies = ARENA_NEW(advisor->arena, bool, advisor->ssa->values.count);
    for (uint32_t v = 0; v < advisor->ssa->values.count; v++) {
        const Value *value = ssa_value(advisor->ssa, v);
        varies[v] = value->kind == VALUE_INPUT ? value->index < SPECIAL_INPUTS
                                               : !value_is_leaf(value) && value->kind != VALUE_PURE;
    }
    advisor_spread(advisor, varies, SPREAD_TO_USERS, NULL);
    return varies;
}
