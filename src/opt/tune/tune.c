// Each run of the assembler takes all the kernels that are still in question, and no others: first the originals, then
// the tuned ones, and then again those that took too many registers.
#include "opt/tune/tune.h"

#include "base/counter.h"
#include "base/parallel.h"
#include "opt/tune/passes.h"
#include "target/limits.h"
#include "target/occupancy.h"

enum { REGISTER_STEP = 8 };

typedef struct {
    Draft draft;
    KernelResources before;
    PtxBody body; // as it is to be assembled next
    bool is_pending, is_capped;
} Kernel;

typedef struct {
    Arena *arena;
    const TuneOptions *options;
    PtxModule module;
    Assembler assembler;
    LIST(Kernel) kernels;
} Tuner;

static bool draft_job(Arena *arena, void *context, uint32_t index, Error *error)
{
    Tuner *tuner = context;
    Kernel *kernel = &tuner->kernels.items[index];
    if (!draft_kernel(arena, &tuner->module, tuner->options, &kernel->draft, error)) return false;
    // The assembler tells bad input, which is an error, from PTX that is only beyond the decoder.
    kernel->is_pending = !kernel->draft.report.left_because || kernel->draft.is_undecoded;
    if (kernel->draft.is_undecoded)
        return ptx_parse_body(arena, &tuner->module, &tuner->module.functions.items[kernel->draft.function],
                              &kernel->body, error);
    if (kernel->is_pending) kernel->body = kernel->draft.original->body;
    return true;
}

static void leave(Kernel *kernel, const char *reason)
{
    kernel->draft.report.left_because = reason;
    kernel->is_pending = false;
}

static bool any_is_pending(const Tuner *tuner)
{
    FOR_EACH (kernel, tuner->kernels)
        if (kernel->is_pending) return true;
    return false;
}

static Variant *variant_of_pending(const Tuner *tuner)
{
    Variant *variant = ARENA_NEW(tuner->arena, Variant, 1);
    variant->module = &tuner->module;
    variant->bodies = ARENA_NEW(tuner->arena, const PtxBody *, tuner->module.functions.count);
    FOR_EACH (kernel, tuner->kernels)
        if (kernel->is_pending) variant->bodies[kernel->draft.function] = &kernel->body;
    return variant;
}

// For every size of block, so also: one that could be launched still can.
static bool keeps_occupancy(Arch arch, const KernelResources *before, uint32_t registers)
{
    KernelResources after = *before;
    after.registers = registers;
    if (occupancy_of(arch, before, WARP_THREADS) < 0)
        return (registers + REGISTER_STEP - 1) / REGISTER_STEP <=
               (before->registers + REGISTER_STEP - 1) / REGISTER_STEP;
    for (uint32_t threads = WARP_THREADS; threads <= MAX_BLOCK_THREADS; threads += WARP_THREADS)
        if (occupancy_of(arch, &after, threads) < occupancy_of(arch, before, threads)) return false;
    return true;
}

// Whether it has been tuned, and must be assembled again with fewer registers.
static bool needs_cap(const Tuner *tuner, const Variant *variant, const Kernel *kernel)
{
    const KernelResources *after = assembly_find(&variant->assembly, kernel->draft.report.symbol);
    return kernel->before.symbol && !kernel->is_capped &&
           !keeps_occupancy(tuner->assembler.arch, &kernel->before, after->registers);
}

static bool assemble_pending(Tuner *tuner, Variant *variant, Error *error)
{
    if (!variant_assemble(tuner->arena, variant, &tuner->assembler, error)) return false;
    FOR_EACH (kernel, tuner->kernels) {
        if (!kernel->is_pending) continue;
        const char *symbol = kernel->draft.report.symbol;
        bool has_code = assembly_find(&variant->assembly, symbol);
        if (has_code && kernel->draft.fusing.needs_reading && !needs_cap(tuner, variant, kernel)) {
            if (!variant_build(tuner->arena, variant, &tuner->assembler, error)) return false;
            has_code = machine_code_find(&variant->code, symbol);
        }
        if (!has_code) leave(kernel, "the assembler gives no machine code for it");
    }
    return true;
}

