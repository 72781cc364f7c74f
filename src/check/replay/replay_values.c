// Finds a wrong value: one that is stored where it should be, or handed on as a coordinate, a size or a float.
#include <string.h>

#include "check/replay/replay_run.h"

static bool converts_integer_to_float(Operation operation)
{
    return operation.op == OP_CONVERT && type_is_integer(operation.from) && type_is_float(operation.type);
}

uint32_t kept_sources(const Program *program, const Instruction *instruction)
{
    uint32_t all = (uint32_t)low_mask(instruction->source_count);
    switch (instruction->operation.op) {
    case OP_STORE:
    case OP_ATOMIC: return all & ~1U;
    case OP_MATCH:
    case OP_REDUCE: return 1;
    case OP_CONVERT: return converts_integer_to_float(instruction->operation);
    case OP_CALL: {
        const Operand *callee = instruction->sources;
        return callee->kind == OPERAND_FUNCTION && !strcmp(program->functions[callee->index].name, "malloc") ? all & 2
                                                                                                             : 0;
    }
    default: return instruction->number_sources;
    }
}

static Type kept_type(const Instruction *instruction)
{
    Operation operation = instruction->operation;
    return operation.op == OP_CALL                      ? TYPE_U64
           : OP_FACTS[operation.op].role == ROLE_MEMORY ? operation.type
                                                        : operation.from;
}

static bool is_next_to_run(const Thread *thread, const Instruction *instruction)
{
    Operand guard = {.kind = OPERAND_REGISTER, .index = instruction->guard};
    return thread->frame->next == instruction &&
           (guard.index == NO_INDEX || (thread_read(thread, &guard) != 0) != instruction->guard_negated);
}

// They are read before the instruction runs, since it may overwrite them, as `redux.sync.add.s32 %r1, %r1` does.
void run_read_kept_values(ReplayRun *run)
{
    Thread *thread = run->thread;
    const Instruction *instruction = thread->frame->next;
    KeptValues *kept = &run->kept;
    kept->count = 0;
    uint32_t sources = kept_sources(run->request->program, instruction);
    if (!sources || !is_next_to_run(thread, instruction)) return;
    kept->type = kept_type(instruction);
    unsigned bits = type_bits(kept->type);
    for (unsigned i = 0; sources >> i && kept->count < MAX_KEPT_VALUES; i++) {
        const Operand *source = &instruction->sources[i];
        if (!(sources >> i & 1)) continue;
        Shadowed value = source->kind == OPERAND_VARIABLE && instruction->operation.op == OP_CALL
                             ? thread_load(thread, SPACE_LOCAL, thread_read_fixed(thread, source), bits / 8)
                             : thread_read_shadowed(thread, source, bits);
        kept->bits[kept->count] = (uint64_t)value.exact & low_mask(bits);
        kept->causes[kept->count++] = value.cause;
    }
}

KeptValues run_kept_values(const ReplayRun *run)
{
    const Thread *thread = run->thread;
    bool is_hidden = OP_FACTS[thread->instruction->operation.op].role == ROLE_MEMORY &&
                     (!thread->access_count || thread->accesses[0].space == SPACE_LOCAL);
    return is_hidden ? (KeptValues){0} : run->kept;
}

// Compilers store 64-bit integers as `u64` or `b64` whatever their sign, and a negative one is the likelier.
Wide kept_number(Type type, uint64_t bits)
{
    unsigned width = type_bits(type);
    bool has_sign = !type_is_float(type) && (width == 64 || type_is_signed(type));
    return has_sign ? (Wide)sign_extend(bits, width) : (Wide)(bits & low_mask(width));
}

bool replay_values_differ(const ReplayRun *exact, const KeptValues *meant, const KeptValues *made, bool may_be_steered,
                          Effect *effect, uint32_t *cause)
{
    for (uint32_t i = 0; i < meant->count && i < made->count; i++) {
        // Data wraps in many places that are no fault, so the cause must be the site itself.
        uint32_t own = meant->causes[i];
        const DivergedValue *diverged = run_divergence(exact, own);
        bool is_caused = own ? diverged && diverged->is_own : may_be_steered;
        if (meant->bits[i] == made->bits[i] || !is_caused) continue;
        unsigned bits = type_bits(meant->type);
        effect->kind = EFFECT_WRONG_VALUE;
        effect->kept_type = meant->type;
        effect->exact_kept = kept_number(meant->type, meant->bits[i]);
        effect->actual_kept = kept_number(meant->type, made->bits[i]);
        effect->actual_offset = effect->exact_offset += effect->access_bytes ? i * bits / 8 % effect->access_bytes : 0;
        if (own) *cause = own;
        return true;
    }
    return false;
}

static Effect misfit_effect(Type type, Wide exact, Wide actual)
{
    return (Effect){.kept_type = type, .exact = exact, .actual = actual, .exact_kept = exact, .actual_kept = actual};
}

bool replay_converts_wrong_number(const ReplayRun *exact, Effect *misfit)
{
    const Instruction *next = exact->thread->frame->next;
    Operation operation = next->operation;
    if (!exact->request->reaches_no_access || !converts_integer_to_float(operation) || exact->settling ||
        !is_next_to_run(exact->thread, next))
        return false;
    unsigned bits = type_bits(operation.from);
    Shadowed value = thread_read_shadowed(exact->thread, next->sources, bits);
    Divergence divergence;
    if (next == exact->request->site && exact_divergence(operation, &value, &divergence)) {
        *misfit = misfit_effect(operation.from, divergence.exact, divergence.actual);
        return true;
    }
    const DivergedValue *diverged = run_divergence(exact, value.cause);
    if (!diverged || !diverged->is_own) return false;
    *misfit = misfit_effect(operation.from, value.exact,
                            type_is_signed(operation.from) ? (Wide)sign_extend(value.bits, bits) : (Wide)value.bits);
    misfit->exact = diverged->exact;
    misfit->actual = diverged->actual;
    return true;
}

bool replay_number_misfits(const ReplayRun *exact, Effect *misfit)
{
    const ReplayRequest *request = exact->request;
    if (!request->keeps_number || exact->settling || !is_next_to_run(exact->thread, request->site)) return false;
    uint32_t sources = kept_sources(request->program, request->site);
    Type type = request->site_operation.from;
    for (unsigned i = 0, offset = 0; sources >> i; i++) {
        if (!(sources >> i & 1)) continue;
        Shadowed value = thread_read_shadowed(exact->thread, &request->site->sources[i], type_bits(type));
        Divergence divergence;
        if (exact_divergence(request->site_operation, &value, &divergence)) {
            *misfit = misfit_effect(type, divergence.exact, divergence.actual);
            misfit->exact_offset = offset;
            return true;
        }
        offset += type_bits(type) / 8;
    }
    return false;
}
