// Translates one instruction into values. Each means what the machine computes, or is unknown.
#include "ir/ssa/builder.h"

static const Instance *current_instance(const Builder *builder)
{
    return &builder->instances.items[builder->instance];
}

static unsigned register_bits(const Builder *builder, Operand operand)
{
    return builder->ssa->program->functions[current_instance(builder)->function].register_bits[operand.index];
}

static uint32_t add_here(Builder *builder, ValueKind kind, unsigned bits, uint64_t constant, uint32_t argument_count,
                         const uint32_t *arguments)
{
    Value value = builder->here;
    value.kind = (uint8_t)kind;
    value.bits = (uint8_t)bits;
    value.index = NO_INDEX;
    value.constant = constant;
    value.argument_count = argument_count;
    if (value.instruction) value.operation = value.instruction->operation;
    return ssa_add(builder->ssa, value, arguments);
}

static uint32_t add_pure(Builder *builder, Operation operation, uint32_t a, uint32_t b, uint32_t c)
{
    return ssa_add_pure(builder->ssa, &builder->here, operation, (uint32_t[MAX_PURE_SOURCES]){a, b, c});
}

static uint32_t add_unknown(Builder *builder, unsigned bits, uint64_t guess)
{
    return add_here(builder, VALUE_UNKNOWN, bits, guess & low_mask(bits), 0, NULL);
}

uint32_t builder_object(Builder *builder, uint32_t variable)
{
    Ssa *ssa = builder->ssa;
    const Variable *declared = &ssa->program->variables[variable];
    VariableObject *known = &builder->objects[variable];
    bool is_stale = declared->space == SPACE_LOCAL && known->instance != builder->instance;
    if (known->object == NO_INDEX || is_stale) {
        *known = (VariableObject){ssa->objects.count, builder->instance};
        LIST_PUSH(ssa->arena, ssa->objects, (Object){declared, NO_INDEX});
    }
    return known->object;
}

uint32_t builder_get(Builder *builder, uint32_t variable, unsigned bits)
{
    uint32_t get = add_here(builder, VALUE_GET, bits, 0, 0, NULL);
    ssa_value(builder->ssa, get)->index = variable;
    return get;
}

void builder_set(Builder *builder, uint32_t variable, uint32_t value)
{
    uint32_t set = add_here(builder, VALUE_SET, 0, 0, 1, &value);
    ssa_value(builder->ssa, set)->index = variable;
}

uint32_t builder_read(Builder *builder, Operand operand, unsigned bits)
{
    Ssa *ssa = builder->ssa;
    switch (operand.kind) {
    case OPERAND_REGISTER:
        return builder_get(builder, current_instance(builder)->first_register + operand.index,
                           register_bits(builder, operand));
    case OPERAND_CONSTANT: return ssa_add_constant(ssa, operand.value, bits);
    case OPERAND_VARIABLE: {
        Value address = {.kind = VALUE_ADDRESS, .bits = (uint8_t)bits, .constant = operand.value};
        address.index = builder_object(builder, operand.index);
        return ssa_add(ssa, address, NULL);
    }
    case OPERAND_SPECIAL:
        if (operand.index >= SPECIAL_INPUTS || bits > 32) break;
        ssa->specials_read |= 1U << operand.index;
        if (bits == 32) return builder->specials[operand.index];
        return add_pure(builder, converting_operation(OP_NARROW, type_of_width(bits), TYPE_U32),
                        builder->specials[operand.index], 0, 0);
    default: break;
    }
    return add_unknown(builder, bits, 0);
}

uint32_t builder_guard(Builder *builder)
{
    const Instruction *instruction = builder->here.instruction;
    if (instruction->guard == NO_INDEX) return builder->always;
    uint32_t guard = builder_read(builder, (Operand){.kind = OPERAND_REGISTER, .index = instruction->guard}, 1);
    return instruction->guard_negated ? add_pure(builder, plain_operation(OP_NOT, TYPE_PRED), guard, 0, 0) : guard;
}

