// What could make the preprocessor read other text: a change in a file that it read, or a file that appears in or goes
// from a place where it may have looked for one.
#ifndef CUWIDTH_FRONT_TOOLKIT_WATCH_HEADERS_H
#define CUWIDTH_FRONT_TOOLKIT_WATCH_HEADERS_H

#include "front/toolkit/compile.h"
#include "front/toolkit/dependencies.h"

// `files` are those that it read, and `log` is what it said under -v, which lists the folders that it searches.
void watch_headers(Dependencies *dependencies, const Build *build, StringList files, const char *log);

#endif
