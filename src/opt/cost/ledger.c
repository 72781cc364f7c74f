#include "opt/cost/ledger.h"

#include "ir/idioms/pointers.h"

static Spending spending_of(Operation operation)
{
    static const bool ONLY_MOVES[OP_COUNT] = {
        [OP_MOV] = true,    [OP_LOAD] = true,       [OP_STORE] = true,       [OP_NARROW] = true,
        [OP_UNPACK] = true, [OP_TO_GENERIC] = true, [OP_FROM_GENERIC] = true};
    if (ONLY_MOVES[operation.op]) return SPENT_ELSEWHERE;
    if (operation.type == TYPE_F64 || operation.from == TYPE_F64)
        return operation.op == OP_SELECT ? SPENT_ELSEWHERE : SPENT_ON_FP64;
    bool is_arithmetic = OP_FACTS[operation.op].role == ROLE_PURE && operation.op != OP_CONVERT;
    return is_arithmetic && type_bits(operation.from) == 64 ? SPENT_ON_INT64 : SPENT_ELSEWHERE;
}

static void excuse(Ledger *ledger, const Value *value)
{
    Booking *booking = value->instruction ? &ledger->bookings.items[value->instruction->ptx_line] : NULL;
    if (booking && booking->spending == SPENT_ON_INT64) booking->spending = SPENT_ELSEWHERE;
}

// Scaling an index by a constant and adding it to a pointer takes 64 bits whatever the index's type.
static void excuse_addresses(Ledger *ledger, const Ssa *ssa)
{
    Pointers pointers = pointers_estimate(ssa->arena, ssa, NULL, NULL);
    pointers_mark_addresses(&pointers);
    while (pointers_next_source(&pointers)) continue;
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (!pointers.is_pointer[v] && pointers.likelihood[v] != SURE_POINTER) continue;
        excuse(ledger, value);
        for (uint32_t i = 0; (value_is(value, OP_ADD) || value_is(value, OP_SUB)) && i < 2; i++) {
            const Value *offset = ssa_argument(ssa, value, i);
            uint64_t scale;
            if (value_is_with_constant(ssa, offset, OP_SHL, &scale) ||
                value_is_with_constant(ssa, offset, OP_MUL, &scale))
                excuse(ledger, offset);
        }
    }
}

static bool book_kernel(Arena *arena, Ledger *ledger, uint32_t kernel, Error *error)
{
    Arena own = {.out_of_memory = arena->out_of_memory}, scratch = own;
    Program program = {0};
    Ssa ssa = {.arena = &own, .scratch = &scratch, .program = &program};
    bool is_decoded = code_decode(&own, &ledger->variant->printed, kernel, &program, error);
    for (const Function *function = program.functions;
         is_decoded && function < program.functions + program.function_count; function++)
        for (const Instruction *at = function->instructions; at < function->instructions + function->instruction_count;
             at++)
            if (spending_of(at->operation) != SPENT_ELSEWHERE)
                ledger->bookings.items[at->ptx_line].spending = spending_of(at->operation);
    if (is_decoded && ssa_build(&ssa, SSA_MAX_VALUES)) {
        ssa_promote_variables(&ssa);
        excuse_addresses(ledger, &ssa);
    }
    arena_release(&own);
    arena_release(&scratch);
    return is_decoded;
}

bool ledger_open(Arena *arena, const Variant *built, const PtxLine *lines, Ledger *ledger, Error *error)
{
    *ledger = (Ledger){.variant = built, .lines = lines};
    IndexList kernels = {0};
    for (uint32_t i = 0; i < built->module->functions.count; i++) {
        const PtxBody *body = built->bodies[i];
        if (!body) continue;
        uint32_t printed = ptx_find_function(&built->printed, built->module->functions.items[i].name);
        uint32_t first_line = built->printed.functions.items[printed].body.line;
        while (ledger->bookings.count < first_line + body->count) LIST_PUSH(arena, ledger->bookings, (Booking){0});
        for (uint32_t k = 0; k < body->count; k++)
            if (body->items[k].kind == PTX_INSTRUCTION)
                ledger->bookings.items[first_line + k].origin = body->items[k].line;
        if (built->module->functions.items[i].is_kernel) LIST_PUSH(arena, kernels, printed);
    }
    for (uint32_t i = 0; i < kernels.count; i++)
        if (!book_kernel(arena, ledger, kernels.items[i], error)) return false;
    return true;
}

static bool moves_data(const MachineInstruction *instruction)
{
    return machine_is(instruction, "LDG") || machine_is(instruction, "STG") || machine_is(instruction, "LD") ||
           machine_is(instruction, "ST");
}

static Booking booking_of(const Ledger *ledger, const MachineInstruction *instruction)
{
    if (instruction->ptx_line >= ledger->bookings.count) return (Booking){0};
    Booking booking = ledger->bookings.items[instruction->ptx_line];
    if (ledger->lines[booking.origin].could_merge && moves_data(instruction)) booking.spending = SPENT_ON_NARROW_ACCESS;
    return booking;
}

static LineCost *line_cost(Arena *arena, LineIndex *index, KernelCost *cost, const PtxLine *line, uint32_t origin)
{
    SourcePlace place = line->place;
    uint64_t key[] = {place.line ? (uintptr_t)place.file : place.file != NULL, place.file ? place.line : origin};
    uint32_t *slot = names_slot(arena, &index->places, key, sizeof key);
    if (*slot == NO_INDEX) {
        *slot = cost->lines.count;
        LIST_PUSH(arena, cost->lines, (LineCost){.place = place, .ptx_line = origin});
    }
    LineCost *found = &cost->lines.items[*slot];
    if (line->loop_depth > found->loop_depth) found->loop_depth = line->loop_depth;
    if (origin < found->ptx_line) found->ptx_line = origin;
    return found;
}

void ledger_count(Arena *arena, const Ledger *ledger, const MachineFunction *function, Version version,
                  LineIndex *index, KernelCost *cost)
{
    Figures *figures = &cost->figures[version];
    // The assembler's own routines have no line. Each is spent on whatever calls it.
    Spending *inherited = ARENA_NEW(arena, Spending, function->instructions.count);
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        const MachineInstruction *instruction = &function->instructions.items[i];
        Booking booking = booking_of(ledger, instruction);
        const PtxLine *line = &ledger->lines[booking.origin];
        if (!booking.origin) booking.spending = inherited[i];
        for (uint32_t k = machine_callee_length(function, instruction); k-- > 0;)
            inherited[instruction->target + k] = booking.spending;
        figures->tally.on[booking.spending]++;
        if (booking.origin)
            line_cost(arena, index, cost, line, booking.origin)->tallies[version].on[booking.spending]++;
    }
}
