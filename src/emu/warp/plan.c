// Gives each operand of a prepared program its place, and each instruction its step.
#include "base/names.h"
#include "emu/warp/warp.h"

enum { WIDTHS = 3, FRAME_ALIGNMENT = 64 };

typedef struct {
    Arena *arena;
    const Prepared *prepared;
    PlanKind kind;
    Plan *plan;
    LIST(Place) fixed; // of the operands that are not registers
    NameTable *fixed_indices;
    PresetList constants;
    uint32_t accesses;

    // The current function
    uint32_t index;
    const Function *function;
    const Layout *layout;
    const uint8_t *variances; // by register, or NULL if all vary freely
    Place *registers;         // `bits` is 0 until it has a place
    uint32_t *slot_offsets;   // by slot and width, plus 1. Lanes of different widths would overlap in one place
} Planner;

static const Bank BANK_OF[] = {[VARIES_NEVER] = BANK_BLOCK,
                               [VARIES_BY_THREAD] = BANK_WARP,
                               [VARIES_BY_BLOCK] = BANK_BLOCK,
                               [VARIES_FREELY] = BANK_FRAME};

static Place new_place(Planner *planner, Bank bank, unsigned bits, bool has_shadows)
{
    uint32_t *used =
        bank == BANK_FRAME ? &planner->plan->routines[planner->index].register_bytes : &planner->plan->bank_bytes[bank];
    uint32_t alignment = bits == 1 && !has_shadows ? sizeof(uint32_t) : PLACE_ALIGNMENT;
    Place place = {(*used + alignment - 1) & -alignment, (uint8_t)bank, (uint8_t)bits, has_shadows};
    if (place.offset > INT32_MAX) longjmp(*planner->arena->out_of_memory, 1);
    *used =
        place.offset + (has_shadows ? SHADOW_OFFSET + WARP_THREADS * (uint32_t)sizeof(Shadowed) : place_bytes(bits));
    return place;
}

static Variance register_variance(const Planner *planner, uint32_t index)
{
    return planner->variances ? planner->variances[index] : VARIES_FREELY;
}

static Place register_place(Planner *planner, uint32_t index)
{
    Place *place = &planner->registers[index];
    if (place->bits) return *place;
    uint8_t bits = planner->function->register_bits[index];
    Bank bank = BANK_OF[register_variance(planner, index)];
    if (bank != BANK_FRAME) return *place = new_place(planner, bank, bits, false);
    bool has_shadows = planner->kind == PLAN_SHADOWED;
    uint32_t *offset = &planner->slot_offsets[planner->layout->slots[index] * WIDTHS + (bits > 1) + (bits > 32)];
    if (!*offset) *offset = new_place(planner, bank, bits, has_shadows).offset + 1;
    return *place = (Place){*offset - 1, BANK_FRAME, bits, has_shadows};
}

static bool is_in_callee_frame(const Planner *planner, const Operand *operand)
{
    return planner->index && operand->kind == OPERAND_VARIABLE &&
           planner->prepared->program.variables[operand->index].space == SPACE_LOCAL;
}

static uint64_t fixed_value(const Planner *planner, const Operand *operand)
{
    const Program *program = &planner->prepared->program;
    if (operand->kind == OPERAND_FUNCTION) return program->functions[operand->index].address;
    return operand->value + (operand->kind == OPERAND_VARIABLE ? program->variables[operand->index].address : 0);
}

// `operand` is a special register or a constant. With `in_frame`, the constant is an offset from the frame's base.
static Place fixed_place(Planner *planner, Operand operand, unsigned bits, bool in_frame)
{
    uint64_t key[] = {operand.kind, operand.index, operand.value, bits, in_frame ? planner->index : 0};
    uint32_t *slot = names_slot(planner->arena, &planner->fixed_indices, key, sizeof key);
    if (*slot != NO_INDEX) return planner->fixed.items[*slot];
    Variance variance = operand_variance(&operand);
    if (variance == VARIES_FREELY) variance = VARIES_NEVER; // a clock, whose step fills the place anew each time
    Bank bank = in_frame ? BANK_FRAME : operand.kind == OPERAND_SPECIAL ? BANK_OF[variance] : BANK_CONSTANT;
    PresetList *presets = in_frame                ? &planner->plan->routines[planner->index].presets
                          : bank == BANK_CONSTANT ? &planner->constants
                                                  : &planner->plan->prologues[variance].presets;
    Place place = new_place(planner, bank, bits, false);
    LIST_PUSH(planner->arena, *presets, (Preset){place, operand});
    *slot = planner->fixed.count;
    LIST_PUSH(planner->arena, planner->fixed, place);
    return place;
}

