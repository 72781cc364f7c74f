// gcc's dump of host code, then a NUL, then its object file.
#include "front/host/gimple.h"
#include "fuzzer.h"

static void check_operand(const GimpleBody *body, const GimpleOperand *operand)
{
    require(operand->kind != GIMPLE_VARIABLE || operand->variable < body->variables.count, "a variable is listed");
    require(operand->kind != GIMPLE_SYMBOL || operand->symbol, "a symbol has a name");
    FOR_EACH (step, operand->steps)
        if (step->kind == GIMPLE_INDEX) check_operand(body, step->index);
}

static void check_statement(const GimpleBody *body, const GimpleStatement *statement)
{
    GimpleCode code = statement->code;
    uint32_t least = code == GIMPLE_UNKNOWN                       ? 0
                     : code == GIMPLE_CHOOSE                      ? 3
                     : code >= GIMPLE_ADD && code < GIMPLE_CHOOSE ? 2
                                                                  : 1;
    require(statement->operands.count >= least, "an operation has its operands");
    check_operand(body, &statement->result);
    FOR_EACH (operand, statement->operands) check_operand(body, operand);
}

static void check_block(const GimpleBody *body, const GimpleBlock *block)
{
    uint32_t count = body->blocks.count;
    bool chooses = block->ending == GIMPLE_BRANCHES || block->ending == GIMPLE_SWITCHES;
    FOR_EACH (phi, block->phis) {
        require(phi->variable < body->variables.count, "a phi sets a variable");
        FOR_EACH (incoming, phi->incoming) {
            require(incoming->from < count, "a phi's value comes from a block");
            check_operand(body, &incoming->value);
        }
    }
    FOR_EACH (statement, block->statements) check_statement(body, statement);
    if (chooses || block->last.operands.count) check_statement(body, &block->last);
    require(block->ending != GIMPLE_SWITCHES || block->last.operands.count == 1, "a switch has one operand");
    require(block->ending > GIMPLE_BRANCHES || block->next < count, "a jump leads to a block");
    require(!chooses || block->otherwise < count, "so does the other way");
    FOR_EACH (one, block->cases) require(one->block < count, "so does a case");
}

static void check_body(const GimpleBody *body)
{
    require(body->blocks.count && body->parameter_count <= body->variables.count, "there are an entry and parameters");
    FOR_EACH (variable, body->variables) {
        const GimpleType *type = variable->type;
        require(type->kind != GIMPLE_INTEGER || (type->bits && type->bits <= 128), "an integer has a width");
        require(type->kind != GIMPLE_POINTER || type->target, "a pointer has a target");
    }
    FOR_EACH (block, body->blocks) check_block(body, block);
}

void fuzz(Arena *arena, Bytes input)
{
    size_t length = strlen(input.data);
    if (length == input.length) return;
    Bytes dump = {arena_copy(arena, input.data, length, 1), length};
    Bytes object = {arena_copy(arena, input.data + length + 1, input.length - length - 1, 1),
                    input.length - length - 1};
    Error error;
    GimpleUnit *unit = gimple_open(dump, object, &error);
    if (!unit) return;
    for (uint32_t i = 0; i < gimple_function_count(unit); i++) {
        const GimpleBody *body = gimple_body(unit, i);
        if (body) check_body(body);
    }
    gimple_global(unit, "TRAITS");
    gimple_global(unit, "grid");
    gimple_global(unit, "zeros");
    gimple_close(unit);
}
