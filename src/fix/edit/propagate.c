// Follows wider values through the code. A value that has only become wider in type goes no further than its own
// expression. One that may now be large also widens the variables, casts, parameters and results that it passes through
// on its way to an address.
#include "fix/edit/widening.h"

RoutineMarks *routine_marks(Widening *widening, const Routine *routine)
{
    RoutineMarks *marks = &widening->routines[routine->index];
    if (!marks->nodes) {
        marks->nodes = ARENA_NEW(widening->arena, NodeMarks, routine->nodes.count);
        marks->symbols = ARENA_NEW(widening->arena, SymbolMarks, routine->symbols.count);
        LIST_PUSH(widening->arena, widening->touched, routine);
    }
    return marks;
}

NodeMarks *node_marks(Widening *widening, const Node *node)
{
    return &routine_marks(widening, node->routine)->nodes[node->index];
}

SymbolMarks *symbol_marks(Widening *widening, const CSymbol *symbol)
{
    return &routine_marks(widening, symbol->routine)->symbols[symbol->index];
}

Extent node_extent(const Node *node)
{
    return (Extent){node->routine->file, node->start, node->end};
}

static void set(Widening *widening, bool *mark)
{
    widening->has_changed |= !*mark;
    *mark = true;
}

// Whether some operand is known to be an integer, so that a cast on it is safe.
static bool has_integer_operand(const Node *node)
{
    if (!is_narrow_arithmetic(node) && node->kind != NODE_GROUP) return is_surely_integer(node);
    for (const Node *operand = node->first; operand; operand = operand->next)
        if (arithmetic_parent(operand) && has_integer_operand(operand)) return true;
    return false;
}

void require_wide(Widening *widening, const Node *operation)
{
    if (!operation->routine->source->is_read_only && has_integer_operand(operation))
        set(widening, &node_marks(widening, operation)->must_be_wide);
}

void retype_cast(Widening *widening, const Node *cast)
{
    if (!cast->routine->source->is_read_only && cast->spelling.end && !expands_loosely(cast))
        set(widening, &node_marks(widening, cast)->is_retyped);
}

// The same parameter or result of each declaration and overload of its function; or else only the symbol itself.
static const CSymbol *counterpart(const CSymbol *symbol, const Routine *other)
{
    const Routine *own = symbol->routine;
    if (other == own) return symbol;
    // A routine's first symbols are its result and its parameters.
    if (symbol->index > own->parameters.count) return NULL;
    bool is_alike = !own->is_macro && !other->is_macro && string_equals(own->name, other->name) &&
                    own->parameters.count == other->parameters.count && own->is_host == other->is_host &&
                    string_equals(own->owner ? own->owner : "", other->owner ? other->owner : "");
    return is_alike ? other->symbols.items[symbol->index] : NULL;
}

static void mark_symbol(Widening *widening, const CSymbol *symbol, bool is_large)
{
    SymbolMarks *marks = symbol_marks(widening, symbol);
    set(widening, &marks->is_widened);
    if (is_large) set(widening, &marks->is_large);
    FOR_EACH_POINTER (use, symbol->uses) routine_marks(widening, use->routine);
}

static const CSymbol *first_declarator(const CSymbol *symbol)
{
    while (symbol->previous) symbol = symbol->previous;
    return symbol;
}

bool widen_symbol(Widening *widening, const CSymbol *symbol, bool is_large)
{
    SymbolMarks *marks = symbol_marks(widening, symbol);
    if (marks->is_widened && (marks->is_large || !is_large)) return true;
    FOR_EACH_POINTER (routine, widening->syntax->routines) {
        const CSymbol *same = counterpart(symbol, routine);
        if (same && (same->routine->source->is_read_only || !can_be_widened(same))) return false;
    }
    // The declarations in a loop's head cannot be split.
    const CSymbol *first = symbol->is_in_loop_head ? first_declarator(symbol) : NULL;
    for (const CSymbol *other = first; other; other = other->next)
        if (!can_be_widened(other)) return false;
    for (const CSymbol *other = first; other; other = other->next) mark_symbol(widening, other, false);
    FOR_EACH_POINTER (routine, widening->syntax->routines)
        if (counterpart(symbol, routine)) mark_symbol(widening, counterpart(symbol, routine), is_large);
    return true;
}

