#include "check/assume/expression.h"

#include <ctype.h>

#include "base/strings.h"
#include "base/wide.h"

enum { MAX_NESTING = 100, MAX_NAME = 255, MAX_EXPONENT = 63 };

typedef struct {
    Arena *arena;
    Expression *expression;
    const char *at;
    int nesting;
    Error *error;
} Parser;

typedef struct {
    const char *spelling;
    int precedence;
    Op op;
    Comparison comparison;
} Binary;

// The precedences of `&&` and of `<`.
enum { LAST_LOGICAL = 2, ORDERING = 7 };

// Longer spellings come before their prefixes.
static const Binary BINARIES[] = {{"||", 1, OP_OR, 0},
                                  {"&&", 2, OP_AND, 0},
                                  {"==", 6, OP_COMPARE, COMPARE_EQ},
                                  {"!=", 6, OP_COMPARE, COMPARE_NE},
                                  {"<<", 8, OP_SHL, 0},
                                  {">>", 8, OP_SHR, 0},
                                  {"<=", 7, OP_COMPARE, COMPARE_LE},
                                  {">=", 7, OP_COMPARE, COMPARE_GE},
                                  {"|", 3, OP_OR, 0},
                                  {"^", 4, OP_XOR, 0},
                                  {"<", 7, OP_COMPARE, COMPARE_LT},
                                  {">", 7, OP_COMPARE, COMPARE_GT},
                                  {"&", 5, OP_AND, 0},
                                  {"+", 9, OP_ADD, 0},
                                  {"-", 9, OP_SUB, 0},
                                  {"*", 10, OP_MUL, 0},
                                  {"/", 10, OP_DIV, 0},
                                  {"%", 10, OP_REM, 0}};

// The arithmetic is exact, so these change nothing, but an expression copied from host code has them.
static const char *const WIDENING_CASTS[] = {"(size_t)", "(int64_t)", "(uint64_t)", "(long long)", "(long)"};

static uint32_t fail(Parser *parser, const char *problem)
{
    error_set(parser->error, "%s %s%.40s%s", problem, *parser->at ? "at '" : "at the end", parser->at,
              *parser->at ? "'" : "");
    return NO_INDEX;
}

static const char *after_space(const char *text)
{
    while (isspace((unsigned char)*text)) text++;
    return text;
}

static bool accept(Parser *parser, const char *spelling)
{
    const char *rest = string_after(parser->at = after_space(parser->at), spelling);
    if (rest) parser->at = rest;
    return rest;
}

static const ExpressionNode *node_at(const Parser *parser, uint32_t node)
{
    return &parser->expression->nodes.items[node];
}

// The node ends where the parser stands.
static uint32_t add_node(Parser *parser, const char *start, ExpressionNode node)
{
    node.start = start;
    for (node.end = parser->at; isspace((unsigned char)node.end[-1]);) node.end--;
    node.first = parser->expression->nodes.count;
    for (uint32_t i = 0; i < node.operand_count; i++)
        node.first = (uint32_t)wide_min(node.first, node_at(parser, node.operands[i])->first);
    LIST_PUSH(parser->arena, parser->expression->nodes, node);
    return parser->expression->nodes.count - 1;
}

static bool starts_name(char c)
{
    return isalpha((unsigned char)c) || c == '_' || c & 0x80;
}

// name = identifier { "." identifier | "[" [ digits ] "]" }
static uint32_t parse_name(Parser *parser)
{
    const char *start = parser->at;
    while (starts_name(*parser->at) || isdigit((unsigned char)*parser->at) || *parser->at == '.' ||
           *parser->at == '[') {
        size_t step = *parser->at == '[' ? 2 + strspn(parser->at + 1, "0123456789") : 1;
        if (step > 1 && parser->at[step - 1] != ']')
            return fail(parser, "expected '[]', which stands for every entry,");
        parser->at += step;
        if (parser->at - start > MAX_NAME) return fail(parser, "a name has more than 255 characters");
    }
    if (string_after(parser->at, "->")) return fail(parser, "write '[].' for a member of what a pointer points to,");
    return add_node(
        parser, start,
        (ExpressionNode){EXPRESSION_NAME, .name = arena_text(parser->arena, start, (size_t)(parser->at - start))});
}

