// Tells whether a statement masks anything, since the compiler writes some casts as masks.
#ifndef CUWIDTH_REPORT_MASKS_H
#define CUWIDTH_REPORT_MASKS_H

#include "ir/code/narrowings.h"
#include "report/source.h"

StatementMasks source_find_masks(const SourceFile *file, uint32_t line, uint32_t column);

#endif
