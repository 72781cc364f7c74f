#include "opt/tune/residues.h"

enum { MOST_STEPS = 1000, DEEPEST = 64 };

// What a phi is taken to be, while its inputs are checked.
typedef struct Guess {
    uint32_t phi;
    unsigned count;
    uint64_t residue;
} Guess;

static bool of_node(Residues *residues, uint32_t index, unsigned count, uint64_t *residue);

static bool surely_of_node(Residues *residues, uint32_t index, unsigned count, uint64_t *residue)
{
    Assuming assuming = residues->assuming;
    residues->assuming = ASSUME_NOTHING;
    bool is_known = of_node(residues, index, count, residue);
    residues->assuming = assuming;
    return is_known;
}

static bool is_multiple(Residues *residues, uint32_t index, unsigned count)
{
    uint32_t before = residues->conditions.count;
    uint64_t residue;
    if (of_node(residues, index, count, &residue) && !residue) return true;
    residues->conditions.count = before;
    return false;
}

static bool of_product(Residues *residues, const Node *node, unsigned count, uint64_t *residue)
{
    *residue = 0;
    for (int i = 0; i < 2; i++) {
        unsigned zeros = count;
        uint64_t low = 1;
        while (zeros && !(surely_of_node(residues, node->arguments[i], zeros, &low) && !low)) zeros--;
        if (zeros && is_multiple(residues, node->arguments[!i], count - zeros)) return true;
    }
    return !node->is_uniform &&
           (is_multiple(residues, node->arguments[0], count) || is_multiple(residues, node->arguments[1], count));
}

static bool of_phi(Residues *residues, uint32_t index, unsigned count, uint64_t *residue)
{
    for (const Guess *guess = residues->guesses.items; guess < residues->guesses.items + residues->guesses.count;
         guess++)
        if (guess->phi == index) {
            *residue = guess->residue & low_mask(count);
            return count <= guess->count;
        }
    const Node *phi = node_at(residues->nodes, index);
    uint32_t inputs = flow_block(residues->nodes->flow, phi->block)->predecessors.count, first = 0;
    for (uint32_t i = 1; i < inputs; i++)
        if (phi->inputs[i] < phi->inputs[first]) first = i;
    if (!of_node(residues, phi->inputs[first], count, residue)) return false;
    LIST_PUSH(residues->nodes->arena, residues->guesses, (Guess){index, count, *residue});
    bool holds = true;
    for (uint32_t i = 0; holds && i < inputs; i++) {
        uint64_t other;
        holds = i == first || (of_node(residues, phi->inputs[i], count, &other) && other == *residue);
    }
    residues->guesses.count--;
    return holds;
}

// Windows of generic addresses are aligned far beyond any access.
static bool of_pointer(Residues *residues, const Node *node, unsigned count, uint64_t *residue)
{
    Assuming assuming = residues->assuming;
    Sum sum = node_argument(residues->nodes, node, 0)->sum;
    uint32_t atom = sum_as_atom(&residues->nodes->sums, sum);
    if (assuming && atom != NO_INDEX && node_at(residues->nodes, atom)->kind == NODE_PARAMETER)
        residues->assuming = ASSUME_SIZES;
    bool is_known = of_node(residues, node->arguments[0], count, residue);
    residues->assuming = assuming;
    return is_known;
}

static bool of_operation(Residues *residues, const Node *node, unsigned count, uint64_t *residue)
{
    const uint32_t *arguments = node->arguments;
    uint64_t a, b;
    switch (node->operation.op) {
    case OP_FROM_GENERIC: return of_pointer(residues, node, count, residue);
    case OP_WIDEN:
    case OP_NARROW: return of_node(residues, arguments[0], count, residue);
    case OP_MUL: return of_product(residues, node, count, residue);
    case OP_SHL: *residue = 0; return is_multiple(residues, arguments[0], count);
    case OP_AND:
        *residue = 0;
        if (is_multiple(residues, arguments[1], count)) return true;
        break;
    case OP_OR:
    case OP_SELECT:
    case OP_MIN:
    case OP_MAX: break;
    default: return false;
    }
    if (!of_node(residues, arguments[0], count, &a) || !of_node(residues, arguments[1], count, &b)) return false;
    *residue = node_is(node, OP_AND) ? a & b : a | b;
    return node_is(node, OP_AND) || node_is(node, OP_OR) || a == b;
}