bool is_unsigned_when_widened(Widening *widening, const CSymbol *symbol)
{
    if (symbol->is_in_loop_head) symbol = first_declarator(symbol);
    return symbol->type.is_unsigned && !symbol_marks(widening, symbol)->must_be_signed;
}

static bool must_be_signed(Widening *widening, const Node *node)
{
    for (const Node *operand = node->first; operand; operand = operand->next)
        if (arithmetic_parent(operand) && must_be_signed(widening, operand)) return true;
    return node_marks(widening, node)->must_be_signed;
}

bool takes_unsigned_cast(Widening *widening, const Node *node)
{
    const Node *top = arithmetic_top(node);
    const CSymbol *receiver = node_receiver(top);
    if (top->parent && top->parent->kind == NODE_CAST && type_is_wide(top->parent->type) && top->type.is_unsigned)
        return top->parent->type.is_unsigned && !must_be_signed(widening, top);
    if (!top->type.is_unsigned || must_be_signed(widening, top)) {
        // A signed product that only goes into an unsigned variable may as well have that type.
        return top->type.kind == TYPE_INTEGER && !must_be_signed(widening, top) && !top->may_be_negative && receiver &&
               type_is_wide(receiver->type) && receiver->type.is_unsigned;
    }
    if (receiver && !receiver->type.pointers && !receiver->is_auto) return is_unsigned_when_widened(widening, receiver);
    // `x - first < count` relies on a negative difference being huge.
    return node_is(top->parent, NODE_BINARY, COMPARISONS) && top->may_be_negative;
}

// After `if (i >= n) return;`, or inside `if (i < n)`, a 32-bit `n` keeps `i` as small as it was.
static bool is_bounded(Widening *widening, const Node *use)
{
    NodeList tests = use->symbol->tests;
    for (uint32_t i = 0; i < tests.count && tests.items[i]->index < use->index; i++) {
        const Node *bound = node_second(tests.items[i]);
        if (ctype_is_integer(bound->type) && !type_is_wide(bound->type) && bound->kind != NODE_NUMBER &&
            !node_marks(widening, bound)->is_large)
            return true;
    }
    return false;
}

// Unsigned data may be meant to wrap: `out[i] = i * seed >> 8`.
static bool makes_wrapping_data(const Node *node)
{
    // A helper's result may have wrapped already.
    bool is_result = node->callee && !node->callee->is_macro;
    for (const Node *parent = node; (parent = arithmetic_parent(parent));)
        if ((is_large_product(parent) || (is_result && node_is(parent, NODE_BINARY, ">> / %"))) &&
            parent->type.is_unsigned)
            return !is_index(parent);
    return false;
}

static void read_variable(Widening *widening, const Node *node, const CSymbol *symbol)
{
    if (!widening->routines[symbol->routine->index].nodes || !symbol_marks(widening, symbol)->is_widened) return;
    NodeMarks *marks = node_marks(widening, node);
    bool is_in_narrow_arithmetic = arithmetic_parent(node) && !type_is_wide(node->parent->type);
    if (depends_on_wrapping(node) || makes_wrapping_data(node) ||
        (is_in_narrow_arithmetic && extents_overlap_any(widening->wrapping, node_extent(node)))) {
        if (ctype_is_integer(node->type)) marks->cast = CAST_BACK;
        return;
    }
    set(widening, &marks->is_widened);
    marks->is_unsigned = is_unsigned_when_widened(widening, symbol);
    if (symbol_marks(widening, symbol)->is_large && !(node->kind == NODE_NAME && is_bounded(widening, node)))
        set(widening, &marks->is_large);
}

// In 32 bits, an unsigned `a - b` may wrap and `i + (a - b)` still be right. Once `i` has 64 bits it is not, so the
// narrow operations inside a widened value are widened too.
static void require_wide_inside(Widening *widening, const Node *node, bool is_large)
{
    NodeMarks *marks = node_marks(widening, node);
    if (marks->is_searched[is_large] || marks->cast == CAST_UNSIGNED || node->is_constant) return;
    marks->is_searched[is_large] = true;
    if (depends_on_wrapping(node)) return;
    if (may_lose_sign(node) && (node->may_be_negative || node_receiver(node))) require_wide(widening, node);
    if (is_large && is_large_product(node)) require_wide(widening, node);
    if (node->kind == NODE_BINARY && !node_is(node, NODE_BINARY, "+ - * <<")) return;
    for (const Node *operand = node->first; operand; operand = operand->next)
        if (arithmetic_parent(operand)) require_wide_inside(widening, operand, is_large);
}