static uint32_t first_line_in(const Variant *variant, const char *symbol)
{
    return variant->printed.functions.items[ptx_find_function(&variant->printed, symbol)].body.line;
}

static void read_original(Tuner *tuner, const Variant *variant, Kernel *kernel)
{
    Draft *draft = &kernel->draft;
    const char *symbol = draft->report.symbol;
    kernel->before = *assembly_find(&variant->assembly, symbol);
    draft->report.registers_before = kernel->before.registers;
    uint32_t unclear = draft->fusing.needs_reading
                           ? fusing_read(tuner->arena, &draft->fusing, machine_code_find(&variant->code, symbol),
                                         first_line_in(variant, symbol))
                           : NO_INDEX;
    draft->report.pinned = draft->fusing.pinned;
    if (unclear == NO_INDEX)
        kernel->body = compose(tuner->arena, &draft->fusing, draft->bodies);
    else
        leave(kernel,
              arena_format(tuner->arena, "the machine code does not show how the addition on PTX line %u is fused",
                           draft->lines[unclear]));
}

static void cap_registers(Tuner *tuner, Kernel *kernel)
{
    uint32_t most = kernel->before.registers;
    while (most < MAX_THREAD_REGISTERS && keeps_occupancy(tuner->assembler.arch, &kernel->before, most + 1)) most++;
    PtxDirective cap = {.name = "maxnreg"};
    LIST_PUSH(tuner->arena, cap.words, arena_format(tuner->arena, "%u", most));
    PtxFunction *function = &tuner->module.functions.items[kernel->draft.function];
    PtxFunction uncapped = *function;
    function->directives = (__typeof__(function->directives)){0};
    for (uint32_t i = 0; i < uncapped.directives.count; i++)
        if (!string_equals(uncapped.directives.items[i].name, cap.name))
            LIST_PUSH(tuner->arena, function->directives, uncapped.directives.items[i]);
    LIST_PUSH(tuner->arena, function->directives, cap);
    kernel->is_capped = true;
}

static void judge(Tuner *tuner, const Variant *variant, Kernel *kernel)
{
    Draft *draft = &kernel->draft;
    const char *symbol = draft->report.symbol;
    const KernelResources *before = &kernel->before, *after = assembly_find(&variant->assembly, symbol);
    bool fits = keeps_occupancy(tuner->assembler.arch, before, after->registers);
    bool spills = after->spill_store_bytes > before->spill_store_bytes * (draft->bodies.count + 1) ||
                  after->stack_bytes > before->stack_bytes;
    if (!kernel->is_capped) draft->report.registers = after->registers;
    if (needs_cap(tuner, variant, kernel)) {
        cap_registers(tuner, kernel);
        return;
    }
    uint32_t changed = draft->fusing.needs_reading
                           ? fusing_verify(tuner->arena, &draft->fusing, kernel->body,
                                           machine_code_find(&variant->code, symbol), first_line_in(variant, symbol))
                           : NO_INDEX;
    if (!fits || (spills && kernel->is_capped))
        leave(kernel, arena_format(tuner->arena, "a second body would cost occupancy, with %u registers for %u",
                                   draft->report.registers, before->registers));
    else if (spills || after->shared_bytes != before->shared_bytes)
        leave(kernel, "a second body would need more local or shared memory");
    else if (changed != NO_INDEX)
        leave(kernel, arena_format(tuner->arena, "the float on PTX line %u would be rounded differently",
                                   draft->lines[changed]));
    draft->report.registers = after->registers;
    kernel->is_pending = false;
}

static bool choose_assembler(Tuner *tuner, Error *error)
{
    const TuneOptions *options = tuner->options;
    LoadedModule loaded = {.ptx = &tuner->module, .target = {tuner->module.architecture, 0}};
    if (tuner->module.target) (void)arch_parse(tuner->module.target, &loaded.target);
    strings_append(tuner->arena, &loaded.assembler_flags, options->assembler_flags);
    if (options->is_relocatable) STRINGS_ADD(tuner->arena, loaded.assembler_flags, "--compile-only");
    tuner->assembler = (Assembler){options->arch, loaded.assembler_flags};
    return options->arch.number || assembler_for(tuner->arena, &loaded, options->arch, &tuner->assembler, error);
}

