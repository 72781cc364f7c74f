#include "host/read/shape.h"

static IndexList successors_of(Arena *arena, const GimpleBlock *block)
{
    IndexList successors = {0};
    if (block->ending == GIMPLE_JUMPS || block->ending == GIMPLE_BRANCHES) LIST_PUSH(arena, successors, block->next);
    FOR_EACH (arm, block->cases) LIST_PUSH(arena, successors, arm->block);
    if (block->ending == GIMPLE_BRANCHES || block->ending == GIMPLE_SWITCHES)
        LIST_PUSH(arena, successors, block->otherwise);
    return successors;
}

// The last successor is visited first, so that the order follows the source.
static void order_blocks(Arena *arena, Shape *shape)
{
    uint32_t count = shape->body->blocks.count, *taken = ARENA_NEW(arena, uint32_t, count);
    bool *is_seen = ARENA_NEW(arena, bool, count);
    IndexList stack = {0}, finished = {0};
    LIST_PUSH(arena, stack, 0);
    for (is_seen[0] = true; stack.count;) {
        uint32_t block = stack.items[stack.count - 1];
        IndexList successors = shape->blocks[block].successors;
        if (taken[block] == successors.count) {
            LIST_PUSH(arena, finished, stack.items[--stack.count]);
            continue;
        }
        uint32_t next = successors.items[successors.count - ++taken[block]];
        LIST_PUSH(arena, shape->blocks[next].predecessors, block);
        if (!is_seen[next]) LIST_PUSH(arena, stack, next);
        is_seen[next] = true;
    }
    while (finished.count) {
        uint32_t block = finished.items[--finished.count];
        shape->blocks[block].position = shape->order.count;
        LIST_PUSH(arena, shape->order, block);
    }
}

// An outer loop's header comes first, so an inner loop overwrites it. Returns false if the loop has another way in.
static bool find_loop(Arena *arena, Shape *shape, uint32_t header)
{
    BlockShape *blocks = shape->blocks;
    IndexList work = {0};
    FOR_EACH (from, blocks[header].predecessors)
        if (blocks[*from].position >= blocks[header].position) LIST_PUSH(arena, work, *from);
    if (!work.count) return true;
    blocks[header].outer_loop = blocks[header].loop;
    blocks[header].loop = header;
    while (work.count) {
        BlockShape *block = &blocks[work.items[--work.count]];
        if (block->position < blocks[header].position) return false;
        if (block->loop == header) continue;
        block->loop = header;
        FOR_EACH (from, block->predecessors) LIST_PUSH(arena, work, *from);
    }
    return true;
}

bool shape_is_in_loop(const Shape *shape, uint32_t block, uint32_t header)
{
    uint32_t loop = shape->blocks[block].loop;
    while (loop != header && loop != NO_INDEX) loop = shape->blocks[loop].outer_loop;
    return loop == header;
}

// NULL unless it calls a function by name.
static Callee *called_by(Callees *callees, const Callee *caller, const GimpleStatement *statement)
{
    const GimpleOperand *target = statement->operands.items;
    bool is_named = statement->code == GIMPLE_CALL && target->kind == GIMPLE_SYMBOL && target->is_address;
    return is_named ? callee_find(callees, caller->unit, target->symbol) : NULL;
}

static bool may_reach_gpu(Callees *callees, const Callee *caller, const GimpleBlock *block)
{
    FOR_EACH (statement, block->statements) {
        Callee *called = called_by(callees, caller, statement);
        if (called ? callee_reach(callees, called) : statement->code == GIMPLE_CALL) return true;
    }
    return false;
}

static void find_doomed(Callees *callees, const Callee *callee, Shape *shape)
{
    FOR_EACH (number, shape->order) {
        const GimpleBlock *block = &shape->body->blocks.items[*number];
        shape->blocks[*number].leads_to_call = may_reach_gpu(callees, callee, block);
        shape->blocks[*number].is_doomed = !shape->blocks[*number].leads_to_call && block->ending != GIMPLE_RETURNS;
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = shape->order.count; i-- > 0;) {
            BlockShape *block = &shape->blocks[shape->order.items[i]], before = *block;
            FOR_EACH (next, block->successors) {
                block->leads_to_call |= shape->blocks[*next].leads_to_call;
                block->is_doomed &= shape->blocks[*next].is_doomed;
            }
            has_changed |= block->leads_to_call != before.leads_to_call || block->is_doomed != before.is_doomed;
        }
    }
}

