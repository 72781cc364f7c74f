// What `tune` believes of a value (its number, its sum, its low bits, the division that it stands for) against the
// machine, for generated 8-bit expressions and all 65,536 values of their two inputs.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "ir/idioms/division.h"
#include "opt/tune/offsets.h"

enum { BITS = 8, VALUES = 1 << BITS, EXPRESSIONS = 150, STEPS = 7, LEAVES = 2, LOW_BITS = 2, MOST_VALUES = 128 };

// A form of one block with two inputs: `x` differs from thread to thread, and `y` is a parameter.
typedef struct {
    Ssa ssa;
    Numbering values;
    uint32_t x, y;
} Bench;

static Bench *bench_create(Arena *arena)
{
    Bench *bench = ARENA_NEW(arena, Bench, 1);
    bench->ssa = (Ssa){.arena = arena, .is_in_order_of_creation = true};
    LIST_PUSH(arena, bench->ssa.blocks, (Block){.ending = END_EXIT, .leave = 1});
    bench->values = (Numbering){.ssa = &bench->ssa, .sums.arena = arena};
    bench->x = number_fresh(&bench->values, VALUE_UNKNOWN, BITS);
    bench->y = number_parameter(&bench->values, 0, 0, BITS);
    return bench;
}

static void evaluate_all(const Bench *bench, uint64_t x, uint64_t y, uint64_t *results)
{
    for (uint32_t v = 0; v < bench->ssa.values.count; v++) {
        const Value *value = ssa_value(&bench->ssa, v);
        uint64_t sources[MAX_PURE_SOURCES] = {0};
        for (uint32_t i = 0; i < value->argument_count; i++) sources[i] = results[value->arguments[i]];
        if (value->kind != VALUE_PURE)
            results[v] = v == bench->x ? x : v == bench->y ? y : value->constant;
        else if (value_is(value, OP_REM) && value->argument_count == 3)
            results[v] = (sources[0] - sources[1] * sources[2]) & low_mask(BITS);
        else
            results[v] = operation_evaluate(value->operation, sources);
    }
}

static uint64_t evaluate_sum(const Bench *bench, uint32_t v, const uint64_t *results)
{
    Sum sum = sum_at(&bench->values, v);
    Addends terms = sum_addends(&bench->values.sums, sum);
    uint64_t total = (uint64_t)sum.constant;
    for (uint32_t i = 0; i < terms.count; i++) total += (uint64_t)terms.items[i].factor * results[terms.items[i].atom];
    return total & low_mask(value_at(&bench->values, v)->bits);
}

typedef struct {
    Operation operation;
    unsigned first, second; // earlier steps, or the inputs
    bool has_constant;      // in place of the second
    uint64_t constant;
    uint32_t value;
    // What is claimed of it:
    bool has_residue;
    uint64_t residue;
    Sum split;
    Conditions conditions;
} Step;

static unsigned below(uint64_t *seed, size_t bound)
{
    *seed = *seed * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (unsigned)((*seed >> 33) % bound);
}

static Step random_step(Bench *bench, const Step *steps, unsigned count, uint64_t *seed)
{
    static const Op CHOICES[] = {OP_ADD, OP_ADD, OP_SUB, OP_MUL, OP_MUL, OP_MUL, OP_AND,
                                 OP_OR,  OP_OR,  OP_XOR, OP_DIV, OP_SHR, OP_MIN, OP_MAX};
    static const uint64_t CONSTANTS[] = {1, 2, 3, 4, 4, 8, 12, 0xfc, 0xf8, 0xff, 0x80, 0x7f};
    Op op = CHOICES[below(seed, COUNT_OF(CHOICES))];
    bool is_signed = below(seed, 2);
    Step step = {.operation = plain_operation(op, integer_type(BITS, is_signed)), .first = count - 1 - below(seed, 2)};
    step.second = below(seed, count);
    step.has_constant = op == OP_SHR || below(seed, 2);
    step.constant = op == OP_SHR ? 1 + below(seed, 3) : CONSTANTS[below(seed, COUNT_OF(CONSTANTS))];
    uint32_t second = step.has_constant ? number_constant(&bench->values, step.constant, op == OP_SHR ? 32 : BITS)
                                        : steps[step.second].value;
    step.value = number_pair(&bench->values, op, is_signed, steps[step.first].value, second);
    OffsetSplitter splitter = {.residues = {&bench->values, .assuming = ASSUME_SIZES}, .upper_part_count = 16 * count};
    step.has_residue = residue_of_value(&splitter.residues, step.value, LOW_BITS, &step.residue);
    step.split = split_offset(&splitter, step.value, LOW_BITS);
    step.conditions = splitter.residues.conditions;
    return step;
}

static bool conditions_hold(Conditions conditions, const uint64_t *results)
{
    for (uint32_t i = 0; i < conditions.count; i++)
        if (results[conditions.items[i].value] & low_mask(conditions.items[i].zeros)) return false;
    return true;
}

