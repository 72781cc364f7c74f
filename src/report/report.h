// The report: one JSON document, which every format is rendered from. docs/check.md describes it.
//
// It is built from entries, which are what checking yields and what the cache and shards store. An entry is an object
// with its position in "unit" and "step", and any of:
//
//     "kernel", "findings"   a kernel's verdict, and findings of every level
//     "error"                a message about bad input
//     "comments"             for each comment in a module's sources, the finding to report if nothing uses it
//     "unchecked"            likewise, what to name as not checked: "file", perhaps "line", "what" and "reason"
//     "lacking"              for each assumption whose names the kernel lacks, the error if no kernel has them
//     "used"                 the patterns and comments that applied, by their origin
#ifndef CUWIDTH_REPORT_REPORT_H
#define CUWIDTH_REPORT_REPORT_H

#include <stdio.h>

#include "check/result/result.h"
#include "report/fields.h"
#include "report/groups.h"

enum { REPORT_SCHEMA = 1 };

typedef enum { STATUS_CLEAN, STATUS_FINDINGS, STATUS_TROUBLE } Status;

// Which findings are shown, and which fail. None of it changes the entries.
typedef struct {
    Level level, fail_on;
    bool fail_on_undecided;
    bool shows_toolkit;
    json_t *baseline; // or NULL
    // Set for a whole run, where what nothing used can be told.
    bool reports_unused_comments;
    json_t *patterns; // from the origin of each to whether it must match; or NULL
    bool is_shard;    // which may well have nothing to check
} Policy;

static inline bool policy_wants_notes(const Policy *policy)
{
    return policy->level == LEVEL_NOTE || policy->fail_on == LEVEL_NOTE;
}

json_t *report_build(json_t *entries, const Policy *policy);
Status report_status(const json_t *report);

typedef enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_SARIF, FORMAT_HTML } Format;

// In that order, then NULL.
extern const char *const FORMAT_NAMES[];

void report_write(FILE *stream, json_t *report, Format format, bool in_colour);
void report_write_text(FILE *stream, const json_t *report, bool in_colour);
void report_write_json(FILE *stream, json_t *report);
void report_write_sarif(FILE *stream, const json_t *report);
void report_write_html(FILE *stream, const json_t *report);

#endif
