// The bytes that a debug section's .b8, .b16, .b32 and .b64 directives spell.
#include "front/ptx/grammar.h"

// value = "-"? term (("+" | "-") term)*
static uint64_t parse_value(Lexer *lexer)
{
    uint64_t sum = 0;
    bool is_negated = lexer_accept(lexer, '-');
    do {
        uint64_t term = lexer->token.value;
        if (lexer_accept(lexer, TOKEN_WORD) || lexer_accept(lexer, TOKEN_DOTTED))
            term = 0;
        else if (!lexer_accept(lexer, TOKEN_INTEGER))
            lexer_fail_expecting(lexer, "a number or a label");
        sum += is_negated ? 0 - term : term;
    } while ((is_negated = lexer_accept(lexer, '-')) || lexer_accept(lexer, '+'));
    return sum;
}

static unsigned parse_width(Lexer *lexer)
{
    static const char *const DIRECTIVES[] = {".b8", ".b16", ".b32", ".b64"};
    for (unsigned i = 0; i < COUNT_OF(DIRECTIVES); i++)
        if (lexer_accept_text(lexer, DIRECTIVES[i])) return 1U << i;
    lexer_fail_expecting(lexer, ".b8, .b16, .b32 or .b64");
}

// section = "{" (label ":" | width value ("," value)*)* "}"
static void parse_section(Lexer *lexer, PtxSectionBytes *bytes)
{
    lexer_expect(lexer, '{');
    while (!lexer_accept(lexer, '}')) {
        if (lexer_accept(lexer, TOKEN_WORD)) {
            lexer_expect(lexer, ':');
            continue;
        }
        unsigned width = parse_width(lexer);
        do {
            uint64_t value = parse_value(lexer);
            for (unsigned i = 0; i < width; i++) LIST_PUSH(lexer->arena, *bytes, (uint8_t)(value >> 8 * i));
        } while (lexer_accept(lexer, ','));
    }
}

bool ptx_append_section(Arena *arena, const PtxModule *module, const PtxSection *section, PtxSectionBytes *bytes,
                        Error *error)
{
    Lexer lexer = lexer_new(arena, module->path, section->body, error);
    if (setjmp(lexer.failure)) return false;
    lexer_advance(&lexer);
    parse_section(&lexer, bytes);
    return true;
}
