#include "check/advice/divisions.h"

static bool divides_by_variable(const Ssa *ssa, const Value *value)
{
    return (value_is(value, OP_DIV) || value_is(value, OP_REM)) && value->bits == 64 &&
           ssa_argument(ssa, value, 1)->kind != VALUE_CONSTANT;
}

// Each value's own place; for one without, the earliest that uses it or anything else without a place that comes of it.
static SourcePlace *find_places(Arena *arena, const Ssa *ssa, bool *is_borrowed)
{
    SourcePlace *places = ARENA_NEW(arena, SourcePlace, ssa->values.count);
    for (uint32_t b = ssa->blocks.count; b-- > 0;) {
        const Block *block = ssa_block(ssa, b);
        // Such a block has no line, or inherits that of whatever came before it.
        bool has_lost_lines = block->is_bypassed;
        for (uint32_t v = block->end; v-- > block->first;) {
            const Value *value = ssa_value(ssa, v);
            is_borrowed[v] = has_lost_lines || !value->shown_at || !value->shown_at->place.line;
            if (!is_borrowed[v]) places[v] = value->shown_at->place;
            for (uint32_t i = 0; places[v].line && i < value->argument_count; i++) {
                SourcePlace *use = &places[value->arguments[i]];
                bool is_earlier = !use->line || use->file != places[v].file || places[v].line < use->line;
                if (value->arguments[i] < v && is_earlier) *use = places[v];
            }
        }
    }
    return places;
}

static Division locate(const KernelView *view, DivisionFinder finder, uint32_t v, SourcePlace use)
{
    const Value *value = ssa_value(&view->ssa, v);
    if (!use.line) return (Division){v, value->shown_at->place, false};
    uint32_t input = model_input_of(&view->model, ssa_argument(&view->ssa, value, 1));
    const char *name = input == NO_INDEX ? NULL : model_input(&view->model, input)->name;
    uint32_t line = finder.find_line ? finder.find_line(finder.context, use, name) : 0;
    return line ? (Division){v, {use.file, line, 0, use.in_toolkit}, false} : (Division){v, use, true};
}

DivisionList divisions_find(Arena *arena, const KernelView *view, DivisionFinder finder)
{
    const Ssa *ssa = &view->ssa;
    bool *is_borrowed = ARENA_NEW(arena, bool, ssa->values.count);
    const SourcePlace *places = find_places(arena, ssa, is_borrowed);
    DivisionList divisions = {0};
    for (uint32_t v = 0; v < ssa->values.count; v++)
        if (divides_by_variable(ssa, ssa_value(ssa, v)))
            LIST_PUSH(arena, divisions,
                      is_borrowed[v] ? locate(view, finder, v, places[v]) : (Division){v, places[v], false});
    return divisions;
}