static bool keeps_magnitude(Widening *widening, const Node *node, const Node *operand)
{
    if (node_is(node, NODE_BINARY, "/")) return operand == node->first;
    if (!node_is(node, NODE_BINARY, "% &") && !node_is(node, NODE_CALL, "min")) return true;
    // These are as small as their smaller operand.
    const Node *other = node_sibling(operand);
    return node_marks(widening, other)->is_large || type_is_wide(other->type) ||
           node_is(node_without_parentheses((Node *)other), NODE_UNARY, "~ -");
}

// Whether the result of a macro or a template has the type of this argument.
static bool result_follows(const Node *argument)
{
    const Routine *callee = argument->parent->callee;
    if (argument->parent->kind != NODE_CALL) return false;
    if (!callee) return string_after(argument->parent->text, "__shfl") && argument == node_second(argument->parent);
    const CSymbol *parameter = argument_parameter(argument, callee), *result = callee->result;
    if (callee->is_macro) return result->values.count && !result->type.pointers && result->type.kind != TYPE_FLOAT;
    return parameter->type.name && !parameter->type.pointers && !result->type.pointers &&
           (result->is_auto || (result->type.name && string_equals(result->type.name, parameter->type.name)));
}

static void read_operands(Widening *widening, const Node *node)
{
    NodeMarks *marks = node_marks(widening, node);
    bool is_widened = marks->must_be_wide, is_large = marks->is_seed;
    for (const Node *operand = node->first; operand; operand = operand->next) {
        const NodeMarks *given = node_marks(widening, operand);
        if (!arithmetic_parent(operand) && !result_follows(operand)) continue;
        is_widened |= given->is_widened;
        is_large |= given->is_large && keeps_magnitude(widening, node, operand);
    }
    if (is_widened && !type_is_wide(node->type)) set(widening, &marks->is_widened);
    if (is_large || (is_widened && is_large_product(node))) set(widening, &marks->is_large);
    for (const Node *operand = node->first; operand && marks->is_widened && marks->cast != CAST_UNSIGNED;
         operand = operand->next)
        if (arithmetic_parent(operand) && !node_is(node, NODE_BINARY, "/ % >> & | ^"))
            require_wide_inside(widening, operand, marks->is_large);
}

// In `i / (h * w)`, the bound of `i` is a multiple of `h * w`. So where `i` can pass 32 bits, that product can too.
static void propagate_to_divisor(Widening *widening, const Node *division)
{
    Node *dividend = node_without_parentheses(division->first);
    const CSymbol *variable = node_variable(dividend);
    if (node_marks(widening, dividend)->is_large || (variable && symbol_marks(widening, variable)->is_large))
        require_wide_inside(widening, node_second(division), true);
}

// A kernel's fault is no reason to edit the host code that calls one of its helpers.
static bool is_left_alone(Widening *widening, const Routine *routine)
{
    return routine->is_host && !routine_marks(widening, routine)->has_host_fault;
}

static bool must_hold_large_value(Widening *widening, const Node *value, const CSymbol *receiver)
{
    if ((receiver->type.bits != 32 && receiver->type.kind != TYPE_UNKNOWN) || !can_be_widened(receiver)) return false;
    if (routine_marks(widening, value->routine)->has_host_fault)
        return is_local(receiver) && ctype_is_integer(receiver->type);
    // The parameter of a template or a macro follows its argument by itself.
    bool follows = receiver->is_parameter && (receiver->routine->is_macro || receiver->type.name);
    return !value->routine->is_host && !follows && holds_index(receiver);
}

