#include "cudart/module.h"

#include <fatbinary_section.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/counter.h"
#include "front/load/demangle.h"
#include "front/toolkit/assemble.h"
#include "opt/demote.h"

static NameTable *handles;
static LIST(RegisteredSymbol *) symbols;

static void add_module(ModuleList *list, const unsigned long long *fatbin)
{
    Module *module = ARENA_NEW(&runtime.arena, Module, 1);
    // The first word ends with the size of the header, and the second is the size of the rest.
    module->fatbin = (Bytes){(const char *)fatbin, (fatbin[0] >> 48) + fatbin[1]};
    LIST_PUSH(&runtime.arena, *list, module);
}

void **__cudaRegisterFatBinary(void *wrapped)
{
    const __fatBinC_Wrapper_t *wrapper = wrapped;
    runtime_enter();
    if (wrapper->magic != FATBINC_MAGIC) runtime_stop("the program's device code is in a format that is not known");
    ModuleList *list = ARENA_NEW(&runtime.arena, ModuleList, 1);
    if (wrapper->version == FATBINC_LINK_VERSION) {
        for (const unsigned long long *const *part = wrapper->filename_or_fatbins; *part; part++)
            add_module(list, *part);
    } else {
        add_module(list, wrapper->data);
    }
    runtime_leave(cudaSuccess);
    return (void **)list;
}

void __cudaRegisterFatBinaryEnd(void **list) {}

void __cudaUnregisterFatBinary(void **list) {}

static void add_symbol(void **list, const void *handle, const char *name, void **managed)
{
    runtime_enter();
    Arena *arena = &runtime.arena;
    RegisteredSymbol symbol = {(ModuleList *)list, arena_format(arena, "%s", name), managed,
                               .most_dynamic_shared_bytes = -1, .shared_carveout = -1};
    *names_slot(arena, &handles, &handle, sizeof handle) = symbols.count;
    LIST_PUSH(arena, symbols, arena_copy(arena, &symbol, 1, sizeof symbol));
    runtime_leave(cudaSuccess);
}

// nvcc passes more arguments to these three, such as a variable's size, but the PTX has the same facts.
void __cudaRegisterFunction(void **list, const char *stub, char *unused, const char *name)
{
    add_symbol(list, stub, name, NULL);
}

void __cudaRegisterVar(void **list, char *stand_in, char *unused, const char *name)
{
    add_symbol(list, stand_in, name, NULL);
}

void __cudaRegisterManagedVar(void **list, void **address, char *unused, const char *name)
{
    add_symbol(list, address, name, address);
}

// Returns false if the PTX cannot be read. Its data is NULL if no image runs on the GPU.
static bool unpack_ptx(Module *module, FileRange extent, Bytes *ptx, Error *error)
{
    Arena *arena = &runtime.arena;
    Fatbin fatbin;
    if (!fatbin_take(arena, &extent, &fatbin, error)) return false;
    FatbinEntryList entries = fatbin.entries;
    const FatbinEntry *best = NULL;
    bool runs = false;
    FOR_EACH (entry, entries) {
        LIST_PUSH(arena, module->images, entry->image);
        if (!image_runs_on(entry->image, runtime.options.gpu)) continue;
        runs = true;
        if (entry->image.is_ptx && (!best || image_is_better(entry->image, best->image, runtime.options.gpu)))
            best = entry;
    }
    if (best) {
        module->never_fuses = !assembler_may_fuse(arena, best->assembler_flags);
        return fatbin_unpack(arena, best, ptx, error);
    }
    uint32_t number = runtime.options.gpu.number;
    return (entries.count && !runs && !fatbin.unknown.count) ||
           error_set(error,
                     "the program has no PTX for sm_%u, and machine code is never run. Build it with -arch=sm_%u, "
                     "or add -gencode arch=compute_%u,code=compute_%u",
                     number, number, number, number);
}

static void read_module(Module *module)
{
    if (module->is_read) return;
    module->is_read = true;
    Error error;
    Bytes ptx = {0};
    FileRange extent = {memfd_create("fatbin", MFD_CLOEXEC), 0, module->fatbin.length};
    if (write(extent.descriptor, module->fatbin.data, extent.bytes) != (ssize_t)extent.bytes)
        runtime_stop("cannot copy the program's device code");
    if (!unpack_ptx(module, extent, &ptx, &error)) runtime_stop("%s", error.message);
    close(extent.descriptor);
    if (!ptx.data) return;
    module->ptx = ARENA_NEW(&runtime.arena, PtxModule, 1);
    if (!ptx_parse(&runtime.arena, "the program's PTX", ptx.data, strlen(ptx.data), module->ptx, &error) ||
        (runtime.options.demotes_fp64 && !demote_module(&runtime.arena, module->ptx, &error)))
        runtime_stop("%s", error.message);
}

static bool defines(const PtxModule *ptx, const char *name)
{
    uint32_t function = ptx_find_function(ptx, name), variable = ptx_find_variable(ptx, name);
    if (function != NO_INDEX) return ptx->functions.items[function].is_defined;
    return variable != NO_INDEX && ptx->variables.items[variable].linkage != PTX_EXTERN;
}

