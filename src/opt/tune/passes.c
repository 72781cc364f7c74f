#include "opt/tune/passes.h"

#include <math.h>

#include "base/counter.h"
#include "front/ptx/print.h"
#include "ir/code/print.h"
#include "opt/obstacle.h"
#include "opt/tune/launch_test.h"
#include "opt/tune/merge.h"
#include "opt/tune/narrow.h"
#include "opt/tune/plan.h"
#include "opt/tune/unroll.h"

// What the passes hand on to each other.
typedef struct {
    Arena *arena, *scratch;
    const PtxModule *module;
    const TuneOptions *options;
    Draft *draft;
    PtxBody body;
    KernelForm *form; // the original, or that with its copying loops unrolled
    BodyPlans plans;
    Narrowed narrowed[2]; // for each plan
} Tuning;

// Each returns why the kernel is left alone, or NULL.
typedef const char *Pass(Tuning *tuning);

// An edited statement keeps the `line` of the one that it stands for. With indices there, that tells which one.
static void number_statements(Tuning *tuning)
{
    tuning->draft->lines = ARENA_NEW(tuning->arena, uint32_t, tuning->body.count);
    for (uint32_t i = 0; i < tuning->body.count; i++) {
        tuning->draft->lines[i] = tuning->body.items[i].line;
        tuning->body.items[i].line = i;
    }
}

static const char *decode(Tuning *tuning)
{
    tuning->form = tuning->draft->original = ARENA_NEW(tuning->arena, KernelForm, 1);
    const char *obstacle =
        form_decode(tuning->arena, tuning->module, tuning->draft->function, tuning->body, tuning->form);
    number_statements(tuning); // only now, so that the decoder's messages have true lines
    return obstacle ? obstacle : compose_obstacle(tuning->body);
}

static const char *build_ssa(Tuning *tuning)
{
    return form_build_ssa(tuning->arena, tuning->scratch, tuning->form);
}

static const char *number_values(Tuning *tuning)
{
    form_number_values(tuning->form);
    return NULL;
}

// Those three passes again, for an edited body.
static const char *read_again(const Tuning *tuning, PtxBody body, KernelForm *form)
{
    const char *obstacle = form_decode(tuning->arena, tuning->module, tuning->draft->function, body, form);
    if (!obstacle) obstacle = form_build_ssa(tuning->arena, tuning->scratch, form);
    if (!obstacle) form_number_values(form);
    return obstacle;
}

static const char *unroll(Tuning *tuning)
{
    PtxBody body;
    if (!unroll_copies(tuning->arena, tuning->form, &body)) return NULL;
    KernelForm *unrolled = ARENA_NEW(tuning->arena, KernelForm, 1);
    if (!read_again(tuning, body, unrolled)) tuning->form = unrolled;
    return NULL;
}

static const char *plan(Tuning *tuning)
{
    tuning->plans = plans_make(tuning->arena, tuning->form, tuning->options, tuning->draft->ignores_variables);
    // Unrolling is worth its room only if something can then be merged.
    if (tuning->form != tuning->draft->original && !(tuning->plans.count && tuning->plans.items->chains.links)) {
        tuning->form = tuning->draft->original;
        tuning->plans = plans_make(tuning->arena, tuning->form, tuning->options, tuning->draft->ignores_variables);
    }
    tuning->draft->bodies.count = tuning->plans.count;
    tuning->draft->report.expected = tuning->plans.items->expected;
    tuning->draft->report.saving = tuning->plans.items->saving;
    return tuning->plans.count ? NULL : "there is nothing to gain";
}

static const char *narrow(Tuning *tuning)
{
    for (uint32_t i = 0; i < tuning->plans.count; i++) {
        tuning->narrowed[i] =
            narrow_body(tuning->arena, &tuning->plans.items[i].ranges, tuning->plans.items[i].conditions);
        tuning->draft->bodies.items[i].body = tuning->narrowed[i].body;
    }
    tuning->draft->report.narrowed = tuning->narrowed->narrowed;
    tuning->draft->report.divisions = tuning->narrowed->divisions;
    return NULL;
}

