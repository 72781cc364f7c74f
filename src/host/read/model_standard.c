// The C and C++ libraries, and gcc's built-in functions.
#include "host/read/models.h"

enum { MOST_COPIED_ELEMENTS = 64 };

static Term first_argument(HostReader *reader, const Call *call)
{
    (void)reader;
    return call->arguments[0];
}

static Term constant(HostReader *reader, const Call *call)
{
    return number(reader, call->callee->model->detail);
}

static Term operate(HostReader *reader, const Call *call)
{
    const GimpleType *given = call_argument_type(reader, call, 0);
    TermOp op = (TermOp)call->callee->model->detail;
    if (!type_is_scalar(call->result_type) || (given && given->kind != call->result_type->kind))
        return call_body(reader, call);
    TermType type = term_type_of(call->result_type);
    return term_apply(reader->terms, op, type, call->arguments[0], op < TERM_CEILING ? call->arguments[1] : NO_TERM,
                      reader->place);
}

static Term round_to_nearest(HostReader *reader, const Call *call)
{
    TermType real = {64, true, true};
    if (!type_is_scalar(call->result_type)) return NO_TERM;
    Terms *terms = reader->terms;
    Term value = call->arguments[0], half = term_real(terms, 0.5);
    Term raised = term_apply(terms, TERM_ADD, real, value, half, reader->place);
    Term lowered = term_apply(terms, TERM_SUBTRACT, real, value, half, reader->place);
    Term whole = term_select(terms, compute(reader, TERM_LESS, value, term_real(terms, 0)),
                             term_apply(terms, TERM_CEILING, real, lowered, NO_TERM, reader->place),
                             term_apply(terms, TERM_FLOOR, real, raised, NO_TERM, reader->place));
    return term_apply(reader->terms, TERM_CAST, term_type_of(call->result_type), whole, NO_TERM, reader->place);
}

static Term count_leading_zeros(HostReader *reader, const Call *call)
{
    TermType type = {.bits = (uint8_t)call->callee->model->detail};
    Term count = term_apply(reader->terms, TERM_LEADING_ZEROS, type, call->arguments[0], NO_TERM, reader->place);
    return term_apply(reader->terms, TERM_CAST, (TermType){.bits = 32, .is_signed = true}, count, NO_TERM,
                      reader->place);
}

// Dispatch on a vector's width asks for the greatest common divisor with a power of two.
static Term common_divisor(HostReader *reader, const Call *call)
{
    bool is_first_known = reader_term(reader, call->arguments[0])->is_constant;
    const TermNode known = *reader_term(reader, call->arguments[!is_first_known]);
    if (!known.is_constant || known.value < 1 || known.value & (known.value - 1)) return call_body(reader, call);
    Term divisor = TERM_TRUE, other = call->arguments[is_first_known];
    for (Wide power = 2; power <= known.value; power *= 2) {
        Term divides =
            compute(reader, TERM_EQUAL, compute(reader, TERM_REMAINDER, other, number(reader, power)), TERM_FALSE);
        divisor = term_select(reader->terms, divides, number(reader, power), divisor);
    }
    return divisor;
}

// Whether `a` lies past the value at which the operation reaches `limit`. Nothing in the test can wrap.
static Term passes_limit(HostReader *reader, TermOp op, TermType type, const Term *operands, Wide limit)
{
    Terms *terms = reader->terms;
    Term a = operands[0], b = operands[1], room;
    if (op == TERM_ADD) {
        b = term_apply(terms, limit > 0 ? TERM_MAX : TERM_MIN, type, b, TERM_FALSE, (SourcePlace){0});
        room = term_apply(terms, TERM_SUBTRACT, type, number(reader, limit), b, (SourcePlace){0});
        return limit > 0 ? compute(reader, TERM_LESS, room, a) : compute(reader, TERM_LESS, a, room);
    }
    Term passes = TERM_FALSE;
    for (int sign = 1; sign >= -type.is_signed; sign -= 2) {
        // The least number has no negative, and no product with -1 is below it.
        Term nearest = number(reader, sign < 0 && limit < 0 ? -2 : sign);
        Term factor = term_apply(terms, sign > 0 ? TERM_MAX : TERM_MIN, type, b, nearest, (SourcePlace){0});
        room = term_apply(terms, TERM_DIVIDE, type, number(reader, limit), factor, (SourcePlace){0});
        Term is_past =
            (limit > 0) == (sign > 0) ? compute(reader, TERM_LESS, room, a) : compute(reader, TERM_LESS, a, room);
        passes = term_either(terms, passes, term_both(terms, compute(reader, TERM_EQUAL, factor, b), is_past));
    }
    return passes;
}

