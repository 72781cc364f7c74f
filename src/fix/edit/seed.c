// Marks the operations and variables that widening starts from. The compiler's line information names a statement, but
// not the operation in it, so all of the statement's index arithmetic that could be at fault is marked.
#include "fix/edit/widening.h"

// How many definitions, calls and macros lie between a statement and the furthest that is searched.
enum { DEEPEST_SEARCH = 4 };

typedef struct {
    Widening *widening;
    const Fault *fault;
    uint32_t depth;
} Seeder;

// Marks a node if it has one faulty shape, and returns whether it did. Each `at_...` function below is one.
typedef bool Heuristic(const Seeder *seeder, const Node *node);

static bool seed_nodes(Seeder seeder, NodeList nodes);

// In `i - low < n` a negative difference is meant to look large. In `i < n - k` it is not.
static bool tests_range(const Node *node)
{
    if (!node_is(node, NODE_BINARY, "-")) return false;
    node = outside_parentheses(node);
    return node_is(node->parent, NODE_BINARY, "< <= >=") && node == node->parent->first;
}

static bool seed_operation(const Seeder *seeder, const Node *operation)
{
    if (seeder->fault->cause == CAUSE_SIGN && tests_range(operation)) return false;
    require_wide(seeder->widening, operation);
    NodeMarks *marks = node_marks(seeder->widening, operation);
    marks->is_seed = marks->must_be_wide;
    marks->must_be_signed |= seeder->fault->cause == CAUSE_SIGN;
    return marks->must_be_wide;
}

static bool seed_variable(const Seeder *seeder, const CSymbol *symbol)
{
    if (!symbol || (seeder->fault->is_in_host && !is_local(symbol)) || !widen_symbol(seeder->widening, symbol, true))
        return false;
    symbol_marks(seeder->widening, symbol)->must_be_signed |= seeder->fault->cause == CAUSE_SIGN;
    return true;
}

// The arrays of a block or a thread are too small for a 32-bit subscript to wrap.
static bool is_wide_index(const Node *node)
{
    const Node *parent = arithmetic_top(node)->parent;
    return is_index(node) && !(parent && parent->kind == NODE_SUBSCRIPT && node_variable(parent));
}

static bool is_integer_product(const Node *node)
{
    return is_large_product(node) && !depends_on_wrapping(node) && (ctype_is_integer(node->type) || is_index(node));
}

static bool at_index_product(const Seeder *seeder, const Node *node)
{
    return is_integer_product(node) && is_wide_index(node) && seed_operation(seeder, node);
}

static bool at_product_of_variables(const Seeder *seeder, const Node *node)
{
    return is_large_product(node) && !node->first->is_constant && !node_second(node)->is_constant &&
           at_index_product(seeder, node);
}

// A product that reaches no address, such as a count that a sum is divided by.
static bool at_any_product(const Seeder *seeder, const Node *node)
{
    if (!is_integer_product(node) || !seed_operation(seeder, node)) return false;
    const CSymbol *receiver = node_receiver(arithmetic_top(node));
    if (receiver && receiver->type.bits == 32 && !node_is(arithmetic_top(node), NODE_BINARY, "/ % >> &"))
        seed_variable(seeder, receiver);
    return true;
}

static bool at_arithmetic(const Seeder *seeder, const Node *node)
{
    return is_narrow_arithmetic(node) && !node->is_constant && !depends_on_wrapping(node) && is_index(node) &&
           seed_operation(seeder, node);
}

// Arithmetic that reaches no address, such as that of a bound which is kept in a struct.
static bool at_any_arithmetic(const Seeder *seeder, const Node *node)
{
    return is_narrow_arithmetic(node) && ctype_is_integer(node->type) && node->magnitude > INT_BITS &&
           !depends_on_wrapping(node) && seed_operation(seeder, node);
}

static bool at_large_arithmetic(const Seeder *seeder, const Node *node)
{
    return node->magnitude > INT_BITS && is_wide_index(node) && at_arithmetic(seeder, node);
}

static bool at_step(const Seeder *seeder, const Node *node)
{
    bool steps = node_is(node, NODE_ASSIGNMENT, "+= -= *=") || node_is(node, NODE_UNARY, "++ --");
    const CSymbol *symbol = steps ? node_variable(node->first) : NULL;
    return symbol && holds_index(symbol) && seed_variable(seeder, symbol);
}

static bool at_lost_sign(const Seeder *seeder, const Node *node)
{
    const CSymbol *receiver = node_receiver(node);
    if (receiver && receiver->type.is_unsigned && node->may_be_negative && holds_index(receiver))
        seed_variable(seeder, receiver);
    return may_lose_sign(node) && (node->may_be_negative || !seeder->depth) && is_index(node) &&
           seed_operation(seeder, node);
}