static void write_result(Builder *builder, unsigned index, uint32_t value)
{
    const Instruction *instruction = builder->here.instruction;
    if (index >= instruction->result_count || instruction->results[index].kind != OPERAND_REGISTER) return;
    Operand result = instruction->results[index];
    if (instruction->guard != NO_INDEX) {
        unsigned bits = register_bits(builder, result);
        uint32_t old = builder_read(builder, result, bits), guard = builder_guard(builder);
        value = add_pure(builder, plain_operation(OP_SELECT, type_of_width(bits)), value, old, guard);
    }
    builder_set(builder, current_instance(builder)->first_register + result.index, value);
}

static void write_unknown_from(Builder *builder, unsigned first, uint64_t guess)
{
    const Instruction *instruction = builder->here.instruction;
    for (unsigned i = first; i < instruction->result_count; i++)
        if (instruction->results[i].kind == OPERAND_REGISTER) {
            // An unknown test is most often whether a wait is over.
            unsigned bits = register_bits(builder, instruction->results[i]);
            write_result(builder, i, add_unknown(builder, bits, bits == 1 ? 1 : guess));
        }
}

void builder_write_unknown(Builder *builder, uint64_t guess)
{
    write_unknown_from(builder, 0, guess);
}

// Arithmetic that is not computed keeps its first sources as arguments, since a wrap in one of them passes through it.
static uint32_t add_unknown_arithmetic(Builder *builder, unsigned count, uint64_t guess)
{
    const Instruction *instruction = builder->here.instruction;
    unsigned bits = type_bits(instruction->operation.type);
    uint32_t *sources = ARENA_NEW(builder->ssa->scratch, uint32_t, count);
    for (unsigned i = 0; i < count; i++) sources[i] = builder_read(builder, instruction->sources[i], bits);
    return add_here(builder, VALUE_UNKNOWN, bits, guess, count, sources);
}

// Integer multiplies that also widen or add are taken apart, so that each value has one thing that can go wrong.
static uint32_t lower_multiply(Builder *builder, Operation operation, uint32_t *in)
{
    if (operation.op != OP_MAD)
        for (int i = 0; i < 2; i++)
            in[i] = add_pure(builder, converting_operation(OP_WIDEN, operation.type, operation.from), in[i], 0, 0);
    Operation multiply = plain_operation(OP_MUL, operation.type);
    multiply.mode = operation.mode;
    multiply.mark = operation.mark;
    uint32_t product = add_pure(builder, multiply, in[0], in[1], 0);
    if (operation.op == OP_MUL_WIDE) return product;
    return add_pure(builder, plain_operation(OP_ADD, operation.type), product, in[2], 0);
}

static uint32_t lower_pure(Builder *builder)
{
    const Instruction *instruction = builder->here.instruction;
    Operation operation = instruction->operation;
    uint32_t in[MAX_PURE_SOURCES] = {0}, in_frame = NO_INDEX;
    if (operation.op == OP_ADD)
        in_frame = builder_frame_address(builder, instruction->sources[0], (int64_t)instruction->sources[1].value);
    if (in_frame != NO_INDEX) return in_frame;
    for (unsigned i = 0; i < instruction->source_count && i < MAX_PURE_SOURCES; i++)
        in[i] = builder_read(builder, instruction->sources[i], type_bits(operation_source_type(operation, i)));
    switch (operation.op) {
    case OP_MOV: return in[0];
    case OP_MAD:
    case OP_MUL_WIDE:
    case OP_MAD_WIDE:
        if (type_is_integer(operation.type)) return lower_multiply(builder, operation, in);
        break;
    case OP_ADD:
    case OP_SUB:
        if (type_is_integer(operation.type) && operation.flags & FLAG_SATURATE)
            return add_unknown_arithmetic(builder, 2, 0);
        break;
    case OP_SELECT: operation = plain_operation(OP_SELECT, type_of_width(type_bits(operation.type))); break;
    default: break;
    }
    return ssa_add_pure(builder->ssa, &builder->here, operation, in);
}

