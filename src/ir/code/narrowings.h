// Narrowings that no conversion shows. The optimiser folds a cast into the shifts around it: `(int)(i / 2)` becomes
// `shl 31; shr 32`, and `(unsigned)i / 32` a shift and a mask of 27 bits. So any of its masks may be a cast. Without
// the optimiser only a cast to 8 bits becomes a mask, and the source's text tells that one from the programmer's own.
#ifndef CUWIDTH_IR_CODE_NARROWINGS_H
#define CUWIDTH_IR_CODE_NARROWINGS_H

#include "front/source/statement_masks.h"
#include "ir/code/code.h"

typedef struct {
    StatementMasks (*read)(const void *context, SourcePlace place); // may be NULL
    const void *context;
} MaskReader;

static inline StatementMasks mask_reader_read(MaskReader reader, const Instruction *instruction)
{
    return reader.read ? reader.read(reader.context, instruction->place) : (StatementMasks){0};
}

static inline bool statement_may_mask(StatementMasks statement)
{
    return !statement.is_known || statement.count || statement.has_remainder;
}

// Gives each such instruction its Mark, or WIDEN_LOW_HALF. The machine pays no heed to the marks.
void code_mark_narrowings(Arena *arena, Arena *scratch, Program *program, bool is_optimised, MaskReader source);

#endif
