#include "opt/tune/nodes.h"

// What makes two nodes the same value. It has no padding, since it is hashed as bytes.
typedef struct {
    uint64_t constant;
    Operation operation;
    uint32_t kind, bits, index, arguments[3];
} Identity;

enum { MOST_UNIFORM_STEPS = 24 };

static const Node BLANK = {.arguments = {NO_INDEX, NO_INDEX, NO_INDEX}, .sum.shape = NO_INDEX};

static Type type_for(unsigned bits, bool is_signed)
{
    return bits == 1 ? TYPE_PRED : integer_type(bits, is_signed);
}

static uint32_t append(Nodes *nodes, Node node)
{
    node.block = node.is_uniform || node.kind < NODE_PURE ? 0 : nodes->block;
    node.statement = nodes->statement;
    if (node.sum.shape == NO_INDEX) node.sum = sum_of_atom(&nodes->sums, nodes->all.count);
    LIST_PUSH(nodes->arena, nodes->all, node);
    return nodes->all.count - 1;
}

static uint32_t find_or_append(Nodes *nodes, Node node)
{
    Identity identity = {.constant = (uint64_t)node.sum.constant, .bits = node.bits, .index = node.sum.shape};
    if (node.sum.shape == NO_INDEX)
        identity = (Identity){node.constant, node.operation, node.kind,
                              node.bits,     node.index,     {node.arguments[0], node.arguments[1], node.arguments[2]}};
    uint32_t *slot = names_slot(nodes->arena, &nodes->known, &identity, sizeof identity);
    if (*slot == NO_INDEX || !flow_dominates(nodes->flow, node_at(nodes, *slot)->block, nodes->block) ||
        (node.is_uniform && !node_at(nodes, *slot)->is_uniform))
        *slot = append(nodes, node);
    return *slot;
}

uint32_t node_of_constant(Nodes *nodes, uint64_t constant, unsigned bits)
{
    Node node = BLANK;
    node.bits = (uint8_t)bits;
    node.is_uniform = true;
    node.constant = constant & low_mask(bits);
    node.sum = (Sum){0, sign_extend(constant, bits)};
    return find_or_append(nodes, node);
}

uint32_t node_of_leaf(Nodes *nodes, NodeKind kind, unsigned bits, uint32_t index, uint64_t offset)
{
    bool is_size = (index >= SPECIAL_NTID_X && index <= SPECIAL_NTID_Z) ||
                   (index >= SPECIAL_NCTAID_X && index <= SPECIAL_NCTAID_Z);
    Node node = BLANK;
    node.kind = (uint8_t)kind;
    node.bits = (uint8_t)bits;
    node.is_uniform = kind == NODE_PARAMETER || (kind == NODE_SPECIAL && is_size);
    node.index = index;
    node.constant = offset;
    return find_or_append(nodes, node);
}

uint32_t node_fresh(Nodes *nodes, NodeKind kind, unsigned bits)
{
    Node node = BLANK;
    node.kind = (uint8_t)kind;
    node.bits = (uint8_t)bits;
    return append(nodes, node);
}

// A dividend less its remainder. Ranges can bound a remainder, where they could not tell that these two are close.
static Sum rounded_down(Nodes *nodes, uint32_t dividend, uint32_t remainder, int64_t factor)
{
    unsigned bits = node_at(nodes, dividend)->bits;
    Sum sum = sum_combine(&nodes->sums, node_at(nodes, dividend)->sum, -1, node_at(nodes, remainder)->sum, bits);
    return sum_combine(&nodes->sums, (Sum){0}, factor, sum, bits);
}

static uint32_t low_bits_of(Nodes *nodes, uint32_t node, uint64_t mask)
{
    return node_of_pair(nodes, OP_AND, false, node, node_of_constant(nodes, mask, node_at(nodes, node)->bits));
}

static Sum sum_of_product(Nodes *nodes, uint32_t a, uint32_t b)
{
    Node first = *node_at(nodes, a), second = *node_at(nodes, b);
    uint64_t count;
    int64_t ratio = node_is(&first, OP_DIV)
                        ? sum_ratio(&nodes->sums, second.sum, node_argument(nodes, &first, 1)->sum, first.bits)
                        : 0;
    if (ratio) {
        Operation implied = {OP_REM, first.operation.type, first.operation.from, .mode = DIVISION_IMPLIED};
        return rounded_down(nodes, first.arguments[0],
                            node_of_operation(nodes, implied, first.arguments[0], first.arguments[1], a), ratio);
    }
    if (second.kind != NODE_CONSTANT) return BLANK.sum;
    if (node_is_with_constant(nodes, &first, OP_SHR, &count) && count && count < 31 &&
        !(second.constant & low_mask((unsigned)count)))
        return rounded_down(nodes, first.arguments[0],
                            low_bits_of(nodes, first.arguments[0], low_mask((unsigned)count)),
                            second.sum.constant >> count);
    return sum_combine(&nodes->sums, (Sum){0}, second.sum.constant, first.sum, first.bits);
}

