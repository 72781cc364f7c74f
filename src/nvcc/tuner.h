// Tunes one of a build's PTX files. That happens in a process of its own, so that whatever goes wrong there costs the
// build a warning and no more.
#ifndef CUWIDTH_NVCC_TUNER_H
#define CUWIDTH_NVCC_TUNER_H

#include "driver/tune.h"

typedef struct {
    Arena *arena;
    StringList command; // nvcc's path, then its arguments
    StringList sources; // that it compiles
    TuneRequest request;
    const CheckOptions *check;                // for its exclusions
    const char *cache_folder, *report_folder; // either may be NULL
    uint32_t seconds;                         // for one file
    bool is_verbose;
    FILE *messages;
} Tuner;

typedef enum { TUNING_CHANGED, TUNING_UNCHANGED, TUNING_FAILED } Tuning;

// Writes to `output`, which may be `input`, only if something changed. Of the options, the jobs are the request's.
Tuning tuner_tune(const Tuner *tuner, const char *input, TuneOptions options, const char *output, Error *error);
// Says that a file is built as it is, and why.
void tuner_warn(const Tuner *tuner, const char *ptx, const char *reason);

#endif
