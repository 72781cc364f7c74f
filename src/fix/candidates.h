// The faulty statements that are being repaired, and what each check of their edits says of them.
// After each check, a candidate whose findings remain gets further edits, and one that broke something is dropped.
#ifndef CUWIDTH_FIX_CANDIDATES_H
#define CUWIDTH_FIX_CANDIDATES_H

#include "fix/outcome.h"

typedef struct Candidate Candidate;
typedef LIST(Candidate *) CandidateList;

struct Candidate {
    Fault fault;
    Proposal alone;                 // what it asks for by itself
    LIST(Symptom) symptoms;         // that it is to fix
    CandidateList causes;           // whose edits brought those out; empty if the unedited files have them
    uint32_t fixed_before_thorough; // how many of them were gone before it became thorough
    bool is_optional;               // its causes can stay without it
    bool is_final;                  // it is as thorough as it will be
    bool is_dropped;
};

typedef struct {
    Arena *arena;
    const ProjectFiles *project;
    const Proposer *proposer;
    const Outcome *original;
    CandidateList all;
} Candidates;

Candidates candidates_start(Arena *arena, const ProjectFiles *project, const Outcome *original);
bool candidate_is_for(const Candidate *candidate, const char *kernel);
// All that are not dropped, and their edits.
CandidateList candidates_standing(Arena *arena, const Candidates *candidates);
TextEditList candidates_edits(Arena *arena, const Candidates *candidates);

typedef enum {
    JUDGE_GROWING,   // what is left or new gets further edits
    JUDGE_SHRINKING, // edits are only taken back
    JUDGE_HARSHLY,   // a unit with a regression loses all of them
} Strictness;

// Adds, extends and drops candidates, given the outcome of their edits. Returns false if all stay as they are, and
// then the edits are verified: everything compiles, nothing has regressed, and each candidate has fixed something.
bool candidates_judge(Candidates *candidates, const Outcome *outcome, Strictness strictness);

#endif
