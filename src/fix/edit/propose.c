#include "fix/edit/propose.h"

#include "fix/edit/widening.h"

const char *const CAUSE_NAMES[CAUSE_NONE] = {
#define X(name, spelling) spelling,
    CAUSES(X)
#undef X
};

Proposer *proposer_new(Arena *arena, const EditedFile *files, uint32_t count)
{
    SyntaxFile *texts = ARENA_NEW(arena, SyntaxFile, count);
    for (uint32_t i = 0; i < count; i++) texts[i] = (SyntaxFile){files[i].code, files[i].length};
    Proposer proposer = {.arena = arena, .files = files, .syntax = syntax_read(arena, texts, count)};
    return arena_copy(arena, &proposer, 1, sizeof proposer);
}

void proposer_keep_wrapping(Proposer *proposer, Extent statement)
{
    LIST_PUSH(proposer->arena, proposer->wrapping, statement);
}

static void add_reach(Arena *arena, Widening *widening, const Routine *routine, Proposal *proposal)
{
    uint32_t earlier = proposal->statements.count;
    const Node *latest = NULL;
    for (uint32_t i = 0; i < routine->nodes.count; i++) {
        const Node *node = routine->nodes.items[i];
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

Proposal propose_edits(Arena *arena, const Proposer *proposer, const Fault *faults, uint32_t count)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    Widening widening = {&scratch, proposer,
                         .routines = ARENA_NEW(&scratch, RoutineMarks, proposer->syntax.routines.count)};
    for (uint32_t i = 0; i < count; i++) aim_at_fault(&widening, &faults[i]);
    spread_widths(&widening);
    choose_casts(&widening);
    Proposal proposal = {0};
    TextEditList edits = spell_edits(&widening);
    for (uint32_t i = 0; i < edits.count; i++)
        LIST_PUSH(arena, proposal.edits,
                  (TextEdit){edits.items[i].extent, arena_format(arena, "%s", edits.items[i].text)});
    for (uint32_t i = 0; i < widening.touched.count; i++)
        add_reach(arena, &widening, widening.touched.items[i], &proposal);
    arena_release(&scratch);
    return proposal;
}

static bool comes_before(Extent a, Extent b)
{
    return a.file != b.file ? a.file < b.file : a.start != b.start ? a.start < b.start : a.end < b.end;
}

// By insertion, since edits are made nearly in order, and qsort is not stable.
static void sort_edits(TextEditList edits)
{
    for (uint32_t i = 1; i < edits.count; i++) {
        TextEdit edit = edits.items[i];
        uint32_t at = i;
        for (; at && comes_before(edit.extent, edits.items[at - 1].extent); at--) edits.items[at] = edits.items[at - 1];
        edits.items[at] = edit;
    }
}

void edits_settle(Arena *arena, TextEditList *edits)
{
    sort_edits(*edits);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < edits->count; i++) {
        TextEdit edit = edits->items[i], *last = kept ? &edits->items[kept - 1] : NULL;
        if (!last || last->extent.file != edit.extent.file || last->extent.end < edit.extent.start) {
            edits->items[kept++] = edit;
        } else if (last->extent.end == edit.extent.start) {
            last->extent.end = edit.extent.end;
            last->text = arena_format(arena, "%s%s", last->text, edit.text);
        }
    }
    edits->count = kept;
}

const char *edits_apply(Arena *arena, TextEditList edits, const char *text, Extent part)
{
    StringList pieces = {0};
    for (uint32_t i = 0; i < edits.count; i++) {
        Extent edited = edits.items[i].extent;
        if (edited.file != part.file || edited.start < part.start || edited.end > part.end) continue;
        STRINGS_ADD(arena, pieces, arena_text(arena, text + part.start, edited.start - part.start),
                    edits.items[i].text);
        part.start = edited.end;
    }
    STRINGS_ADD(arena, pieces, arena_text(arena, text + part.start, part.end - part.start));
    return strings_join(arena, pieces, "");
}