static Place operand_place(Planner *planner, const Operand *operand, unsigned bits)
{
    if (operand->kind == OPERAND_REGISTER) return register_place(planner, operand->index);
    if (operand->kind == OPERAND_SPECIAL) return fixed_place(planner, *operand, bits, false);
    Operand constant = {.kind = OPERAND_CONSTANT, .value = fixed_value(planner, operand) & low_mask(bits)};
    return fixed_place(planner, constant, bits, is_in_callee_frame(planner, operand));
}

static unsigned source_bits(const Instruction *instruction, unsigned index)
{
    Operation operation = instruction->operation;
    if (OP_FACTS[operation.op].role == ROLE_PURE) return type_bits(operation_source_type(operation, index));
    if (operation.op == OP_VOTE && index == 0) return 1;
    if (operation.op == OP_MATCH && index == 0) return type_bits(operation.from);
    if (OP_FACTS[operation.op].role == ROLE_COLLECTIVE) return 32;
    if (operation.op != OP_LOAD && operation.op != OP_STORE && operation.op != OP_ATOMIC) return 64;
    return index                                                               ? type_bits(operation.type)
           : operation.space == SPACE_SHARED || operation.space == SPACE_LOCAL ? 32
                                                                               : 64;
}

// A call's variables are found in local memory, and need no place.
static Place *passed_places(Planner *planner, const Operand *operands, uint32_t count)
{
    Place *places = ARENA_NEW(planner->arena, Place, count);
    for (uint32_t i = 0; i < count; i++)
        if (operands[i].kind != OPERAND_VARIABLE) places[i] = operand_place(planner, &operands[i], 64);
    return places;
}

static Place *source_places(Planner *planner, Step *step)
{
    const Instruction *instruction = step->instruction;
    Op op = instruction->operation.op;
    if (op == OP_CALL) return passed_places(planner, instruction->sources, instruction->source_count);
    Place *places = ARENA_NEW(planner->arena, Place, instruction->source_count);
    for (unsigned i = 0; i < (op == OP_BRANCH_TABLE ? 1U : instruction->source_count); i++) {
        const Operand *source = &instruction->sources[i];
        bool is_address = i == 0 && (op == OP_LOAD || op == OP_STORE);
        if (is_address && is_in_callee_frame(planner, source)) {
            // All of a frame's variables share one base, since each base is filled in at each call.
            step->offset += (int64_t)fixed_value(planner, source);
            places[i] = fixed_place(planner, (Operand){.kind = OPERAND_CONSTANT}, 32, true);
        } else {
            places[i] = operand_place(planner, source, source_bits(instruction, i));
        }
    }
    return places;
}

static bool synchronises(const Instruction *instruction)
{
    Op op = instruction->operation.op;
    if (op == OP_ATOMIC || op == OP_MEMORY_BARRIER) return true;
    return OP_FACTS[op].role == ROLE_MEMORY && instruction->traits & TRAIT_COHERENT;
}

static Step make_step(Planner *planner, uint32_t index)
{
    const Instruction *instruction = &planner->function->instructions[index];
    Step step = {.offset = instruction->offset,
                 .flip = instruction->guard_negated ? UINT32_MAX : 0,
                 .space = instruction->operation.space,
                 .synchronises = synchronises(instruction),
                 .instruction = instruction,
                 .origin = planner->prepared->origins[planner->index][index]};
    Role role = OP_FACTS[instruction->operation.op].role;
    if (role == ROLE_MEMORY || role == ROLE_UNMODELLED) step.hint = (uint8_t)(planner->accesses++ % HINTS);
    step.sources = source_places(planner, &step);
    step.results = passed_places(planner, instruction->results, instruction->result_count);
    for (unsigned i = 0; i < instruction->source_count && i < INLINE_SOURCES; i++) step.source[i] = step.sources[i];
    if (instruction->result_count) step.result = step.results[0];
    if (instruction->guard != NO_INDEX) step.guard = register_place(planner, instruction->guard);
    if (instruction->operation.op == OP_BRANCH) step.source[0] = step.guard;
    choose_functions(&step, planner->kind);
    planner->plan->may_wait |= step.synchronises && instruction->result_count;
    return step;
}

// Returns true if the instruction needs no step in the routine: it has gone to a prologue, or nothing reads it.
static bool set_aside(Planner *planner, uint32_t index)
{
    const Instruction *instruction = &planner->function->instructions[index];
    if (!instruction->result_count || instruction->results->kind != OPERAND_REGISTER) return false;
    uint32_t result = instruction->results->index;
    if (OP_FACTS[instruction->operation.op].role == ROLE_PURE && !planner->layout->is_read[result]) return true;
    Variance variance = register_variance(planner, result);
    if (variance == VARIES_FREELY) return false;
    Step step = make_step(planner, index);
    LIST_PUSH(planner->arena, planner->plan->prologues[variance].steps, step);
    return true;
}

