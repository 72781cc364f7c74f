// Tells what an operation that drops upper bits is for. `(uint8_t)(pixel >> 8)` takes a field, `(uint8_t)hash` picks a
// bucket, and `(short)(row * n)` truncates an index. Only the last is a fault.
#include "check/lower/lower.h"
#include "check/model/flows.h"
#include "check/model/induction.h"
#include "check/model/patterns.h"

enum { MAX_DEPTH = 4 };

// `word << 24 >> 28` is how a bit-field is read, and `x << 8 >> 8` extends a sign.
static Dropped dropped_by_shifts(const Flows *flows, const Value *value)
{
    const Ssa *ssa = flows->ssa;
    const Value *raised = ssa_argument(ssa, value, 0);
    if (!value_is(value, OP_SHR) || !value_is(raised, OP_SHL) || value_raises(ssa, raised)) return DROPS_NUMBER;
    const Value *up = ssa_argument(ssa, raised, 1), *down = ssa_argument(ssa, value, 1);
    const Value *word = ssa_unresized(ssa, ssa_argument(ssa, raised, 0));
    bool is_packed = word->kind == VALUE_LOAD || (word->kind == VALUE_INPUT && word->index >= SPECIAL_INPUTS) ||
                     (flows_origin(flows, word) & (FROM_DATA | FROM_SIZE)) == FROM_DATA;
    // `x << 16 >> scale` is also how a fixed-point number is made.
    if (down->kind != VALUE_CONSTANT)
        return !is_packed ? DROPS_NUMBER : up->kind == VALUE_CONSTANT ? DROPS_EITHER : DROPS_FIELDS;
    bool is_field = is_packed;
    if (up->kind == VALUE_CONSTANT)
        is_field = is_packed ? down->constant >= up->constant : down->constant == up->constant;
    // The optimiser also makes such a pair of a product, of a cast to a short, and of `__mul24`.
    return !is_field ? DROPS_NUMBER : ssa->is_unoptimised ? DROPS_FIELDS : DROPS_OPTIMISED;
}

// The optimiser tests bit 7 or 15 as the sign of a byte or a short.
static bool tests_one_bit(const Ssa *ssa, const Value *value)
{
    uint64_t bound;
    return !ssa->is_unoptimised && value_is_with_constant(ssa, value, OP_COMPARE, &bound) &&
           value->operation.from == TYPE_S16 && value_is(ssa_argument(ssa, value, 0), OP_NARROW) &&
           (bound == 0
                ? value->operation.mode == COMPARE_LT || value->operation.mode == COMPARE_GE
                : bound == UINT16_MAX && (value->operation.mode == COMPARE_GT || value->operation.mode == COMPARE_LE));
}

// Whether a shift count is a multiple of 8.
// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static bool counts_whole_bytes(const Ssa *ssa, const Value *count, int depth)
{
    uint64_t constant;
    count = ssa_unresized(ssa, count);
    if (count->kind == VALUE_CONSTANT) return count->constant % 8 == 0;
    if (value_is_with_constant(ssa, count, OP_SHL, &constant)) return constant >= 3;
    if (value_is_with_constant(ssa, count, OP_MUL, &constant)) return constant % 8 == 0;
    if (loops_next_value(ssa, count) != NO_INDEX) {
        const Value *next = ssa_value(ssa, loops_next_value(ssa, count));
        return (value_is_with_constant(ssa, next, OP_ADD, &constant) ||
                value_is_with_constant(ssa, next, OP_SUB, &constant)) &&
               constant % 8 == 0;
    }
    return depth && (value_is(count, OP_ADD) || value_is(count, OP_SUB)) &&
           counts_whole_bytes(ssa, ssa_argument(ssa, count, 0), depth - 1) &&
           counts_whole_bytes(ssa, ssa_argument(ssa, count, 1), depth - 1);
}

// A loop that shifts by 8 more on each trip takes the upper bytes too.
static bool takes_each_byte(const Flows *flows, const Value *truncation, const Value *source)
{
    const Ssa *ssa = flows->ssa;
    return value_is(source, OP_SHR) && ssa_block(ssa, truncation->block)->loop != NO_INDEX &&
           flows_origin(flows, ssa_argument(ssa, source, 1)) & FROM_POSITION &&
           counts_whole_bytes(ssa, ssa_argument(ssa, source, 1), MAX_DEPTH);
}

// `(uint8_t)(key >> shift)` is a digit in a radix sort, but a truncated index in a histogram.
static bool may_be_bits_of_data(const Flows *flows, const Value *source, unsigned bits)
{
    const Ssa *ssa = flows->ssa;
    uint64_t count;
    if (value_is(source, OP_SHR))
        return !(flows_origin(flows, ssa_argument(ssa, source, 0)) & FROM_POSITION) &&
               (!value_is_with_constant(ssa, source, OP_SHR, &count) || count % 8 == 0);
    bool mixes = value_is(source, OP_XOR) || value_is(source, OP_NOT);
    if (bits == 8) return mixes || value_is(source, OP_OR) || value_is(source, OP_SHL);
    return mixes && !(flows_origin(flows, source) & FROM_POSITION);
}

