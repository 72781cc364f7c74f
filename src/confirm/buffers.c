#include "confirm/buffers.h"

#include <string.h>

#include "check/replay/replay_run.h"
#include "check/result/contents.h"

enum {
    // A pointer keeps the low 32 bits that it has in replay, so that cutting it gives the same address.
    POINTER_BITS_KEPT = 32,
    // Slots share at least this much, so that a wrong address seldom lands in another buffer.
    LEAST_RESERVED_BITS = 40,
    // Mapping a page takes time whatever its size, so a large buffer has larger pages.
    WANTED_PAGES = 1024,
    LARGEST_PAGE = 64 << 20,
    LARGEST_WHOLE_BUFFER = 32 << 20,
    MOST_WATCHED_PAGES = 16,
    // All other pages share a few fillers: several, if the size of a record does not divide that of a page.
    MOST_FILLERS = 8,
    WATCH_STEPS = 1 << 20,
};

typedef struct {
    const LaunchBuffer *buffer;
    uint64_t pointer;
    uint64_t page_bytes, page_count;
    int64_t first_offset; // of the first page, from the pointer
    bool *is_watched;     // by page
    uint32_t watched_count;
} Paging;

const Variable *buffer_variable(const Program *program, const LaunchBuffer *buffer)
{
    for (uint32_t i = 0; buffer->is_variable && i < program->variable_count; i++)
        if (program->variables[i].address == buffer->address) return &program->variables[i];
    return NULL;
}

bool buffers_reserve(Buffers *buffers, Error *error)
{
    const Launch *launch = &buffers->witness->launch;
    uint64_t kept = low_mask(POINTER_BITS_KEPT), reach = 0;
    for (const LaunchBuffer *buffer = launch->buffers; buffer < launch->buffers + launch->buffer_count; buffer++)
        reach = (uint64_t)wide_max(reach, (Wide)buffer->bytes + (buffer->address & kept) + LARGEST_PAGE);
    // The pointer is in the middle of its slot.
    buffers->slot_bits = (unsigned)wide_max(wide_bit_length(reach | kept) + 1,
                                            LEAST_RESERVED_BITS - (Wide)wide_bit_length(launch->buffer_count));
    Wide bytes = ((Wide)launch->buffer_count << buffers->slot_bits) + kept + 1;
    if (!gpu_reserve(buffers->gpu, (uint64_t)wide_min(bytes, wide_power(62)), &buffers->first_slot, error))
        return false;
    buffers->first_slot = (buffers->first_slot + kept) & ~kept;
    buffers->pointers = ARENA_NEW(buffers->arena, uint64_t, launch->buffer_count);
    for (uint64_t i = 0; i < launch->buffer_count; i++)
        buffers->pointers[i] =
            buffers->first_slot + ((2 * i + 1) << (buffers->slot_bits - 1)) + (launch->buffers[i].address & kept);
    return gpu_allocate(buffers->gpu, (launch->buffer_count + 1) * sizeof(AddressRange), &buffers->table, error);
}

// Gives a part of a buffer, `offset` bytes from its pointer, its contents. `bytes` is room for them.
static bool write_contents(const Buffers *buffers, const LaunchBuffer *buffer, int64_t offset, uint8_t *bytes,
                           uint64_t length, Error *error)
{
    const Launch *launch = &buffers->witness->launch;
    uint32_t index = (uint32_t)(buffer - launch->buffers);
    uint64_t address = buffers->pointers[index] + (uint64_t)offset;
    if (!buffer->field_count) return gpu_zero(buffers->gpu, address, length, error);
    contents_of_buffer(launch, buffers->pointers, index, offset, memset(bytes, 0, length), length);
    return gpu_write(buffers->gpu, address, bytes, length, error);
}

