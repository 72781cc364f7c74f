// Loads modules and their kernels.
#include <stdlib.h>

#include "base/strings.h"
#include "emu/warp/device_state.h"
#include "front/ptx/module.h"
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

static Allocation *allocate_variable(Device *device, const PtxVariable *declaration)
{
    if (declaration->space == PTX_CONST) return device_allocate_constant(device, declaration->bytes);
    return (is_managed(declaration) ? device_allocate_visible : device_allocate)(device, ALLOCATION_VARIABLE,
                                                                                 declaration->bytes);
}

static uint64_t place_variable(void *context, const PtxVariable *declaration)
{
    GridModule *module = context;
    const char *key = is_at_top_level(module->ptx, declaration)
                          ? declaration->name
                          : arena_format(&module->arena, "%s:%u", declaration->name, declaration->line);
    uint32_t *slot = names_slot(&module->arena, &module->variable_indices, key, strlen(key));
    if (*slot == NO_INDEX) {
        Allocation *allocation = allocate_variable(module->device, declaration);
        if (!allocation) longjmp(module->out_of_memory, 1);
        allocation->name = arena_text(&module->arena, declaration->name, strlen(declaration->name));
        LIST_PUSH(&module->arena, module->variables, allocation);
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
        *names_slot(&module->arena, &fresh, &address, sizeof address) = module->initialized_count;
    }
    for (uint32_t i = 0; i < program->variable_count; i++) {
        const Variable *variable = &program->variables[i];
        uint32_t index = names_find(fresh, &variable->address, sizeof variable->address);
        if (index != NO_INDEX && variable->initializer)
            memcpy(module->variables.items[index]->host, variable->initializer, variable->bytes);
    }
}

static bool load_variables(GridModule *module, Arena *scratch, Error *error)
{
    Program program;
    if (setjmp(module->out_of_memory))
        return error_set(error, "%s: there is no room for its variables", module->ptx->path);
    if (!code_decode_variables(scratch, module->ptx, &module->placement, &program, error)) return false;
    initialize_variables(module, &program);
    return true;
}

GridModule *grid_load_module(Device *device, const PtxModule *ptx, Error *error)
{
    GridModule *module = calloc(1, sizeof *module);
    if (!module) {
        error_set(error, "%s: out of memory", ptx->path);
        return NULL;
    }
    *module = (GridModule){.device = device, .ptx = ptx, .next = device->modules};
    module->arena.out_of_memory = &module->out_of_memory;
    module->placement = (Placement){place_variable, module, device->next_function};
    device->next_function += ptx->functions.count;
    device->modules = module;
    Arena scratch = {.out_of_memory = &module->out_of_memory};
    bool is_loaded = load_variables(module, &scratch, error);
    arena_release(&scratch);
    return is_loaded ? module : NULL;
}

static void release_kernel(GridKernel *kernel)
{
    arena_release(&kernel->arena);
    free(kernel);
}

void grid_unload_module(GridModule *module)
{
    while (module->kernels) {
        GridKernel *kernel = module->kernels;
        module->kernels = kernel->next;
        release_kernel(kernel);
    }
    arena_release(&module->arena);
    free(module);
}

Allocation *grid_variable(const GridModule *module, const char *name)
{
    uint32_t index = names_find(module->variable_indices, name, strlen(name));
    return index == NO_INDEX ? NULL : module->variables.items[index];
}

static bool decode_kernel(GridKernel *kernel, uint32_t function, const KernelOptions *options, Error *error)
{
    GridModule *module = kernel->module;
    if (setjmp(module->out_of_memory)) return error_set(error, "%s: out of memory", module->ptx->path);
    if (!code_decode_placed(&kernel->arena, module->ptx, function, &module->placement, &kernel->program, error))
        return false;
    initialize_variables(module, &kernel->program);
    code_mark_narrowings(&kernel->arena, &kernel->arena, &kernel->program, !module->ptx->is_debug,
                         (MaskReader){0}); // for a run that looks for wraps
    KernelOptions chosen = options ? *options : (KernelOptions){0};
    chosen.never_fuses |= module->ptx->is_debug;
    kernel->prepared = prepare_program(&kernel->arena, &kernel->program, &chosen);
    return true;
}

GridKernel *grid_load_kernel(GridModule *module, uint32_t function, const KernelOptions *options, Error *error)
{
    GridKernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel) {
        error_set(error, "%s: out of memory", module->ptx->path);
        return NULL;
    }
    kernel->module = module;
    kernel->arena.out_of_memory = &module->out_of_memory;
    if (!decode_kernel(kernel, function, options, error)) {
        release_kernel(kernel);
        return NULL;
    }
    kernel->next = module->kernels;
    return module->kernels = kernel;
}

void grid_unload_kernel(GridKernel *kernel)
{
    if (!kernel) return;
    GridKernel **link = &kernel->module->kernels;
    while (*link != kernel) link = &(*link)->next;
    *link = kernel->next;
    release_kernel(kernel);
}

const Program *grid_program(const GridKernel *kernel)
{
    return &kernel->program;
}
