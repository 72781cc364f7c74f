// The premises about inputs must not prove code by calling it dead: a kernel that tests for -1, or for a pointer that
// is not aligned, expects one. A plain sentinel joins its input's range, so that a witness can have it. Any other test
// is marked, and the prover leaves out those of its facts that the premises refute.
#include "check/model/passes.h"
#include "check/model/value_flags.h"

// A lower sentinel, such as INT_MIN, would bring every negative value into the range with it.
enum { LOWEST_SENTINEL = -1024, MAX_SOURCES = 16 };
enum { FROM_INPUT = 1, FROM_ASSUMED = 2 };

static void admit(Input *input, Wide sentinel)
{
    unsigned bits = input->bytes * 8;
    bool is_unsigned = input->kind != SOURCE_SIGNED;
    // A test of a byte's sign tells ASCII from other text, and is no test for a sentinel.
    if (!input_is_integer(input) || input->magic || bits == 8) return;
    // An unsigned -1 is UINT_MAX. No range reaches 2^63, so in 64 bits it stays -1.
    if (sentinel < 0 && is_unsigned && bits < 64) sentinel += wide_power(32);
    if (sentinel < input->range.low && sentinel < 0 && sentinel >= LOWEST_SENTINEL &&
        range_contains(range_of_type(bits, true), range_of_constant(sentinel))) {
        input->range.low = sentinel;
        input->full_range.low = wide_min(input->full_range.low, sentinel);
        input->has_negative_sentinel = true;
    }
    if (input->is_loaded && sentinel > input->range.high && sentinel <= input->full_range.high)
        input->range.high = input->search_limit = sentinel;
}

// Admits it to each input that reaches the test unchanged, through phis, selects and minimums.
static void admit_to_sources(Model *model, const Value *tested, Wide sentinel)
{
    const Value *pending[MAX_SOURCES] = {tested};
    for (unsigned next = 0, count = 1; next < count; next++) {
        const Value *value = ssa_unresized(model->ssa, pending[next]);
        uint32_t input = model_input_of(model, value);
        if (input_is_passed(input)) admit(model_input(model, input), sentinel);
        uint32_t ways = value->kind == VALUE_PHI || value->kind == VALUE_SHUFFLE ? value->argument_count
                        : value_is(value, OP_SELECT) || value_is(value, OP_MIN)  ? 2
                                                                                 : 0;
        // A loop that counts down from a size goes below zero by itself.
        for (uint32_t i = ssa_is_loop_phi(model->ssa, value); i < ways && count < MAX_SOURCES; i++)
            pending[count++] = ssa_argument(model->ssa, value, i);
    }
}

static void admit_both_outcomes(Model *model, const Value *test)
{
    uint64_t bits;
    if (!value_is_with_constant(model->ssa, test, OP_COMPARE, &bits)) return;
    const Value *tested = ssa_argument(model->ssa, test, 0);
    Comparison mode = test->operation.mode;
    Wide constant = sign_extend(bits, tested->bits);
    if (!comparison_is_equality(mode)) {
        if (!value_reads_signed(test)) return;
        admit_to_sources(model, tested, mode == COMPARE_LT || mode == COMPARE_GE ? constant - 1 : constant + 1);
    }
    admit_to_sources(model, tested, constant);
}

static unsigned sources_of(const void *context, const Value *value)
{
    const ValueFlags *sources = context;
    unsigned flags = 0;
    // The host can overwrite what an initializer put in a variable.
    if (value->kind == VALUE_LOAD && value->index == NO_INDEX)
        return element_is_private(sources->model, value) ? 0 : FROM_INPUT;
    if (value_input(value) != NO_INDEX) return input_is_passed(value->index) ? FROM_INPUT : 0;
    for (uint32_t i = 0; i < value->argument_count; i++) flags |= sources->of_value[value->arguments[i]];
    return flags;
}

void model_admit_sentinels(Model *model)
{
    const Ssa *ssa = model->ssa;
    bool *is_assumed = ARENA_NEW(ssa->scratch, bool, model->inputs.count);
    // Unlike a premise, an assumption may prove code dead. An assumption's own operations have no instruction.
    for (uint32_t v = ssa->first_computed; v < ssa_block(ssa, 0)->end; v++)
        for (uint32_t i = 0; !ssa_value(ssa, v)->instruction && i < ssa_value(ssa, v)->argument_count; i++) {
            uint32_t input = model_input_of(model, ssa_argument(ssa, ssa_value(ssa, v), i));
            if (input_is_passed(input)) is_assumed[input] = true;
        }
    ValueFlags sources = value_flags_create(model);
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        uint32_t input = value_input(ssa_value(ssa, v));
        if (input != NO_INDEX && is_assumed[input]) sources.of_value[v] = FROM_ASSUMED;
    }
    value_flags_forward(&sources, sources_of, &sources, FROM_INPUT | FROM_ASSUMED);
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) {
        Value *test = ssa_value(ssa, v);
        if (!value_is(test, OP_COMPARE) || !test->instruction) continue;
        test->may_defy_premises = sources.of_value[v] == FROM_INPUT;
        admit_both_outcomes(model, test);
    }
}