static uint32_t add_offset(Builder *builder, uint32_t address, int64_t offset)
{
    if (!offset) return address;
    unsigned bits = ssa_value(builder->ssa, address)->bits;
    uint32_t constant = ssa_add_constant(builder->ssa, (uint64_t)offset, bits);
    return add_pure(builder, plain_operation(OP_ADD, type_of_width(bits)), address, constant, 0);
}

static uint32_t add_access(Builder *builder, Operand base, uint32_t guard, Space space, Op op)
{
    const Instruction *instruction = builder->here.instruction;
    uint32_t address = builder_frame_address(builder, base, instruction->offset);
    if (address == NO_INDEX) address = add_offset(builder, builder_read(builder, base, 64), instruction->offset);
    uint32_t access = add_here(builder, VALUE_ACCESS, 0, instruction->access_bytes, 2, (uint32_t[]){address, guard});
    ssa_value(builder->ssa, access)->operation.space = (uint8_t)space;
    ssa_value(builder->ssa, access)->operation.op = (uint8_t)op;
    return access;
}

uint32_t builder_argument(Builder *builder, Operand operand, unsigned bits)
{
    if (operand.kind != OPERAND_VARIABLE) return builder_read(builder, operand, bits);
    uint32_t access = add_access(builder, operand, builder->always, SPACE_LOCAL, OP_LOAD);
    ssa_value(builder->ssa, access)->constant = bits / 8;
    return add_here(builder, VALUE_LOAD, bits, 0, 1, &access);
}

void builder_observe(Builder *builder, uint32_t value, Observer observer)
{
    add_here(builder, VALUE_OBSERVED, 0, observer, 2, (uint32_t[]){value, builder_guard(builder)});
}

static void add_store(Builder *builder, uint32_t access, uint64_t offset, uint32_t value)
{
    add_here(builder, VALUE_STORE, ssa_value(builder->ssa, value)->bits, offset, 2, (uint32_t[]){access, value});
}

static void lower_copy_async(Builder *builder)
{
    const Operand *sources = builder->here.instruction->sources;
    uint32_t guard = builder_guard(builder), size = builder_read(builder, sources[2], 32);
    uint32_t zero = ssa_add_constant(builder->ssa, 0, 32);
    uint32_t reads = add_pure(builder, comparing_operation(COMPARE_NE, TYPE_U32), size, zero, 0);
    add_access(builder, sources[1], add_pure(builder, plain_operation(OP_AND, TYPE_PRED), guard, reads, 0),
               SPACE_GLOBAL, OP_LOAD);
    uint32_t write = add_access(builder, sources[0], guard, SPACE_SHARED, OP_STORE);
    add_store(builder, write, 0, add_unknown(builder, 32, 0));
}

// Leaves in memory what the operation may: its operand, or else an unknown value. Returns the addend, if it adds.
static uint32_t lower_atomic(Builder *builder, uint32_t access, unsigned bits)
{
    const Instruction *instruction = builder->here.instruction;
    AtomicMode mode = instruction->operation.mode;
    bool is_integer = type_is_integer(instruction->operation.type);
    bool keeps_operand = is_integer && (mode == ATOMIC_MIN || mode == ATOMIC_MAX || mode == ATOMIC_EXCHANGE ||
                                        mode == ATOMIC_COMPARE_SWAP);
    uint32_t operand = builder_read(builder, instruction->sources[instruction->source_count - 1], bits);
    add_store(builder, access, 0, keeps_operand ? operand : add_unknown(builder, bits, 0));
    if (mode == ATOMIC_INCREMENT || mode == ATOMIC_DECREMENT) {
        // It starts again at its operand, which is a limit that was meant unless it is the type's own.
        uint32_t never = add_pure(builder, comparing_operation(COMPARE_EQ, TYPE_U32), operand,
                                  ssa_add_constant(builder->ssa, UINT32_MAX, 32), 0);
        return add_pure(builder, plain_operation(OP_SELECT, TYPE_U32),
                        ssa_add_constant(builder->ssa, mode == ATOMIC_INCREMENT ? 1 : UINT32_MAX, 32),
                        ssa_add_constant(builder->ssa, 0, 32), never);
    }
    if (!is_integer || mode != ATOMIC_ADD) return NO_INDEX;
    builder_observe(builder, operand, OBSERVER_OPERAND);
    return operand;
}

