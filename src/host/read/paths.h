// The conditions under which host code runs. A path is a list of truths, and paths share their beginnings, so they form
// a tree: a branch gives a path two children, and where both arms meet again the path is their parent once more.
#ifndef CUWIDTH_HOST_READ_PATHS_H
#define CUWIDTH_HOST_READ_PATHS_H

#include "host/terms/term.h"

typedef uint32_t HostPath;

#define ROOT_PATH 0
#define NO_PATH NO_INDEX // of code that cannot run

typedef struct {
    HostPath parent;
    Term truth;
    uint32_t depth;
    bool is_split; // the truth is a conjunction, whose parts follow it
    bool is_part;
    bool is_long; // it tells the path from others, but is too long to be worth stating of a call
} PathNode;

typedef struct {
    Arena *arena;
    Terms *terms;
    LIST(PathNode) nodes;
    NameTable *children;
    uint64_t work; // nodes that were looked at
} Paths;

Paths paths_create(Arena *arena, Terms *terms);
HostPath path_assume(Paths *paths, HostPath path, Term truth);
// The path on which any of these is taken. It empties the list.
HostPath paths_merge(Paths *paths, IndexList *list);
// TERM_TRUE or TERM_FALSE if the path plainly settles the truth, and else the truth itself.
Term path_decide(Paths *paths, HostPath path, Term truth);
// What the path's comparisons with constants leave of an integer's range.
Range path_range(Paths *paths, HostPath path, Term term);
// Goes down through the selects that the path settles.
Term path_refine(Paths *paths, HostPath path, Term term);
// The truth under which the `earlier` path was taken too, given that `path` is.
Term path_includes(Paths *paths, HostPath path, HostPath earlier);

#endif
