#include "check/passes.h"

#include <string.h>

#include "check/assume/assume.h"
#include "check/lower/lower.h"
#include "check/model/passes.h"
#include "front/ptx/module.h"
#include "ir/code/narrowings.h"
#include "ir/code/print.h"
#include "ir/code/tuned.h"
#include "ir/code/unread_bits.h"

// X(name, what it does)
#define PASSES(X)                                                                                                      \
    X(code, code_decode(ssa->arena, request->module, request->kernel, &kernel->program, error))                        \
    X(untune, (code_start_at_original(&kernel->program), true))                                                        \
    X(unread, (code_disregard_unread_bits(ssa->scratch, &kernel->program, !ssa->is_unoptimised), true))                \
    X(narrowings,                                                                                                      \
      (code_mark_narrowings(ssa->arena, ssa->scratch, &kernel->program, !ssa->is_unoptimised, request->source), true)) \
    X(inline,                                                                                                          \
      (kernel->is_too_large = !ssa_build(ssa, request->max_operations ? request->max_operations : SSA_MAX_VALUES),     \
       true))                                                                                                          \
    X(promote, (ssa_abstract(ssa), ssa_promote_variables(ssa), true))                                                  \
    X(simplify, (ssa_simplify(ssa), true))                                                                             \
    X(frames, (ssa_promote_frames(ssa), true))                                                                         \
    X(parameters, (model_bind_parameters(model), true))                                                                \
    X(idioms, (ssa_undo_idioms(ssa), true))                                                                            \
    X(assume, assume_of_arguments(model, request, error))                                                              \
    X(slice, (model_slice(model), true))                                                                               \
    X(memory, (model_bind_memory(model), true))                                                                        \
    X(entries, assume_of_entries(model, request, error))                                                               \
    X(bounds, (model_bound_inputs(model), true))                                                                       \
    X(wraps, (model_mark_wraps(model), true))                                                                          \
    X(unroll, (kernel->is_unrolled = request->unrolls_loops && ssa_unroll_loops(ssa), true))

#define X(name, action) #name,
const char *const CHECK_PASS_NAMES[] = {HOST_PASS, PASSES(X) LAST_PASS, NULL};
#undef X

static bool finish_pass(const char *name, const CheckRequest *request, const PreparedKernel *kernel, Error *error)
{
    if (kernel->is_too_large) return true;
    if (request->dump_after && strcmp(request->dump_after, name) == 0) {
        if (kernel->ssa.blocks.count)
            model_print(request->dump, &kernel->model);
        else
            code_print(request->dump, &kernel->program);
    }
#ifdef CUWIDTH_VALIDATE
    const char *fault = ssa_validate(&kernel->ssa);
    if (fault)
        return error_set(error, "internal error in %s after the pass '%s': %s", kernel->program.functions[0].name, name,
                         fault);
#else
    (void)error;
#endif
    return true;
}

static void note_irreducible_loops(Ssa *ssa)
{
    uint32_t entry = ssa_find_irreducible_entry(ssa);
    if (entry != NO_INDEX)
        ssa_note_unmodelled(ssa, ssa_block(ssa, entry)->first_instruction, "it has a loop with more than one way in");
}

bool prepare_kernel(Arena *arena, Arena *scratch, const CheckRequest *request, PreparedKernel *kernel, Error *error)
{
    Ssa *ssa = &kernel->ssa;
    Model *model = &kernel->model;
    *kernel = (PreparedKernel){
        .ssa = {.arena = arena,
                .scratch = scratch,
                .program = &kernel->program,
                .is_unoptimised = request->module->is_debug},
        .model = {
            .ssa = ssa, .signature = request->signature, .source = request->source, .max_buffer = request->max_buffer}};
#define X(name, action)                                                                                                \
    if (!kernel->is_too_large && !((action) && finish_pass(#name, request, kernel, error))) return false;
    PASSES(X)
#undef X
    if (!kernel->is_too_large) note_irreducible_loops(ssa);
    return true;
}
