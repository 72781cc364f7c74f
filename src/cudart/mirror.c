// Repeats an emulated launch on the real GPU, from the same inputs, and puts the GPU's results in place of its own.
// This is what `compare --gpu` runs on its second side.
#include "base/counter.h"
#include "cudart/tracer.h"
#include "gpu/gpu.h"

// It outlives the session, which cudaDeviceReset ends.
static Gpu gpu;

// An allocation and the address of its copy on the GPU. A variable that the GPU's module does not show, such as a
// string, has none.
typedef struct {
    const Allocation *allocation;
    uint64_t address;
} GpuCopy;

typedef struct {
    Arena *arena;
    LIST(GpuCopy) copies;
    Error *error;
} Transfer;

static const GpuCopy *find_copy(const Transfer *transfer, const Allocation *allocation)
{
    FOR_EACH (copy, transfer->copies)
        if (copy->allocation == allocation) return copy;
    return NULL;
}

static bool add_copy(Transfer *transfer, const Allocation *allocation)
{
    // The driver has its own workspace for a cooperative launch.
    if (!allocation || !allocation->host || allocation->kind == ALLOCATION_HEAP || find_copy(transfer, allocation))
        return true;
    GpuCopy copy = {allocation, allocation->name ? gpu_variable(&gpu, allocation->name) : 0};
    if (!allocation->name && !gpu_allocate(&gpu, allocation->bytes, &copy.address, transfer->error)) return false;
    if (copy.address) LIST_PUSH(transfer->arena, transfer->copies, copy);
    return true;
}

// What the launch touches, and what its parameters and its code point to.
static bool add_copies(Transfer *transfer, const Program *program, const uint8_t *parameters, const PageMap *pages)
{
    bool are_added = true;
    for (uint32_t i = 0; are_added && i < pages->pages.count; i++)
        are_added = add_copy(transfer, ((const RecordedPage *)pages->pages.items[i].record)->allocation);
    for (uint32_t i = 0; are_added && i < program->variable_count; i++)
        are_added = add_copy(transfer, device_find(runtime.session.device, program->variables[i].address));
    for (uint64_t at = 0, word; are_added && at + 8 <= program->parameter_bytes; at += 8) {
        memcpy(&word, parameters + at, 8);
        are_added = add_copy(transfer, device_find(runtime.session.device, word));
    }
    return are_added;
}

// Turns pointers into the GPU's, or back. One may point just past the end, unless another allocation starts there.
// `is_whole` tells which words can be pointers; NULL for all.
static void relocate(const Transfer *transfer, uint8_t *bytes, size_t length, const bool *is_whole, bool goes_to_gpu)
{
    for (size_t at = 0; at + 8 <= length; at += 8) {
        if (is_whole && !is_whole[at / 8]) continue;
        uint64_t word;
        memcpy(&word, bytes + at, 8);
        FOR_EACH (copy, transfer->copies) {
            uint64_t own = copy->allocation->address, offset = word - (goes_to_gpu ? own : copy->address);
            if (offset > copy->allocation->bytes) continue;
            memcpy(bytes + at, &(uint64_t){offset + (goes_to_gpu ? copy->address : own)}, 8);
            if (offset < copy->allocation->bytes) break;
        }
    }
}

static bool upload(Transfer *transfer, const RecordedPage *page)
{
    const GpuCopy *copy = find_copy(transfer, page->allocation);
    if (!copy)
        return !page->is_written || !page->allocation->name ||
               error_set(transfer->error, "the GPU does not show the variable %s", page->allocation->name);
    uint8_t bytes[PAGE_BYTES];
    memcpy(bytes, page->before, page->bytes);
    relocate(transfer, bytes, page->bytes, page->is_whole, true);
    return gpu_write(&gpu, copy->address + page->offset, bytes, page->bytes, transfer->error);
}

