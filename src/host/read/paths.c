#include "host/read/paths.h"

Paths paths_create(Arena *arena, Terms *terms)
{
    Paths paths = {.arena = arena, .terms = terms};
    LIST_PUSH(arena, paths.nodes, (PathNode){NO_PATH, .truth = TERM_TRUE});
    return paths;
}

static const PathNode *node_of(Paths *paths, HostPath path)
{
    paths->work++;
    return &paths->nodes.items[path];
}

// Takes a negation off, and says whether what is left holds.
static const TermNode *affirmed(const Terms *terms, Term truth, bool *holds)
{
    const TermNode *node = term_node(terms, truth);
    *holds = node->op != TERM_NOT;
    return *holds ? node : term_node(terms, node->operands[0]);
}

// The side of a comparison that is compared with a constant, or NO_TERM. `where` gets its values for which that holds.
static Term compared_with_constant(const Terms *terms, const TermNode *comparison, Range *where)
{
    if (comparison->op != TERM_EQUAL && comparison->op != TERM_LESS) return NO_TERM;
    const TermNode *a = term_node(terms, comparison->operands[0]), *b = term_node(terms, comparison->operands[1]);
    if (a->type.is_float || a->is_constant == b->is_constant) return NO_TERM;
    Wide bound = a->is_constant ? a->value : b->value;
    *where = comparison->op == TERM_EQUAL ? range_of_constant(bound)
             : a->is_constant             ? (Range){bound + 1, RANGE_INFINITY}
                                          : (Range){-RANGE_INFINITY, bound - 1};
    return comparison->operands[a->is_constant];
}

static Range range_without(Range range, Range cut)
{
    if (cut.low <= range.low && range.low <= cut.high && cut.high < range.high) range.low = cut.high + 1;
    if (cut.low <= range.high && range.high <= cut.high && range.low < cut.low) range.high = cut.low - 1;
    return range;
}

static Range tested_range(Paths *paths, HostPath path, Term term)
{
    Range range = term_evident_range(paths->terms, term), where = {0};
    term = term_unwidened(paths->terms, term);
    for (; path != ROOT_PATH; path = node_of(paths, path)->parent) {
        bool holds;
        const TermNode *test = affirmed(paths->terms, node_of(paths, path)->truth, &holds);
        if (compared_with_constant(paths->terms, test, &where) == term)
            range = holds ? range_meet(range, where) : range_without(range, where);
    }
    return range;
}

// A size that was checked before it was narrowed keeps its bounds.
Range path_range(Paths *paths, HostPath path, Term term)
{
    Range range = tested_range(paths, path, term);
    const TermNode *node = term_node(paths->terms, term_unwidened(paths->terms, term));
    if (node->op != TERM_CAST || term_node(paths->terms, node->operands[0])->type.is_float) return range;
    Range wide = tested_range(paths, path, node->operands[0]);
    return range_contains(term_type_range(node->type), wide) ? range_meet(range, wide) : range;
}

Term path_decide(Paths *paths, HostPath path, Term truth)
{
    if (truth <= TERM_TRUE) return truth;
    bool holds, held;
    const TermNode *test = affirmed(paths->terms, truth, &holds);
    for (HostPath at = path; at != ROOT_PATH; at = node_of(paths, at)->parent)
        if (affirmed(paths->terms, node_of(paths, at)->truth, &held) == test) return held == holds;
    Range where;
    Term compared = compared_with_constant(paths->terms, test, &where);
    if (compared == NO_TERM) return truth;
    Range range = path_range(paths, path, compared);
    if (range_contains(where, range)) return holds;
    return range.high < where.low || where.high < range.low ? !holds : truth;
}

static HostPath child_of(Paths *paths, PathNode node)
{
    uint32_t key[] = {node.parent, node.truth, node.is_part};
    uint32_t *slot = names_slot(paths->arena, &paths->children, key, sizeof key);
    if (*slot == NO_INDEX) {
        *slot = paths->nodes.count;
        node.depth = node_of(paths, node.parent)->depth + 1;
        LIST_PUSH(paths->arena, paths->nodes, node);
    }
    return *slot;
}

// A conjunction is kept whole, so that it cancels against its denial, and in parts, so that tests of those are settled.
HostPath path_assume(Paths *paths, HostPath path, Term truth)
{
    enum { MOST_PARTS = 64 };
    Term parts[MOST_PARTS] = {truth};
    for (uint32_t count = 1, taken = 0; count && path != NO_PATH; taken++) {
        Term part = path_decide(paths, path, parts[--count]);
        if (part == TERM_FALSE) return NO_PATH;
        bool holds;
        const TermNode test = *affirmed(paths->terms, part, &holds);
        bool is_split = test.op == (holds ? TERM_AND : TERM_OR) && taken + 2 < MOST_PARTS;
        for (unsigned i = 2; is_split && i-- > 0;)
            parts[count++] = holds ? test.operands[i] : term_not(paths->terms, test.operands[i]);
        if (part != TERM_TRUE)
            path = child_of(paths, (PathNode){path, part, .is_split = is_split, .is_part = taken > 0});
    }
    return path;
}

