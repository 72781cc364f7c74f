// What a launch in host code says of a kernel's inputs: the term that each one gets, and those of the host's conditions
// that bear on these terms. The sites of one dispatch macro mostly say the same, and are then judged once.
#ifndef CUWIDTH_CHECK_PROVE_LAUNCH_TERMS_H
#define CUWIDTH_CHECK_PROVE_LAUNCH_TERMS_H

#include "check/model/model.h"
#include "host/terms/calls.h"

typedef struct LaunchTerms {
    const HostCode *code;
    Term *of_input;       // NO_TERM where the host gives none; a pointer has one only if it is always null
    IndexList conditions; // terms, in the host's order
    IndexList used;       // the terms that all of those are made of, less the derivations of inputs
} LaunchTerms;

LaunchTerms launch_terms_find(Arena *arena, const Model *model, const HostCode *code, const HostCall *call);
bool launch_terms_equal(const Model *model, const LaunchTerms *a, const LaunchTerms *b);
// The call's value for a side of the grid or the block, or for a scalar in a parameter; else NULL.
const HostValue *launch_value_of(const Model *model, const HostCall *call, uint32_t input);
// These terms and all that they are made of, less the derivations of inputs. Skips NO_TERM.
IndexList terms_within(Arena *arena, const Terms *terms, const Term *roots, uint32_t count);

// NULL unless the term is an input.
static inline const HostInput *host_input_of(const Terms *terms, Term term)
{
    const TermNode *node = term_node(terms, term);
    return node->op == TERM_INPUT ? &terms->inputs.items[node->index] : NULL;
}

#endif
