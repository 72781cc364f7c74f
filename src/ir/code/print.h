// Writes decoded code as text, for `--dump code` and for tests.
#ifndef CUWIDTH_IR_CODE_PRINT_H
#define CUWIDTH_IR_CODE_PRINT_H

#include "ir/code/code.h"

#include <stdio.h>

void code_print(FILE *stream, const Program *program);

// Such as "@!r3 r5 = load.global.u32 r4 (4 bytes at +16)", with no newline.
void code_print_instruction(FILE *stream, const Program *program, const Instruction *instruction);

#endif
