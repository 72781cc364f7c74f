#include "front/host/inference.h"

#include "front/host/declared_types.h"

// Sweeps go forwards and backwards in turn, so real code needs two or three.
enum { MOST_SWEEPS = 16 };

typedef struct {
    DumpScope *scope;
    bool has_changed;
} Inference;

static DumpType *variable_type(const DumpScope *scope, uint32_t variable)
{
    return dump_type_of(scope->body->variables.items[variable].type);
}

// NULL where the text does not tell, as for a constant or a field.
static DumpType *operand_type(const DumpScope *scope, const GimpleOperand *operand)
{
    if (operand->is_address) return NULL;
    DumpType *type = operand->kind == GIMPLE_VARIABLE ? variable_type(scope, operand->variable) : NULL;
    FOR_EACH (step, operand->steps) {
        bool is_followed = type && (step->kind == GIMPLE_DEREFERENCE || step->kind == GIMPLE_INDEX);
        type = dump_type_of(step->type ? step->type : is_followed ? type->type.target : NULL);
    }
    return type;
}

// A struct is left out, because `a = b` may copy only a base class.
static void unify(Inference *inference, DumpType *a, DumpType *b)
{
    if (!a || !b || a->is_open == b->is_open || a->type.kind == GIMPLE_AGGREGATE) return;
    inference->has_changed |= a->is_open ? dump_type_close(a, &b->type) : dump_type_close(b, &a->type);
}

// Adding to a pointer and subtracting two pointers mix types.
static void unify_numbers(Inference *inference, DumpType *a, DumpType *b)
{
    if (a && b && !(a->is_open && a->may_be_pointer) && !(b->is_open && b->may_be_pointer)) unify(inference, a, b);
}

static void unify_statement(Inference *inference, const GimpleStatement *statement)
{
    DumpType *result = operand_type(inference->scope, &statement->result), *operands[3] = {0};
    for (uint32_t i = 0; i < statement->operands.count && i < COUNT_OF(operands); i++)
        operands[i] = operand_type(inference->scope, &statement->operands.items[i]);
    GimpleCode code = statement->code;
    if (code >= GIMPLE_EQUAL && code <= GIMPLE_GREATER_OR_EQUAL) {
        unify(inference, operands[0], operands[1]);
    } else if (code == GIMPLE_CHOOSE) {
        unify(inference, result, operands[1]);
        unify(inference, result, operands[2]);
    } else if (code == GIMPLE_SUBTRACT) {
        unify_numbers(inference, result, operands[0]);
        unify_numbers(inference, result, operands[1]);
    } else if (code <= GIMPLE_MAX && code != GIMPLE_CAST && code != GIMPLE_ABS) {
        unify(inference, result, operands[0]);
        if (code != GIMPLE_SHIFT_LEFT && code != GIMPLE_SHIFT_RIGHT) unify_numbers(inference, result, operands[1]);
    }
}

static void unify_block(Inference *inference, const GimpleBlock *block, bool is_backwards)
{
    DumpScope *scope = inference->scope;
    FOR_EACH (phi, block->phis)
        FOR_EACH (incoming, phi->incoming)
            unify(inference, variable_type(scope, phi->variable), operand_type(scope, &incoming->value));
    for (uint32_t i = 0, count = block->statements.count; i < count; i++)
        unify_statement(inference, &block->statements.items[is_backwards ? count - 1 - i : i]);
    if (block->ending == GIMPLE_BRANCHES) unify_statement(inference, &block->last);
    if (block->ending == GIMPLE_RETURNS && block->last.operands.count)
        unify(inference, scope->result_type->unqualified, operand_type(scope, block->last.operands.items));
}

static void unify_body(DumpScope *scope)
{
    Inference inference = {scope, true};
    for (int sweep = 0; sweep < MOST_SWEEPS && inference.has_changed; sweep++) {
        inference.has_changed = false;
        for (uint32_t i = 0, count = scope->body->blocks.count; i < count; i++)
            unify_block(&inference, &scope->body->blocks.items[sweep % 2 ? count - 1 - i : i], sweep % 2);
    }
}

