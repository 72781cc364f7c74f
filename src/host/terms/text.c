// Writes a term as C would have it, without its casts.
#include "host/terms/evaluate.h"

enum { DEEPEST = 7, MOST_OPERATIONS = 24, TIGHTEST = 10 };

// One with no precedence is written as a call.
static const struct {
    const char *text;
    int precedence;
} SPELLINGS[] = {[TERM_ADD] = {"+", 8},
                 [TERM_SUBTRACT] = {"-", 8},
                 [TERM_MULTIPLY] = {"*", 9},
                 [TERM_DIVIDE] = {"/", 9},
                 [TERM_REMAINDER] = {"%", 9},
                 [TERM_SHIFT_LEFT] = {"<<", 7},
                 [TERM_SHIFT_RIGHT] = {">>", 7},
                 [TERM_AND] = {"&", 4},
                 [TERM_OR] = {"|", 2},
                 [TERM_XOR] = {"^", 3},
                 [TERM_EQUAL] = {"==", 5},
                 [TERM_LESS] = {"<", 6},
                 [TERM_MIN] = {"min", 0},
                 [TERM_MAX] = {"max", 0},
                 [TERM_CEILING] = {"ceil", 0},
                 [TERM_FLOOR] = {"floor", 0},
                 [TERM_ROOT] = {"sqrt", 0},
                 [TERM_LOG2] = {"log2", 0},
                 [TERM_LEADING_ZEROS] = {"clz", 0}};

typedef struct {
    Arena *arena;
    const Terms *terms;
    unsigned operations; // written so far
} Writer;

static const char *bracketed(const Writer *writer, const char *text, bool is_needed)
{
    return is_needed ? arena_format(writer->arena, "(%s)", text) : text;
}

// `context` is the least precedence that needs no parentheses.
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST bounds it
static const char *write_term(Writer *writer, Term term, int context, int depth)
{
    Arena *arena = writer->arena;
    const TermNode *node = term_node(writer->terms, term);
    while (node->op == TERM_CAST) node = term_node(writer->terms, node->operands[0]);
    if (node->op == TERM_INPUT) return writer->terms->inputs.items[node->index].name;
    if (node->op == TERM_CONSTANT && node->type.is_float) return arena_format(arena, "%g", term_double(node->value));
    if (node->op == TERM_CONSTANT) return arena_format(arena, "%s", wide_text(node->value).text);
    if (depth++ == DEEPEST || writer->operations++ >= MOST_OPERATIONS || node->op >= TERM_POINTER) return "...";
    if (node->op == TERM_SELECT) {
        const char *parts[3];
        for (int i = 0; i < 3; i++) parts[i] = write_term(writer, node->operands[i], 1, depth);
        return bracketed(writer, arena_format(arena, "%s ? %s : %s", parts[0], parts[1], parts[2]), context > 0);
    }
    const char *sign = NULL;
    if (node->op == TERM_NOT) {
        const TermNode *denied = term_node(writer->terms, node->operands[0]);
        if (denied->op != TERM_EQUAL && denied->op != TERM_LESS) {
            const char *text = write_term(writer, node->operands[0], TIGHTEST, depth);
            return *text == '!' ? text + 1 : arena_format(arena, "!%s", text);
        }
        node = denied, sign = denied->op == TERM_EQUAL ? "!=" : ">=";
    }
    if (node->type.bits == 1 && (node->op == TERM_AND || node->op == TERM_OR))
        sign = node->op == TERM_AND ? "&&" : "||";
    if (!sign) sign = SPELLINGS[node->op].text;
    int own = SPELLINGS[node->op].precedence;
    const char *a = write_term(writer, node->operands[0], own, depth);
    if (node->operand_count == 1) return arena_format(arena, "%s(%s)", sign, a);
    const char *b = write_term(writer, node->operands[1], own ? own + 1 : 0, depth);
    if (!own) return arena_format(arena, "%s(%s, %s)", sign, a, b);
    return bracketed(writer, arena_format(arena, "%s %s %s", a, sign, b), own < context);
}

const char *term_text(Arena *arena, const Terms *terms, Term term)
{
    return write_term(&(Writer){arena, .terms = terms}, term, 0, 0);
}