static bool at_difference(const Seeder *seeder, const Node *node)
{
    return node->may_be_negative && at_lost_sign(seeder, node);
}

static bool at_mask(const Seeder *seeder, const Node *node)
{
    // A signed mask is extended with its sign, and cuts nothing.
    if (!node_is(node, NODE_UNARY, "~ -") || !type_may_be_narrow(node->type) ||
        (ctype_is_integer(node->type) && !node->type.is_unsigned))
        return false;
    const Node *top = outside_parentheses(node);
    const CSymbol *receiver = node_receiver(top);
    bool masks = node_is(top->parent, NODE_BINARY, "&") || node_is(top->parent, NODE_ASSIGNMENT, "&=");
    if (masks ? ctype_is_integer(node_sibling(top)->type) && !type_is_wide(node_sibling(top)->type)
              : !receiver || *node->text == '-')
        return false;
    if (node->routine->source->is_read_only || expands_loosely(node)) return false;
    node_marks(seeder->widening, node->first)->cast = CAST_UNSIGNED;
    if (top->parent->kind == NODE_INITIALISE) seed_variable(seeder, receiver);
    return true;
}

// Where a value that has 64 bits, or may have, is put into fewer.
static bool narrows(const Seeder *seeder, const Node *node, bool is_wide)
{
    const Node *parent = node->parent;
    if (!is_wide || !parent || node->is_constant || depends_on_wrapping(node)) return false;
    if (node_is(node, NODE_BINARY, "& %") && node_second(node)->is_constant && node->magnitude < INT_BITS) return false;
    if (seeder->depth && extents_overlap_any(seeder->widening->wrapping, node_extent(node))) return false;
    if (parent->kind == NODE_CAST && type_may_be_narrow(parent->type) && parent->type.bits != 1) {
        if (!ctype_is_integer(parent->type) && !is_index(parent)) return false;
        retype_cast(seeder->widening, parent);
        return node_marks(seeder->widening, parent)->is_retyped;
    }
    const CSymbol *receiver = node_receiver(node);
    return receiver && (receiver->type.kind == TYPE_INTEGER || holds_index(receiver)) &&
           seed_variable(seeder, receiver);
}

static CType destination_type(const Node *node)
{
    const CSymbol *receiver = node_receiver(node);
    if (!receiver) return node->parent && node->parent->kind == NODE_CAST ? node->parent->type : (CType){0};
    CType type = receiver->type;
    if (receiver->is_array) type.pointers = 0;
    return type;
}

static bool goes_into_short(const Node *node)
{
    return ctype_is_integer(destination_type(node)) && destination_type(node).bits < 32;
}

static bool at_narrowing(const Seeder *seeder, const Node *node)
{
    bool is_address = node->type.pointers && node->parent && node->parent->kind == NODE_CAST;
    return narrows(seeder, node, (type_is_wide(node->type) && !goes_into_short(node) && is_index(node)) || is_address);
}

// The value's type is not known here, or what it is used for.
static bool at_possible_narrowing(const Seeder *seeder, const Node *node)
{
    bool is_unknown = node->type.kind == TYPE_UNKNOWN && !node->type.pointers;
    return narrows(seeder, node,
                   !goes_into_short(node) && (type_is_wide(node->type) || (is_unknown && is_index(node))));
}

static bool at_conversion(const Seeder *seeder, const Node *node)
{
    bool may_be_float = node->type.kind != TYPE_INTEGER && !node->type.pointers;
    return narrows(seeder, node,
                   may_be_float && ctype_is_integer(destination_type(node)) && !goes_into_short(node) &&
                       is_index(node));
}

// A cast to a byte or a short is most often deliberate, so it comes last.
static bool at_short_index(const Seeder *seeder, const Node *node)
{
    return narrows(seeder, node,
                   goes_into_short(node) && ctype_is_integer(node->type) &&
                       destination_type(node).bits < node->type.bits && is_index(node));
}

static bool at_lambdas_of(const Seeder *seeder, const Routine *routine, uint32_t place)
{
    bool is_found = false;
    for (uint32_t i = routine->parameters.count + 1; i < routine->symbols.count; i++) {
        const CSymbol *symbol = routine->symbols.items[i];
        if (symbol->is_parameter && symbol->place == place && symbol->type.bits == 32 && symbol->uses.count &&
            holds_index(symbol))
            is_found |= seed_variable(seeder, symbol);
    }
    return is_found;
}

// A variable that is called holds a lambda of this function, or of one that calls it.
static bool at_lambda_argument(const Seeder *seeder, const Node *node)
{
    if (!node->parent || node->parent->kind != NODE_CALL || !node->parent->symbol || !type_is_wide(node->type))
        return false;
    if (!node->parent->symbol->is_parameter) return at_lambdas_of(seeder, node->routine, argument_place(node));
    bool is_found = false;
    FOR_EACH_POINTER (call, node->routine->result->uses)
        is_found |= at_lambdas_of(seeder, call->routine, argument_place(node));
    return is_found;
}

