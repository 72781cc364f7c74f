// Launching a kernel: with <<<>>>, which nvcc turns into three calls, or through the API.
#include "cudart/tracer.h"

enum { MOST_NESTED_LAUNCHES = 16 };

typedef struct {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
    bool is_cooperative;
    CallSite *site; // of the <<<>>>, which returns no error; otherwise NULL
} Configuration;

// A launch's arguments are evaluated after its configuration, and may launch too.
static _Thread_local Configuration configurations[MOST_NESTED_LAUNCHES];
static _Thread_local unsigned depth;
static _Thread_local CallSite *popped_site;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream)
{
    runtime_enter();
    if (depth == MOST_NESTED_LAUNCHES) runtime_stop("launches are nested too deeply in each other's arguments");
    configurations[depth++] = (Configuration){grid, block, shared_bytes, stream, false, call_site_here(&runtime.arena)};
    return runtime_leave(cudaSuccess);
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, cudaStream_t *stream)
{
    if (!depth) return error_keep(cudaErrorMissingConfiguration);
    const Configuration *configuration = &configurations[--depth];
    *grid = configuration->grid;
    *block = configuration->block;
    *shared_bytes = configuration->shared_bytes;
    *stream = configuration->stream;
    popped_site = configuration->site;
    return cudaSuccess;
}

static const char *no_image_text(Arena *arena, const Module *module)
{
    StringList names = {0};
    for (uint32_t i = 0; i < module->images.count; i++)
        STRINGS_ADD(arena, names, image_name(arena, module->images.items[i]));
    return arena_format(arena, "it was built for %s, and the GPU is %s", strings_join(arena, names, " and "),
                        arch_name(arena, runtime.options.gpu));
}

static cudaError_t validate(Arena *arena, const RegisteredSymbol *symbol, const GridSetup *setup, cudaStream_t stream,
                            const char **reason)
{
    *reason = launch_refusal(arena, grid_program(symbol->kernel), setup, kernel_shared_limit(symbol));
    if (*reason) return cudaErrorInvalidValue;
    *reason = "its stream does not exist";
    if (!stream_exists(stream)) return cudaErrorInvalidResourceHandle;
    *reason = "its blocks do not all fit on the GPU at once";
    int resident =
        device_properties()->multiProcessorCount *
        kernel_occupancy(symbol, setup->block[0] * setup->block[1] * setup->block[2], setup->dynamic_shared_bytes);
    bool fits = !setup->is_cooperative || (Wide)setup->grid[0] * setup->grid[1] * setup->grid[2] <= resident;
    return fits ? cudaSuccess : cudaErrorCooperativeLaunchTooLarge;
}

static const void *gather_parameters(Arena *arena, const Program *program, void **arguments)
{
    uint8_t *bytes = ARENA_NEW(arena, uint8_t, program->parameter_bytes);
    const Function *kernel = &program->functions[0];
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        const Variable *parameter = &program->variables[kernel->parameters[i].index];
        memcpy(bytes + parameter->address, arguments[i], parameter->bytes);
    }
    return bytes;
}

// Each line of the source that launches a kernel has its own extremes.
static void record(Arena *arena, const RegisteredSymbol *symbol, const GridSetup *setup, CallSite *site)
{
    const Program *program = grid_program(symbol->kernel);
    const Function *function = &program->functions[0];
    ParameterSpan *spans = ARENA_NEW(arena, ParameterSpan, function->parameter_count);
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        const Variable *parameter = &program->variables[function->parameters[i].index];
        spans[i] = (ParameterSpan){(uint32_t)parameter->address, (uint32_t)parameter->bytes};
    }
    SeenKernel build = {.symbol = symbol->symbol, .parameters = spans, .parameter_count = function->parameter_count};
    SourcePlace place = call_site_in_caller(&runtime.arena, site ? site : call_site_here(&runtime.arena));
    SeenLaunch launch = {.shared_bytes = (uint32_t)setup->dynamic_shared_bytes, .parameters = setup->parameters};
    memcpy(launch.grid, setup->grid, sizeof launch.grid);
    memcpy(launch.block, setup->block, sizeof launch.block);
    journal_add(&runtime.journal, journal_kernel(&runtime.journal, &build, place), &launch);
}

