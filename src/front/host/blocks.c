#include "front/host/blocks.h"

#include "front/host/operands.h"
#include "front/host/statements.h"

typedef struct {
    LIST(DumpLine) lines; // without comments and labels
    IndexList successors; // by gcc's numbers
} BlockText;

typedef struct {
    DumpScope *scope;
    LIST(BlockText) texts;
    NameTable *by_number, *by_label, *by_landing_pad;
    bool is_in_successors, has_failed;
    bool is_complete; // the closing brace was read, so the dump was not cut short
} Reader;

static void add_block(Reader *reader, uint32_t number)
{
    *names_slot(reader->scope->scratch, &reader->by_number, &number, sizeof number) = reader->texts.count;
    LIST_PUSH(reader->scope->scratch, reader->texts, (BlockText){0});
}

static uint32_t find_block(Reader *reader, const NameTable *table, const void *key, size_t length)
{
    uint32_t block = names_find(table, key, length);
    reader->has_failed |= block == NO_INDEX;
    return block;
}

static uint32_t take_block_number(Reader *reader, const char **at)
{
    Wide printed = NO_INDEX;
    dump_take_number(at, &printed);
    uint32_t number = (uint32_t)printed;
    return find_block(reader, reader->by_number, &number, sizeof number);
}

// `;;   basic block 3, loop depth 0`, or `;;    succ:       4` and then a line for each further successor.
static void sort_comment(Reader *reader, const char *at)
{
    Wide number;
    if (dump_take(&at, DUMP_BLOCK_MARK) && dump_take_number(&at, &number)) {
        add_block(reader, (uint32_t)number);
        reader->is_in_successors = false;
        return;
    }
    at += strspn(at, "; ");
    reader->is_in_successors |= dump_take(&at, "succ:");
    at = skip_blanks(at);
    if (reader->is_in_successors && dump_take_number(&at, &number))
        LIST_PUSH(reader->scope->scratch, reader->texts.items[reader->texts.count - 1].successors, (uint32_t)number);
}

static void sort_line(Reader *reader, DumpLine line)
{
    DumpScope *scope = reader->scope;
    uint32_t block = reader->texts.count - 1;
    const char *at = line.text;
    if (string_after(at, ";;")) {
        sort_comment(reader, at);
    } else if (string_ends_with(at, ":")) {
        *names_slot(scope->scratch, &reader->by_label, at, strlen(at) - 1) = block;
        *names_slot(scope->scratch, &reader->by_landing_pad, &line.landing_pad, sizeof line.landing_pad) = block;
    } else if (reader->is_in_successors) {
        reader->is_complete |= string_equals(at, "}");
    } else if (*at) {
        LIST_PUSH(scope->scratch, reader->texts.items[block].lines, line);
        if (scope->result_type->type.kind == GIMPLE_AGGREGATE && dump_take(&at, "return ") &&
            string_ends_with(at, "(D);"))
            dump_scope_name_result(scope, dump_take_word(&at).whole);
    }
}

// `# i_1 = PHI <0(2), i_5(4)>`, from after the mark. Debug statements start alike.
static void read_phi(Reader *reader, const char *at, GimpleBlock *block)
{
    if (!strstr(at, " = PHI <")) return;
    GimpleOperand result = dump_take_operand(reader->scope, &at);
    GimplePhi phi = {.variable = result.variable};
    reader->has_failed |= result.kind != GIMPLE_VARIABLE || !dump_take(&at, " = PHI <");
    for (; *at != '>' && !reader->has_failed; dump_take(&at, ", ")) {
        GimpleIncoming incoming = {.value = dump_take_operand(reader->scope, &at)};
        reader->has_failed |= !dump_take(&at, "(");
        incoming.from = take_block_number(reader, &at);
        dump_take(&at, ")");
        LIST_PUSH(reader->scope->arena, phi.incoming, incoming);
    }
    LIST_PUSH(reader->scope->arena, block->phis, phi);
}

// `<L8> [INV]`, where the brackets hold a probability.
static uint32_t take_label(Reader *reader, const char **at)
{
    const char *label = *at;
    size_t length = strcspn(label, " ,");
    *at += strcspn(label, ",");
    return find_block(reader, reader->by_label, label, length);
}

