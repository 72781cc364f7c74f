#include "opt/tune/offsets.h"

enum { DEEPEST_SPLIT = 4, FIRST_UPPER_PART = INT32_MAX };

// An atom that stands for the operation on `upper`, which is its first argument without the known low bits.
static Sum upper_part(OffsetSplitter *splitter, const Value *operation, Sum upper, uint64_t constant)
{
    Numbering *values = splitter->residues.values;
    uint64_t key[] = {operation->operation.op,  operation->operation.from,
                      operation->bits,          upper.shape,
                      (uint64_t)upper.constant, constant};
    uint32_t *slot = names_slot(values->ssa->arena, &splitter->upper_parts, key, sizeof key);
    if (*slot == NO_INDEX) *slot = FIRST_UPPER_PART + splitter->upper_part_count++;
    return sum_of_atom(&values->sums, *slot);
}

static Sum split_sum(OffsetSplitter *splitter, uint32_t value, unsigned count, unsigned depth);

static Sum split_atom(OffsetSplitter *splitter, uint32_t atom, unsigned count, unsigned depth)
{
    Numbering *values = splitter->residues.values;
    const Value *value = value_at(values, atom);
    uint64_t set_bits = 0, low;
    bool is_or = is_with_constant(values, atom, OP_OR, &set_bits);
    if (!count || depth > DEEPEST_SPLIT || !(is_or || value_is(value, OP_WIDEN)) ||
        !residue_of_value(&splitter->residues, value->arguments[0], count, &low))
        return sum_at(values, atom);
    Sum upper = split_sum(splitter, value->arguments[0], count, depth + 1);
    if (upper.shape == NO_INDEX) return sum_at(values, atom);
    upper = sum_combine(&values->sums, upper, -1, (Sum){0, (int64_t)low}, ssa_argument(values->ssa, value, 0)->bits);
    // An `or` that sets only low bits leaves the upper part as it is.
    uint64_t set_above = set_bits & ~low_mask(count);
    if (!is_or || set_above) upper = upper_part(splitter, value, upper, set_above);
    return sum_combine(&values->sums, upper, 1, (Sum){0, (int64_t)((low | set_bits) & low_mask(count))}, value->bits);
}

static Sum split_sum(OffsetSplitter *splitter, uint32_t value, unsigned count, unsigned depth)
{
    Numbering *values = splitter->residues.values;
    Addends terms = sum_addends(&values->sums, sum_at(values, value));
    Sum sum = {0, sum_at(values, value).constant};
    FOR_EACH (term, terms) {
        Sum part = split_atom(splitter, (uint32_t)term->atom, bits_that_count(count, term->factor), depth);
        sum = sum_combine(&values->sums, sum, term->factor, part, value_at(values, value)->bits);
    }
    return sum;
}

Sum split_offset(OffsetSplitter *splitter, uint32_t value, unsigned count)
{
    return split_sum(splitter, value, count, 0);
}
