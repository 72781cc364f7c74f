// Proposes changes that may make a condition hold. It carries the range that a term should be in down to the inputs,
// undoing one operation at a time while the other operand keeps its value: for `rows * 8 <= 100`, `rows` gets 12.
#include "host/search/space.h"

enum { MOST_DEMANDS = 400 };

#define FAR ((Wide)1 << 66)

typedef struct {
    uint32_t position;
    Range range;
} Demand;

typedef struct {
    const HostSpace *space;
    Demand demands[MOST_DEMANDS]; // a queue, so that the nearest inputs come first
    uint32_t demand_count;
    HostMove *moves;
    uint32_t move_count;
} Proposer;

static Wide value_at(const Proposer *proposer, uint32_t position)
{
    return proposer->space->terms[position].machine;
}

static Wide within_reach(Wide bound)
{
    return wide_min(wide_max(bound, -FAR), FAR);
}

static void demand(Proposer *proposer, uint32_t position, Wide low, Wide high)
{
    const TermValue *now = &proposer->space->terms[position];
    const TermNode *node = proposer->space->nodes[position].node;
    bool is_met = low <= now->machine && now->machine <= high && !now->is_unknown && !now->is_undefined;
    if (is_met || low > high || node->is_constant || proposer->demand_count == MOST_DEMANDS) return;
    proposer->demands[proposer->demand_count++] = (Demand){position, {within_reach(low), within_reach(high)}};
}

static void demand_value(Proposer *proposer, uint32_t position, Wide value)
{
    demand(proposer, position, value, value);
}

static void add_move(Proposer *proposer, uint32_t variable, Wide value)
{
    for (uint32_t i = 0; i < proposer->move_count; i++)
        if (proposer->moves[i].variable == variable && proposer->moves[i].value == value) return;
    if (proposer->move_count < MOST_HOST_MOVES) proposer->moves[proposer->move_count++] = (HostMove){variable, value};
}

static void move_variable(Proposer *proposer, const SpaceNode *node, Range wanted, Wide now)
{
    Range range = proposer->space->variables.items[node->variable].input->range;
    Wide low = wide_max(wanted.low, range.low), high = wide_min(wanted.high, range.high);
    if (low <= high) add_move(proposer, node->variable, wide_min(wide_max(now, low), high));
}

// A float that is an input can be made equal to the other side, or one more or less.
static void undo_float_comparison(Proposer *proposer, const SpaceNode *node)
{
    for (unsigned side = 0; side < 2; side++) {
        uint32_t variable = proposer->space->nodes[node->operands[side]].variable;
        double other = term_double(value_at(proposer, node->operands[!side]));
        for (int step = -1; step <= 1 && variable != NO_INDEX; step++)
            add_move(proposer, variable, term_bits((float)(other + step)));
    }
}

static void undo_comparison(Proposer *proposer, const SpaceNode *node, bool should_hold)
{
    for (unsigned side = 0; side < 2; side++) {
        uint32_t own = node->operands[side];
        Wide other = value_at(proposer, node->operands[!side]);
        if (node->node->op == TERM_EQUAL && should_hold) {
            demand_value(proposer, own, other);
        } else if (node->node->op == TERM_EQUAL) {
            demand(proposer, own, other + 1, FAR);
            demand(proposer, own, -FAR, other - 1);
        } else if (should_hold == !side) {
            demand(proposer, own, -FAR, other - should_hold);
        } else {
            demand(proposer, own, other + should_hold, FAR);
        }
    }
}

// If no multiple lies in the range, the nearest below is a step towards one with another factor.
static void demand_factor(Proposer *proposer, uint32_t position, Range product, Wide other)
{
    if (other < 0) product = range_negate(product), other = -other;
    if (!other) return;
    Wide high = wide_floor_divide(product.high, other);
    demand(proposer, position, wide_min(wide_ceiling_divide(product.low, other), wide_max(high, 1)), wide_max(high, 1));
    if (high < 1) demand(proposer, position, wide_ceiling_divide(product.low, other), high);
}

static void demand_dividend(Proposer *proposer, uint32_t position, Range quotient, Wide divisor)
{
    if (divisor > 0)
        demand(proposer, position, bound_multiply(quotient.low, divisor),
               within_reach(bound_multiply(quotient.high + 1, divisor)) - 1);
}

static void undo_division(Proposer *proposer, const SpaceNode *node, Range wanted, Wide a, Wide b)
{
    demand_dividend(proposer, node->operands[0], wanted, b);
    if (a >= 0 && wanted.high >= 0)
        demand(proposer, node->operands[1], a / (wanted.high + 1) + 1, wanted.low > 0 ? a / wanted.low : FAR);
}

// A mask of low ones is a remainder too.
static void demand_remainder(Proposer *proposer, uint32_t position, Range wanted, Wide modulus)
{
    Wide now = value_at(proposer, position), rest = wide_max(wanted.low, 0);
    if (modulus <= 0 || rest >= modulus || rest > wanted.high) return;
    Wide below = now - now % modulus + rest;
    if (below > 0) demand_value(proposer, position, below);
    demand_value(proposer, position, below + modulus);
}

static void undo_remainder(Proposer *proposer, const SpaceNode *node, Range wanted, Wide a, Wide b)
{
    demand_remainder(proposer, node->operands[0], wanted, b);
    demand_value(proposer, node->operands[1], wanted.low > 0 ? b + 1 : wide_max(wide_gcd(a, b), 1));
    // One factor that is a multiple is enough, where the product cannot be set freely.
    const SpaceNode *dividend = &proposer->space->nodes[node->operands[0]];
    for (unsigned side = 0; side < 2 && dividend->node->op == TERM_MULTIPLY && wanted.low <= 0; side++)
        demand_remainder(proposer, dividend->operands[side], wanted, b);
}

