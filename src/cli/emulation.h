// The options that `run` and `compare` share.
// They choose the emulated GPU, and limit how long a run may take.
#ifndef CUWIDTH_CLI_EMULATION_H
#define CUWIDTH_CLI_EMULATION_H

#include "cli/settings.h"

// Both commands' settings start with this.
typedef struct {
    Settings common;
    Arch gpu;       // its number is 0 without --arch
    double seconds; // 0 without --timeout
} EmulationSettings;

extern const Option EMULATION_OPTIONS[];

#endif
