#include "front/host/statements.h"

#include "front/host/operands.h"

typedef struct {
    const char *text;
    GimpleCode code;
} Spelling;

static const Spelling INFIXES[] = {
    {" + ", GIMPLE_ADD},
    {" - ", GIMPLE_SUBTRACT},
    {" * ", GIMPLE_MULTIPLY},
    {" / ", GIMPLE_DIVIDE},
    {" /[ex] ", GIMPLE_DIVIDE},
    {" % ", GIMPLE_REMAINDER},
    {" << ", GIMPLE_SHIFT_LEFT},
    {" >> ", GIMPLE_SHIFT_RIGHT},
    {" & ", GIMPLE_AND},
    {" | ", GIMPLE_OR},
    {" ^ ", GIMPLE_XOR},
    {" == ", GIMPLE_EQUAL},
    {" != ", GIMPLE_UNEQUAL},
    {" < ", GIMPLE_LESS},
    {" <= ", GIMPLE_LESS_OR_EQUAL},
    {" > ", GIMPLE_GREATER},
    {" >= ", GIMPLE_GREATER_OR_EQUAL},
    {" ? ", GIMPLE_CHOOSE},
    {0},
};

// The operands follow, with commas between them.
static const Spelling PREFIXES[] = {
    {"MIN_EXPR <", GIMPLE_MIN},
    {"MAX_EXPR <", GIMPLE_MAX},
    {"ABS_EXPR <", GIMPLE_ABS},
    {"ABSU_EXPR <", GIMPLE_ABS},
    {"REALPART_EXPR <", GIMPLE_REAL_PART},
    {"IMAGPART_EXPR <", GIMPLE_IMAGINARY_PART},
    {"~", GIMPLE_COMPLEMENT},
    {0},
};

static GimpleCode take_spelling(const char **at, const Spelling *table)
{
    for (; table->text; table++)
        if (dump_take(at, table->text)) return table->code;
    return GIMPLE_UNKNOWN;
}

static void take_operand(DumpScope *scope, const char **at, GimpleStatement *statement)
{
    GimpleOperand operand = dump_take_operand(scope, at);
    LIST_PUSH(scope->arena, statement->operands, operand);
}

// Stops at the closing bracket or the semicolon.
static void take_list(DumpScope *scope, const char **at, GimpleStatement *statement)
{
    do {
        take_operand(scope, at, statement);
        if (strchr(",)>;", **at)) continue;
        statement->operands.items[statement->operands.count - 1] = (GimpleOperand){.kind = GIMPLE_OPAQUE};
        while (!strchr(",);", **at))
            if (**at == '(' || **at == '<')
                dump_skip_brackets(at);
            else
                ++*at;
    } while (dump_take(at, ", "));
}

static size_t operand_count(GimpleCode code)
{
    return code == GIMPLE_MIN || code == GIMPLE_MAX ? 2 : 1;
}

static void take_arguments(DumpScope *scope, const char **at, GimpleStatement *statement)
{
    GimpleOperand *callee = &statement->operands.items[0];
    callee->is_address |= callee->kind == GIMPLE_SYMBOL;
    statement->code = GIMPLE_CALL;
    if (**at != ')') take_list(scope, at, statement);
    dump_take(at, ")");
}

void dump_take_operation(DumpScope *scope, const char **at, GimpleStatement *statement)
{
    take_operand(scope, at, statement);
    statement->code = GIMPLE_COPY;
    if (dump_take(at, " (")) {
        take_arguments(scope, at, statement);
    } else if (**at == ' ' && (statement->code = take_spelling(at, INFIXES)) != GIMPLE_UNKNOWN) {
        take_operand(scope, at, statement);
        if (statement->code != GIMPLE_CHOOSE) return;
        if (!dump_take(at, " : ")) statement->code = GIMPLE_UNKNOWN;
        take_operand(scope, at, statement);
    }
}

// gcc's internal functions start with a dot, and have no number.
static bool take_internal_call(DumpScope *scope, const char **at, GimpleStatement *statement)
{
    const char *after = *at;
    DumpWord word = dump_take_word(&after);
    if (**at != '.' || word.is_numbered || !dump_take(&after, " (")) return false;
    *at = after;
    const char *symbol = arena_text(scope->arena, word.whole.data, word.whole.length);
    LIST_PUSH(scope->arena, statement->operands, (GimpleOperand){.kind = GIMPLE_SYMBOL, .symbol = symbol});
    take_arguments(scope, at, statement);
    return true;
}

// A cast names its result's type, which settles that of an SSA name with several declarations.
static void take_cast(DumpScope *scope, const char **at, GimpleStatement *statement)
{
    const GimpleOperand *result = &statement->result;
    GimpleVariable *variable = result->kind == GIMPLE_VARIABLE && !result->steps.count
                                   ? &scope->body->variables.items[result->variable]
                                   : NULL;
    if (variable && variable->is_register && dump_type_of(variable->type)->is_open)
        variable->type = dump_take_bracketed_type(scope, at);
    else
        dump_skip_brackets(at);
    statement->code = dump_take(at, " ") ? GIMPLE_CAST : GIMPLE_UNKNOWN;
    take_operand(scope, at, statement);
}

static void take_value(DumpScope *scope, const char **at, GimpleStatement *statement)
{
    const char *text = *at;
    if (take_internal_call(scope, at, statement)) return;
    if (text[0] == '(' && text[1] != '*') {
        take_cast(scope, at, statement);
    } else if (text[0] == '-' && !isdigit((unsigned char)text[1]) && !string_after(text, "-Inf;")) {
        statement->code = GIMPLE_NEGATE;
        ++*at;
        take_operand(scope, at, statement);
    } else if ((statement->code = take_spelling(at, PREFIXES)) != GIMPLE_UNKNOWN) {
        take_list(scope, at, statement);
        dump_take(at, ">");
        if (statement->operands.count != operand_count(statement->code)) statement->code = GIMPLE_UNKNOWN;
    } else {
        dump_take_operation(scope, at, statement);
    }
}

// An `asm` can write anything to each output. The line is `__asm__"" a_1, "" b_2 : "" c_3);`.
static void read_assembly(DumpScope *scope, const char *at, GimplePlace place, GimpleBlock *block)
{
    for (; dump_take(&at, "\"\" "); dump_take(&at, ", ")) {
        GimpleStatement statement = {GIMPLE_UNKNOWN, place, .result = dump_take_operand(scope, &at)};
        LIST_PUSH(scope->arena, block->statements, statement);
    }
}

void dump_read_statement(DumpScope *scope, const DumpLine *line, GimpleBlock *block)
{
    const char *at = line->text, *equals = strstr(at, " =");
    if (dump_take(&at, "__asm__")) {
        read_assembly(scope, at, line->place, block);
        return;
    }
    if (string_after(at, "// ") || string_after(at, "GIMPLE_NOP") || strstr(at, " {CLOBBER")) return;
    GimpleStatement statement = {.code = GIMPLE_UNKNOWN, .place = line->place};
    if (equals) statement.result = dump_take_operand(scope, &at);
    if (!equals || dump_take(&at, " = ") || dump_take(&at, " ={v} ")) take_value(scope, &at, &statement);
    if (*at != ';' || (!equals && statement.code != GIMPLE_CALL)) statement.code = GIMPLE_UNKNOWN;
    if (statement.code == GIMPLE_UNKNOWN) statement.operands.count = 0;
    LIST_PUSH(scope->arena, block->statements, statement);
}
