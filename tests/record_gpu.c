// Reads tests/data/recorded.txt on standard input, runs its instructions on the GPU, and prints it with their digests.
// With `--results FILE`, it also writes every result there, to be compared one by one when a digest differs.
#include <inttypes.h>
#include <stdio.h>

#include "gpu/gpu.h"
#include "unit/recorded_forms.h"

typedef struct {
    Gpu gpu;
    uint64_t inputs, results;
    FILE *all_results; // or NULL
    Error error;
} Recorder;

static bool record(Recorder *recorder, Arena *arena, Family *family)
{
    Gpu *gpu = &recorder->gpu;
    Error *error = &recorder->error;
    if (!gpu_load(gpu, (Bytes){family->ptx, strlen(family->ptx)}, error)) return false;
    family->digest = 0;
    for (uint32_t i = 0; i < family->forms.count; i++) {
        const Form *form = &family->forms.items[i];
        size_t row = sizeof(uint64_t) * CASES;
        uint64_t *results = arena_allocate(arena, form->result_count, row);
        GpuLaunch launch = {.kernel = arena_format(arena, "k%u", i),
                            .blocks = CASES / BLOCK,
                            .threads = BLOCK,
                            .arguments = (void *[]){&recorder->inputs, &recorder->results}};
        double seconds;
        if (!gpu_write(gpu, recorder->inputs, form->inputs, form->input_count * row, error) ||
            !gpu_write(gpu, recorder->results, results, form->result_count * row, error) ||
            !gpu_launch(gpu, launch, &seconds, error) ||
            !gpu_read(gpu, recorder->results, results, form->result_count * row, error))
            return false;
        family->digest = digest_results(family->digest, form, results);
        if (recorder->all_results &&
            fwrite(results, row, form->result_count, recorder->all_results) != form->result_count)
            return error_set(error, "cannot write the results");
    }
    return true;
}

int main(int count, char **arguments)
{
    Arena arena = {0};
    Recorder recorder = {0};
    const char *path = count == 3 && string_equals(arguments[1], "--results") ? arguments[2] : NULL;
    bool is_well =
        (count == 1 || path || error_set(&recorder.error, "usage: record_gpu [--results FILE] <recorded.txt")) &&
        gpu_open(&arena, &recorder.gpu, &recorder.error) &&
        (!path || (recorder.all_results = fopen(path, "wb")) || error_set(&recorder.error, "cannot open %s", path)) &&
        gpu_allocate(&recorder.gpu, sizeof(uint64_t) * CASES * MOST_VALUES, &recorder.inputs, &recorder.error) &&
        gpu_allocate(&recorder.gpu, sizeof(uint64_t) * CASES * MOST_RESULTS, &recorder.results, &recorder.error);
    for (char line[512]; is_well && fgets(line, sizeof line, stdin);) {
        Arena scratch = {0};
        Family family;
        if (!read_family(&scratch, line, &family)) {
            printf("%s", line);
        } else if ((is_well = record(&recorder, &scratch, &family))) {
            printf("%016" PRIx64 " %s\n", family.digest, family.pattern);
        }
        arena_release(&scratch);
    }
    if (!is_well) (void)fprintf(stderr, "record_gpu: %s\n", recorder.error.message);
    return !is_well || (recorder.all_results && fclose(recorder.all_results));
}
