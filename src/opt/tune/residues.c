#include "opt/tune/residues.h"

enum { MOST_STEPS = 1000, DEEPEST = 64 };

// What a phi is taken to be, while its arguments are checked.
typedef struct Guess {
    uint32_t phi;
    unsigned count;
    uint64_t residue;
} Guess;

static bool of_value(Residues *residues, uint32_t index, unsigned count, uint64_t *residue);

static bool surely_of_value(Residues *residues, uint32_t index, unsigned count, uint64_t *residue)
{
    Assuming assuming = residues->assuming;
    residues->assuming = ASSUME_NOTHING;
    bool is_known = of_value(residues, index, count, residue);
    residues->assuming = assuming;
    return is_known;
}

static bool is_multiple(Residues *residues, uint32_t index, unsigned count)
{
    uint32_t before = residues->conditions.count;
    uint64_t residue;
    if (of_value(residues, index, count, &residue) && !residue) return true;
    residues->conditions.count = before;
    return false;
}

// If one factor surely has some of the zeros, the other need only have the rest.
static bool of_product(Residues *residues, uint32_t index, unsigned count, uint64_t *residue)
{
    const uint32_t *factors = value_at(residues->values, index)->arguments;
    *residue = 0;
    for (int i = 0; i < 2; i++) {
        unsigned zeros = count;
        uint64_t low = 1;
        while (zeros && !(surely_of_value(residues, factors[i], zeros, &low) && !low)) zeros--;
        if (zeros && is_multiple(residues, factors[!i], count - zeros)) return true;
    }
    return !is_uniform(residues->values, index) &&
           (is_multiple(residues, factors[0], count) || is_multiple(residues, factors[1], count));
}

// By induction: it takes the residue of the phi's earliest argument, and checks the others under that guess.
static bool of_phi(Residues *residues, uint32_t index, unsigned count, uint64_t *residue)
{
    FOR_EACH (guess, residues->guesses)
        if (guess->phi == index) {
            *residue = guess->residue & low_mask(count);
            return count <= guess->count;
        }
    const Value *phi = value_at(residues->values, index);
    uint32_t first = 0;
    for (uint32_t i = 1; i < phi->argument_count; i++)
        if (phi->arguments[i] < phi->arguments[first]) first = i;
    if (!of_value(residues, phi->arguments[first], count, residue)) return false;
    LIST_PUSH(residues->values->ssa->arena, residues->guesses, (Guess){index, count, *residue});
    bool holds = true;
    for (uint32_t i = 0; holds && i < phi->argument_count; i++) {
        uint64_t other;
        holds = i == first || (of_value(residues, phi->arguments[i], count, &other) && other == *residue);
    }
    residues->guesses.count--;
    return holds;
}

// Windows of generic addresses are aligned far beyond any access.
static bool of_pointer(Residues *residues, const Value *value, unsigned count, uint64_t *residue)
{
    Assuming assuming = residues->assuming;
    Sum sum = sum_at(residues->values, value->arguments[0]);
    uint32_t atom = sum_as_atom(&residues->values->sums, sum);
    if (assuming != ASSUME_NOTHING && atom != NO_INDEX && value_parameter(value_at(residues->values, atom)) != NO_INDEX)
        residues->assuming = ASSUME_SIZES;
    bool is_known = of_value(residues, value->arguments[0], count, residue);
    residues->assuming = assuming;
    return is_known;
}

