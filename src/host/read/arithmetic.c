// From GIMPLE's operations to terms.
#include "host/read/reader.h"

// What an operation takes its operands for.
typedef enum { OF_INTEGERS, OF_FLOATS, OF_POINTERS, OF_OTHERS } Operands;

static Operands kind_of(const HostReader *reader, const GimpleOperand *operand)
{
    const GimpleType *type = operand_type(reader, operand);
    if (!type)
        return operand->kind == GIMPLE_NUMBER ? OF_INTEGERS : operand->kind == GIMPLE_REAL ? OF_FLOATS : OF_OTHERS;
    if (type->kind == GIMPLE_INTEGER && type->bits <= 64) return OF_INTEGERS;
    return type->kind == GIMPLE_FLOAT ? OF_FLOATS : type->kind == GIMPLE_POINTER ? OF_POINTERS : OF_OTHERS;
}

static Operands common_kind(const HostReader *reader, const GimpleStatement *statement)
{
    Operands kind = OF_INTEGERS;
    FOR_EACH (operand, statement->operands)
        if (kind_of(reader, operand) > kind) kind = kind_of(reader, operand);
    return kind;
}

static uint64_t element_bytes(const HostReader *reader, const GimpleStatement *statement)
{
    FOR_EACH (operand, statement->operands) {
        const GimpleType *type = operand_type(reader, operand);
        if (type && type->kind == GIMPLE_POINTER && type->target->bytes) return type->target->bytes;
    }
    return 0;
}

Term arithmetic_test(HostReader *reader, const GimpleStatement *statement)
{
    GimpleCode code = statement->code;
    Operands kind = common_kind(reader, statement);
    if (code < GIMPLE_EQUAL || code > GIMPLE_GREATER_OR_EQUAL || kind == OF_OTHERS)
        return input_unknown(reader, &BOOL_GIMPLE_TYPE);
    bool is_swapped = code == GIMPLE_GREATER || code == GIMPLE_LESS_OR_EQUAL;
    Term a = operand_value(reader, &statement->operands.items[is_swapped]);
    Term b = operand_value(reader, &statement->operands.items[!is_swapped]);
    TermOp op = code == GIMPLE_EQUAL || code == GIMPLE_UNEQUAL ? TERM_EQUAL : TERM_LESS;
    Term truth = kind == OF_POINTERS ? pointer_relate(reader, op, a, b, element_bytes(reader, statement))
                                     : term_apply(reader->terms, op, TRUTH_TYPE, a, b, reader->place);
    bool is_denied = code == GIMPLE_UNEQUAL || code == GIMPLE_LESS_OR_EQUAL || code == GIMPLE_GREATER_OR_EQUAL;
    return is_denied ? term_not(reader->terms, truth) : truth;
}

// gcc writes `n - 1` on an unsigned `n` as `n + 4294967295`, and `n * -4` likewise, which would look like wraps.
static Term signed_constant(HostReader *reader, TermType type, Term term)
{
    const TermNode *node = reader_term(reader, term);
    if (type.is_signed || type.bits == 1 || node->op != TERM_CONSTANT || node->value <= wide_power(type.bits - 1U))
        return term;
    return number(reader, node->value - wide_power(type.bits));
}

