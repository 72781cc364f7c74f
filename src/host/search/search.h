// Looks for the smallest workload, over the inputs of host code, that makes a call and fails a caller's test. It meets
// the call's conditions at the sizes of a real model, doubles sizes while it repairs the conditions, and then shrinks.
// It takes a test that fails at some size to fail at larger ones, and proves nothing when it finds none.
#ifndef CUWIDTH_HOST_SEARCH_SEARCH_H
#define CUWIDTH_HOST_SEARCH_SEARCH_H

#include "host/terms/calls.h"
#include "host/terms/evaluate.h"

// How far a workload is from those that users run. docs/rules.md gives the bounds.
typedef enum {
    HOST_ORDINARY,
    HOST_ODD,     // it takes an odd shape, or more memory
    HOST_EXTREME, // it takes an absurd size, or one at the edge of its type
} HostRealism;

// What all searches at one call share. It belongs to one thread.
typedef struct HostSpace HostSpace;

// Inputs under which the call is made. No condition rests on an unknown; a test must see to the values that it reads.
typedef struct {
    const HostCode *code;
    const HostCall *call;
    const Wide *inputs;      // one for each input of the table
    const TermValue *values; // one for each of the call's
    uint64_t memory;         // an estimate, in bytes
    HostRealism realism;     // set in a result
    const HostSpace *space;
    const TermValue *terms; // for host_workload_term
} HostWorkload;

typedef struct {
    // It may raise the workload's `memory`, if it knows better. The workload is gone once it returns.
    bool (*fails)(void *context, HostWorkload *workload);
    void *context;
    // The terms, among the call's values and their operands, whose inputs are worth growing. None stands for all
    // values.
    const Term *matters;
    uint32_t matter_count;
    // 0 if tests are cheap. Otherwise only the largest workload of each direction is tried, and then bisected.
    uint32_t most_tests;
    bool needs_sound_launch; // the GPU accepts it, and no value has wrapped on the host
    bool looks_past_wraps;   // or would accept it with the exact values, which all fit their types
    HostRealism furthest;    // that is worth a search
    bool tries_ragged_sizes; // in place of growing any: each is made a little larger, which counts as odd
    bool has_small_limit;    // as a block has, so that a guard against any bound can be too weak
} HostGoal;

// `memory` is what an ordinary workload may take. NULL if no inputs were found under which the call is made.
HostSpace *host_space(Arena *arena, const HostCode *code, const HostCall *call, uint64_t memory);
// How many terms its searches have visited, which a constant bounds for each. For NULL, a usual cost of giving up.
uint64_t host_space_work(const HostSpace *space);
// The result is in the space's arena, and is the last workload for which `fails` returned true.
bool host_search(HostSpace *space, const HostGoal *goal, HostWorkload *found);

// Any term of the call: of a condition, a value, a pointer, or a tensor that one of those names. Else NULL.
const TermValue *host_workload_term(const HostWorkload *workload, Term term);
// The most that a GPU takes for a side of a grid or a block, or for shared bytes; 0 for any other value.
Wide host_value_limit(const HostValue *value);

#endif
