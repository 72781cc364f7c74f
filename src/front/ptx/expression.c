// Constant expressions. They have C's operators, on 64-bit integers and doubles (PTX ISA, "Constant Expressions").
#include "front/ptx/grammar.h"
#include "target/limits.h"

enum { MAX_DEPTH = 100 };

typedef struct {
    PtxOperandKind kind;
    bool is_unsigned;
    uint64_t bits;
} Constant;

void grammar_descend(Lexer *lexer)
{
    if (++lexer->depth > MAX_DEPTH) lexer_fail(lexer, "this operand is nested more than %d deep", MAX_DEPTH);
}

void grammar_ascend(Lexer *lexer)
{
    lexer->depth--;
}

bool grammar_at_name(const Lexer *lexer)
{
    return lexer->token.kind == TOKEN_WORD && !lexer_at(lexer, "WARP_SZ");
}

static Constant integer(uint64_t bits, bool is_unsigned)
{
    return (Constant){PTX_INTEGER, is_unsigned, bits};
}

static Constant from_double(double value)
{
    Constant constant = {.kind = PTX_DOUBLE};
    memcpy(&constant.bits, &value, sizeof value);
    return constant;
}

static double to_double(Constant constant)
{
    if (constant.kind == PTX_INTEGER)
        return constant.is_unsigned ? (double)constant.bits : (double)(int64_t)constant.bits;
    float single;
    double value;
    memcpy(&single, &constant.bits, sizeof single);
    memcpy(&value, &constant.bits, sizeof value);
    return constant.kind == PTX_SINGLE ? single : value;
}

static uint64_t integer_bits(Lexer *lexer, Constant constant)
{
    if (constant.kind != PTX_INTEGER) lexer_fail(lexer, "an integer is needed here, not a float");
    return constant.bits;
}

static int precedence(int kind)
{
    switch (kind) {
    case TOKEN_OR: return 1;
    case TOKEN_AND: return 2;
    case '|': return 3;
    case '^': return 4;
    case '&': return 5;
    case TOKEN_EQUAL:
    case TOKEN_NOT_EQUAL: return 6;
    case '<':
    case '>':
    case TOKEN_LESS_EQUAL:
    case TOKEN_GREATER_EQUAL: return 7;
    case TOKEN_SHIFT_LEFT:
    case TOKEN_SHIFT_RIGHT: return 8;
    case '+':
    case '-': return 9;
    case '*':
    case '/':
    case '%': return 10;
    default: return 0;
    }
}

static Constant compare(Lexer *lexer, int kind, bool is_less, bool is_equal, bool is_greater)
{
    switch (kind) {
    case '<': return integer(is_less, false);
    case '>': return integer(is_greater, false);
    case TOKEN_LESS_EQUAL: return integer(is_less || is_equal, false);
    case TOKEN_GREATER_EQUAL: return integer(is_greater || is_equal, false);
    case TOKEN_EQUAL: return integer(is_equal, false);
    case TOKEN_NOT_EQUAL: return integer(!is_equal, false);
    default: lexer_fail(lexer, "an integer is needed here, not a float");
    }
}

static Constant combine_floats(Lexer *lexer, int kind, double a, double b)
{
    switch (kind) {
    case '+': return from_double(a + b);
    case '-': return from_double(a - b);
    case '*': return from_double(a * b);
    case '/': return from_double(a / b);
    default: return compare(lexer, kind, a < b, a == b, b < a);
    }
}

static Constant combine_integers(Lexer *lexer, int kind, Constant left, Constant right)
{
    bool is_unsigned = left.is_unsigned || right.is_unsigned;
    uint64_t a = left.bits, b = right.bits;
    __int128 wide_a = is_unsigned ? (__int128)a : (int64_t)a, wide_b = is_unsigned ? (__int128)b : (int64_t)b;
    if ((kind == '/' || kind == '%') && !b) lexer_fail(lexer, "this constant divides by zero");
    switch (kind) {
    case '+': return integer(a + b, is_unsigned);
    case '-': return integer(a - b, is_unsigned);
    case '*': return integer(a * b, is_unsigned);
    case '/': return integer((uint64_t)(wide_a / wide_b), is_unsigned);
    case '%': return integer(a % b, false); // unlike C's, it takes its operands as unsigned
    case '&': return integer(a & b, is_unsigned);
    case '|': return integer(a | b, is_unsigned);
    case '^': return integer(a ^ b, is_unsigned);
    case TOKEN_AND: return integer(a && b, false);
    case TOKEN_OR: return integer(a || b, false);
    case TOKEN_SHIFT_LEFT: return integer(a << (b & 63), left.is_unsigned);
    case TOKEN_SHIFT_RIGHT:
        return integer(left.is_unsigned ? a >> (b & 63) : (uint64_t)((int64_t)a >> (b & 63)), left.is_unsigned);
    default: return compare(lexer, kind, wide_a < wide_b, a == b, wide_b < wide_a);
    }
}