// `switch (a_1) <default: <L2> [INV], case 1 ... 4: <L0> [INV], case 9: <L1> [INV]>`, from after the bracket.
static void read_switch(Reader *reader, const char *at, GimpleBlock *block)
{
    block->ending = GIMPLE_SWITCHES;
    dump_take_operation(reader->scope, &at, &block->last);
    reader->has_failed |= block->last.code != GIMPLE_COPY || !dump_take(&at, ") <default: ");
    block->otherwise = take_label(reader, &at);
    while (dump_take(&at, ", case ")) {
        GimpleCase one = {0};
        reader->has_failed |= !dump_take_number(&at, &one.low);
        if (!dump_take(&at, " ... ") || !dump_take_number(&at, &one.high)) one.high = one.low;
        dump_take(&at, ": ");
        one.block = take_label(reader, &at);
        LIST_PUSH(reader->scope->arena, block->cases, one);
    }
    reader->has_failed |= *at != 0;
}

static void read_condition(Reader *reader, const char *at, GimpleBlock *block)
{
    block->ending = GIMPLE_BRANCHES;
    dump_take_operation(reader->scope, &at, &block->last);
    if (*at != ')' || block->last.code < GIMPLE_EQUAL || block->last.code > GIMPLE_GREATER_OR_EQUAL)
        block->last = (GimpleStatement){.code = GIMPLE_UNKNOWN};
}

// Returns false for a line that does not end a block.
static bool read_ending(Reader *reader, const DumpLine *line, GimpleBlock *block)
{
    const char *at = line->text;
    if (dump_take(&at, "goto <bb ")) {
        *(block->next == NO_INDEX ? &block->next : &block->otherwise) = take_block_number(reader, &at);
        return true;
    }
    if (string_equals(at, "else")) return true;
    if (dump_take(&at, "if (")) {
        read_condition(reader, at, block);
    } else if (dump_take(&at, "switch (")) {
        read_switch(reader, at, block);
    } else if (string_equals(at, "return;") || dump_take(&at, "return ")) {
        block->ending = GIMPLE_RETURNS;
        if (at > line->text) dump_take_operation(reader->scope, &at, &block->last);
    } else if (string_after(at, "resx ") || string_after(at, "eh_dispatch ")) {
        block->ending = GIMPLE_STOPS;
    } else {
        return false;
    }
    block->last.place = line->place;
    reader->has_failed |= block->ending == GIMPLE_RETURNS && block->last.code != GIMPLE_COPY;
    return true;
}

// The dump lists the edge of an exception among the rest. It is the one to the last statement's landing pad.
static void fall_through(Reader *reader, const BlockText *text, GimpleBlock *block)
{
    uint32_t pad = text->lines.count ? text->lines.items[text->lines.count - 1].landing_pad : 0;
    uint32_t handler = pad ? names_find(reader->by_landing_pad, &pad, sizeof pad) : NO_INDEX;
    FOR_EACH (number, text->successors) {
        uint32_t successor = find_block(reader, reader->by_number, number, sizeof *number);
        if (successor == handler) continue;
        reader->has_failed |= block->next != NO_INDEX;
        block->next = successor;
    }
    if (block->next == NO_INDEX) block->ending = GIMPLE_STOPS;
}

static GimpleBlock read_block(Reader *reader, const BlockText *text)
{
    GimpleBlock block = {.next = NO_INDEX, .otherwise = NO_INDEX};
    FOR_EACH (line, text->lines) {
        if (string_after(line->text, "# "))
            read_phi(reader, line->text + strlen("# "), &block);
        else if (!read_ending(reader, line, &block))
            dump_read_statement(reader->scope, line, &block);
    }
    if (block.ending == GIMPLE_JUMPS && block.next == NO_INDEX) fall_through(reader, text, &block);
    reader->has_failed |= block.ending == GIMPLE_BRANCHES && block.otherwise == NO_INDEX;
    return block;
}

// gcc's block 0 is the entry, which it does not print. The first that it does print may be a loop's head.
bool dump_read_blocks(DumpScope *scope, Bytes text)
{
    Reader reader = {.scope = scope};
    add_block(&reader, 0);
    for (char *buffer = ARENA_NEW(scope->scratch, char, text.length + 1); text.length;) {
        DumpLine line = dump_take_statement(&text, &scope->index->files, buffer);
        buffer += strlen(buffer) + 1;
        sort_line(&reader, line);
    }
    LIST_PUSH(scope->arena, scope->body->blocks, (GimpleBlock){.next = 1, .otherwise = NO_INDEX});
    for (uint32_t i = 1; i < reader.texts.count && !reader.has_failed; i++)
        LIST_PUSH(scope->arena, scope->body->blocks, read_block(&reader, &reader.texts.items[i]));
    return reader.texts.count > 1 && reader.is_complete && !reader.has_failed;
}
