// Loads modules and their kernels.
#include "front/ptx/module.h"
#include "base/strings.h"
#include "emu/warp/device_state.h"
#include "ir/code/narrowings.h"

static bool is_managed(const PtxVariable *declaration)
{
    for (uint32_t i = 0; declaration->attribute && i < declaration->attribute->words.count; i++)
        if (strstr(declaration->attribute->words.items[i], "managed")) return true;
    return false;
}

static bool is_at_top_level(const PtxModule *ptx, const PtxVariable *declaration)
{
    uint32_t index = ptx_find_variable(ptx, declaration->name);
    return index != NO_INDEX && &ptx->variables.items[index] == declaration;
}

static AddressPool pool_of(const PtxVariable *declaration)
{
    if (declaration->space == PTX_CONST) return POOL_CONSTANTS;
    return is_managed(declaration) ? POOL_VISIBLE_VARIABLES : POOL_VARIABLES;
}

static uint64_t place_variable(void *context, const PtxVariable *declaration)
{
    GridModule *module = context;
    Arena *arena = &module->device->code_arena;
    const char *key = is_at_top_level(module->ptx, declaration)
                          ? declaration->name
                          : arena_format(arena, "%s:%u", declaration->name, declaration->line);
    uint32_t *slot = names_slot(arena, &module->variable_indices, key, strlen(key));
    if (*slot == NO_INDEX) {
        Allocation *allocation =
            device_allocate_in(module->device, pool_of(declaration), ALLOCATION_VARIABLE, declaration->bytes);
        if (!allocation) longjmp(*arena->out_of_memory, 1);
        allocation->name = arena_text(arena, declaration->name, strlen(declaration->name));
        LIST_PUSH(arena, module->variables, allocation);
        *slot = module->variables.count - 1;
    }
    return module->variables.items[*slot]->address;
}

// Only the variables that were placed since the last time.
static void initialize_variables(GridModule *module, const Program *program)
{
    NameTable *fresh = NULL;
    for (; module->initialized_count < module->variables.count; module->initialized_count++) {
        uint64_t address = module->variables.items[module->initialized_count]->address;
        *names_slot(&module->device->code_arena, &fresh, &address, sizeof address) = module->initialized_count;
    }
    for (uint32_t i = 0; i < program->variable_count; i++) {
        const Variable *variable = &program->variables[i];
        uint32_t index = names_find(fresh, &variable->address, sizeof variable->address);
        if (index != NO_INDEX && variable->initializer)
            memcpy(module->variables.items[index]->host, variable->initializer, variable->bytes);
    }
}

static GridModule *load_module(Device *device, const PtxModule *ptx, Arena *scratch, Error *error)
{
    if (setjmp(device->no_room_for_code)) {
        error_set(error, "%s: there is no room for its variables", ptx->path);
        return NULL;
    }
    GridModule *module = ARENA_NEW(&device->code_arena, GridModule, 1);
    *module =
        (GridModule){device, ptx, .placement = {place_variable, module, FUNCTION_ADDRESSES + device->function_count}};
    device->function_count += ptx->functions.count;
    Program program;
    if (!code_decode_variables(scratch, ptx, &module->placement, &program, error)) return NULL;
    initialize_variables(module, &program);
    return module;
}

GridModule *grid_load_module(Device *device, const PtxModule *ptx, Error *error)
{
    Arena scratch = {.out_of_memory = &device->no_room_for_code};
    GridModule *module = load_module(device, ptx, &scratch, error);
    arena_release(&scratch);
    return module;
}

Allocation *grid_variable(const GridModule *module, const char *name)
{
    uint32_t index = names_find(module->variable_indices, name, strlen(name));
    return index == NO_INDEX ? NULL : module->variables.items[index];
}

GridKernel *grid_load_kernel(GridModule *module, uint32_t function, const KernelOptions *options, Error *error)
{
    if (setjmp(module->device->no_room_for_code)) {
        error_set(error, "%s: out of memory", module->ptx->path);
        return NULL;
    }
    Arena *arena = &module->device->code_arena;
    GridKernel *kernel = ARENA_NEW(arena, GridKernel, 1);
    kernel->device = module->device;
    if (!code_decode_placed(arena, module->ptx, function, &module->placement, &kernel->program, error)) return NULL;
    initialize_variables(module, &kernel->program);
    // For a run that looks for wraps.
    code_mark_narrowings(arena, arena, &kernel->program, !module->ptx->is_debug, (MaskReader){0});
    KernelOptions chosen = options ? *options : (KernelOptions){0};
    chosen.never_fuses |= module->ptx->is_debug;
    kernel->prepared = prepare_program(arena, &kernel->program, &chosen);
    return kernel;
}

const Program *grid_program(const GridKernel *kernel)
{
    return &kernel->program;
}