static Constant negate(Constant constant)
{
    if (constant.kind == PTX_INTEGER) return integer(-constant.bits, constant.is_unsigned);
    constant.bits ^= UINT64_C(1) << (constant.kind == PTX_SINGLE ? 31 : 63);
    return constant;
}

static Constant parse_conditional(Lexer *lexer);
static Constant parse_unary(Lexer *lexer);

// parenthesised = ("(.s64)" | "(.u64)") unary | "(" conditional ")"
static Constant parse_parenthesised(Lexer *lexer)
{
    bool is_unsigned = lexer_at(lexer, ".u64");
    if (lexer_accept_text(lexer, ".u64") || lexer_accept_text(lexer, ".s64")) {
        lexer_expect(lexer, ')');
        return integer(integer_bits(lexer, parse_unary(lexer)), is_unsigned);
    }
    Constant value = parse_conditional(lexer);
    lexer_expect(lexer, ')');
    return value;
}

// unary = number | "WARP_SZ" | ("+" | "-" | "!" | "~") unary | parenthesised
static Constant parse_unary(Lexer *lexer)
{
    Token token = lexer->token;
    if (lexer_accept(lexer, TOKEN_INTEGER)) return integer(token.value, token.is_unsigned);
    if (lexer_accept(lexer, TOKEN_SINGLE)) return (Constant){PTX_SINGLE, false, token.value};
    if (lexer_accept(lexer, TOKEN_DOUBLE)) return (Constant){PTX_DOUBLE, false, token.value};
    if (lexer_accept_text(lexer, "WARP_SZ")) return integer(WARP_THREADS, false);
    if (token.kind >= TOKEN_END || !strchr("(+-!~", token.kind)) lexer_fail_expecting(lexer, "an operand");
    lexer_advance(lexer);
    grammar_descend(lexer);
    Constant value = token.kind == '(' ? parse_parenthesised(lexer) : parse_unary(lexer);
    grammar_ascend(lexer);
    switch (token.kind) {
    case '-': return negate(value);
    case '!': return integer(!integer_bits(lexer, value), false);
    case '~': return integer(~integer_bits(lexer, value), true);
    default: return value;
    }
}

// binary = unary (operator unary)*, with operators that bind tighter than `floor`
static Constant parse_binary(Lexer *lexer, int floor)
{
    Constant left = parse_unary(lexer);
    while (precedence(lexer->token.kind) > floor) {
        int kind = lexer->token.kind;
        lexer_advance(lexer);
        Constant right = parse_binary(lexer, precedence(kind));
        left = left.kind == PTX_INTEGER && right.kind == PTX_INTEGER
                   ? combine_integers(lexer, kind, left, right)
                   : combine_floats(lexer, kind, to_double(left), to_double(right));
    }
    return left;
}

// conditional = binary ("?" conditional ":" conditional)?
static Constant parse_conditional(Lexer *lexer)
{
    Constant condition = parse_binary(lexer, 0);
    if (!lexer_accept(lexer, '?')) return condition;
    grammar_descend(lexer);
    Constant first = parse_conditional(lexer);
    lexer_expect(lexer, ':');
    Constant second = parse_conditional(lexer);
    grammar_ascend(lexer);
    Constant chosen = integer_bits(lexer, condition) ? first : second;
    chosen.is_unsigned = first.is_unsigned || second.is_unsigned;
    return chosen;
}

PtxOperand grammar_constant(Lexer *lexer)
{
    Constant constant = parse_conditional(lexer);
    return (PtxOperand){.kind = (uint8_t)constant.kind, .value = constant.bits};
}

// offset = (("+" | "-") conditional)?
PtxOperand grammar_offset(Lexer *lexer, const char *name)
{
    PtxOperand operand = {.kind = PTX_NAME, .name = name};
    operand.has_offset = lexer->token.kind == '+' || lexer->token.kind == '-';
    if (operand.has_offset) operand.value = integer_bits(lexer, parse_conditional(lexer));
    return operand;
}
