// A launch names its long loops by their places in the PTX, since those can be written to a report and read back.
// Replay needs their instructions. This converts both ways, and guesses the loops that an old report does not name.
#include "check/replay/replay_run.h"

// Replay may start a trip at another instruction than the branch's target, and so count one more or one fewer.
enum { SPARE_TRIPS = 2 };
// Each guess runs the thread again from its start.
enum { MOST_GUESSES = 4 };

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
    for (uint32_t i = 0; i < request->launch->long_loop_count; i++) {
        const LongLoop *loop = &request->launch->long_loops[i];
        LoopSkip skip = {.header = statement_at(request->program, loop->header).first, .trip = loop->trip};
        for (uint32_t k = 0; k < loop->latch_count; k++) {
            const Instruction *latch = statement_at(request->program, loop->latches[k]).last;
            if (latch) LIST_PUSH(arena, skip.latches, latch);
        }
        if (skip.header) LIST_PUSH(arena, request->skips, skip);
    }
}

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

bool guess_long_loop(Arena *arena, ReplayRequest *request, const Layout *layouts, uint64_t trip)
{
    if (request->skips.count == MOST_GUESSES) return false;
    ReplayRun run;
    const Instruction *header = run_start(&run, arena, request, layouts, false) ? find_longest_loop(&run) : NULL;
    if (!header) return false;
    for (uint32_t i = 0; i < request->skips.count; i++)
        if (request->skips.items[i].header == header) return false;
    LoopSkip skip = {.header = header, .trip = trip > SPARE_TRIPS ? trip - SPARE_TRIPS : 0};
    const Function *function = program_function_of(request->program, header);
    for (const Instruction *at = header; at < function->instructions + function->instruction_count; at++)
        if (at->operation.op == OP_BRANCH && &function->instructions[at->target] == header)
            LIST_PUSH(arena, skip.latches, at);
    LIST_PUSH(arena, request->skips, skip);
    return true;
}