// The result of `__builtin_mul_overflow` is a pair of the wrapped number and whether it wrapped.
static Term test_overflow(HostReader *reader, const Call *call)
{
    const GimpleType *part = call->result_type ? call->result_type->target : NULL;
    if (!part || part->kind != GIMPLE_INTEGER || part->bits > 64) return input_unknown(reader, call->result_type);
    TermOp op = (TermOp)call->callee->model->detail;
    TermType type = term_type_of(part);
    Range range = term_type_range(type);
    const Term *operands = call->arguments;
    Term has_wrapped = passes_limit(reader, op, type, operands, range.high);
    if (type.is_signed)
        has_wrapped = term_either(reader->terms, has_wrapped, passes_limit(reader, op, type, operands, range.low));
    for (int i = 0; i < 2; i++)
        if (!range_contains(range, term_evident_range(reader->terms, operands[i])))
            has_wrapped = input_unknown(reader, &BOOL_GIMPLE_TYPE);
    HostCell pair = cell_new(reader, ORIGIN_LOCAL, "");
    Term result = term_apply(reader->terms, op, type, operands[0], operands[1], reader->place);
    cell_write(reader, cell_field(reader, pair, "real"), result, TERM_TRUE);
    cell_write(reader, cell_field(reader, pair, "imaginary"), has_wrapped, TERM_TRUE);
    return cell_snapshot(reader, pair);
}

static Term allocate(HostReader *reader, const Call *call)
{
    if (call->callee->function) return call_body(reader, call); // a placement `new`
    return pointer_into(reader, cell_new(reader, (CellOrigin)call->callee->model->detail, "new"));
}

static uint64_t pointed_bytes(const HostReader *reader, const Call *call)
{
    for (uint32_t i = 0; i < 2; i++) {
        const GimpleType *type = call_argument_type(reader, call, i);
        if (type && type->kind == GIMPLE_POINTER && type->target->bytes) return type->target->bytes;
        const GimpleOperand *operand = &call->statement->operands.items[i + 1];
        if (!operand->is_address || operand->kind != GIMPLE_VARIABLE || operand->steps.count) continue;
        type = reader->frame->body->variables.items[operand->variable].type;
        return type->kind == GIMPLE_AGGREGATE && type->target ? type->target->bytes : type->bytes;
    }
    return 0;
}

static void forget_destination(HostReader *reader, Term pointer, CellOrigin origin)
{
    Pointees choices = pointer_choices(reader, pointer);
    FOR_EACH (choice, choices) {
        const CellNode *node = cell_node(reader, choice->cell);
        cell_forget(reader, node->index == NO_TERM ? choice->cell : node->parent, origin, "", choice->condition);
    }
}

static Term copy_bytes(HostReader *reader, const Call *call)
{
    const TermNode length = *reader_term(reader, argument_number(reader, call, 2));
    uint64_t bytes = pointed_bytes(reader, call);
    if (!length.is_constant || !bytes || length.value % bytes || length.value / bytes > MOST_COPIED_ELEMENTS) {
        value_escapes(reader, call->arguments[1]);
        forget_destination(reader, call->arguments[0], ORIGIN_UNKNOWN);
        return call->arguments[0];
    }
    for (Wide done = 0; done < length.value; done += bytes) {
        CellTargets from =
            pointer_targets(reader, pointer_add(reader, call->arguments[1], number(reader, done)), bytes);
        CellTargets to = pointer_targets(reader, pointer_add(reader, call->arguments[0], number(reader, done)), bytes);
        targets_write(reader, to, targets_read(reader, from, NULL));
    }
    return call->arguments[0];
}

static Term set_bytes(HostReader *reader, const Call *call)
{
    const TermNode *length = reader_term(reader, argument_number(reader, call, 2));
    const GimpleOperand *operand = &call->statement->operands.items[1];
    bool is_variable = operand->is_address && operand->kind == GIMPLE_VARIABLE && !operand->steps.count;
    uint64_t whole = is_variable ? reader->frame->body->variables.items[operand->variable].type->bytes : 0;
    bool clears_all = call->arguments[1] == TERM_FALSE && whole && length->is_constant && length->value == whole;
    forget_destination(reader, call->arguments[0], clears_all ? ORIGIN_ZEROS : ORIGIN_UNKNOWN);
    return call->arguments[0];
}

// The guard of a function's static variable. It is taken to be unset, so that the variable's initial value is seen.
static Term load_atomically(HostReader *reader, const Call *call)
{
    const GimpleOperand *address = &call->statement->operands.items[1];
    bool is_guard = address->kind == GIMPLE_SYMBOL && string_after(address->symbol, "_ZGV");
    return is_guard ? TERM_FALSE : call_purely(reader, call);
}

