// launch_both ORIGINAL.ptx TUNED.ptx [--gpu] < LAUNCHES
//
// Makes each launch with both modules, and prints "same", "different" or "unfinished", then "fast" or "original" for
// the body that the tuned kernel took. A launch is a line:
//
//     KERNEL GRID_X GRID_Y BLOCK_X FIRST_BLOCK BLOCKS ARGUMENT...
//
// BLOCKS is 0 for the whole grid. An argument is a number, or @N for a pointer N bytes into a window of known contents,
// around which lies far more memory. The emulator compares the window, and every byte that each thread reads or writes.
// With --gpu, a launch of a whole grid that stays inside the window is made there too, and "gpu" is added to its line.
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "emu/warp/grid.h"
#include "front/ptx/module.h"
#include "front/toolkit/assemble.h"
#include "gpu/gpu.h"
#include "ir/code/tuned.h"

enum { WINDOW_SIZE = 1 << 17, MOST_ARGUMENTS = 16, MOST_ACCESSES = 50000, LEADING_FIELDS = 6 };

static const uint64_t MEMORY_BYTES = UINT64_C(1) << 38;

typedef struct {
    uint64_t digest, accesses;
    FaultKind fault;
    bool is_fast, strays;
} Outcome;

typedef struct {
    const char *kernel;
    uint32_t grid[3], block[3];
    uint64_t first_block, block_count;
    StringList arguments;
    Outcome emulated[2];
    uint64_t on_gpu[2];
} Launch;

typedef struct {
    Outcome outcome;
    uint64_t window;
    uint32_t original_line; // where the original body starts, in a tuned kernel
    atomic_bool stop;
} Witness;

static Error error;
static uint32_t contents[WINDOW_SIZE / 4];

static void must(bool has_worked)
{
    if (has_worked) return;
    (void)fprintf(stderr, "%s\n", error.message);
    exit(EXIT_FAILURE);
}

static uint64_t argument_value(const char *text, uint64_t window)
{
    return *text == '@' ? window + strtoull(text + 1, NULL, 0) : strtoull(text, NULL, 0);
}

// A sum, since merging changes the order of accesses and how their bytes are grouped.
static void note_access(void *context, const WatchedAccess *access)
{
    Witness *witness = context;
    if (access->space != SPACE_GLOBAL) return;
    for (uint32_t i = 0; i < access->bytes; i++) {
        uint64_t facts[] = {access->place->block_number, access->place->thread_number, access->address + i,
                            access->stored ? access->stored[i] : UINT64_MAX};
        witness->outcome.digest += XXH3_64bits(facts, sizeof facts);
    }
    witness->outcome.strays |= access->address - witness->window > WINDOW_SIZE - access->bytes;
    witness->outcome.is_fast |= access->instruction->ptx_line < witness->original_line;
    if (++witness->outcome.accesses > MOST_ACCESSES) witness->stop = true;
}

static uint32_t original_line(const PtxFunction *kernel)
{
    const char *label =
        memmem(kernel->body.text, kernel->body.length, ORIGINAL_BODY_LABEL ":", strlen(ORIGINAL_BODY_LABEL ":"));
    uint32_t line = kernel->body.line;
    for (const char *at = kernel->body.text; label && at < label; at++) line += *at == '\n';
    return label ? line : 0;
}

static Outcome emulate(const PtxModule *module, const Launch *launch)
{
    uint32_t function = ptx_find_function(module, launch->kernel);
    must(function != NO_INDEX || error_set(&error, "there is no kernel %s", launch->kernel));
    Device *device = device_create();
    const Allocation *memory = device ? device_allocate(device, ALLOCATION_DEVICE, MEMORY_BYTES) : NULL;
    must(memory || error_set(&error, "out of memory"));
    GridModule *loaded = grid_load_module(device, module, &error);
    GridKernel *kernel = loaded ? grid_load_kernel(loaded, function, NULL, &error) : NULL;
    must(kernel);
    Witness witness = {.window = memory->address + MEMORY_BYTES / 2,
                       .original_line = original_line(&module->functions.items[function])};
    uint8_t *window = memcpy(memory->host + MEMORY_BYTES / 2, contents, WINDOW_SIZE),
            parameters[8 * MOST_ARGUMENTS] = {0};
    const Program *program = grid_program(kernel);
    for (uint32_t i = 0; i < launch->arguments.count; i++) {
        const Variable *parameter = &program->variables[program->functions->parameters[i].index];
        uint64_t value = argument_value(launch->arguments.items[i], witness.window);
        memcpy(parameters + parameter->address, &value, parameter->bytes);
    }
    GridSetup setup = {.parameters = parameters,
                       .first_block = launch->first_block,
                       .block_count = launch->block_count,
                       .workers = 1,
                       .stop = &witness.stop,
                       .watcher = &(Watcher){.access = note_access, .context = &witness}};
    memcpy(setup.grid, launch->grid, sizeof setup.grid);
    memcpy(setup.block, launch->block, sizeof setup.block);
    witness.outcome.fault = grid_run(kernel, &setup).fault.kind;
    witness.outcome.digest += XXH3_64bits(window, WINDOW_SIZE);
    device_destroy(device);
    return witness.outcome;
}

