// The line of the program's own code that called the runtime. It is cheap to take, and looked up only if it is shown.
// A site is a backtrace, which DWARF turns into the first frame outside the runtime and the toolkit's headers.
#ifndef CUWIDTH_CUDART_CALL_SITE_H
#define CUWIDTH_CUDART_CALL_SITE_H

#include "ir/code/code.h"

typedef struct CallSite CallSite;

// The same chain of calls gives the same site. The arena must last as long as the process, and be the same each time.
CallSite *call_site_here(Arena *arena);
// Its file is NULL if the host's code was built without -g.
SourcePlace call_site_place(Arena *arena, CallSite *site);

#endif
