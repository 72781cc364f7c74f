// What checking yields, and what the cache and shards store: an entry for each kernel, with its findings.
// A finding holds all that any format shows, so that no format needs the sources again. docs/json.md gives the JSON.
// An entry that has left the function that made it is a schema_copy, so its texts are "" and never NULL.
#ifndef CUWIDTH_REPORT_ENTRY_H
#define CUWIDTH_REPORT_ENTRY_H

#include "confirm/confirm.h"
#include "fix/edit/propose.h"
#include "report/host.h"
#include "report/witness.h"

typedef struct {
    const char *file; // "" without line information
    uint32_t line, column, ptx_line;
} ReportedPlace;

typedef struct {
    const char *name, *symbol, *input, *target;
    Verdict verdict;
    const char *reason; // why it is undecided or skipped
    bool lacks_ptx, is_unoptimised;
    const char *unoptimised_problem, *settled_by;
    ReportedPlace *place;             // of its declaration, or NULL
    const char *declaration, *digest; // of a kernel with findings: its parameters, and a hash of its source text
    ReportedPlace *undecided_at;      // or NULL
    StringList assumptions;
    NamedTextList assumption_remarks; // how an assumption was changed to fit the kernel, by its expression
    LIST(ReportedPlace) deliberate_wraps;
    StringList targets;               // all that it was checked for, if there are several
    LIST(ReportedPlace) launch_sites; // that its verdict rests on, if it would be another without them
    const char *host_problem;         // why some of its launches may not have been read
} ReportedKernel;

// The lines around a statement, cut where its first line's part of it starts and ends.
typedef struct {
    const char *statement, *before, *marked, *after;
} Excerpt;

// Where a finding stands, in terms that survive moved lines. SourceSite describes the fields.
typedef struct {
    const char *function;
    StringList statements;
    uint32_t copy, copies; // 0 unless the function has several
    StringList narrow, wide;
    uint32_t bits; // of the type that is too narrow; 0 for 32
} ReportedSite;

typedef struct {
    uint32_t line, column, length; // in bytes
    const char *text;
} ReportedEdit;

// What ptxas makes of the kernel, before and after the finding's value is widened.
typedef struct {
    uint32_t registers, registers_wide, instructions, instructions_wide;
} WideningPrice;

typedef struct {
    ConfirmStatus status;
    const char *reason, *device;
    bool ran_alone;
} ReportedConfirmation;

typedef enum { HIDDEN_NOT, HIDDEN_IN_TOOLKIT, HIDDEN_EXCLUDED } Hidden;

typedef struct {
    Rule rule;
    Level level;
    const char *kernel; // its symbol; "" for a finding about a comment
    const char *kernel_name, *input, *target, *digest, *declaration;
    ReportedPlace place;
    const char *macro; // whose call defines the kernel, if the finding has that call's line
    const char *message, *details;
    bool is_unoptimised;
    StringList targets; // that have it, if the kernel has several

    // From the source's text.
    Cause cause;
    const char *fix;
    LIST(ReportedEdit) edits;
    Excerpt *source;    // or NULL
    ReportedSite *site; // or NULL

    // These are as in Finding, and the three texts put the witness in words.
    ReportedWitness *witness; // or NULL
    const char *value, *launch, *effect;
    const char *limit, *assumption, *workload, *oddity;
    uint64_t workload_bytes;
    uint32_t strangeness;
    ReportedHost *host; // or NULL

    Hidden hidden;
    const char *instantiated_with; // the user's types in a kernel of the toolkit's
    const char *ignored_because;   // the reason that a comment gives

    // What --price, --fix and --confirm add. Each text puts the struct beside it in words.
    const char *price;
    WideningPrice *widening;
    uint32_t repair; // among the report's, or NO_INDEX
    const char *gpu;
    ReportedConfirmation *confirmation;
} ReportedFinding;

typedef LIST(ReportedFinding *) FindingRefs;

// Something that no check reached, such as a template without an instance.
typedef struct {
    const char *file, *what, *reason;
    uint32_t line; // or 0
} Unchecked;

// Whether a comment is unused, or a template unchecked, is known only once all inputs are in. Each is reported unless
// some entry lists its origin as `used`.
typedef struct {
    const char *origin;
    ReportedFinding finding;
} PendingComment;

typedef struct {
    const char *origin;
    Unchecked unchecked;
} PendingUnchecked;

// What a cached entry rests on; see driver/basis.h.
typedef struct {
    const char *symbol, *name;       // of its kernel
    const char *patterns, *premises; // digests
} EntryBasis;

// The result for one kernel, for one module as a whole, or for an input that could not be read.
typedef struct {
    uint32_t unit, step; // its position: the input, and the module or kernel within that
    const char *error;
    const uint32_t *escaped_file;   // for an error of mirror_check, the project's file that it is about; else NULL
    ReportedKernel *kernel;         // or NULL
    LIST(ReportedFinding) findings; // of every level
    LIST(PendingComment) comments;
    LIST(PendingUnchecked) unchecked;
    NamedTextList lacking; // for each assumption or launch that does not fit the kernel, the error if it fits none
    StringList used;       // the origins of the patterns and comments that applied
    StringList targets;    // that its check stands for, until targets_merge
    EntryBasis *basis;     // or NULL
    bool has_host_calls;   // host code was checked, so the run has a result even if it has no kernel
} Entry;

typedef LIST(Entry) EntryList;

extern const Schema PLACE_SCHEMA, KERNEL_SCHEMA, SITE_SCHEMA, EDIT_SCHEMA, CONFIRMATION_SCHEMA, FINDING_SCHEMA,
    UNCHECKED_SCHEMA, ENTRY_SCHEMA;
extern const Schema RULE_SCHEMA, LEVEL_SCHEMA, VERDICT_SCHEMA, CONFIRM_STATUS_SCHEMA;

Entry *entry_copy(Arena *arena, const Entry *entry);
// A copy with `from` replaced in each of its texts.
Entry entry_replacing(Arena *arena, const Entry *entry, const char *from, const char *to);
Entry *error_entry(Arena *arena, const char *message);
// Whether it says nothing to a report.
bool entry_is_empty(const Entry *entry);
// Puts entries in the order of their positions.
void entries_sort(EntryList entries);

#endif
