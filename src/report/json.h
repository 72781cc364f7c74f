// The JSON form of a check's report, and the readers for `run --witness` and `merge`, which take one as input.
// The tables for its kernels and findings are in entry.c.
#ifndef CUWIDTH_REPORT_JSON_H
#define CUWIDTH_REPORT_JSON_H

#include "report/report.h"

extern const Schema CHECK_REPORT_SCHEMA, SUMMARY_SCHEMA, EDIT_REGION_SCHEMA, SHARDED_RUN_SCHEMA;

// These read only the kernels and findings, or only the shard, which is NULL in the report of a whole run.
bool report_read_findings(Arena *arena, const char *path, Report *report, Error *error);
bool report_read_shard(Arena *arena, const char *path, Report *report, Error *error);

#endif
