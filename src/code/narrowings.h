// Narrowings that no conversion shows. The optimiser folds a cast into the shifts around it: `(int)(i / 2)` becomes
// `shl 31; shr 32`, and `(unsigned)i / 32` a shift and a mask of 27 bits. So any of its masks may be a cast. Without
// the optimiser only a cast to 8 bits becomes a mask, and the source's text tells that one from the programmer's own.
#ifndef CUWIDTH_CODE_NARROWINGS_H
#define CUWIDTH_CODE_NARROWINGS_H

#include "code/code.h"

// What the source's statement has that may compile to a mask.
// The optimiser may place an instruction at an earlier statement of its line, so the rest of that counts too.
enum { STATEMENT_HAS_AND = 1, STATEMENT_HAS_REMAINDER = 2, LINE_HAS_MASK = 4, STATEMENT_IS_UNKNOWN = 15 };

typedef struct {
    unsigned (*read)(const void *context, SourcePlace place); // may be NULL
    const void *context;
} MaskReader;

static inline unsigned mask_reader_read(MaskReader reader, const Instruction *instruction)
{
    return reader.read ? reader.read(reader.context, instruction->place) : STATEMENT_IS_UNKNOWN;
}

// Gives each such instruction its CutMode, or WIDEN_LOW_HALF. The machine pays no heed to the marks.
void code_mark_narrowings(Arena *arena, Arena *scratch, Program *program, bool is_optimised, MaskReader source);

#endif