// A variable of the environment is mostly unset.
static Term get_variable(HostReader *reader, const Call *call)
{
    const char *name = arena_format(&reader->run, "!%s()@%u", call->callee->name, reader->place.line);
    Term is_unset = input_named(reader, (HostInput){name, HOST_SETTING, .usual = true}, TRUTH_TYPE);
    HostCell text = cell_new(reader, ORIGIN_RESULT, name + 1);
    cell_node(reader, text)->is_null = is_unset;
    return pointer_into(reader, text);
}

// The end of a caller's std::vector is a number of elements past its start.
Term standard_cell(HostReader *reader, HostCell cell, const GimpleType *type)
{
    const CellNode node = *cell_node(reader, cell);
    if (!node.field || !string_equals(node.field, "_M_finish") || type->kind != GIMPLE_POINTER || !type->target->bytes)
        return NO_TERM;
    HostCell start = cell_field(reader, node.parent, "_M_start");
    Term first = cell_node(reader, start)->initial;
    if (first == NO_TERM) first = input_of_cell(reader, start, type);
    cell_node(reader, start)->initial = first;
    HostInput length = {arena_format(&reader->run, "%s.size()", cell_name(reader, cell)),
                        cell_root(reader, cell)->origin == ORIGIN_CALLER ? HOST_ARGUMENT : HOST_RESULT,
                        .range = {0, INT64_MAX / (Wide)type->target->bytes}};
    Term count = input_add(reader, length, INT64_TYPE);
    return pointer_add(reader, first, compute(reader, TERM_MULTIPLY, count, number(reader, type->target->bytes)));
}

const FunctionModel STANDARD_MODELS[] = {
    {"expect", first_argument, .arguments = 1},
    {"launder", first_argument, .arguments = 1},
    {".LAUNDER", first_argument, .arguments = 1},
    {"is_constant_evaluated", constant, .detail = 0},
    {"constant_p", constant, .detail = 0},
    {"__cxa_guard_acquire", constant, .detail = 1},
    {"__cxa_guard_*", constant, .detail = 0},
    {"__atomic_load_1", load_atomically, .arguments = 1},
    {"ceil", operate, 1, .detail = TERM_CEILING},
    {"ceil[fl]", operate, 1, .detail = TERM_CEILING},
    {"floor", operate, 1, .detail = TERM_FLOOR},
    {"floor[fl]", operate, 1, .detail = TERM_FLOOR},
    {"sqrt", operate, 1, .detail = TERM_ROOT},
    {"sqrt[fl]", operate, 1, .detail = TERM_ROOT},
    {"log2", operate, 1, .detail = TERM_LOG2},
    {"log2[fl]", operate, 1, .detail = TERM_LOG2},
    {"fmin", operate, 2, .detail = TERM_MIN},
    {"fminf", operate, 2, .detail = TERM_MIN},
    {"fmax", operate, 2, .detail = TERM_MAX},
    {"fmaxf", operate, 2, .detail = TERM_MAX},
    {"round", round_to_nearest, .arguments = 1},
    {"round[fl]", round_to_nearest, .arguments = 1},
    {"lround*", round_to_nearest, .arguments = 1},
    {"llround*", round_to_nearest, .arguments = 1},
    {"clz", count_leading_zeros, 1, .detail = 32},
    {"clzl*", count_leading_zeros, 1, .detail = 64},
    {"std::gcd", common_divisor, .arguments = 2},
    {".ADD_OVERFLOW", test_overflow, 2, .detail = TERM_ADD},
    {".MUL_OVERFLOW", test_overflow, 2, .detail = TERM_MULTIPLY},
    {"operator new*", allocate, .detail = ORIGIN_LOCAL},
    {"malloc", allocate, .detail = ORIGIN_LOCAL},
    {"alloca", allocate, .detail = ORIGIN_LOCAL},
    {"calloc", allocate, .detail = ORIGIN_ZEROS},
    {"memcpy", copy_bytes, .arguments = 3},
    {"memmove", copy_bytes, .arguments = 3},
    {"memset", set_bytes, .arguments = 3},
    {"getenv", .run = get_variable},
    {"std::*mutex::*", .run = call_purely},
    {"free", .run = call_purely},
    {"operator delete*", .run = call_purely},
    {"printf", .run = call_purely},
    {"fprintf", .run = call_purely},
    // Following these would take many steps, and lose track of their memory all the same.
    {"std::basic_*", .run = call_opaquely},
    {"std::__cxx11::*", .run = call_opaquely},
    {"std::ostream::*", .run = call_opaquely},
    {"std::_Rb_tree*", .run = call_opaquely},
    {"std::_Hashtable*", .run = call_opaquely},
    {"std::*map::*", .run = call_opaquely},
    {"std::*set::*", .run = call_opaquely},
    {"std::deque::*", .run = call_opaquely},
    {"std::call_once", .run = call_opaquely},
    {"std::thread::*", .run = call_opaquely},
    {"std::_Sp_counted_*", .run = call_purely},
    {0},
};
