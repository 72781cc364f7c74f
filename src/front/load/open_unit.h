// The state of a unit that is being read, shared by the files behind load.h.
// A source's further builds, for types and for other targets, are made on first use and kept here.
#ifndef CUWIDTH_FRONT_LOAD_OPEN_UNIT_H
#define CUWIDTH_FRONT_LOAD_OPEN_UNIT_H

#include <pthread.h>

#include "front/load/binary.h"
#include "front/load/debug_info.h"
#include "front/load/host_view.h"

// What is learnt on first use, by whichever thread holds the lock.
typedef struct {
    pthread_mutex_t lock;
    Arena arena;
    bool has_sought_host, has_failed_compile;
    const PtxModule *unoptimised;    // a source's second build
    const char *unoptimised_problem; // or why there is none
    SourceText commented;
    HostView host_view;
    DebugInfo *host;
} UnitTypes;

struct OpenUnit {
    const Unit *unit;
    UnitAccess access;
    Arena arena;
    StringList files; // of one that is no source
    CompiledSource source;
    Bytes ptx;             // of a UNIT_PTX
    const char *triton_ir; // or NULL
    BinaryReader *binary;
    bool has_unsigned_char;
    bool has_yielded, may_lack_kernels, is_finished;
    UnitTypes types;
    // A source has a further unit for each further target. It has no PTX if an earlier one has the same text.
    ImageList other_targets; // that are still to come
    OpenUnit *next_target;
    const char *own_digest; // of the text from outside the toolkit
};

struct ModuleTypes {
    OpenUnit *unit;            // whose code the module has
    OpenUnit *preprocessed_by; // the one for the module's own target
    const Signature *full;     // one for each kernel; NULL until first use
};

#endif
