// Reports what the witness's thread does at the predicted instruction.
#include "base/strings.h"
#include "confirm/instrumenter.h"

enum { TRIPS_BETWEEN_REPORTS = 1 << 10 };

typedef struct {
    const PtxOperand *items[MOST_SEEN_VALUES];
    uint32_t count;
} Values;

bool is_probed(const Instrumenter *it, const Instruction *instruction)
{
    // A skipped access and an endless loop are known only by their line, so each statement there that fits is probed.
    bool is_by_line = it->effect->kind == EFFECT_SKIPPED_ACCESS || it->effect->kind == EFFECT_ENDLESS_LOOP;
    return is_by_line ? instruction_fits_effect(it->buffers->program, instruction, it->effect)
                      : instruction == it->playback->instruction;
}

static const PtxInstruction *statement_at(const Instrumenter *it, uint32_t position)
{
    const PtxStatement *statement = &it->editor.source.items[position];
    return statement->kind == PTX_INSTRUCTION ? &statement->instruction : NULL;
}

// Nothing may come between a call and the `st.param` of its argument (PTX ISA, "Device Function Parameters").
uint32_t probe_position(const Instrumenter *it, const Instruction *instruction)
{
    uint32_t position = instruction->statement;
    if (it->effect->kind != EFFECT_WRONG_VALUE || instruction->operation.op != OP_CALL) return position;
    const Instruction *before = instruction, *first = it->function->instructions;
    while (before > first && before->statement == position) before--;
    bool passes_argument = before->operation.op == OP_STORE && before->traits & TRAIT_PARAMETER;
    return passes_argument ? before->statement : position;
}

// Only the first observation counts, so it makes #arrivals so negative that the probe is never due again.
static void report_once(Instrumenter *it, size_t field)
{
    emit_report(it, "#test", field);
    emit_ptx(it, "@#test mov.u64 #arrivals, %" PRId64 ";", INT64_MIN / 2);
}

static void look_for(Instrumenter *it, const char *value, Wide offset, Space space, size_t field)
{
    emit_place(it, it->effect->buffer, offset, space);
    emit_ptx(it, "setp.eq.and.u64 #test, %s, #a, #due;", value);
    report_once(it, field);
}

static void compare_with_predictions(Instrumenter *it, const char *value, Space space)
{
    const Effect *effect = it->effect;
    if (effect->kind != EFFECT_SKIPPED_ACCESS)
        look_for(it, value, effect->actual_offset, space, offsetof(Observations, did_actual));
    if (effect->kind == EFFECT_SKIPPED_ACCESS || effect->exact_offset != effect->actual_offset)
        look_for(it, value, effect->exact_offset, space, offsetof(Observations, did_exact));
}

static void add_values(Values *values, const PtxOperand *operand)
{
    for (uint32_t i = 0; i < operand_part_count(operand) && values->count < MOST_SEEN_VALUES; i++)
        values->items[values->count++] = operand_part(operand, i);
}

// The registers among a statement's coordinates, or else among the scalars that follow its first address.
static Values numbers_of(const PtxInstruction *statement, const Instruction *instruction)
{
    Values all = {0}, registers = {0};
    for (uint32_t i = first_address(statement); i < statement->operand_count; i++) {
        const PtxOperand *operand = &statement->operands[i];
        if (operand->kind == PTX_NAME) add_values(&all, operand);
        if (operand->kind == PTX_ADDRESS && operand->part_count > 1)
            add_values(&all, &operand->parts[operand->part_count - 1]);
    }
    for (uint32_t i = 0; i < all.count && instruction->number_sources >> registers.count; i++)
        if (all.items[i]->name) add_values(&registers, all.items[i]);
    return registers;
}

// What the instruction stores or hands on, in the order of its sources.
static Values values_of(const Instrumenter *it, const Instruction *instruction)
{
    const PtxInstruction *statement = statement_at(it, probe_position(it, instruction));
    Values values = {0};
    uint32_t first = first_address(statement) + 1;
    switch (instruction->operation.op) {
    case OP_UNKNOWN: return numbers_of(statement, instruction);
    case OP_CONVERT:
    case OP_MATCH:
    case OP_REDUCE: add_values(&values, &statement->operands[1]); break;
    case OP_CALL: // its argument is in the `st.param`, or else is the last operand's only register
        add_values(&values, &statement->operands[statement->operand_count - 1]);
        break;
    default:
        for (uint32_t i = first; i < statement->operand_count && values.count + 1 < instruction->source_count; i++)
            add_values(&values, &statement->operands[i]);
    }
    return values;
}

