// Folds constants and removes what only copies, so that a -G build looks much like an optimised one.
// No rule here may change where the machine and exact arithmetic part.
#include "base/wide.h"
#include "check/lower/lower.h"

enum { MAX_ROUNDS = 8 };

static uint32_t simplify_phi(const Ssa *ssa, uint32_t v)
{
    const Value *phi = ssa_value(ssa, v);
    uint32_t only = NO_INDEX;
    for (uint32_t i = 0; i < phi->argument_count; i++) {
        uint32_t argument = phi->arguments[i];
        if (argument == v || argument == only) continue;
        if (only != NO_INDEX) {
            const Value *a = ssa_value(ssa, only), *b = ssa_value(ssa, argument);
            if (!value_is_leaf(a) || a->kind != b->kind || a->constant != b->constant || a->index != b->index) return v;
        }
        only = argument;
    }
    return only == NO_INDEX ? v : only;
}

static uint32_t fold_constants(Ssa *ssa, uint32_t v)
{
    const Value *value = ssa_value(ssa, v);
    uint64_t sources[MAX_PURE_SOURCES] = {0};
    for (uint32_t i = 0; i < value->argument_count; i++) {
        if (ssa_argument(ssa, value, i)->kind != VALUE_CONSTANT) return v;
        sources[i] = ssa_argument(ssa, value, i)->constant;
    }
    return ssa_add_constant(ssa, operation_evaluate(value->operation, sources), value->bits);
}

static uint32_t fold_address(Ssa *ssa, uint32_t v)
{
    const Value *value = ssa_value(ssa, v);
    Value address = *ssa_argument(ssa, value, 0);
    const Variable *variable = ssa->objects.items[address.index].variable;
    bool is_short = variable->space == SPACE_SHARED || variable->space == SPACE_LOCAL;
    uint64_t offset = 0;
    bool adds = value_is_with_constant(ssa, value, OP_ADD, &offset) ||
                (value_is_with_constant(ssa, value, OP_OR, &offset) && offset < variable->alignment &&
                 !(offset & address.constant));
    bool resizes = is_short && value->bits >= 32 && (value_is(value, OP_WIDEN) || value_is(value, OP_NARROW));
    if (!adds && !resizes && !value_is(value, OP_FROM_GENERIC)) return v;
    address.constant += (uint64_t)sign_extend(offset, value->bits);
    address.bits = value->bits;
    return ssa_add(ssa, address, NULL);
}

static uint32_t negate(Ssa *ssa, uint32_t like, uint32_t predicate)
{
    return ssa_add_pure(ssa, ssa_value(ssa, like), plain_operation(OP_NOT, TYPE_PRED), &predicate);
}

// A bool in a register is a choice between two constants: do the operation on each of those.
static uint32_t fold_into_choice(Ssa *ssa, uint32_t v)
{
    const Value value = *ssa_value(ssa, v), choice = *ssa_argument(ssa, &value, 0);
    uint64_t sources[MAX_PURE_SOURCES] = {0}, results[2];
    if (!value_is(&choice, OP_SELECT) || value.argument_count > 2 || choice.bits == 1) return v;
    if (value.argument_count == 2) {
        if (ssa_argument(ssa, &value, 1)->kind != VALUE_CONSTANT) return v;
        sources[1] = ssa_argument(ssa, &value, 1)->constant;
    }
    for (unsigned i = 0; i < 2; i++) {
        const Value *arm = ssa_argument(ssa, &choice, i);
        if (arm->kind != VALUE_CONSTANT) return v;
        sources[0] = arm->constant;
        results[i] = operation_evaluate(value.operation, sources);
        // Only where nothing can have wrapped.
        if (results[i] >> (value.bits - 1) && value.bits > 1) return v;
        if (arm->constant > 16 || (sources[1] > UINT16_MAX && !value_is(&value, OP_COMPARE))) return v;
    }
    if (value_is(&value, OP_SHL) || value_is(&value, OP_MUL)) return v;
    if (results[0] == results[1]) return ssa_add_constant(ssa, results[0], value.bits);
    if (value.bits == 1) return results[0] ? choice.arguments[2] : negate(ssa, v, choice.arguments[2]);
    uint32_t first = ssa_add_constant(ssa, results[0], value.bits);
    uint32_t arguments[] = {first, ssa_add_constant(ssa, results[1], value.bits), choice.arguments[2]};
    return ssa_add_pure(ssa, &value, plain_operation(OP_SELECT, type_of_width(value.bits)), arguments);
}

static uint32_t simplify_select(const Ssa *ssa, uint32_t v)
{
    const Value *value = ssa_value(ssa, v), *condition = ssa_argument(ssa, value, 2);
    if (condition->kind == VALUE_CONSTANT) return value->arguments[!condition->constant];
    if (value->arguments[0] == value->arguments[1] || ssa_argument(ssa, value, 1)->kind == VALUE_UNDEFINED)
        return value->arguments[0];
    return v;
}

// Unoptimised code masks a byte that it has just extended with zeros.
static bool mask_keeps_all(const Ssa *ssa, const Value *masked, uint64_t mask)
{
    for (; value_is(masked, OP_WIDEN) && !type_is_signed(masked->operation.from); masked = ssa_argument(ssa, masked, 0))
        if (masked->operation.from == TYPE_U8 && mask == UINT8_MAX && ssa_argument(ssa, masked, 0)->kind == VALUE_LOAD)
            return true;
    return false;
}

