// The line of the program's own code that called CUDA. It is cheap to take, and looked up only if it is shown.
// A site is a backtrace, which DWARF turns into the first frame outside CUDA's libraries, headers and stubs.
#ifndef CUWIDTH_RECORD_CALL_SITE_H
#define CUWIDTH_RECORD_CALL_SITE_H

#include "ir/code/code.h"

typedef struct CallSite CallSite;

// The same chain of calls gives the same site. The arena must last as long as the process, and be the same each time.
CallSite *call_site_here(Arena *arena);
// Its file is NULL if the host's code was built without -g.
SourcePlace call_site_place(Arena *arena, CallSite *site);
// Likewise, but it looks no further than the program or library that called CUDA, so never into an interpreter above
// that. Without a line there, the file is that program or library.
SourcePlace call_site_in_caller(Arena *arena, CallSite *site);

#endif
