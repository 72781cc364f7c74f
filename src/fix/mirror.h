// Checks units with edits made, and touches none of the user's files. A temporary folder repeats the whole path of each
// of those files, which is a copy there. All else in the folders on that path is a link to the original, so that any
// `#include` finds what it would have found.
#ifndef CUWIDTH_FIX_MIRROR_H
#define CUWIDTH_FIX_MIRROR_H

#include "driver/driver.h"
#include "fix/project.h"

typedef struct {
    Arena *arena;
    const ProjectFiles *project;
    const char *root;
    NameTable *own; // the paths that are folders or copies in it
} Mirror;

bool mirror_open(Arena *arena, const ProjectFiles *project, UnitList units, Mirror *mirror, Error *error);
// Returns a list of entries for each chosen unit, which name the user's files. A unit that read an edited file
// past the mirror, as by its absolute path, gets an error. Returns NULL if the copies cannot be written.
EntryList *mirror_check(const Mirror *mirror, TextEditList edits, UnitList units, IndexList chosen,
                        const CheckOptions *options, Schedule schedule, Error *error);
void mirror_close(const Mirror *mirror);

#endif
