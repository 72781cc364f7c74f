// A run moves as 32-bit words, from which each member takes its bytes, or into which it puts them.
#include "opt/merge.h"

#include <string.h>

enum { ZEROS_ABOVE_BYTE = 0x4440 }; // for prmt

typedef struct {
    const Run *run; // NULL for a statement that is in none
    uint32_t position;
    PtxOperand *words;
} Membership;

typedef struct {
    Editor editor;
    Registers registers;
} Merger;

static const PtxOperand *data_of(const PtxInstruction *access, bool is_store)
{
    return &access->operands[is_store];
}

bool merge_can_take(const Registers *registers, const PtxInstruction *access, bool is_store, Type type, unsigned bytes)
{
    const PtxOperand *data = data_of(access, is_store), *address = data_of(access, !is_store);
    unsigned bits = type_bits(type);
    if (address->kind != PTX_ADDRESS || operand_part_count(data) * bits != 8 * bytes) return false;
    for (uint32_t lane = 0; lane < operand_part_count(data); lane++) {
        const Register *held = register_at(registers, operand_part(data, lane));
        bool is_plain = held ? held->bits >= 16 && (!held->is_float || (held->bits == bits && bits >= 32))
                             : is_store && operand_part(data, lane)->kind != PTX_NAME;
        if (!is_plain) return false;
    }
    return true;
}

static bool can_merge(const Merger *merger, const Run *run)
{
    for (uint32_t i = 0; i < run->members.count; i++) {
        const Instruction *member = run->members.items[i].instruction;
        const PtxInstruction *access = &merger->editor.source.items[member->statement].instruction;
        if (!merge_can_take(&merger->registers, access, run->is_store, member->operation.type, member->access_bytes))
            return false;
    }
    return true;
}

static PtxOperand vector_of(PtxOperand *words, uint32_t count)
{
    return count == 1 ? *words : (PtxOperand){.kind = PTX_VECTOR, .part_count = count, .parts = words};
}

// Stands where a member did, and counts from that member's address.
static void emit_access(Merger *merger, const PtxInstruction *access, Membership member)
{
    Arena *arena = merger->editor.arena;
    const Run *run = member.run;
    PtxOperand address = *data_of(access, !run->is_store), words = vector_of(member.words, run->bytes / 4);
    address.parts = arena_copy(arena, address.parts, 1, sizeof address);
    address.parts->value -= run->members.items[member.position].offset;
    const char *mnemonic =
        arena_format(arena, "%s%s%s%s.b32", run->is_store ? "st" : "ld",
                     strstr(access->mnemonic, ".global") ? ".global" : "", strstr(access->mnemonic, ".nc") ? ".nc" : "",
                     run->bytes == 16  ? ".v4"
                     : run->bytes == 8 ? ".v2"
                                       : "");
    EMIT(&merger->editor, mnemonic, run->is_store ? address : words, run->is_store ? words : address);
}

static void extract(Merger *merger, PtxOperand result, Type type, PtxOperand *words, unsigned offset)
{
    Editor *editor = &merger->editor;
    unsigned bits = type_bits(type), held = register_at(&merger->registers, &result)->bits;
    PtxOperand word = vector_of(&words[offset / 4], bits == 64 ? 2 : 1);
    char kind = type_is_signed(type) ? 's' : 'u';
    if (bits == 8 && kind == 'u') {
        word =
            COMPUTE_WORD(editor, "prmt.b32", word, integer_operand(0), integer_operand(ZEROS_ABOVE_BYTE | offset % 4));
        bits = held == 16 ? 16 : 32;
    } else if (offset % 4) {
        word = COMPUTE_WORD(editor, "shr.u32", word, integer_operand(offset % 4 * 8));
    }
    EMIT(editor,
         bits == held && bits >= 32 ? arena_format(editor->arena, "mov.b%u", bits)
                                    : arena_format(editor->arena, "cvt.%c%u.%c%u", kind, held, kind, bits),
         result, word);
}

