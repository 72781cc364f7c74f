#include "check/replay/long_loops.h"

// A statement may be decoded to several instructions.
typedef struct {
    const Instruction *first, *last;
} Statement;

typedef struct {
    const Program *program;
    uint32_t ptx_line, function, next;
} LineWalk;

// Returns NULLs after the line's last statement.
static Statement next_statement(LineWalk *walk)
{
    for (; walk->function < walk->program->function_count; walk->function++, walk->next = 0) {
        const Function *function = &walk->program->functions[walk->function];
        const Instruction *all = function->instructions;
        while (walk->next < function->instruction_count && all[walk->next].ptx_line != walk->ptx_line) walk->next++;
        if (walk->next == function->instruction_count) continue;
        const Instruction *first = &all[walk->next];
        while (walk->next < function->instruction_count && all[walk->next].statement == first->statement) walk->next++;
        return (Statement){first, &all[walk->next - 1]};
    }
    return (Statement){0};
}

StatementPlace statement_place(const Program *program, const Instruction *instruction)
{
    StatementPlace place = {.ptx_line = instruction->ptx_line};
    LineWalk walk = {.program = program, .ptx_line = place.ptx_line};
    for (Statement at; (at = next_statement(&walk)).first; place.earlier_statements++)
        if ((uintptr_t)at.first <= (uintptr_t)instruction && (uintptr_t)instruction <= (uintptr_t)at.last) break;
    return place;
}

static Statement statement_at(const Program *program, StatementPlace place)
{
    LineWalk walk = {.program = program, .ptx_line = place.ptx_line};
    Statement at = next_statement(&walk);
    for (uint32_t i = 0; at.first && i < place.earlier_statements; i++) at = next_statement(&walk);
    return at;
}

void request_long_loops(Arena *arena, ReplayRequest *request)
{
    const Launch *launch = request->launch;
    LIST(LoopSkip) skips = {0};
    for (uint32_t i = 0; i < launch->long_loop_count; i++) {
        const LongLoop *loop = &launch->long_loops[i];
        LIST(const Instruction *) latches = {0};
        for (uint32_t k = 0; k < loop->latch_count; k++) {
            const Instruction *latch = statement_at(request->program, loop->latches[k]).last;
            if (latch) LIST_PUSH(arena, latches, latch);
        }
        const Instruction *header = statement_at(request->program, loop->header).first;
        if (header) LIST_PUSH(arena, skips, (LoopSkip){header, latches.items, latches.count, loop->trip});
    }
    request->skips = skips.items;
    request->skip_count = skips.count;
}
