#include "driver/assumptions.h"

#include "base/counter.h"
#include "check/assume/names.h"

typedef struct {
    Arena *arena;
    const AssumedKernel *kernel;
    Expression expression;
    NameCounter remarks; // each once
    const char *lacking;
} Fitter;

// NULL for a name that is the kernel's own, or that is plainly wrong.
static const FoldedParameter *find_folded(Fitter *fitter, const char *name)
{
    static const FoldedParameter UNKNOWN = {0};
    const AssumedKernel *kernel = fitter->kernel;
    size_t length = strcspn(name, ".[");
    for (uint32_t i = 0; i < kernel->folded.count; i++) {
        const FoldedParameter *folded = &kernel->folded.items[i];
        if (strlen(folded->name) == length && string_after(name, folded->name)) return name[length] ? &UNKNOWN : folded;
    }
    Error error;
    if (!kernel->may_have_folded ||
        name_meaning(fitter->arena, kernel->function, kernel->signature, name, &(NameMeaning){0}, &error))
        return NULL;
    if (!fitter->lacking) fitter->lacking = arena_format(fitter->arena, "%s", error.message);
    return &UNKNOWN;
}

static bool is_named_number(const Fitter *fitter, const char *name)
{
    NameMeaning meaning;
    return name_meaning(fitter->arena, fitter->kernel->function, fitter->kernel->signature, name, &meaning,
                        &(Error){0}) &&
           meaning.kind == MEANS_NUMBER;
}

// Elsewhere, as in `!bias || n < 1000`, a specialised argument may as well be a pointer that was None.
static bool is_plain_comparison(const ExpressionNode *nodes, uint32_t condition)
{
    for (uint32_t i = nodes[condition].first; i < condition; i++)
        if (nodes[i].kind == EXPRESSION_OPERATION &&
            (nodes[i].is_logical || nodes[i].op == OP_SELECT || nodes[i].op == OP_COMPARE))
            return false;
    return nodes[condition].kind == EXPRESSION_OPERATION && nodes[condition].op == OP_COMPARE;
}

// The condition with values in place of folded parameters, or NULL. To leave one out is sound: the kernel is then
// checked for more launches than there are.
static const char *fit_condition(Fitter *fitter, uint32_t condition)
{
    Arena *arena = fitter->arena;
    const ExpressionNode *nodes = fitter->expression.nodes.items;
    const char *copied = nodes[condition].start, *end = nodes[condition].end;
    StringList parts = {0}, values = {0};
    bool has_input = false;
    for (const ExpressionNode *node = &nodes[nodes[condition].first]; node <= &nodes[condition]; node++) {
        const FoldedParameter *folded = node->kind == EXPRESSION_NAME ? find_folded(fitter, node->name) : NULL;
        has_input |= node->kind == EXPRESSION_NAME && !folded && !is_named_number(fitter, node->name);
        if (!folded) continue;
        if (!folded->value || (folded->is_specialised && !is_plain_comparison(nodes, condition))) {
            counter_add(arena, &fitter->remarks,
                        arena_format(arena, "without `%.*s`, as Triton's cache does not hold the value of %s",
                                     (int)(end - nodes[condition].start), nodes[condition].start, node->name));
            return NULL;
        }
        STRINGS_ADD(arena, parts, arena_format(arena, "%.*s%u", (int)(node->start - copied), copied, folded->value));
        STRINGS_ADD(arena, values, arena_format(arena, "built with %s = %u", node->name, folded->value));
        copied = node->end;
    }
    // Such as `BLOCK <= 1024`, which says nothing about a launch.
    if (values.count && !has_input) return NULL;
    counter_add_all(arena, &fitter->remarks, values);
    return arena_format(arena, "(%s%.*s)", strings_join(arena, parts, ""), (int)(end - copied), copied);
}

FittedAssumption assumption_fit(Arena *arena, const AssumedKernel *kernel, const char *text)
{
    Fitter fitter = {.arena = arena, .kernel = kernel};
    Error error;
    if (!expression_parse(arena, text, &fitter.expression, &error)) return (FittedAssumption){.expression = text};
    StringList conditions = {0};
    for (uint32_t i = 0; i < fitter.expression.conditions.count; i++) {
        const char *condition = fit_condition(&fitter, fitter.expression.conditions.items[i]);
        if (condition) LIST_PUSH(arena, conditions, condition);
    }
    FittedAssumption fitted = {.expression = text, .lacking = fitter.lacking};
    if (fitter.remarks.names.count) fitted.remark = strings_join(arena, fitter.remarks.names, "; ");
    if (fitted.remark || conditions.count < fitter.expression.conditions.count)
        fitted.expression = conditions.count ? strings_join(arena, conditions, " && ") : NULL;
    if (fitted.expression && !(expression_parse(arena, fitted.expression, &fitter.expression, &error) &&
                               expression_fits(arena, &fitter.expression, kernel->function, kernel->signature, &error)))
        return (FittedAssumption){.lacking = arena_format(arena, "%s", error.message)};
    return fitted;
}
