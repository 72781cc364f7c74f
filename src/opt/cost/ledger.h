// Books each machine instruction to the PTX statement behind it, and so to a line of the source and a kind of spending.
#ifndef CUWIDTH_OPT_COST_LEDGER_H
#define CUWIDTH_OPT_COST_LEDGER_H

#include "opt/cost/cost.h"

// What is known of a line of the original PTX.
typedef struct {
    SourcePlace place;
    uint32_t loop_depth;
    bool could_merge;
} PtxLine;

typedef struct {
    uint32_t origin; // the line of the original PTX, or 0
    Spending spending;
} Booking;

typedef struct {
    const Variant *variant;
    const PtxLine *lines;
    LIST(Booking) bookings; // for each line of the variant as it was printed
} Ledger;

// Finds a kernel's LineCost by its place. Starts zeroed.
typedef struct {
    struct NameTable *places;
} LineIndex;

bool ledger_open(Arena *arena, const Variant *built, const PtxLine *lines, Ledger *ledger, Error *error);
// Adds a kernel's instructions to that version of its tallies.
void ledger_count(Arena *arena, const Ledger *ledger, const MachineFunction *function, Version version,
                  LineIndex *index, KernelCost *cost);

#endif
