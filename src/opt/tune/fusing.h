// Keeps each float as the original computes it. The assembler may fuse a multiplication into an addition, and whether
// it does depends on the integer code around them. So its choices are read from the original's machine code, written
// into every body, and read again.
#ifndef CUWIDTH_OPT_TUNE_FUSING_H
#define CUWIDTH_OPT_TUNE_FUSING_H

#include "front/toolkit/disassemble.h"
#include "opt/tune/form.h"

// Statements are known by their `line`, which must be their index in the original body.
typedef struct {
    const KernelForm *form;
    struct FusingSite *sites; // for each statement of the original
    bool needs_reading;
    uint32_t pinned;
} Fusing;

// Finds the statements whose results the assembler could change. With `has_constants`, a body knows values that the
// original does not.
Fusing fusing_survey(Arena *arena, const KernelForm *form, bool has_constants);
// `first_line` is where the body starts in the text that was assembled, a statement to a line.
// Returns NO_INDEX, or else the statement whose fusing cannot be told.
uint32_t fusing_read(Arena *arena, Fusing *fusing, const MachineFunction *machine, uint32_t first_line);
PtxBody fusing_pin(Arena *arena, const Fusing *fusing, PtxBody body);
// Returns NO_INDEX, or else the original's statement that the pinned body now computes in another way.
uint32_t fusing_verify(Arena *arena, const Fusing *fusing, PtxBody body, const MachineFunction *machine,
                       uint32_t first_line);

// Whether a function that the kernel calls has such a statement, which nothing pins.
bool fusing_is_open_in(Arena *arena, PtxBody body);

#endif