static Paging plan_pages(const Buffers *buffers, uint32_t index, uint64_t granule)
{
    const LaunchBuffer *buffer = &buffers->witness->launch.buffers[index];
    Paging paging = {.buffer = buffer, .pointer = buffers->pointers[index], .page_bytes = granule};
    while (paging.page_bytes < LARGEST_PAGE && buffer->bytes / paging.page_bytes > WANTED_PAGES) paging.page_bytes *= 2;
    uint64_t start = paging.pointer - buffer->bytes_before, first_page = start - start % paging.page_bytes;
    paging.first_offset = (int64_t)(first_page - paging.pointer);
    paging.page_count = (start + buffer->bytes - first_page) / paging.page_bytes + 1;
    paging.is_watched = ARENA_NEW(buffers->arena, bool, paging.page_count);
    if (buffer->bytes <= LARGEST_WHOLE_BUFFER) memset(paging.is_watched, true, paging.page_count);
    return paging;
}

static void watch(Paging *paging, Wide offset)
{
    uint64_t page = (uint64_t)(offset - paging->first_offset) / paging->page_bytes;
    if (page >= paging->page_count || paging->is_watched[page] || paging->watched_count == MOST_WATCHED_PAGES) return;
    paging->is_watched[page] = true;
    paging->watched_count++;
}

typedef struct {
    ReplayRequest request;
    Paging *pagings;
} Watcher;

static Scalar watch_read(const void *context, uint64_t address)
{
    const Watcher *watcher = context;
    uint64_t distance;
    uint32_t nearest = replay_nearest_buffer(watcher->request.launch, address, &distance);
    Paging *paging = nearest == NO_INDEX ? NULL : &watcher->pagings[nearest];
    if (paging && paging->buffer->field_count) watch(paging, (int64_t)(address - paging->buffer->address));
    return replay_background(&watcher->request, address);
}

// A watched page gets memory of its own. They are the pages of the predicted accesses, of fields that do not repeat,
// and of fields that the thread reads on the emulator.
static void find_watched_pages(const Buffers *buffers, Paging *pagings)
{
    const Launch *launch = &buffers->witness->launch;
    const Effect *effect = &buffers->witness->effect;
    if (effect->buffer < launch->buffer_count) {
        watch(&pagings[effect->buffer], effect->exact_offset);
        watch(&pagings[effect->buffer], effect->actual_offset);
    }
    bool has_large_table = false;
    for (uint32_t i = 0; i < launch->buffer_count; i++) {
        const LaunchBuffer *buffer = &launch->buffers[i];
        has_large_table |= buffer->field_count && buffer->bytes > LARGEST_WHOLE_BUFFER;
        for (uint32_t k = 0; !buffer->record_bytes && k < buffer->field_count; k++)
            watch(&pagings[i], buffer->fields[k].offset);
    }
    Watcher watcher = {{.program = buffers->program, .launch = launch}, pagings};
    ReplayRun run;
    if (!has_large_table ||
        !run_start(&run, buffers->arena, &watcher.request, layout_program(buffers->arena, buffers->program), false))
        return;
    run.memory.background = watch_read;
    run.memory.context = &watcher;
    run.block->setup.steps = WATCH_STEPS;
    while (run_step(&run)) continue;
}

// Whether one of the buffer's fields changes to its late value within the page.
static bool holds_change(const Paging *paging, uint64_t page)
{
    const LaunchBuffer *buffer = paging->buffer;
    Wide start = paging->first_offset + (Wide)page * paging->page_bytes;
    for (const LaunchField *field = buffer->fields; field < buffer->fields + buffer->field_count; field++) {
        Wide change = field->late_from * buffer->record_bytes + field->offset;
        if (field->late_from && change >= start && change < start + paging->page_bytes) return true;
    }
    return false;
}

