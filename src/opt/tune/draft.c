#include "opt/tune/draft.h"

#include "opt/tune/compose.h"
#include "opt/vocabulary.h"

typedef struct {
    Arena *arena;
    const PtxModule *module;
    NameTable *seen;
    IndexList pending;
    bool calls_through_pointer;
} Calls;

static void note_calls(Calls *calls, PtxBody body)
{
    for (const PtxStatement *at = body.items; at < body.items + body.count; at++) {
        if (at->kind != PTX_INSTRUCTION || !opcode_is(&at->instruction, "call")) continue;
        const PtxOperand *callee = at->instruction.operands, *end = callee + at->instruction.operand_count;
        while (callee < end && callee->kind != PTX_NAME) callee++;
        uint32_t function = callee < end ? ptx_find_function(calls->module, callee->name) : NO_INDEX;
        calls->calls_through_pointer |= function == NO_INDEX;
        if (function != NO_INDEX && calls->module->functions.items[function].is_defined &&
            names_add(calls->arena, &calls->seen, callee->name))
            LIST_PUSH(calls->arena, calls->pending, function);
    }
}

// The assembler may inline a function, and fuse in each copy as it likes.
static const char *obstacle_in_calls(Arena *arena, const PtxModule *module, PtxBody body)
{
    Calls calls = {.arena = arena, .module = module};
    Error ignored;
    for (note_calls(&calls, body); calls.pending.count; note_calls(&calls, body)) {
        const PtxFunction *callee = &module->functions.items[calls.pending.items[--calls.pending.count]];
        if (!ptx_parse_body(arena, module, callee, &body, &ignored) || fusing_is_open_in(body))
            return "it calls a function whose fusing cannot be pinned";
        const char *obstacle = vocabulary_obstacle(arena, module, callee, body);
        if (obstacle) return obstacle;
    }
    return calls.calls_through_pointer ? "it calls a function through a pointer" : NULL;
}

static const char *draft_body(Arena *arena, const PtxModule *module, const TuneOptions *options, PtxBody body,
                              Draft *draft)
{
    draft->trace = ARENA_NEW(arena, Trace, 1);
    draft->lines = ARENA_NEW(arena, uint32_t, body.count);
    for (uint32_t i = 0; i < body.count; i++) {
        draft->lines[i] = body.items[i].line;
        body.items[i].line = i;
    }
    const PtxFunction *function = &module->functions.items[draft->function];
    const char *obstacle = vocabulary_obstacle(arena, module, function, body);
    if (!obstacle) obstacle = compose_obstacle(body);
    if (!obstacle) obstacle = trace_kernel(arena, function, body, draft->trace);
    if (obstacle) return obstacle;
    draft->bodies = plan_kernel(arena, draft->trace, options, &draft->report);
    if (!draft->bodies.count) return "there is nothing to gain";
    bool has_constants = false;
    for (uint32_t i = 0; i < draft->bodies.count; i++) has_constants |= draft->bodies.items[i].reveals_constants;
    draft->fusing = fusing_survey(arena, draft->trace, has_constants);
    return obstacle_in_calls(arena, module, body);
}

bool draft_kernel(Arena *arena, const PtxModule *module, const TuneOptions *options, Draft *draft, Error *error)
{
    const PtxFunction *function = &module->functions.items[draft->function];
    TunedKernel *report = &draft->report;
    report->symbol = function->name;
    if (module->is_debug) report->left_because = "it was built with -G";
    if (module->address_bits != 64) report->left_because = "its addresses have 32 bits";
    if (report->left_because) return true;
    // Most kernels are left alone, so their memory is given back at once.
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    PtxBody body;
    bool is_parsed = ptx_parse_body(&scratch, module, function, &body, error);
    const char *reason = is_parsed ? draft_body(&scratch, module, options, body, draft) : "";
    if (reason) {
        reason = arena_text(arena, reason, strlen(reason));
        *draft = (Draft){.function = draft->function, .report = {.symbol = function->name, .left_because = reason}};
        arena_release(&scratch);
    }
    arena_adopt(arena, &scratch);
    return is_parsed;
}