static unsigned digit_value(char c)
{
    enum { NO_DIGIT = 16 };
    return isdigit((unsigned char)c)    ? (unsigned)(c - '0')
           : isxdigit((unsigned char)c) ? (unsigned)((c | 32) - 'a' + 10)
                                        : NO_DIGIT;
}

// As in C++, or with Python's `_` between the digits.
static uint32_t parse_number(Parser *parser)
{
    const char *start = parser->at, *at = start;
    unsigned base = *at != '0' ? 10 : (at[1] | 32) == 'x' ? 16 : (at[1] | 32) == 'b' ? 2 : 8;
    const char *digits = at += base == 16 || base == 2 ? 2 : 0;
    Wide value = 0;
    while (digit_value(*at) < base) {
        value = value * base + digit_value(*at++);
        if (value > INT64_MAX) return fail(parser, "a number passes 2^63");
        at += (*at == '\'' || *at == '_') && digit_value(at[1]) < base;
    }
    bool has_digits = at > digits;
    at += strspn(at, "uUlLzZ");
    if (!has_digits || isalnum((unsigned char)*at) || *at == '.') return fail(parser, "expected a whole number");
    const char *next = after_space(at);
    if (*next == '^' && (value == 2 || value == 10)) {
        next = after_space(next + 1);
        int length = (int)wide_min(strspn(next, "0123456789"), 9);
        return fail(parser, arena_format(parser->arena, "'^' is exclusive or; for a power, write %d**%.*s%s",
                                         (int)value, length, next, length ? "" : "N"));
    }
    parser->at = at;
    return add_node(parser, start, (ExpressionNode){EXPRESSION_NUMBER, .number = (int64_t)value});
}

// NOLINTBEGIN(misc-no-recursion): bounded by MAX_NESTING
static uint32_t parse_choice(Parser *parser);
static uint32_t parse_unary(Parser *parser);

// primary = "(" choice ")" | number | name
static uint32_t parse_primary(Parser *parser)
{
    if (accept(parser, "(")) {
        uint32_t inner = parse_choice(parser);
        return inner == NO_INDEX || accept(parser, ")") ? inner : fail(parser, "expected ')'");
    }
    if (isdigit((unsigned char)*parser->at)) return parse_number(parser);
    return starts_name(*parser->at) ? parse_name(parser) : fail(parser, "expected a name or a number");
}

// power = primary [ "**" unary ], as in Python
static uint32_t parse_power(Parser *parser)
{
    const char *start = after_space(parser->at);
    uint32_t base = parse_primary(parser);
    if (base == NO_INDEX || !accept(parser, "**")) return base;
    const char *after_operator = after_space(parser->at);
    uint32_t exponent = parse_unary(parser);
    if (exponent == NO_INDEX) return NO_INDEX;
    ExpressionNode power = {EXPRESSION_POWER, .number = node_at(parser, exponent)->number, .operands = {base},
                            .operand_count = 1};
    if (node_at(parser, exponent)->kind != EXPRESSION_NUMBER || power.number > MAX_EXPONENT) {
        parser->at = after_operator;
        return fail(parser, "expected an exponent from 0 to 63");
    }
    parser->expression->nodes.count = exponent;
    if (node_at(parser, base)->kind != EXPRESSION_NUMBER) return add_node(parser, start, power);
    Wide value = 1;
    for (int64_t i = 0; i < power.number && value <= INT64_MAX; i++) value *= node_at(parser, base)->number;
    if (value > INT64_MAX) {
        parser->at = start;
        return fail(parser, "a number passes 2^63");
    }
    parser->expression->nodes.count = base;
    return add_node(parser, start, (ExpressionNode){EXPRESSION_NUMBER, .number = (int64_t)value});
}

// unary = ("-" | "+" | "!" | "~" | cast) unary | power
static uint32_t parse_unary(Parser *parser)
{
    if (++parser->nesting > MAX_NESTING) return fail(parser, "the expression is nested more than 100 deep");
    bool is_plain = accept(parser, "+");
    for (size_t i = 0; i < COUNT_OF(WIDENING_CASTS); i++) is_plain = is_plain || accept(parser, WIDENING_CASTS[i]);
    const char *start = parser->at;
    bool is_operator = !is_plain && (accept(parser, "-") || accept(parser, "~") || accept(parser, "!"));
    uint32_t node = is_plain || is_operator ? parse_unary(parser) : parse_power(parser);
    parser->nesting--;
    if (!is_operator || node == NO_INDEX) return node;
    return add_node(parser, start,
                    (ExpressionNode){EXPRESSION_OPERATION, *start == '-' ? OP_NEG : OP_NOT, .is_logical = *start == '!',
                                     .operands = {node}, .operand_count = 1});
}

