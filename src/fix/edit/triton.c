// Edits for a Triton function. Python has no declarations, so a value is widened where it is made: a program's id or a
// loaded index where it is read, and anything else where it is multiplied.
#include "fix/edit/propose.h"
#include "fix/edit/triton_values.h"

typedef struct {
    Arena *arena;
    TritonValues function;
    uint32_t file;
    const char *language; // the function's name for triton.language
    const Fault *fault;
    TextEditList edits;
} TritonEditor;

typedef bool NodeTest(const TritonEditor *editor, const Node *node);

static const TritonValue *value_of(const TritonEditor *editor, const Node *node)
{
    return &editor->function.values[node->index];
}

static const TritonRole *role_of(const TritonEditor *editor, const Node *node)
{
    return &editor->function.roles[node->index];
}

static void add_edit(TritonEditor *editor, uint32_t start, uint32_t end, const char *text)
{
    LIST_PUSH(editor->arena, editor->edits, (TextEdit){{editor->file, start, end}, text});
}

// A constexpr has no `.to`, and an argument that equals 1 is compiled as one. `tl.cast` takes both.
static void cast(TritonEditor *editor, const Node *node)
{
    Arena *arena = editor->arena;
    if (node->kind != NODE_BINARY && node->kind != NODE_UNARY && value_of(editor, node)->is_tensor) {
        add_edit(editor, node->end, node->end, arena_format(arena, ".to(%s.int64)", editor->language));
    } else if (node->kind == NODE_GROUP) { // whose parentheses become the call's
        add_edit(editor, node->start, node->start, arena_format(arena, "%s.cast", editor->language));
        add_edit(editor, node->first->end, node->first->end, arena_format(arena, ", %s.int64", editor->language));
    } else {
        add_edit(editor, node->start, node->start, arena_format(arena, "%s.cast(", editor->language));
        add_edit(editor, node->end, node->end, arena_format(arena, ", %s.int64)", editor->language));
    }
    triton_values_widen(&editor->function, node);
}

static void undo_narrowing(TritonEditor *editor, const Node *call)
{
    const Node *type = triton_narrow_type(call);
    add_edit(editor, type->end - (uint32_t)strlen(type->text), type->end, "int64");
    triton_values_widen(&editor->function, call);
}

static bool match_width(TritonEditor *editor, const Node *widened, const Node *other)
{
    const TritonValue *wide = value_of(editor, widened), *value = value_of(editor, other);
    if (!wide->is_wide || !wide->is_widened || value->is_wide || !(wide->is_integer || value->is_integer) ||
        value->is_float || other->kind == NODE_ASSIGNMENT)
        return false;
    if (triton_narrow_type(other))
        undo_narrowing(editor, other);
    else
        cast(editor, other);
    return true;
}

// Triton wants one type for all the values of a variable that meet, as in `at = 0` and a loop's `at += pid * step`.
static void match_meeting_values(TritonEditor *editor)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        FOR_EACH (meeting, editor->function.flow.meetings)
            has_changed |= match_width(editor, meeting->earlier, meeting->later) ||
                           match_width(editor, meeting->later, meeting->earlier);
    }
}

// What to cast in an operation that has no root. NULL for a sum whose terms may be pointers or floats.
static const Node *operand_to_cast(const TritonEditor *editor, const Node *node)
{
    if (node->kind == NODE_CALL) {
        const Node *limit = python_call_argument(node, 1, "arg2");
        return limit ? limit : python_call_argument(node, 0, "arg1");
    }
    if (!node_is(node, NODE_BINARY, "* <<") && !value_of(editor, node)->is_integer) return NULL;
    bool keeps_first =
        node->kind == NODE_ASSIGNMENT || (value_of(editor, node->first)->is_constant && *node->text != '<');
    return keeps_first ? node_second(node) : node->first;
}

static void widen_operation(TritonEditor *editor, const Node *node)
{
    const TritonValue *value = value_of(editor, node);
    // A variable that several branches set has a root in each.
    while (value->root && !editor->fault->is_cautious) {
        cast(editor, value->root);
        match_meeting_values(editor);
    }
    const Node *operand = value->is_wide ? NULL : operand_to_cast(editor, node);
    if (operand) cast(editor, operand);
    match_meeting_values(editor);
}

static bool names_operand(const TritonEditor *editor, const Node *node)
{
    const char *const *names = editor->fault->operands;
    for (const Node *operand = names ? node->first : NULL; operand; operand = operand->next)
        for (int i = 0; i < 2; i++)
            if (names[i] && node_is(operand, NODE_NAME, names[i])) return true;
    return false;
}