static void lower_memory(Builder *builder)
{
    const Instruction *instruction = builder->here.instruction;
    Operation operation = instruction->operation;
    unsigned bits = type_bits(operation.type);
    uint32_t access =
        add_access(builder, instruction->sources[0], builder_guard(builder), operation.space, operation.op);
    uint32_t arguments[] = {access, operation.op == OP_ATOMIC ? lower_atomic(builder, access, bits) : NO_INDEX};
    for (unsigned i = 0; i < instruction->result_count; i++)
        write_result(
            builder, i,
            add_here(builder, VALUE_LOAD, bits, (uint64_t)i * bits / 8, 1 + (arguments[1] != NO_INDEX), arguments));
    for (unsigned i = 1; operation.op == OP_STORE && i < instruction->source_count; i++)
        add_store(builder, access, (uint64_t)(i - 1) * bits / 8, builder_read(builder, instruction->sources[i], bits));
}

// The source that a collective's result equals in some thread, or -1.
static int source_passed_on(Operation operation)
{
    switch (operation.op) {
    case OP_SHUFFLE: return 0;
    case OP_VOTE: return operation.mode == VOTE_ALL || operation.mode == VOTE_ANY ? 0 : -1;
    case OP_REDUCE: return operation.mode == OP_MIN || operation.mode == OP_MAX ? 0 : -1;
    case OP_BARRIER: return operation.mode == BARRIER_ALL || operation.mode == BARRIER_ANY ? 2 : -1;
    default: return -1;
    }
}

static void lower_collective(Builder *builder)
{
    const Instruction *instruction = builder->here.instruction;
    builder->ssa->has_collective = true;
    int passed = source_passed_on(instruction->operation);
    bool passes = passed >= 0 && instruction->result_count && instruction->results[0].kind == OPERAND_REGISTER;
    if (passes) {
        unsigned bits = register_bits(builder, instruction->results[0]);
        uint32_t own = builder_read(builder, instruction->sources[passed], bits);
        write_result(builder, 0, add_here(builder, VALUE_SHUFFLE, bits, 0, 1, &own));
    }
    Op op = instruction->operation.op;
    if (op == OP_MATCH || (op == OP_REDUCE && !passes))
        builder_observe(builder, builder_read(builder, instruction->sources[0], type_bits(instruction->operation.from)),
                        OBSERVER_OPERAND);
    uint64_t guess = op == OP_REDUCE || op == OP_BARRIER ? 1 : UINT32_MAX;
    if (!passes && instruction->result_count && (op == OP_VOTE || op == OP_BARRIER)) {
        // A ballot or a count depends on its test, which must therefore be right.
        uint32_t test = builder_read(builder, instruction->sources[op == OP_VOTE ? 0 : 2], 1);
        unsigned bits = type_bits(instruction->operation.type);
        write_result(builder, 0, add_here(builder, VALUE_UNKNOWN, bits, guess & low_mask(bits), 1, &test));
        return;
    }
    if (op == OP_REDUCE && !passes)
        write_result(builder, 0, add_unknown_arithmetic(builder, 1, guess));
    else
        write_unknown_from(builder, passes, guess);
}

// An instruction that is not followed through, such as a texture fetch or an atomic on floats, still uses its sources.
static void note_uses(Builder *builder)
{
    const Instruction *instruction = builder->here.instruction;
    Op op = instruction->operation.op;
    if (OP_FACTS[op].role == ROLE_PURE || op == OP_LOAD || op == OP_STORE || op == OP_COPY_ASYNC || op == OP_SHUFFLE)
        return;
    for (unsigned i = op == OP_ATOMIC || instruction->access_bytes; i < instruction->source_count; i++) {
        Operand source = instruction->sources[i];
        if (source.kind == OPERAND_REGISTER)
            builder_observe(builder, builder_read(builder, source, register_bits(builder, source)), OBSERVER_USE);
    }
}

