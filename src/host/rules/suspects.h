// Picks out the operations that may wrap by mistake on the way to a call, so that the search need try no others.
// It takes sizes not to be negative. That can only lose a finding, since no proof rests on it.
#ifndef CUWIDTH_HOST_RULES_SUSPECTS_H
#define CUWIDTH_HOST_RULES_SUSPECTS_H

#include "check/result/rules.h"
#include "host/terms/calls.h"

typedef struct {
    Range range;          // if nothing before it has wrapped
    bool has_size;        // it depends on an input that can grow
    bool has_unknown;     // and one that could not be followed
    bool is_reciprocal;   // a magic number for a division
    bool may_wrap;        // upwards, at this very operation
    uint32_t seen, split; // the latest call that uses it, and that uses its upper half, counted from 1
} TermFacts;

typedef struct {
    const Terms *terms;
    TermFacts *facts; // for each term
    uint32_t call_count;
    bool wants_edges; // such as `n + 255`, which wraps only for the last few values of `n`
} SuspectFinder;

SuspectFinder suspect_finder(Arena *arena, const Terms *terms, bool wants_edges);
IndexList call_suspects(Arena *arena, SuspectFinder *finder, const HostCall *call);
// RULE_LAUNCH_TRUNCATION or RULE_LAUNCH_OVERFLOW.
Rule suspect_rule(const Terms *terms, Term suspect);

#endif
