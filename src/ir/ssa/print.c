#include <inttypes.h>

#include "base/wide.h"
#include "ir/ssa/ssa.h"

static const char *const KIND_NAMES[] = {"constant", "undefined", "input", "address", "",        "phi",
                                         "access",   "load",      "store", "shuffle", "unknown", "assume",
                                         "observed", "operands",  "get",   "set",     "copy",    "removed"};

static void print_use(FILE *out, const Ssa *ssa, uint32_t v)
{
    const Value *value = ssa_value(ssa, v);
    if (value->kind == VALUE_CONSTANT)
        (void)fprintf(out, " %" PRId64,
                      value->bits > 1 ? sign_extend(value->constant, value->bits) : !!value->constant);
    else if (value->kind == VALUE_ADDRESS)
        (void)fprintf(out, " &%s%+" PRId64, ssa->objects.items[value->index].variable->name, (int64_t)value->constant);
    else if (value->kind == VALUE_INPUT)
        (void)fprintf(out, value->constant ? " in%" PRIu32 "+%" PRIu64 : " in%" PRIu32, value->index, value->constant);
    else if (value->kind == VALUE_UNDEFINED)
        (void)fputs(" undefined", out);
    else
        (void)fprintf(out, " v%" PRIu32, v);
}

static void print_value(FILE *out, const Ssa *ssa, uint32_t v)
{
    const Value *value = ssa_value(ssa, v);
    Operation operation = value->operation;
    (void)fprintf(out, "    v%" PRIu32 " = ", v);
    if (value->kind != VALUE_PURE)
        (void)fprintf(out, "%s.%" PRIu64, KIND_NAMES[value->kind], value->bits ? value->bits : value->constant * 8);
    else
        (void)fprintf(out, "%s.%s", OP_FACTS[operation.op].name, TYPE_FACTS[operation.type].spelling);
    if (value->kind == VALUE_PURE && operation.from != operation.type)
        (void)fprintf(out, ".%s", TYPE_FACTS[operation.from].spelling);
    static const char *const COMPARISONS[] = {".eq", ".ne", ".lt", ".le", ".gt", ".ge"};
    if (value_is(value, OP_COMPARE) && operation.mode < COUNT_OF(COMPARISONS))
        (void)fputs(COMPARISONS[operation.mode], out);
    for (uint32_t i = 0; i < value->argument_count; i++) print_use(out, ssa, value->arguments[i]);
    if (value->kind != VALUE_PURE && value->kind != VALUE_PHI && value->index != NO_INDEX)
        (void)fprintf(out, " #%" PRIu32, value->index);
    if (value->wraps) (void)fputs(value->is_deliberate ? " deliberate" : " wraps", out);
    if (value->ambiguity) (void)fputs(" ambiguous", out);
    if (value->shown_at) (void)fprintf(out, "  // line %" PRIu32, value->shown_at->place.line);
    (void)fputc('\n', out);
}

void ssa_print(FILE *out, const Ssa *ssa)
{
    static const char *const ENDINGS[] = {"jump", "branch", "exit", "trap"};
    for (uint32_t b = 0; b < ssa->blocks.count; b++) {
        const Block *block = ssa_block(ssa, b);
        (void)fprintf(out, "b%" PRIu32 ":%s", b, block->loop == b ? " loop" : "");
        for (uint32_t i = 0; i < block->predecessors.count; i++)
            (void)fprintf(out, "%s b%" PRIu32, i ? "" : " from", block->predecessors.items[i]);
        (void)fputc('\n', out);
        for (uint32_t v = block->first; v < block->end; v++)
            if (ssa_value(ssa, v)->block == b && !value_is_leaf(ssa_value(ssa, v))) print_value(out, ssa, v);
        (void)fprintf(out, "    %s", ENDINGS[block->ending]);
        if (block->ending == END_BRANCH) print_use(out, ssa, block->condition);
        for (unsigned i = 0; i < block_successor_count(block); i++)
            (void)fprintf(out, " b%" PRIu32, block->successors[i]);
        (void)fputc('\n', out);
    }
}
