#include "witness/loops.h"

// Replay may start a trip at another instruction than the branch's target, and so count one more or one fewer.
enum { SPARE_TRIPS = 2 };

void loops_count(LoopCounts *counts, const Run *run, const Function *function)
{
    const Frame *frame = run->thread->frame;
    const Instruction *last = run->thread->instruction;
    if (frame->function != function) return;
    if (!counts->trips) counts->trips = ARENA_NEW(run->arena, uint64_t, run->instruction_count);
    uint32_t first = run->first_arrivals[function - run->request->program->functions];
    size_t next = first + (size_t)(frame->next - function->instructions);
    if (next >= run->instruction_count) return;
    uint64_t *trips = &counts->trips[next];
    *trips = last->operation.op == OP_BRANCH && frame->next <= last ? *trips + 1 : 0;
    if (*trips <= counts->most_trips) return;
    counts->most_trips = *trips;
    counts->longest = frame->next;
}

LoopSkip loops_skip(Arena *arena, const Program *program, const Instruction *header, uint64_t trip)
{
    const Function *function = &program->functions[function_holding(program, header)];
    LIST(const Instruction *) latches = {0};
    for (const Instruction *at = header; at < function->instructions + function->instruction_count; at++)
        if (at->operation.op == OP_BRANCH && &function->instructions[at->target] == header)
            LIST_PUSH(arena, latches, at);
    return (LoopSkip){header, latches.items, latches.count, trip > SPARE_TRIPS ? trip - SPARE_TRIPS : 0};
}