static Sum sum_of_operation(Nodes *nodes, const Node *node)
{
    uint32_t a = node->arguments[0], b = node->arguments[1];
    Op op = node->operation.op;
    uint64_t mask;
    if (op == OP_ADD || op == OP_SUB)
        return sum_combine(&nodes->sums, node_at(nodes, a)->sum, op == OP_ADD ? 1 : -1, node_at(nodes, b)->sum,
                           node->bits);
    if (op == OP_MUL) {
        Sum sum = sum_of_product(nodes, a, b);
        return sum.shape == NO_INDEX ? sum_of_product(nodes, b, a) : sum;
    }
    if (node->bits == 1 || !node_is_with_constant(nodes, node, OP_AND, &mask)) return BLANK.sum;
    uint64_t cleared = ~mask & low_mask(node->bits);
    bool rounds = cleared && cleared < INT32_MAX && mask && !(cleared & (cleared + 1));
    return rounds ? rounded_down(nodes, a, low_bits_of(nodes, a, cleared), 1) : BLANK.sum;
}

static bool commutes(Op op)
{
    return op == OP_ADD || op == OP_MUL || op == OP_MUL_HIGH || op == OP_AND || op == OP_OR || op == OP_XOR;
}

uint32_t node_of_operation(Nodes *nodes, Operation operation, uint32_t a, uint32_t b, uint32_t c)
{
    bool swaps = commutes(operation.op) && node_at(nodes, b)->kind != NODE_CONSTANT &&
                 (node_at(nodes, a)->kind == NODE_CONSTANT || a > b);
    bool divides = operation.op == OP_DIV || operation.op == OP_REM;
    Node node = {.kind = NODE_PURE,
                 .bits = (uint8_t)type_bits(operation.type),
                 .is_uniform = !divides,
                 .operation = operation,
                 .arguments = {swaps ? b : a, swaps ? a : b, c}};
    uint64_t constants[MAX_PURE_SOURCES] = {0};
    bool is_constant = !divides && operation.op != OP_FROM_GENERIC;
    for (unsigned i = 0; i < COUNT_OF(node.arguments) && node.arguments[i] != NO_INDEX; i++) {
        const Node *argument = node_argument(nodes, &node, i);
        node.is_uniform &= argument->is_uniform;
        if (node.is_uniform) node.steps += argument->steps;
        is_constant &= argument->kind == NODE_CONSTANT;
        constants[i] = argument->constant;
    }
    node.is_uniform &= ++node.steps <= MOST_UNIFORM_STEPS;
    if (is_constant) return node_of_constant(nodes, operation_evaluate(operation, constants), node.bits);
    node.sum = sum_of_operation(nodes, &node);
    if (!node.sum.shape) return node_of_constant(nodes, (uint64_t)node.sum.constant, node.bits);
    uint32_t atom = node.sum.shape == NO_INDEX ? NO_INDEX : sum_as_atom(&nodes->sums, node.sum);
    if (atom != NO_INDEX) return atom;
    return divides && operation.mode == DIVISION_BYPASSED ? append(nodes, node) : find_or_append(nodes, node);
}

uint32_t node_of_pair(Nodes *nodes, Op op, bool is_signed, uint32_t a, uint32_t b)
{
    bool reads_sign = op == OP_MUL_HIGH || !(commutes(op) || op == OP_SUB || op == OP_SHL);
    uint8_t type = (uint8_t)type_for(node_at(nodes, a)->bits, is_signed && reads_sign);
    return node_of_operation(nodes, (Operation){.op = (uint8_t)op, .type = type, .from = type}, a, b, NO_INDEX);
}

uint32_t node_of_comparison(Nodes *nodes, Comparison comparison, bool is_signed, uint32_t a, uint32_t b)
{
    Type from = type_for(node_at(nodes, a)->bits, is_signed || comparison <= COMPARE_NE);
    Operation operation = {OP_COMPARE, TYPE_PRED, (uint8_t)from, .mode = (uint8_t)comparison};
    return node_of_operation(nodes, operation, a, b, NO_INDEX);
}

uint32_t node_resized(Nodes *nodes, uint32_t node, unsigned bits, bool is_signed)
{
    const Node *source = node_at(nodes, node);
    if (source->bits == bits) return node;
    bool widens = bits > source->bits;
    if (!widens && node_is(source, OP_WIDEN))
        return node_resized(nodes, source->arguments[0], bits, node_is_signed(source));
    bool is_natural = source->kind == NODE_SPECIAL; // so that both ways to extend one give the same node
    Operation operation = {.op = widens ? OP_WIDEN : OP_NARROW,
                           .type = (uint8_t)type_for(bits, false),
                           .from = (uint8_t)type_for(source->bits, widens && is_signed && !is_natural)};
    return node_of_operation(nodes, operation, node, NO_INDEX, NO_INDEX);
}