static const char *merge(Tuning *tuning)
{
    Draft *draft = tuning->draft;
    for (uint32_t i = 0; i < tuning->plans.count; i++)
        draft->bodies.items[i].body = merge_chains(tuning->arena, draft->bodies.items[i].body,
                                                   &tuning->plans.items[i].chains, tuning->narrowed[i].positions);
    const Chains *chains = &tuning->plans.items->chains;
    draft->report.merged = chains->links;
    draft->report.merged_into = chains->all.count;
    FOR_EACH (chain, chains->all)
        FOR_EACH (link, chain->links)
            LIST_PUSH(tuning->arena, draft->report.merged_lines,
                      draft->lines[tuning->form->body.items[link->access.statement].line]);
    return NULL;
}

static const char *build_tests(Tuning *tuning)
{
    Draft *draft = tuning->draft;
    for (uint32_t i = 0; i < tuning->plans.count; i++) {
        Conditions conditions = tuning->plans.items[i].conditions;
        const char *otherwise = compose_label(tuning->arena, i, tuning->plans.count);
        draft->bodies.items[i].test = launch_test_build(tuning->arena, tuning->form, conditions, otherwise);
        FOR_EACH (condition, conditions)
            draft->tests_variables |= ssa_value(&tuning->form->ssa, condition->value)->kind == VALUE_ADDRESS;
        draft->bodies.items[i].serves_all = !conditions.count;
        *(i ? &draft->report.fallback : &draft->report.conditions) =
            launch_test_words(tuning->arena, tuning->form, conditions);
    }
    return NULL;
}

// The assembler may inline a function, and fuse in each copy as it likes.
static const char *obstacle_in_calls(const Tuning *tuning)
{
    const Program *program = &tuning->draft->original->program;
    bool calls_through_pointer = false;
    for (const Function *function = program->functions; function < program->functions + program->function_count;
         function++) {
        for (uint32_t i = 0; i < function->instruction_count; i++)
            calls_through_pointer |= function->instructions[i].operation.op == OP_CALL &&
                                     function->instructions[i].sources[0].kind != OPERAND_FUNCTION;
        if (function == program->functions || !function->is_defined) continue;
        if (fusing_is_open_in(tuning->arena, function->body))
            return "it calls a function whose fusing cannot be pinned";
        const char *obstacle = rewriting_obstacle(tuning->arena, tuning->module, function);
        if (obstacle) return obstacle;
    }
    return calls_through_pointer ? "it calls a function through a pointer" : NULL;
}

static const char *survey_fusing(Tuning *tuning)
{
    bool has_constants = tuning->form != tuning->draft->original;
    for (uint32_t i = 0; i < tuning->plans.count; i++)
        has_constants |= tuning->plans.items[i].expected.count || tuning->narrowed[i].reveals_constants;
    tuning->draft->fusing = fusing_survey(tuning->arena, tuning->draft->original, has_constants);
    return obstacle_in_calls(tuning);
}

// What a pass leaves behind, to be dumped and validated.
typedef enum { GIVES_CODE, GIVES_SSA, GIVES_PLANS, GIVES_BODIES, GIVES_KERNEL } Product;

// X(name, function, product)
#define PASSES(X)                                                                                                      \
    X("code", decode, GIVES_CODE)                                                                                      \
    X("ssa", build_ssa, GIVES_SSA)                                                                                     \
    X("number", number_values, GIVES_SSA)                                                                              \
    X("unroll", unroll, GIVES_SSA)                                                                                     \
    X("plan", plan, GIVES_PLANS)                                                                                       \
    X("narrow", narrow, GIVES_BODIES)                                                                                  \
    X("merge", merge, GIVES_BODIES)                                                                                    \
    X("fusing", survey_fusing, GIVES_BODIES)                                                                           \
    X("test", build_tests, GIVES_KERNEL)

#define X(name, function, product) name,
const char *const TUNE_PASS_NAMES[] = {PASSES(X) NULL};
#undef X

static const struct {
    Pass *run;
    Product product;
} PASS_LIST[] = {
#define X(name, function, product) {function, product},
    PASSES(X)
#undef X
};