static bool of_uniform(Residues *residues, uint32_t index, unsigned count, uint64_t *residue)
{
    const Node *node = node_at(residues->nodes, index);
    Assuming assuming = residues->assuming;
    bool is_passed_on = node_is(node, OP_FROM_GENERIC) || node_is(node, OP_WIDEN) || node_is(node, OP_NARROW);
    if (!is_passed_on) residues->assuming = ASSUME_NOTHING;
    bool is_known = node->kind == NODE_PURE && of_operation(residues, node, count, residue);
    residues->assuming = assuming;
    if (is_known || assuming != ASSUME_SIZES) return is_known;
    LIST_PUSH(residues->nodes->arena, residues->conditions, (Condition){index, 0, UINT64_MAX, count, NULL});
    *residue = 0;
    return true;
}

static bool of_atom(Residues *residues, uint32_t index, unsigned count, uint64_t *residue)
{
    const Node *node = node_at(residues->nodes, index);
    *residue = 0;
    if (!count) return true;
    if (count > node->bits || residues->steps++ > MOST_STEPS || residues->depth > DEEPEST) return false;
    if (node->is_uniform && residues->ranges && residues->ranges[index].low == residues->ranges[index].high) {
        *residue = (uint64_t)residues->ranges[index].low & low_mask(count);
        return true;
    }
    residues->depth++;
    bool is_known = node->is_uniform         ? of_uniform(residues, index, count, residue)
                    : node->kind == NODE_PHI ? of_phi(residues, index, count, residue)
                                             : node->kind == NODE_PURE && of_operation(residues, node, count, residue);
    residues->depth--;
    return is_known;
}

// A mask that keeps all the bits in question changes nothing, and may cancel against its argument.
static Sum without_masks(Nodes *nodes, Sum sum, unsigned bits, unsigned count)
{
    Addends addends = sum_addends(&nodes->sums, sum);
    for (const Addend *addend = addends.items; addend < addends.items + addends.count; addend++) {
        const Node *atom = node_at(nodes, (uint32_t)addend->atom);
        uint64_t mask;
        if (!node_is_with_constant(nodes, atom, OP_AND, &mask) ||
            ~mask & low_mask(bits_that_count(count, addend->factor)))
            continue;
        Sum change = sum_combine(&nodes->sums, node_argument(nodes, atom, 0)->sum, -1, atom->sum, bits);
        Sum changed = sum_combine(&nodes->sums, sum, addend->factor, change, bits);
        if (changed.shape != NO_INDEX) sum = changed;
    }
    return sum;
}

static bool of_sum(Residues *residues, Sum sum, unsigned bits, unsigned count, uint64_t *residue)
{
    sum = without_masks(residues->nodes, sum, bits, count);
    Addends addends = sum_addends(&residues->nodes->sums, sum);
    uint32_t before = residues->conditions.count;
    uint64_t total = (uint64_t)sum.constant;
    for (const Addend *addend = addends.items; addend < addends.items + addends.count; addend++) {
        uint64_t part;
        if (!of_atom(residues, (uint32_t)addend->atom, bits_that_count(count, addend->factor), &part)) {
            residues->conditions.count = before;
            return false;
        }
        total += part * (uint64_t)addend->factor;
    }
    *residue = total & low_mask(count);
    return count <= bits;
}

static bool of_node(Residues *residues, uint32_t index, unsigned count, uint64_t *residue)
{
    const Node *node = node_at(residues->nodes, index);
    return of_sum(residues, node->sum, node->bits, count, residue);
}

bool residue_of_sum(Residues *residues, Sum sum, unsigned bits, unsigned count, uint64_t *residue)
{
    residues->steps = 0;
    return of_sum(residues, sum, bits, count, residue);
}

bool residue_of_node(Residues *residues, uint32_t node, unsigned count, uint64_t *residue)
{
    residues->steps = 0;
    return of_node(residues, node, count, residue);
}
