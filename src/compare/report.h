// What `compare` found, with its JSON and its text. docs/compare.md describes the fields.
// There is at most one difference: that of the first launch whose results differ.
#ifndef CUWIDTH_COMPARE_REPORT_H
#define CUWIDTH_COMPARE_REPORT_H

#include "compare/trace.h"

// Where the first value that differs was stored.
typedef struct {
    SourcePlace place;
    const char *by, *allocation;
    uint64_t offset;
    uint32_t bytes;
} DifferingStore;

// What computing doubles as floats costs, over the allocation of that value.
typedef struct {
    int64_t values, not_finite; // that differ, and of those the ones where a side is not finite
    double absolute, relative, largest_value;
} DemotionError;

typedef struct {
    uint64_t launch; // 0 if all launches agree
    const char *kernel, *kernel_name;
    SourcePlace place;
    StringList values;     // one for each side, or none
    DifferingStore *store; // or NULL
    DemotionError *error;  // or NULL
    const char *cause, *message, *fix, *proof;
    StringList notes;
    const char *fault_fix; // in place of `fix`, for a fault that is no bad access but has a cause in an earlier event
    LIST(SourcePlace) other_lines;
} Difference;

typedef struct {
    uint32_t schema;
    const char *version;
    Difference *difference; // NULL if the builds agree
    const char *builds[2];
    uint32_t launches;
    StringList notes;
} CompareReport;

extern const Schema COMPARE_REPORT_SCHEMA;

// Takes a CompareReport that is a schema_copy.
void compare_write_text(FILE *stream, const void *document);

#endif
