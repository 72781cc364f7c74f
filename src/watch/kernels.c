#include "watch/kernels.h"

#include <elf.h>
#include <stdatomic.h>
#include <string.h>
#include <xxhash.h>

#include "base/file.h"

// CUDA allows 32,764 bytes.
enum { MOST_PARAMETER_BYTES = 1 << 15 };

// The keys in a launch's `extra`.
enum { EXTRA_END, EXTRA_BUFFER, EXTRA_BUFFER_BYTES };

// CUresult
enum { INVALID_VALUE = 1 };

typedef struct {
    uint64_t unloads; // how many there had been when it was described
    JournalKernel *kernel;
} KernelHandle;

static NameTable *module_indices, *handle_indices;
static LIST(uint64_t) cubins;
static LIST(KernelHandle) handles;
static atomic_uint_fast64_t unloads = 1;

static void note_cubin(Arena *arena, void *module, uint64_t hash)
{
    uint32_t *index = names_slot(arena, &module_indices, &module, sizeof module);
    if (*index == NO_INDEX) {
        LIST_PUSH(arena, cubins, 0);
        *index = cubins.count - 1;
    }
    cubins.items[*index] = hash;
}

static bool is_cubin(const void *image)
{
    return image && strncmp(image, ELFMAG, SELFMAG) == 0;
}

// The driver is not told its size. ptxas puts the two tables of headers last.
static size_t cubin_bytes(const void *image)
{
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    size_t sections = header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
    size_t segments = header.e_phoff + (size_t)header.e_phnum * header.e_phentsize;
    return sections > segments ? sections : segments;
}

void kernels_note_image(Arena *arena, void *module, const void *image)
{
    note_cubin(arena, module, is_cubin(image) ? XXH3_64bits(image, cubin_bytes(image)) : 0);
}

void kernels_note_file(Arena *arena, void *module, const char *path)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    Bytes file = file_contents(&scratch, path);
    note_cubin(arena, module, is_cubin(file.data) ? XXH3_64bits(file.data, file.length) : 0);
    arena_release(&scratch);
}

void kernels_forget_handles(void)
{
    unloads++;
}

static uint64_t cubin_of(void *handle, int (*get_module)(void **, void *))
{
    void *module = NULL;
    if (!get_module || get_module(&module, handle) != 0) return 0;
    uint32_t index = names_find(module_indices, &module, sizeof module);
    return index == NO_INDEX ? 0 : cubins.items[index];
}

static bool read_parameters(Arena *arena, void *handle, bool is_function, SeenKernel *build)
{
    LIST(ParameterSpan) spans = {0};
    for (size_t offset, bytes;;) {
        int status =
            (is_function ? cuda.cuFuncGetParamInfo : cuda.cuKernelGetParamInfo)(handle, spans.count, &offset, &bytes);
        build->parameters = spans.items;
        build->parameter_count = spans.count;
        // That is the only way to learn how many there are.
        if (status) return status == INVALID_VALUE;
        if (offset < seen_parameter_bytes(build) || offset + bytes > MOST_PARAMETER_BYTES) return false;
        LIST_PUSH(arena, spans, (ParameterSpan){(uint32_t)offset, (uint32_t)bytes});
    }
}

// A launch takes a CUfunction or a CUkernel, and each has its own queries.
static JournalKernel *describe(Journal *journal, void *handle)
{
    SeenKernel build = {0};
    bool is_function = cuda.cuFuncGetName(&build.symbol, handle) == 0;
    if (!is_function && cuda.cuKernelGetName(&build.symbol, handle) != 0) return NULL;
    build.cubin = cubin_of(handle, is_function ? cuda.cuFuncGetModule : cuda.cuKernelGetLibrary);
    Arena scratch = {.out_of_memory = journal->arena->out_of_memory};
    JournalKernel *kernel = read_parameters(&scratch, handle, is_function, &build)
                                ? journal_kernel(journal, &build, (SourcePlace){0})
                                : NULL;
    arena_release(&scratch);
    return kernel;
}

static JournalKernel *find_kernel(Journal *journal, void *handle)
{
    uint32_t *index = names_slot(journal->arena, &handle_indices, &handle, sizeof handle);
    if (*index == NO_INDEX) {
        LIST_PUSH(journal->arena, handles, (KernelHandle){0});
        *index = handles.count - 1;
    }
    KernelHandle *known = &handles.items[*index];
    uint64_t now = unloads;
    if (known->unloads != now) *known = (KernelHandle){now, describe(journal, handle)};
    return known->kernel;
}

// `extra` holds keys and values in turn, and gives the parameters already laid out.
static void copy_buffer(void *const *extra, uint8_t *parameters, size_t wanted)
{
    const void *buffer = NULL;
    size_t bytes = wanted;
    for (; extra && (uintptr_t)extra[0] != EXTRA_END; extra += 2) {
        if ((uintptr_t)extra[0] == EXTRA_BUFFER) buffer = extra[1];
        if ((uintptr_t)extra[0] == EXTRA_BUFFER_BYTES) bytes = *(const size_t *)extra[1];
    }
    memset(parameters, 0, wanted);
    if (buffer) memcpy(parameters, buffer, bytes < wanted ? bytes : wanted);
}

JournalKernel *kernels_read_launch(Journal *journal, const DriverLaunch *given, SeenLaunch *launch)
{
    static uint8_t parameters[MOST_PARAMETER_BYTES];
    JournalKernel *kernel = find_kernel(journal, given->function ? given->function : given->kernel);
    if (!kernel) {
        journal_remark(journal, "some launches are missing, since the driver would not describe their kernels");
        return NULL;
    }
    const SeenKernel *build = journal_build(kernel);
    if (!given->arguments) copy_buffer(given->extra, parameters, seen_parameter_bytes(build));
    for (uint32_t i = 0; given->arguments && i < build->parameter_count; i++)
        memcpy(parameters + build->parameters[i].offset, given->arguments[i], build->parameters[i].bytes);
    *launch = (SeenLaunch){.shared_bytes = given->shape.shared_bytes, .parameters = parameters};
    memcpy(launch->grid, given->shape.grid, sizeof launch->grid);
    memcpy(launch->block, given->shape.block, sizeof launch->block);
    return kernel;
}