static void dump_plan(FILE *stream, const Tuning *tuning, const BodyPlan *chosen)
{
    (void)fprintf(stream, "a fast body that saves %ld%%, with %u accesses merged into %u\n",
                  lround(100 * chosen->saving), chosen->chains.links, chosen->chains.all.count);
    StringList conditions = launch_test_words(tuning->arena, tuning->form, chosen->conditions);
    FOR_EACH (condition, conditions) (void)fprintf(stream, "    if %s\n", *condition);
}

// The bodies that a pass has left, if any. Before the assembler has been read, composing pins no fusing.
static FastBodies bodies_of(const Tuning *tuning, Product product)
{
    const Draft *draft = tuning->draft;
    if (product == GIVES_KERNEL)
        return (FastBodies){{{.body = compose(tuning->arena, &draft->fusing, draft->bodies)}}, 1};
    return product == GIVES_BODIES ? draft->bodies : (FastBodies){0};
}

static void dump(FILE *stream, const Tuning *tuning, Product product)
{
    (void)fprintf(stream, "kernel %s\n", tuning->draft->report.symbol);
    if (product == GIVES_CODE) code_print(stream, &tuning->form->program);
    if (product == GIVES_SSA) ssa_print(stream, &tuning->form->ssa);
    for (uint32_t i = 0; product == GIVES_PLANS && i < tuning->plans.count; i++)
        dump_plan(stream, tuning, &tuning->plans.items[i]);
    FastBodies bodies = bodies_of(tuning, product);
    for (uint32_t i = 0; i < bodies.count; i++)
        ptx_print_body(stream, tuning->arena, tuning->module, bodies.items[i].body);
}

#ifdef CUWIDTH_VALIDATE
// An edited body is valid if it can be read again, and gives a valid form.
static const char *validate(const Tuning *tuning, Product product)
{
    const char *fault = ssa_validate(&tuning->form->ssa);
    FastBodies bodies = bodies_of(tuning, product);
    for (uint32_t i = 0; !fault && i < bodies.count && bodies.items[i].body.count <= MOST_FORM_STATEMENTS; i++) {
        KernelForm form;
        fault = read_again(tuning, bodies.items[i].body, &form);
        if (!fault) fault = ssa_validate(&form.ssa);
    }
    return fault;
}
#endif

static bool run_passes(Tuning *tuning, Error *error)
{
    TunedKernel *report = &tuning->draft->report;
    for (size_t i = 0; i < COUNT_OF(PASS_LIST); i++) {
        report->left_because = PASS_LIST[i].run(tuning);
        if (report->left_because) return true;
        if (tuning->options->dump_after && string_equals(tuning->options->dump_after, TUNE_PASS_NAMES[i]))
            dump(tuning->options->dump, tuning, PASS_LIST[i].product);
#ifdef CUWIDTH_VALIDATE
        const char *fault = validate(tuning, PASS_LIST[i].product);
        if (fault)
            return error_set(error, "internal error in %s after the pass '%s': %s", report->symbol, TUNE_PASS_NAMES[i],
                             fault);
#endif
    }
    (void)error;
    return true;
}

bool draft_kernel(Arena *arena, const PtxModule *module, const TuneOptions *options, Draft *draft, Error *error)
{
    const PtxFunction *function = &module->functions.items[draft->function];
    TunedKernel *report = &draft->report;
    report->symbol = function->name;
    if (module->is_debug) report->left_because = "it was built with -G";
    if (module->address_bits != 64) report->left_because = "its addresses have 32 bits";
    if (report->left_because) return true;
    Arena own = {.out_of_memory = arena->out_of_memory}, scratch = own;
    Tuning tuning = {&own, &scratch, module, options, .draft = draft};
    bool is_done = ptx_parse_body(&own, module, function, &tuning.body, error) && run_passes(&tuning, error);
    // Most kernels are left alone, so their memory is given back at once.
    if (report->left_because) {
        const char *reason = arena_text(arena, report->left_because, strlen(report->left_because));
        *draft = (Draft){.function = draft->function,
                         .report = {function->name, .left_because = reason},
                         .is_undecoded = !draft->original->program.functions};
        arena_release(&own);
    }
    arena_release(&scratch);
    arena_adopt(arena, &own);
    return is_done;
}
