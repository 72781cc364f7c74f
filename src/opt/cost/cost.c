#include "opt/cost/cost.h"

#include "base/counter.h"
#include "base/parallel.h"
#include "check/advice/copy_loops.h"
#include "ir/code/place.h"
#include "opt/cost/ledger.h"
#include "opt/tune/tune.h"
#include "target/limits.h"
#include "target/occupancy.h"

typedef struct {
    Arena *arena;
    const CostRequest *request;
    const PtxModule *module;
    PtxLine *lines;
    Variant variants[VERSIONS];
    Error *error;
} Costing;

static uint32_t last_line_of(const PtxFunction *function)
{
    uint32_t line = function->body.line;
    for (size_t i = 0; i < function->body.length; i++) line += function->body.text[i] == '\n';
    return line;
}

static bool read_body(Costing *costing, uint32_t function)
{
    PtxBody *body = ARENA_NEW(costing->arena, PtxBody, 1);
    const PtxModule *module = costing->module;
    if (!ptx_parse_body(costing->arena, module, &module->functions.items[function], body, costing->error)) return false;
    costing->variants[AS_IT_IS].bodies[function] = body;
    PlaceFinder finder = {.arena = costing->arena, .module = module};
    SourcePlace place = {0};
    FOR_EACH (statement, *body) {
        if (statement->kind == PTX_LOCATION) place = place_find(&finder, statement->location);
        costing->lines[statement->line].place = place;
    }
    return true;
}

// A block that the form has dropped, such as the 32-bit way of a division's bypass, is as deep as the code before it.
static void mark_loops(Arena *scratch, const KernelView *view, PtxLine *lines)
{
    const Ssa *ssa = &view->ssa;
    const Function *kernel = view->program.functions;
    uint32_t *starts = ARENA_NEW(scratch, uint32_t, kernel->instruction_count); // a block's depth plus one
    FOR_EACH (block, ssa->blocks) {
        if (!block->first_instruction || view_function_of(view, block->first_instruction) != kernel) continue;
        uint32_t *start = &starts[block->first_instruction - kernel->instructions];
        *start = 1;
        for (uint32_t loop = block->loop; loop != NO_INDEX; loop = ssa_block(ssa, loop)->outer_loop) ++*start;
    }
    for (uint32_t i = 0, depth = 0; i < kernel->instruction_count; i++) {
        if (starts[i]) depth = starts[i] - 1;
        lines[kernel->instructions[i].ptx_line].loop_depth = depth;
    }
}

// No part of a division's bypass has a line of its own.
static void place_divisions(Arena *scratch, const KernelView *view, const Costing *costing)
{
    DivisionList divisions = divisions_find(scratch, view, costing->request->finder);
    FOR_EACH (division, divisions) {
        const Instruction *divides = ssa_value(&view->ssa, division->value)->instruction;
        InstructionSpan span = {divides, divides};
        FOR_EACH (bypass, view->ssa.bypasses)
            if (bypass->first->ptx_line <= divides->ptx_line && divides->ptx_line <= bypass->last->ptx_line)
                span = *bypass;
        for (const Instruction *at = span.first; at <= span.last; at++)
            costing->lines[at->ptx_line].place = division->place;
    }
}

// Nor has the loop that copies a struct, and the assembler unrolls it.
static void place_copy_loops(Arena *scratch, const KernelView *view, PtxLine *lines)
{
    CopyLoopList copies = copy_loops_find(scratch, view);
    FOR_EACH (copy, copies)
        for (const Instruction *at = copy->load; at <= copy->branch; at++)
            lines[at->ptx_line] = (PtxLine){copy->place, .loop_depth = lines[at->ptx_line].loop_depth - 1};
}

static uint32_t block_threads_of(const Program *program, uint32_t otherwise)
{
    const uint32_t *shape = program->required_block;
    uint64_t threads = shape[0] ? (uint64_t)shape[0] * shape[1] * shape[2] : program->max_block_threads;
    return !threads ? otherwise : threads < MAX_BLOCK_THREADS ? (uint32_t)threads : MAX_BLOCK_THREADS;
}

static bool describe_kernel(Costing *costing, uint32_t index, KernelCost *cost)
{
    Arena scratch = {.out_of_memory = costing->arena->out_of_memory};
    KernelView view;
    bool is_read = read_body(costing, cost->kernel->function) &&
                   view_kernel(&scratch, costing->module, cost->kernel->function, costing->request->signatures[index],
                               &view, costing->error);
    if (is_read) {
        cost->block_threads = block_threads_of(&view.program, costing->request->block_threads);
        mark_loops(&scratch, &view, costing->lines);
        place_divisions(&scratch, &view, costing);
        place_copy_loops(&scratch, &view, costing->lines);
    }
    arena_release(&scratch);
    return is_read;
}

