// Float arithmetic and conversions in every format and rounding mode, against MPFR.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <mpfr.h>

#include "base/arena.h"
#include "base/wide.h"
#include "ir/code/operation.h"

enum { TRIALS = 6000 };

typedef struct {
    Type type;
    unsigned exponent_bits, fraction_bits;
} Format;

static const Format FORMATS[] = {{TYPE_F16, 5, 10}, {TYPE_BF16, 8, 7}, {TYPE_F32, 8, 23}, {TYPE_F64, 11, 52}};
static const mpfr_rnd_t MODES[] = {
    [ROUND_NEAREST] = MPFR_RNDN, [ROUND_ZERO] = MPFR_RNDZ, [ROUND_DOWN] = MPFR_RNDD, [ROUND_UP] = MPFR_RNDU};

static uint64_t next_random(uint64_t *seed)
{
    *seed ^= *seed << 13;
    *seed ^= *seed >> 7;
    *seed ^= *seed << 17;
    return *seed;
}

// Random bits, often with long runs of zeros or ones, which is where rounding goes wrong.
static uint64_t random_bits(uint64_t *seed, unsigned bits)
{
    uint64_t value = next_random(seed), run = low_mask((unsigned)(next_random(seed) % (bits + 1)));
    uint64_t choices[] = {value, value & ~run, value | run, value & run, 0, UINT64_MAX};
    return choices[next_random(seed) % COUNT_OF(choices)] & low_mask(bits);
}

static uint64_t random_float(uint64_t *seed, Format format)
{
    uint64_t most = low_mask(format.exponent_bits), near = next_random(seed) % 4;
    uint64_t exponents[] = {near, most - near, most / 2 + near, most / 2 - next_random(seed) % 64, next_random(seed)};
    uint64_t exponent = exponents[next_random(seed) % COUNT_OF(exponents)] & most;
    return ((next_random(seed) & 1) << format.exponent_bits | exponent) << format.fraction_bits |
           random_bits(seed, format.fraction_bits);
}

static long bias(Format format)
{
    return (long)low_mask(format.exponent_bits - 1);
}

static void decode(mpfr_t number, Format format, uint64_t bits)
{
    uint64_t fraction = bits & low_mask(format.fraction_bits), most = low_mask(format.exponent_bits);
    uint64_t exponent = bits >> format.fraction_bits & most;
    if (exponent == most) {
        fraction ? mpfr_set_nan(number) : mpfr_set_inf(number, 1);
    } else {
        fraction |= (uint64_t)(exponent != 0) << format.fraction_bits;
        mpfr_set_ui_2exp(number, fraction, (long)(exponent ? exponent : 1) - bias(format) - format.fraction_bits,
                         MPFR_RNDN);
    }
    if (bits >> (format.exponent_bits + format.fraction_bits)) mpfr_neg(number, number, MPFR_RNDN);
}

static int compute(mpfr_t result, Op op, mpfr_t in[3], mpfr_rnd_t mode)
{
    switch (op) {
    case OP_ADD: return mpfr_add(result, in[0], in[1], mode);
    case OP_SUB: return mpfr_sub(result, in[0], in[1], mode);
    case OP_MUL: return mpfr_mul(result, in[0], in[1], mode);
    case OP_MAD: return mpfr_fma(result, in[0], in[1], in[2], mode);
    case OP_DIV: return mpfr_div(result, in[0], in[1], mode);
    case OP_RECIPROCAL: return mpfr_ui_div(result, 1, in[0], mode);
    case OP_SQRT: return mpfr_sqrt(result, in[0], mode);
    default: return mpfr_set(result, in[0], mode);
    }
}

