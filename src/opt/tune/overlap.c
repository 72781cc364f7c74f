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
    Nodes *nodes;
    GuardPlace place;
    Conditions *conditions;
} Reacher;

static bool is_small(Wide number)
{
    return number >= 0 && number <= LARGEST_SCALE;
}

static bool keep_natural(Reacher *reacher, uint32_t node)
{
    if (modular_read(range_at(reacher->ranges, node, reacher->place), node_at(reacher->nodes, node)->bits, true).low >=
        0)
        return true;
    uint32_t ceiling = ceiling_of(reacher->nodes, node, reacher->conditions);
    if (ceiling != NO_INDEX)
        LIST_PUSH(reacher->nodes->arena, *reacher->conditions, condition_within(ceiling, 0, INT32_MAX));
    return ceiling != NO_INDEX;
}

// Looks for a guard `index < count`, of which the sum is a multiple.
static bool find_guarded(Reacher *reacher, Sum sum, unsigned bits, Offset *offset)
{
    const Guards *guards = reacher->ranges->guards;
    for (GuardPlace place = reacher->place; place; place = guards->all.items[place].before) {
        const Guard *guard = &guards->all.items[place];
        Sum index = node_at(reacher->nodes, guard->sides[0])->sum;
        if (guard->comparison != COMPARE_LT || !node_at(reacher->nodes, guard->sides[1])->is_uniform || !index.shape ||
            node_at(reacher->nodes, guard->sides[0])->bits != bits)
            continue;
        Wide scale = sum_ratio(&reacher->nodes->sums, (Sum){sum.shape, 0}, (Sum){index.shape, 0}, bits);
        *offset = (Offset){guard->sides[1], scale, sum.constant - scale * index.constant};
        if (scale && is_small(scale) && is_small(offset->constant))
            return !guard->is_signed || keep_natural(reacher, guard->sides[0]);
    }
    return false;
}

// The count is kept so small that no index, scaled or extended, can wrap.
static bool find_offset(Reacher *reacher, Sum sum, Offset *offset)
{
    *offset = (Offset){NO_INDEX, 0, sum.constant};
    if (!sum.shape) return is_small(sum.constant);
    Addends addends = sum_addends(&reacher->nodes->sums, sum);
    const Node *atom = node_at(reacher->nodes, (uint32_t)addends.items->atom);
    uint32_t inner = addends.count == 1 && node_is(atom, OP_WIDEN) && node_argument(reacher->nodes, atom, 0)->bits == 32
                         ? atom->arguments[0]
                         : NO_INDEX;
    Wide most = INT32_MAX, factor = addends.items->factor;
    if (!find_guarded(reacher, sum, 64, offset)) {
        if (inner == NO_INDEX || !is_small(factor) || !is_small(wide_abs(sum.constant)) ||
            !find_guarded(reacher, node_at(reacher->nodes, inner)->sum, 32, offset))
            return false;
        most = (INT32_MAX - offset->constant) / offset->scale;
        *offset = (Offset){offset->count, offset->scale * factor, offset->constant * factor + sum.constant};
    }
    LIST_PUSH(reacher->nodes->arena, *reacher->conditions,
              condition_within(offset->count, 0, (UINT64_C(1) << (wide_bit_length(most + 1) - 1)) - 1));
    return is_small(offset->scale) && is_small(offset->constant);
}

// The access lies within `bytes` from `base` on. Both are uniform nodes.
static bool find_reach(Reacher *reacher, const Access *access, uint32_t *base, uint32_t *bytes)
{
    Nodes *nodes = reacher->nodes;
    Sum sum = node_at(nodes, access->address)->sum;
    Addends addends = sum_addends(&nodes->sums, sum);
    *base = NO_INDEX;
    for (uint32_t i = 0; i < addends.count; i++) {
        const Node *atom = node_at(nodes, (uint32_t)addends.items[i].atom);
        if (node_is(atom, OP_FROM_GENERIC) && atom->is_uniform && addends.items[i].factor == 1)
            *base = (uint32_t)addends.items[i].atom;
    }
    Offset offset;
    if (*base == NO_INDEX ||
        !find_offset(reacher, sum_combine(&nodes->sums, sum, -1, node_at(nodes, *base)->sum, 64), &offset))
        return false;
    // Rounding up lets all the members of a record, or of a small table, share one test.
    Wide end = offset.constant + access->bytes, spare = offset.scale ? wide_max(end - offset.scale, 0) : end;
    *bytes = node_of_constant(nodes, (uint64_t)(spare + 63) / 64 * 64, 64);
    if (!offset.scale) return true;
    uint32_t count = node_resized(nodes, offset.count, 64, false);
    uint32_t scaled = node_of_pair(nodes, OP_MUL, false, count, node_of_constant(nodes, (uint64_t)offset.scale, 64));
    *bytes = node_of_pair(nodes, OP_ADD, false, scaled, *bytes);
    return true;
}

bool overlap_exclude(const Ranges *ranges, const Access *first, const Access *second, Conditions *conditions)
{
    Trace *trace = ranges->trace;
    Nodes *nodes = &trace->nodes;
    uint32_t bases[2], sizes[2];
    for (int i = 0; i < 2; i++) {
        const Access *access = i ? second : first;
        Reacher reacher = {ranges, nodes, ranges->guards->in_block[trace->flow.block_of[access->statement]],
                           conditions};
        if (!find_reach(&reacher, access, &bases[i], &sizes[i])) return false;
    }
    if (bases[0] == bases[1]) return false;
    // They overlap only if the distance from one to the other is above -sizes[high] and below sizes[low].
    int high = bases[1] > bases[0], low = !high;
    uint32_t distance = node_of_pair(nodes, OP_SUB, false, bases[high], bases[low]);
    uint32_t last = node_of_pair(nodes, OP_SUB, false, sizes[high], node_of_constant(nodes, 1, 64));
    uint32_t apart = node_of_comparison(nodes, COMPARE_GE, false, node_of_pair(nodes, OP_ADD, false, distance, last),
                                        node_of_pair(nodes, OP_ADD, false, sizes[low], last));
    if (!node_at(nodes, apart)->is_uniform) return false;
    const char *words =
        arena_format(nodes->arena, "%s and %s do not overlap", uniform_words(nodes->arena, trace, bases[low]),
                     uniform_words(nodes->arena, trace, bases[high]));
    LIST_PUSH(nodes->arena, *conditions, (Condition){apart, 1, 1, 0, words});
    return true;
}
