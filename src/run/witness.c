// Sets a launch up from a witness in the JSON of `check` (docs/json.md), with its buffers at their true size.
#include "check/result/contents.h"
#include "report/json.h"
#include "run/single_launch.h"

enum { ALLOCATION_ALIGNMENT = 512 };

// A buffer may have 256 GiB of records, so each page is filled when it is first touched.
typedef struct {
    Arena *arena;
    Launch launch;
    const Allocation **allocations; // by buffer
    uint64_t *pointers;
    PageMap filled;
} Contents;

const ReportedFinding *witness_read(Arena *arena, const char *path, uint32_t number, Error *error)
{
    Report report;
    if (!report_read_findings(arena, path, &report, error)) return NULL;
    uint32_t count = 0;
    FOR_EACH_POINTER (finding, report.findings) {
        if (!finding->witness || ++count != number) continue;
        FOR_EACH_POINTER (kernel, report.kernels)
            if (*kernel->target && string_equals(kernel->symbol, finding->kernel) &&
                string_equals(kernel->input, finding->input))
                finding->target = kernel->target;
        return finding;
    }
    error_set(error, "%s: has %u finding%s with a witness, and so no number %u", path, count, count == 1 ? "" : "s",
              number);
    return NULL;
}

static void fill_on_touch(void *context, const WatchedAccess *access)
{
    Contents *contents = context;
    const Allocation *allocation = access->allocation;
    uint64_t page = page_start(access->address);
    bool *is_filled = page_map_get(contents->arena, &contents->filled, access->address, sizeof(bool));
    for (uint32_t i = 0; !*is_filled && i < contents->launch.buffer_count; i++)
        if (contents->allocations[i] == allocation)
            contents_of_buffer(&contents->launch, contents->pointers, i, (int64_t)(page - contents->pointers[i]),
                               allocation->host + (page - allocation->address),
                               (uint64_t)wide_min(PAGE_BYTES, allocation->address + allocation->bytes - page));
    *is_filled = true;
}

static bool add_buffer(SingleLaunch *single, Contents *contents, uint32_t index, Error *error)
{
    const LaunchBuffer *buffer = &contents->launch.buffers[index];
    const Allocation **allocation = &contents->allocations[index];
    if (buffer->is_variable) {
        if (!(*allocation = grid_variable(single->module, buffer->name)))
            return error_set(error, "the witness names a variable %s, which the input does not have", buffer->name);
        contents->pointers[index] = (*allocation)->address;
    } else {
        uint64_t padding = (buffer->address - buffer->bytes_before) % ALLOCATION_ALIGNMENT;
        uint64_t bytes = (uint64_t)wide_min((Wide)buffer->bytes + padding, INT64_MAX);
        if (!(*allocation = session_allocate(&single->session, buffer->name, bytes, error))) return false;
        contents->pointers[index] = (*allocation)->address + padding + buffer->bytes_before;
    }
    if (buffer->field_count) {
        single->launch.observe = fill_on_touch;
        single->launch.observer = contents;
    }
    return true;
}

// Returns the index as one number, or -1 if it is not within the sizes.
static Wide linear_index(const uint32_t sizes[3], const uint32_t index[3])
{
    Wide number = 0;
    for (size_t i = 3; i-- > 0;) {
        if (sizes[i] > INT32_MAX || index[i] >= sizes[i]) return -1;
        number = number * sizes[i] + index[i];
    }
    return number;
}

bool witness_prepare(SingleLaunch *single, Error *error)
{
    const Launch *launch = &single->finding->witness->launch;
    GridSetup *setup = &single->launch.setup;
    Wide block = linear_index(launch->grid, launch->block_index),
         thread = linear_index(launch->block, launch->thread_index);
    if (block < 0 || thread < 0) return error_set(error, "the witness's thread is not within its launch");
    memcpy(setup->grid, launch->grid, sizeof setup->grid);
    memcpy(setup->block, launch->block, sizeof setup->block);
    setup->dynamic_shared_bytes = launch->dynamic_shared_bytes;
    if (!single->job.runs_whole_grid) {
        setup->first_block = (uint64_t)block;
        setup->block_count = 1;
        single->launch.watches |= WATCH_WRAPS;
    }
    single->launch.focus = arena_copy(
        single->arena, &(Focus){.block_number = (uint64_t)block, .thread_number = (uint32_t)thread}, 1, sizeof(Focus));

    Contents *contents = ARENA_NEW(single->arena, Contents, 1);
    contents->arena = single->arena;
    contents->launch = *launch;
    contents->allocations = ARENA_NEW(single->arena, const Allocation *, launch->buffer_count);
    contents->pointers = ARENA_NEW(single->arena, uint64_t, launch->buffer_count);
    for (uint32_t i = 0; i < launch->buffer_count; i++)
        if (!add_buffer(single, contents, i, error)) return false;
    const Program *program = grid_program(single->launch.kernel);
    const Function *kernel = &program->functions[0];
    for (uint32_t i = 0; i < launch->argument_count; i++)
        if (launch->arguments[i].parameter >= kernel->parameter_count)
            return error_set(error, "the witness has more arguments than %s", single->launch.name);
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        const Variable *parameter = &program->variables[kernel->parameters[i].index];
        contents_of_parameter(launch, contents->pointers, i, single->parameters + parameter->address, parameter->bytes);
    }
    return true;
}