static bool map_buffer(const Buffers *buffers, const Paging *paging, AddressRange *range, Error *error)
{
    const LaunchBuffer *buffer = paging->buffer;
    uint64_t page_bytes = paging->page_bytes, record = buffer->field_count ? buffer->record_bytes : 0;
    uint64_t period = record ? (uint64_t)wide_min(record / wide_gcd(record, page_bytes), MOST_FILLERS) : 1;
    *range = (AddressRange){paging->pointer + (uint64_t)paging->first_offset, paging->page_count * page_bytes};
    GpuPage fillers[MOST_FILLERS] = {0};
    LIST(uint64_t) created = {0};
    for (uint64_t i = 0; i < paging->page_count; i++) {
        bool changes = holds_change(paging, i);
        if (changes) memset(fillers, 0, sizeof fillers); // the later pages hold something else
        GpuPage own = {0}, *page = paging->is_watched[i] || changes ? &own : &fillers[i % period];
        if (!page->bytes) {
            if (!gpu_create_page(buffers->gpu, page_bytes, page, error)) return false;
            LIST_PUSH(buffers->arena, created, i * page_bytes);
        }
        if (!gpu_map(buffers->gpu, range->start + i * page_bytes, *page, error)) return false;
    }
    if (!gpu_allow(buffers->gpu, range->start, range->bytes, error)) return false;
    Arena scratch = {.out_of_memory = buffers->arena->out_of_memory};
    uint8_t *bytes = ARENA_NEW(&scratch, uint8_t, buffer->field_count ? page_bytes : 0);
    bool is_filled = true;
    for (uint32_t i = 0; is_filled && i < created.count; i++)
        is_filled =
            write_contents(buffers, buffer, paging->first_offset + (int64_t)created.items[i], bytes, page_bytes, error);
    arena_release(&scratch);
    return is_filled;
}

// Spans the module's variables that the kernel can reach.
static AddressRange range_of_variables(const Buffers *buffers)
{
    Wide start = UINT64_MAX, end = 0;
    for (uint32_t i = 0; i < buffers->program->variable_count; i++) {
        const Variable *variable = &buffers->program->variables[i];
        bool is_global = variable->space == SPACE_GLOBAL || variable->space == SPACE_CONSTANT;
        uint64_t address = is_global ? gpu_variable(buffers->gpu, variable->name) : 0;
        if (!address) continue;
        start = wide_min(start, address);
        end = wide_max(end, address + variable->bytes);
    }
    return (AddressRange){(uint64_t)start, (uint64_t)wide_max(end - start, 0)};
}

static bool fill_variable(const Buffers *buffers, const LaunchBuffer *buffer, const Variable *variable, Error *error)
{
    return !buffer->field_count ||
           write_contents(buffers, buffer, 0, ARENA_NEW(buffers->arena, uint8_t, variable->bytes), variable->bytes,
                          error);
}

bool buffers_fill(Buffers *buffers, Error *error)
{
    const Launch *launch = &buffers->witness->launch;
    uint32_t count = launch->buffer_count;
    uint64_t granule;
    if (!gpu_page_granule(buffers->gpu, &granule, error)) return false;
    Paging *pagings = ARENA_NEW(buffers->arena, Paging, count);
    for (uint32_t i = 0; i < count; i++) {
        const Variable *variable = buffer_variable(buffers->program, &launch->buffers[i]);
        pagings[i] = plan_pages(buffers, i, granule);
        if (variable && !(buffers->pointers[i] = gpu_variable(buffers->gpu, variable->name)))
            return error_set(error, "the driver does not find the variable %s", launch->buffers[i].name);
    }
    find_watched_pages(buffers, pagings);
    AddressRange *table = ARENA_NEW(buffers->arena, AddressRange, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        const Variable *variable = buffer_variable(buffers->program, &launch->buffers[i]);
        if (variable ? !fill_variable(buffers, &launch->buffers[i], variable, error)
                     : !map_buffer(buffers, &pagings[i], &table[i], error))
            return false;
    }
    table[count] = range_of_variables(buffers);
    return gpu_write(buffers->gpu, buffers->table, table, (count + 1) * sizeof *table, error);
}

void **buffers_arguments(const Buffers *buffers)
{
    const Launch *launch = &buffers->witness->launch;
    const Function *kernel = &buffers->program->functions[0];
    void **arguments = ARENA_NEW(buffers->arena, void *, kernel->parameter_count);
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        uint64_t bytes = buffers->program->variables[kernel->parameters[i].index].bytes;
        arguments[i] = ARENA_NEW(buffers->arena, uint8_t, bytes);
        contents_of_parameter(launch, buffers->pointers, i, arguments[i], bytes);
    }
    return arguments;
}
