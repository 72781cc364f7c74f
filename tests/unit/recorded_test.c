// Every instruction of tests/data/recorded.txt gives the bits that a GPU gave, in each of the ways that it can be run.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "emu/warp/grid.h"
#include "front/ptx/module.h"
#include "recorded_forms.h"

// The machine's side of this is operation_evaluate, which the constant folder and replay use.
static Shadowed evaluate(void *context, const ThreadPlace *place, const Instruction *instruction,
                         const Shadowed *sources)
{
    (void)context, (void)place;
    return exact_evaluate(instruction->operation, sources, true, 1);
}

static const struct {
    const char *vectors; // the widest that may be used
    const Watcher *watcher;
} WAYS[] = {{"avx512", NULL}, {"avx2", NULL}, {"portable", NULL}, {"portable", &(const Watcher){.evaluate = evaluate}}};

static uint64_t digest_in_emulator(Arena *arena, const Family *family, const Watcher *watcher)
{
    PtxModule ptx;
    Error error;
    if (!ptx_parse(arena, "recorded.ptx", family->ptx, strlen(family->ptx), &ptx, &error))
        fail_msg("%s", error.message);
    Device *device = device_create();
    GridModule *module = grid_load_module(device, &ptx, &error);
    size_t row = sizeof(uint64_t) * CASES;
    Allocation *inputs = device_allocate(device, ALLOCATION_DEVICE, row * MOST_VALUES);
    Allocation *results = device_allocate(device, ALLOCATION_DEVICE, row * MOST_RESULTS);
    GridSetup setup = {.grid = {CASES / BLOCK, 1, 1},
                       .block = {BLOCK, 1, 1},
                       .parameters = (uint64_t[]){inputs->address, results->address},
                       .workers = 1,
                       .watcher = watcher};
    uint64_t digest = 0;
    for (uint32_t i = 0; i < family->forms.count; i++) {
        const Form *form = &family->forms.items[i];
        GridKernel *kernel = grid_load_kernel(module, i, NULL, &error);
        if (!kernel) fail_msg("%s: %s", form->text, error.message);
        memcpy(inputs->host, form->inputs, row * form->input_count);
        memset(results->host, 0, row * form->result_count);
        if (grid_run(kernel, &setup).fault.kind) fail_msg("%s faults", form->text);
        digest = digest_results(digest, form, (const uint64_t *)results->host);
    }
    device_destroy(device);
    return digest;
}

static void each_instruction_gives_the_recorded_bits(void **state)
{
    (void)state;
    FILE *file = fopen("tests/data/recorded.txt", "r");
    assert_non_null(file);
    unsigned forms = 0, wrong = 0;
    for (char line[512]; fgets(line, sizeof line, file);) {
        Arena arena = {0};
        Family family;
        if (!read_family(&arena, line, &family)) continue;
        forms += family.forms.count;
        for (size_t way = 0; way < COUNT_OF(WAYS); way++) {
            setenv("CUWIDTH_VECTORS", WAYS[way].vectors, 1);
            if (digest_in_emulator(&arena, &family, WAYS[way].watcher) == family.digest) continue;
            print_error("%s differs, with %s vectors%s\n", family.pattern, WAYS[way].vectors,
                        WAYS[way].watcher ? " and a watcher" : "");
            wrong++;
        }
        arena_release(&arena);
    }
    (void)fclose(file);
    print_message("%u instructions\n", forms);
    assert_true(forms > 1000);
    assert_int_equal(wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_instruction_gives_the_recorded_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
