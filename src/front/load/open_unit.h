// The state of a unit that is being read, shared by the files behind load.h.
// A source's further builds, for types and for other targets, are made on first use and kept here.
#ifndef CUWIDTH_FRONT_LOAD_OPEN_UNIT_H
#define CUWIDTH_FRONT_LOAD_OPEN_UNIT_H

#include <pthread.h>

#include "front/load/binary.h"
#include "front/load/debug_info.h"
#include "front/load/load.h"
#include "front/load/source.h"

// What is learnt on first use, by whichever thread holds the lock.
typedef struct {
    pthread_mutex_t lock;
    Arena arena;
    bool has_sought_host, has_failed_compile;
    Bytes unoptimised;               // the PTX of a source's second build
    const char *unoptimised_problem; // or why there is none
    SourceText commented, host_text;
    DebugInfo *host;
    struct HostView *host_view;
} UnitTypes;

struct OpenUnit {
    const Unit *unit;
    UnitAccess access;
    Arena arena;
    StringList files; // of one that is no source
    CompiledSource source;
    Bytes ptx;
    const char *triton_ir; // or NULL
    BinaryReader *binary;
    bool has_unsigned_char;
    bool has_yielded, may_lack_kernels, is_finished;
    UnitTypes types;
    // A source has a further unit for each further target. One whose text an earlier one had has no PTX.
    ImageList other_targets; // that are still to come
    OpenUnit *next_target;
    const char *own_digest; // of the text from outside the toolkit
};

struct ModuleTypes {
    OpenUnit *unit;                      // whose code the module has
    OpenUnit *preprocessed_by;           // the one for the module's own target
    const Signature *full;               // one for each kernel; NULL until first use
    const struct PtxModule *unoptimised; // made along with them
    const char *unoptimised_problem;     // or why it was not
};

// NULL if there is no memory.
OpenUnit *unit_new(const Unit *unit, UnitAccess access);

#endif
