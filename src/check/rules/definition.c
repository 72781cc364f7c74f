// The table of all rules, and the loop that applies those that give advice.
#include "check/rules/advice.h"
#include "front/ptx/module.h"

const RuleDefinition *rule_definition(Rule rule)
{
#define X(name) &(name),
    static const RuleDefinition *const DEFINITIONS[] = {RULES(X)};
#undef X
    return DEFINITIONS[rule];
}

bool advise_kernel(Arena *arena, const CheckRequest *request, DivisionFinder finder, FindingList *notes, Error *error)
{
    *notes = (FindingList){0};
    if (request->module->is_debug) return true;
    KernelView view;
    if (!view_kernel(arena, request->module, request->kernel, request->signature, &view, error)) return false;
    Advisor advisor = {.arena = arena, .module = request->module, .view = &view, .ssa = &view.ssa, .finder = finder};
    const RuleDefinition *sorted[RULE_COUNT];
    for (Rule rule = 0; rule < RULE_COUNT; rule++) {
        unsigned at = rule;
        for (; at && sorted[at - 1]->advice_order > rule_definition(rule)->advice_order; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = rule_definition(rule);
    }
    for (unsigned i = 0; i < RULE_COUNT; i++)
        if (sorted[i]->advise) sorted[i]->advise(&advisor);
    *notes = advisor.notes;
    return true;
}