static void take_value(Widening *widening, const Node *value, const CSymbol *receiver)
{
    const NodeMarks *marks = node_marks(widening, value);
    if (receiver->is_auto && marks->is_widened && !type_is_wide(receiver->type) && value == receiver->values.items[0])
        mark_symbol(widening, receiver, marks->is_large);
    else if (marks->is_large && must_hold_large_value(widening, value, receiver))
        widen_symbol(widening, receiver, true);
    if (marks->is_large && type_is_wide(receiver->type) && receiver->routine == value->routine)
        set(widening, &symbol_marks(widening, receiver)->is_large);
    if (!widening->routines[receiver->routine->index].nodes || !symbol_marks(widening, receiver)->is_widened) return;
    if (marks->is_large || type_is_wide(value->type)) set(widening, &symbol_marks(widening, receiver)->is_large);
}

// What is compared with a large bound must be able to reach it.
static void propagate_to_counter(Widening *widening, Node *node)
{
    const CSymbol *symbol = node_variable(node);
    if (symbol && symbol->is_stepped) widen_symbol(widening, symbol, true);
    if (symbol && type_is_wide(symbol->type)) set(widening, &symbol_marks(widening, symbol)->is_large);
    if (symbol && symbol->values.count == 1 && !symbol->is_parameter) node = symbol->values.items[0];
    require_wide_inside(widening, node, true);
}

static void propagate_from(Widening *widening, const Node *node)
{
    NodeMarks *marks = node_marks(widening, node);
    if (node_variable(node)) read_variable(widening, node, node_variable(node));
    for (const Routine *callee = node->callee; callee; callee = call_target(node, callee->overload))
        read_variable(widening, node, callee->result);
    if (marks->is_retyped || marks->cast == CAST_UNSIGNED) set(widening, &marks->is_widened);
    if (marks->is_retyped) {
        require_wide_inside(widening, node->first, true);
        if (type_is_wide(node->first->type) || !ctype_is_integer(node->first->type) ||
            node_marks(widening, node->first)->is_large)
            set(widening, &marks->is_large);
    }
    read_operands(widening, node);
    if (node_is(node, NODE_BINARY, "/ %") && !node->routine->is_host) propagate_to_divisor(widening, node);
    if (!marks->is_widened && !marks->is_large) return;
    const Node *parent = node->parent;
    if (node_receiver(node) && !parent->callee) take_value(widening, node, node_receiver(node));
    // `Layout::index(i)` reaches the method of each struct that the template is given.
    for (const Routine *callee = parent ? parent->callee : NULL; callee; callee = call_target(parent, callee->overload))
        take_value(widening, node, argument_parameter(node, callee));
    if (!marks->is_large || !parent || is_left_alone(widening, node->routine)) return;
    if (parent->kind == NODE_CAST && ctype_is_integer(parent->type) && parent->type.bits == 32 &&
        (routine_marks(widening, node->routine)->has_host_fault
             ? node_receiver(parent) && is_local(node_receiver(parent))
             : is_index(parent)))
        retype_cast(widening, parent);
    if (node_is(parent, NODE_BINARY, "< <= > >=")) propagate_to_counter(widening, node_sibling(node));
}

static void propagate_into(Widening *widening, const CSymbol *symbol)
{
    SymbolMarks *marks = symbol_marks(widening, symbol);
    for (uint32_t i = 0; marks->is_widened && !symbol->is_auto && i < symbol->values.count; i++) {
        Node *value = symbol->values.items[i];
        require_wide_inside(widening, value, marks->is_large && !is_left_alone(widening, value->routine));
        take_value(widening, value, symbol);
        value = node_without_parentheses(value);
        // `int64_t i = (int)x` would keep the cut.
        if (marks->is_large && value->kind == NODE_CAST && ctype_is_integer(value->type) && value->type.bits == 32 &&
            type_is_wide(value->first->type))
            retype_cast(widening, value);
    }
}

void propagate_widths(Widening *widening)
{
    do {
        widening->has_changed = false;
        for (uint32_t r = 0; r < widening->touched.count; r++) {
            const Routine *routine = widening->touched.items[r];
            FOR_EACH_POINTER (symbol, routine->symbols) propagate_into(widening, symbol);
            FOR_EACH_POINTER (node, routine->nodes) propagate_from(widening, node);
        }
    } while (widening->has_changed);
}