static bool suits_gpu(const Launch *launch)
{
    return !launch->block_count && !launch->emulated->fault && !launch->emulated->strays;
}

static uint64_t run_on_gpu(Gpu *gpu, uint64_t window, const Launch *launch)
{
    static uint8_t results[WINDOW_SIZE];
    uint64_t values[MOST_ARGUMENTS];
    void *arguments[MOST_ARGUMENTS];
    for (uint32_t i = 0; i < launch->arguments.count; i++) {
        values[i] = argument_value(launch->arguments.items[i], window);
        arguments[i] = &values[i];
    }
    must(gpu_write(gpu, window, contents, WINDOW_SIZE, &error) &&
         gpu_run(gpu, (GpuGrid){launch->kernel, launch->grid, launch->block, .arguments = arguments}, &error) &&
         gpu_read(gpu, window, results, WINDOW_SIZE, &error));
    return XXH3_64bits(results, WINDOW_SIZE);
}

typedef LIST(Launch) Launches;

static void launch_all(Arena *arena, const char *path, int side, bool uses_gpu, Launches launches)
{
    Bytes text;
    PtxModule module;
    must(file_read(arena, path, &text, &error) && ptx_parse(arena, path, text.data, text.length, &module, &error));
    for (uint32_t i = 0; i < launches.count; i++)
        launches.items[i].emulated[side] = emulate(&module, &launches.items[i]);
    if (!uses_gpu) return;
    Gpu gpu;
    Assembly assembly;
    uint64_t window;
    must(gpu_open(arena, &gpu, &error) &&
         assemble(arena, text, (Arch){gpu.architecture, 0}, (StringList){0}, &assembly, &error) &&
         gpu_load(&gpu, assembly.cubin, &error) && gpu_allocate(&gpu, WINDOW_SIZE, &window, &error));
    for (Launch *launch = launches.items; launch < launches.items + launches.count; launch++)
        if (suits_gpu(launch)) launch->on_gpu[side] = run_on_gpu(&gpu, window, launch);
    gpu_close(&gpu);
}

static Launches read_launches(Arena *arena)
{
    Bytes input;
    must(file_read_descriptor(arena, 0, "standard input", &input, &error));
    StringList lines = string_split(arena, input.data, "\n");
    Launches launches = {0};
    for (uint32_t i = 0; i < lines.count; i++) {
        StringList words = string_split(arena, lines.items[i], " ");
        must(words.count - LEADING_FIELDS <= MOST_ARGUMENTS || error_set(&error, "bad launch: %s", lines.items[i]));
        uint64_t sizes[LEADING_FIELDS];
        for (int k = 1; k < LEADING_FIELDS; k++) sizes[k] = strtoull(words.items[k], NULL, 0);
        LIST_PUSH(arena, launches,
                  (Launch){words.items[0],
                           {(uint32_t)sizes[1], (uint32_t)sizes[2], 1},
                           {(uint32_t)sizes[3], 1, 1},
                           sizes[4],
                           sizes[5],
                           .arguments = {words.items + LEADING_FIELDS, words.count - LEADING_FIELDS}});
    }
    return launches;
}

int main(int count, char **arguments)
{
    must(count == 3 || count == 4 || error_set(&error, "usage: launch_both ORIGINAL.ptx TUNED.ptx [--gpu] < LAUNCHES"));
    Arena arena = {0};
    bool uses_gpu = count == 4;
    // The mask keeps every float and half finite.
    for (uint32_t i = 0; i < COUNT_OF(contents); i++) contents[i] = (uint32_t)XXH3_64bits(&i, sizeof i) & 0xbfffbfff;
    Launches launches = read_launches(&arena);
    for (int side = 0; side < 2; side++) launch_all(&arena, arguments[1 + side], side, uses_gpu, launches);
    for (const Launch *launch = launches.items; launch < launches.items + launches.count; launch++) {
        const Outcome *before = &launch->emulated[0], *after = &launch->emulated[1];
        bool is_same = !after->fault && before->digest == after->digest && launch->on_gpu[0] == launch->on_gpu[1];
        bool is_unfinished = before->fault == FAULT_STOPPED || (before->fault && after->fault);
        printf("%s %s%s\n",
               is_unfinished ? "unfinished"
               : is_same     ? "same"
                             : "different",
               after->is_fast ? "fast" : "original", uses_gpu && suits_gpu(launch) ? " gpu" : "");
    }
    arena_release(&arena);
    return EXIT_SUCCESS;
}
