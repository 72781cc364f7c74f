// Lists of words, in which the decoder's tables are written. Dots or spaces part the words, so a mnemonic is such a
// list too. A listed word that ends in `*` stands for all that start so.
#ifndef CUWIDTH_IR_CODE_WORDS_H
#define CUWIDTH_IR_CODE_WORDS_H

#include <stdbool.h>

#include "base/arena.h"

// Where the word stands in the list, or NO_INDEX.
uint32_t words_position(const char *list, const char *word);
// The place in the list, counted from 1, of the mnemonic's first word that is in it; or 0.
uint32_t words_first_shared(const char *list, const char *mnemonic);
// Whether the list has each modifier of the mnemonic.
bool words_cover_modifiers(const char *list, const char *mnemonic);
// Whether a mnemonic has the opcode and each modifier of a name such as "cp.bulk", which ends at a space or a NUL.
bool mnemonic_has_name(const char *mnemonic, const char *name);

static inline bool words_have(const char *list, const char *word)
{
    return words_position(list, word) != NO_INDEX;
}

#endif