static bool download(Transfer *transfer, RecordedPage *page)
{
    const GpuCopy *copy = find_copy(transfer, page->allocation);
    if (!copy) return true;
    uint8_t *bytes = page->allocation->host + page->offset;
    if (!gpu_read(&gpu, copy->address + page->offset, bytes, page->bytes, transfer->error)) return false;
    relocate(transfer, bytes, page->bytes, page->is_whole, false);
    for (uint32_t i = 0; i < page->bytes; i++) {
        if (bytes[i] == page->before[i]) continue;
        page->written[i / 8] |= (uint8_t)(1 << i % 8);
        page->is_written = true;
    }
    return true;
}

static const char *obstacle_in(const Instruction *instruction)
{
    if (instruction->traits & TRAIT_TEXTURE) return "textures";
    if (instruction->traits & TRAIT_SURFACE) return "surfaces";
    for (unsigned i = 0; i < instruction->source_count; i++) {
        bool is_callee = instruction->operation.op == OP_CALL && i == 0;
        if (is_callee != (instruction->sources[i].kind == OPERAND_FUNCTION)) return "function pointers";
    }
    return NULL;
}

// What cannot be copied to the GPU, or NULL.
static const char *find_obstacle(const Program *program)
{
    const char *obstacle = NULL;
    for (uint32_t f = 0; !obstacle && f < program->function_count; f++) {
        const Function *function = &program->functions[f];
        if (string_equals(function->name, "malloc") || string_equals(function->name, "free")) return "malloc";
        for (uint32_t i = 0; !obstacle && i < function->instruction_count; i++)
            obstacle = obstacle_in(&function->instructions[i]);
    }
    return obstacle;
}

static bool load_on_gpu(const Module *module, Error *error)
{
    static const Module *loaded;
    if (!gpu.state && !gpu_open(&runtime.arena, &gpu, error)) return false;
    if (!gpu_attach(&gpu, error) || (loaded != module && !gpu_load(&gpu, module->fatbin, error))) return false;
    loaded = module;
    return true;
}

static FaultKind run_on_gpu(const RegisteredSymbol *symbol, const GridSetup *setup, Transfer *transfer,
                            const PageMap *pages)
{
    const Program *program = grid_program(symbol->kernel);
    uint8_t *parameters = arena_copy(transfer->arena, setup->parameters, program->parameter_bytes, 1);
    if (!add_copies(transfer, program, parameters, pages)) return FAULT_UNSUPPORTED;
    relocate(transfer, parameters, program->parameter_bytes, NULL, true);
    const Function *kernel = &program->functions[0];
    void **arguments = ARENA_NEW(transfer->arena, void *, kernel->parameter_count);
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        arguments[i] = parameters + program->variables[kernel->parameters[i].index].address;
    for (uint32_t i = 0; i < pages->pages.count; i++)
        if (!upload(transfer, pages->pages.items[i].record)) return FAULT_UNSUPPORTED;
    GpuGrid grid = {symbol->symbol,     setup->grid,           setup->block, (uint32_t)setup->dynamic_shared_bytes,
                    setup->stack_bytes, setup->is_cooperative, arguments};
    if (!gpu_run(&gpu, grid, transfer->error)) return FAULT_TRAP;
    for (uint32_t i = 0; i < pages->pages.count; i++)
        if (!download(transfer, pages->pages.items[i].record)) return FAULT_UNSUPPORTED;
    return FAULT_NONE;
}

FaultKind mirror_launch(const RegisteredSymbol *symbol, const GridSetup *setup, Recorder *recorder, Error *error)
{
    const char *obstacle = find_obstacle(grid_program(symbol->kernel));
    if (obstacle) error_set(error, "%s uses %s, which --gpu cannot carry to the GPU", symbol->name, obstacle);
    if (obstacle || !load_on_gpu(symbol->module, error)) return FAULT_UNSUPPORTED;
    Transfer transfer = {.arena = recorder->arena, .error = error};
    FaultKind fault = run_on_gpu(symbol, setup, &transfer, &recorder->pages);
    FOR_EACH (copy, transfer.copies)
        if (!copy->allocation->name) gpu_free(&gpu, copy->address);
    return fault;
}