static void report_value(Instrumenter *it, const PtxOperand *value, uint32_t position)
{
    if (is_sink(value)) return;
    emit_ptx(it, "@#test st.volatile.global.b%u [#seen+%zu], %s;", type_bits(it->effect->kept_type),
             offsetof(Observations, values) + position * sizeof(uint64_t), operand_text(it, value));
}

static void finish_values(Instrumenter *it)
{
    emit_ptx(it, "@#test membar.sys;");
    report_once(it, offsetof(Observations, has_values));
}

static void look_at_handed_values(Instrumenter *it, Values values)
{
    emit_ptx(it, "mov.pred #test, #due;");
    for (uint32_t i = 0; i < values.count; i++) report_value(it, values.items[i], i);
    finish_values(it);
}

// Only the element that goes to the predicted place counts.
static void look_at_stored_values(Instrumenter *it, Values values, Space space)
{
    for (uint32_t i = 0; i < values.count; i++) {
        if (it->playback->has_value && !(it->playback->value_positions >> i & 1)) continue;
        emit_place(it, it->effect->buffer, playback_access_start(it->effect, i), space);
        emit_ptx(it, "setp.eq.and.u64 #test, #address, #a, #due;");
        report_value(it, values.items[i], 0);
        finish_values(it);
    }
}

static void look_at_access(Instrumenter *it, const PtxInstruction *statement, const Instruction *access)
{
    AddressOperand address = address_operand(it, statement, access, it->effect->writes);
    if (!address.base) return;
    emit_reads(it, statement, access);
    if (!it->effect->writes) emit_ptx(it, "and.pred #due, #due, #test;");
    emit_address(it, address);
    if (it->effect->kind == EFFECT_WRONG_VALUE)
        look_at_stored_values(it, values_of(it, access), address.space);
    else
        compare_with_predictions(it, "#address", address.space);
}

// Earlier arrivals are ignored: trip 0 of a loop rightly writes x[0], where a later trip does so by wrapping.
void add_probe(Instrumenter *it, const Instruction *instruction)
{
    const PtxInstruction *statement = statement_at(it, instruction->statement);
    const Effect *effect = it->effect;
    uint64_t earlier = effect->earlier_arrivals;
    if (effect->kind == EFFECT_ENDLESS_LOOP) earlier = endless_trips(earlier);
    emit_ptx(it, "setp.ge.and.s64 #due, #arrivals, %" PRIu64 ", #own; add.s64 #arrivals, #arrivals, 1;", earlier);
    if (effect->kind == EFFECT_ENDLESS_LOOP) {
        emit_ptx(it, "mov.pred #test, #due;");
        report_once(it, offsetof(Observations, did_actual));
        return;
    }
    emit_runs(it, statement);
    emit_ptx(it, "and.pred #due, #due, #runs; mov.pred #awaited, #due;");
    if (effect->kind == EFFECT_WRONG_POINTER) {
        Values values = values_of(it, instruction);
        for (uint32_t i = 0; i < values.count; i++)
            if (values.items[i]->name && !is_sink(values.items[i]))
                compare_with_predictions(it, values.items[i]->name, SPACE_GENERIC);
    } else if (effect->kind == EFFECT_WRONG_VALUE && !effect->access_bytes) {
        look_at_handed_values(it, values_of(it, instruction));
    } else {
        look_at_access(it, statement, instruction);
    }
}

void add_trip_count(Instrumenter *it)
{
    emit_ptx(it, "add.s64 #trips, #trips, 1; and.b64 #a, #trips, %d; setp.eq.and.u64 #test, #a, 0, #own;",
             TRIPS_BETWEEN_REPORTS - 1);
    emit_ptx(it, "@#test st.volatile.global.u64 [#seen+%zu], #trips;", offsetof(Observations, trips));
}
