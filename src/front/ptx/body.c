#include "front/ptx/body.h"

#include "front/ptx/grammar.h"

enum { LARGEST_BODY_MEBIBYTES = 128 };

typedef struct {
    Lexer lexer;
    PtxBody *body;
    LIST(PtxOperand) operands; // a stack, for the lists that are still open
    PtxVariableList variables; // of the current declaration
    bool is_call;              // parentheses then hold lists, and not expressions
    // The first `.loc` of the inline assembly that is being read, or NULL, and where the latest one in it starts.
    const PtxLocation *assembly;
    const char *assembly_read;
} BodyParser;

static void add_statement(BodyParser *parser, PtxStatement statement)
{
    LIST_PUSH(parser->lexer.arena, *parser->body, statement);
}

// Inline assembly may have spaces before the dots, as in `ld.global .f32`.
static const char *with_modifiers(Lexer *lexer, const char *word)
{
    if (lexer->token.kind != TOKEN_DOTTED) return word;
    LIST(char) text = {0};
    for (; *word; word++) LIST_PUSH(lexer->arena, text, *word);
    for (; lexer->token.kind == TOKEN_DOTTED; lexer_advance(lexer))
        for (size_t i = 0; i < lexer->token.length; i++) LIST_PUSH(lexer->arena, text, lexer->token.text[i]);
    return arena_text(lexer->arena, text.items, text.count);
}

static PtxOperand parse_operand(BodyParser *parser);

// operands = (operand ("," operand)*)? closer
static PtxOperand parse_operands(BodyParser *parser, PtxOperandKind kind, char closer)
{
    Lexer *lexer = &parser->lexer;
    uint32_t first = parser->operands.count;
    grammar_descend(lexer);
    if (lexer->token.kind != closer || kind != PTX_LIST) {
        do {
            PtxOperand part = parse_operand(parser);
            LIST_PUSH(lexer->arena, parser->operands, part);
        } while (lexer_accept(lexer, ','));
    }
    lexer_expect(lexer, closer);
    grammar_ascend(lexer);
    PtxOperand list = {.kind = (uint8_t)kind, .part_count = parser->operands.count - first};
    if (list.part_count)
        list.parts = arena_copy(lexer->arena, parser->operands.items + first, list.part_count, sizeof list);
    parser->operands.count = first;
    return list;
}

// named = name modifier* ("[" operand "]" | offset)
static PtxOperand parse_named(BodyParser *parser)
{
    Lexer *lexer = &parser->lexer;
    const char *name = with_modifiers(lexer, lexer_take(lexer, TOKEN_WORD, "a name"));
    if (!lexer_accept(lexer, '[')) return grammar_offset(lexer, name);
    PtxOperand element = parse_operands(parser, PTX_ELEMENT, ']');
    element.name = name;
    return element;
}

// Takes a '!' or a '-' only if a name follows, since otherwise it starts a constant.
static char accept_prefix(Lexer *lexer)
{
    Token prefix = lexer->token;
    if (prefix.kind != '!' && prefix.kind != '-') return 0;
    lexer_advance(lexer);
    if (grammar_at_name(lexer)) return (char)prefix.kind;
    lexer->token = prefix;
    lexer->next = prefix.text + prefix.length;
    lexer->line = prefix.line;
    return 0;
}

// simple-operand = "[" operands "]" ".unified"? | "{" operands "}" | "(" operands ")"
//                | ("!" | "-")? named | constant
static PtxOperand parse_simple_operand(BodyParser *parser)
{
    Lexer *lexer = &parser->lexer;
    if (lexer_accept(lexer, '[')) {
        PtxOperand address = parse_operands(parser, PTX_ADDRESS, ']');
        address.is_unified = lexer_accept_text(lexer, ".unified");
        return address;
    }
    if (lexer_accept(lexer, '{')) return parse_operands(parser, PTX_VECTOR, '}');
    if (parser->is_call && lexer->depth == 1 && lexer_accept(lexer, '(')) return parse_operands(parser, PTX_LIST, ')');
    char prefix = accept_prefix(lexer);
    PtxOperand result = grammar_at_name(lexer) ? parse_named(parser) : grammar_constant(lexer);
    result.prefix = prefix;
    return result;
}

