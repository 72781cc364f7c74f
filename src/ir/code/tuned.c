#include "ir/code/tuned.h"

#include "base/strings.h"

void code_start_at_original(Program *program)
{
    const Function *kernel = program->functions;
    const PtxStatement *statements = kernel->body.items;
    uint32_t label = 0, at = 0;
    while (label < kernel->body.count &&
           (statements[label].kind != PTX_LABEL || !string_equals(statements[label].label, ORIGINAL_BODY_LABEL)))
        label++;
    while (at < kernel->instruction_count && kernel->instructions[at].statement < label) at++;
    if (!at || at == kernel->instruction_count) return;
    *kernel->instructions = (Instruction){.operation.op = OP_BRANCH,
                                          .guard = NO_INDEX,
                                          .target = at,
                                          .ptx_line = kernel->instructions->ptx_line,
                                          .mnemonic = "bra"};
}
