// A failing workload in the host's own terms, once replay has confirmed that it makes the call.
// It refers to no term, so it outlives the host code's table, but for the names in that.
#ifndef CUWIDTH_HOST_SEARCH_WITNESS_H
#define CUWIDTH_HOST_SEARCH_WITNESS_H

#include "host/search/search.h"

typedef struct {
    const char *name, *text; // "rows" and "65536", or "input" and "524,288 x 4096"
} HostBinding;

typedef LIST(HostBinding) HostBindingList;

// An integer that the call gets.
typedef struct {
    const char *name; // see host_passed_name
    const char *type; // "int32_t"
    Wide exact, actual;
} HostPassed;

// One declaration of a C program that computes a value as the host does: `type name = code;`.
typedef struct {
    const char *type, *name, *code;
    const char *input; // the host's name for it, if it is an input, whose code is then a literal; else NULL
    uint32_t line;     // or 0
    const char *exact, *actual;
} HostStep;

typedef LIST(HostStep) HostStepList;
typedef LIST(HostPassed) HostPassedList;

typedef struct HostWitness {
    StringList entries; // the first is the one that these inputs are for; a caller adds the others
    SourcePlace site;
    HostCallKind kind;
    const char *callee;
    HostBindingList inputs, tensors; // those that matter come first
    HostPassedList values;
    uint64_t memory;
    HostRealism realism;
    SourcePlace guard;      // a test of these sizes that lets them through; it has no file if there is none
    const char *guard_text; // "`rows <= 2147483647` lets it through"
    const char *text;       // "`rms_norm(input)` with `input` of 1,048,577 x 4096 fails"
    const char *sizes;      // "`input` of 1,048,577 x 4096"
    // A launch rule adds these: the name of the value that is wrong, and the steps to it, of which it is the last.
    const char *faulty;
    HostStepList steps;
} HostWitness;

// NULL unless host_replay makes the call with the workload's values. The goal is the one that it was found for.
HostWitness *host_witness(Arena *arena, const HostWorkload *workload, const HostGoal *goal);
// "n", or for a pointer "the offset of x"
const char *host_passed_name(Arena *arena, const HostValue *value);
// The operations that give a term its value in the workload. A select is replaced by the side that it takes.
HostStepList host_steps(Arena *arena, const HostWorkload *workload, Term term);
// "int32_t", "float"
const char *host_type_name(Arena *arena, TermType type);
const char *host_value_text(Arena *arena, TermType type, Wide value);

#endif
