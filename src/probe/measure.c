// Times each operation in a loop on one multiprocessor, by its own clock, and each access width in a large copy.
#include "front/toolkit/disassemble.h"
#include "probe/kernels.h"
#include "probe/probe.h"

enum {
    LOOP_INSTRUCTIONS = 224, // so that the loop's own count for little, and it still fits the instruction cache
    STEP_MULTIPLE = 8,
    TRIPS = 256,
    REPEATS = 5,
    COPY_THREADS = 256,
};

#define LARGEST_COPY (UINT64_C(1) << 30)

typedef struct {
    Arena *arena;
    Gpu *gpu;
    MachineCode code;
    uint64_t memory, copy_from, copy_bytes;
    Error *error;
} Bench;

static unsigned steps_for(const ProbedOperation *operation)
{
    unsigned rounds = LOOP_INSTRUCTIONS / STEP_MULTIPLE / operation->opcodes.count;
    return STEP_MULTIPLE * (rounds ? rounds : 1);
}

static const char *kernel_name(Arena *arena, const Recipe *recipe)
{
    return arena_format(arena, "%s_%s", recipe->operation, recipe->type);
}

static Bytes write_kernels(Arena *arena, const ProbedTarget *target)
{
    KernelWriter writer = writer_start(arena, target->ptx_version, target->arch, 64);
    FOR_EACH (operation, target->operations) {
        const Recipe *recipe = &operation->recipe;
        if (recipe->load_bytes)
            write_copying_kernel(&writer, kernel_name(arena, recipe), recipe->load_bytes);
        else
            write_timed_kernel(&writer, kernel_name(arena, recipe), recipe, steps_for(operation));
    }
    return writer_finish(&writer);
}

// A loop from which the assembler removed steps would give a figure that is too good.
static bool keeps_every_step(const Bench *bench, const ProbedOperation *operation)
{
    const MachineFunction *function = machine_code_find(&bench->code, kernel_name(bench->arena, &operation->recipe));
    for (uint32_t i = 0; function && i < function->own_count; i++) {
        uint32_t target = function->instructions.items[i].target;
        if (target < i && i - target >= steps_for(operation)) return true;
    }
    return false;
}

// Gives the cycles that one step takes for the whole block.
static bool time_step(Bench *bench, const ProbedOperation *operation, uint32_t threads, double *cycles)
{
    uint32_t trips = TRIPS;
    uint64_t least = UINT64_MAX, taken;
    GpuLaunch launch = {kernel_name(bench->arena, &operation->recipe), 1, threads, (void *[]){&bench->memory, &trips}};
    for (int i = 0; i < REPEATS; i++) {
        double seconds;
        if (!gpu_launch(bench->gpu, launch, &seconds, bench->error) ||
            !gpu_read(bench->gpu, bench->memory, &taken, sizeof taken, bench->error))
            return false;
        if (taken < least) least = taken;
    }
    *cycles = (double)least / TRIPS / steps_for(operation);
    return true;
}

static bool time_copy(Bench *bench, ProbedOperation *operation)
{
    uint64_t to = bench->copy_from + bench->copy_bytes;
    uint32_t blocks = (uint32_t)(bench->copy_bytes / operation->recipe.load_bytes / COPY_THREADS);
    GpuLaunch launch = {kernel_name(bench->arena, &operation->recipe), blocks, COPY_THREADS,
                        (void *[]){&bench->copy_from, &to}};
    for (int i = 0; i < REPEATS; i++) {
        double seconds;
        if (!gpu_launch(bench->gpu, launch, &seconds, bench->error)) return false;
        double bandwidth = 2 * (double)bench->copy_bytes / seconds / 1e9;
        if (bandwidth > operation->figures[FIGURE_BANDWIDTH]) operation->figures[FIGURE_BANDWIDTH] = bandwidth;
    }
    return true;
}

// One warp shows how long a step takes, and a full block how many fit side by side.
static bool time_operation(Bench *bench, ProbedOperation *operation)
{
    if (operation->recipe.load_bytes) return time_copy(bench, operation);
    if (!keeps_every_step(bench, operation)) return true;
    double cycles;
    if (!time_step(bench, operation, TIMED_THREADS, &cycles)) return false;
    operation->figures[FIGURE_THROUGHPUT] = TIMED_THREADS * operation->recipe.results / cycles;
    if (!time_step(bench, operation, WARP_THREADS, &cycles)) return false;
    operation->figures[FIGURE_LATENCY] = cycles * timed_chains(&operation->recipe);
    return true;
}

bool probe_measure(Arena *arena, Gpu *gpu, ProbedTarget *target, uint64_t *address, Error *error)
{
    Bench bench = {.arena = arena, .gpu = gpu, .copy_bytes = LARGEST_COPY, .error = error};
    while (4 * bench.copy_bytes > gpu->free_bytes) bench.copy_bytes /= 2;
    Assembly assembly;
    if (!assemble(arena, write_kernels(arena, target), target->arch, (StringList){0}, &assembly, error) ||
        !disassemble(arena, assembly.cubin, &bench.code, error) || !gpu_load(gpu, assembly.cubin, error) ||
        !gpu_allocate(gpu, 3 * TIMED_THREADS * THREAD_BYTES, &bench.memory, error) ||
        !gpu_allocate(gpu, 2 * bench.copy_bytes, &bench.copy_from, error))
        return false;
    FOR_EACH (operation, target->operations)
        if (!time_operation(&bench, operation)) return false;
    *address = bench.copy_from;
    return true;
}
