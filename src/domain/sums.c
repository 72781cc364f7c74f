#include "domain/sums.h"

#include "base/wide.h"

enum { MOST_ADDENDS = 10 };

static uint32_t shape_of(Sums *sums, const Addend *addends, uint32_t count)
{
    if (!count) return 0;
    uint32_t *slot = names_slot(sums->arena, &sums->numbers, addends, count * sizeof *addends);
    if (*slot == NO_INDEX) {
        LIST_PUSH(sums->arena, sums->shapes,
                  (Addends){arena_copy(sums->arena, addends, count, sizeof *addends), count, count});
        *slot = sums->shapes.count;
    }
    return *slot;
}

Sum sum_of_atom(Sums *sums, uint32_t atom)
{
    return (Sum){shape_of(sums, &(Addend){atom, 1}, 1), 0};
}

static int64_t add_multiple(int64_t a, int64_t factor, int64_t b, unsigned bits)
{
    return sign_extend((uint64_t)a + (uint64_t)factor * (uint64_t)b, bits);
}

Sum sum_combine(Sums *sums, Sum a, int64_t factor, Sum b, unsigned bits)
{
    if (a.shape == NO_INDEX || b.shape == NO_INDEX) return (Sum){NO_INDEX, 0};
    int64_t constant = add_multiple(a.constant, factor, b.constant, bits);
    if (!b.shape) return (Sum){a.shape, constant};
    Addends left = sum_addends(sums, a), right = sum_addends(sums, b);
    Addend merged[2 * MOST_ADDENDS];
    uint32_t count = 0;
    for (uint32_t i = 0, k = 0; i < left.count || k < right.count;) {
        bool takes_left = k == right.count || (i < left.count && left.items[i].atom <= right.items[k].atom);
        Addend next = takes_left ? left.items[i++] : (Addend){right.items[k].atom, 0};
        if (k < right.count && right.items[k].atom == next.atom)
            next.factor = add_multiple(next.factor, factor, right.items[k++].factor, bits);
        if (next.factor) merged[count++] = next;
    }
    return (Sum){count > MOST_ADDENDS ? NO_INDEX : shape_of(sums, merged, count), constant};
}

uint32_t sum_as_atom(const Sums *sums, Sum sum)
{
    Addends addends = sum_addends(sums, sum);
    return addends.count == 1 && addends.items->factor == 1 && !sum.constant ? (uint32_t)addends.items->atom : NO_INDEX;
}

int64_t sum_ratio(Sums *sums, Sum whole, Sum part, unsigned bits)
{
    if (!whole.shape != !part.shape) return 0;
    Wide above = whole.shape ? sum_addends(sums, whole).items->factor : whole.constant;
    Wide below = part.shape ? sum_addends(sums, part).items->factor : part.constant;
    int64_t ratio = below ? (int64_t)(above / below) : 0;
    Sum product = sum_combine(sums, (Sum){0}, ratio, part, bits);
    return product.shape == whole.shape && product.constant == whole.constant ? ratio : 0;
}