static uint32_t simplify_with_constant(Ssa *ssa, uint32_t v, uint64_t constant)
{
    const Value *value = ssa_value(ssa, v);
    uint32_t other = value->arguments[0];
    bool is_all_ones = constant == low_mask(value->bits);
    switch (value->operation.op) {
    case OP_ADD:
    case OP_SUB:
    case OP_SHL: return constant ? v : other;
    case OP_MUL: return constant == 1 ? other : constant ? v : value->arguments[1];
    case OP_AND:
        return is_all_ones || mask_keeps_all(ssa, ssa_value(ssa, other), constant) ? other
               : constant                                                          ? v
                                                                                   : value->arguments[1];
    case OP_OR: return is_all_ones ? value->arguments[1] : constant ? v : other;
    case OP_XOR:
        if (is_all_ones) return ssa_add_pure(ssa, value, plain_operation(OP_NOT, value->operation.type), &other);
        return constant ? v : other;
    default: return v;
    }
}

// Shuffled halves are left together, since they stand for one value that may yet be narrowed.
static bool packs_halves(const Ssa *ssa, const Value *value, unsigned bits)
{
    return value_is(value, OP_PACK) && value->bits == 2 * bits && ssa_argument(ssa, value, 0)->kind != VALUE_SHUFFLE;
}

static uint32_t unpack_by_narrowing(const Ssa *ssa, uint32_t v)
{
    const Value *value = ssa_value(ssa, v), *whole = ssa_argument(ssa, value, 0);
    uint64_t count = 0;
    if (value_is_with_constant(ssa, whole, OP_SHR, &count)) whole = ssa_argument(ssa, whole, 0);
    bool takes_half = packs_halves(ssa, whole, value->bits) && (!count || count == value->bits);
    return takes_half ? whole->arguments[count != 0] : v;
}

// Unoptimised code passes any byte to a function with its sign extended, and makes it unsigned again there.
static uint32_t extend_passed_byte(Ssa *ssa, uint32_t v)
{
    const Value *cast = ssa_value(ssa, v), *byte = ssa_unwidened(ssa, ssa_argument(ssa, cast, 0));
    if (!value_is(byte, OP_NARROW) || byte->bits != 8) return v;
    Operation widening = converting_operation(OP_WIDEN, integer_type(cast->bits, false), TYPE_U8);
    return ssa_add_pure(ssa, cast, widening, &(uint32_t){(uint32_t)(byte - ssa->values.items)});
}

static uint32_t simplify_pure(Ssa *ssa, uint32_t v)
{
    uint32_t simpler = fold_constants(ssa, v);
    Value *value = ssa_value(ssa, v);
    if (simpler != v || !value_is(value, value->operation.op)) return simpler;
    if (op_commutes(value->operation.op) && ssa_argument(ssa, value, 0)->kind == VALUE_CONSTANT) {
        uint32_t constant = value->arguments[0];
        value->arguments[0] = value->arguments[1];
        value->arguments[1] = constant;
    }
    const Value *first = ssa_argument(ssa, value, 0);
    if (value_is(value, OP_SELECT)) return simplify_select(ssa, v);
    if (first->kind == VALUE_ADDRESS) return fold_address(ssa, v);
    bool undoes =
        value_is(value, OP_NARROW) ? value_is(first, OP_WIDEN) : value_is(value, OP_NOT) && value_is(first, OP_NOT);
    if (undoes && ssa_argument(ssa, first, 0)->bits == value->bits) return first->arguments[0];
    if (value_is(value, OP_AND) && exact_cuts_short(value->operation) && (simpler = extend_passed_byte(ssa, v)) != v)
        return simpler;
    if (value_is(value, OP_UNPACK) && packs_halves(ssa, first, value->bits))
        return first->arguments[ssa_argument(ssa, value, 1)->constant & 1];
    if (value_is(value, OP_NARROW) && (simpler = unpack_by_narrowing(ssa, v)) != v) return simpler;
    if (value->argument_count == 2 && ssa_argument(ssa, value, 1)->kind == VALUE_CONSTANT)
        simpler = simplify_with_constant(ssa, v, ssa_argument(ssa, value, 1)->constant);
    return simpler != v ? simpler : fold_into_choice(ssa, v);
}

static bool simplify_branch(Ssa *ssa, uint32_t b)
{
    Block *block = ssa_block(ssa, b);
    if (block->ending != END_BRANCH) return false;
    const Value *condition = ssa_value(ssa, ssa_resolve(ssa, block->condition));
    if (condition->kind != VALUE_CONSTANT) return false;
    ssa_jump(ssa, b, block->successors[!condition->constant]);
    return true;
}

// Returns whether another round could do more: a phi or an edge went, which earlier values may have used.
static bool simplify_once(Ssa *ssa)
{
    bool again = false;
    for (uint32_t v = ssa->first_computed, count = ssa->values.count; v < count; v++) {
        Value *value = ssa_value(ssa, v);
        for (uint32_t i = 0; i < value->argument_count; i++)
            value->arguments[i] = ssa_resolve(ssa, value->arguments[i]);
        bool is_phi = value->kind == VALUE_PHI;
        uint32_t simpler = is_phi ? simplify_phi(ssa, v) : value->kind == VALUE_PURE ? simplify_pure(ssa, v) : v;
        if (simpler == v) continue;
        ssa_replace(ssa, v, simpler);
        again |= is_phi;
    }
    for (uint32_t b = 0; b < ssa->blocks.count; b++) again |= simplify_branch(ssa, b);
    ssa_tidy(ssa);
    return again;
}

void ssa_simplify(Ssa *ssa)
{
    for (int round = 0; round < MAX_ROUNDS && simplify_once(ssa); round++) continue;
}
