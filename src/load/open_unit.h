// The state of a unit that is being read, shared by the files behind load.h.
#ifndef CUWIDTH_LOAD_OPEN_UNIT_H
#define CUWIDTH_LOAD_OPEN_UNIT_H

#include <pthread.h>

#include "load/binary.h"
#include "load/debug_info.h"
#include "load/load.h"
#include "load/source.h"

// What is learnt on first use, by whichever thread holds the lock.
typedef struct {
    pthread_mutex_t lock;
    Arena arena;
    bool has_sought_host, has_failed_compile;
    DebugInfo *host;
    struct HostView *host_view;
} UnitTypes;

struct OpenUnit {
    const Unit *unit;
    Arena arena;
    StringList files;
    CompiledSource source;
    Bytes ptx;
    const char *triton_ir; // or NULL
    BinaryReader *binary;
    bool has_unsigned_char;
    bool has_yielded, needs_no_excuse, is_finished;
    UnitTypes types;
};

struct ModuleTypes {
    OpenUnit *unit;
    const Signature *full;               // one for each kernel; NULL until first use
    const struct PtxModule *unoptimised; // made along with them
    const char *unoptimised_problem;     // or why it was not
};

#endif
