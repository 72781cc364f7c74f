// Declarations of variables and parameters, and their initializers.
#include "front/ptx/grammar.h"

const char *const PTX_LINKAGES[] = {"", ".extern", ".visible", ".weak", ".common"};
const char *const PTX_SPACES[] = {".reg", ".const", ".global", ".local", ".param", ".shared", ".tex"};

static const struct {
    const char *spelling;
    uint32_t bytes;
} VARIABLE_TYPES[] = {
    {".b8", 1},     {".b16", 2},   {".b32", 4},    {".b64", 8},        {".pred", 1},    {".f32", 4},
    {".f64", 8},    {".u8", 1},    {".u16", 2},    {".u32", 4},        {".u64", 8},     {".s8", 1},
    {".s16", 2},    {".s32", 4},   {".s64", 8},    {".f16", 2},        {".f16x2", 4},   {".bf16", 2},
    {".bf16x2", 4}, {".b128", 16}, {".texref", 8}, {".samplerref", 8}, {".surfref", 8},
};

// attribute = (".attribute" "(" token* ")")?
PtxDirective *grammar_attribute(Lexer *lexer)
{
    if (!lexer_at(lexer, ".attribute")) return NULL;
    PtxDirective *attribute = ARENA_NEW(lexer->arena, PtxDirective, 1);
    *attribute = grammar_directive_name(lexer);
    if (lexer->token.kind != '(') lexer_fail_expecting(lexer, "'('");
    size_t depth = 0;
    do {
        depth += lexer->token.kind == '(';
        depth -= lexer->token.kind == ')';
        grammar_directive_word(lexer, attribute);
    } while (depth);
    return attribute;
}

PtxLinkage grammar_linkage(Lexer *lexer)
{
    for (uint32_t linkage = 0; linkage < COUNT_OF(PTX_LINKAGES); linkage++)
        if (linkage != PTX_INTERNAL && lexer_accept_text(lexer, PTX_LINKAGES[linkage])) return (PtxLinkage)linkage;
    return PTX_INTERNAL;
}

static uint32_t find_space(const Lexer *lexer)
{
    for (uint32_t space = 0; space < COUNT_OF(PTX_SPACES); space++)
        if (lexer_at(lexer, PTX_SPACES[space])) return space;
    return NO_INDEX;
}

bool grammar_at_space(const Lexer *lexer)
{
    return find_space(lexer) != NO_INDEX || lexer_at(lexer, ".align");
}

static bool accept_space(Lexer *lexer, PtxSpace *space)
{
    uint32_t found = find_space(lexer);
    if (found != NO_INDEX) *space = (PtxSpace)found;
    return found != NO_INDEX && lexer_accept(lexer, TOKEN_DOTTED);
}

static bool accept_alignment(Lexer *lexer, uint32_t *alignment)
{
    if (!lexer_accept_text(lexer, ".align")) return false;
    if (lexer->token.kind == TOKEN_INTEGER && __builtin_popcountll(lexer->token.value) != 1)
        lexer_fail(lexer, "an alignment must be a power of two");
    *alignment = (uint32_t)lexer_take_integer(lexer, UINT32_MAX);
    return true;
}

static bool accept_type(Lexer *lexer, PtxVariable *variable)
{
    for (size_t i = 0; i < COUNT_OF(VARIABLE_TYPES); i++) {
        if (!lexer_accept_text(lexer, VARIABLE_TYPES[i].spelling)) continue;
        variable->type = VARIABLE_TYPES[i].spelling + 1;
        variable->type_bytes = VARIABLE_TYPES[i].bytes;
        return true;
    }
    return false;
}

// qualifier = alignment | type | ".v2" | ".v4" | attribute | ".ptr" space? alignment?
static void parse_qualifier(Lexer *lexer, PtxVariable *variable)
{
    if (accept_alignment(lexer, &variable->alignment) || accept_type(lexer, variable)) return;
    if (lexer_accept_text(lexer, ".v2")) {
        variable->lanes = 2;
    } else if (lexer_accept_text(lexer, ".v4")) {
        variable->lanes = 4;
    } else if (lexer_accept_text(lexer, ".ptr")) {
        variable->is_pointer = true;
        accept_space(lexer, &variable->pointer_space);
        accept_alignment(lexer, &variable->pointer_alignment);
    } else if (lexer_at(lexer, ".attribute")) {
        variable->attribute = grammar_attribute(lexer);
    } else {
        lexer_fail_expecting(lexer, "a type");
    }
}

// specifiers = alignment? space qualifier+
static PtxVariable parse_specifiers(Lexer *lexer, PtxLinkage linkage)
{
    PtxVariable variable = {.linkage = linkage, .lanes = 1};
    accept_alignment(lexer, &variable.alignment);
    if (!accept_space(lexer, &variable.space)) lexer_fail_expecting(lexer, "a state space, such as .param");
    while (lexer->token.kind == TOKEN_DOTTED || !variable.type) parse_qualifier(lexer, &variable);
    return variable;
}