// `(int64_t)high << 32 | low`
static bool at_low_half(const Seeder *seeder, const Node *node)
{
    if (!node_is(node->parent, NODE_BINARY, "| +") || node->routine->source->is_read_only) return false;
    const Node *high = node_without_parentheses(node_sibling(node));
    if (!node_is(high, NODE_BINARY, "<<") || !node_is(node_second(high), NODE_NUMBER, "32")) return false;
    while (node->kind == NODE_GROUP || (node->kind == NODE_CAST && type_is_wide(node->type))) node = node->first;
    if (expands_loosely(node) && node->parent->kind != NODE_GROUP) return false;
    node_marks(seeder->widening, node)->cast = CAST_LOW_HALF;
    return true;
}

static void list_tree(Arena *arena, Node *node, NodeList *nodes)
{
    for (Node *operand = node->first; operand; operand = operand->next) list_tree(arena, operand, nodes);
    LIST_PUSH(arena, *nodes, node);
}

// Searches the nodes that make a symbol's value, once for each fault.
static bool search_behind(const Seeder *seeder, const CSymbol *symbol, NodeList nodes)
{
    SymbolMarks *marks = symbol_marks(seeder->widening, symbol);
    if (marks->searched_for != seeder->fault && seeder->depth < DEEPEST_SEARCH) {
        marks->searched_for = seeder->fault;
        marks->has_seed = false;
        marks->has_seed = seed_nodes((Seeder){seeder->widening, seeder->fault, seeder->depth + 1}, nodes);
    }
    return marks->searched_for == seeder->fault && marks->has_seed;
}

static bool at_values_of(const Seeder *seeder, const CSymbol *symbol)
{
    NodeList nodes = {0};
    for (uint32_t i = 0;
         i < symbol->values.count && symbol_marks(seeder->widening, symbol)->searched_for != seeder->fault; i++)
        if (!symbol->values.items[i]->routine->is_host)
            list_tree(seeder->widening->arena, symbol->values.items[i], &nodes);
    bool is_found = search_behind(seeder, symbol, nodes);
    bool may_count_far = symbol->is_stepped && symbol->uses.items[0]->magnitude >= INT_BITS;
    if (may_count_far && (seeder->fault->cause == CAUSE_SUM || seeder->fault->cause == CAUSE_COUNTER ||
                          seeder->fault->cause == CAUSE_SIGN))
        is_found |= seed_variable(seeder, symbol);
    return is_found;
}

// The compiler often does an operation where its result is used.
static bool at_definition(const Seeder *seeder, const Node *node)
{
    const CSymbol *symbol = node->kind == NODE_CALL && node->callee ? node->callee->result : node_variable(node);
    return symbol && !node->is_constant && node->type.kind != TYPE_FLOAT && is_index(node) &&
           at_values_of(seeder, symbol);
}

// A macro's code has the line of its use.
static bool at_macro(const Seeder *seeder, const Node *node)
{
    return node->callee && node->callee->is_macro && search_behind(seeder, node->callee->result, node->callee->nodes);
}

// Whether the whole value goes into a narrow member, parameter, result or side of a grid, which would only cut it
// again.
static bool is_cut_again(const Node *node)
{
    for (; arithmetic_parent(node); node = node->parent)
        if (node_is(node->parent, NODE_BINARY, "/ % >> &")) return false;
    if (node_is(node->parent, NODE_OTHER, "<<<") || node_is(node->parent, NODE_CALL, "dim3")) return true;
    const CSymbol *receiver = node_receiver(node);
    if (receiver && (is_local(receiver) ? can_be_widened(receiver) : receiver->routine->is_macro)) return false;
    CType type = receiver                                      ? receiver->type
                 : node_is(node->parent, NODE_ASSIGNMENT, "=") ? node->parent->type
                                                               : (CType){0};
    return ctype_is_integer(type) && !type_is_wide(type) && !(receiver && receiver->is_auto);
}

// Host code computes sizes, which need not reach an address in the same function.
static bool at_size_product(const Seeder *seeder, const Node *node)
{
    return is_large_product(node) && !node->is_constant && !depends_on_wrapping(node) && !is_cut_again(node) &&
           seed_operation(seeder, node);
}

static bool at_size_sum(const Seeder *seeder, const Node *node)
{
    return node_is(node, NODE_BINARY, "+") && !is_cut_again(node) && at_any_arithmetic(seeder, node);
}

