// Turns the terms of host code into the prover's polynomials and facts. What is no sum, product, quotient or choice
// becomes an atom that may be any value of its type.
#ifndef CUWIDTH_CHECK_PROVE_HOST_TERMS_H
#define CUWIDTH_CHECK_PROVE_HOST_TERMS_H

#include "check/prove/launch_terms.h"
#include "check/prove/symbolic.h"

typedef enum {
    HOST_MACHINE, // an operation wraps, unless the facts so far show that it fits
    HOST_EXACT,   // none does, but in the test of a choice
} HostArithmetic;

typedef struct {
    Symbolic *symbolic;
    const Terms *terms;
    NameTable *positions;
    struct Translation *translations; // by position
    unsigned round;                   // starting another forgets the wraps, which newer facts may rule out
    unsigned wraps;                   // how often a result has had one so far
    unsigned depth, steps;
} Translator;

// It can translate the terms that are listed.
Translator translator_create(Symbolic *symbolic, const Terms *terms, IndexList listed);
// Must come before any use of the input.
void translate_input(Translator *translator, Term input, Range range);
Polynomial translate_number(Translator *translator, Term term, HostArithmetic arithmetic);
// Adds facts that follow from the truth's value on the machine.
void translate_truth(Translator *translator, Facts *facts, Term truth, bool holds);
// The value of this type that has the same low bits.
Polynomial translate_wrap(Translator *translator, Polynomial a, TermType type);

#endif