static void expect(Operation operation, Format format, const uint64_t *sources, mpfr_t in[3])
{
    mpfr_t wanted, got;
    mpfr_inits2(format.fraction_bits + 1, wanted, got, NULL);
    uint64_t result = operation_evaluate(operation, sources);
    decode(got, format, result);
    mpfr_rnd_t mode = MODES[operation.rounding];
    int direction = compute(wanted, operation.op, in, mode);
    mpfr_set_emin(2 - bias(format) - format.fraction_bits);
    mpfr_set_emax(bias(format) + 1);
    mpfr_subnormalize(wanted, mpfr_check_range(wanted, direction, mode), mode);
    mpfr_set_emin(MPFR_EMIN_DEFAULT);
    mpfr_set_emax(MPFR_EMAX_DEFAULT);
    bool same =
        mpfr_nan_p(wanted) ? mpfr_nan_p(got) : mpfr_equal_p(wanted, got) && !mpfr_signbit(wanted) == !mpfr_signbit(got);
    mpfr_clears(wanted, got, NULL);
    if (!same)
        fail_msg("%s.%s.%s, rounding %d, of %#lx, %#lx, %#lx gave %#lx", OP_FACTS[operation.op].name,
                 TYPE_FACTS[operation.type].spelling, TYPE_FACTS[operation.from].spelling, operation.rounding,
                 sources[0], sources[1], sources[2], result);
}

static void check_operation(Op op, Format to, Type from, const Format *from_format)
{
    uint64_t seed = 0x2545f4914f6cdd1d;
    mpfr_t in[3];
    mpfr_inits2(64, in[0], in[1], in[2], NULL);
    for (int trial = 0; trial < TRIALS; trial++) {
        Operation operation = {.op = (uint8_t)op, .type = (uint8_t)to.type, .from = (uint8_t)from};
        uint64_t sources[MAX_PURE_SOURCES] = {0};
        for (int i = 0; i < 3; i++)
            sources[i] = from_format ? random_float(&seed, *from_format) : random_bits(&seed, type_bits(from));
        // An addend that all but cancels the product shows whether that was kept whole.
        if (op == OP_MAD && trial % 4 == 0)
            sources[2] =
                operation_evaluate((Operation){.op = OP_MUL, .type = operation.type, .from = operation.from}, sources) ^
                UINT64_C(1) << (type_bits(from) - 1);
        for (int i = 0; from_format && i < 3; i++) decode(in[i], *from_format, sources[i]);
        if (type_is_signed(from)) mpfr_set_si(in[0], sign_extend(sources[0], type_bits(from)), MPFR_RNDN);
        if (!from_format && !type_is_signed(from)) mpfr_set_ui(in[0], sources[0], MPFR_RNDN);
        for (operation.rounding = ROUND_NEAREST; operation.rounding <= ROUND_UP; operation.rounding++)
            expect(operation, to, sources, in);
    }
    mpfr_clears(in[0], in[1], in[2], NULL);
}

static void arithmetic_is_correctly_rounded(void **state)
{
    (void)state;
    static const Op OPERATIONS[] = {OP_ADD, OP_SUB, OP_MUL, OP_MAD, OP_DIV, OP_RECIPROCAL, OP_SQRT};
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        for (size_t j = 0; j < COUNT_OF(OPERATIONS); j++)
            check_operation(OPERATIONS[j], FORMATS[i], FORMATS[i].type, &FORMATS[i]);
}

static void conversions_are_correctly_rounded(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        for (size_t j = 0; j < COUNT_OF(FORMATS); j++)
            check_operation(OP_CONVERT, FORMATS[i], FORMATS[j].type, &FORMATS[j]);
        for (Type from = TYPE_U8; from <= TYPE_S64; from++) check_operation(OP_CONVERT, FORMATS[i], from, NULL);
    }
}

// 1.0625 squared lies half-way between two bf16, and a double loses the addend that decides it.
static void a_tiny_addend_breaks_a_tie(void **state)
{
    (void)state;
    Operation fma = {.op = OP_MAD, .type = TYPE_BF16, .from = TYPE_BF16, .rounding = ROUND_NEAREST};
    assert_int_equal(operation_evaluate(fma, (uint64_t[MAX_PURE_SOURCES]){0x3f88, 0x3f88, 0x0000}), 0x3f90);
    assert_int_equal(operation_evaluate(fma, (uint64_t[MAX_PURE_SOURCES]){0x3f88, 0x3f88, 0x0001}), 0x3f91);
    assert_int_equal(operation_evaluate(fma, (uint64_t[MAX_PURE_SOURCES]){0x3f88, 0x3f98, 0x0000}), 0x3fa2);
    assert_int_equal(operation_evaluate(fma, (uint64_t[MAX_PURE_SOURCES]){0x3f88, 0x3f98, 0x8001}), 0x3fa1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_is_correctly_rounded),
        cmocka_unit_test(conversions_are_correctly_rounded),
        cmocka_unit_test(a_tiny_addend_breaks_a_tie),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