// A product with what is loaded, or with a function's result, may be of floats, unless it is a term of an address.
static bool may_be_data(const TritonEditor *editor, const Node *node)
{
    const TritonValue *value = value_of(editor, node);
    if (value->is_float) return true;
    if (value->is_integer || value->has_program_id || role_of(editor, node)->is_in_address || node->kind == NODE_CALL ||
        names_operand(editor, node))
        return false;
    for (const Node *operand = node->first; operand; operand = operand->next)
        if (operand->kind == NODE_CALL && !value_of(editor, operand)->is_integer) return true;
    while (triton_passes_width_on(node)) node = node->parent;
    const Node *call = node->parent && node->parent->kind == NODE_ASSIGNMENT ? node->parent->parent : node->parent;
    return node_is(call, NODE_CALL, "load store");
}

static Extent statement_of(const TritonEditor *editor, const Node *node)
{
    return (Extent){editor->file, node_root(node)->start, node_root(node)->end};
}

static bool is_in_statement(const TritonEditor *editor, const Node *node)
{
    return extents_overlap(statement_of(editor, node), editor->fault->statement);
}

static bool is_in_address(const TritonEditor *editor, const Node *node)
{
    return role_of(editor, node)->is_in_address && node_is(node, NODE_BINARY, "* <<");
}

static bool scales_root(const TritonEditor *editor, const Node *node)
{
    return is_in_address(editor, node) && value_of(editor, node)->root;
}

static bool can_overflow(const TritonEditor *editor, const Node *node)
{
    bool is_sum = node_is(node, NODE_BINARY, "+ -") || node_is(node, NODE_ASSIGNMENT, "+= -=") ||
                  node_is(node, NODE_CALL, "range");
    if (!node_is(node, NODE_BINARY, "* <<") && !(is_sum && editor->fault->cause != CAUSE_PRODUCT)) return false;
    const TritonValue *value = value_of(editor, node);
    return (!value->is_wide || value->is_widened) && !value->is_constant && !role_of(editor, node)->is_block_offset &&
           !may_be_data(editor, node);
}

// Returns whether it met any, though an earlier edit may have widened them.
static bool widen_arithmetic(TritonEditor *editor, NodeTest *is_suspect)
{
    bool has_met = false;
    FOR_EACH_POINTER (node, editor->function.flow.nodes) {
        if (!is_suspect(editor, node) || !can_overflow(editor, node)) continue;
        widen_operation(editor, node);
        has_met = true;
    }
    return has_met;
}

// Triton narrows only where it is told to.
static void undo_narrowings(TritonEditor *editor)
{
    FOR_EACH_POINTER (node, editor->function.flow.nodes)
        while (value_of(editor, node)->narrowing && is_in_statement(editor, node))
            undo_narrowing(editor, value_of(editor, node)->narrowing);
    match_meeting_values(editor);
}

static void repair(TritonEditor *editor, const Fault *fault)
{
    editor->fault = fault;
    if (fault->cause == CAUSE_MASK || fault->cause == CAUSE_HALVES) return;
    if (fault->cause == CAUSE_NARROWING || fault->cause == CAUSE_CONVERSION) {
        undo_narrowings(editor);
        return;
    }
    // The compiler gives a product that it moves out of a loop the line of that loop.
    bool is_found = widen_arithmetic(editor, is_in_statement) || fault->cause != CAUSE_PRODUCT ||
                    widen_arithmetic(editor, names_operand);
    if (!is_found || fault->is_sweeping) widen_arithmetic(editor, scales_root);
    if (fault->is_thorough) widen_arithmetic(editor, is_in_address);
}

static const char *language_name(Arena *arena, const PythonFlow *flow)
{
    FOR_EACH_POINTER (node, flow->nodes) {
        const Node *module = node_is(node, NODE_CALL, "program_id arange") ? python_call_object(node) : NULL;
        if (module) return arena_text(arena, flow->code + module->start, module->end - module->start);
    }
    return "tl";
}

Proposal propose_triton_edits(Arena *arena, const char *code, Extent function, const Fault *faults, uint32_t count)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    TritonEditor editor = {arena, triton_values_read(&scratch, code, (Span){function.start, function.end}),
                           .file = function.file};
    editor.language = language_name(&scratch, &editor.function.flow);
    for (uint32_t i = 0; i < count; i++)
        if (extents_overlap(faults[i].statement, function)) repair(&editor, &faults[i]);
    edits_normalise(arena, &editor.edits);
    Proposal proposal = {.edits = editor.edits};
    const Node *latest = NULL;
    FOR_EACH_POINTER (node, editor.function.flow.nodes) {
        if (!value_of(&editor, node)->is_widened || node_root(node) == latest) continue;
        latest = node_root(node);
        LIST_PUSH(arena, proposal.statements, statement_of(&editor, node));
    }
    if (proposal.edits.count) LIST_PUSH(arena, proposal.functions, function);
    arena_release(&scratch);
    return proposal;
}

Extent triton_function_at(const SourceFile *file, Extent statement)
{
    uint32_t def = source_def_line(file, source_line_at(file, statement.start)), end = source_function(file, def).end;
    return (Extent){statement.file, source_line_code(file, def).start, end > statement.end ? end : statement.end};
}
