#include "front/load/open_unit.h"

#include <limits.h>
#include <stdlib.h>

OpenUnit *unit_new(const Unit *unit, UnitAccess access)
{
    OpenUnit *open = calloc(1, sizeof *open);
    if (!open) return NULL;
    open->unit = unit;
    open->access = access;
    open->has_unsigned_char = CHAR_MIN == 0; // what is compiled already was most likely compiled for this machine
    pthread_mutex_init(&open->types.lock, NULL);
    return open;
}

void unit_close(OpenUnit *unit)
{
    for (OpenUnit *next; unit; unit = next) {
        next = unit->next_target;
        binary_close(unit->binary);
        debug_info_close(unit->types.host);
        pthread_mutex_destroy(&unit->types.lock);
        arena_release(&unit->types.arena);
        arena_release(&unit->arena);
        free(unit);
    }
}