// Returns what is wrong, or NULL.
static const char *check_inputs(const Bench *bench, const Step *steps, uint64_t x, uint64_t y)
{
    uint64_t results[MOST_VALUES] = {0}, wanted[LEAVES + STEPS] = {x, y};
    evaluate_all(bench, x, y, results);
    for (unsigned i = LEAVES; i < LEAVES + STEPS; i++) {
        const Step *step = &steps[i];
        uint64_t sources[MAX_PURE_SOURCES] = {wanted[step->first],
                                              step->has_constant ? step->constant : wanted[step->second]};
        wanted[i] = operation_evaluate(step->operation, sources);
        if (results[step->value] != wanted[i]) return "its number is that of another value";
        if (evaluate_sum(bench, step->value, results) != wanted[i]) return "its sum is wrong";
        if (!conditions_hold(step->conditions, results)) continue;
        if (step->has_residue && (wanted[i] & low_mask(LOW_BITS)) != step->residue) return "its residue is wrong";
        for (unsigned k = LEAVES; k < i; k++)
            if (steps[k].split.shape == step->split.shape && conditions_hold(steps[k].conditions, results) &&
                (uint8_t)(wanted[i] - wanted[k]) != (uint8_t)(step->split.constant - steps[k].split.constant))
                return "its distance from a neighbour is wrong";
    }
    return NULL;
}

static void numbers_sums_and_residues_are_true(void **state)
{
    (void)state;
    unsigned residues = 0, neighbours = 0;
    for (uint64_t number = 0; number < EXPRESSIONS; number++) {
        Arena arena = {0};
        Bench *bench = bench_create(&arena);
        Step steps[LEAVES + STEPS] = {{.value = bench->x}, {.value = bench->y}};
        uint64_t seed = number;
        for (unsigned i = LEAVES; i < LEAVES + STEPS; i++) {
            steps[i] = random_step(bench, steps, i, &seed);
            residues += steps[i].has_residue;
            neighbours += i > LEAVES && steps[i].split.shape == steps[i - 1].split.shape;
        }
        assert_null(ssa_validate(&bench->ssa));
        assert_true(bench->ssa.values.count <= MOST_VALUES);
        for (unsigned inputs = 0; inputs < VALUES * VALUES; inputs++) {
            const char *fault = check_inputs(bench, steps, inputs / VALUES, inputs % VALUES);
            if (fault)
                fail_msg("expression %d, x = %u, y = %u: %s", (int)number, inputs / VALUES, inputs % VALUES, fault);
        }
        arena_release(&arena);
    }
    assert_true(residues > EXPRESSIONS && neighbours > EXPRESSIONS / 4);
}

static void a_magic_divisor_is_exact_below_its_limit(void **state)
{
    (void)state;
    for (int multiplier = 1; multiplier < 2 * VALUES; multiplier++)
        for (unsigned shift = 0; shift <= 2 * BITS; shift++)
            for (int limit = 2; limit <= VALUES; limit *= 2) {
                int divisor = (int)magic_divisor(multiplier, shift, limit), x = 0;
                while (divisor && x < limit && x * multiplier >> shift == x / divisor) x++;
                assert_true(!divisor || x == limit);
            }
    assert_true(magic_divisor(171, 9, VALUES) == 3);
}

// As compilers spell x / d, but with any multiplier.
static uint32_t spell_quotient(Bench *bench, uint64_t multiplier, unsigned shift, bool is_signed)
{
    Numbering *values = &bench->values;
    uint32_t high = number_pair(values, OP_MUL_HIGH, is_signed, bench->x, number_constant(values, multiplier, BITS));
    if (is_signed && multiplier >> (BITS - 1)) high = number_pair(values, OP_ADD, false, high, bench->x);
    uint32_t scaled = number_pair(values, OP_SHR, is_signed, high, number_constant(values, shift, 32));
    if (!is_signed) return scaled;
    return number_pair(values, OP_ADD, false, scaled,
                       number_pair(values, OP_SHR, false, high, number_constant(values, BITS - 1, 32)));
}

static void a_recognised_division_is_that_division(void **state)
{
    (void)state;
    unsigned recognised[2] = {0};
    for (unsigned form = 0; form < 2 * BITS * VALUES; form++) {
        Arena arena = {0};
        Bench *bench = bench_create(&arena);
        bool is_signed = form % 2;
        uint32_t quotient = spell_quotient(bench, form / 2 / BITS, form / 2 % BITS, is_signed);
        ConstantDivision division;
        bool is_division = division_by_constant(&bench->ssa, ssa_value(&bench->ssa, quotient), &division);
        recognised[is_signed] += is_division;
        for (unsigned x = 0; is_division && x < VALUES; x++) {
            uint64_t results[MOST_VALUES] = {0};
            evaluate_all(bench, x, 0, results);
            int dividend = division.is_signed ? (int8_t)x : (int)x;
            assert_int_equal(results[quotient], (uint8_t)(dividend / (int)division.divisor));
        }
        arena_release(&arena);
    }
    assert_true(recognised[0] > 50 && recognised[1] > 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_sums_and_residues_are_true),
        cmocka_unit_test(a_magic_divisor_is_exact_below_its_limit),
        cmocka_unit_test(a_recognised_division_is_that_division),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
