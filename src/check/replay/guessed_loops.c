#include "check/replay/guessed_loops.h"

// Replay may start a trip at another instruction than the branch's target, and so count one more or one fewer.
enum { SPARE_TRIPS = 2 };
// Each guess runs the thread again from its start.
enum { MOST_GUESSES = 4 };

// Runs the thread until it is out of steps. Returns the target of the backward branch that it took most often in a row.
static const Instruction *find_longest_loop(ReplayRun *run)
{
    uint64_t *trips = ARENA_NEW(run->arena, uint64_t, run->instruction_count), most = 0;
    const Instruction *longest = NULL;
    for (const ThreadFrame *frame = run->thread->frame; run_step(run); frame = run->thread->frame) {
        const Instruction *last = run->thread->instruction;
        if (run->thread->frame != frame) continue;
        uint32_t next = run_instruction_number(run, frame->function, frame->next);
        if (next >= run->instruction_count) continue;
        trips[next] = last->operation.op == OP_BRANCH && frame->next <= last ? trips[next] + 1 : 0;
        if (trips[next] <= most) continue;
        most = trips[next];
        longest = frame->next;
    }
    return run->status == RUN_OUT_OF_STEPS ? longest : NULL;
}

static LoopSkip skip_at(Arena *arena, const Program *program, const Instruction *header, uint64_t trip)
{
    const Function *function = program_function_of(program, header);
    LIST(const Instruction *) latches = {0};
    for (const Instruction *at = header; at < function->instructions + function->instruction_count; at++)
        if (at->operation.op == OP_BRANCH && &function->instructions[at->target] == header)
            LIST_PUSH(arena, latches, at);
    return (LoopSkip){header, latches.items, latches.count, trip > SPARE_TRIPS ? trip - SPARE_TRIPS : 0};
}

bool guess_long_loop(Arena *arena, ReplayRequest *request, const Layout *layouts, uint64_t trip)
{
    if (request->skip_count == MOST_GUESSES) return false;
    ReplayRun run;
    const Instruction *header = run_start(&run, arena, request, layouts, false) ? find_longest_loop(&run) : NULL;
    if (!header) return false;
    LIST(LoopSkip) skips = {0};
    for (uint32_t i = 0; i < request->skip_count; i++) {
        if (request->skips[i].header == header) return false;
        LIST_PUSH(arena, skips, request->skips[i]);
    }
    LIST_PUSH(arena, skips, skip_at(arena, request->program, header, trip));
    request->skips = skips.items;
    request->skip_count = skips.count;
    return true;
}
