// The directives that are kept as their words, and where each kind of them ends.
#include "base/strings.h"
#include "front/ptx/grammar.h"

static const char *const WITH_SEMICOLON[] = {"pragma", "alias", "callprototype", "calltargets", "branchtargets", NULL};
// These take numbers or strings, or nothing, and have no semicolon.
static const char *const WITH_CONSTANTS[] = {"maxnreg",
                                             "local_maxnreg",
                                             "maxntid",
                                             "reqntid",
                                             "minnctapersm",
                                             "maxnctapersm",
                                             "minperctamemory",
                                             "noreturn",
                                             "abi_preserve",
                                             "abi_preserve_control",
                                             "reqnctapercluster",
                                             "explicitcluster",
                                             "maxclusterrank",
                                             "blocksareclusters",
                                             "language",
                                             "loc_intermediate",
                                             "nv_intermediate_source_section",
                                             NULL};
// These have rules of their own in module.c.
static const char *const OF_HEADER[] = {"version", "target", "address_size", NULL};

bool ptx_directive_is_known(const PtxDirective *directive)
{
    return string_is_among(directive->name, WITH_SEMICOLON) || string_is_among(directive->name, WITH_CONSTANTS) ||
           string_is_among(directive->name, OF_HEADER);
}

PtxDirective grammar_directive_name(Lexer *lexer)
{
    return (PtxDirective){.name = lexer_take(lexer, TOKEN_DOTTED, "a directive") + 1};
}

void grammar_directive_word(Lexer *lexer, PtxDirective *directive)
{
    if (lexer->token.kind == '{' || lexer->token.kind == '}') lexer_fail_expecting(lexer, "the rest of the directive");
    const char *word = lexer_take(lexer, lexer->token.kind, "the rest of the directive");
    LIST_PUSH(lexer->arena, directive->words, word);
}

// words = token* ";"
static void read_to_semicolon(Lexer *lexer, PtxDirective *directive)
{
    while (!lexer_accept(lexer, ';')) grammar_directive_word(lexer, directive);
    directive->has_semicolon = true;
}

// constants = ((integer | string) ","?)*
static void read_constants(Lexer *lexer, PtxDirective *directive)
{
    while (lexer->token.kind == TOKEN_INTEGER || lexer->token.kind == TOKEN_STRING) {
        grammar_directive_word(lexer, directive);
        if (lexer->token.kind == ',') grammar_directive_word(lexer, directive);
    }
}

static bool ends_unknown_directive(const Token *token, uint32_t line)
{
    return token->line != line || token->kind == TOKEN_END || token->kind == TOKEN_DOTTED || token->kind == ';' ||
           token->kind == '{' || token->kind == '}';
}

PtxDirective grammar_directive(Lexer *lexer)
{
    uint32_t line = lexer->token.line;
    PtxDirective directive = grammar_directive_name(lexer);
    if (string_is_among(directive.name, WITH_SEMICOLON))
        read_to_semicolon(lexer, &directive);
    else if (string_is_among(directive.name, WITH_CONSTANTS))
        read_constants(lexer, &directive);
    else
        while (!ends_unknown_directive(&lexer->token, line)) grammar_directive_word(lexer, &directive);
    return directive;
}
