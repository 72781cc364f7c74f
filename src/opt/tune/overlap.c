#include "opt/tune/overlap.h"

#include "opt/tune/uniform.h"

enum { LARGEST_SCALE = 1 << 20 };

// An offset that is `scale` times an index below `count`, plus `constant`. It has no count if it is constant.
typedef struct {
    uint32_t count;
    Wide scale, constant;
} Offset;

typedef struct {
    const Ranges *ranges;
    Numbering *values;
    GuardPlace place;
    Conditions *conditions;
} Bounder;

static bool is_small(Wide number)
{
    return number >= 0 && number <= LARGEST_SCALE;
}

static bool keep_natural(Bounder *bounder, uint32_t value)
{
    if (modular_read(range_at(bounder->ranges, value, bounder->place), value_at(bounder->values, value)->bits, true)
            .low >= 0)
        return true;
    uint32_t ceiling = ceiling_of(bounder->values, value, bounder->conditions);
    if (ceiling != NO_INDEX)
        LIST_PUSH(bounder->values->ssa->arena, *bounder->conditions, condition_within(ceiling, 0, INT32_MAX));
    return ceiling != NO_INDEX;
}

// Looks for a guard `index < count`, of which the sum is a multiple.
static bool find_guarded(Bounder *bounder, Sum sum, unsigned bits, Offset *offset)
{
    const PathGuards *guards = bounder->ranges->guards;
    for (GuardPlace place = bounder->place; place; place = guards->all.items[place].before) {
        const PathGuard *guard = &guards->all.items[place];
        Sum index = sum_at(bounder->values, guard->sides[0]);
        if (guard->comparison != COMPARE_LT || !is_uniform(bounder->values, guard->sides[1]) || !index.shape ||
            value_at(bounder->values, guard->sides[0])->bits != bits)
            continue;
        Wide scale = sum_ratio(&bounder->values->sums, (Sum){sum.shape, 0}, (Sum){index.shape, 0}, bits);
        *offset = (Offset){guard->sides[1], scale, sum.constant - scale * index.constant};
        if (scale && is_small(scale) && is_small(offset->constant))
            return !guard->is_signed || keep_natural(bounder, guard->sides[0]);
    }
    return false;
}

// The count is kept so small that no index, scaled or extended, can wrap.
static bool find_offset(Bounder *bounder, Sum sum, Offset *offset)
{
    *offset = (Offset){NO_INDEX, 0, sum.constant};
    if (!sum.shape) return is_small(sum.constant);
    Addends addends = sum_addends(&bounder->values->sums, sum);
    const Value *atom = value_at(bounder->values, (uint32_t)addends.items->atom);
    uint32_t inner =
        addends.count == 1 && value_is(atom, OP_WIDEN) && ssa_argument(bounder->values->ssa, atom, 0)->bits == 32
            ? atom->arguments[0]
            : NO_INDEX;
    Wide most = INT32_MAX, factor = addends.items->factor;
    if (!find_guarded(bounder, sum, 64, offset)) {
        if (inner == NO_INDEX || !is_small(factor) || !is_small(wide_abs(sum.constant)) ||
            !find_guarded(bounder, sum_at(bounder->values, inner), 32, offset))
            return false;
        most = (INT32_MAX - offset->constant) / offset->scale;
        *offset = (Offset){offset->count, offset->scale * factor, offset->constant * factor + sum.constant};
    }
    LIST_PUSH(bounder->values->ssa->arena, *bounder->conditions,
              condition_within(offset->count, 0, (UINT64_C(1) << (wide_bit_length(most + 1) - 1)) - 1));
    return is_small(offset->scale) && is_small(offset->constant);
}

// The access lies within `bytes` from `base` on. Both are uniform values.
static bool find_extent(Bounder *bounder, const Access *access, uint32_t *base, uint32_t *bytes)
{
    Numbering *values = bounder->values;
    Sum sum = sum_at(values, access->address);
    Addends addends = sum_addends(&values->sums, sum);
    *base = NO_INDEX;
    for (uint32_t i = 0; i < addends.count; i++) {
        uint32_t atom = (uint32_t)addends.items[i].atom;
        bool is_pointer =
            value_is(value_at(values, atom), OP_FROM_GENERIC) || value_at(values, atom)->kind == VALUE_ADDRESS;
        if (is_pointer && is_uniform(values, atom) && addends.items[i].factor == 1) *base = atom;
    }
    Offset offset;
    if (*base == NO_INDEX ||
        !find_offset(bounder, sum_combine(&values->sums, sum, -1, sum_at(values, *base), 64), &offset))
        return false;
    // Rounding up lets all the members of a record, or of a small table, share one test.
    Wide end = offset.constant + access->bytes, spare = offset.scale ? wide_max(end - offset.scale, 0) : end;
    *bytes = number_constant(values, (uint64_t)(spare + 63) / 64 * 64, 64);
    if (!offset.scale) return true;
    uint32_t count = number_resized(values, offset.count, 64, false);
    uint32_t scaled = number_pair(values, OP_MUL, false, count, number_constant(values, (uint64_t)offset.scale, 64));
    *bytes = number_pair(values, OP_ADD, false, scaled, *bytes);
    return true;
}

bool overlap_exclude(const Ranges *ranges, const Access *first, const Access *second, Conditions *conditions)
{
    KernelForm *form = ranges->form;
    Numbering *values = &form->values;
    uint32_t bases[2], sizes[2];
    for (int i = 0; i < 2; i++) {
        const Access *access = i ? second : first;
        Bounder bounder = {ranges, values, ranges->guards->in_block[form->statements[access->statement].block],
                           conditions};
        if (!find_extent(&bounder, access, &bases[i], &sizes[i])) return false;
    }
    if (bases[0] == bases[1]) return false;
    // They overlap only if the distance from one to the other is above -sizes[high] and below sizes[low].
    int high = bases[1] > bases[0], low = !high;
    uint32_t distance = number_pair(values, OP_SUB, false, bases[high], bases[low]);
    uint32_t last = number_pair(values, OP_SUB, false, sizes[high], number_constant(values, 1, 64));
    uint32_t apart = number_comparison(values, COMPARE_GE, false, number_pair(values, OP_ADD, false, distance, last),
                                       number_pair(values, OP_ADD, false, sizes[low], last));
    if (!is_uniform(values, apart)) return false;
    const char *words = arena_format(values->ssa->arena, "%s and %s do not overlap",
                                     uniform_words(values->ssa->arena, form, bases[low]),
                                     uniform_words(values->ssa->arena, form, bases[high]));
    LIST_PUSH(values->ssa->arena, *conditions, (Condition){apart, 1, 1, 0, words});
    return true;
}