static cudaError_t load_module_of(RegisteredSymbol *symbol)
{
    for (uint32_t i = 0; i < symbol->candidates->count && !(symbol->module && symbol->module->ptx); i++) {
        Module *module = symbol->candidates->items[i];
        read_module(module);
        if (!module->ptx || defines(module->ptx, symbol->symbol)) symbol->module = module;
    }
    Module *module = symbol->module;
    if (!module) runtime_stop("the program's PTX does not define %s", demangle(&runtime.arena, symbol->symbol));
    if (!module->ptx) return cudaErrorNoKernelImageForDevice;
    Error error;
    if (!module->loaded && !(module->loaded = grid_load_module(runtime.session.device, module->ptx, &error)))
        runtime_stop("%s", error.message);
    return cudaSuccess;
}

static RegisteredSymbol *symbol_of(const void *handle)
{
    uint32_t index = names_find(handles, &handle, sizeof handle);
    return index == NO_INDEX ? NULL : symbols.items[index];
}

// Modules are loaded one by one, so each would get its own copy of an extern variable.
static void refuse_linked_variables(const RegisteredSymbol *symbol)
{
    const PtxModule *ptx = symbol->module->ptx;
    const Program *program = grid_program(symbol->kernel);
    for (const Variable *variable = program->variables; variable < program->variables + program->variable_count;
         variable++) {
        bool is_global = variable->space == SPACE_GLOBAL || variable->space == SPACE_CONSTANT;
        if (is_global && ptx_find_variable(ptx, variable->name) != NO_INDEX && !defines(ptx, variable->name))
            runtime_stop(
                "%s uses %s of another source file, and device code is not linked. Compile the two as one file",
                symbol->name, demangle(&runtime.arena, variable->name));
    }
}

cudaError_t kernel_find(const void *handle, RegisteredSymbol **found)
{
    RegisteredSymbol *symbol = *found = symbol_of(handle);
    if (!symbol) return handle ? cudaErrorInvalidResourceHandle : cudaErrorInvalidDeviceFunction;
    if (symbol->kernel) return cudaSuccess;
    if (!symbol->name) symbol->name = demangle_name(&runtime.arena, symbol->symbol);
    cudaError_t status = load_module_of(symbol);
    if (status) return status;
    symbol->function = ptx_find_function(symbol->module->ptx, symbol->symbol);
    if (symbol->function == NO_INDEX) return cudaErrorInvalidDeviceFunction;
    Error error;
    KernelOptions options = {.never_fuses = symbol->module->never_fuses, .errs_most = runtime.options.errs_most};
    symbol->kernel = grid_load_kernel(symbol->module->loaded, symbol->function, &options, &error);
    if (!symbol->kernel) runtime_stop("%s", error.message);
    refuse_linked_variables(symbol);
    return cudaSuccess;
}

static cudaError_t load_variable(RegisteredSymbol *symbol, Allocation **variable)
{
    cudaError_t status = load_module_of(symbol);
    if (status) return status;
    *variable = grid_variable(symbol->module->loaded, symbol->symbol);
    return *variable ? cudaSuccess : cudaErrorInvalidSymbol;
}

cudaError_t variable_find(const void *handle, Allocation **variable)
{
    RegisteredSymbol *symbol = symbol_of(handle);
    if (symbol) return load_variable(symbol, variable);
    // A managed variable stands for itself.
    *variable = device_find(runtime.session.device, (uint64_t)handle);
    return *variable && (*variable)->name && (*variable)->host == handle ? cudaSuccess : cudaErrorInvalidSymbol;
}

static void place_managed(RegisteredSymbol *symbol)
{
    Allocation *variable;
    if (load_variable(symbol, &variable) == cudaSuccess) *symbol->managed = variable->host;
}

// Host code calls it before it first uses a managed variable.
char __cudaInitModule(void **list)
{
    runtime_enter();
    FOR_EACH_POINTER (symbol, symbols)
        if (symbol->managed && symbol->candidates == (ModuleList *)list) place_managed(symbol);
    runtime_leave(cudaSuccess);
    return true;
}

void modules_reset(void)
{
    FOR_EACH_POINTER (symbol, symbols)
        if (symbol->module) symbol->module->loaded = NULL;
    FOR_EACH_POINTER (symbol, symbols) {
        symbol->kernel = NULL;
        symbol->most_dynamic_shared_bytes = symbol->shared_carveout = -1;
        if (symbol->managed && symbol->module) place_managed(symbol);
    }
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol)
{
    Allocation *variable;
    cudaError_t status;
    return DEVICE_CALL((status = variable_find(symbol, &variable)) ? status
                                                                   : ANSWER(address, (void *)variable->address));
}

cudaError_t cudaGetSymbolSize(size_t *bytes, const void *symbol)
{
    Allocation *variable;
    cudaError_t status;
    return DEVICE_CALL((status = variable_find(symbol, &variable)) ? status : ANSWER(bytes, variable->bytes));
}