static bool describe_functions(Costing *costing, KernelCostList *costs)
{
    const LoadedModule *module = costing->request->module;
    for (uint32_t i = 0; i < costing->module->functions.count; i++) {
        const PtxFunction *function = &costing->module->functions.items[i];
        if (function->is_kernel || !function->is_defined) continue;
        if (!read_body(costing, i)) return false;
        costing->variants[REWRITTEN].bodies[i] = costing->variants[AS_IT_IS].bodies[i];
    }
    for (uint32_t i = 0; i < module->kernel_count; i++) {
        KernelCost cost = {.kernel = &module->kernels[i]};
        if (!costing->request->is_wanted[i] || cost.kernel->function == NO_INDEX) continue;
        if (!describe_kernel(costing, i, &cost)) return false;
        LIST_PUSH(costing->arena, *costs, cost);
    }
    return true;
}

// The rewritten kernel is the first fast body that `tune` gives it, alone.
static bool tune_kernels(Costing *costing, KernelCostList costs, TunedModule *tuned)
{
    const CostRequest *request = costing->request;
    TuneOptions options = {request->assembler.arch, request->assembler.flags, .jobs = request->jobs,
                           .original = &costing->variants[AS_IT_IS]};
    FOR_EACH (cost, costs) STRINGS_ADD(costing->arena, options.symbols, cost->kernel->symbol);
    if (!tune_module(costing->arena, costing->module, &options, tuned, costing->error)) return false;
    costing->variants[REWRITTEN].module = &tuned->module;
    // Both lists are in the module's order.
    for (uint32_t i = 0; i < costs.count; i++) {
        const TunedKernel *kernel = &tuned->kernels.items[i];
        KernelCost *cost = &costs.items[i];
        if ((cost->left_because = kernel->left_because)) continue;
        cost->is_narrowed = kernel->narrowed || kernel->divisions;
        cost->is_merged = kernel->merged;
        cost->gain = kernel->saving;
        FOR_EACH (line, kernel->merged_lines) costing->lines[*line].could_merge = true;
        costing->variants[REWRITTEN].bodies[cost->kernel->function] = &kernel->fast_body;
    }
    return true;
}

static bool build_version(Arena *arena, void *context, uint32_t version, Error *error)
{
    Costing *costing = context;
    return variant_build(arena, &costing->variants[version], &costing->request->assembler, error) ||
           (version == REWRITTEN && error_set(error, "once rewritten, %s", error->message));
}

static bool add_up(const Costing *costing, const Ledger ledgers[VERSIONS], KernelCost *cost)
{
    LineIndex index = {0};
    for (Version version = AS_IT_IS; version < VERSIONS; version++) {
        const Ledger *ledger = &ledgers[cost->left_because ? AS_IT_IS : version];
        const KernelResources *resources = assembly_find(&ledger->variant->assembly, cost->kernel->symbol);
        const MachineFunction *function = machine_code_find(&ledger->variant->code, cost->kernel->symbol);
        if (!resources || !function) return error_set(costing->error, "ptxas wrote no code for %s", cost->kernel->name);
        cost->figures[version].resources = *resources;
        cost->figures[version].occupancy =
            occupancy_of(costing->request->assembler.arch, resources, cost->block_threads);
        ledger_count(costing->arena, ledger, function, version, &index, cost);
    }
    return true;
}

bool cost_module(Arena *arena, const CostRequest *request, KernelCostList *costs, Error *error)
{
    const PtxModule *module = request->module->ptx;
    Costing costing = {.arena = arena, .request = request, .module = module, .error = error};
    uint32_t last_line = 0;
    for (uint32_t i = 0; i < module->functions.count; i++) {
        uint32_t line = last_line_of(&module->functions.items[i]);
        if (line > last_line) last_line = line;
    }
    costing.lines = ARENA_NEW(arena, PtxLine, last_line + 1);
    for (Version version = AS_IT_IS; version < VERSIONS; version++)
        costing.variants[version] =
            (Variant){.module = module, .bodies = ARENA_NEW(arena, const PtxBody *, module->functions.count)};
    *costs = (KernelCostList){0};
    if (!describe_functions(&costing, costs)) return false;
    if (!costs->count) return true;
    TunedModule tuned;
    if (!tune_kernels(&costing, *costs, &tuned)) return false;
    uint32_t needed = tuned.changed ? VERSIONS : 1;
    if (!parallel_for(arena, needed, request->jobs, build_version, &costing, error)) return false;
    Ledger ledgers[VERSIONS] = {0};
    for (uint32_t i = 0; i < needed; i++)
        if (!ledger_open(arena, &costing.variants[i], costing.lines, &ledgers[i], error)) return false;
    for (uint32_t i = 0; i < costs->count; i++)
        if (!add_up(&costing, ledgers, &costs->items[i])) return false;
    return true;
}
