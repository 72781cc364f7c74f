#include "host/rules/wording.h"

#include "base/grouped.h"
#include "target/limits.h"

Wide workload_block_threads(const HostWorkload *workload)
{
    const TermValue *sides = &workload->values[FIRST_BLOCK_VALUE];
    return sides[0].machine * sides[1].machine * sides[2].machine;
}

// "the kernel's `n`"
static const char *destination_text(Arena *arena, const HostCall *call, const HostValue *value)
{
    switch (value->use) {
    case USE_GRID:
    case USE_BLOCK: return value->name;
    case USE_SHARED_BYTES: return "the size of shared memory";
    case USE_POINTER: return arena_format(arena, "the offset of `%s`", value->name);
    case USE_BYTES: return arena_format(arena, "the size that %s gets", call->callee);
    case USE_ARGUMENT:
    case USE_COUNT: break;
    }
    if (call->kind != CALL_LAUNCH) return arena_format(arena, "a count that %s gets", call->callee);
    return arena_format(arena, strchr(value->name, ' ') ? "the kernel's %s" : "the kernel's `%s`", value->name);
}

// As the source would spell it, if it is a plain variable; else NULL.
static const char *operand_name(const Terms *terms, Term term)
{
    const TermNode *node = term_node(terms, term);
    while (node->op == TERM_CAST) node = term_node(terms, node->operands[0]);
    const char *name = node->op == TERM_INPUT ? terms->inputs.items[node->index].name : NULL;
    for (const char *at = name; at && *at; at++)
        if (!is_in_name(*at)) return NULL;
    return name;
}

static void describe_truncation(Arena *arena, Finding *finding, const Terms *terms, const TermNode *node,
                                const char *to)
{
    bool is_cast = node->op == TERM_CAST;
    TermType from = term_node(terms, node->operands[0])->type;
    finding->culprit = node->type.is_float        ? CULPRIT_ROUNDING
                       : is_cast && from.is_float ? CULPRIT_FLOAT
                                                  : CULPRIT_NARROWING;
    if (node->type.is_float) {
        finding->message = arena_format(arena, "a size goes through a float, which rounds it, on its way to %s", to);
        finding->fix = "compute it in integers, as in (n + block - 1) / block";
        return;
    }
    finding->message = arena_format(arena, "a size is narrowed to %u bits on its way to %s", finding->bits, to);
    finding->fix = arena_format(arena, "keep it in 64 bits all the way, or refuse a size above %s before this line",
                                grouped_text(arena, term_type_range(node->type).high));
}

static void describe_overflow(Arena *arena, Finding *finding, const TermNode *node, const char *to)
{
    bool adds = node->op == TERM_ADD;
    finding->culprit = adds ? CULPRIT_SUM : node->op == TERM_MULTIPLY ? CULPRIT_PRODUCT : CULPRIT_SHIFT;
    finding->message =
        arena_format(arena, "a %u-bit %s wraps on its way to %s", finding->bits, adds ? "sum" : "product", to);
    finding->fix = arena_format(arena, "cast an operand to a 64-bit type before %s, and keep the result that wide",
                                adds ? "adding" : "multiplying");
}

static void describe_wrap(Arena *arena, HostFault *fault, const HostWorkload *workload)
{
    const Terms *terms = &workload->code->terms;
    const TermNode *node = term_node(terms, fault->culprit);
    const char *to = destination_text(arena, fault->call, &fault->call->values.items[fault->value]);
    Finding *finding = &fault->finding;
    finding->bits = node->type.bits;
    finding->is_signed = node->type.is_signed;
    for (unsigned i = 0; i < node->operand_count; i++) finding->operands[i] = operand_name(terms, node->operands[i]);
    const TermValue *wrong =
        node->type.is_float ? &workload->values[fault->value] : host_workload_term(workload, fault->culprit);
    finding->effect.exact = wrong->exact;
    finding->effect.actual = wrong->machine;
    if (finding->rule == RULE_LAUNCH_TRUNCATION)
        describe_truncation(arena, finding, terms, node, to);
    else
        describe_overflow(arena, finding, node, to);
}

static const char *limit_advice(HostUse use)
{
    if (use == USE_GRID)
        return "cap this side of the grid and let the kernel loop over the rest, or put the large side in x";
    if (use == USE_BLOCK)
        return "cap the block at 1024 threads and let each loop over its share, or refuse such a size";
    return "refuse such a size, or work through it in tiles of a fixed size";
}

static void describe_limit(Arena *arena, HostFault *fault, const HostWorkload *workload)
{
    const HostValue *value = &fault->call->values.items[fault->value];
    Wide limit = host_value_limit(value), asked = workload->values[fault->value].machine;
    const char *what = destination_text(arena, fault->call, value);
    if (asked <= limit) what = "a block's threads", limit = MAX_BLOCK_THREADS, asked = workload_block_threads(workload);
    fault->finding.message =
        arena_format(arena, "%s can pass %s, the most that a GPU takes", what, grouped_text(arena, limit));
    fault->finding.details = arena_format(arena, "with %s the launch is refused, and only cudaGetLastError says so",
                                          grouped_text(arena, asked));
    fault->finding.fix = limit_advice(value->use);
}

void fault_describe(Arena *arena, HostFault *fault, const HostWorkload *workload)
{
    Finding *finding = &fault->finding;
    const HostWitness *witness = finding->host.witness;
    (finding->rule == RULE_LAUNCH_LIMIT ? describe_limit : describe_wrap)(arena, fault, workload);
    finding->workload_bytes = witness->memory;
    finding->strangeness = witness->realism;
    if (finding->rule == RULE_LAUNCH_LIMIT) return;
    if (witness->realism != HOST_EXTREME) finding->workload = bytes_text(arena, (double)witness->memory);
    if (finding->level == LEVEL_WARNING && witness->realism == HOST_ODD)
        finding->oddity = "it takes an odd shape, or more than --memory";
}