// operand = simple-operand ("|" named)?
static PtxOperand parse_operand(BodyParser *parser)
{
    PtxOperand first = parse_simple_operand(parser);
    if (!lexer_accept(&parser->lexer, '|')) return first;
    PtxOperand parts[] = {first, parse_named(parser)};
    return (PtxOperand){
        .kind = PTX_PAIR, .part_count = 2, .parts = arena_copy(parser->lexer.arena, parts, 2, sizeof first)};
}

// label = name ":"
// instruction = ("@" "!"? name)? mnemonic modifier* operands ";"
static void parse_label_or_instruction(BodyParser *parser)
{
    Lexer *lexer = &parser->lexer;
    PtxStatement statement = {.kind = PTX_INSTRUCTION, .line = lexer->token.line};
    PtxInstruction *instruction = &statement.instruction;
    if (lexer_accept(lexer, '@')) {
        instruction->guard_negated = lexer_accept(lexer, '!');
        instruction->guard = lexer_take(lexer, TOKEN_WORD, "a predicate");
    }
    const char *word = lexer_take(lexer, TOKEN_WORD, "a statement");
    if (!instruction->guard && lexer_accept(lexer, ':')) {
        add_statement(parser, (PtxStatement){.kind = PTX_LABEL, .line = statement.line, .label = word});
        return;
    }
    instruction->mnemonic = with_modifiers(lexer, word);
    parser->is_call = !strncmp(word, "call", 4);
    PtxOperand list = parse_operands(parser, PTX_LIST, ';');
    instruction->operands = list.parts;
    instruction->operand_count = list.part_count;
    add_statement(parser, statement);
}

// position = file line column
static PtxPosition parse_position(Lexer *lexer)
{
    PtxPosition position;
    position.file = (uint32_t)lexer_take_integer(lexer, UINT32_MAX);
    position.line = (uint32_t)lexer_take_integer(lexer, UINT32_MAX);
    position.column = (uint32_t)lexer_take_integer(lexer, UINT32_MAX);
    return position;
}

static void expect_field(Lexer *lexer, const char *name)
{
    lexer_expect(lexer, ',');
    if (!lexer_accept_text(lexer, name)) lexer_fail_expecting(lexer, name);
}

// location = ".loc" position ("," "function_name" label offset "," "inlined_at" position)?
static PtxLocation *parse_location(Lexer *lexer)
{
    PtxLocation *location = ARENA_NEW(lexer->arena, PtxLocation, 1);
    location->position = parse_position(lexer);
    if (lexer->token.kind == ',') {
        expect_field(lexer, "function_name");
        int kind = lexer->token.kind == TOKEN_DOTTED ? TOKEN_DOTTED : TOKEN_WORD; // the section's own name will do
        location->function = grammar_offset(lexer, lexer_take(lexer, kind, "a label"));
        expect_field(lexer, "inlined_at");
        location->inlined_at = parse_position(lexer);
    }
    PtxSpan comment = lexer_trailing_comment(lexer);
    if (comment.text && memmem(comment.text, comment.length, "@[", 2))
        location->call_chain = arena_text(lexer->arena, comment.text, comment.length);
    return location;
}

static void add_directive(BodyParser *parser, uint32_t line, PtxDirective directive)
{
    PtxDirective *copy = arena_copy(parser->lexer.arena, &directive, 1, sizeof directive);
    add_statement(parser, (PtxStatement){.kind = PTX_DIRECTIVE, .line = line, .directive = copy});
}

// LLVM numbers the lines of inline assembly on from its statement's, though Triton's is in no source. So all of them
// get the first one's place. `gap` is the text between the token before the `.loc` and the `.loc` itself.
static PtxLocation *place_assembly(BodyParser *parser, PtxSpan gap, PtxLocation *location)
{
    static const char BEGIN[] = "// begin inline asm", END[] = "// end inline asm";
    const char *end = gap.text + gap.length;
    if (parser->assembly && memmem(parser->assembly_read, (size_t)(end - parser->assembly_read), END, strlen(END)))
        parser->assembly = NULL;
    if (parser->assembly && parser->assembly->position.column == location->position.column)
        *location = *parser->assembly;
    else
        parser->assembly = memmem(gap.text, gap.length, BEGIN, strlen(BEGIN)) ? location : NULL;
    parser->assembly_read = end;
    return location;
}

