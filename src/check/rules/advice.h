// The advice rules: what is right but slow, or right only up to rounding. Their findings are notes without a witness.
// To add one, copy accidental_fp64.c, and add a row to RULES in check/result/rules.h.
#ifndef CUWIDTH_CHECK_RULES_ADVICE_H
#define CUWIDTH_CHECK_RULES_ADVICE_H

#include "check/advice/divisions.h"
#include "check/result/request.h"
#include "check/rules/definition.h"

typedef LIST(Finding) FindingList;

// Gives none for a -G build, whose code nobody means to be fast. Fails on a body that does not decode.
bool advise_kernel(Arena *arena, const CheckRequest *request, DivisionFinder finder, FindingList *notes, Error *error);

typedef struct Advisor {
    Arena *arena;
    const struct PtxModule *module;
    const KernelView *view;
    const Ssa *ssa;
    DivisionFinder finder;
    FindingList notes;
    struct NameTable *noted;
} Advisor;

// A rule has one note for each line of the source, or without lines for each message.
void advisor_note(Advisor *advisor, Rule rule, Location at, const char *message, const char *details, const char *fix);

// Whether a mark passes between a value and its argument of that index.
typedef bool Passes(const Ssa *ssa, const Value *value, uint32_t argument);
typedef enum { SPREAD_TO_SOURCES, SPREAD_TO_USERS } SpreadDirection;

// Marks all that the marked values are computed from, or all that is computed from them. `passes` may be NULL.
void advisor_spread(const Advisor *advisor, bool *is_marked, SpreadDirection direction, Passes *passes);

// For each value, whether it can change within a launch: with the thread, with a loop, or with what memory holds.
const bool *advisor_find_varying(const Advisor *advisor);

#endif
