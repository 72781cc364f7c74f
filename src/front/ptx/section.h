// The bytes that a debug section's .b8, .b16, .b32 and .b64 directives spell.
#ifndef CUWIDTH_FRONT_PTX_SECTION_H
#define CUWIDTH_FRONT_PTX_SECTION_H

#include "front/ptx/module.h"

typedef LIST(uint8_t) PtxSectionBytes;

// Appends them. Labels and other names count as 0, since only the assembler knows their addresses.
bool ptx_append_section(Arena *arena, const PtxModule *module, const PtxSection *section, PtxSectionBytes *bytes,
                        Error *error);

#endif
