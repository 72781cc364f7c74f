// A rule turns a confirmed witness into a finding. The first rule that claims a witness names it, grades it and
// words it. To write another, copy a rule's file, and add it to RULES and to the table in diagnose.c.
#ifndef CUWIDTH_CHECK_RULE_H
#define CUWIDTH_CHECK_RULE_H

#include "check/result.h"
#include "check/search.h"

// What is known about a witness.
typedef struct {
    Arena *arena; // for the finding's text
    Search *search;
    Symbolic *symbolic;
    const Obligation *obligation; // at the site; NULL if it has none
    Event event;
    uint32_t culprit;    // the value that first left its range
    bool is_given;       // the culprit is an input
    bool is_narrowed;    // a 64-bit value was narrowed on the way to the site
    bool needs_negative; // an argument is negative
} Evidence;

typedef struct {
    Rule rule;
    bool (*claims)(const Evidence *evidence);
    // Sets the level and the texts. The finding has its launch, effect, culprit and width.
    void (*describe)(Evidence *evidence, Finding *finding);
} WitnessRule;

extern const WitnessRule MISALIGNED_ACCESS, POINTER_TRUNCATION, NEGATIVE_OFFSET, INDEX_TRUNCATION, INDEX_OVERFLOW;

// diagnose.c. The search's trial must hold the witness.
Evidence diagnose_evidence(Arena *arena, Search *search, const Obligations *obligations, uint32_t site);
Rule diagnose_rule(const Evidence *evidence);
Location diagnose_location(const Ssa *ssa, uint32_t value);
Location diagnose_place(const Evidence *evidence);
void diagnose_finding(Evidence *evidence, Finding *finding);

// wrap_level.c: what the two rules about indices share.
// Whether the kernel's own interface invites values too large for this one.
bool wrap_meets_wide_input(const Search *search, uint32_t site, uint32_t operand);
// Whether the site serves a loop that strides by the size of the grid, and the chosen grid is larger than hosts make
// those.
bool wrap_needs_huge_grid(const Search *search, uint32_t site);
// What a huge grid breaks, a long loop over a modest one may break too. Whether that would be an error.
bool wrap_is_graver_on_modest_grid(const Search *search, uint32_t site, unsigned argument);
void wrap_grade(Evidence *evidence, Finding *finding);
// "widened", "compared" and so on.
const char *wrap_consequence(const Evidence *evidence);

#endif
