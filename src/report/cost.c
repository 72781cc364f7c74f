#include "report/cost.h"

#include <math.h>
#include <stdlib.h>

#include "report/finding.h"

static bool has_line(const void *owner)
{
    const CostLine *line = owner;
    return line->place.line;
}

// clang-format off
static const Schema COUNTS_SCHEMA = STRUCT(InstructionCounts,
    {"instructions", FIELD(InstructionCounts, instructions), KEY_ALWAYS},
    {"int64", FIELD(InstructionCounts, int64), KEY_ALWAYS},
    {"fp64", FIELD(InstructionCounts, fp64), KEY_ALWAYS},
    {"mergeable_accesses", FIELD(InstructionCounts, mergeable_accesses), KEY_ALWAYS});

static const Schema NARROW_COUNTS_SCHEMA = STRUCT(InstructionCounts,
    {"instructions_narrow", FIELD(InstructionCounts, instructions), KEY_ALWAYS},
    {"int64_narrow", FIELD(InstructionCounts, int64), KEY_ALWAYS},
    {"fp64_narrow", FIELD(InstructionCounts, fp64), KEY_ALWAYS},
    {"mergeable_accesses_narrow", FIELD(InstructionCounts, mergeable_accesses), KEY_ALWAYS});

static const Schema LINE_SCHEMA = STRUCT(CostLine,
    {NULL, FIELD_AS(CostLine, place, &PLACE_SCHEMA)},
    {"source", FIELD(CostLine, source), .is_written = has_line},
    {"loop_depth", FIELD(CostLine, loop_depth), KEY_ALWAYS},
    {NULL, FIELD_AS(CostLine, counts[AS_IT_IS], &COUNTS_SCHEMA)},
    {NULL, FIELD_AS(CostLine, counts[REWRITTEN], &NARROW_COUNTS_SCHEMA)});

static const Schema COST_KERNEL_SCHEMA = STRUCT(CostKernel,
    {"name", FIELD(CostKernel, name)},
    {"symbol", FIELD(CostKernel, symbol)},
    {"input", FIELD(CostKernel, input)},
    {"target", FIELD(CostKernel, target)},
    {"block_threads", FIELD(CostKernel, block_threads), KEY_ALWAYS},
    {"gain_percent", FIELD(CostKernel, gain_percent), KEY_ALWAYS},
    {"left_alone", FIELD(CostKernel, left_alone)},
    {"narrowed", FIELD(CostKernel, is_narrowed), KEY_ALWAYS},
    {"merged", FIELD(CostKernel, is_merged), KEY_ALWAYS},
    {"registers", FIELD(CostKernel, registers[AS_IT_IS]), KEY_ALWAYS},
    {"spill_bytes", FIELD(CostKernel, spill_bytes[AS_IT_IS]), KEY_ALWAYS},
    {"occupancy_percent", FIELD(CostKernel, occupancy_percent[AS_IT_IS]), .none = NO_INDEX},
    {NULL, FIELD_AS(CostKernel, counts[AS_IT_IS], &COUNTS_SCHEMA)},
    {"registers_narrow", FIELD(CostKernel, registers[REWRITTEN]), KEY_ALWAYS},
    {"spill_bytes_narrow", FIELD(CostKernel, spill_bytes[REWRITTEN]), KEY_ALWAYS},
    {"occupancy_percent_narrow", FIELD(CostKernel, occupancy_percent[REWRITTEN]), .none = NO_INDEX},
    {NULL, FIELD_AS(CostKernel, counts[REWRITTEN], &NARROW_COUNTS_SCHEMA)},
    {"lines", FIELD_AS(CostKernel, lines, LIST_OF(&LINE_SCHEMA)), KEY_ALWAYS});

const Schema COST_REPORT_SCHEMA = STRUCT(CostReport,
    {"schema", FIELD(CostReport, schema)},
    {"kernels", FIELD_AS(CostReport, kernels, LIST_OF(&COST_KERNEL_SCHEMA)), KEY_ALWAYS},
    {"errors", FIELD(CostReport, errors), KEY_ALWAYS});
// clang-format on

typedef struct {
    Arena *arena;
    const LoadedModule *module;
    LIST(SourceFile) files;
    NameTable *file_indices;
} Sources;

static const SourceFile *source_named(Sources *sources, const char *name)
{
    Arena *arena = sources->arena;
    uint32_t *index = names_slot(arena, &sources->file_indices, name, strlen(name));
    if (*index == NO_INDEX) {
        *index = sources->files.count;
        LIST_PUSH(arena, sources->files, source_read(arena, module_source_path(arena, sources->module, name)));
    }
    return &sources->files.items[*index];
}

