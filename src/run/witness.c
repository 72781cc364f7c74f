#include "run/witness.h"

#include "check/result/contents.h"
#include "report/report.h"
#include "report/witness.h"
#include "run/page_map.h"

enum { ALLOCATION_ALIGNMENT = 512 };

// A buffer may have 256 GiB of records, so each page is filled when it is first touched.
typedef struct {
    Launch launch;
    const Allocation **allocations; // by buffer
    uint64_t *pointers;
    PageMap filled;
} Contents;

json_t *witness_read(const char *path, uint32_t number, Error *error)
{
    json_t *report = versioned_file_read(path, "report", "schema", REPORT_SCHEMA, error), *found = NULL;
    if (!report) return NULL;
    uint32_t count = 0;
    FOR_EACH_ITEM (finding, json_object_get(report, "findings"))
        if (json_object_get(finding, "witness") && ++count == number) found = json_incref(finding);
    FOR_EACH_ITEM (kernel, found ? json_object_get(report, "kernels") : NULL)
        if (text_is(kernel, "symbol", get_text(found, "kernel")) && text_is(kernel, "input", get_text(found, "input")))
            put_shared(found, "target", kernel, "target");
    json_decref(report);
    if (!found)
        error_set(error, "%s: has %u finding%s with a witness, and so no number %u", path, count, count == 1 ? "" : "s",
                  number);
    return found;
}

static void fill_on_touch(void *context, const WatchedAccess *access)
{
    Contents *contents = context;
    const Allocation *allocation = access->allocation;
    uint64_t page = page_start(access->address);
    bool *is_filled = page_map_get(&contents->filled, access->address);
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
        if (!(*allocation = single_allocate(single, buffer->name, bytes, error))) return false;
        contents->pointers[index] = (*allocation)->address + padding + buffer->bytes_before;
    }
    if (buffer->field_count) {
        single->launch.observe = fill_on_touch;
        single->launch.observer = contents;
    }
    return true;
}

// Reads sizes and an index among them. Returns the index as one number, or -1 if it is not among them.
static Wide read_shape(const json_t *witness, const char *sizes_key, const char *index_key, uint32_t sizes[3])
{
    Wide number = 0;
    for (size_t i = 3; i-- > 0;) {
        json_int_t size = json_integer_value(json_array_get(json_object_get(witness, sizes_key), i));
        json_int_t index = json_integer_value(json_array_get(json_object_get(witness, index_key), i));
        if (size > INT32_MAX || index < 0 || index >= size) return -1;
        sizes[i] = (uint32_t)size;
        number = number * size + index;
    }
    return number;
}

bool witness_prepare(SingleLaunch *single, const json_t *finding, bool runs_whole_grid, Error *error)
{
    const json_t *witness = json_object_get(finding, "witness");
    GridSetup *setup = &single->launch.setup;
    Wide block = read_shape(witness, "grid", "block_index", setup->grid),
         thread = read_shape(witness, "block", "thread_index", setup->block);
    if (block < 0 || thread < 0) return error_set(error, "the witness's thread is not within its launch");
    setup->dynamic_shared_bytes = (uint64_t)get_number(witness, "dynamic_shared_bytes");
    if (!runs_whole_grid) {
        setup->first_block = (uint64_t)block;
        setup->block_count = 1;
        single->launch.watches |= WATCH_WRAPS;
    }
    single->launch.focus = arena_copy(
        single->arena, &(Focus){.block_number = (uint64_t)block, .thread_number = (uint32_t)thread}, 1, sizeof(Focus));

    Contents *contents = ARENA_NEW(single->arena, Contents, 1);
    contents->filled = (PageMap){.arena = single->arena, .record_bytes = sizeof(bool)};
    contents->launch = launch_from_json(single->arena, witness);
    const Launch *launch = &contents->launch;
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
