// The types of numbers and pointers, and the arithmetic that the reader itself does on them.
#include "host/read/reader.h"

const GimpleType BOOL_GIMPLE_TYPE = {GIMPLE_INTEGER, 1, .name = "bool", .bytes = 1};
const GimpleType INT64_GIMPLE_TYPE = {GIMPLE_INTEGER, 64, .is_signed = true, .name = "int64_t", .bytes = 8};
const GimpleType UINT32_GIMPLE_TYPE = {GIMPLE_INTEGER, 32, .name = "uint32_t", .bytes = 4};
const GimpleType UINT64_GIMPLE_TYPE = {GIMPLE_INTEGER, 64, .name = "uint64_t", .bytes = 8};
const GimpleType POINTER_GIMPLE_TYPE = {GIMPLE_POINTER, .name = "", .bytes = 8,
                                        .target = &(const GimpleType){.name = ""}};

// Wider integers are taken as 64-bit ones that cannot be followed.
TermType term_type_of(const GimpleType *type)
{
    if (type->kind == GIMPLE_POINTER) return (TermType){.bits = 64};
    bool is_float = type->kind == GIMPLE_FLOAT;
    return (TermType){type->bits < 64 ? type->bits : 64, type->is_signed || is_float, is_float};
}

bool type_is_scalar(const GimpleType *type)
{
    return type && type->kind != GIMPLE_OTHER && type->kind != GIMPLE_AGGREGATE;
}

Term compute(HostReader *reader, TermOp op, Term a, Term b)
{
    bool compares = op == TERM_EQUAL || op == TERM_LESS;
    return term_apply(reader->terms, op, compares ? TRUTH_TYPE : INT64_TYPE, a, b, (SourcePlace){0});
}