static Dropped dropped_by_truncation(const Flows *flows, const Value *value, unsigned bits)
{
    const Ssa *ssa = flows->ssa;
    uint64_t scale = 0;
    const Value *source = pattern_truncated_source(ssa, value, &scale);
    bool is_signed = exact_reading(value->operation, 0) == READ_SIGNED;
    if (flows->truncates_hash[value - ssa->values.items]) return DROPS_HASH;
    if (bits > 16) return DROPS_NUMBER;
    if (takes_each_byte(flows, value, source)) return DROPS_FIELDS;
    unsigned origin = flows_origin(flows, value);
    if (!(origin & (FROM_DATA | FROM_MIXING))) return DROPS_NUMBER;
    if (!flows_go(flows, value, GOES_TO_ADDRESS | (flows_go(flows, value, IS_COUNTED) ? GOES_TO_BOUND : 0)))
        return !(origin & FROM_SIZE) || origin & FROM_MIXING || bits == 8 ? DROPS_FIELDS : DROPS_NUMBER;
    // The kernel's own store to shared or local memory may have truncated it.
    if (source->kind == VALUE_LOAD && origin & FROM_SHORTENING)
        return origin & FROM_MIXING ? DROPS_EITHER : DROPS_NUMBER;
    if (source->kind == VALUE_LOAD)
        return source->bits == 8 && bits >= 8 + scale && !is_signed ? DROPS_FIELDS : DROPS_NUMBER;
    return may_be_bits_of_data(flows, source, bits) ? DROPS_EITHER : DROPS_NUMBER;
}

// The optimiser loads just the low half for `key & 0xffffffff`, as for `(unsigned)key`.
static bool may_mask_loaded(const Model *model, const Value *value)
{
    const Value *source = ssa_argument(model->ssa, value, 0);
    uint64_t mask;
    if (value_is(value, OP_WIDEN) && value->operation.from == TYPE_U32 && value_is(source, OP_NARROW)) {
        source = ssa_argument(model->ssa, source, 0);
    } else if (!value_is_with_constant(model->ssa, value, OP_AND, &mask) || !exact_bits_kept(value->operation, mask)) {
        return false;
    } else if (value_is(source, OP_SHL)) {
        source = ssa_argument(model->ssa, source, 0);
    }
    return source->kind == VALUE_LOAD && source->region == NO_REGION && value->instruction &&
           statement_may_mask(mask_reader_read(model->source, value->instruction));
}

// `__popc(mask)` on a 64-bit mask counts only its low half. That may be a fault, but no witness can show it: exact
// arithmetic has no wider instruction to compare with.
static bool counts_bits_of_half(const Flows *flows, const Value *value)
{
    const Ssa *ssa = flows->ssa;
    const Value *source = ssa_argument(ssa, value, 0);
    return (value_is(value, OP_COUNT_ONES) || value_is(value, OP_LEADING_ZEROS) || value_is(value, OP_FIND_HIGHEST) ||
            value_is(value, OP_REVERSE_BITS) || (value_is(value, OP_PERMUTE) && ssa->is_unoptimised)) &&
           (value_is(source, OP_NARROW) || (value_is(source, OP_ADD) && flows_origin(flows, source) & FROM_POSITION)) &&
           source->bits == 32 && !source->wraps;
}

Dropped truncation_classify(const Flows *flows, const Value *value)
{
    const Ssa *ssa = flows->ssa;
    if (pattern_picks_fields(ssa, value) || tests_one_bit(ssa, value) || flows_truncates_plain_byte(flows, value))
        return DROPS_FIELDS;
    if (counts_bits_of_half(flows, value)) return DROPS_EITHER;
    unsigned bits = pattern_truncated_width(ssa, value);
    Dropped dropped = dropped_by_shifts(flows, value);
    if (dropped != DROPS_FIELDS && bits) {
        Dropped by_truncation = dropped_by_truncation(flows, value, bits);
        if (by_truncation != DROPS_NUMBER) return by_truncation;
    }
    if (dropped != DROPS_NUMBER) return dropped;
    uint32_t exact_bits = flows->model->signature.exact_mask_bits;
    if ((value_is(value, OP_AND) || value_is(value, OP_OR)) && value->operation.mark == CUT_MAY_NARROW)
        return value->bits <= exact_bits ? DROPS_FIELDS : DROPS_OPTIMISED;
    // A mask of 8 or 16 ones is also written as a narrowing and a widening.
    bool may_be_mask = bits == 8 || (bits == 16 && exact_reading(value->operation, 0) != READ_SIGNED);
    if (may_be_mask && exact_bits) return DROPS_FIELDS;
    return !ssa->is_unoptimised && (may_be_mask || may_mask_loaded(flows->model, value)) ? DROPS_OPTIMISED
                                                                                         : DROPS_NUMBER;
}
