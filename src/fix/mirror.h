// Checks units with edits made, and touches none of the user's files. A temporary folder repeats the whole path of each
// of those files, which is a copy there. All else in the folders on that path is a link to the original, so that any
// `#include` finds what it would have found.
#ifndef CUWIDTH_FIX_MIRROR_H
#define CUWIDTH_FIX_MIRROR_H

#include "fix/fix.h"

typedef struct {
    Arena *arena;
    const FixRequest *request;
    const char *root; // NULL until the first check
    bool skips_host;  // for now, whatever the options say
    NameTable *own;   // the paths that are folders or copies in it
} Mirror;

// Returns a list of entries for each chosen unit of the request, which name the user's files. A unit that read an
// edited file past the mirror, as by its absolute path, gets an error. Returns NULL if the copies cannot be
// written, or Triton cannot be run.
EntryList *mirror_check(Mirror *mirror, TextEditList edits, IndexList chosen, Error *error);
void mirror_close(const Mirror *mirror);

#endif
