// A kernel's parameters as its declaration spells them. This names them in PTX that has lines but no DWARF.
#ifndef CUWIDTH_REPORT_PARAMETERS_H
#define CUWIDTH_REPORT_PARAMETERS_H

#include "front/ptx/module.h"
#include "front/ptx/signature.h"
#include "front/source/source_file.h"

// Adds names to a signature, and plain types if it has none. Returns it unchanged unless a function of that name is
// declared on the line, with as many parameters as the PTX has.
Signature signature_from_source(Arena *arena, const SourceFile *file, uint32_t line, const char *name,
                                const PtxFunction *function, Signature known);

#endif
