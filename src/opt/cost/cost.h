// What width costs each kernel of a module: its machine code as it is, and that of the fast body that `tune` gives it.
#ifndef CUWIDTH_OPT_COST_COST_H
#define CUWIDTH_OPT_COST_COST_H

#include "check/advice/divisions.h"
#include "opt/variant.h"

typedef enum {
    SPENT_ELSEWHERE,
    SPENT_ON_INT64, // arithmetic, apart from forming an address
    SPENT_ON_FP64,
    SPENT_ON_NARROW_ACCESS, // loads and stores that could be merged, or that stand for such
    SPENDINGS,
} Spending;

// Machine instructions, each counted once however often it runs.
typedef struct {
    uint32_t on[SPENDINGS];
} Tally;

typedef enum { AS_IT_IS, REWRITTEN, VERSIONS } Version;

typedef struct {
    SourcePlace place;
    uint32_t ptx_line; // the first
    uint32_t loop_depth;
    Tally tallies[VERSIONS];
} LineCost;

typedef struct {
    KernelResources resources;
    double occupancy; // negative if unknown
    Tally tally;      // with the routines that the assembler adds
} Figures;

typedef struct {
    const LoadedKernel *kernel;
    uint32_t block_threads;
    const char *left_because; // why `tune` would leave it alone, or NULL
    double gain;              // the share of its instructions that `tune` expects to save
    bool is_narrowed, is_merged;
    Figures figures[VERSIONS];
    LIST(LineCost) lines;
} KernelCost;

typedef LIST(KernelCost) KernelCostList;

typedef struct {
    const LoadedModule *module;  // with PTX
    const bool *is_wanted;       // for each of its kernels
    const Signature *signatures; // likewise
    DivisionFinder finder;
    Assembler assembler;
    uint32_t block_threads; // for the kernels that state none
    uint32_t jobs;
} CostRequest;

bool cost_module(Arena *arena, const CostRequest *request, KernelCostList *costs, Error *error);

static inline uint32_t tally_total(Tally tally)
{
    uint32_t total = 0;
    for (int i = 0; i < SPENDINGS; i++) total += tally.on[i];
    return total;
}

#endif
