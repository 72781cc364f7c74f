// A module together with its source files and the comments in them.
// It is what checking, costing and tuning take as their input.
#ifndef CUWIDTH_DRIVER_SUBJECT_H
#define CUWIDTH_DRIVER_SUBJECT_H

#include "check/advice/divisions.h"
#include "driver/options.h"
#include "ir/code/narrowings.h"
#include "report/finding.h"

typedef struct {
    const char *name; // as the line information has it
    SourceFile source;
    bool is_excluded;
} ModuleFile;

// Threads may share it once it is prepared.
typedef struct {
    const CheckOptions *options;
    LoadedModule module;
    ModuleFile *files; // one for each `.file`, and then those that only host code names
    uint32_t file_count;
    CommentList comments;           // those that count
    CommentList stray_comments;     // those that are only reported as unused
    SourceMemo *memo;               // for examining its kernels
    const struct HostReading *host; // of its unit, or NULL
} Subject;

// Reads the sources, given the options, the module and the host; and those of its unoptimised build, if that is given.
void subject_prepare(Arena *arena, Subject *subject, const struct PtxModule *unoptimised);
// By the name that the line information gives it; or NULL.
const ModuleFile *subject_file(const Subject *subject, const char *name);
DivisionFinder subject_division_finder(const Subject *subject);
MaskReader subject_mask_reader(const Subject *subject);
const char *comment_origin(Arena *arena, const Comment *comment);

#endif