static bool at_size_step(const Seeder *seeder, const Node *node)
{
    return node_is(node, NODE_ASSIGNMENT, "+= *=") && seed_variable(seeder, node_variable(node->first));
}

// The type of `x.numel()` is not known here.
static bool at_size_narrowing(const Seeder *seeder, const Node *node)
{
    bool may_be_wide = type_is_wide(node->type) || (node->type.kind == TYPE_UNKNOWN && !node->type.pointers);
    if (!ctype_is_integer(destination_type(node)) || (node->parent->kind == NODE_CAST && is_cut_again(node->parent)))
        return false;
    return narrows(seeder, node, may_be_wide);
}

// For each cause, groups of heuristics, from the likeliest to the least. A later group is tried only if no earlier one
// has marked anything.
#define OTHERWISE NULL
static Heuristic *const *const HEURISTICS[] = {
    [CAUSE_PRODUCT] = (Heuristic *const[]){at_index_product, at_macro, OTHERWISE, at_any_product, OTHERWISE,
                                           at_definition, OTHERWISE, NULL},
    [CAUSE_SUM] = (Heuristic *const[]){at_large_arithmetic, at_step, at_macro, OTHERWISE, at_definition, OTHERWISE,
                                       at_any_arithmetic, OTHERWISE, NULL},
    [CAUSE_SIGN] = (Heuristic *const[]){at_difference, at_macro, OTHERWISE, at_lost_sign, OTHERWISE, at_definition,
                                        OTHERWISE, NULL},
    [CAUSE_COUNTER] = (Heuristic *const[]){at_step, at_index_product, at_macro, OTHERWISE, at_large_arithmetic,
                                           OTHERWISE, at_definition, OTHERWISE, NULL},
    [CAUSE_NARROWING] =
        (Heuristic *const[]){at_narrowing, at_lambda_argument, at_mask, at_macro, OTHERWISE, at_possible_narrowing,
                             OTHERWISE, at_short_index, OTHERWISE, at_definition, OTHERWISE, NULL},
    [CAUSE_CONVERSION] = (Heuristic *const[]){at_conversion, at_macro, OTHERWISE, at_definition, OTHERWISE, NULL},
    [CAUSE_HALVES] = (Heuristic *const[]){at_low_half, at_macro, OTHERWISE, NULL},
    [CAUSE_MASK] = (Heuristic *const[]){at_mask, at_macro, OTHERWISE, at_definition, OTHERWISE, NULL},
};

// A launch's rules give no other causes.
static Heuristic *const *const HOST_HEURISTICS[] = {
    [CAUSE_PRODUCT] = (Heuristic *const[]){at_size_product, at_size_step, at_macro, OTHERWISE, NULL},
    [CAUSE_SUM] = (Heuristic *const[]){at_size_sum, at_size_step, at_macro, OTHERWISE, NULL},
    [CAUSE_NARROWING] = (Heuristic *const[]){at_size_narrowing, OTHERWISE, NULL},
};

static bool try_on_all(const Seeder *seeder, NodeList nodes, Heuristic *heuristic)
{
    bool is_found = false;
    FOR_EACH_POINTER (node, nodes) is_found |= heuristic(seeder, node);
    return is_found;
}

static bool seed_nodes(Seeder seeder, NodeList nodes)
{
    bool is_found = false, is_thorough = seeder.fault->is_thorough;
    Heuristic *const *heuristic = (seeder.fault->is_in_host ? HOST_HEURISTICS : HEURISTICS)[seeder.fault->cause];
    for (; *heuristic && (!is_found || is_thorough); heuristic++)
        for (; *heuristic; heuristic++) is_found |= try_on_all(&seeder, nodes, *heuristic);
    if (is_thorough) {
        is_found |= try_on_all(&seeder, nodes, seeder.depth ? at_large_arithmetic : at_arithmetic);
        is_found |= try_on_all(&seeder, nodes, at_step);
    }
    return is_found;
}

void seed_fault(Widening *widening, const Fault *fault)
{
    Seeder seeder = {widening, fault, 0};
    FOR_EACH_POINTER (routine, widening->syntax->routines) {
        if (!extents_overlap((Extent){routine->file, routine->start, routine->end}, fault->statement)) continue;
        routine_marks(widening, routine)->is_cautious |= fault->is_cautious;
        routine_marks(widening, routine)->has_host_fault |= fault->is_in_host;
        NodeList nodes = {0};
        FOR_EACH_POINTER (node, routine->nodes)
            if (extents_overlap(node_extent(node_root(node)), fault->statement))
                LIST_PUSH(widening->arena, nodes, node);
        seed_nodes(seeder, nodes);
        if (fault->is_sweeping)
            try_on_all(&seeder, routine->nodes,
                       fault->cause == CAUSE_CONVERSION ? at_conversion : at_product_of_variables);
    }
}