static bool of_operation(Residues *residues, uint32_t index, unsigned count, uint64_t *residue)
{
    const Value *value = value_at(residues->values, index);
    const uint32_t *arguments = value->arguments;
    uint64_t a, b;
    switch (value->operation.op) {
    case OP_FROM_GENERIC: return of_pointer(residues, value, count, residue);
    case OP_WIDEN:
    case OP_NARROW: return of_value(residues, arguments[0], count, residue);
    case OP_MUL: return of_product(residues, index, count, residue);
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
    if (!of_value(residues, arguments[0], count, &a) || !of_value(residues, arguments[1], count, &b)) return false;
    *residue = value_is(value, OP_AND) ? a & b : a | b;
    return value_is(value, OP_AND) || value_is(value, OP_OR) || a == b;
}

// What is not known of a uniform value can be left to the test of the launch.
static bool of_uniform(Residues *residues, uint32_t index, unsigned count, uint64_t *residue)
{
    const Value *value = value_at(residues->values, index);
    Assuming assuming = residues->assuming;
    bool is_passed_on = value_is(value, OP_FROM_GENERIC) || value_is(value, OP_WIDEN) || value_is(value, OP_NARROW);
    if (!is_passed_on) residues->assuming = ASSUME_NOTHING;
    bool is_known = value->kind == VALUE_PURE && of_operation(residues, index, count, residue);
    residues->assuming = assuming;
    bool may_assume = value->kind == VALUE_ADDRESS ? assuming != ASSUME_NOTHING && !residues->ignores_variables
                                                   : assuming == ASSUME_SIZES;
    if (is_known || !may_assume) return is_known;
    LIST_PUSH(residues->values->ssa->arena, residues->conditions, (Condition){index, 0, UINT64_MAX, count, NULL});
    *residue = 0;
    return true;
}

static bool of_atom(Residues *residues, uint32_t index, unsigned count, uint64_t *residue)
{
    const Value *value = value_at(residues->values, index);
    *residue = 0;
    if (!count) return true;
    if (count > value->bits || residues->steps++ > MOST_STEPS || residues->depth > DEEPEST) return false;
    if (is_uniform(residues->values, index) && residues->ranges &&
        residues->ranges[index].low == residues->ranges[index].high) {
        *residue = (uint64_t)residues->ranges[index].low & low_mask(count);
        return true;
    }
    residues->depth++;
    bool is_known = is_uniform(residues->values, index) ? of_uniform(residues, index, count, residue)
                    : value->kind == VALUE_PHI
                        ? of_phi(residues, index, count, residue)
                        : value->kind == VALUE_PURE && of_operation(residues, index, count, residue);
    residues->depth--;
    return is_known;
}

// A mask that keeps all the bits in question changes nothing, and may cancel against its argument.
static Sum without_masks(Numbering *values, Sum sum, unsigned bits, unsigned count)
{
    Addends addends = sum_addends(&values->sums, sum);
    FOR_EACH (addend, addends) {
        uint32_t atom = (uint32_t)addend->atom;
        uint64_t mask;
        if (!is_with_constant(values, atom, OP_AND, &mask) || ~mask & low_mask(bits_that_count(count, addend->factor)))
            continue;
        Sum change = sum_combine(&values->sums, sum_at(values, value_at(values, atom)->arguments[0]), -1,
                                 sum_at(values, atom), bits);
        Sum changed = sum_combine(&values->sums, sum, addend->factor, change, bits);
        if (changed.shape != NO_INDEX) sum = changed;
    }
    return sum;
}

static bool of_sum(Residues *residues, Sum sum, unsigned bits, unsigned count, uint64_t *residue)
{
    sum = without_masks(residues->values, sum, bits, count);
    Addends addends = sum_addends(&residues->values->sums, sum);
    uint32_t before = residues->conditions.count;
    uint64_t total = (uint64_t)sum.constant;
    FOR_EACH (addend, addends) {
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

static bool of_value(Residues *residues, uint32_t index, unsigned count, uint64_t *residue)
{
    return of_sum(residues, sum_at(residues->values, index), value_at(residues->values, index)->bits, count, residue);
}

bool residue_of_sum(Residues *residues, Sum sum, unsigned bits, unsigned count, uint64_t *residue)
{
    residues->steps = 0;
    return of_sum(residues, sum, bits, count, residue);
}

bool residue_of_value(Residues *residues, uint32_t value, unsigned count, uint64_t *residue)
{
    residues->steps = 0;
    return of_value(residues, value, count, residue);
}