static HostPath common_start(Paths *paths, HostPath a, HostPath b)
{
    while (a != b) {
        if (node_of(paths, a)->depth >= node_of(paths, b)->depth)
            a = node_of(paths, a)->parent;
        else
            b = node_of(paths, b)->parent;
    }
    return a;
}

// The conjunction of a path's truths below `start`, less those that the path `given` settles.
static Term truths_below(Paths *paths, HostPath start, HostPath path, HostPath given)
{
    Term all = TERM_TRUE;
    for (; path != start && all != TERM_FALSE; path = node_of(paths, path)->parent)
        if (!node_of(paths, path)->is_part)
            all = term_both(paths->terms, path_decide(paths, given, node_of(paths, path)->truth), all);
    return all;
}

static HostPath first_below(Paths *paths, HostPath start, HostPath path)
{
    while (node_of(paths, path)->parent != start) path = node_of(paths, path)->parent;
    return path;
}

static bool are_arms(Paths *paths, HostPath a, HostPath b)
{
    return term_are_opposite(paths->terms, node_of(paths, a)->truth, node_of(paths, b)->truth);
}

// NOLINTNEXTLINE(misc-no-recursion): `most` bounds it
static unsigned count_tests(const Terms *terms, Term truth, unsigned most)
{
    const TermNode *node = term_node(terms, truth);
    if (node->op != TERM_NOT && node->op != TERM_AND && node->op != TERM_OR && node->op != TERM_SELECT) return 1;
    unsigned count = node->op != TERM_NOT;
    for (unsigned i = 0; i < node->operand_count && count < most; i++)
        count += count_tests(terms, node->operands[i], most - count);
    return count;
}

static HostPath merge_two(Paths *paths, HostPath a, HostPath b)
{
    enum { LONGEST_TRUTH = 48 };
    HostPath start = common_start(paths, a, b);
    if (start == a || start == b) return start;
    HostPath arm_a = first_below(paths, start, a), arm_b = first_below(paths, start, b);
    Term either;
    if (are_arms(paths, arm_a, arm_b)) {
        Term then = truths_below(paths, arm_a, a, ROOT_PATH), otherwise = truths_below(paths, arm_b, b, ROOT_PATH);
        either = term_select(paths->terms, node_of(paths, arm_a)->truth, then, otherwise);
    } else {
        Term first = truths_below(paths, start, a, ROOT_PATH);
        either = term_either(paths->terms, first, truths_below(paths, start, b, ROOT_PATH));
    }
    bool is_long = count_tests(paths->terms, either, LONGEST_TRUTH) >= LONGEST_TRUTH;
    if (is_long) return child_of(paths, (PathNode){start, either, .is_long = true});
    return term_is_tautology(paths->terms, either) ? start : path_assume(paths, start, either);
}

// The nearest relatives go first, so that the arms of a switch cancel from its last case upwards.
HostPath paths_merge(Paths *paths, IndexList *list)
{
    HostPath *items = list->items;
    while (list->count > 1) {
        uint32_t deepest = 0, partner = 0, shared = 0;
        for (uint32_t i = 1; i < list->count; i++)
            if (node_of(paths, items[i])->depth > node_of(paths, items[deepest])->depth) deepest = i;
        HostPath merged = items[deepest];
        items[deepest] = items[--list->count];
        for (uint32_t i = 0; i < list->count; i++) {
            uint32_t depth = node_of(paths, common_start(paths, merged, items[i]))->depth;
            if (depth >= shared) partner = i, shared = depth;
        }
        items[partner] = merge_two(paths, items[partner], merged);
        if (items[partner] == NO_PATH) items[partner] = items[--list->count];
    }
    return list->count ? items[--list->count] : NO_PATH;
}

Term path_refine(Paths *paths, HostPath path, Term term)
{
    for (const TermNode *node; (node = term_node(paths->terms, term))->op == TERM_SELECT;) {
        Term test = path_decide(paths, path, node->operands[0]);
        if (test > TERM_TRUE) break;
        term = node->operands[test ? 1 : 2];
    }
    return term;
}

Term path_includes(Paths *paths, HostPath path, HostPath earlier)
{
    HostPath start = common_start(paths, path, earlier);
    if (start == earlier) return TERM_TRUE;
    if (start != path && are_arms(paths, first_below(paths, start, path), first_below(paths, start, earlier)))
        return TERM_FALSE;
    Term truth = truths_below(paths, start, earlier, path);
    if (truth <= TERM_TRUE || start == path) return truth;
    // `if (a || b) x = 1; else y = x;` has no arms that are plain opposites.
    Term not_here = term_not(paths->terms, truths_below(paths, start, path, ROOT_PATH));
    return term_is_tautology(paths->terms, term_either(paths->terms, not_here, term_not(paths->terms, truth)))
               ? TERM_FALSE
               : truth;
}
