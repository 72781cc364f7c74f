#include "load/kernel_code.h"

#include <ctype.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/names.h"
#include "base/strings.h"

typedef struct {
    Arena arena;
    const PtxModule *module;
    uint64_t hash;
    NameTable *seen;
    StringList pending; // words that may name a function or a variable
} Hasher;

static void add_text(Hasher *hasher, const char *text)
{
    hasher->hash = XXH3_64bits_withSeed(text, strlen(text), hasher->hash);
}

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%' || c == '.';
}

static void add_code(Hasher *hasher, PtxSpan code)
{
    if (!code.text) return;
    hasher->hash = XXH3_64bits_withSeed(code.text, code.length, hasher->hash);
    for (const char *at = code.text, *end = at + code.length; at < end; at++) {
        const char *word = at;
        while (at < end && is_in_name(*at)) at++;
        size_t length = (size_t)(at - word);
        if (length == strlen(".loc") && string_after(word, ".loc")) {
            const char *path = ptx_file_path(hasher->module, (uint32_t)strtoul(at, NULL, 10));
            add_text(hasher, path ? path : "");
        }
        if (!length || *word == '%' || isdigit((unsigned char)*word)) continue;
        uint32_t *slot = names_slot(&hasher->arena, &hasher->seen, word, length);
        if (*slot == NO_INDEX) LIST_PUSH(&hasher->arena, hasher->pending, arena_text(&hasher->arena, word, length));
        *slot = 0;
    }
}

static void add_variable(Hasher *hasher, const PtxVariable *variable)
{
    add_text(hasher,
             arena_format(&hasher->arena, "%d %d %s %u %u %llu", variable->space, variable->linkage, variable->type,
                          variable->alignment, variable->pointer_alignment, (unsigned long long)variable->bytes));
    add_code(hasher, variable->initializer);
}

static void add_function(Hasher *hasher, const PtxFunction *function)
{
    for (uint32_t i = 0; i < function->parameters.count; i++) add_variable(hasher, &function->parameters.items[i]);
    for (uint32_t i = 0; i < function->directives.count; i++) {
        const PtxDirective *directive = &function->directives.items[i];
        add_text(hasher, directive->name);
        for (uint32_t j = 0; j < directive->words.count; j++) add_text(hasher, directive->words.items[j]);
    }
    add_code(hasher, function->body);
}

uint64_t kernel_code_hash(const PtxModule *module, const char *symbol)
{
    Hasher hasher = {.module = module};
    LIST_PUSH(&hasher.arena, hasher.pending, symbol);
    while (hasher.pending.count) {
        const char *name = hasher.pending.items[--hasher.pending.count];
        uint32_t function = ptx_find_function(module, name), variable = ptx_find_variable(module, name);
        if (function != NO_INDEX) add_function(&hasher, &module->functions.items[function]);
        if (variable != NO_INDEX) add_variable(&hasher, &module->variables.items[variable]);
    }
    arena_release(&hasher.arena);
    return hasher.hash;
}
