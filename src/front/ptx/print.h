// Writes PTX from its parsed form. Comments and spacing are lost, and the machine code stays the same.
#ifndef CUWIDTH_FRONT_PTX_PRINT_H
#define CUWIDTH_FRONT_PTX_PRINT_H

#include "base/file.h"
#include "front/ptx/body.h"

#include <stdio.h>

// `edited` is NULL, or has an entry for each of the module's functions: a body to print in place of its own, or NULL.
// Fails on a syntax error in a part that is parsed on demand. The caller checks the stream for errors.
bool ptx_print(FILE *stream, Arena *arena, const PtxModule *module, const PtxBody *const *edited, Error *error);
// The same into the arena, with a NUL after it. Statement N of a body is N lines below the line where that body starts.
bool ptx_text(Arena *arena, const PtxModule *module, const PtxBody *const *edited, Bytes *text, Error *error);

// Writes the statements of a body, for people to read.
void ptx_print_body(FILE *stream, Arena *arena, const PtxModule *module, PtxBody body);

#endif