static bool try_kernels(Tuner *tuner, Error *error)
{
    if (!any_is_pending(tuner)) return true;
    if (!choose_assembler(tuner, error)) return false;
    Variant *original = tuner->options->original ? tuner->options->original : variant_of_pending(tuner);
    if (!assemble_pending(tuner, original, error))
        return error_set(error, "%s: %s", tuner->module.path, error->message);
    FOR_EACH (kernel, tuner->kernels) {
        if (kernel->draft.is_undecoded) kernel->is_pending = false;
        if (kernel->is_pending) read_original(tuner, original, kernel);
    }
    while (any_is_pending(tuner)) {
        Variant *variant = variant_of_pending(tuner);
        bool is_assembled = assemble_pending(tuner, variant, error);
        FOR_EACH (kernel, tuner->kernels) {
            if (kernel->is_pending && !is_assembled)
                leave(kernel, arena_format(tuner->arena, "the tuned PTX does not assemble: %s", error->message));
            if (kernel->is_pending) judge(tuner, variant, kernel);
        }
    }
    return true;
}

// Merging the loads of a table too may be what took a kernel's last registers. So it gets a second try without that.
static bool try_again_without_variables(Tuner *tuner, const PtxModule *original, Error *error)
{
    for (uint32_t i = 0; i < tuner->kernels.count; i++) {
        Kernel *kernel = &tuner->kernels.items[i];
        uint32_t function = kernel->draft.function;
        if (!kernel->draft.report.left_because || !kernel->draft.tests_variables) continue;
        tuner->module.functions.items[function] = original->functions.items[function];
        *kernel = (Kernel){.draft = {function, .ignores_variables = true}};
        if (!draft_job(tuner->arena, tuner, i, error)) return false;
    }
    return try_kernels(tuner, error);
}

static bool is_wanted(const TuneOptions *options, const PtxFunction *function)
{
    bool is_named = !options->symbols.count;
    for (uint32_t i = 0; i < options->symbols.count; i++)
        is_named |= string_equals(options->symbols.items[i], function->name);
    return function->is_kernel && function->is_defined && is_named;
}

static PtxBody first_fast_body(Arena *arena, const Draft *draft)
{
    PtxBody body = fusing_pin(arena, &draft->fusing, draft->bodies.items->body);
    body.items = arena_copy(arena, body.items, body.count, sizeof *body.items);
    for (uint32_t i = 0; i < body.count; i++) body.items[i].line = draft->lines[body.items[i].line];
    return body;
}

bool tune_module(Arena *arena, const PtxModule *module, const TuneOptions *options, TunedModule *tuned, Error *error)
{
    Tuner tuner = {arena, options, .module = *module};
    // A kernel may get a limit on its registers.
    PtxFunction *functions = tuner.module.functions.items =
        arena_copy(arena, module->functions.items, module->functions.count, sizeof *functions);
    for (uint32_t i = 0; i < module->functions.count; i++)
        if (is_wanted(options, &functions[i])) LIST_PUSH(arena, tuner.kernels, (Kernel){.draft.function = i});
    uint32_t jobs = options->jobs && !options->dump_after ? options->jobs : 1;
    if (!parallel_for(arena, tuner.kernels.count, jobs, draft_job, &tuner, error) || !try_kernels(&tuner, error) ||
        !try_again_without_variables(&tuner, module, error))
        return false;
    *tuned =
        (TunedModule){.module = tuner.module, .bodies = ARENA_NEW(arena, const PtxBody *, module->functions.count)};
    FOR_EACH (kernel, tuner.kernels) {
        Draft *draft = &kernel->draft;
        if (draft->report.left_because) {
            functions[draft->function] = module->functions.items[draft->function];
        } else {
            tuned->changed++;
            tuned->bodies[draft->function] = &kernel->body;
            draft->report.fast_body = first_fast_body(arena, draft);
        }
        LIST_PUSH(arena, tuned->kernels, draft->report);
    }
    return true;
}
