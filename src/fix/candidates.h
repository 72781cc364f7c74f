// The faulty statements that are being repaired, and what each check of their edits says of them.
// After each check, a candidate whose findings remain gets further edits, and one that broke something is dropped.
#ifndef CUWIDTH_FIX_CANDIDATES_H
#define CUWIDTH_FIX_CANDIDATES_H

#include "fix/outcome.h"
#include "front/source/tree.h"

typedef struct Candidate Candidate;
typedef LIST(Candidate *) CandidateList;

struct Candidate {
    Fault fault;
    Proposal alone;                 // the edits for its fault, without the other candidates
    LIST(Symptom) symptoms;         // that it is to fix
    CandidateList causes;           // whose edits caused its symptoms; empty if the unedited files have them
    uint32_t fixed_before_thorough; // how many of them were gone before it became thorough
    bool is_optional;               // dropping it does not drop its causes
    bool is_final;                  // it is as thorough as it will be
    bool is_dropped;
    bool is_settled; // no later check changes or drops it
    // It got edits after the latest check: cautious ones for a compiler's error, or its first or its thorough ones.
    bool is_retried, is_extended;
};

typedef struct {
    Arena *arena;
    const ProjectFiles *project;
    const Outcome *original;
    Syntax syntax;
    ExtentList wrapping; // the statements that wrap on purpose
    CandidateList all;
} Candidates;

Candidates candidates_start(Arena *arena, const ProjectFiles *project);
// Adds candidates for what a check of the unedited files found. It may be called again, with a check of more units.
void candidates_take_on(Candidates *candidates, const Outcome *original);
// Also for the Triton kernels that it left undecided, and that no other edit reaches. Only a proof keeps these.
void candidates_take_on_undecided(Candidates *candidates);
void candidates_settle(Candidates *candidates);
bool candidate_is_for(const Candidate *candidate, const char *kernel);
// All that are not dropped, and their edits.
CandidateList candidates_standing(Arena *arena, const Candidates *candidates);
TextEditList candidates_edits(Arena *arena, const Candidates *candidates);

typedef enum {
    JUDGE_GROWING,   // findings that are left or new get further edits
    JUDGE_SHRINKING, // edits are only taken back
    JUDGE_HARSHLY,   // a unit with a regression loses all of them
} Strictness;

// Adds, extends and drops candidates, given the outcome of their edits. Returns false if all stay as they are, and
// then the edits are verified: everything compiles, nothing has regressed, and each candidate has fixed something.
bool candidates_judge(Candidates *candidates, const Outcome *outcome, Strictness strictness);

#endif
