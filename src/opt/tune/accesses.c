#include "opt/tune/accesses.h"

#include "base/strings.h"
#include "opt/tune/meaning.h"

enum { LONGEST_STRETCH = 512 };

static const char *const PURE[] = {
    "add", "sub",  "mul",  "mad",  "fma",   "div",      "rem",  "neg",  "abs",  "min",   "max", "and",  "or",
    "xor", "not",  "shl",  "shr",  "shf",   "bfe",      "bfi",  "prmt", "lop3", "popc",  "clz", "brev", "bfind",
    "mov", "cvt",  "cvta", "setp", "set",   "selp",     "slct", "rcp",  "sqrt", "rsqrt", "ex2", "lg2",  "sin",
    "cos", "tanh", "dp4a", "dp2a", "testp", "copysign", "sad",  "addc", "subc", "madc",  "bra", NULL};

// How many lanes a mnemonic has, if only they and a type follow the prefix; else 0.
static unsigned plain_lanes(const char *mnemonic, const char *prefix)
{
    const char *rest = string_after(mnemonic, prefix);
    if (!rest) return 0;
    unsigned lanes = string_after(rest, "v2.") ? 2 : string_after(rest, "v4.") ? 4 : 1;
    return strchr(lanes > 1 ? rest + strlen("v2.") : rest, '.') ? 0 : lanes;
}

bool access_at(const Trace *trace, uint32_t statement, Access *access)
{
    static const char *const PREFIXES[] = {"st.global.", "ld.global.nc.", "ld.global."};
    const PtxInstruction *instruction = trace_instruction(trace, statement);
    uint32_t address = trace_address(trace, statement);
    if (address == NO_INDEX || node_at(&trace->nodes, address)->bits != 64 || instruction->operand_count != 2)
        return false;
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        unsigned lanes = plain_lanes(instruction->mnemonic, PREFIXES[i]);
        Type type = lanes ? mnemonic_type(instruction->mnemonic) : TYPE_NONE;
        if (type_bits(type) < 8) continue;
        *access = (Access){statement, address, type, lanes * type_bits(type) / 8, i == 0, i == 1, instruction->guard};
        return true;
    }
    return false;
}

static bool can_be_passed(const PtxInstruction *instruction)
{
    static const char *const ELSEWHERE[] = {"ld.param.", "ld.const.",  "ld.shared.",
                                            "ld.local.", "st.shared.", "st.local."};
    for (size_t i = 0; i < COUNT_OF(ELSEWHERE); i++)
        if (plain_lanes(instruction->mnemonic, ELSEWHERE[i])) return true;
    return opcode_is_among(instruction, PURE);
}

// Whether the two always run one after the other.
static bool continues(const Ranges *ranges, uint32_t before, uint32_t block)
{
    const Flow *flow = &ranges->trace->flow;
    IndexList predecessors = flow_block(flow, block)->predecessors;
    for (uint32_t i = 0; i < predecessors.count; i++) {
        uint32_t from = predecessors.items[i];
        if (from != before && ranges->takes[from][way_between(flow, from, block)]) return false;
    }
    return ranges->takes[before][FALLS_THROUGH] != ranges->takes[before][JUMPS];
}

static void end_stretch(Arena *arena, Stretches *stretches, Stretch *stretch)
{
    if (stretch->count > 1) LIST_PUSH(arena, *stretches, *stretch);
    *stretch = (Stretch){0};
}

Stretches stretches_find(Arena *arena, const Ranges *ranges)
{
    const Trace *trace = ranges->trace;
    Stretches stretches = {0};
    Stretch stretch = {0};
    for (uint32_t block = 0, before = 0; block < trace->flow.blocks.count; block++) {
        if (!ranges->is_live[block]) continue;
        if (!continues(ranges, before, block)) end_stretch(arena, &stretches, &stretch);
        before = block;
        for (uint32_t i = flow_block(&trace->flow, block)->first; i < flow_block(&trace->flow, block)->end; i++) {
            const PtxInstruction *instruction = trace_instruction(trace, i);
            if (!instruction || trace->statements[i].integer.op != OP_UNKNOWN) continue;
            Access access;
            bool is_access = access_at(trace, i, &access);
            if (is_access ? stretch.count == LONGEST_STRETCH : !can_be_passed(instruction))
                end_stretch(arena, &stretches, &stretch);
            if (is_access) LIST_PUSH(arena, stretch, access);
        }
    }
    end_stretch(arena, &stretches, &stretch);
    return stretches;
}
