// Edits for a Triton function. Python has no declarations, so a value is widened where it is made: a program's id where
// it is read, and anything else where it is multiplied.
#include "fix/edit/propose.h"
#include "front/source/tree.h"

// Of one search for a value's source.
enum { MOST_DEFINITIONS = 6, MOST_STEPS = 400 };

#define NARROW_TYPES "int32 uint32 int16 uint16"

// A node of Python has no type until an edit gives it this one.
static const CType INT64 = {.kind = TYPE_INTEGER, .bits = 64};

typedef struct {
    Arena *arena;
    const char *code;
    NodeList nodes; // of the whole function
    Fault fault;
    const char *const *operands;
    bool needs_narrow_ids; // as the offsets of a block pointer do
    TextEditList edits;
} TritonEditor;

static void add_edit(TritonEditor *editor, uint32_t start, uint32_t end, const char *text)
{
    LIST_PUSH(editor->arena, editor->edits, (TextEdit){{editor->fault.statement.file, start, end}, text});
}

// The expression that a comma separates from this one, on either side, in its statement; or NULL.
static const Node *tuple_neighbour(const TritonEditor *editor, const Node *node, int step)
{
    for (uint32_t i = node->index + (uint32_t)step; i < editor->nodes.count; i += (uint32_t)step) {
        const Node *other = editor->nodes.items[i];
        if (other->parent) continue;
        const char *gap = editor->code + (step > 0 ? node : other)->end;
        return gap[strspn(gap, " ")] == ',' ? other : NULL;
    }
    return NULL;
}

// The value that a name was last given before this use, or NULL for an argument, a constexpr or a loop's counter.
// `a, b = x, y` has been read as `a`, `b = x` and `y`.
static const Node *definition(const TritonEditor *editor, const Node *name)
{
    for (uint32_t i = name->kind == NODE_NAME ? name->index : 0; i--;) {
        const Node *assignment = editor->nodes.items[i];
        if (!node_is(assignment, NODE_ASSIGNMENT, "=") || assignment->parent) continue;
        const Node *target = assignment;
        while (target && !node_is(target == assignment ? target->first : target, NODE_NAME, name->text))
            target = tuple_neighbour(editor, target, -1);
        if (!target) continue;
        const Node *value = assignment;
        while (value && (target = tuple_neighbour(editor, target, -1))) value = tuple_neighbour(editor, value, 1);
        return value == assignment ? node_second(value) : value;
    }
    return NULL;
}

// Whether the node's width is that of its operand.
static bool passes_width_on(const Node *operand)
{
    const Node *node = operand->parent;
    return node->kind == NODE_GROUP || node->kind == NODE_UNARY || node_is(node, NODE_BINARY, "+ - * // % << >>") ||
           (node->kind == NODE_SUBSCRIPT && operand == node->first) ||
           (node_is(node, NODE_CALL, "minimum maximum min max multiple_of max_contiguous") && operand != node->first);
}

typedef bool NodeTest(const Node *node);

static const Node *search_sources(const TritonEditor *editor, const Node *node, NodeTest *test, int definitions,
                                  int *steps)
{
    if (--*steps < 0) return NULL;
    if (test(node)) return node;
    const Node *found = definitions ? definition(editor, node) : NULL;
    if (found) return search_sources(editor, found, test, definitions - 1, steps);
    for (const Node *operand = node->first; operand && !found; operand = operand->next)
        if (passes_width_on(operand)) found = search_sources(editor, operand, test, definitions, steps);
    return found;
}

// The first node that passes a test among those that a value is computed from.
static const Node *find_source(const TritonEditor *editor, const Node *node, NodeTest *test)
{
    return search_sources(editor, node, test, MOST_DEFINITIONS, &(int){MOST_STEPS});
}

static bool reads_id(const Node *node)
{
    return node_is(node, NODE_CALL, "program_id");
}

static const Node *type_argument(const Node *node, const char *names)
{
    for (const Node *argument = node_is(node, NODE_CALL, "to cast") ? node->first : NULL; argument;
         argument = argument->next) {
        const Node *value = argument->kind == NODE_ASSIGNMENT ? node_second(argument) : argument;
        if (node_is(value, NODE_MEMBER, names)) return value;
    }
    return NULL;
}

static bool widens(const Node *node)
{
    return type_is_wide(node->type) || type_argument(node, "int64 uint64");
}

static bool narrows(const Node *node)
{
    return !type_is_wide(node->type) && type_argument(node, NARROW_TYPES);
}

static bool is_no_integer(const Node *node)
{
    return (node->kind == NODE_NUMBER && strchr(node->text, '.')) || node_is(node, NODE_BINARY, "/") ||
           type_argument(node, "float16 bfloat16 float32 float64");
}

static bool is_tensor(const Node *node)
{
    return node_is(node, NODE_CALL, "program_id num_programs arange load to");
}

