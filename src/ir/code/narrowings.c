#include "ir/code/narrowings.h"

#include "base/strings.h"
#include "ir/code/exact.h"
#include "ir/code/unread_bits.h"

// How many instructions back from a shift down the one that raised its operand is looked for.
enum { MAX_VISITS = 8 };
// A mask of fewer ones is no cast, unless a shift before it makes up the rest of a byte or a short.
enum { NARROWEST_CAST = 8 };
// How far to either side of an instruction the rest of its statement is looked for.
enum { LONGEST_STATEMENT = 256 };

typedef struct {
    Arena *arena;
    Function *function;
    uint32_t *last_writer; // for each register, counted from 1
    bool is_optimised;
    MaskReader source;
    bool multiplies_24_bits;
} Marker;

static Instruction *writer_of(const Marker *marker, Operand operand)
{
    uint32_t writer = operand.kind == OPERAND_REGISTER ? marker->last_writer[operand.index] : 0;
    return writer ? &marker->function->instructions[writer - 1] : NULL;
}

static bool is_wide(const Instruction *instruction, Op op)
{
    return instruction && instruction->operation.op == op && type_bits(instruction->operation.type) == 64 &&
           type_is_integer(instruction->operation.type);
}

static bool is_wide_with_constant(const Instruction *instruction, Op op)
{
    return is_wide(instruction, op) && instruction->sources[1].kind == OPERAND_CONSTANT;
}

static bool shifts_far_up(const Instruction *instruction)
{
    if (is_wide_with_constant(instruction, OP_SHL)) return instruction->sources[1].value >= 32 - LONGEST_CUT_SHIFT;
    return (is_wide_with_constant(instruction, OP_MUL) || is_wide_with_constant(instruction, OP_MAD)) &&
           !(instruction->sources[1].value & low_mask(32 - LONGEST_CUT_SHIFT));
}

// Further arithmetic is done up there too: `(int)((n + 3) / 4)` adds 3 << 30.
static bool keeps_raised(const Instruction *instruction)
{
    static const Op OPS_ON_RAISED[] = {OP_ADD, OP_SUB, OP_MUL, OP_MAD, OP_AND, OP_OR, OP_XOR};
    for (size_t i = 0; i < COUNT_OF(OPS_ON_RAISED); i++)
        if (is_wide(instruction, OPS_ON_RAISED[i])) return true;
    return false;
}

static void mark_raisers(const Marker *marker, const Instruction *down)
{
    // Two casts that differ in their scale become one shift, by a count that is chosen.
    const Instruction *mask = writer_of(marker, down->sources[0]);
    bool clears_low_half = is_wide_with_constant(mask, OP_AND) && !(uint32_t)mask->sources[1].value;
    uint64_t places = down->sources[1].kind == OPERAND_CONSTANT ? down->sources[1].value : clears_low_half ? 32 : 0;
    if (!type_is_signed(down->operation.type) || places < 32 - LONGEST_CUT_SHIFT || places >= 64 - WIDEST_FIELD) return;
    Operand pending[MAX_VISITS + MAX_PURE_SOURCES] = {down->sources[0]};
    for (unsigned next = 0, count = 1; next < count; next++) {
        Instruction *writer = writer_of(marker, pending[next]);
        if (shifts_far_up(writer)) {
            writer->operation.mark = CUT_NARROWS;
        } else if (count < MAX_VISITS && keeps_raised(writer)) {
            for (unsigned i = 0; i < writer->source_count; i++) pending[count++] = writer->sources[i];
        }
    }
}

static bool has_constant(const Instruction *instruction, Op op)
{
    return instruction && instruction->operation.op == op && type_is_integer(instruction->operation.type) &&
           instruction->sources[1].kind == OPERAND_CONSTANT;
}

// On a 64-bit value, as in `i & ~1023u`, such a mask narrows.
static bool is_complement_of_word(uint64_t mask)
{
    return mask >> 16 == UINT16_MAX && !(mask & 1);
}

// Few write a mask that keeps the rest of 32 bits after a shift, or all 32, or one that rounds as `~1023u` does.
static bool is_surely_a_cast(const Instruction *before, uint64_t mask, uint64_t top_before_shift)
{
    bool is_scaled = has_constant(before, OP_SHL) || has_constant(before, OP_MUL);
    return exact_mask_width(mask) == 32 || (top_before_shift == 32 && !is_scaled);
}

// The mask of a cast to a byte or a short, which may have moved past a shift, or lost low bits to what follows it.
static bool may_be_short_cast(const Instruction *before, uint64_t mask)
{
    bool is_scaled = has_constant(before, OP_SHL) && before->sources[1].value < 64;
    for (unsigned moved = 0; moved <= is_scaled; moved++) {
        uint64_t unscaled = moved ? mask >> before->sources[1].value : mask, filled = unscaled | (unscaled - 1);
        if (unscaled & (unscaled - 1) && (filled == UINT8_MAX || filled == UINT16_MAX)) return true;
    }
    return false;
}