// `open_dimension` is the length of a first dimension that is written `[]`.
static void count_bytes(Lexer *lexer, PtxVariable *variable, uint64_t open_dimension)
{
    variable->bytes = (uint64_t)variable->type_bytes * variable->lanes;
    for (uint32_t i = 0; i < variable->dimensions.count; i++) {
        uint64_t dimension = variable->dimensions.items[i];
        if (__builtin_mul_overflow(variable->bytes, dimension || i ? dimension : open_dimension, &variable->bytes))
            lexer_fail(lexer, "the size of '%.100s' does not fit in 64 bits", variable->name);
    }
}

// declarator = name ("<" integer ">")? ("[" constant? "]")*
static PtxVariable parse_declarator(Lexer *lexer, PtxVariable variable)
{
    variable.line = lexer->token.line;
    variable.name = lexer_take(lexer, TOKEN_WORD, "a name");
    variable.is_run = lexer_accept(lexer, '<');
    if (variable.is_run) {
        variable.run_length = (uint32_t)lexer_take_integer(lexer, UINT32_MAX);
        lexer_expect(lexer, '>');
    }
    while (lexer_accept(lexer, '[')) {
        uint64_t dimension = lexer->token.kind == ']' ? 0 : grammar_constant(lexer).value;
        LIST_PUSH(lexer->arena, variable.dimensions, dimension);
        lexer_expect(lexer, ']');
    }
    count_bytes(lexer, &variable, 0);
    return variable;
}

// parameter = specifiers declarator
PtxVariable grammar_parameter(Lexer *lexer)
{
    return parse_declarator(lexer, parse_specifiers(lexer, PTX_INTERNAL));
}

// plain-value = constant | "generic(" name ")" offset | name offset
static void parse_plain_value(Lexer *lexer, PtxInitial *initial)
{
    if (!grammar_at_name(lexer)) {
        initial->value = grammar_constant(lexer);
        return;
    }
    const char *name = lexer_take(lexer, TOKEN_WORD, "a name");
    initial->is_generic = !strcmp(name, "generic") && lexer_accept(lexer, '(');
    if (initial->is_generic) {
        name = lexer_take(lexer, TOKEN_WORD, "a name");
        lexer_expect(lexer, ')');
    }
    initial->value = grammar_offset(lexer, name);
}

// value = plain-value | name "=" plain-value | integer "(" plain-value ")"
static PtxInitial parse_initial_value(Lexer *lexer)
{
    PtxInitial initial = {0};
    parse_plain_value(lexer, &initial);
    if (initial.value.kind == PTX_NAME && lexer_accept(lexer, '=')) {
        initial.field = initial.value.name;
        parse_plain_value(lexer, &initial);
    } else if (initial.value.kind == PTX_INTEGER && initial.value.value && lexer_accept(lexer, '(')) {
        initial.mask = initial.value.value;
        parse_plain_value(lexer, &initial);
        lexer_expect(lexer, ')');
    }
    return initial;
}

// initializer = value | "{" (initializer ("," initializer)*)? "}"
// Returns the number of items in the outermost braces.
static uint64_t parse_initializer(Lexer *lexer, PtxInitialVisitor *visit, void *context)
{
    uint64_t items = 0;
    for (size_t depth = 0;; lexer_expect(lexer, ',')) {
        for (; lexer_accept(lexer, '{'); depth++) {
            items += depth == 1;
            visit(context, &(PtxInitial){.brace = '{'});
        }
        if (lexer->token.kind != '}') {
            items += depth == 1;
            PtxInitial initial = parse_initial_value(lexer);
            visit(context, &initial);
        }
        for (; depth && lexer_accept(lexer, '}'); depth--) visit(context, &(PtxInitial){.brace = '}'});
        if (!depth) return items;
    }
}

bool ptx_walk_initializer(Arena *arena, const PtxModule *module, const PtxVariable *variable, PtxInitialVisitor *visit,
                          void *context, Error *error)
{
    Lexer lexer = lexer_new(arena, module->path, variable->initializer, error);
    if (setjmp(lexer.failure)) return false;
    lexer_advance(&lexer);
    parse_initializer(&lexer, visit, context);
    return true;
}

static void ignore_initial(void *context, const PtxInitial *initial)
{
    (void)context, (void)initial;
}

// An initializer is read now only if it decides the variable's size, or has no braces to delimit it.
static void delimit_initializer(Lexer *lexer, PtxVariable *variable)
{
    if (variable->bytes && lexer->token.kind == '{') {
        variable->initializer = lexer_skip_braces(lexer);
        return;
    }
    Token first = lexer->token;
    uint64_t items = parse_initializer(lexer, ignore_initial, NULL);
    variable->initializer = (PtxSpan){first.text, (size_t)(lexer->previous_end - first.text), first.line};
    count_bytes(lexer, variable, items);
}

// variables = specifiers declarator ("=" initializer)? ("," declarator ("=" initializer)?)* ";"
void grammar_variables(Lexer *lexer, PtxLinkage linkage, PtxVariableList *variables)
{
    PtxVariable shared_part = parse_specifiers(lexer, linkage);
    do {
        PtxVariable variable = parse_declarator(lexer, shared_part);
        if (lexer_accept(lexer, '=')) delimit_initializer(lexer, &variable);
        LIST_PUSH(lexer->arena, *variables, variable);
    } while (lexer_accept(lexer, ','));
    lexer_expect(lexer, ';');
}
