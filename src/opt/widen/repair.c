#include "opt/widen/repair.h"

#include "check/model/dividers.h"
#include "check/passes.h"
#include "ir/code/mnemonic.h"
#include "target/limits.h"

typedef struct {
    const PreparedKernel *kernel;
    StatementFacts **facts; // for each of the program's functions; NULL for one that is not defined
} Study;

Repairs repairs_start(Arena *arena, const PtxModule *module)
{
    return (Repairs){arena, module, ARENA_NEW(arena, StudiedFunction, module->functions.count)};
}

static StatementFacts *facts_of(const Study *study, const Instruction *instruction)
{
    const Program *program = &study->kernel->program;
    return &study->facts[program_function_of(program, instruction) - program->functions][instruction->statement];
}

static void note_type(StatementFacts *facts, const Input *input, uint64_t lane)
{
    if (input->kind == SOURCE_SIGNED) facts->signed_lanes |= (uint8_t)(1U << lane);
    if (input->kind == SOURCE_UNSIGNED || input->kind == SOURCE_BOOL) facts->unsigned_lanes |= (uint8_t)(1U << lane);
}

// The form has no loads of parameters: they have become inputs.
static void study_parameter_load(const Study *study, const Instruction *load)
{
    const Model *model = &study->kernel->model;
    if (load->operation.op != OP_LOAD || load->sources[0].kind != OPERAND_VARIABLE) return;
    const Variable *parameter = &study->kernel->program.variables[load->sources[0].index];
    uint64_t start = load->sources[0].value + (uint64_t)load->offset, bytes = type_bits(load->operation.type) / 8;
    FOR_EACH (input, model->inputs)
        if (input->region < model->regions.count && model->regions.items[input->region].variable == parameter &&
            input->offset - start < load->access_bytes)
            note_type(facts_of(study, load), input, (input->offset - start) / bytes);
}

// Doubling must leave the kernel within the limit, even if all of its shared memory is doubled.
static const char *growable_array(const Study *study, Arena *arena, const Value *access)
{
    const Model *model = &study->kernel->model;
    const Region *region = model_region_of(model, access);
    bool can_grow = region && region->kind == REGION_SHARED && !model->has_stray_access &&
                    2 * study->kernel->program.static_shared_bytes <= MAX_STATIC_SHARED_BYTES;
    return can_grow ? arena_format(arena, "%s", region->variable->name) : NULL;
}

// The rewrite needs the product's operands, so it must be a statement of the same function, of two 32-bit factors.
static void study_divider(const Study *study, const Value *shift, StatementFacts *facts)
{
    const Program *program = &study->kernel->program;
    Divider divider;
    if (!model_match_divider(&study->kernel->model, shift, &divider)) return;
    const Instruction *product = ssa_value(&study->kernel->ssa, divider.product)->instruction;
    Operation operation = product->operation;
    if (program_function_of(program, product) != program_function_of(program, shift->instruction) ||
        (operation.op != OP_MUL_HIGH && operation.op != OP_MUL_WIDE) || operation.from != TYPE_U32)
        return;
    facts->divider_product = product->statement;
    facts->divider_adds = divider.adds;
}

static void study_value(const Study *study, Arena *arena, const Value *value)
{
    const Ssa *ssa = &study->kernel->ssa;
    StatementFacts *facts = facts_of(study, value->instruction);
    facts->matters = true;
    study_divider(study, value, facts);
    uint64_t mask;
    if (value_is_with_constant(ssa, value, OP_AND, &mask)) facts->keeps_top = sign_extend(mask, value->bits) < 0;
    if (value->kind == VALUE_ACCESS) facts->array = growable_array(study, arena, value);
    if (value->kind == VALUE_LOAD && value->index != NO_INDEX)
        note_type(facts, model_input(&study->kernel->model, value->index), value->constant * 8 / value->bits);
    facts->loads_half |= value_is(value, OP_NARROW) && value->instruction->operation.op == OP_LOAD &&
                         ssa_argument(ssa, value, 0)->bits == 64;
}

