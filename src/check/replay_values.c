// Finds a wrong value: one that is stored where it should be, or handed on as a coordinate or a size.
#include <string.h>

#include "check/replay_run.h"

// A bit for each source that the instruction keeps.
static uint32_t kept_sources(const Program *program, const Instruction *instruction)
{
    uint32_t all = (uint32_t)low_mask(instruction->source_count);
    switch (instruction->operation.op) {
    case OP_STORE:
    case OP_ATOMIC: return all & ~1U;
    case OP_MATCH:
    case OP_REDUCE: return 1;
    case OP_CALL: {
        const Operand *callee = instruction->sources;
        return callee->kind == OPERAND_FUNCTION && !strcmp(program->functions[callee->index].name, "malloc") ? all & 2 : 0;
    }
    default: return instruction->number_sources;
    }
}

static Type kept_type(const Instruction *instruction)
{
    Operation operation = instruction->operation;
    return operation.op == OP_CALL ? TYPE_U64 : OP_FACTS[operation.op].role == ROLE_MEMORY ? operation.type : operation.from;
}

KeptValues run_kept_values(const Run *run)
{
    Thread *thread = run->thread;
    const Instruction *instruction = thread->instruction;
    KeptValues kept = {.type = kept_type(instruction)};
    unsigned bits = type_bits(kept.type);
    bool is_hidden = OP_FACTS[instruction->operation.op].role == ROLE_MEMORY &&
                     (!thread->access_count || thread->accesses[0].space == SPACE_LOCAL);
    uint32_t sources = is_hidden ? 0 : kept_sources(run->request->program, instruction);
    for (unsigned i = 0; sources >> i && kept.count < MAX_KEPT_VALUES; i++) {
        const Operand *source = &instruction->sources[i];
        if (!(sources >> i & 1)) continue;
        Dual value = source->kind == OPERAND_VARIABLE && instruction->operation.op == OP_CALL
                         ? thread_load(thread, SPACE_LOCAL, thread_read_fixed(thread, source), bits / 8)
                         : thread_read_dual(thread, source, bits);
        kept.bits[kept.count] = (uint64_t)value.exact & low_mask(bits);
        kept.causes[kept.count++] = value.cause;
    }
    return kept;
}

bool replay_values_differ(const Run *exact, const KeptValues *meant, const KeptValues *made, bool may_be_steered, Effect *effect, uint32_t *cause)
{
    for (uint32_t i = 0; i < meant->count && i < made->count; i++) {
        // Data wraps in many places that are no fault, so the cause must be the site itself.
        uint32_t own = meant->causes[i];
        bool is_caused = own ? own >= CAUSE_FIRST_PARTING && exact->partings.items[own - CAUSE_FIRST_PARTING].is_own : may_be_steered;
        if (meant->bits[i] == made->bits[i] || !is_caused) continue;
        unsigned bits = type_bits(meant->type);
        bool has_sign = !type_is_float(meant->type) && (bits == 64 || type_is_signed(meant->type));
        effect->kind = EFFECT_WRONG_VALUE;
        effect->kept_type = meant->type;
        effect->exact_kept = has_sign ? (Wide)sign_extend(meant->bits[i], bits) : (Wide)meant->bits[i];
        effect->actual_kept = has_sign ? (Wide)sign_extend(made->bits[i], bits) : (Wide)made->bits[i];
        effect->actual_offset = effect->exact_offset += effect->access_bytes ? i * bits / 8 % effect->access_bytes : 0;
        if (own) *cause = own;
        return true;
    }
    return false;
}

bool replay_number_misfits(const Run *exact, Parting *parting, uint32_t *index)
{
    const ReplayRequest *request = exact->request;
    const Thread *thread = exact->thread;
    const Instruction *site = request->site;
    bool converts = replay_site_converts(request);
    if (!(request->keeps_number || converts) || thread->frame->next != site || exact->settling) return false;
    if (site->guard != NO_INDEX && (frame_shadow(thread->frame, site->guard)->exact != 0) == site->guard_negated) return false;
    uint32_t sources = converts ? 1 : kept_sources(request->program, site);
    *index = 0;
    for (unsigned i = 0; sources >> i; i++) {
        if (!(sources >> i & 1)) continue;
        Dual value = thread_read_dual(thread, &site->sources[i], type_bits(request->site_operation.from));
        if (exact_parting(request->site_operation, &value, parting)) return true;
        ++*index;
    }
    return false;
}
