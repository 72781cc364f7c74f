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
    for (unsigned order = 0; order < RULE_COUNT; order++)
        for (Rule rule = 0; rule < RULE_COUNT; rule++) {
            const RuleDefinition *definition = rule_definition(rule);
            if (definition->advise && definition->advice_order == order) definition->advise(&advisor);
        }
    *notes = advisor.notes;
    return true;
}