static void undo_bits(Proposer *proposer, const SpaceNode *node, Range wanted, Wide now)
{
    Wide target = wide_min(wide_max(now, wanted.low), wanted.high);
    for (unsigned side = 0; side < 2; side++) {
        uint32_t own = node->operands[side];
        Wide value = value_at(proposer, own), other = value_at(proposer, node->operands[!side]);
        if (node->node->op == TERM_XOR)
            demand_value(proposer, own, target ^ other);
        else if (node->node->op == TERM_OR)
            demand_value(proposer, own, target);
        else if (!(other & (other + 1)))
            demand_remainder(proposer, own, wanted, other + 1);
        else
            demand_value(proposer, own, (value & ~other) | (target & other ? target : target ? other & -other : 0));
    }
}

static void undo_arithmetic(Proposer *proposer, const SpaceNode *node, Range wanted, Wide now)
{
    uint32_t left = node->operands[0], right = node->operands[node->operand_count - 1];
    Wide a = value_at(proposer, left), b = value_at(proposer, right);
    switch (node->node->op) {
    case TERM_ADD:
        demand(proposer, left, wanted.low - b, wanted.high - b);
        demand(proposer, right, wanted.low - a, wanted.high - a);
        break;
    case TERM_SUBTRACT:
        demand(proposer, left, wanted.low + b, wanted.high + b);
        demand(proposer, right, a - wanted.high, a - wanted.low);
        break;
    case TERM_MULTIPLY:
        demand_factor(proposer, left, wanted, b);
        demand_factor(proposer, right, wanted, a);
        break;
    case TERM_DIVIDE: undo_division(proposer, node, wanted, a, b); break;
    case TERM_REMAINDER: undo_remainder(proposer, node, wanted, a, b); break;
    case TERM_SHIFT_LEFT:
        demand_factor(proposer, left, wanted, wide_power((unsigned)b & 63));
        demand_value(proposer, right, b + wide_bit_length(wide_max(wanted.low - 1, 0) / wide_max(now, 1)));
        demand_value(proposer, right, b - 1);
        break;
    case TERM_SHIFT_RIGHT: demand_dividend(proposer, left, wanted, wide_power((unsigned)b & 63)); break;
    case TERM_AND:
    case TERM_OR:
    case TERM_XOR: undo_bits(proposer, node, wanted, now); break;
    case TERM_LEADING_ZEROS: demand_value(proposer, left, now < wanted.low ? a / 2 : a * 2 + !a); break;
    default:
        demand(proposer, left, wanted.low, wanted.high);
        if (right != left) demand(proposer, right, wanted.low, wanted.high);
    }
}

// A table is a chain of selects, of which only those that give a wanted value are worth taking.
static void undo_select(Proposer *proposer, const SpaceNode *node, Range wanted)
{
    bool holds = value_at(proposer, node->operands[0]);
    uint32_t other = node->operands[holds ? 2 : 1];
    const TermNode *untaken = proposer->space->nodes[other].node;
    demand(proposer, node->operands[holds ? 1 : 2], wanted.low, wanted.high);
    if (!untaken->is_constant || range_contains(wanted, range_of_constant(untaken->value)))
        demand_value(proposer, node->operands[0], !holds);
    if (untaken->op == TERM_SELECT) demand(proposer, other, wanted.low, wanted.high);
}

// A value that has wrapped goes on to the next turn: `(int)n > 0` fails at 2^31, and holds again from 2^32 + 1.
static Range before_wrapping(const Proposer *proposer, const SpaceNode *node, Range wanted, Wide now)
{
    Wide raw, a = value_at(proposer, node->operands[0]),
              b = value_at(proposer, node->operands[node->operand_count - 1]);
    if (!term_compute(&proposer->space->code->terms, node->node, a, b, &raw) || raw <= now) return wanted;
    wanted = range_meet(wanted, term_type_range(node->node->type));
    return range_add(wanted, range_of_constant(within_reach(raw - now)));
}

static void undo(Proposer *proposer, Demand asked)
{
    const SpaceNode *node = &proposer->space->nodes[asked.position];
    TermOp op = node->node->op;
    Range wanted = asked.range;
    Wide now = value_at(proposer, asked.position);
    bool reads_float = node->operand_count && proposer->space->nodes[node->operands[0]].node->type.is_float;
    if (node->variable != NO_INDEX) {
        move_variable(proposer, node, wanted, now);
    } else if (op == TERM_INPUT) {
        if (node->operand_count) demand(proposer, node->operands[0], wanted.low, wanted.high);
    } else if (op == TERM_SELECT) {
        undo_select(proposer, node, wanted);
    } else if (op == TERM_EQUAL || op == TERM_LESS) {
        if (reads_float)
            undo_float_comparison(proposer, node);
        else
            undo_comparison(proposer, node, wanted.low > 0);
    } else if (node->node->type.bits == 1 && op != TERM_XOR) {
        bool should_hold = (wanted.low > 0) != (op == TERM_NOT);
        for (uint32_t i = 0; i < node->operand_count; i++) demand_value(proposer, node->operands[i], should_hold);
    } else if (!reads_float) {
        undo_arithmetic(proposer, node, before_wrapping(proposer, node, wanted, now), now);
    }
}

uint32_t space_moves(const HostSpace *space, uint32_t position, HostMove *moves)
{
    Proposer proposer;
    proposer.space = space, proposer.moves = moves;
    proposer.demand_count = proposer.move_count = 0;
    demand_value(&proposer, position, true);
    for (uint32_t i = 0; i < proposer.demand_count && proposer.move_count < MOST_HOST_MOVES; i++)
        undo(&proposer, proposer.demands[i]);
    return proposer.move_count;
}
