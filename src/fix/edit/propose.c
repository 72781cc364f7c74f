#include "fix/edit/propose.h"

#include "fix/edit/widening.h"

const char *const CAUSE_NAMES[CAUSE_NONE] = {
    [CAUSE_PRODUCT] = "product",     [CAUSE_SUM] = "sum",
    [CAUSE_SIGN] = "sign",           [CAUSE_COUNTER] = "counter",
    [CAUSE_NARROWING] = "narrowing", [CAUSE_CONVERSION] = "conversion",
    [CAUSE_MASK] = "mask",           [CAUSE_HALVES] = "halves",
};

static void add_affected_code(Arena *arena, Widening *widening, const Routine *routine, Proposal *proposal)
{
    uint32_t earlier = proposal->statements.count;
    const Node *latest = NULL;
    FOR_EACH_POINTER (node, routine->nodes) {
        const NodeMarks *marks = node_marks(widening, node);
        bool declares =
            node->kind == NODE_INITIALISE && node->symbol && symbol_marks(widening, node->symbol)->is_widened;
        if (!(marks->is_widened || marks->cast != CAST_NONE || declares) || node_root(node) == latest) continue;
        latest = node_root(node);
        LIST_PUSH(arena, proposal->statements, node_extent(latest));
    }
    Extent whole = {routine->file, routine->start, routine->end};
    bool is_reached = proposal->statements.count > earlier;
    for (uint32_t i = 0; i < proposal->edits.count && !is_reached; i++)
        is_reached = extents_overlap(proposal->edits.items[i].extent, whole);
    if (is_reached) LIST_PUSH(arena, proposal->functions, whole);
}

Proposal propose_edits(Arena *arena, const Syntax *syntax, ExtentList wrapping, const Fault *faults, uint32_t count)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    Widening widening = {&scratch, syntax, wrapping,
                         .routines = ARENA_NEW(&scratch, RoutineMarks, syntax->routines.count)};
    for (uint32_t i = 0; i < count; i++) seed_fault(&widening, &faults[i]);
    propagate_widths(&widening);
    choose_casts(&widening);
    Proposal proposal = {.edits = emit_edits(arena, &widening)};
    for (uint32_t i = 0; i < widening.touched.count; i++)
        add_affected_code(arena, &widening, widening.touched.items[i], &proposal);
    arena_release(&scratch);
    return proposal;
}
