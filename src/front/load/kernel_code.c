#include "front/load/kernel_code.h"

#include <ctype.h>
#include <stdlib.h>
#include <xxhash.h>

// A function or a variable, which is read once however many kernels reach it.
typedef struct {
    uint64_t hash;
    IndexList named;      // the other symbols in it
    uint32_t last_kernel; // that reached it, counting from 1; 0 until it is read
} Symbol;

typedef struct {
    Arena arena;
    const PtxModule *module;
    Symbol *symbols; // the functions, then the variables
} Hasher;

static uint32_t find_symbol(const PtxModule *module, const char *name)
{
    uint32_t function = ptx_find_function(module, name);
    uint32_t variable = function == NO_INDEX ? ptx_find_variable(module, name) : NO_INDEX;
    return variable == NO_INDEX ? function : module->functions.count + variable;
}

static void add_text(Symbol *symbol, const char *text)
{
    symbol->hash = XXH3_64bits_withSeed(text, strlen(text), symbol->hash);
}

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%' || c == '.';
}

static void add_code(Hasher *hasher, Symbol *symbol, PtxSpan code)
{
    if (!code.text) return;
    symbol->hash = XXH3_64bits_withSeed(code.text, code.length, symbol->hash);
    Arena scratch = {.out_of_memory = hasher->arena.out_of_memory};
    for (const char *at = code.text, *end = at + code.length; at < end; at++) {
        const char *word = at;
        while (at < end && is_in_word(*at)) at++;
        size_t length = (size_t)(at - word);
        if (length == strlen(".loc") && string_after(word, ".loc")) {
            const char *path = ptx_file_path(hasher->module, (uint32_t)strtoul(at, NULL, 10));
            add_text(symbol, path ? path : "");
        }
        if (!length || *word == '%' || isdigit((unsigned char)*word) || memchr(word, '.', length)) continue;
        uint32_t named = find_symbol(hasher->module, arena_text(&scratch, word, length));
        if (named != NO_INDEX) LIST_PUSH(&hasher->arena, symbol->named, named);
    }
    arena_release(&scratch);
}

static void add_variable(Hasher *hasher, Symbol *symbol, const PtxVariable *variable)
{
    uint64_t shape[] = {variable->space, variable->linkage, variable->alignment, variable->pointer_alignment,
                        variable->bytes};
    symbol->hash = XXH3_64bits_withSeed(shape, sizeof shape, symbol->hash);
    add_text(symbol, variable->type ? variable->type : "");
    add_code(hasher, symbol, variable->initializer);
}

static void read_symbol(Hasher *hasher, uint32_t index)
{
    const PtxModule *module = hasher->module;
    Symbol *symbol = &hasher->symbols[index];
    if (index >= module->functions.count) {
        add_variable(hasher, symbol, &module->variables.items[index - module->functions.count]);
        return;
    }
    const PtxFunction *function = &module->functions.items[index];
    for (uint32_t i = 0; i < function->parameters.count; i++)
        add_variable(hasher, symbol, &function->parameters.items[i]);
    for (uint32_t i = 0; i < function->directives.count; i++) {
        const PtxDirective *directive = &function->directives.items[i];
        add_text(symbol, directive->name);
        for (uint32_t j = 0; j < directive->words.count; j++) add_text(symbol, directive->words.items[j]);
    }
    add_code(hasher, symbol, function->body);
}

const uint64_t *kernel_code_hashes(Arena *arena, const LoadedModule *module, const PtxModule *build)
{
    uint64_t *hashes = ARENA_NEW(arena, uint64_t, module->kernel_count);
    if (!build) return hashes;
    Hasher hasher = {.arena.out_of_memory = arena->out_of_memory, .module = build};
    hasher.symbols = ARENA_NEW(&hasher.arena, Symbol, (size_t)build->functions.count + build->variables.count);
    IndexList pending = {0};
    for (uint32_t kernel = 0; kernel < module->kernel_count; kernel++) {
        uint32_t first = find_symbol(build, module->kernels[kernel].symbol);
        if (first != NO_INDEX) LIST_PUSH(&hasher.arena, pending, first);
        while (pending.count) {
            uint32_t index = pending.items[--pending.count];
            Symbol *symbol = &hasher.symbols[index];
            if (symbol->last_kernel == kernel + 1) continue;
            if (!symbol->last_kernel) read_symbol(&hasher, index);
            symbol->last_kernel = kernel + 1;
            hashes[kernel] = XXH3_64bits_withSeed(&symbol->hash, sizeof symbol->hash, hashes[kernel]);
            for (uint32_t i = 0; i < symbol->named.count; i++)
                LIST_PUSH(&hasher.arena, pending, symbol->named.items[i]);
        }
    }
    arena_release(&hasher.arena);
    return hashes;
}
