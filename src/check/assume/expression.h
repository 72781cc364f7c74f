// The syntax of an assumption: a C expression over names and whole numbers, which may also have `**`, as in
// `rows * columns < 2**31 && row[] < rows`. It is parsed without a kernel; names.h resolves the names.
#ifndef CUWIDTH_CHECK_ASSUME_EXPRESSION_H
#define CUWIDTH_CHECK_ASSUME_EXPRESSION_H

#include "base/error.h"
#include "ir/code/code.h"

typedef enum { EXPRESSION_NUMBER, EXPRESSION_NAME, EXPRESSION_OPERATION, EXPRESSION_POWER } ExpressionKind;

typedef struct {
    ExpressionKind kind;
    Op op;                 // OP_SELECT has the test last
    Comparison comparison; // of OP_COMPARE
    bool is_logical;       // its operands are truths, as those of `&&` are
    int64_t number;        // or a power's exponent
    const char *name;      // "n", "view.stride[2]" or "items[].count"
    uint32_t operands[3], operand_count;
    uint32_t first;          // the nodes from this one on, up to the node itself, are its tree
    const char *start, *end; // in the text
} ExpressionNode;

typedef struct {
    LIST(ExpressionNode) nodes; // each after its operands
    IndexList conditions;       // the nodes that `&&` joins at the top, in order
} Expression;

bool expression_parse(Arena *arena, const char *text, Expression *expression, Error *error);

#endif
