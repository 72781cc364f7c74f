// What code that is not read can get at, through the values that it is given.
#include "host/read/reader.h"

enum { MOST_SEARCHED_CELLS = 512 };

static void add_written_values(HostReader *reader, HostCell top, IndexList *work)
{
    IndexList cells = {0};
    for (HostCell around = cell_node(reader, top)->parent; around != NO_CELL;
         around = cell_node(reader, around)->parent)
        if (cell_node(reader, around)->last_write != NO_INDEX)
            LIST_PUSH(&reader->run, *work, reader->writes.items[cell_node(reader, around)->last_write].value);
    LIST_PUSH(&reader->run, cells, top);
    for (uint32_t i = 0; i < cells.count && i < MOST_SEARCHED_CELLS; i++) {
        const CellNode *node = cell_node(reader, cells.items[i]);
        for (uint32_t w = node->last_write; w != NO_INDEX && work->count < MOST_SEARCHED_CELLS;) {
            LIST_PUSH(&reader->run, *work, reader->writes.items[w].value);
            w = reader->writes.items[w].previous;
        }
        for (HostCell child = node->first_child; child != NO_CELL; child = cell_node(reader, child)->next_sibling)
            LIST_PUSH(&reader->run, cells, child);
    }
}

IndexList held_pointers(HostReader *reader, Term value, bool is_deep)
{
    IndexList work = {0}, pointers = {0};
    NameTable *seen = NULL;
    LIST_PUSH(&reader->run, work, value);
    for (uint32_t i = 0; i < work.count; i++) {
        const TermNode node = *reader_term(reader, work.items[i]);
        if (node.op != TERM_SELECT && node.op < TERM_POINTER) continue;
        uint32_t *mark = names_slot(&reader->run, &seen, &work.items[i], sizeof(Term));
        if (*mark != NO_INDEX) continue;
        *mark = 0;
        reader->steps++;
        if (node.op == TERM_POINTER) LIST_PUSH(&reader->run, pointers, work.items[i]);
        if (node.op == TERM_SELECT)
            for (unsigned side = 1; side < 3; side++) LIST_PUSH(&reader->run, work, node.operands[side]);
        else if ((is_deep || node.op == TERM_AGGREGATE) && cell_root(reader, node.index)->origin == ORIGIN_LOCAL)
            add_written_values(reader, node.index, &work);
    }
    return pointers;
}

void value_escapes(HostReader *reader, Term value)
{
    IndexList pointers = reader->has_launcher_pointers ? held_pointers(reader, value, true) : (IndexList){0};
    FOR_EACH (pointer, pointers) {
        Callee *function = cell_node(reader, reader_term(reader, *pointer)->index)->function;
        if (function) callee_escapes(reader, function, "its address goes to code that was not read");
    }
}
