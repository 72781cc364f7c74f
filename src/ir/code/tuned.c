#include "ir/code/tuned.h"

#include <string.h>

#include "base/strings.h"
#include "front/ptx/body.h"

bool code_start_at_original(Arena *scratch, const PtxModule *module, uint32_t kernel, Program *program, Error *error)
{
    const PtxFunction *source = &module->functions.items[kernel];
    if (!memmem(source->body.text, source->body.length, ORIGINAL_BODY_LABEL, strlen(ORIGINAL_BODY_LABEL))) return true;
    PtxBody body;
    if (!ptx_parse_body(scratch, module, source, &body, error)) return false;
    uint32_t label = 0;
    while (label < body.count &&
           (body.items[label].kind != PTX_LABEL || !string_equals(body.items[label].label, ORIGINAL_BODY_LABEL)))
        label++;
    Instruction *instructions = program->functions[0].instructions;
    for (uint32_t at = 0; at < program->functions[0].instruction_count; at++) {
        if (instructions[at].statement < label) continue;
        if (at)
            instructions[0] = (Instruction){.operation.op = OP_BRANCH,
                                            .guard = NO_INDEX,
                                            .target = at,
                                            .ptx_line = instructions[0].ptx_line,
                                            .mnemonic = "bra"};
        break;
    }
    return true;
}
