#include "opt/cost/cost.h"

#include "base/parallel.h"
#include "ir/code/place.h"
#include "opt/copy_loops.h"
#include "opt/cost/ledger.h"
#include "opt/merge.h"
#include "opt/narrow.h"
#include "target/limits.h"
#include "target/occupancy.h"

enum { SHORT_CUT_BEFORE = 4, SHORT_CUT_AFTER = 12 };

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
    for (const PtxStatement *statement = body->items; statement < body->items + body->count; statement++) {
        if (statement->kind == PTX_LOCATION) place = place_find(&finder, statement->location);
        costing->lines[statement->line].place = place;
    }
    return true;
}

// A block that the form has dropped, such as a division's short cut, is as deep as the code before it.
static void mark_loops(Arena *scratch, const KernelView *view, PtxLine *lines)
{
    const Ssa *ssa = &view->ssa;
    const Function *kernel = view->program.functions;
    uint32_t *starts = ARENA_NEW(scratch, uint32_t, kernel->instruction_count); // a block's depth plus one
    for (const Block *block = ssa->blocks.items; block < ssa->blocks.items + ssa->blocks.count; block++) {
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

// The short cut around a division starts a few statements before it, and none of it has a line of its own.
static void place_divisions(Arena *scratch, const KernelView *view, const Costing *costing)
{
    DivisionList divisions = divisions_find(scratch, view, costing->request->finder);
    for (const Division *division = divisions.items; division < divisions.items + divisions.count; division++) {
        const Instruction *at = ssa_value(&view->ssa, division->value)->instruction, *first = at, *end = at;
        const Function *function = view_function_of(view, at);
        const Instruction *last = &function->instructions[function->instruction_count - 1];
        uint32_t line = at->place.line;
        if (line == division->place.line) continue;
        while (first > function->instructions && at - first < SHORT_CUT_BEFORE && first[-1].place.line == line) first--;
        while (end < last && end - at < SHORT_CUT_AFTER && end->place.line == line) end++;
        for (; first < end; first++) costing->lines[first->ptx_line].place = division->place;
    }
}

static uint32_t block_threads_of(const Program *program, uint32_t otherwise)
{
    const uint32_t *shape = program->required_block;
    uint64_t threads = shape[0] ? (uint64_t)shape[0] * shape[1] * shape[2] : program->max_block_threads;
    return !threads ? otherwise : threads < MAX_BLOCK_THREADS ? (uint32_t)threads : MAX_BLOCK_THREADS;
}

static bool rewrite_kernel(Costing *costing, uint32_t index, Arena *scratch, KernelCost *cost)
{
    const LoadedModule *module = costing->request->module;
    uint32_t function = cost->kernel->function;
    KernelView view;
    if (!view_kernel(scratch, module->ptx, function, costing->request->signatures[index], &view, costing->error))
        return false;
    cost->block_threads = block_threads_of(&view.program, costing->request->block_threads);
    mark_loops(scratch, &view, costing->lines);
    place_divisions(scratch, &view, costing);
    RunList runs = neighbours_find(scratch, &view);
    for (const Run *run = runs.items; run < runs.items + runs.count; run++)
        for (uint32_t i = 0; i < run->members.count; i++)
            costing->lines[run->members.items[i].instruction->ptx_line].could_merge = true;
    PtxBody *body = arena_copy(costing->arena, costing->variants[AS_IT_IS].bodies[function], 1, sizeof *body);
    cost->is_merged = merge_runs(costing->arena, body, runs);
    CopyLoopList copies = copy_loops_find(scratch, &view);
    for (const CopyLoop *copy = copies.items; copy < copies.items + copies.count; copy++) {
        for (const Instruction *at = copy->load; at <= copy->branch; at++)
            costing->lines[at->ptx_line] = (PtxLine){copy->place, costing->lines[at->ptx_line].loop_depth - 1, true};
        cost->is_merged = true;
    }
    copy_loops_widen(costing->arena, body, copies);
    cost->is_narrowed = narrow_indices(costing->arena, body);
    for (uint32_t i = 1; i < view.program.function_count; i++) {
        uint32_t callee = ptx_find_function(costing->module, view.program.functions[i].name);
        cost->is_narrowed |= !costing->module->functions.items[callee].is_kernel &&
                             costing->variants[REWRITTEN].bodies[callee] != costing->variants[AS_IT_IS].bodies[callee];
    }
    if (cost->is_merged || cost->is_narrowed) costing->variants[REWRITTEN].bodies[function] = body;
    return true;
}

static bool rewrite_device_functions(Costing *costing)
{
    for (uint32_t i = 0; i < costing->module->functions.count; i++) {
        const PtxFunction *function = &costing->module->functions.items[i];
        if (function->is_kernel || !function->is_defined) continue;
        if (!read_body(costing, i)) return false;
        const PtxBody *original = costing->variants[AS_IT_IS].bodies[i];
        PtxBody *body = arena_copy(costing->arena, original, 1, sizeof *body);
        costing->variants[REWRITTEN].bodies[i] = narrow_indices(costing->arena, body) ? body : original;
    }
    return true;
}

static bool rewrite_kernels(Costing *costing, KernelCostList *costs)
{
    const LoadedModule *module = costing->request->module;
    for (uint32_t i = 0; i < module->kernel_count; i++) {
        KernelCost cost = {.kernel = &module->kernels[i]};
        if (!costing->request->is_wanted[i] || cost.kernel->function == NO_INDEX) continue;
        Arena scratch = {.out_of_memory = costing->arena->out_of_memory};
        bool is_rewritten = read_body(costing, cost.kernel->function) && rewrite_kernel(costing, i, &scratch, &cost);
        arena_release(&scratch);
        if (!is_rewritten) return false;
        LIST_PUSH(costing->arena, *costs, cost);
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
        const Ledger *ledger = &ledgers[cost->is_merged || cost->is_narrowed ? version : AS_IT_IS];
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
    if (!rewrite_device_functions(&costing) || !rewrite_kernels(&costing, costs)) return false;
    uint32_t needed = costs->count ? 1 : 0;
    for (uint32_t i = 0; i < costs->count; i++)
        if (costs->items[i].is_merged || costs->items[i].is_narrowed) needed = VERSIONS;
    if (!parallel_for(arena, needed, request->jobs, build_version, &costing, error)) return false;
    Ledger ledgers[VERSIONS] = {0};
    for (uint32_t i = 0; i < needed; i++) ledgers[i] = ledger_open(arena, &costing.variants[i], costing.lines);
    for (uint32_t i = 0; i < costs->count; i++)
        if (!add_up(&costing, ledgers, &costs->items[i])) return false;
    return true;
}

// Shares, unlike counts, do not change when the assembler unrolls one version further than the other.
static double share_at_stake(const Figures *figures)
{
    double all = 0;
    for (int i = 0; i < SPENDINGS; i++) all += figures->weights[i];
    return all > 0 ? (figures->weights[SPENT_ON_INT64] + figures->weights[SPENT_ON_NARROW_ACCESS]) / all : 0;
}

double cost_gain(const KernelCost *cost)
{
    double before = share_at_stake(&cost->figures[AS_IT_IS]), after = share_at_stake(&cost->figures[REWRITTEN]);
    return before > after ? (before - after) / (1 - after) : 0;
}