static Mark cut_by_optimised_mask(const Marker *marker, const Instruction *instruction, uint64_t mask)
{
    const Instruction *before = writer_of(marker, instruction->sources[0]);
    unsigned bits = type_bits(instruction->operation.type), width = exact_mask_width(mask), top = wide_bit_length(mask);
    uint64_t top_before_shift = top + (has_constant(before, OP_SHR) ? before->sources[1].value : 0);
    // `x >> 32 << 2` becomes a shift by 30 and a mask that drops none of the upper bits.
    bool keeps_top = top_before_shift >= bits && top_before_shift > top && !type_is_signed(before->operation.type);
    if (keeps_top && width) return CUT_WRITTEN;
    if (top < bits && may_be_short_cast(before, mask)) return CUT_MAY_NARROW;
    // Bits that are known to be zero leave gaps anywhere in a cast's mask.
    if (!width && bits == 64 && top >= 32 && top <= 32 + LARGEST_CUT_SCALE) return CUT_MAY_NARROW;
    if (width < 2 || width > 32 || top == bits) return NO_MARK;
    if (bits == 64 && width > WIDEST_PLAIN_MASK && (exact_narrowing_mask(mask) || top_before_shift == 32)) {
        StatementMasks source = mask_reader_read(marker->source, instruction);
        bool is_complement =
            is_complement_of_word(mask) && !has_constant(before, OP_SHL) && !has_constant(before, OP_MUL);
        bool is_cast = !statement_may_mask(source) || is_complement ||
                       (!source.count && is_surely_a_cast(before, mask, top_before_shift));
        return is_cast ? CUT_NARROWS : CUT_MAY_NARROW;
    }
    bool is_solid = __builtin_popcountll(mask) == (int)width;
    bool is_rest_of_short = top_before_shift != top && (top_before_shift == 8 || top_before_shift == 16);
    return is_rest_of_short || width > WIDEST_PLAIN_MASK || (is_solid && width >= NARROWEST_CAST) ? CUT_MAY_NARROW
                                                                                                  : NO_MARK;
}

// The `and` instructions that one statement compiled to.
typedef struct {
    uint32_t with_255, with_other;
    uint32_t extending; // with 255, of a byte that was held in 16 bits
} CompiledMasks;

static bool is_placed_alike(const Instruction *a, const Instruction *b)
{
    return a->place.line == b->place.line && a->place.column == b->place.column && a->place.file == b->place.file;
}

// Unoptimised code has an instruction's operand just before it.
static bool extends_byte(const Marker *marker, const Instruction *mask)
{
    const Instruction *before = mask - (mask > marker->function->instructions);
    return before->operation.op == OP_WIDEN && type_bits(before->operation.from) == 16 &&
           mask->sources[0].kind == OPERAND_REGISTER && before->results[0].index == mask->sources[0].index;
}

static CompiledMasks masks_of_statement(const Marker *marker, const Instruction *member)
{
    const Function *function = marker->function;
    ptrdiff_t own = member - function->instructions;
    CompiledMasks found = {0};
    for (ptrdiff_t at = (ptrdiff_t)wide_max(own - LONGEST_STATEMENT, 0);
         at < wide_min(own + LONGEST_STATEMENT, function->instruction_count); at++) {
        const Instruction *other = &function->instructions[at];
        if (other->operation.op != OP_AND || !type_is_integer(other->operation.type) || !is_placed_alike(other, member))
            continue;
        bool is_constant = has_constant(other, OP_AND);
        if (is_constant && other->sources[1].value == UINT8_MAX)
            ++*(extends_byte(marker, other) ? &found.extending : &found.with_255);
        else if (!is_constant || other->sources[1].value != ~low_mask(32)) // see ir/idioms/bypass.h
            found.with_other++;
    }
    return found;
}

// Each `&` of the source is one instruction, so any beyond those are casts.
static Mark cut_by_byte_mask(const Marker *marker, const Instruction *instruction)
{
    StatementMasks source = mask_reader_read(marker->source, instruction);
    if (!source.is_known) return CUT_MAY_NARROW;
    if (!source.with_255 && !source.with_any) return CUT_SHORT;
    CompiledMasks compiled = masks_of_statement(marker, instruction);
    // An `&` of two constants compiles to nothing, so beside a cast each needs an instruction of its own.
    if (source.casts_to_byte && !source.with_255 && !compiled.with_other &&
        compiled.with_255 + compiled.extending <= source.count)
        return CUT_MAY_NARROW;
    uint32_t written = source.count - (uint32_t)wide_min(compiled.with_other, source.count - source.with_255);
    if (extends_byte(marker, instruction))
        return written <= compiled.with_255                        ? CUT_SHORT
               : written >= compiled.with_255 + compiled.extending ? CUT_WRITTEN
                                                                   : CUT_MAY_NARROW;
    return !written ? CUT_SHORT : written >= compiled.with_255 ? CUT_WRITTEN : CUT_MAY_NARROW;
}

