// The advice rules: what is right but slow, or right only up to rounding. Their findings are notes without a witness.
// To add one, copy a rule's file, and name it here, in advice.c's table, in RULES and in RULE_GUIDES.
#ifndef CUWIDTH_CHECK_RULES_ADVICE_H
#define CUWIDTH_CHECK_RULES_ADVICE_H

#include "check/check.h"
#include "opt/divisions.h"

typedef LIST(Finding) FindingList;

// Gives none for a -G build, whose code nobody means to be fast. Fails on a body that does not decode.
bool advise_kernel(Arena *arena, const CheckRequest *request, DivisionFinder finder, FindingList *notes, Error *error);

typedef struct {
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

static inline Location location_of_instruction(const Instruction *instruction)
{
    return (Location){instruction->place, instruction->ptx_line};
}

// Whether a mark passes from a value to its argument of that index.
typedef bool Passes(const Ssa *ssa, const Value *value, uint32_t argument);

// Marks all that the marked values are computed from.
void advisor_mark_sources(const Advisor *advisor, bool *is_marked, Passes *passes);
// Marks all that is computed from the marked values.
void advisor_mark_users(const Advisor *advisor, bool *is_marked, Passes *passes);

// For each value, whether it can change within a launch: with the thread, with a loop, or with what memory holds.
const bool *advisor_find_varying(const Advisor *advisor);

void advise_emulated_int64(Advisor *advisor);
void advise_accidental_fp64(Advisor *advisor);
void advise_unmerged_access(Advisor *advisor);
void advise_fma_contraction(Advisor *advisor);

#endif
