#include "ir/code/words.h"

#include <string.h>

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (text[length] && text[length] != '.' && text[length] != ' ') length++;
    return length;
}

static const char *next_word(const char *text)
{
    text += word_length(text);
    return text + (*text != '\0');
}

uint32_t words_position(const char *list, const char *word)
{
    size_t length = word_length(word);
    for (uint32_t position = 0; *list; position++, list = next_word(list)) {
        if (*list != *word) continue;
        size_t own = word_length(list);
        bool is_prefix = own && list[own - 1] == '*' && length >= own - 1;
        if ((is_prefix || own == length) && !memcmp(list, word, own - is_prefix)) return position;
    }
    return NO_INDEX;
}

uint32_t words_first_shared(const char *list, const char *mnemonic)
{
    for (const char *word = mnemonic; *word; word = next_word(word))
        if (words_have(list, word)) return words_position(list, word) + 1;
    return 0;
}

bool words_cover_modifiers(const char *list, const char *mnemonic)
{
    for (const char *word = next_word(mnemonic); *word; word = next_word(word))
        if (!words_have(list, word)) return false;
    return true;
}

bool mnemonic_has_name(const char *mnemonic, const char *name)
{
    if (*name != *mnemonic || words_position(mnemonic, name) != 0) return false;
    while (*(name += word_length(name)) == '.')
        if (!words_have(mnemonic, ++name)) return false;
    return true;
}
