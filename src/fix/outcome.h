// What a check found, in terms that hold from one set of edits to the next: places are those of the unedited files.
// Two outcomes can then be compared, to tell what a set of edits has removed and what it has added.
#ifndef CUWIDTH_FIX_OUTCOME_H
#define CUWIDTH_FIX_OUTCOME_H

#include "fix/project.h"
#include "report/report.h"

// A finding, or the lack of a proof.
typedef struct {
    const char *expression; // its rule and line
    const char *key;        // those and its kernel
    const char *kernel;     // its identity, or one for all of a unit's host code
    uint32_t unit;
    Extent statement; // that line's code; its file is NO_INDEX outside the project
    Level level;
    Cause cause;
    bool is_shown;            // by the report, so that it is to be repaired
    ReportedFinding *finding; // NULL for an undecided kernel
} Symptom;

typedef LIST(Symptom) SymptomList;

static inline bool symptom_is_in_host(const Symptom *symptom)
{
    return symptom->finding && IS_LAUNCH_RULE(symptom->finding->rule);
}

typedef struct {
    SymptomList symptoms;
    SymptomList wraps;  // those on purpose, which have no level, cause or finding
    EntryList failures; // of the inputs that could not be compiled or checked
    NameTable *levels;  // the highest for each key and each expression of both lists
    NameTable *proved;  // the set of those kernels
} Outcome;

// The entries may be those of edited files. They must outlive the result.
Outcome outcome_read(Arena *arena, const ProjectFiles *project, EntryList entries, const Policy *policy);
// Whether it has that symptom or wrap, at that level or a higher one.
bool outcome_has(const Outcome *outcome, const Symptom *symptom);
// Likewise in any kernel. Which instances of a template show a fault can depend on where the search begins.
bool outcome_has_expression(const Outcome *outcome, const Symptom *symptom);
bool outcome_proves(const Outcome *outcome, const char *kernel);
// Names an entry's kernel by what does not depend on its file's path, as its symbol may. `seen` must meet a
// unit's kernels in order.
const char *kernel_identity(Arena *arena, const Entry *entry, NameCounter *seen);
// The statements that a compiler's messages name.
ExtentList failure_statements(Arena *arena, const ProjectFiles *project, const Entry *failure);

#endif