static bool can_signal(const Instruction *instruction)
{
    Operation operation = instruction->operation;
    if (operation.op == OP_BARRIER)
        return operation.mode != BARRIER_WARP &&
               (instruction->sources[1].kind != OPERAND_CONSTANT || instruction->sources[1].value);
    if (operation.op == OP_NOP) return instruction->traits & TRAIT_FENCE;
    bool polls =
        instruction->traits & TRAIT_ACQUIRES || (operation.op == OP_LOAD && instruction->traits & TRAIT_VOLATILE);
    return operation.op == OP_MEMORY_BARRIER || (OP_FACTS[operation.op].role == ROLE_MEMORY && polls);
}

void builder_lower(Builder *builder)
{
    const Instruction *instruction = builder->here.instruction;
    builder->ssa->has_signals |= can_signal(instruction);
    ssa_block(builder->ssa, builder->here.block)->has_barrier |= instruction->operation.op == OP_BARRIER;
    note_uses(builder);
    switch (OP_FACTS[instruction->operation.op].role) {
    case ROLE_PURE: write_result(builder, 0, lower_pure(builder)); break;
    case ROLE_MEMORY:
        if (instruction->operation.op == OP_COPY_ASYNC)
            lower_copy_async(builder);
        else
            lower_memory(builder);
        break;
    case ROLE_COLLECTIVE: lower_collective(builder); break;
    default:
        // As an atomic, it is neither a field to read nor an access to merge.
        if (instruction->access_bytes)
            add_access(builder, instruction->sources[0], builder_guard(builder), instruction->operation.space,
                       OP_ATOMIC);
        for (unsigned i = 0; instruction->number_sources >> i; i++)
            if (instruction->number_sources >> i & 1)
                builder_observe(builder, builder_read(builder, instruction->sources[i], 32), OBSERVER_COORDINATE);
        if (instruction->not_known) ssa_note_unmodelled(builder->ssa, builder->here.shown_at, instruction->not_known);
        if (instruction->touches_memory)
            ssa_note_unmodelled(
                builder->ssa, builder->here.shown_at,
                arena_format(builder->ssa->arena, "the accesses of `%s` are not modelled", instruction->mnemonic));
        builder->ssa->has_unseen_store |= instruction->writes_shared;
        if (instruction->traits & TRAIT_ARITHMETIC && instruction->result_count == 1 &&
            register_bits(builder, instruction->results[0]) == type_bits(instruction->operation.type))
            write_result(builder, 0, add_unknown_arithmetic(builder, instruction->source_count, 0));
        else
            builder_write_unknown(builder, 0);
    }
}

// Of an operand of the current instruction. That of a constant matters only to a pure operation.
static unsigned source_bits(const Builder *builder, unsigned index)
{
    Operation operation = builder->here.instruction->operation;
    return OP_FACTS[operation.op].role == ROLE_PURE ? type_bits(operation_source_type(operation, index)) : 64;
}

void builder_lower_with_operands(Builder *builder, bool is_control)
{
    const Instruction *instruction = builder->here.instruction;
    uint32_t count = 0;
    uint32_t *operands =
        ARENA_NEW(builder->ssa->scratch, uint32_t, instruction->source_count + instruction->result_count);
    for (unsigned i = 0; i < instruction->source_count; i++)
        operands[count++] = builder_read(builder, instruction->sources[i], source_bits(builder, i));
    if (!is_control) builder_lower(builder);
    for (unsigned i = 0; i < instruction->result_count; i++)
        operands[count++] = builder_read(builder, instruction->results[i], 64);
    add_here(builder, VALUE_OPERANDS, 0, 0, count, operands);
}
