// Looks for a division in a source's text, so that advice about one can name its line where the line information gives
// only a later use of its result.
#ifndef CUWIDTH_FRONT_SOURCE_DIVISION_H
#define CUWIDTH_FRONT_SOURCE_DIVISION_H

#include "front/source/source_file.h"

// The nearest line, from `line` upwards within its function, that divides by that name; failing that, by anything but a
// literal; or 0. `divisor` may be NULL.
uint32_t source_find_division(const SourceFile *file, uint32_t line, const char *divisor);

#endif
