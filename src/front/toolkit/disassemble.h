// Runs nvdisasm, and reads its listing: each function's machine instructions, with the PTX line behind each.
// nvdisasm takes half a second to start, so put all that is to be read into one module.
#ifndef CUWIDTH_FRONT_TOOLKIT_DISASSEMBLE_H
#define CUWIDTH_FRONT_TOOLKIT_DISASSEMBLE_H

#include "base/file.h"
#include "base/strings.h"

typedef struct {
    const char *opcode;   // with its modifiers, such as "IMAD.WIDE.U32"
    const char *operands; // as listed
    bool is_guarded;
    uint32_t ptx_line; // 0 if unknown, as it is inside the assembler's own subroutines
    uint32_t target;   // of a branch or a call within the function: an index into its instructions; or NO_INDEX
} MachineInstruction;

typedef struct {
    const char *symbol;
    LIST(MachineInstruction) instructions; // without the padding at the end
    uint32_t own_count;                    // the rest are subroutines that were placed after it
} MachineFunction;

typedef struct {
    LIST(MachineFunction) functions;
    struct NameTable *symbols;
} MachineCode;

// Whether ptxas and nvdisasm are both there. The error says how to install the one that is not.
bool machine_code_is_readable(Arena *arena, Error *error);
bool disassemble(Arena *arena, Bytes cubin, MachineCode *code, Error *error);
// Returns NULL if there is no such function.
const MachineFunction *machine_code_find(const MachineCode *code, const char *symbol);

// Whether the opcode is `name`, with or without further modifiers.
bool machine_is(const MachineInstruction *instruction, const char *name);
// The length of the subroutine that an instruction calls, or 0 if it calls none.
uint32_t machine_callee_length(const MachineFunction *function, const MachineInstruction *call);

#endif
