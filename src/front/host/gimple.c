#include "front/host/gimple.h"

#include <pthread.h>

#include "front/host/blocks.h"
#include "front/host/globals.h"
#include "front/host/inference.h"

struct GimpleUnit {
    Arena arena; // which holds the unit too
    DumpIndex index;
    pthread_mutex_t lock; // over the arena, libdw, and what is read on first use
    LIST(const GimpleGlobal *) globals;
    NameTable *global_indices;
};

GimpleUnit *gimple_open(Bytes dump, Bytes object, Error *error)
{
    Arena arena = {0};
    GimpleUnit *unit = ARENA_NEW(&arena, GimpleUnit, 1);
    *unit = (GimpleUnit){.arena = arena, .index.arena = &unit->arena, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (object_symbols_read(&unit->arena, object, &unit->index.symbols, error)) {
        dwarf_index_open(&unit->arena, object, &unit->index.dwarf);
        if (dump_list_functions(&unit->index, dump, error)) return unit;
    }
    gimple_close(unit);
    return NULL;
}

void gimple_close(GimpleUnit *unit)
{
    if (!unit) return;
    dwarf_index_close(&unit->index.dwarf);
    Arena arena = unit->arena;
    arena_release(&arena);
}

StringList gimple_addresses_in_data(const GimpleUnit *unit)
{
    return unit->index.symbols.targets;
}

uint32_t gimple_function_count(const GimpleUnit *unit)
{
    return unit->index.functions.count;
}

const GimpleFunction *gimple_function(const GimpleUnit *unit, uint32_t index)
{
    return &unit->index.functions.items[index];
}

uint32_t gimple_find(const GimpleUnit *unit, const char *symbol)
{
    return names_find(unit->index.by_symbol, symbol, strlen(symbol));
}

static const GimpleBody *read_body(DumpIndex *index, const GimpleFunction *function)
{
    Arena scratch = {0};
    DumpScope scope = {.index = index,
                       .arena = index->arena,
                       .scratch = &scratch,
                       .body = ARENA_NEW(index->arena, GimpleBody, 1),
                       .types = {.arena = index->arena, .scratch = &scratch, .dwarf = &index->dwarf}};
    scope.body->result = NO_INDEX;
    bool is_read = dump_scope_declare(&scope, function->text) && dump_read_blocks(&scope, function->text->blocks);
    if (is_read) dump_infer_types(&scope, function->symbol);
    arena_release(&scratch);
    return is_read ? scope.body : NULL;
}

const GimpleBody *gimple_body(GimpleUnit *unit, uint32_t index)
{
    const GimpleFunction *function = gimple_function(unit, index);
    pthread_mutex_lock(&unit->lock);
    if (!function->text->is_parsed) function->text->body = read_body(&unit->index, function);
    function->text->is_parsed = true;
    const GimpleBody *body = function->text->body;
    pthread_mutex_unlock(&unit->lock);
    return body;
}

const GimpleGlobal *gimple_global(GimpleUnit *unit, const char *symbol)
{
    Bytes name = {symbol, strlen(symbol)};
    pthread_mutex_lock(&unit->lock);
    uint32_t *slot = names_slot(&unit->arena, &unit->global_indices, name.data, name.length);
    if (*slot == NO_INDEX) {
        LIST_PUSH(&unit->arena, unit->globals,
                  global_read(&unit->arena, &unit->index.symbols, &unit->index.dwarf, name));
        *slot = unit->globals.count - 1;
    }
    const GimpleGlobal *global = unit->globals.items[*slot];
    pthread_mutex_unlock(&unit->lock);
    return global;
}
