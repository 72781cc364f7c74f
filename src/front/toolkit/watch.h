// Records what a preprocessed text depends on, so that it can be reused until one of those things changes.
// `log` is what the preprocessor said under -v, which lists the programs that it starts and the folders that it
// searches.
#ifndef CUWIDTH_FRONT_TOOLKIT_WATCH_H
#define CUWIDTH_FRONT_TOOLKIT_WATCH_H

#include "front/toolkit/compile.h"
#include "front/toolkit/dependencies.h"

// The compiler's programs, the variables of the environment that they read, and files of further options. `steps` is
// what build_steps gave.
void watch_compiler(Dependencies *dependencies, const Build *build, const char *steps, const char *log);
// The files that the preprocessor read, and each place where it may have looked for one, since a file may appear there.
void watch_headers(Dependencies *dependencies, const Build *build, StringList files, const char *log);

#endif
