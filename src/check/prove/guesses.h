// What guesses.c and private_memory.c share.
#ifndef CUWIDTH_CHECK_PROVE_GUESSES_H
#define CUWIDTH_CHECK_PROVE_GUESSES_H

#include "check/prove/symbolic.h"

// What is known of a value under a guard. Little work goes into a bound that is better than `guessed`.
Guess guess_describe(Symbolic *symbolic, Polynomial a, uint32_t guard, Range guessed);
// Widens `all` to one of a few usual ranges, so that guessing ends.
void guess_include(Guess *all, Guess one, unsigned bits);

// These need every value to have been evaluated.
bool private_reads_only(Symbolic *symbolic, const Value *load, const Value *store);
// The guess, widened to hold all that the load may read.
Guess private_check_load(Symbolic *symbolic, const Value *load, Guess guess);

#endif
