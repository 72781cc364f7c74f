// Parses a function's body by recursive descent: first expressions, by the precedence of their operators, and then
// statements, for their expressions and the scopes of their variables. The flow of control is not kept.
#include "front/source/reader.h"

// These bound the depth of a tree, and so of every walk over one.
enum { DEEPEST_BLOCK = 80, DEEPEST_NESTING = 100, MOST_OPERATORS = 400 };

// From the loosest to the tightest.
static const char *const *const BINARY_OPERATORS[] = {
    (const char *const[]){"||", "or", NULL},
    (const char *const[]){"&&", "and", NULL},
    (const char *const[]){"|", NULL},
    (const char *const[]){"^", NULL},
    (const char *const[]){"&", NULL},
    (const char *const[]){"==", "!=", NULL},
    (const char *const[]){"<", ">", "<=", ">=", NULL},
    (const char *const[]){"<<", ">>", NULL},
    (const char *const[]){"+", "-", NULL},
    (const char *const[]){"*", "/", "%", "//", NULL},
};
static const char *const ASSIGNMENTS[] = {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", NULL};
static const char *const PREFIXES[] = {"-", "+", "~", "!", "*", "&", "++", "--", NULL};

static Node *read_unary(Reader *reader);
static Node *read_expression(Reader *reader);
static void read_statement(Reader *reader);
static void read_lambda(Reader *reader);

Node *reader_add_node(Reader *reader, NodeKind kind, const char *text, uint32_t first_token, Node *operands)
{
    const SourceToken *tokens = reader->tokens->list.items;
    if (reader->at > reader->end) reader->at = reader->end;
    Node *node = ARENA_NEW(reader->arena, Node, 1);
    *node = (Node){.kind = kind,
                   .text = text,
                   .start = tokens[first_token].start,
                   .end = tokens[reader->at - 1].end,
                   .routine = reader->routine,
                   .index = reader->routine->nodes.count,
                   .first = operands};
    for (Node *operand = operands; operand; operand = operand->next) operand->parent = node;
    LIST_PUSH(reader->arena, reader->routine->nodes, node);
    return node;
}

static Node *pair(Node *first, Node *second)
{
    first->next = second;
    return first;
}

// Of the bracket that starts here, within what is being read.
static uint32_t closing_token(const Reader *reader)
{
    uint32_t closing = tokens_after(reader->tokens, reader->at) - 1;
    return closing < reader->end ? closing : reader->end;
}

// The expressions between this token and `closing`, linked to each other.
static Node *read_enclosed(Reader *reader, uint32_t closing)
{
    uint32_t outer_end = reader->end;
    Node *first = NULL, **link = &first;
    reader->end = closing;
    for (reader->at++; reader->at < reader->end;) {
        uint32_t start = reader->at;
        if ((*link = read_expression(reader))) link = &(*link)->next;
        if (reader->at == start) reader_skip(reader);
    }
    reader->end = outer_end;
    reader->at = closing < outer_end ? closing + 1 : outer_end;
    return first;
}

static Node *read_bracket(Reader *reader)
{
    return read_enclosed(reader, closing_token(reader));
}

static bool starts_launch(const Reader *reader, uint32_t at)
{
    return at + 1 < reader->end && tokens_match(reader->tokens, at, "<<") && tokens_match(reader->tokens, at + 1, "<");
}

// `<<<grid, block>>>(arguments)` is no call, so that a kernel's parameters do not take on what the host's values are.
static Node *read_launch(Reader *reader, uint32_t first)
{
    const Tokens *tokens = reader->tokens;
    uint32_t closing = ++reader->at;
    while (closing < reader->end && !(tokens_match(tokens, closing, ">>") && tokens_match(tokens, closing + 1, ">")))
        closing = tokens_after(tokens, closing);
    Node *shape = reader_add_node(reader, NODE_OTHER, "<<<", first,
                                  read_enclosed(reader, closing < reader->end ? closing : reader->end));
    if (reader_takes(reader, ">") && reader_sees(reader, "(")) shape->next = read_bracket(reader);
    return reader_add_node(reader, NODE_OTHER, "", first, shape);
}

static Node *add_cast(Reader *reader, const CSymbol *type, uint32_t first_token, Node *operand)
{
    bool is_whole = operand && !operand->next;
    Node *cast = reader_add_node(reader, is_whole ? NODE_CAST : NODE_OTHER, "", first_token, operand);
    cast->type = type->type;
    cast->spelling = type->spelling;
    return cast;
}

// `static_cast<int>(x)`, `int(x)` or `uint32_t(x)`.
static Node *read_named_cast(Reader *reader)
{
    uint32_t first = reader->at, after = tokens_after_angles(reader->tokens, first + 1);
    bool has_angles = string_ends_with(reader_text(reader), "_cast") && after < reader->end;
    CSymbol type = {0};
    CType named;
    uint32_t name = first + (reader_sees(reader, "std") ? 2 : 0);
    if (!has_angles && !(tokens_match_any(reader->tokens, name + 1, "({") &&
                         type_of_name(reader, tokens_text(reader->tokens, name), &named)))
        return NULL;
    reader->at += has_angles ? 2 : 0;
    if (read_specifiers(reader, &type)) read_declarator(reader, &type);
    if (has_angles) reader->at = after;
    if (reader_sees(reader, "(") || reader_sees(reader, "{"))
        return add_cast(reader, &type, first, read_bracket(reader));
    reader->at = first;
    return NULL;
}

// Moves past a template's arguments, where what follows them shows that they are no comparison.
static bool skip_template_arguments(Reader *reader)
{
    uint32_t after = reader->is_python ? NO_INDEX : tokens_after_angles(reader->tokens, reader->at);
    if (after >= reader->end || !(tokens_match_any(reader->tokens, after, "({") ||
                                  tokens_match(reader->tokens, after, "::") || starts_launch(reader, after)))
        return false;
    reader->at = after;
    return true;
}

static Node *read_name(Reader *reader)
{
    uint32_t first = reader->at;
    const char *name = reader_text(reader);
    CSymbol *symbol = reader_find(reader, name);
    Node *cast = symbol || reader->is_python ? NULL : read_named_cast(reader);
    if (cast) return cast;
    for (reader->at++; !symbol; reader->at++) {
        skip_template_arguments(reader);
        if (!reader_takes(reader, "::") || reader->at >= reader->end) break;
        name = reader_text(reader);
    }
    if (starts_launch(reader, reader->at)) return read_launch(reader, first);
    bool is_assembly = string_equals(name, "asm") || string_equals(name, "__asm__");
    if (is_assembly && !reader_takes(reader, "volatile")) reader_takes(reader, "__volatile__");
    if (!symbol && reader_sees(reader, "("))
        return reader_add_node(reader, NODE_CALL, is_assembly ? "asm" : name, first, read_bracket(reader));
    Node *node = reader_add_node(reader, NODE_NAME, name, first, NULL);
    if ((node->symbol = symbol)) LIST_PUSH(reader->arena, symbol->uses, node);
    return node;
}

static Node *read_primary(Reader *reader)
{
    uint32_t first = reader->at;
    const char *text = reader_text(reader);
    if (!*text) return NULL;
    if (tokens_match_name(reader->tokens, first)) return read_name(reader);
    if (reader->tokens->list.items[first].kind == LEXEME_NUMBER) {
        reader->at++;
        return reader_add_node(reader, NODE_NUMBER, text, first, NULL);
    }
    if (reader_takes(reader, "\"") || reader_takes(reader, "'")) {
        reader_takes(reader, text); // the closing quote
        return reader_add_node(reader, NODE_OTHER, text, first, NULL);
    }
    if (*text == '[' && !reader->is_python) {
        read_lambda(reader);
        return reader_add_node(reader, NODE_OTHER, "", first, NULL);
    }
    if (!strchr("([{", *text)) return NULL;
    Node *inside = read_bracket(reader);
    NodeKind kind = *text != '(' ? NODE_LIST : inside && !inside->next ? NODE_GROUP : NODE_OTHER;
    return reader_add_node(reader, kind, "", first, inside);
}

static Node *read_member(Reader *reader, Node *object, uint32_t first)
{
    reader_takes(reader, "template");
    const char *name = reader_text(reader);
    reader->at++;
    if (reader->is_python || !reader_sees(reader, "("))
        return reader_add_node(reader, NODE_MEMBER, name, first, object);
    reader_add_node(reader, NODE_OTHER, "", first, object);
    return reader_add_node(reader, NODE_CALL, name, first, read_bracket(reader));
}

static Node *read_postfix(Reader *reader)
{
    uint32_t first = reader->at;
    Node *node = read_primary(reader);
    while (node && reader->operators++ < MOST_OPERATORS) {
        const char *text = reader_text(reader);
        if (reader_takes(reader, ".") || reader_takes(reader, "->")) {
            node = read_member(reader, node, first);
        } else if (reader_takes(reader, "++") || reader_takes(reader, "--")) {
            node = reader_add_node(reader, NODE_UNARY, text, first, node);
        } else if (*text == '[') {
            node = reader_add_node(reader, NODE_SUBSCRIPT, "", first, pair(node, read_bracket(reader)));
        } else if (*text == '(' && reader->is_python) { // a method, whose object becomes its first argument
            Node *object = node->kind == NODE_MEMBER ? node->first : node;
            reader->routine->nodes.count -= node->kind == NODE_MEMBER;
            node = reader_add_node(reader, NODE_CALL, node->text, first, pair(object, read_bracket(reader)));
        } else if (*text == '(' || (*text == '{' && node->kind == NODE_NAME && !node->symbol)) {
            CSymbol *called = node->kind == NODE_NAME ? node->symbol : NULL;
            node =
                reader_add_node(reader, *text == '(' ? NODE_CALL : NODE_LIST, node->text, first, read_bracket(reader));
            node->symbol = called;
        } else {
            break;
        }
    }
    return node;
}

// A name that is not known as a type is taken for one where only a cast could stand: `(Index)x`, but not `(N) * x`.
static bool read_cast_type(Reader *reader, CSymbol *type)
{
    const Tokens *tokens = reader->tokens;
    uint32_t first = reader->at++;
    if (read_specifiers(reader, type)) {
        read_declarator(reader, type);
        bool is_surely_type = type->type.kind != TYPE_UNKNOWN || type->type.pointers || type->is_reference;
        if (!*type->name && reader_takes(reader, ")") && reader->at < reader->end &&
            (is_surely_type || tokens_match_name(tokens, reader->at) || reader_sees(reader, "(") ||
             isdigit((unsigned char)*reader_text(reader))))
            return true;
    }
    reader->at = first;
    return false;
}

static Node *read_prefixed(Reader *reader)
{
    uint32_t first = reader->at;
    const char *text = reader_text(reader);
    CSymbol type = {0};
    if (*text == '(' && !reader->is_python && read_cast_type(reader, &type))
        return add_cast(reader, &type, first, read_unary(reader));
    if (!string_is_among(text, PREFIXES)) return read_postfix(reader);
    reader->at++;
    Node *operand = read_unary(reader);
    return operand ? reader_add_node(reader, NODE_UNARY, text, first, operand) : NULL;
}

static Node *read_unary(Reader *reader)
{
    if (reader->depth >= DEEPEST_NESTING) return NULL;
    reader->depth++;
    Node *node = read_prefixed(reader);
    reader->depth--;
    return node;
}

// Counts from 1, and is 0 for what is no binary operator.
static size_t precedence(const char *text)
{
    size_t level = COUNT_OF(BINARY_OPERATORS);
    while (level && !string_is_among(text, BINARY_OPERATORS[level - 1])) level--;
    return level;
}

static Node *read_binary(Reader *reader, size_t looser)
{
    uint32_t first = reader->at;
    Node *node = read_unary(reader);
    for (size_t level;
         node && (level = precedence(reader_text(reader))) > looser && reader->operators++ < MOST_OPERATORS;) {
        const char *text = reader_text(reader);
        reader->at++;
        Node *right = read_binary(reader, level);
        node = reader_add_node(reader, right ? NODE_BINARY : NODE_OTHER, text, first, pair(node, right));
    }
    return node;
}

// Returns NULL if none starts here. It stops at a comma.
static Node *read_expression(Reader *reader)
{
    uint32_t first = reader->at;
    Node *node = read_binary(reader, 0);
    const char *text = reader_text(reader);
    bool is_choice = string_equals(text, "?");
    if (!node || !(is_choice || string_is_among(text, ASSIGNMENTS)) || reader->operators++ >= MOST_OPERATORS)
        return node;
    reader->at++;
    Node *second = node->next = read_expression(reader);
    if (second && is_choice && reader_takes(reader, ":")) second->next = read_expression(reader);
    NodeKind kind = !second || (is_choice && !second->next) ? NODE_OTHER : is_choice ? NODE_CHOICE : NODE_ASSIGNMENT;
    return reader_add_node(reader, kind, text, first, node);
}

CSymbol *reader_declare(Reader *reader, CSymbol symbol)
{
    symbol.routine = reader->routine;
    symbol.index = reader->routine->symbols.count;
    CSymbol *kept = arena_copy(reader->arena, &symbol, 1, sizeof symbol);
    LIST_PUSH(reader->arena, reader->routine->symbols, kept);
    LIST_PUSH(reader->arena, reader->scope, kept);
    return kept;
}

void read_parameters(Reader *reader, bool are_own)
{
    uint32_t outer_end = reader->end;
    reader->end = closing_token(reader);
    for (uint32_t place = 0; ++reader->at < reader->end; place++) {
        CSymbol parameter = {.name = "", .place = place, .is_parameter = true};
        if (reader->routine->is_macro && are_own)
            parameter.name = tokens_text(reader->tokens, reader->at);
        else if (read_specifiers(reader, &parameter))
            read_declarator(reader, &parameter);
        parameter.is_array = false;
        CSymbol *declared = reader_declare(reader, parameter);
        if (are_own) LIST_PUSH(reader->arena, reader->routine->parameters, declared);
        while (reader->at < reader->end && !reader_sees(reader, ",")) reader_skip(reader);
    }
    reader->at = reader->end + 1;
    reader->end = outer_end;
}

static void read_initialiser(Reader *reader, CSymbol *symbol, uint32_t first)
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
    CSymbol common = {.is_in_loop_head = is_in_loop_head}, *previous = NULL;
    if (!read_specifiers(reader, &common)) return false;
    do {
        CSymbol symbol = common;
        uint32_t start = previous ? reader->at : first;
        if (previous) symbol.comma = reader->tokens->list.items[reader->at - 1].start;
        read_declarator(reader, &symbol);
        if (!*symbol.name || !(reader->at >= reader->end || tokens_match_any(reader->tokens, reader->at, "=;,({:")))
            break;
        symbol.previous = previous;
        CSymbol *declared = reader_declare(reader, symbol);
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
    if (!reader_takes(reader, ";") && reader->at == first) reader_skip(reader);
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
        reader_skip(reader);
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
static void read_lambda(Reader *reader)
{
    uint32_t outer_scope = reader->scope.count, operators = reader->operators;
    CSymbol *outer_result = reader->result;
    reader->result = NULL;
    reader_skip(reader);
    while (reader->at < reader->end && !tokens_match_any(reader->tokens, reader->at, "{;,")) {
        CSymbol result = {.name = ""};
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

NodeList syntax_read_python(Arena *arena, const char *code, Span span)
{
    static const char *const KEYWORDS[] = {"return", "if", "elif", "else", "while", "for", "in", NULL};
    Routine *routine = ARENA_NEW(arena, Routine, 1);
    Tokens tokens = tokens_read(arena, code, span);
    Reader reader = {.arena = arena, .is_python = true, .tokens = &tokens, .routine = routine};
    for (; reader.end < tokens.list.count; reader.at = reader.end) {
        reader.end = tokens_after_python_statement(&tokens, code, reader.at);
        reader.operators = 0;
        while (reader.at < reader.end) {
            uint32_t first = reader.at;
            if (!string_is_among(reader_text(&reader), KEYWORDS)) read_expression(&reader);
            reader.at += reader.at == first;
        }
    }
    return routine->nodes;
}
