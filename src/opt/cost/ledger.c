#include "opt/cost/ledger.h"

#include <math.h>

#include "opt/integer.h"
#include "opt/purposes.h"

// Trip counts are not known, so each loop is taken to run this often.
enum { LOOP_WEIGHT = 8, DEEPEST_WEIGHED_LOOP = 3 };

static Spending spending_of(const PtxInstruction *instruction, const Registers *registers, const Purpose *purposes)
{
    static const char *const MOVES[] = {"ld", "st", "mov", "selp", NULL};
    const char *mnemonic = instruction->mnemonic;
    if (strstr(mnemonic, ".f64")) {
        for (const char *const *move = MOVES; *move; move++)
            if (string_after(mnemonic, *move) == strchr(mnemonic, '.')) return SPENT_ELSEWHERE;
        return SPENT_ON_FP64;
    }
    IntegerStatement statement = integer_statement(instruction);
    if (statement.bits < 64 || statement.op == OP_CONVERT || statement.op == OP_MOV) return SPENT_ELSEWHERE;
    uint32_t result = register_number(registers, &instruction->operands[0]);
    bool forms_address =
        result != NO_INDEX && (purposes[result] == PURPOSE_POINTER || purposes[result] == PURPOSE_OFFSET);
    return forms_address ? SPENT_ELSEWHERE : SPENT_ON_INT64;
}

static void book_body(Arena *arena, Ledger *ledger, PtxBody body, uint32_t first_line)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    Registers registers = registers_of(&scratch, body);
    const Purpose *purposes = purposes_find(&scratch, body, &registers);
    while (ledger->bookings.count < first_line + body.count) LIST_PUSH(arena, ledger->bookings, (Booking){0});
    for (uint32_t i = 0; i < body.count; i++)
        if (body.items[i].kind == PTX_INSTRUCTION)
            ledger->bookings.items[first_line + i] =
                (Booking){body.items[i].line, spending_of(&body.items[i].instruction, &registers, purposes)};
    arena_release(&scratch);
}

Ledger ledger_open(Arena *arena, const Variant *built, const PtxLine *lines)
{
    Ledger ledger = {.variant = built, .lines = lines};
    for (uint32_t i = 0; i < built->module->functions.count; i++) {
        if (!built->bodies[i]) continue;
        uint32_t printed = ptx_find_function(&built->printed, built->module->functions.items[i].name);
        book_body(arena, &ledger, *built->bodies[i], built->printed.functions.items[printed].body.line);
    }
    return ledger;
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
        figures->weights[booking.spending] += pow(LOOP_WEIGHT, fmin(line->loop_depth, DEEPEST_WEIGHED_LOOP));
        if (booking.origin)
            line_cost(arena, index, cost, line, booking.origin)->tallies[version].on[booking.spending]++;
    }
}
