// Given the PTX of tests/data/emulator/cuda.cu, prints how many warp instructions one launch of each kernel runs.
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "emu/warp/grid.h"
#include "front/ptx/module.h"

// As in that folder's timing.h.
enum { SIDE = 2048, COUNT = SIDE * SIDE, BLOCK = 256 };

static bool count_each(Arena *arena, Device *device, const char *path, Error *error)
{
    Bytes text;
    PtxModule ptx;
    if (!file_read(arena, path, &text, error) || !ptx_parse(arena, path, text.data, text.length, &ptx, error))
        return false;
    GridModule *module = grid_load_module(device, &ptx, error);
    if (!module) return false;
    const Allocation *in = device_allocate(device, ALLOCATION_DEVICE, sizeof(float) * COUNT);
    const Allocation *out = device_allocate(device, ALLOCATION_DEVICE, sizeof(float) * COUNT);
    if (!in || !out) return error_set(error, "out of memory");
    for (uint32_t i = 0; i < COUNT; i++) ((float *)in->host)[i] = (float)(i * 2654435761U >> 24);
    GridSetup setup = {.grid = {COUNT / BLOCK, 1, 1},
                       .block = {BLOCK, 1, 1},
                       .parameters = (uint64_t[]){in->address, out->address, SIDE}};
    for (uint32_t i = 0; i < ptx.functions.count; i++) {
        GridKernel *kernel = grid_load_kernel(module, i, NULL, error);
        if (!kernel) return false;
        GridResult result = grid_run(kernel, &setup);
        if (result.fault.kind) return error_set(error, "%s faults", ptx.functions.items[i].name);
        printf("%s %" PRIu64 "\n", ptx.functions.items[i].name, result.warp_instructions);
    }
    return true;
}

int main(int count, char **arguments)
{
    Arena arena = {0};
    Error error = {"usage: count_instructions FILE.ptx"};
    Device *device = device_create();
    bool is_done = count == 2 && device && count_each(&arena, device, arguments[1], &error);
    if (!is_done) (void)fprintf(stderr, "%s\n", error.message);
    device_destroy(device);
    arena_release(&arena);
    return !is_done;
}
