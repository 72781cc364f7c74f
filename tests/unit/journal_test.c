// The journal with as many kernels as a real model has, which the mock driver of watch_test.py lacks.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/file.h"
#include "base/strings.h"
#include "record/journal.h"
#include "record/lines.h"

enum { BULKY_KERNELS = 450, BULKY_WORDS = 430, ROUNDS = 40 };

static uint64_t no_extent(uint64_t address)
{
    (void)address;
    return 0;
}

static void launch(Journal *journal, const char *symbol, const void *parameter, uint32_t bytes)
{
    SeenKernel build = {.symbol = symbol, .parameters = &(ParameterSpan){0, bytes}, .parameter_count = 1};
    journal_add(journal, journal_kernel(journal, &build, (SourcePlace){0}),
                &(SeenLaunch){{1, 1, 1}, {32, 1, 1}, .parameters = parameter});
}

static void bulky_kernels_full_of_noise_neither_fill_the_disk_nor_crowd_out_a_small_one(void **state)
{
    (void)state;
    Arena arena = {0};
    Error error;
    const char *folder = folder_make_temporary(&arena, &error), *path = path_join(&arena, folder, "launches.jsonl");
    Journal journal;
    journal_begin(&journal, &arena, lines_create(&arena, path, &error), (JournalQueries){.find_extent = no_extent});
    unsigned seed = 1;
    for (int size = 1; size <= ROUNDS; size++) {
        for (int kernel = 0; kernel < BULKY_KERNELS; kernel++) {
            int noise[BULKY_WORDS];
            for (int i = 0; i < BULKY_WORDS; i++) noise[i] = rand_r(&seed);
            launch(&journal, arena_format(&arena, "gemm%d", kernel), noise, sizeof noise);
        }
        launch(&journal, "small", &size, sizeof size);
    }
    assert_true(bytes_contain(file_contents(&arena, path), "{\"bytes\":4,\"value\":40}"));
    journal_flush(&journal);

    Bytes text = file_contents(&arena, path);
    folder_remove(folder);
    assert_in_range(text.length, 5000000, 10000000);
    assert_true(bytes_contain(text, "lack some of their extreme launches"));
    uint64_t launches = 0;
    StringList lines = string_split(&arena, text.data, "\n");
    FOR_EACH_POINTER (line, lines) {
        const char *count = strstr(line, "\"count\":");
        if (strstr(line, "\"kernel\"")) launches += count ? strtoull(count + strlen("\"count\":"), NULL, 10) : 1;
    }
    assert_int_equal(launches, (BULKY_KERNELS + 1) * ROUNDS);
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bulky_kernels_full_of_noise_neither_fill_the_disk_nor_crowd_out_a_small_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
