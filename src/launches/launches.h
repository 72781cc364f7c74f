// Files of recorded launches: reading them, and telling which launches are of which build of a kernel.
#ifndef CUWIDTH_LAUNCHES_LAUNCHES_H
#define CUWIDTH_LAUNCHES_LAUNCHES_H

#include "base/counter.h"
#include "check/result/host_launch.h"
#include "front/load/load.h"
#include "front/ptx/module.h"

// Something that a recording lacks, or had to invent.
typedef struct {
    const char *text;
    CallSite site; // if the recording gives none, its own file
} LaunchRemark;

// The launches of all builds that share a name.
typedef struct {
    const char *file; // the first that has any
    HostLaunchRefs launches;
    uint64_t digest; // of their lines, and their tensors' companions
} KernelLaunches;

// A zeroed one is empty.
typedef struct {
    NameCounter names;            // demangled, since a symbol may hold a number that differs between compiles
    LIST(KernelLaunches) kernels; // one for each of those
    NameCounter builds;           // the files of PTX that the launches name
    LIST(LaunchRemark) remarks;
} Recordings;

// Adds what a file holds. A last line that was cut off becomes a remark, and any other bad line is an error.
bool recordings_read(Arena *arena, Recordings *all, const char *path, Error *error);
// Sets each tensor's `companion_bytes`, as reading does.
void recordings_find_companions(Recordings *recordings);
// NULL if there are none for that symbol. `all` may be NULL.
const KernelLaunches *recordings_of(Arena *arena, const Recordings *all, const char *symbol);

// What tells one build of a kernel from another.
typedef struct {
    const char *ptx, *cubin; // as in HostLaunch
    const PtxFunction *function;
    Signature signature;
} LaunchedBuild;

LaunchedBuild launched_build(Arena *arena, const LoadedModule *module, uint32_t kernel);
// Why the launch is not one of this build, or NULL if it is. One that names another file of PTX is not asked about.
const char *launch_misfit(Arena *arena, const HostLaunch *launch, const LaunchedBuild *build);
// A text that is the same for launches of one build.
const char *launch_build_key(Arena *arena, const HostLaunch *launch);

#endif
