// What a result rests on, each thing with the state that it was seen in, so that a later run can tell whether the
// result still holds.
#ifndef CUWIDTH_FRONT_TOOLKIT_DEPENDENCIES_H
#define CUWIDTH_FRONT_TOOLKIT_DEPENDENCIES_H

#include <time.h>

#include "base/file.h"
#include "base/names.h"

// These letters are stored.
typedef enum {
    DEPENDS_ON_CONTENTS = 'b', // of a file, or on its being missing
    DEPENDS_ON_CODE = 'c',     // of a C++ file, whatever its comments say
    DEPENDS_ON_PRESENCE = 'e', // whether a path is a file, a folder or nothing
    DEPENDS_ON_TARGET = 'l',   // where a path leads, through any links
    DEPENDS_ON_PROGRAM = 'p',  // which file a path or a name on PATH is, with its size and time
    DEPENDS_ON_VARIABLE = 'v', // of the environment
    DEPENDS_ON_UNKNOWN = '?',  // something that cannot be looked at again, so it never holds
} DependencyKind;

typedef struct {
    DependencyKind kind;
    const char *name, *state;
} Dependency;

typedef struct {
    Arena *arena;
    struct timespec since; // a file that changed later may not be what the result was made of
    LIST(Dependency) list;
    NameTable *places; // in the list, by kind and name
} Dependencies;

// Call it before anything is read.
Dependencies dependencies_begin(Arena *arena);
// Returns the state: for DEPENDS_ON_PRESENCE it is "file", "folder" or "".
const char *dependencies_watch(Dependencies *dependencies, DependencyKind kind, const char *name);
// The other's texts are shared, not copied.
void dependencies_merge(Dependencies *dependencies, const Dependencies *other);
bool dependencies_hold(const Dependencies *dependencies);

Bytes dependencies_write(Arena *arena, const Dependencies *dependencies);
// Takes what dependencies_write gave off the front of some bytes, which must outlive the result and have a NUL after
// them.
Dependencies dependencies_read(Arena *arena, Bytes *bytes);

#endif