static Mark cut_by_unoptimised_mask(const Marker *marker, const Instruction *instruction, uint64_t mask)
{
    if (is_complement_of_word(mask)) return NO_MARK;
    // The toolkit's casts to bytes take fields.
    if (mask != UINT8_MAX || !instruction->place.file || instruction->place.in_toolkit) return CUT_WRITTEN;
    return cut_by_byte_mask(marker, instruction);
}

static Instruction *writer_past_moves(const Marker *marker, Operand operand)
{
    Instruction *writer = writer_of(marker, operand);
    for (int i = 0; i < MAX_VISITS && writer && writer->operation.op == OP_MOV; i++)
        writer = writer_of(marker, writer->sources[0]);
    return writer;
}

// `(int64_t)high << 32 | low`, with an int `low`.
static void mark_low_half(const Marker *marker, const Instruction *join)
{
    for (unsigned i = 0; i < 2; i++) {
        const Instruction *high = writer_past_moves(marker, join->sources[i]);
        Instruction *low = writer_past_moves(marker, join->sources[!i]);
        if (is_wide_with_constant(high, OP_SHL) && high->sources[1].value == 32 && is_wide(low, OP_WIDEN) &&
            low->operation.from == TYPE_S32 && !low->operation.mark)
            low->operation.mark = WIDEN_LOW_HALF;
    }
}

// Without the optimiser, __mul24 is a function that cuts each factor with two shifts.
static void spell_out_24_bits(const Marker *marker, Instruction *down)
{
    const Instruction *up = has_constant(down, OP_SHR) ? writer_of(marker, down->sources[0]) : NULL;
    if (!has_constant(up, OP_SHL)) return;
    Operand sources[] = {up->sources[0], {.kind = OPERAND_CONSTANT}, {.kind = OPERAND_CONSTANT, .value = 24}};
    down->sources = arena_copy(marker->arena, sources, COUNT_OF(sources), sizeof *sources);
    down->source_count = COUNT_OF(sources);
    down->operation.op = OP_EXTRACT_BITS;
    down->operation.mark = CUT_SHORT;
}

static void mark(const Marker *marker, Instruction *instruction)
{
    Operation *operation = &instruction->operation;
    if (marker->is_optimised && is_wide(instruction, OP_SHR)) mark_raisers(marker, instruction);
    if (is_wide(instruction, OP_OR) || is_wide(instruction, OP_ADD)) mark_low_half(marker, instruction);
    if (operation->op == OP_EXTRACT_BITS && instruction->traits & TRAIT_24_BITS) operation->mark = CUT_SHORT;
    if (marker->multiplies_24_bits) spell_out_24_bits(marker, instruction);
    // The complement of a cast sets the upper bits that the cast had cleared.
    uint64_t unset =
        has_constant(instruction, OP_OR) ? ~instruction->sources[1].value & low_mask(type_bits(operation->type)) : 0;
    if (marker->is_optimised && (unset == UINT8_MAX || unset == UINT16_MAX || unset == UINT32_MAX) &&
        instruction->sources[1].value)
        operation->mark = CUT_MAY_NARROW;
    if (operation->op != OP_AND || !type_is_integer(operation->type)) return;
    // The newer optimiser may first move a mask into a register, and narrow it there.
    Operand operand = instruction->sources[1];
    const Instruction *writer = writer_of(marker, operand);
    if (writer && writer->operation.op == OP_NARROW) writer = writer_of(marker, writer->sources[0]);
    if (writer && writer->operation.op == OP_MOV) operand = writer->sources[0];
    if (operand.kind != OPERAND_CONSTANT) return;
    uint64_t mask = operand.value & low_mask(type_bits(operation->type));
    // The analysis restores a constant's unread bits only where the instruction itself holds it.
    if (!writer) mask = code_meant_constant(instruction, mask);
    operation->mark =
        (uint8_t)(marker->is_optimised ? cut_by_optimised_mask : cut_by_unoptimised_mask)(marker, instruction, mask);
}

void code_mark_narrowings(Arena *arena, Arena *scratch, Program *program, bool is_optimised, MaskReader source)
{
    for (Function *function = program->functions; function < program->functions + program->function_count; function++) {
        Marker marker = {arena,
                         function,
                         ARENA_NEW(scratch, uint32_t, function->register_count),
                         is_optimised,
                         source,
                         string_equals(function->name, "__mul24") || string_equals(function->name, "__umul24")};
        for (uint32_t at = 0; at < function->instruction_count; at++) {
            Instruction *instruction = &function->instructions[at];
            mark(&marker, instruction);
            for (unsigned i = 0; i < instruction->result_count; i++)
                if (instruction->results[i].kind == OPERAND_REGISTER)
                    marker.last_writer[instruction->results[i].index] = at + 1;
        }
    }
}