static void close_by_name(DumpScope *scope)
{
    FOR_EACH_POINTER (type, scope->types.all) {
        const NamedType *named =
            dwarf_index_type(&scope->index->dwarf, type->type.name, type->type.kind == GIMPLE_AGGREGATE);
        if (!named) continue;
        dump_type_close(type, &named->shape);
        type->type.is_enum |= named->shape.is_enum && shapes_agree(&named->shape, &type->type);
        if (!type->entry.addr) type->entry = named->entry;
    }
}

// What all the declarations of that name have in common, or NULL. Pointers that differ point to the unknown.
static const GimpleType *common_type(DumpScope *scope, uint32_t last)
{
    const GimpleType *common = NULL;
    for (uint32_t i = last; i != NO_INDEX; i = scope->declarations.items[i].namesake) {
        const GimpleType *type = &scope->declarations.items[i].type->unqualified->type;
        if (type->kind == GIMPLE_AGGREGATE) continue;
        if (common && !shapes_agree(common, type)) return NULL;
        common = type;
    }
    if (!common || common->kind != GIMPLE_POINTER) return common;
    return &dump_type_pointer(&scope->types, dump_type_new(&scope->types, (GimpleType){0}), false)->type;
}

// The shape of the variable of that name that is declared last before the position. It has no kind if two there differ.
static GimpleType nearest_shape(DeclaredLocals locals, const char *name, uint64_t position)
{
    GimpleType nearest = {0};
    uint64_t latest = 0;
    FOR_EACH (local, locals) {
        Dwarf_Die type;
        if (local->position > position || local->position < latest || !string_equals(local->name, name)) continue;
        if (!entry_plain_type(&local->entry, &type)) continue;
        GimpleType shape = entry_shape(&type);
        nearest = local->position > latest || shapes_agree(&nearest, &shape) ? shape : (GimpleType){0};
        latest = local->position;
    }
    return nearest;
}

// Settles `i` in `for (int i = 0; i < 4; i++)`, where only constants meet it, beside a loop over a `size_t i`.
static void close_homonyms(DumpScope *scope, DeclaredLocals locals)
{
    FOR_EACH (homonym, scope->homonyms) {
        DumpType *type = variable_type(scope, homonym->variable);
        const GimpleType *common = type->is_open ? common_type(scope, homonym->last_declaration) : NULL;
        if (common) dump_type_close(type, common);
    }
    FOR_EACH (block, scope->body->blocks) {
        FOR_EACH (statement, block->statements) {
            if (statement->result.kind != GIMPLE_VARIABLE || statement->result.steps.count) continue;
            const GimpleVariable *variable = &scope->body->variables.items[statement->result.variable];
            if (!dump_type_of(variable->type)->is_open || !*variable->name || !variable->is_register) continue;
            GimpleType shape =
                nearest_shape(locals, variable->name, source_position(statement->place.line, statement->place.column));
            if (shape.kind == GIMPLE_POINTER) shape.target = &dump_type_new(&scope->types, (GimpleType){0})->type;
            dump_type_close(dump_type_of(variable->type), &shape);
        }
    }
}

static void finish_types(DumpScope *scope)
{
    FOR_EACH_POINTER (type, scope->types.all) {
        if (type != type->unqualified) {
            type->type = type->unqualified->type;
            type->type.is_const = true;
        } else if (type->length && __builtin_mul_overflow(type->length, type->type.target->bytes, &type->type.bytes)) {
            type->type.bytes = 0;
        }
    }
}

void dump_infer_types(DumpScope *scope, const char *symbol)
{
    DeclaredLocals locals = declared_types_apply(scope, symbol);
    unify_body(scope);
    close_by_name(scope);
    unify_body(scope);
    close_homonyms(scope, locals);
    unify_body(scope);
    finish_types(scope);
    declared_types_mark_unions(scope);
}