// A fault is asynchronous: the launch itself succeeds.
static void take_fault(FaultKind fault)
{
    switch (fault) {
    case FAULT_NONE: break;
    case FAULT_UNSUPPORTED:
    case FAULT_NO_ROOM: runtime_exit(RUN_STATUS_FAILED);
    case FAULT_DEADLOCK:
    case FAULT_STOPPED: runtime_exit(RUN_STATUS_NEVER_ENDS);
    case FAULT_ASSERTION: runtime.sticky = cudaErrorAssert; break;
    case FAULT_MISALIGNED: runtime.sticky = cudaErrorMisalignedAddress; break;
    case FAULT_BAD_JUMP: runtime.sticky = cudaErrorInvalidPc; break;
    case FAULT_TRAP:
    case FAULT_BAD_FREE: runtime.sticky = cudaErrorLaunchFailure; break;
    default: runtime.sticky = cudaErrorIllegalAddress;
    }
}

static cudaError_t launch_in(Arena *arena, const void *handle, Configuration given, void **arguments)
{
    RegisteredSymbol *symbol;
    cudaError_t status = kernel_find(handle, &symbol);
    if (status && status != cudaErrorNoKernelImageForDevice) return status;
    if (!status && !arguments && grid_program(symbol->kernel)->parameter_bytes) return cudaErrorInvalidValue;
    KernelLaunch launch = {
        .kernel = symbol->kernel,
        .name = symbol->name,
        .number = ++runtime.launches,
        .report = runtime_write_diagnostic,
        .watches = runtime.options.checks && !runtime.options.trace ? WATCH_ALL : 0,
        .setup = {.grid = {given.grid.x, given.grid.y, given.grid.z},
                  .block = {given.block.x, given.block.y, given.block.z},
                  .dynamic_shared_bytes = given.shared_bytes,
                  .is_cooperative = given.is_cooperative,
                  .workers = runtime.options.workers,
                  .stack_bytes = runtime.stack_bytes,
                  .stop = &runtime.is_out_of_time,
                  .print = runtime_print},
    };
    const char *reason = status ? no_image_text(arena, symbol->module) : NULL;
    if (!status) status = validate(arena, symbol, &launch.setup, given.stream, &reason);
    if (status && given.site)
        error_await_notice(given.site,
                           arena_format(&runtime.arena,
                                        "%s never ran, and the program did not ask cudaGetLastError: %s (%s)",
                                        symbol->name, reason, cudaGetErrorName(status)));
    if (!status) launch.setup.parameters = gather_parameters(arena, grid_program(symbol->kernel), arguments);
    if (!status && runtime.options.record) record(arena, symbol, &launch.setup, given.site);
    if (runtime.options.trace) {
        take_fault(trace_launch(symbol, launch, given.site, status ? reason : NULL));
    } else if (!status) {
        take_fault(session_launch(&runtime.session, &launch).kind);
    }
    return status;
}

static cudaError_t launch(const void *handle, Configuration given, void **arguments)
{
    Arena arena = {0};
    cudaError_t status = DEVICE_CALL(launch_in(&arena, handle, given, arguments));
    arena_release(&arena);
    return status;
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                             cudaStream_t stream)
{
    Configuration given = {grid, block, shared_bytes, stream, false, popped_site};
    popped_site = NULL;
    return launch(kernel, given, arguments);
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                               cudaStream_t stream)
{
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream)
{
    return launch(kernel, (Configuration){grid, block, shared_bytes, stream, true, NULL}, arguments);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel, void **arguments)
{
    if (!config) return error_keep(cudaErrorInvalidValue);
    Configuration given = {config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream, false, NULL};
    // The attributes that are passed over only let work start sooner, or are hints.
    for (const cudaLaunchAttribute *at = config->attrs; at < config->attrs + config->numAttrs; at++) {
        if (at->id == cudaLaunchAttributeCooperative) given.is_cooperative = at->val.cooperative;
        if (at->id == cudaLaunchAttributeClusterDimension &&
            (at->val.clusterDim.x | at->val.clusterDim.y | at->val.clusterDim.z) > 1)
            runtime_stop("the runtime does not have clusters");
    }
    return launch(kernel, given, arguments);
}