static uint32_t percent_of(double share)
{
    return share >= 0 ? (uint32_t)lround(100 * share) : NO_INDEX;
}

static InstructionCounts counts_of(Tally tally)
{
    return (InstructionCounts){tally_total(tally), tally.on[SPENT_ON_INT64], tally.on[SPENT_ON_FP64],
                               tally.on[SPENT_ON_NARROW_ACCESS]};
}

static CostLine describe_line(Sources *sources, const LineCost *line)
{
    const SourceFile *file = line->place.file ? source_named(sources, line->place.file) : NULL;
    CostLine described = {reported_place(file, (Location){{.line = line->place.line}, file ? 0 : line->ptx_line}),
                          .loop_depth = line->loop_depth};
    if (file && line->place.line)
        described.source = source_squeezed(sources->arena, file, source_line_code(file, line->place.line));
    for (Version version = 0; version < VERSIONS; version++)
        described.counts[version] = counts_of(line->tallies[version]);
    return described;
}

static int compare_lines(const void *left, const void *right)
{
    const LineCost *a = left, *b = right;
    int order = strcmp(a->place.file ? a->place.file : "", b->place.file ? b->place.file : "");
    if (!order) order = (a->place.line > b->place.line) - (a->place.line < b->place.line);
    return order ? order : (a->ptx_line > b->ptx_line) - (a->ptx_line < b->ptx_line);
}

static CostKernel describe_kernel(Sources *sources, const CostRequest *request, const KernelCost *cost)
{
    CostKernel kernel = {.name = cost->kernel->name,
                         .symbol = cost->kernel->symbol,
                         .input = request->module->name,
                         .target = arch_name(sources->arena, request->assembler.arch),
                         .block_threads = cost->block_threads,
                         .gain_percent = percent_of(cost->gain),
                         .left_alone = cost->left_because,
                         .is_narrowed = cost->is_narrowed,
                         .is_merged = cost->is_merged};
    for (Version version = 0; version < VERSIONS; version++) {
        const Figures *figures = &cost->figures[version];
        kernel.registers[version] = figures->resources.registers;
        kernel.spill_bytes[version] = figures->resources.spill_store_bytes;
        kernel.occupancy_percent[version] = percent_of(figures->occupancy);
        kernel.counts[version] = counts_of(figures->tally);
    }
    if (cost->lines.count) qsort(cost->lines.items, cost->lines.count, sizeof(LineCost), compare_lines);
    FOR_EACH (line, cost->lines)
        if (tally_total(line->tallies[AS_IT_IS]) > line->tallies[AS_IT_IS].on[SPENT_ELSEWHERE])
            LIST_PUSH(sources->arena, kernel.lines, describe_line(sources, line));
    return kernel;
}

void cost_add_kernels(Arena *arena, CostKernelList *kernels, const CostRequest *request, KernelCostList costs)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    Sources sources = {.arena = &scratch, .module = request->module};
    FOR_EACH (cost, costs) {
        CostKernel kernel = describe_kernel(&sources, request, cost);
        LIST_PUSH(arena, *kernels, *(CostKernel *)schema_copy(arena, &COST_KERNEL_SCHEMA, &kernel));
    }
    arena_release(&scratch);
}

static int64_t known_or_zero(uint32_t percent)
{
    return percent == NO_INDEX ? 0 : percent;
}

static int64_t score_of(const CostKernel *kernel)
{
    int64_t rise =
        known_or_zero(kernel->occupancy_percent[REWRITTEN]) - known_or_zero(kernel->occupancy_percent[AS_IT_IS]);
    return known_or_zero(kernel->gain_percent) + (rise > 0 ? rise : 0);
}

// Of pointers into one list, so that kernels with equal scores keep their order.
static int compare_ranks(const void *left, const void *right)
{
    const CostKernel *a = *(const CostKernel *const *)left, *b = *(const CostKernel *const *)right;
    if (score_of(a) != score_of(b)) return score_of(a) > score_of(b) ? -1 : 1;
    return (a > b) - (a < b);
}

void cost_rank(Arena *arena, CostKernelList *kernels)
{
    LIST(const CostKernel *) order = {0};
    FOR_EACH (kernel, *kernels) LIST_PUSH(arena, order, kernel);
    if (order.count) qsort((void *)order.items, order.count, sizeof *order.items, compare_ranks);
    *kernels = (CostKernelList){0};
    FOR_EACH_POINTER (kernel, order) LIST_PUSH(arena, *kernels, *kernel);
}
