// Runs the kernel `k` of PTX files on the thread emulator and, in each of its modes, on the warp emulator.
// Each line of input is "FILE GRID_X GRID_Y BLOCK_X BLOCK_Y BLOCK_Z". Each line of output is "FILE: agree, N words
// written", or says what went wrong.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/strings.h"
#include "emu/thread/block.h"
#include "emu/warp/grid.h"
#include "front/ptx/module.h"

enum { REGION_BYTES = 8192, BUFFER_BYTES = 14 * REGION_BYTES, WORDS = BUFFER_BYTES / sizeof(uint64_t) };
enum { STEPS = 1 << 26, ROOM = 64 << 20 };

typedef struct {
    Arena *arena;
    PtxModule ptx;
    uint32_t kernel, grid[3], block[3];
    Device *device;
    Allocation *buffer;
    uint64_t initial[WORDS], expected[WORDS];
} Trial;

// Each half is an edge case of an integer or a float, a float near 1, or random bits.
static void fill_buffer(uint64_t *words)
{
    static const uint32_t EDGES[] = {0,          1,          UINT32_MAX, 0x80000000, 0x7fffffff, 0x7f800000,
                                     0x7ff00000, 0xfff80000, 0x00800000, 0x3c00bc00, 0x4f000000, 0x8000};
    uint64_t state = 1;
    for (size_t i = 0; i < (size_t)2 * WORDS; i++) {
        state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
        uint32_t bits = (uint32_t)(state >> 24), choice = (uint32_t)(state >> 62);
        if (choice == 0) bits = EDGES[bits % COUNT_OF(EDGES)];
        if (choice == 1) bits = (bits & 0x81ffffff) | 0x40000000;
        words[i / 2] = words[i / 2] << 32 | bits;
    }
}

static bool run_threads(Trial *trial, Error *error)
{
    Program program;
    if (!code_decode(trial->arena, &trial->ptx, trial->kernel, &program, error)) return false;
    Memory global = {.arena = trial->arena, .room = ROOM};
    uint64_t address = trial->buffer->address;
    memory_write(&global, KERNEL_WINDOW, sizeof address, address, NULL);
    for (size_t i = 0; i < WORDS; i++) memory_write(&global, address + 8 * i, 8, trial->initial[i], NULL);
    BlockSetup setup = {.program = &program,
                        .layouts = layout_program(trial->arena, &program),
                        .global = &global,
                        .steps = STEPS,
                        .room = ROOM};
    memcpy(setup.grid, trial->grid, sizeof setup.grid);
    memcpy(setup.block, trial->block, sizeof setup.block);
    for (uint32_t number = 0; number < trial->grid[0] * trial->grid[1]; number++) {
        for (unsigned axis = 0; axis < 3; axis++) setup.block_index[axis] = coordinate(number, trial->grid, axis);
        EmulatedBlock *block = block_create(trial->arena, &setup);
        RunStatus status = block_run(block);
        if (status != RUN_FINISHED)
            return error_set(error, "the thread emulator ended with status %d and fault %d, at line %u", status,
                             block->fault.kind, block->fault.instruction ? block->fault.instruction->ptx_line : 0);
    }
    for (size_t i = 0; i < WORDS; i++) trial->expected[i] = memory_read(&global, address + 8 * i, 8);
    return true;
}

static Shadowed evaluate(void *context, const ThreadPlace *place, const Instruction *instruction,
                         const Shadowed *sources)
{
    (void)context, (void)place;
    uint64_t bits[MAX_PURE_SOURCES] = {0};
    for (unsigned i = 0; i < instruction->source_count; i++) bits[i] = sources[i].bits;
    return shadowed_raw(operation_evaluate(instruction->operation, bits));
}

static const struct {
    const char *name, *vectors;
    const Watcher *watcher;
} MODES[] = {
    {"with the widest vectors", "avx512", NULL},
    {"with AVX2", "avx2", NULL},
    {"with portable vectors", "portable", NULL},
    {"under a watcher", "avx512", &(const Watcher){0}},
    {"with shadow values", "avx512", &(const Watcher){.evaluate = evaluate}},
};

static bool run_warps(Trial *trial, GridModule *module, size_t mode, Error *error)
{
    setenv("CUWIDTH_VECTORS", MODES[mode].vectors, 1);
    // The thread emulator does what the PTX says, and not what ptxas may make of it.
    GridKernel *kernel = grid_load_kernel(module, trial->kernel, &(KernelOptions){.never_fuses = true}, error);
    if (!kernel) return false;
    GridSetup setup = {.parameters = &trial->buffer->address, .workers = 2, .watcher = MODES[mode].watcher};
    memcpy(setup.grid, trial->grid, sizeof setup.grid);
    memcpy(setup.block, trial->block, sizeof setup.block);
    uint64_t *words = memcpy(trial->buffer->host, trial->initial, BUFFER_BYTES);
    GridFault fault = grid_run(kernel, &setup).fault;
    if (fault.kind)
        return error_set(error, "the warp emulator, %s, had fault %d at line %u", MODES[mode].name, fault.kind,
                         fault.instruction ? fault.instruction->ptx_line : 0);
    for (size_t i = 0; i < WORDS; i++)
        if (words[i] != trial->expected[i])
            return error_set(error, "%s, byte %zu of region %zu starts %016" PRIx64 ", and by threads %016" PRIx64,
                             MODES[mode].name, 8 * i % REGION_BYTES, 8 * i / REGION_BYTES, words[i],
                             trial->expected[i]);
    return true;
}

static bool compare(Trial *trial, const char *path, Error *error)
{
    Bytes text;
    if (!file_read(trial->arena, path, &text, error) ||
        !ptx_parse(trial->arena, path, text.data, text.length, &trial->ptx, error))
        return false;
    trial->kernel = ptx_find_function(&trial->ptx, "k");
    GridModule *module = grid_load_module(trial->device, &trial->ptx, error);
    bool agree = module && run_threads(trial, error);
    for (size_t mode = 0; agree && mode < COUNT_OF(MODES); mode++) agree = run_warps(trial, module, mode, error);
    return agree;
}

static void try_line(Arena *arena, StringList words)
{
    Trial *trial = ARENA_NEW(arena, Trial, 1);
    uint32_t *sizes[] = {&trial->grid[0], &trial->grid[1], &trial->block[0], &trial->block[1], &trial->block[2]};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) *sizes[i] = (uint32_t)strtoul(words.items[1 + i], NULL, 10);
    trial->grid[2] = 1;
    trial->arena = arena;
    trial->device = device_create();
    trial->buffer = device_allocate(trial->device, ALLOCATION_DEVICE, BUFFER_BYTES);
    fill_buffer(trial->initial);
    Error error;
    if (compare(trial, words.items[0], &error)) {
        size_t written = 0;
        for (size_t i = 0; i < WORDS; i++) written += trial->expected[i] != trial->initial[i];
        printf("%s: agree, %zu words written\n", words.items[0], written);
    } else {
        printf("%s: %s\n", words.items[0], error.message);
    }
    device_destroy(trial->device);
}

int main(void)
{
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        Arena arena = {0};
        try_line(&arena, string_split(&arena, line, " \n"));
        arena_release(&arena);
    }
    return 0;
}
