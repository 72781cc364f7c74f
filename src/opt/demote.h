// Computes doubles as floats. It changes results. Memory, parameters and calls keep their doubles, so a value is
// rounded when arithmetic first takes it, and made a double again when it leaves.
#ifndef CUWIDTH_OPT_DEMOTE_H
#define CUWIDTH_OPT_DEMOTE_H

#include "front/ptx/body.h"

typedef struct {
    uint32_t demoted;
    uint32_t kept; // that rely on a double's bits or range
} Demotion;

// Demotes a function of a module, and counts its operations. `edited` is as for ptx_print: a body that is there already
// is the one taken.
bool demote_function(Arena *arena, const PtxModule *module, uint32_t function, const PtxBody **edited,
                     Demotion *demotion, Error *error);
// Does so to every function, and parses the result in the module's place.
bool demote_module(Arena *arena, PtxModule *module, Error *error);

#endif