static Term on_numbers(HostReader *reader, GimpleCode code, TermType type, Term a, Term b)
{
    static const TermOp OPS[] = {[GIMPLE_CAST] = TERM_CAST,
                                 [GIMPLE_ADD] = TERM_ADD,
                                 [GIMPLE_SUBTRACT] = TERM_SUBTRACT,
                                 [GIMPLE_MULTIPLY] = TERM_MULTIPLY,
                                 [GIMPLE_DIVIDE] = TERM_DIVIDE,
                                 [GIMPLE_REMAINDER] = TERM_REMAINDER,
                                 [GIMPLE_SHIFT_LEFT] = TERM_SHIFT_LEFT,
                                 [GIMPLE_SHIFT_RIGHT] = TERM_SHIFT_RIGHT,
                                 [GIMPLE_AND] = TERM_AND,
                                 [GIMPLE_OR] = TERM_OR,
                                 [GIMPLE_XOR] = TERM_XOR,
                                 [GIMPLE_MIN] = TERM_MIN,
                                 [GIMPLE_MAX] = TERM_MAX};
    Terms *terms = reader->terms;
    Term zero = type.is_float ? term_real(terms, 0) : TERM_FALSE;
    switch (code) {
    case GIMPLE_NEGATE: return term_apply(terms, TERM_SUBTRACT, type, zero, a, reader->place);
    case GIMPLE_COMPLEMENT:
        return term_apply(terms, TERM_XOR, type, a, number(reader, type.is_signed ? -1 : term_type_range(type).high),
                          reader->place);
    case GIMPLE_ABS:
        return term_select(terms, term_apply(terms, TERM_LESS, TRUTH_TYPE, a, zero, reader->place),
                           term_apply(terms, TERM_SUBTRACT, type, zero, a, reader->place), a);
    case GIMPLE_ADD:
        b = signed_constant(reader, type, b);
        if (reader_term(reader, b)->op != TERM_CONSTANT || type.is_float || reader_term(reader, b)->value >= 0) break;
        return term_apply(terms, TERM_SUBTRACT, type, a, number(reader, -reader_term(reader, b)->value), reader->place);
    case GIMPLE_MULTIPLY: b = signed_constant(reader, type, b); break;
    default: break;
    }
    return term_apply(terms, OPS[code], type, a, b, reader->place);
}

static Term on_pointers(HostReader *reader, const GimpleStatement *statement, const GimpleType *type, Term a, Term b)
{
    bool gives_pointer = type->kind == GIMPLE_POINTER;
    switch (statement->code) {
    case GIMPLE_CAST:
        if (gives_pointer)
            return kind_of(reader, statement->operands.items) == OF_POINTERS || a == TERM_FALSE ? a : NO_TERM;
        return on_numbers(reader, GIMPLE_CAST, term_type_of(type), pointer_as_integer(reader, a), NO_TERM);
    case GIMPLE_ADD: return gives_pointer ? pointer_add(reader, a, b) : NO_TERM;
    case GIMPLE_SUBTRACT:
        return gives_pointer ? NO_TERM : pointer_relate(reader, TERM_SUBTRACT, a, b, element_bytes(reader, statement));
    default: return NO_TERM;
    }
}

// Returns NO_TERM if the result is not known.
Term arithmetic_result(HostReader *reader, const GimpleStatement *statement, const GimpleType *type)
{
    GimpleCode code = statement->code;
    if (code >= GIMPLE_EQUAL && code <= GIMPLE_GREATER_OR_EQUAL) return arithmetic_test(reader, statement);
    Term of[3] = {NO_TERM, NO_TERM, NO_TERM};
    for (uint32_t i = 0; i < statement->operands.count && i < COUNT_OF(of); i++)
        of[i] = operand_value(reader, &statement->operands.items[i]);
    if (code == GIMPLE_REAL_PART || code == GIMPLE_IMAGINARY_PART) {
        const char *part = code == GIMPLE_REAL_PART ? "real" : "imaginary";
        return cell_read(reader, cell_field(reader, cell_holding(reader, of[0]), part), type);
    }
    Operands kind = common_kind(reader, statement);
    if (kind == OF_OTHERS || type->bits > 64) return NO_TERM;
    if (code == GIMPLE_CHOOSE) return term_select(reader->terms, of[0], of[1], of[2]);
    if (kind == OF_POINTERS || type->kind == GIMPLE_POINTER) return on_pointers(reader, statement, type, of[0], of[1]);
    return on_numbers(reader, code, term_type_of(type), of[0], of[1]);
}
