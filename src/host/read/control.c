// Runs a function's blocks in order. Each block runs once, on the merger of the paths that have arrived at it.
#include "host/read/reader.h"
#include "host/read/shape.h"

static const BlockShape *block_shape(const HostReader *reader, uint32_t block)
{
    return &reader->frame->callee->shape->blocks[block];
}

static void take_edge(HostReader *reader, uint32_t from, uint32_t to, HostPath path)
{
    if (path == NO_PATH || block_shape(reader, to)->is_doomed) return;
    const GimpleBlock *block = &reader->frame->body->blocks.items[to];
    Term *values = ARENA_NEW(&reader->run, Term, block->phis.count);
    reader->path = path;
    // One phi may take the old value of another.
    for (uint32_t i = 0; i < block->phis.count; i++) {
        values[i] = NO_TERM;
        FOR_EACH (incoming, block->phis.items[i].incoming)
            if (incoming->from == from) values[i] = operand_value(reader, &incoming->value);
    }
    for (uint32_t i = 0; i < block->phis.count; i++)
        if (values[i] != NO_TERM) variable_assign(reader, block->phis.items[i].variable, values[i]);
    LIST_PUSH(&reader->run, reader->frame->arrivals[to], path);
}

// A check of a status, or of what is not known, says nothing about sizes, and a launcher makes many.
static bool is_incidental(const HostReader *reader, Term truth)
{
    const TermNode *node = reader_term(reader, truth);
    if (node->op == TERM_NOT) node = reader_term(reader, node->operands[0]);
    for (uint32_t i = 0; i < (node->op == TERM_EQUAL || node->op == TERM_LESS ? 2U : 1U); i++) {
        const TermNode *side = node->operand_count ? reader_term(reader, node->operands[i]) : node;
        while (side->op == TERM_CAST) side = reader_term(reader, side->operands[0]);
        const HostInput *input = side->op == TERM_INPUT ? &reader->terms->inputs.items[side->index] : NULL;
        if (input && (input->kind == HOST_UNKNOWN || string_after(input->name, STATUS_NAME))) return true;
    }
    return false;
}

static void branch(HostReader *reader, uint32_t number, const GimpleBlock *block)
{
    HostPath path = reader->path;
    Term truth = arithmetic_test(reader, &block->last);
    bool is_check = block_shape(reader, block->next)->is_doomed || block_shape(reader, block->otherwise)->is_doomed;
    bool is_dropped = is_check && is_incidental(reader, truth);
    Term denial = term_not(reader->terms, truth);
    take_edge(reader, number, block->next, is_dropped ? path : path_assume(&reader->paths, path, truth));
    take_edge(reader, number, block->otherwise, is_dropped ? path : path_assume(&reader->paths, path, denial));
}

static Term case_test(HostReader *reader, Term value, const GimpleCase *arm)
{
    if (arm->low == arm->high) return compute(reader, TERM_EQUAL, value, number(reader, arm->low));
    Term below = compute(reader, TERM_LESS, value, number(reader, arm->low));
    Term above = compute(reader, TERM_LESS, number(reader, arm->high), value);
    return term_both(reader->terms, term_not(reader->terms, below), term_not(reader->terms, above));
}

static void branch_on_cases(HostReader *reader, uint32_t from, const GimpleBlock *block)
{
    const GimpleOperand *operand = block->last.operands.items;
    Term value = value_resolve(reader, operand_value(reader, operand), &INT64_GIMPLE_TYPE);
    HostPath rest = reader->path;
    FOR_EACH (arm, block->cases) {
        Term test = case_test(reader, value, arm);
        take_edge(reader, from, arm->block, path_assume(&reader->paths, rest, test));
        rest = path_assume(&reader->paths, rest, term_not(reader->terms, test));
    }
    take_edge(reader, from, block->otherwise, rest);
}

static void leave_function(HostReader *reader, const GimpleBlock *block)
{
    Frame *frame = reader->frame;
    const GimpleOperand *operand = block->last.operands.items;
    // A result that is built in the caller's memory is there already.
    bool is_in_place = operand && operand->kind == GIMPLE_VARIABLE && frame->builds_result;
    if (operand && !is_in_place) cell_write(reader, frame->result, operand_value(reader, operand), TERM_TRUE);
    LIST_PUSH(&reader->run, frame->returns, reader->path);
}

