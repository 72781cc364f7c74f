// Reads a body's statements, for their expressions and the scopes of their variables. The flow of control is not kept.
#include "front/source/reader.h"

enum { DEEPEST_BLOCK = 80 };

static void read_statement(Reader *reader);

Symbol *reader_declare(Reader *reader, Symbol symbol)
{
    symbol.routine = reader->routine;
    symbol.index = reader->routine->symbols.count;
    Symbol *kept = arena_copy(reader->arena, &symbol, 1, sizeof symbol);
    LIST_PUSH(reader->arena, reader->routine->symbols, kept);
    LIST_PUSH(reader->arena, reader->scope, kept);
    return kept;
}

// Of the bracket that starts here, within what is being read.
static uint32_t closing_token(const Reader *reader)
{
    uint32_t closing = tokens_after(reader->tokens, reader->at) - 1;
    return closing < reader->end ? closing : reader->end;
}

void read_parameters(Reader *reader, bool are_own)
{
    uint32_t outer_end = reader->end;
    reader->end = closing_token(reader);
    for (uint32_t place = 0; ++reader->at < reader->end; place++) {
        Symbol parameter = {.name = "", .place = place, .is_parameter = true};
        if (reader->routine->is_macro && are_own)
            parameter.name = tokens_text(reader->tokens, reader->at);
        else if (read_specifiers(reader, &parameter))
            read_declarator(reader, &parameter);
        parameter.is_array = false;
        Symbol *declared = reader_declare(reader, parameter);
        if (are_own) LIST_PUSH(reader->arena, reader->routine->parameters, declared);
        while (reader->at < reader->end && !reader_sees(reader, ","))
            reader->at = tokens_after(reader->tokens, reader->at);
    }
    reader->at = reader->end + 1;
    reader->end = outer_end;
}

static void read_initialiser(Reader *reader, Symbol *symbol, uint32_t first)
{
    Node *value = NULL;
    if (reader_takes(reader, "=")) {
        value = read_expression(reader);
    } else if (reader_sees(reader, "(") || reader_sees(reader, "{")) {
        NodeKind kind = reader_sees(reader, "{") ? NODE_LIST : NODE_CALL;
        value = read_bracket(reader);
        if (!ctype_is_integer(symbol->type) || (value && value->next))
            value = reader_add_node(reader, kind, "", first, value);
    }
    if (value) reader_add_node(reader, NODE_INITIALISE, "=", first, value)->symbol = symbol;
}

static bool read_declaration(Reader *reader, bool is_in_loop_head)
{
    uint32_t first = reader->at;
    Symbol common = {.is_in_loop_head = is_in_loop_head}, *previous = NULL;
    if (!read_specifiers(reader, &common)) return false;
    do {
        Symbol symbol = common;
        uint32_t start = previous ? reader->at : first;
        if (previous) symbol.comma = reader->tokens->list.items[reader->at - 1].start;
        read_declarator(reader, &symbol);
        if (!*symbol.name || !(reader->at >= reader->end || tokens_match_any(reader->tokens, reader->at, "=;,({:")))
            break;
        symbol.previous = previous;
        Symbol *declared = reader_declare(reader, symbol);
        if (previous) previous->next = declared;
        previous = declared;
        read_initialiser(reader, declared, start);
    } while (reader_takes(reader, ","));
    if (!previous) reader->at = first;
    return previous;
}

// A declaration or expressions, up to a semicolon.
static void read_simple_statement(Reader *reader, bool is_in_loop_head)
{
    uint32_t first = reader->at;
    reader->operators = 0;
    if (reader_takes(reader, "return")) {
        Node *value = read_expression(reader);
        if (value) reader_add_node(reader, NODE_INITIALISE, "return", first, value)->symbol = reader->result;
    } else if (!read_declaration(reader, is_in_loop_head)) {
        while (read_expression(reader) && reader_takes(reader, ",")) continue;
    }
    if (!reader_takes(reader, ";") && reader->at == first) reader->at = tokens_after(reader->tokens, first);
}

// What follows `if`, `for`, `while` or `switch`.
static void read_head_and_body(Reader *reader)
{
    uint32_t outer_end = reader->end, outer_scope = reader->scope.count;
    reader_takes(reader, "constexpr");
    if (!reader_sees(reader, "(")) return;
    reader->end = closing_token(reader);
    for (reader->at++; reader->at < reader->end;) read_simple_statement(reader, true);
    reader->at = reader->end + 1;
    reader->end = outer_end;
    read_statement(reader);
    reader->scope.count = outer_scope;
}

static void read_block(Reader *reader)
{
    uint32_t closing = closing_token(reader);
    reader->at++;
    read_statements(reader, closing);
    reader->at = closing + 1;
}

static void read_statement(Reader *reader)
{
    if (reader->at >= reader->end) return;
    if (++reader->depth > DEEPEST_BLOCK)
        reader->at = tokens_after(reader->tokens, reader->at);
    else if (reader_sees(reader, "{"))
        read_block(reader);
    else if (reader_takes(reader, "if") || reader_takes(reader, "for") || reader_takes(reader, "while") ||
             reader_takes(reader, "switch"))
        read_head_and_body(reader);
    else if (!reader_takes(reader, "else") && !reader_takes(reader, "do"))
        read_simple_statement(reader, false);
    reader->depth--;
}

void read_statements(Reader *reader, uint32_t end)
{
    uint32_t outer_end = reader->end, outer_scope = reader->scope.count;
    for (reader->end = end; reader->at < end;) read_statement(reader);
    reader->end = outer_end;
    reader->scope.count = outer_scope;
}

// Its nodes and variables count as those of the function around it.
void read_lambda(Reader *reader)
{
    uint32_t outer_scope = reader->scope.count, operators = reader->operators;
    Symbol *outer_result = reader->result;
    reader->result = NULL;
    reader->at = tokens_after(reader->tokens, reader->at);
    while (reader->at < reader->end && !tokens_match_any(reader->tokens, reader->at, "{;,")) {
        Symbol result = {.name = ""};
        if (reader_sees(reader, "(")) {
            read_parameters(reader, false);
        } else if (!reader_takes(reader, "->")) {
            reader->at++;
        } else if (read_specifiers(reader, &result)) {
            read_declarator(reader, &result);
            reader->result = reader_declare(reader, result);
        }
    }
    if (reader_sees(reader, "{")) read_block(reader);
    reader->result = outer_result;
    reader->scope.count = outer_scope;
    reader->operators = operators;
}