// dotted = location | linkage variables | directive
static void parse_dotted(BodyParser *parser)
{
    Lexer *lexer = &parser->lexer;
    uint32_t line = lexer->token.line;
    PtxSpan gap = {lexer->previous_end, .length = (size_t)(lexer->token.text - lexer->previous_end)};
    if (lexer_accept_text(lexer, ".loc")) {
        PtxLocation *location = place_assembly(parser, gap, parse_location(lexer));
        add_statement(parser, (PtxStatement){.kind = PTX_LOCATION, .line = line, .location = location});
        return;
    }
    PtxLinkage linkage = grammar_linkage(lexer);
    if (linkage == PTX_INTERNAL && !grammar_at_space(lexer)) {
        PtxDirective directive = grammar_directive(lexer);
        if (!directive.has_semicolon) directive.has_semicolon = lexer_accept(lexer, ';');
        add_directive(parser, line, directive);
        return;
    }
    parser->variables.count = 0;
    grammar_variables(lexer, linkage, &parser->variables);
    for (uint32_t i = 0; i < parser->variables.count; i++) {
        PtxVariable *variable = arena_copy(lexer->arena, &parser->variables.items[i], 1, sizeof *variable);
        add_statement(parser, (PtxStatement){.kind = PTX_DECLARATION, .line = line, .variable = variable});
    }
}

// A line of a debug section, such as `.b32 .debug_abbrev+12`.
// data = directive term (("," | "+" | "-") term)*, where term = "-"? token
static void parse_data(BodyParser *parser)
{
    Lexer *lexer = &parser->lexer;
    uint32_t line = lexer->token.line;
    PtxDirective directive = grammar_directive_name(lexer);
    for (;;) {
        if (lexer->token.kind == '-') grammar_directive_word(lexer, &directive);
        grammar_directive_word(lexer, &directive);
        if (lexer->token.kind != ',' && lexer->token.kind != '+' && lexer->token.kind != '-') break;
        grammar_directive_word(lexer, &directive);
    }
    add_directive(parser, line, directive);
}

// statements = ("{" | "}" | ";" | label | instruction | dotted-rule)*, whose braces are known to match
static void parse_statements(BodyParser *parser, void (*dotted_rule)(BodyParser *))
{
    Lexer *lexer = &parser->lexer;
    while (lexer->token.kind != TOKEN_END) {
        uint32_t line = lexer->token.line;
        if (lexer->token.kind == TOKEN_DOTTED)
            dotted_rule(parser);
        else if (lexer_accept(lexer, '{'))
            add_statement(parser, (PtxStatement){.kind = PTX_OPEN_SCOPE, .line = line});
        else if (lexer_accept(lexer, '}'))
            add_statement(parser, (PtxStatement){.kind = PTX_CLOSE_SCOPE, .line = line});
        else if (!lexer_accept(lexer, ';'))
            parse_label_or_instruction(parser);
    }
}

static bool parse_span(Arena *arena, const PtxModule *module, PtxSpan span, void (*dotted_rule)(BodyParser *),
                       PtxBody *body, Error *error)
{
    *body = (PtxBody){0};
    BodyParser parser = {lexer_new(arena, module->path, span, error), .body = body};
    if (setjmp(parser.lexer.failure)) return false;
    lexer_advance(&parser.lexer);
    parse_statements(&parser, dotted_rule);
    return true;
}

bool ptx_parse_body(Arena *arena, const PtxModule *module, const PtxFunction *function, PtxBody *body, Error *error)
{
    if (function->body.length > (size_t)LARGEST_BODY_MEBIBYTES << 20)
        return error_set(error, "%s:%u: '%.200s' passes the limit of %d MiB of PTX; unroll or inline less in it",
                         module->path, function->line, function->name, LARGEST_BODY_MEBIBYTES);
    return parse_span(arena, module, function->body, parse_dotted, body, error);
}

bool ptx_parse_section(Arena *arena, const PtxModule *module, const PtxSection *section, PtxBody *body, Error *error)
{
    return parse_span(arena, module, section->body, parse_data, body, error);
}