static void link_steps(Planner *planner, PlannedFunction *routine, const uint32_t *step_indices)
{
    for (Step *step = routine->steps; step < routine->end; step++) {
        const Instruction *instruction = step->instruction;
        if (instruction->operation.op == OP_BRANCH) {
            step->target = &routine->steps[step_indices[instruction->target]];
            step->run = choose_branch(step);
        } else if (instruction->operation.op == OP_BRANCH_TABLE) {
            // The offset of each target's place is the index of its step.
            Place *places = arena_copy(planner->arena, step->sources, instruction->source_count, sizeof *places);
            for (unsigned i = 1; i < instruction->source_count; i++)
                places[i].offset = step_indices[instruction->sources[i].value];
            step->sources = places;
        }
    }
}

static void make_steps(Planner *planner, PlannedFunction *routine)
{
    const Function *function = planner->function;
    uint32_t *step_indices = ARENA_NEW(planner->arena, uint32_t, function->instruction_count);
    bool *is_target = ARENA_NEW(planner->arena, bool, function->instruction_count);
    for (uint32_t i = 0; i < function->instruction_count; i++)
        if (function->instructions[i].operation.op == OP_BRANCH) is_target[function->instructions[i].target] = true;
    routine->steps = routine->end = allocate_bank(planner->arena, function->instruction_count * sizeof(Step));
    for (uint32_t i = 0, weight = 0; i < function->instruction_count; i++) {
        if (is_target[i]) weight = 0;
        weight += !i || function->instructions[i].statement != function->instructions[i - 1].statement;
        step_indices[i] = (uint32_t)(routine->end - routine->steps);
        if (set_aside(planner, i)) continue;
        *routine->end = make_step(planner, i);
        routine->end++->weight = (uint8_t)(weight < UINT8_MAX ? weight : UINT8_MAX);
        weight = 0;
    }
    link_steps(planner, routine, step_indices);
}

static void plan_function(Planner *planner, uint32_t index, const Layout *layout)
{
    const Program *program = &planner->prepared->program;
    const Function *function = &program->functions[index];
    PlannedFunction *routine = &planner->plan->routines[index];
    planner->index = index;
    planner->function = function;
    planner->layout = layout;
    planner->variances =
        !index && planner->kind != PLAN_SHADOWED ? find_variances(planner->arena, program, layout) : NULL;
    planner->registers = ARENA_NEW(planner->arena, Place, function->register_count);
    planner->slot_offsets = ARENA_NEW(planner->arena, uint32_t, (size_t)layout->slot_count * WIDTHS);
    routine->parameters = passed_places(planner, function->parameters, function->parameter_count);
    routine->results = passed_places(planner, function->results, function->result_count);
    make_steps(planner, routine);
}

const Plan *plan_program(Arena *arena, const Program *decoded, const Prepared *prepared, PlanKind kind)
{
    Plan *plan = ARENA_NEW(arena, Plan, 1);
    Planner planner = {.arena = arena, .prepared = prepared, .kind = kind, .plan = plan};
    plan->program = decoded;
    plan->routines = ARENA_NEW(arena, PlannedFunction, decoded->function_count);
    for (uint32_t i = 0; i < decoded->function_count; i++) {
        const Function *function = plan->routines[i].function = &decoded->functions[i];
        // A callee's frame is never empty, so the stack's size bounds the depth of calls too.
        uint64_t bytes = function->frame_bytes + (i && !function->frame_bytes);
        plan->routines[i].local_bytes = (bytes + FRAME_ALIGNMENT - 1) / FRAME_ALIGNMENT * FRAME_ALIGNMENT;
        if (!function->is_defined) plan->routines[i].builtin = find_builtin(function->name, &plan->uses_heap);
    }
    const Layout *layouts = layout_program(arena, &prepared->program);
    for (uint32_t i = 0; i < decoded->function_count; i++)
        if (decoded->functions[i].is_defined) plan_function(&planner, i, &layouts[i]);
    measure_stack(arena, plan);
    plan->constants = allocate_bank(arena, plan->bank_bytes[BANK_CONSTANT]);
    for (uint32_t i = 0; i < planner.constants.count; i++) {
        Preset constant = planner.constants.items[i];
        fill_lanes(plan->constants + constant.place.offset, constant.place.bits, constant.operand.value);
    }
    return plan;
}
