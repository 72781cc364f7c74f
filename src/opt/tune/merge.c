// A chain moves as 32-bit words, from which each link takes its bytes, or into which it puts them.
#include "opt/tune/merge.h"

enum { ZEROS_ABOVE_BYTE = 0x4440 }; // for prmt

// What a statement is to its chain.
typedef struct {
    const Chain *chain; // NULL if it is in none
    const ChainLink *link;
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

static PtxOperand vector_of(PtxOperand *words, uint32_t count)
{
    return count == 1 ? *words : (PtxOperand){.kind = PTX_VECTOR, .part_count = count, .parts = words};
}

// Stands where a link did, and counts from that link's address.
static void emit_access(Merger *merger, const PtxInstruction *statement, Membership member)
{
    Arena *arena = merger->editor.arena;
    const Access *access = &member.link->access;
    uint32_t count = member.chain->bytes / 4;
    PtxOperand address = *data_of(statement, !access->is_store), words = vector_of(member.words, count);
    address.parts = arena_copy(arena, address.parts, 1, sizeof address);
    address.parts->value -= member.link->offset;
    const char *lanes = count > 1 ? arena_format(arena, ".v%u", count) : "";
    if (access->is_store)
        EMIT(&merger->editor, arena_format(arena, "st.global%s.b32", lanes), address, words);
    else
        EMIT(&merger->editor, arena_format(arena, "ld.global%s%s.b32", access->is_read_only ? ".nc" : "", lanes), words,
             address);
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

static void replace(Merger *merger, const PtxInstruction *statement, Membership member)
{
    const Access *access = &member.link->access;
    const PtxOperand *data = data_of(statement, access->is_store);
    bool is_first = member.link == member.chain->links.items;
    bool is_last = member.link + 1 == member.chain->links.items + member.chain->links.count;
    if (is_first && !access->is_store) emit_access(merger, statement, member);
    for (unsigned i = 0; is_first && access->is_store && i < member.chain->bytes / 4; i++)
        EMIT(&merger->editor, "mov.b32", member.words[i], integer_operand(0));
    for (uint32_t lane = 0; lane < operand_part_count(data); lane++)
        (access->is_store ? insert : extract)(merger, *operand_part(data, lane), access->type, member.words,
                                              member.link->offset + lane * type_bits(access->type) / 8);
    if (is_last && access->is_store) emit_access(merger, statement, member);
}

PtxBody merge_chains(Arena *arena, PtxBody body, const Chains *chains, const uint32_t *positions)
{
    if (!chains->all.count) return body;
    Merger merger = {{.arena = arena, .tag = "merge", .source = body}, registers_of(arena, body)};
    Membership *members = ARENA_NEW(arena, Membership, body.count);
    FOR_EACH (chain, chains->all) {
        PtxOperand *words = ARENA_NEW(arena, PtxOperand, chain->bytes / 4);
        for (unsigned i = 0; i < chain->bytes / 4; i++) words[i] = editor_temporary(&merger.editor, 32);
        FOR_EACH (link, chain->links) members[positions[link->access.statement]] = (Membership){chain, link, words};
    }
    for (const PtxInstruction *instruction; (instruction = editor_next(&merger.editor));) {
        Membership member = members[editor_position(&merger.editor)];
        if (member.chain)
            replace(&merger, instruction, member);
        else
            editor_keep(&merger.editor);
    }
    return editor_finish(&merger.editor);
}