static const Binary *next_binary(const Parser *parser)
{
    for (const Binary *binary = BINARIES; binary < BINARIES + COUNT_OF(BINARIES); binary++)
        if (string_after(after_space(parser->at), binary->spelling)) return binary;
    return NULL;
}

// binary = unary { operator binary }, by C's precedence
static uint32_t parse_binary(Parser *parser, int lowest)
{
    const char *start = after_space(parser->at);
    uint32_t left = parse_unary(parser);
    for (const Binary *binary, *previous = NULL;
         left != NO_INDEX && (binary = next_binary(parser)) && binary->precedence >= lowest; previous = binary) {
        parser->at = after_space(parser->at);
        // C would compare the first result, 0 or 1, with the third operand.
        if (previous && previous->precedence == ORDERING && binary->precedence == ORDERING)
            return fail(parser, "comparisons do not chain; write 'a < b && b < c'");
        accept(parser, binary->spelling);
        uint32_t right = parse_binary(parser, binary->precedence + 1);
        if (right == NO_INDEX) return NO_INDEX;
        left = add_node(parser, start,
                        (ExpressionNode){EXPRESSION_OPERATION, binary->op, binary->comparison,
                                         binary->precedence <= LAST_LOGICAL, .operands = {left, right},
                                         .operand_count = 2});
    }
    return left;
}

// choice = binary [ "?" choice ":" choice ]
static uint32_t parse_choice(Parser *parser)
{
    const char *start = after_space(parser->at);
    uint32_t test = parse_binary(parser, 1);
    if (test == NO_INDEX || !accept(parser, "?")) return test;
    if (++parser->nesting > MAX_NESTING) return fail(parser, "the expression is nested more than 100 deep");
    ExpressionNode choice = {EXPRESSION_OPERATION, OP_SELECT, .operands = {[2] = test}, .operand_count = 3};
    for (unsigned i = 0; i < 2; i++) {
        if (i && !accept(parser, ":")) return fail(parser, "expected ':'");
        choice.operands[i] = parse_choice(parser);
        if (choice.operands[i] == NO_INDEX) return NO_INDEX;
    }
    parser->nesting--;
    return add_node(parser, start, choice);
}
// NOLINTEND(misc-no-recursion)

static void list_conditions(Arena *arena, Expression *expression)
{
    IndexList pending = {0};
    LIST_PUSH(arena, pending, expression->nodes.count - 1);
    while (pending.count) {
        uint32_t number = pending.items[--pending.count];
        const ExpressionNode *node = &expression->nodes.items[number];
        if (node->is_logical && node->op == OP_AND) {
            LIST_PUSH(arena, pending, node->operands[1]);
            LIST_PUSH(arena, pending, node->operands[0]);
        } else {
            LIST_PUSH(arena, expression->conditions, number);
        }
    }
}

// `a[] < b[]` could compare entries in the same place or in any two, and a proof needs to know which.
static bool has_one_kind_of_entry(const Expression *expression, uint32_t condition, Error *error)
{
    const char *name = NULL;
    for (uint32_t i = expression->nodes.items[condition].first; i <= condition; i++) {
        const ExpressionNode *node = &expression->nodes.items[i];
        if (node->kind != EXPRESSION_NAME || !strstr(node->name, "[]")) continue;
        if (name && !string_equals(name, node->name))
            return error_set(error,
                             "one condition speaks of both '%s' and '%s'; bound each by itself, and join them with &&",
                             name, node->name);
        name = node->name;
    }
    return true;
}

bool expression_parse(Arena *arena, const char *text, Expression *expression, Error *error)
{
    *expression = (Expression){0};
    Parser parser = {arena, expression, text, 0, error};
    if (parse_choice(&parser) == NO_INDEX) return false;
    if (*(parser.at = after_space(parser.at))) return fail(&parser, "expected an operator") != NO_INDEX;
    list_conditions(arena, expression);
    for (uint32_t i = 0; i < expression->conditions.count; i++)
        if (!has_one_kind_of_entry(expression, expression->conditions.items[i], error)) return false;
    return true;
}
