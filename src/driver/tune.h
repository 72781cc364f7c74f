// Tunes a module in the user's terms: kernels by glob, and parameters by name.
#ifndef CUWIDTH_DRIVER_TUNE_H
#define CUWIDTH_DRIVER_TUNE_H

#include "driver/rework.h"

typedef struct {
    TuneOptions options;            // its symbols and expectations follow from the next two
    KernelPatternList kernels;      // empty for all
    KernelPatternList expectations; // from expectation_parse
    const Recordings *recordings;   // whose constant arguments are expected too; or NULL
    ReworkOptions rework;           // what changes results comes first, and only on request
} TuneRequest;

// Reads "KERNEL: PARAM=VALUE,...", and leaves `origin` and `must_match` to the caller. It is an error if a pattern that
// must match fits no kernel, or names a parameter that none of its kernels has.
bool expectation_parse(Arena *arena, const char *text, KernelPattern *pattern, Error *error);

// Gives the tuned module's text. `source` is the unit that it was compiled from, or NULL; it is compiled again only if
// an expectation names a parameter and the PTX has no line information to find its name by.
bool tune_loaded(Arena *arena, const LoadedModule *module, const Unit *source, const TuneRequest *request, Bytes *text,
                 TuneReport *report, Error *error);
// The same for a build's PTX, which must end with a NUL.
bool tune_text(Arena *arena, const char *path, Bytes ptx, const Unit *source, const TuneRequest *request, Bytes *text,
               TuneReport *report, Error *error);

#endif
