// Each repair is a copy of the kernel under another name, so that one module holds them all.
#include "opt/cost/price.h"

#include "opt/widen/repair.h"

static PtxModule growable_copy(Arena *arena, const PtxModule *module)
{
    PtxModule copy = *module;
    copy.functions.items = arena_copy(arena, copy.functions.items, copy.functions.count, sizeof(PtxFunction));
    copy.functions.capacity = copy.functions.count;
    copy.items.items = arena_copy(arena, copy.items.items, copy.items.count, sizeof(PtxItem));
    copy.items.capacity = copy.items.count;
    return copy;
}

static const char *copy_name(Arena *arena, const char *kernel, uint32_t finding)
{
    return arena_format(arena, "%s_widened_%u", kernel, finding);
}

static bool read_figures(const Variant *variant, const char *symbol, uint32_t *registers, uint32_t *instructions)
{
    const KernelResources *resources = assembly_find(&variant->assembly, symbol);
    const MachineFunction *function = machine_code_find(&variant->code, symbol);
    if (!resources || !function) return false;
    *registers = resources->registers;
    *instructions = function->instructions.count;
    return true;
}

bool price_findings(Arena *arena, const LoadedModule *module, const CheckRequest *request, Arch gpu,
                    const KernelResult *result, Price *prices, Error *error)
{
    if (module->ptx->is_debug) return true;
    const PtxFunction *kernel = &module->ptx->functions.items[request->kernel];
    PtxModule grown = growable_copy(arena, module->ptx);
    Variant variant = {.module = &grown,
                       .bodies = ARENA_NEW(arena, const PtxBody *, grown.functions.count + result->finding_count)};
    Repairs repairs = repairs_start(arena, module->ptx);
    if (!repairs_study(&repairs, request, error)) return false;
    variant.bodies[request->kernel] = &repairs.functions[request->kernel].body;
    for (uint32_t i = 0; i < result->finding_count; i++) {
        repairs_clear(&repairs);
        if (repairs_add(&repairs, &result->findings[i]) != request->kernel) continue;
        Widened widened = repairs_apply(&repairs, request->kernel);
        if (!widened.statements) continue;
        variant.bodies[grown.functions.count] = arena_copy(arena, &widened.body, 1, sizeof widened.body);
        LIST_PUSH(arena, grown.items, (PtxItem){PTX_ITEM_FUNCTION, grown.functions.count});
        LIST_PUSH(arena, grown.functions, *kernel);
        grown.functions.items[grown.functions.count - 1].name = copy_name(arena, kernel->name, i);
    }
    if (grown.functions.count == module->ptx->functions.count) return true;
    Assembler assembler;
    if (!assembler_for(arena, module, gpu, &assembler, error) || !variant_build(arena, &variant, &assembler, error))
        return false;
    for (Price *price = prices; price < prices + result->finding_count; price++)
        price->is_known = read_figures(&variant, kernel->name, &price->registers, &price->instructions) &&
                          read_figures(&variant, copy_name(arena, kernel->name, (uint32_t)(price - prices)),
                                       &price->widened_registers, &price->widened_instructions);
    return true;
}
