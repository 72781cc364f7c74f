// The rules of the grammar that modules and bodies share. Private to src/front/ptx.
#ifndef CUWIDTH_FRONT_PTX_GRAMMAR_H
#define CUWIDTH_FRONT_PTX_GRAMMAR_H

#include "front/ptx/body.h"
#include "front/ptx/lexer.h"

// Indexed by PtxLinkage and PtxSpace.
extern const char *const PTX_LINKAGES[PTX_COMMON + 1];
extern const char *const PTX_SPACES[PTX_TEX + 1];

// Operands and expressions are the only recursive rules, and these keep them from overflowing the stack.
void grammar_descend(Lexer *lexer);
void grammar_ascend(Lexer *lexer);

// A constant expression, as a PTX_INTEGER, a PTX_SINGLE or a PTX_DOUBLE.
PtxOperand grammar_constant(Lexer *lexer);
// Makes the operand for a name that has been taken, with any constant that is added to it.
PtxOperand grammar_offset(Lexer *lexer, const char *name);
bool grammar_at_name(const Lexer *lexer);

PtxLinkage grammar_linkage(Lexer *lexer);
bool grammar_at_space(const Lexer *lexer);
PtxDirective *grammar_attribute(Lexer *lexer);
PtxVariable grammar_parameter(Lexer *lexer);
// Appends each variable that one statement declares.
void grammar_variables(Lexer *lexer, PtxLinkage linkage, PtxVariableList *variables);

// Takes a directive's name, and leaves its words to the caller.
PtxDirective grammar_directive_name(Lexer *lexer);
void grammar_directive_word(Lexer *lexer, PtxDirective *directive);
// Any directive that needs no structure of its own. A known one ends where its kind does. Any other ends with its line,
// or before a brace, a semicolon or another directive.
PtxDirective grammar_directive(Lexer *lexer);

#endif
