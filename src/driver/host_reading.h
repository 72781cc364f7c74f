// A source unit's host code, from its compile to what the checks of its kernels take of it.
//
//     host_reading_begin     before the device code is compiled, so that an idle thread can compile the host's
//     host_reading_run       once the first module is there
//     host_reading_end
#ifndef CUWIDTH_DRIVER_HOST_READING_H
#define CUWIDTH_DRIVER_HOST_READING_H

#include "base/counter.h"
#include "check/result/request.h"
#include "driver/host_links.h"
#include "report/entry.h"

// Threads may share it once it has run.
typedef struct HostReading {
    Arena arena;
    SideJob compile;
    const CompiledHost *own;
    HostLinks links;
    bool has_run;
    HostRequest request;
    const HostCode *code;   // NULL if there is none to read, or if it could not be read
    NameTable *kernels;     // from their demangled names to their places in the request
    bool *has_all_launches; // for each of those
    NameCounter files;      // that the code's places name
    LIST(IndexList) lines;  // that they name in each
} HostReading;

// The reading must not move. `helpers` may be NULL.
void host_reading_begin(HostReading *reading, HostPool *pool, const Unit *unit, SideJobs *helpers);
void host_reading_run(HostReading *reading, const LoadedModule *module, jmp_buf *out_of_memory);
void host_reading_end(HostReading *reading);

bool host_reading_has_failed(const HostReading *reading);
// Sets the request's members for the host, if that has the kernel. It may be of any of the unit's targets.
void host_reading_fill(Arena *arena, const HostReading *reading, const LoadedKernel *kernel, CheckRequest *request);
// Why some of a kernel's launches may not have been read, or NULL.
const char *host_reading_problem(const HostReading *reading, const CheckRequest *request);
// Names each source whose host code was needed, and could not be read.
void host_reading_add_unread(Arena *arena, const HostReading *reading, Entry *entry);

// Adds the files that were read. Returns false if the result must not be kept, as for unit_is_repeatable. The texts
// live until host_reading_end.
bool host_reading_origins(Arena *arena, const HostReading *reading, NameCounter *files, Dependencies *dependencies);

#endif