static void statement_run(HostReader *reader, const GimpleStatement *statement)
{
    reader->steps++;
    statement_locate(reader, statement);
    const GimpleType *type = operand_type(reader, &statement->result);
    Term value = NO_TERM;
    if (statement->code == GIMPLE_CALL) {
        value = reader->run_call(reader, statement);
    } else if (statement->code == GIMPLE_COPY) {
        if (!type) type = operand_type(reader, statement->operands.items);
        value = operand_as(reader, statement->operands.items, type);
    } else if (statement->code != GIMPLE_UNKNOWN && type_is_scalar(type)) {
        value = arithmetic_result(reader, statement, type);
    }
    if (reader->path == NO_PATH || statement->result.kind == GIMPLE_NOTHING) return;
    operand_assign(reader, &statement->result, value == NO_TERM ? input_unknown(reader, type) : value, type);
}

// NOLINTNEXTLINE(misc-no-recursion): calls are followed only to a limited depth
static void run_block(HostReader *reader, uint32_t number)
{
    const GimpleBlock *block = &reader->frame->body->blocks.items[number];
    reader->path = paths_merge(&reader->paths, &reader->frame->arrivals[number]);
    reader->steps++;
    FOR_EACH (statement, block->statements)
        if (reader->path != NO_PATH && !reader_is_exhausted(reader)) statement_run(reader, statement);
    if (reader->path == NO_PATH || reader_is_exhausted(reader)) return;
    statement_locate(reader, &block->last);
    switch (block->ending) {
    case GIMPLE_JUMPS: take_edge(reader, number, block->next, reader->path); break;
    case GIMPLE_BRANCHES: branch(reader, number, block); break;
    case GIMPLE_SWITCHES: branch_on_cases(reader, number, block); break;
    case GIMPLE_RETURNS: leave_function(reader, block); break;
    case GIMPLE_STOPS: break;
    }
}

// Runs a loop's blocks once, or those outside all loops for NO_INDEX.
// NOLINTNEXTLINE(misc-no-recursion): likewise
static void region_run(HostReader *reader, uint32_t header)
{
    const Shape *shape = reader->frame->callee->shape;
    uint32_t first = header == NO_INDEX ? 0 : shape->blocks[header].position;
    for (uint32_t i = first; i < shape->order.count && !reader_is_exhausted(reader); i++) {
        uint32_t number = shape->order.items[i];
        const BlockShape *block = &shape->blocks[number];
        if (!reader->frame->arrivals[number].count) continue;
        if (block->loop == header)
            run_block(reader, number);
        else if (block->loop == number && block->outer_loop == header)
            loop_run(reader, number, region_run);
    }
}

static void bind_parameters(HostReader *reader, const Call *call)
{
    Frame *frame = reader->frame;
    const GimpleBody *body = frame->body;
    for (uint32_t v = 0; v < body->variables.count; v++) frame->values[v] = NO_TERM, frame->cells[v] = NO_CELL;
    for (uint32_t i = 0; i < body->parameter_count && i < call->argument_count; i++)
        variable_assign(reader, i, call->arguments[i]);
    frame->builds_result = body->result != NO_INDEX && body->variables.items[body->result].type->is_reference &&
                           !type_is_scalar(call->result_type);
    if (frame->builds_result) variable_assign(reader, body->result, pointer_to(reader, frame->result));
}

static void note_handlers(HostReader *reader, Callee *callee)
{
    const Shape *shape = callee->shape;
    FOR_EACH_POINTER (called, shape->handler_callees)
        callee_escapes(reader, called, "it is launched in a handler of exceptions");
    reader->has_lost_handler |= shape->resumes_before_call;
}

// NOLINTNEXTLINE(misc-no-recursion): likewise
Term function_run(HostReader *reader, const Call *call)
{
    Callee *callee = call->callee;
    const GimpleBody *body = callee->shape->body;
    Frame frame = {reader->frame,
                   callee,
                   body,
                   ARENA_NEW(&reader->run, Term, body->variables.count),
                   ARENA_NEW(&reader->run, HostCell, body->variables.count),
                   ARENA_NEW(&reader->run, IndexList, body->blocks.count),
                   .result = cell_new(reader, ORIGIN_LOCAL, ""),
                   .depth = reader->frame ? reader->frame->depth + 1 : 0};
    frame.birth = reader->births;
    SourcePlace place = reader->place;
    reader->frame = &frame;
    callee->was_entered = true;
    note_handlers(reader, callee);
    bind_parameters(reader, call);
    if (!block_shape(reader, 0)->is_doomed) LIST_PUSH(&reader->run, frame.arrivals[0], reader->path);
    region_run(reader, NO_INDEX);
    reader->has_lost_handler |= callee->shape->resumes && callee_is_users(&reader->callees, callee);
    reader->frame = frame.caller;
    reader->place = place;
    reader->path = paths_merge(&reader->paths, &frame.returns);
    return call->result_type ? cell_read(reader, frame.result, call->result_type) : NO_TERM;
}
