// Finds the masks that a statement spells. The compiler writes `(uint8_t)x` as `x & 255`, so only the source can tell a
// narrowing cast from a mask that was meant.
#ifndef CUWIDTH_FRONT_SOURCE_MASKS_H
#define CUWIDTH_FRONT_SOURCE_MASKS_H

#include "front/source/source_file.h"
#include "front/source/statement_masks.h"

StatementMasks source_find_masks(const SourceFile *file, uint32_t line, uint32_t column);

#endif