static void study_handler(Callees *callees, const Callee *callee, Shape *shape, uint32_t block)
{
    FOR_EACH (statement, shape->body->blocks.items[block].statements) {
        Callee *called = called_by(callees, callee, statement);
        if (called && callee_reach(callees, called) & REACHES_LAUNCH)
            LIST_PUSH(callees->arena, shape->handler_callees, called);
    }
    FOR_EACH (next, shape->blocks[block].successors) {
        const BlockShape *joined = &shape->blocks[*next];
        shape->resumes |= joined->position != NO_INDEX && !joined->is_doomed;
        shape->resumes_before_call |= joined->leads_to_call;
    }
}

// `loops` has the loop that defines each variable.
static void note_use(Shape *shape, const uint32_t *loops, uint32_t block, const GimpleOperand *operand)
{
    for (uint32_t i = 0; i <= operand->steps.count; i++) {
        const GimpleOperand *used = i ? operand->steps.items[i - 1].index : operand;
        if (used && used->kind == GIMPLE_VARIABLE && !shape_is_in_loop(shape, block, loops[used->variable]))
            shape->is_in_cell[used->variable] = true;
    }
}

static void note_uses(Shape *shape, const uint32_t *loops, uint32_t number)
{
    const GimpleBlock *block = &shape->body->blocks.items[number];
    FOR_EACH (phi, block->phis) {
        shape->is_in_cell[phi->variable] = true;
        FOR_EACH (incoming, phi->incoming) note_use(shape, loops, number, &incoming->value);
    }
    FOR_EACH (statement, block->statements) {
        note_use(shape, loops, number, &statement->result);
        FOR_EACH (operand, statement->operands) note_use(shape, loops, number, operand);
    }
    FOR_EACH (operand, block->last.operands) note_use(shape, loops, number, operand);
}

static void place_variables(Arena *arena, Shape *shape)
{
    const GimpleBody *body = shape->body;
    uint32_t *loops = ARENA_NEW(arena, uint32_t, body->variables.count);
    shape->is_in_cell = ARENA_NEW(arena, bool, body->variables.count);
    for (uint32_t v = 0; v < body->variables.count; v++)
        loops[v] = NO_INDEX, shape->is_in_cell[v] = !body->variables.items[v].is_register;
    FOR_EACH (block, shape->order)
        FOR_EACH (statement, body->blocks.items[*block].statements)
            if (statement->result.kind == GIMPLE_VARIABLE && !statement->result.steps.count)
                loops[statement->result.variable] = shape->blocks[*block].loop;
    FOR_EACH (block, shape->order) note_uses(shape, loops, *block);
}

const Shape *shape_of(Callees *callees, Callee *callee)
{
    if (callee->has_shape || !callee->function) return callee->shape;
    callee->has_shape = true;
    Arena *arena = callees->arena;
    const GimpleBody *body = gimple_body(callee->unit.unit, callee->index);
    if (!body || !body->blocks.count) return NULL;
    Shape *shape = ARENA_NEW(arena, Shape, 1);
    *shape = (Shape){body, .blocks = ARENA_NEW(arena, BlockShape, body->blocks.count)};
    for (uint32_t b = 0; b < body->blocks.count; b++)
        shape->blocks[b] = (BlockShape){successors_of(arena, &body->blocks.items[b]), .position = NO_INDEX,
                                        .loop = NO_INDEX, .outer_loop = NO_INDEX};
    order_blocks(arena, shape);
    FOR_EACH (block, shape->order)
        if (!find_loop(arena, shape, *block)) return NULL;
    find_doomed(callees, callee, shape);
    for (uint32_t b = 0; b < body->blocks.count; b++)
        if (shape->blocks[b].position == NO_INDEX) study_handler(callees, callee, shape, b);
    place_variables(arena, shape);
    return callee->shape = shape;
}
