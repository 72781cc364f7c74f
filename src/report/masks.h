// Tells whether a statement masks anything, since the compiler writes some casts as masks.
#ifndef CUWIDTH_REPORT_MASKS_H
#define CUWIDTH_REPORT_MASKS_H

#include "report/source.h"

// Gives the flags of code/narrowings.h.
unsigned source_find_masks(const SourceFile *file, uint32_t line, uint32_t column);

#endif