static bool study_prepared(Repairs *repairs, const PreparedKernel *kernel, Error *error)
{
    const Program *program = &kernel->program;
    const PtxModule *module = repairs->module;
    Study study = {kernel, ARENA_NEW(kernel->ssa.arena, StatementFacts *, program->function_count)};
    for (uint32_t i = 0; i < program->function_count; i++) {
        if (!program->functions[i].is_defined) continue;
        uint32_t number = ptx_find_function(module, program->functions[i].name);
        StudiedFunction *function = &repairs->functions[number];
        if (!function->facts) {
            if (!ptx_parse_body(repairs->arena, module, &module->functions.items[number], &function->body, error))
                return false;
            function->facts = ARENA_NEW(repairs->arena, StatementFacts, function->body.count);
        }
        study.facts[i] = function->facts;
    }
    for (uint32_t i = 0; i < program->functions[0].instruction_count; i++)
        study_parameter_load(&study, &program->functions[0].instructions[i]);
    for (uint32_t v = 0; v < kernel->ssa.values.count; v++)
        if (ssa_value(&kernel->ssa, v)->instruction) study_value(&study, repairs->arena, ssa_value(&kernel->ssa, v));
    for (uint32_t i = 0; i < kernel->ssa.wrapping.count; i++)
        facts_of(&study, kernel->ssa.wrapping.items[i])->wraps = true;
    for (uint32_t i = 0; i < kernel->ssa.bypasses.count; i++)
        for (const Instruction *at = kernel->ssa.bypasses.items[i].first; at <= kernel->ssa.bypasses.items[i].last;
             at++)
            facts_of(&study, at)->is_in_bypass = true;
    return true;
}

bool repairs_study(Repairs *repairs, const CheckRequest *request, Error *error)
{
    Arena arena = {.out_of_memory = repairs->arena->out_of_memory}, scratch = arena;
    CheckRequest quiet = *request;
    quiet.dump_after = NULL;
    PreparedKernel kernel;
    bool is_studied = prepare_kernel(&arena, &scratch, &quiet, &kernel, error) &&
                      (kernel.is_too_large || study_prepared(repairs, &kernel, error));
    arena_release(&arena);
    arena_release(&scratch);
    return is_studied;
}

bool widening_repairs(const Finding *finding)
{
    Rule rule = finding->rule;
    return rule == RULE_INDEX_OVERFLOW || rule == RULE_INDEX_TRUNCATION || rule == RULE_POINTER_TRUNCATION ||
           (rule == RULE_NEGATIVE_OFFSET && finding->culprit != CULPRIT_BORROW);
}

uint32_t repairs_add(Repairs *repairs, const Finding *finding)
{
    MnemonicReader reader = {.arena = repairs->arena};
    uint32_t added_to = NO_INDEX, ptx_line = finding->location.ptx_line;
    for (uint32_t f = 0; f < repairs->module->functions.count && widening_repairs(finding); f++) {
        const StudiedFunction *function = &repairs->functions[f];
        PtxBody body = function->body;
        if (!function->facts || ptx_line < body.items[0].line || ptx_line > body.items[body.count - 1].line) continue;
        for (uint32_t i = 0; i < body.count; i++) {
            StatementFacts *facts = &function->facts[i];
            if (body.items[i].kind != PTX_INSTRUCTION || body.items[i].line != ptx_line || facts->is_faulty) continue;
            facts->is_faulty = true;
            facts->is_negative = finding->rule == RULE_NEGATIVE_OFFSET;
            facts->is_signed = finding->is_signed || facts->is_negative;
            facts->loads_half |= finding->culprit == CULPRIT_NARROWING &&
                                 mnemonic_read(&reader, body.items[i].instruction.mnemonic)->op == OP_LOAD;
            added_to = f;
        }
    }
    return added_to;
}

void repairs_clear(Repairs *repairs)
{
    for (uint32_t f = 0; f < repairs->module->functions.count; f++)
        for (uint32_t i = 0; i < repairs->functions[f].body.count; i++) {
            StatementFacts *facts = &repairs->functions[f].facts[i];
            facts->is_faulty = facts->is_negative = false;
        }
}

Widened repairs_apply(const Repairs *repairs, uint32_t function)
{
    return widen_faults(repairs->arena, repairs->functions[function].body, repairs->functions[function].facts);
}