// Spelt so, the assembler can convert two floats to a pair of halves at once.
static void insert_half(Editor *editor, PtxOperand value, PtxOperand word, unsigned index)
{
    PtxOperand halves[] = {editor_temporary(editor, 16), editor_temporary(editor, 16)};
    PtxOperand pair = vector_of(arena_copy(editor->arena, halves, 2, sizeof *halves), 2);
    EMIT(editor, "mov.b32", pair, word);
    EMIT(editor, "mov.b16", halves[index], value);
    EMIT(editor, "mov.b32", word, pair);
}

static void insert(Merger *merger, PtxOperand value, Type type, PtxOperand *words, unsigned offset)
{
    Editor *editor = &merger->editor;
    const Register *held = register_at(&merger->registers, &value);
    unsigned bits = type_bits(type);
    if (bits == 16 && held && held->bits == 16) {
        insert_half(editor, value, words[offset / 4], offset / 2 % 2);
        return;
    }
    PtxOperand whole = editor_temporary(editor, bits == 64 ? 64 : 32), *word = &words[offset / 4];
    const char *mnemonic = held && bits < 64 && held->bits != 32
                               ? arena_format(editor->arena, "cvt.u32.u%u", held->bits)
                           : bits >= 32 ? arena_format(editor->arena, "mov.%s", TYPE_FACTS[type].spelling)
                                        : "mov.b32";
    EMIT(editor, mnemonic, whole, value);
    if (bits >= 32)
        EMIT(editor, bits == 64 ? "mov.b64" : "mov.b32", vector_of(word, bits / 32), whole);
    else
        EMIT(editor, "bfi.b32", *word, whole, *word, integer_operand(offset % 4 * 8), integer_operand(bits));
}

static void replace(Merger *merger, const PtxInstruction *access, Membership member)
{
    const Run *run = member.run;
    const Neighbour *neighbour = &run->members.items[member.position];
    const PtxOperand *data = data_of(access, run->is_store);
    Type type = neighbour->instruction->operation.type;
    if (!member.position && !run->is_store) emit_access(merger, access, member);
    for (unsigned i = 0; !member.position && run->is_store && i < run->bytes / 4; i++)
        EMIT(&merger->editor, "mov.b32", member.words[i], integer_operand(0));
    for (uint32_t lane = 0; lane < operand_part_count(data); lane++)
        (run->is_store ? insert : extract)(merger, *operand_part(data, lane), type, member.words,
                                           neighbour->offset + lane * type_bits(type) / 8);
    if (member.position + 1 == run->members.count && run->is_store) emit_access(merger, access, member);
}

bool merge_runs(Arena *arena, PtxBody *body, RunList runs)
{
    if (!runs.count) return false;
    Merger merger = {{.arena = arena, .tag = "merge", .source = *body}, registers_of(arena, *body)};
    Membership *members = ARENA_NEW(arena, Membership, body->count);
    bool has_merged = false;
    for (const Run *run = runs.items; run < runs.items + runs.count; run++) {
        if (!can_merge(&merger, run)) continue;
        has_merged = true;
        PtxOperand *words = ARENA_NEW(arena, PtxOperand, run->bytes / 4);
        for (unsigned i = 0; i < run->bytes / 4; i++) words[i] = editor_temporary(&merger.editor, 32);
        for (uint32_t i = 0; i < run->members.count; i++)
            members[run->members.items[i].instruction->statement] = (Membership){run, i, words};
    }
    for (const PtxInstruction *instruction; (instruction = editor_next(&merger.editor));) {
        Membership member = members[editor_position(&merger.editor)];
        if (member.run)
            replace(&merger, instruction, member);
        else
            editor_keep(&merger.editor);
    }
    if (has_merged) *body = editor_finish(&merger.editor);
    return has_merged;
}