// A number, or a name in capitals, which by custom is a constexpr.
static bool is_constant(const Node *node)
{
    return node->kind == NODE_NUMBER || (node->kind == NODE_NAME && !strpbrk(node->text, LOWER_CASE_LETTERS));
}

// A constexpr has no `.to`, and an argument that equals 1 is compiled as one. `tl.cast` takes both.
static void cast(TritonEditor *editor, const Node *node)
{
    editor->nodes.items[node->index]->type = INT64;
    if (node->kind != NODE_BINARY && node->kind != NODE_UNARY && find_source(editor, node, is_tensor)) {
        add_edit(editor, node->end, node->end, ".to(tl.int64)");
    } else {
        add_edit(editor, node->start, node->start, "tl.cast(");
        add_edit(editor, node->end, node->end, ", tl.int64)");
    }
}

static void widen_operation(TritonEditor *editor, const Node *node)
{
    const Node *id = editor->needs_narrow_ids ? NULL : find_source(editor, node, reads_id);
    if (id) {
        cast(editor, id);
        return;
    }
    const Node *left = node_without_parentheses(node->first), *right = node_second(node);
    if (node_is(left, NODE_BINARY, "* <<"))
        widen_operation(editor, left);
    else
        cast(editor, is_constant(left) && *node->text == '*' && !is_constant(right) ? right : node->first);
}

static bool names_operand(const TritonEditor *editor, const Node *node)
{
    for (const Node *operand = node->first; operand; operand = operand->next)
        for (int i = 0; i < 2; i++)
            if (editor->operands[i] && node_is(operand, NODE_NAME, editor->operands[i])) return true;
    return false;
}

// A product with what is loaded, or with a function's result, may be of floats, unless it is a term of an address.
static bool may_be_data(const TritonEditor *editor, const Node *node)
{
    if (find_source(editor, node, is_no_integer)) return true;
    if (names_operand(editor, node) || find_source(editor, node, reads_id)) return false;
    for (const Node *operand = node->first; operand; operand = operand->next)
        if (operand->kind == NODE_CALL && !node_is(operand, NODE_CALL, "arange num_programs")) return true;
    while (node->parent && passes_width_on(node)) node = node->parent;
    return node_is(node->parent, NODE_CALL, "store") && node != node_second(node->parent);
}

static bool is_in_statement(const TritonEditor *editor, const Node *node)
{
    Extent statement = editor->fault.statement;
    return extents_overlap((Extent){statement.file, node_root(node)->start, node_root(node)->end}, statement);
}

static void widen_arithmetic(TritonEditor *editor, bool (*is_suspect)(const TritonEditor *, const Node *))
{
    FOR_EACH_POINTER (node, editor->nodes) {
        bool is_product = node_is(node, NODE_BINARY, "* <<");
        bool is_sum = editor->fault.cause != CAUSE_PRODUCT && node_is(node, NODE_BINARY, "+ -");
        if (!(is_product || is_sum) || !is_suspect(editor, node) || may_be_data(editor, node) ||
            find_source(editor, node, widens) || (is_constant(node->first) && is_constant(node_second(node))))
            continue;
        // The first term of a sum may be a pointer, so a sum is widened only through a program's id.
        if (is_product || (!editor->needs_narrow_ids && find_source(editor, node, reads_id)))
            widen_operation(editor, node);
    }
}

// Triton narrows only where it is told to.
static void undo_narrowing(TritonEditor *editor)
{
    FOR_EACH_POINTER (node, editor->nodes) {
        for (const Node *call; is_in_statement(editor, node) && (call = find_source(editor, node, narrows));) {
            const Node *type = type_argument(call, NARROW_TYPES);
            add_edit(editor, type->end - (uint32_t)strlen(type->text), type->end, "int64");
            editor->nodes.items[call->index]->type = INT64;
        }
    }
}

TextEditList propose_triton_edits(Arena *arena, const char *code, Span function, Fault fault,
                                  const char *const operands[2])
{
    TritonEditor editor = {arena, code, syntax_read_python(arena, code, function), fault, .operands = operands};
    FOR_EACH_POINTER (node, editor.nodes)
        editor.needs_narrow_ids |= node_is(node, NODE_CALL, "make_block_ptr advance make_tensor_descriptor");
    if (fault.cause == CAUSE_NARROWING || fault.cause == CAUSE_CONVERSION)
        undo_narrowing(&editor);
    else if (fault.cause != CAUSE_MASK && fault.cause != CAUSE_HALVES)
        widen_arithmetic(&editor, is_in_statement);
    // The compiler gives a product that it moves out of a loop the line of that loop.
    if (!editor.edits.count && fault.cause == CAUSE_PRODUCT) widen_arithmetic(&editor, names_operand);
    edits_normalise(arena, &editor.edits);
    return editor.edits;
}
