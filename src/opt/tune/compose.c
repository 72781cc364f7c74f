// Each body is a scope, so it keeps its own names for registers and labels. Memory is declared once, for all.
#include "opt/tune/compose.h"

#include "ir/code/tuned.h"

static bool declares_memory(const PtxStatement *statement)
{
    return statement->kind == PTX_DECLARATION && statement->variable->space != PTX_REG &&
           statement->variable->space != PTX_PARAM;
}

const char *compose_obstacle(PtxBody body)
{
    uint32_t depth = 0;
    FOR_EACH (at, body) {
        depth += at->kind == PTX_OPEN_SCOPE;
        depth -= at->kind == PTX_CLOSE_SCOPE;
        if (at->kind == PTX_LABEL && string_after(at->label, "$cuwidth_")) return "it is tuned already";
        if (depth > 1 && declares_memory(at)) return "it declares memory in an inner scope";
    }
    return NULL;
}

const char *compose_label(Arena *arena, uint32_t body, uint32_t count)
{
    return body + 1 == count ? ORIGINAL_BODY_LABEL : arena_format(arena, "$cuwidth_test_%u", body + 2);
}

static void append_scope(Arena *arena, PtxBody *whole, PtxBody scope)
{
    for (uint32_t i = 0; i < scope.count; i++)
        if (!declares_memory(&scope.items[i])) LIST_PUSH(arena, *whole, scope.items[i]);
}

PtxBody compose(Arena *arena, const Fusing *fusing, FastBodies bodies)
{
    PtxBody original = fusing->form->body, whole = {0};
    LIST_PUSH(arena, whole, original.items[0]);
    for (uint32_t i = 0; i < original.count; i++)
        if (declares_memory(&original.items[i])) LIST_PUSH(arena, whole, original.items[i]);
    // Readers take a kernel's first location for its declaration.
    const PtxStatement *location = original.items;
    while (location + 1 < original.items + original.count && location->kind != PTX_LOCATION) location++;
    if (location->kind == PTX_LOCATION) LIST_PUSH(arena, whole, *location);
    for (uint32_t i = 0; i < bodies.count; i++) {
        append_scope(arena, &whole, bodies.items[i].test);
        append_scope(arena, &whole, fusing_pin(arena, fusing, bodies.items[i].body));
        LIST_PUSH(arena, whole, (PtxStatement){.kind = PTX_INSTRUCTION, .instruction.mnemonic = "ret"});
        LIST_PUSH(arena, whole, (PtxStatement){.kind = PTX_LABEL, .label = compose_label(arena, i, bodies.count)});
    }
    if (!bodies.items[bodies.count - 1].serves_all) append_scope(arena, &whole, fusing_pin(arena, fusing, original));
    LIST_PUSH(arena, whole, original.items[original.count - 1]);
    return whole;
}
