// Narrowings that no conversion shows. The optimiser folds a cast into the shifts around it: `(int)(i / 2)` becomes
// `shl 31; shr 32`, and `(unsigned)i / 32` a shift and a mask of 27 bits. So any of its masks may be a cast. Without
// the optimiser only a cast to 8 bits becomes a mask, and the source's text tells that one from the programmer's own.
#ifndef CUWIDTH_CODE_NARROWINGS_H
#define CUWIDTH_CODE_NARROWINGS_H

#include "code/code.h"

// What the source's statement has that may compile to a mask.
// A mask of a byte is an `&` with 255, or with anything but a plain number.
enum { STATEMENT_HAS_MASK = 1, STATEMENT_HAS_BYTE_MASK = 2, STATEMENT_HAS_REMAINDER = 4, STATEMENT_IS_UNKNOWN = 15 };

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
