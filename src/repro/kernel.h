// The reproducer of a kernel's finding, in its two forms: with the kernel's own source, or else with its PTX.
#ifndef CUWIDTH_REPRO_KERNEL_H
#define CUWIDTH_REPRO_KERNEL_H

#include "front/load/load.h"
#include "repro/launcher.h"

typedef struct {
    const ReportedFinding *finding;
    const LoadedModule *module;
    const PtxModule *ptx; // the build that has the witness
    Program program;
    Experiment experiment;
} KernelCase;

// Each returns a text that has been compiled, or NULL. `flags` gets those that it needs.
const char *reproduce_from_source(Arena *arena, const KernelCase *subject, StringList *flags, Error *error);
const char *reproduce_from_ptx(Arena *arena, const KernelCase *subject, Error *error);

static inline bool launch_has_one_block(const Launch *launch)
{
    return launch->grid[0] == 1 && launch->grid[1] == 1 && launch->grid[2] == 1;
}

#endif
