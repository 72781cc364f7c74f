// Chooses the function that runs each step, and holds the few that belong nowhere else.
#include <stdlib.h>

#include "base/strings.h"
#include "emu/warp/warp.h"

// %clock advances by this much each time that it is read, so it gives the same values on every run.
enum { TICKS_PER_READING = 1000 };

static const Step *run_pure(Warp *warp, const Step *step)
{
    const Instruction *instruction = step->instruction;
    FOR_EACH_LANE (lane, warp->active) {
        uint64_t sources[MAX_PURE_SOURCES] = {0};
        for (unsigned i = 0; i < instruction->source_count; i++) sources[i] = read_lane(warp, step->sources[i], lane);
        write_lane(warp, step->result, lane, operation_evaluate(instruction->operation, sources));
    }
    return step + 1;
}

static const Step *run_unsupported(Warp *warp, const Step *step)
{
    GridFault fault = {.kind = FAULT_UNSUPPORTED, .unsupported = step->origin->mnemonic};
    return raise_fault(warp, step, first_lane(warp->active), fault);
}

static const Step *run_with_clock(Warp *warp, const Step *step)
{
    warp->worker->clock += TICKS_PER_READING;
    warp->polled = true;
    fill_lanes(place_at(warp, step->source[0]), step->source[0].bits, warp->worker->clock);
    return run_pure(warp, step);
}

static const Step *run_trap(Warp *warp, const Step *step)
{
    return raise_fault(warp, step, first_lane(warp->active), (GridFault){.kind = FAULT_TRAP});
}

// An instruction that changes no value may still be a fence, or a sleep. Either suggests that the warp is polling.
static const Step *run_nop(Warp *warp, const Step *step)
{
    uint32_t traits = step->instruction->traits;
    if (traits & TRAIT_FENCE) {
        atomic_thread_fence(memory_order_seq_cst);
        watch_warp(warp, SYNC_FENCE, step, warp->active);
    }
    if (traits & (TRAIT_FENCE | TRAIT_SLEEPS)) warp->polled = true;
    return step + 1;
}

// CUWIDTH_VECTORS holds the emulator to narrower vectors than the host has, for tests and comparisons.
static GangFunction *vector_step(const Step *step)
{
#ifdef __x86_64__
    const char *most = getenv("CUWIDTH_VECTORS");
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    bool is_portable = most && string_equals(most, "portable");
    if (has_avx2 && has_avx512 && !is_portable && !(most && string_equals(most, "avx2")))
        return vector_step_avx512(step);
    if (has_avx2 && !is_portable) return vector_step_avx2(step);
#endif
    return vector_step_portable(step);
}

static StepFunction *general_step(const Instruction *instruction)
{
    Operation operation = instruction->operation;
    switch ((Op)operation.op) {
    case OP_LOAD: return run_load;
    case OP_STORE: return run_store;
    case OP_ATOMIC: return run_atomic;
    case OP_COPY_ASYNC: return run_copy;
    case OP_COPY_BULK: return run_bulk_copy;
    case OP_MEMORY_BARRIER: return run_memory_barrier;
    case OP_TEXTURE: return run_texture;
    case OP_MATRIX: return run_matrix;
    case OP_NOP: return run_nop;
    case OP_BRANCH_TABLE: return run_branch_table;
    case OP_CALL: return run_call;
    case OP_RETURN: return run_return;
    case OP_EXIT: return run_exit;
    case OP_TRAP: return run_trap;
    case OP_BARRIER: return operation.mode == BARRIER_WARP ? run_collective : run_barrier;
    case OP_ACTIVE_MASK: return run_active_mask;
    default: break;
    }
    Role role = OP_FACTS[operation.op].role;
    return role == ROLE_PURE ? run_pure : role == ROLE_COLLECTIVE ? run_collective : run_unsupported;
}

static StepFunction *warp_function(const Step *step, PlanKind kind)
{
    const Instruction *instruction = step->instruction;
    Operation operation = instruction->operation;
    bool is_pure = OP_FACTS[operation.op].role == ROLE_PURE;
    for (unsigned i = 0; i < instruction->source_count; i++) {
        const Operand *source = &instruction->sources[i];
        if (operand_variance(source) != VARIES_FREELY) continue;
        return source->value == OTHER_CLOCK && is_pure && instruction->source_count == 1 ? run_with_clock
                                                                                         : run_unsupported;
    }
    // A watcher evaluates the decoded instruction, so it is left out where prepare.c has fused or adjusted that. Only
    // float arithmetic is, and it has no exact value to shadow.
    if (kind == PLAN_SHADOWED && is_pure)
        return memcmp(&operation, &step->origin->operation, sizeof operation) == 0 ? run_shadowed : run_pure;
    return general_step(instruction);
}

static bool waits_for_block(const Instruction *instruction)
{
    return instruction->operation.op == OP_BARRIER && instruction->operation.mode == BARRIER_SYNC &&
           instruction->sources[0].kind == OPERAND_CONSTANT && instruction->sources[1].kind == OPERAND_CONSTANT &&
           !instruction->sources[1].value;
}

// Returns NULL if there is no quicker way than to take the warps one by one.
static GangFunction *gang_function(const Step *step, PlanKind kind)
{
    if (step->each == run_pure) return kind == PLAN_SHADOWED ? NULL : vector_step(step);
    if (kind != PLAN_FAST || step->each != general_step(step->instruction)) return NULL;
    return waits_for_block(step->instruction) ? run_block_barrier : vector_step(step);
}

void choose_functions(Step *step, PlanKind kind)
{
    step->each = warp_function(step, kind);
    GangFunction *quicker = gang_function(step, kind);
    step->body = quicker ? quicker : run_each;
    step->run = step->instruction->guard == NO_INDEX ? step->body : run_guarded;
}
