// What decides, beside its arguments and the sources, what a compiler makes: its programs, the variables of the
// environment that they read, and files of further options.
#ifndef CUWIDTH_FRONT_TOOLKIT_WATCH_COMPILER_H
#define CUWIDTH_FRONT_TOOLKIT_WATCH_COMPILER_H

#include "front/toolkit/compile.h"
#include "front/toolkit/dependencies.h"

// `steps` is what build_steps gave, and `log` what the preprocessor said under -v.
void watch_compiler(Dependencies *dependencies, const Build *build, const char *steps, const char *log);

#endif
