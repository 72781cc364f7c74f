#include "check/advice/view.h"

#include "check/lower/lower.h"
#include "check/model/passes.h"

bool view_kernel(Arena *arena, const struct PtxModule *module, uint32_t kernel, Signature signature, KernelView *view,
                 Error *error)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    Ssa *ssa = &view->ssa;
    *view = (KernelView){.ssa = {.arena = arena, .scratch = &scratch, .program = &view->program},
                         .model = {.ssa = ssa, .signature = signature}};
    if (!code_decode(arena, module, kernel, &view->program, error)) return false;
    if (ssa_build(ssa, SSA_MAX_VALUES)) {
        ssa_abstract(ssa);
        ssa_promote_variables(ssa);
        ssa_simplify(ssa);
        ssa_promote_frames(ssa);
        model_bind_parameters(&view->model);
        ssa_undo_idioms(ssa);
        model_find_pointers(&view->model);
    } else {
        ssa->values.count = ssa->blocks.count = 0;
    }
    arena_release(&scratch);
    ssa->scratch = NULL;
    return true;
}
