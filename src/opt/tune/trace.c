// Most registers are written once. The others are "variables", whose nodes are kept for the end of each block.
#include "opt/tune/trace.h"

#include "base/strings.h"
#include "opt/tune/idioms.h"
#include "opt/tune/meaning.h"

enum { MOST_STATEMENTS = 100000, MOST_STATES = 1 << 22 };

const char *const SPECIAL_REGISTERS[] = {"%tid.x",    "%tid.y",    "%tid.z",   "%ntid.x",  "%ntid.y",
                                         "%ntid.z",   "%ctaid.x",  "%ctaid.y", "%ctaid.z", "%nctaid.x",
                                         "%nctaid.y", "%nctaid.z", "%laneid",  NULL};

typedef struct {
    uint32_t variable;    // its number among them, or NO_INDEX
    uint32_t node, block; // of another register's only write, once that is seen
} Tracked;

typedef struct {
    uint32_t node, variable;
} OpenPhi;

typedef struct {
    Arena *arena;
    Trace *trace;
    Nodes *nodes;
    Tracked *tracked;
    IndexList variables;     // their registers
    uint32_t *states;        // for each block, each variable's node; NO_INDEX while nothing has written it
    bool *is_written_inside; // for each loop's header, likewise
    LIST(OpenPhi) open_phis;
    NameTable *parameters;
    IndexList written;
} Tracer;

static void add_registers(Arena *arena, const Registers *registers, const PtxOperand *operand, IndexList *found)
{
    uint32_t number = register_number(registers, operand);
    if (number != NO_INDEX) LIST_PUSH(arena, *found, number);
    for (uint32_t i = 0; i < operand->part_count; i++) add_registers(arena, registers, &operand->parts[i], found);
}

void registers_written(Arena *arena, const Registers *registers, const PtxInstruction *instruction, IndexList *written)
{
    if (instruction->operand_count && may_write(instruction, 0))
        add_registers(arena, registers, instruction->operands, written);
}

uint32_t trace_address(const Trace *trace, uint32_t statement)
{
    const PtxInstruction *instruction = trace_instruction(trace, statement);
    for (uint32_t i = 0; instruction && i < instruction->operand_count && i < TRACED_OPERANDS; i++)
        if (instruction->operands[i].kind == PTX_ADDRESS) return trace->statements[statement].operands[i];
    return NO_INDEX;
}

// As in "%r1.b0". Such a name would hide a use or a write of the register.
static bool selects_part(const Registers *registers, const PtxOperand *operand)
{
    const char *dot = operand->kind == PTX_NAME ? strchr(operand->name, '.') : NULL;
    if (dot && names_find(registers->numbers, operand->name, (size_t)(dot - operand->name)) != NO_INDEX) return true;
    for (uint32_t i = 0; i < operand->part_count; i++)
        if (selects_part(registers, &operand->parts[i])) return true;
    return false;
}

static const char *check_names(Tracer *tracer)
{
    const Trace *trace = tracer->trace;
    for (uint32_t i = 0; i < trace->function->parameters.count; i++) {
        const char *name = trace->function->parameters.items[i].name;
        *names_slot(tracer->arena, &tracer->parameters, name, strlen(name)) = i;
    }
    for (const PtxStatement *at = trace->body.items; at < trace->body.items + trace->body.count; at++) {
        if (at->kind == PTX_DECLARATION && names_has(tracer->parameters, at->variable->name))
            return "it declares a parameter's name again";
        for (uint32_t i = 0; at->kind == PTX_INSTRUCTION && i < at->instruction.operand_count; i++)
            if (selects_part(&trace->registers, &at->instruction.operands[i])) return "it names a part of a register";
    }
    return NULL;
}

static IndexList written_by(Tracer *tracer, uint32_t statement)
{
    const PtxInstruction *instruction = trace_instruction(tracer->trace, statement);
    tracer->written.count = 0;
    if (instruction) registers_written(tracer->arena, &tracer->trace->registers, instruction, &tracer->written);
    return tracer->written;
}

static void find_variables(Tracer *tracer)
{
    const Trace *trace = tracer->trace;
    uint32_t count = trace->registers.all.count;
    bool *is_written = ARENA_NEW(tracer->arena, bool, count);
    tracer->tracked = ARENA_NEW(tracer->arena, Tracked, count);
    for (uint32_t i = 0; i < count; i++) tracer->tracked[i] = (Tracked){NO_INDEX, NO_INDEX, NO_INDEX};
    for (uint32_t i = 0; i < trace->body.count; i++) {
        IndexList written = written_by(tracer, i);
        for (const uint32_t *at = written.items; at < written.items + written.count; at++) {
            if (is_written[*at] && tracer->tracked[*at].variable == NO_INDEX) {
                tracer->tracked[*at].variable = tracer->variables.count;
                LIST_PUSH(tracer->arena, tracer->variables, *at);
            }
            is_written[*at] = true;
        }
    }
}

static size_t state_index(const Tracer *tracer, uint32_t block, uint32_t variable)
{
    return (size_t)block * tracer->variables.count + variable;
}

static void find_loop_writes(Tracer *tracer)
{
    const Flow *flow = &tracer->trace->flow;
    for (uint32_t i = 0; i < tracer->trace->body.count; i++) {
        IndexList written = written_by(tracer, i);
        for (uint32_t k = 0; k < written.count; k++) {
            uint32_t variable = tracer->tracked[written.items[k]].variable;
            for (uint32_t loop = flow_block(flow, flow->block_of[i])->loop; variable != NO_INDEX && loop != NO_INDEX;
                 loop = flow_block(flow, loop)->outer_loop)
                tracer->is_written_inside[state_index(tracer, loop, variable)] = true;
        }
    }
}

static unsigned bits_of(const Tracer *tracer, uint32_t number)
{
    const Register *known = &tracer->trace->registers.all.items[number];
    return known->is_predicate ? 1 : known->bits;
}

static uint32_t read_register(Tracer *tracer, uint32_t number)
{
    Tracked tracked = tracer->tracked[number];
    uint32_t node = tracked.node;
    if (tracked.variable != NO_INDEX)
        node = tracer->states[state_index(tracer, tracer->nodes->block, tracked.variable)];
    else if (node != NO_INDEX && !flow_dominates(tracer->nodes->flow, tracked.block, tracer->nodes->block))
        node = NO_INDEX;
    return node != NO_INDEX ? node : node_fresh(tracer->nodes, NODE_UNKNOWN, bits_of(tracer, number));
}

static void write_register(Tracer *tracer, uint32_t number, uint32_t node)
{
    Tracked *tracked = &tracer->tracked[number];
    if (tracked->variable != NO_INDEX)
        tracer->states[state_index(tracer, tracer->nodes->block, tracked->variable)] = node;
    tracked->node = node;
    tracked->block = tracer->nodes->block;
}

// A name, without any offset. Returns NO_INDEX for what is not followed, such as a variable's address.
static uint32_t read_name(Tracer *tracer, const PtxOperand *operand)
{
    if (operand->kind != PTX_NAME || operand->prefix) return NO_INDEX;
    uint32_t number = register_number(&tracer->trace->registers, operand);
    if (number != NO_INDEX) return bits_of(tracer, number) <= 64 ? read_register(tracer, number) : NO_INDEX;
    uint32_t parameter = names_find(tracer->parameters, operand->name, strlen(operand->name));
    if (parameter != NO_INDEX) return node_of_leaf(tracer->nodes, NODE_PARAMETER_ADDRESS, 64, parameter, 0);
    for (uint32_t i = 0; SPECIAL_REGISTERS[i]; i++)
        if (string_equals(operand->name, SPECIAL_REGISTERS[i]))
            return node_of_leaf(tracer->nodes, NODE_SPECIAL, 32, i, 0);
    return NO_INDEX;
}

// A constant is read only if its width is given.
static uint32_t read_operand(Tracer *tracer, const PtxOperand *operand, unsigned bits)
{
    Nodes *nodes = tracer->nodes;
    if (operand->kind == PTX_INTEGER && bits)
        return node_of_constant(nodes, bits == 1 ? operand->value != 0 : operand->value, bits);
    if (operand->kind == PTX_ADDRESS && operand->part_count == 1) operand = operand->parts;
    uint32_t node = read_name(tracer, operand);
    if (node == NO_INDEX || !operand->value || node_at(nodes, node)->bits == 1) return node;
    return node_of_pair(nodes, OP_ADD, false, node,
                        node_of_constant(nodes, operand->value, node_at(nodes, node)->bits));
}

static bool has_width(IntegerStatement statement, uint32_t index, unsigned bits)
{
    unsigned typed = integer_operand_bits(statement, index);
    bool is_usual = typed == 1 || (typed >= 8 && !(typed & (typed - 1)));
    return is_usual && bits <= 64 && (statement.op == OP_CONVERT ? bits >= typed : bits == typed);
}

static uint32_t trace_integer(Tracer *tracer, const PtxInstruction *instruction, IntegerStatement statement,
                              unsigned bits, Traced *traced)
{
    bool is_plain = true;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const PtxOperand *operand = &instruction->operands[i];
        if (i && traced->operands[i] == NO_INDEX) return NO_INDEX;
        unsigned width = i ? node_at(tracer->nodes, traced->operands[i])->bits : bits;
        if (!has_width(statement, i, width)) return NO_INDEX;
        const Register *held = register_at(&tracer->trace->registers, operand);
        is_plain &= width != 8 && width == integer_operand_bits(statement, i) &&
                    (held ? !held->is_float : operand->kind == PTX_INTEGER);
    }
    uint32_t node = meaning_of_integer(tracer->nodes, statement, traced->operands, bits);
    if (is_plain && node != NO_INDEX) traced->integer = statement;
    return node;
}

static uint32_t trace_result(Tracer *tracer, const PtxInstruction *instruction, IntegerStatement statement,
                             Traced *traced, uint32_t number)
{
    const Registers *registers = &tracer->trace->registers;
    const PtxOperand *result = instruction->operands;
    unsigned bits = bits_of(tracer, number);
    if (instruction->guard || bits > 64) return NO_INDEX;
    for (uint32_t lane = 0; opcode_is(instruction, "ld") && lane < operand_part_count(result); lane++)
        if (register_number(registers, operand_part(result, lane)) == number)
            return meaning_of_load(tracer->trace, instruction, traced->operands[1], lane, bits);
    if (result->kind != PTX_NAME) return NO_INDEX;
    return statement.op != OP_UNKNOWN ? trace_integer(tracer, instruction, statement, bits, traced)
                                      : meaning_of_other(tracer->nodes, instruction, traced->operands, bits);
}

static void trace_statement(Tracer *tracer, uint32_t index)
{
    const PtxInstruction *instruction = trace_instruction(tracer->trace, index);
    Traced *traced = &tracer->trace->statements[index];
    IntegerStatement statement = integer_statement(instruction);
    unsigned logical = string_ends_with(instruction->mnemonic, ".pred");
    tracer->nodes->statement = index;
    for (uint32_t i = 0; i < instruction->operand_count && i < TRACED_OPERANDS; i++)
        if (!may_write(instruction, i))
            traced->operands[i] =
                read_operand(tracer, &instruction->operands[i],
                             statement.op == OP_UNKNOWN ? logical : integer_operand_bits(statement, i));
    IndexList written = written_by(tracer, index);
    for (uint32_t i = 0; i < written.count; i++) {
        uint32_t node = trace_result(tracer, instruction, statement, traced, written.items[i]);
        if (node == NO_INDEX) node = node_fresh(tracer->nodes, NODE_UNKNOWN, bits_of(tracer, written.items[i]));
        write_register(tracer, written.items[i], node);
        if (instruction->operands->kind == PTX_NAME) traced->operands[0] = node;
    }
}

// Where the two paths of a bypassed division meet, returns the division's node; else NO_INDEX.
static uint32_t join_bypass(Tracer *tracer, IndexList arms, uint32_t variable)
{
    Trace *trace = tracer->trace;
    if (arms.count != 2) return NO_INDEX;
    uint32_t head = flow_block(&trace->flow, tracer->nodes->block)->dominator, values[2];
    const uint32_t *successors = flow_block(&trace->flow, head)->successors;
    for (int way = FALLS_THROUGH; way <= JUMPS; way++) {
        if ((successors[way] != arms.items[0] && successors[way] != arms.items[1]) ||
            flow_block(&trace->flow, successors[way])->predecessors.count != 1)
            return NO_INDEX;
        values[way] = tracer->states[state_index(tracer, successors[way], variable)];
        if (values[way] == NO_INDEX) return NO_INDEX;
    }
    for (int wide = FALLS_THROUGH; wide <= JUMPS; wide++) {
        uint32_t node =
            idiom_bypassed_division(tracer->nodes, values[wide], values[!wide], trace->blocks[head].condition,
                                    trace->blocks[head].jumps_if == (wide == FALLS_THROUGH));
        if (node == NO_INDEX) continue;
        trace->blocks[successors[wide]].is_bypassed = true;
        return node;
    }
    return NO_INDEX;
}

static uint32_t node_on_entry(Tracer *tracer, uint32_t block, uint32_t variable)
{
    const Flow *flow = &tracer->trace->flow;
    IndexList predecessors = flow_block(flow, block)->predecessors;
    uint32_t node = NO_INDEX, ways = 0;
    bool differs = tracer->is_written_inside[state_index(tracer, block, variable)];
    bool is_defined = true;
    for (uint32_t i = 0; i < predecessors.count; i++) {
        if (flow_dominates(flow, block, predecessors.items[i])) continue;
        uint32_t arriving = tracer->states[state_index(tracer, predecessors.items[i], variable)];
        differs |= ways++ && arriving != node;
        is_defined &= arriving != NO_INDEX;
        node = arriving;
    }
    if (!is_defined) return NO_INDEX;
    if (!differs) return node;
    node = ways == predecessors.count ? join_bypass(tracer, predecessors, variable) : NO_INDEX;
    if (node != NO_INDEX) return node;
    node = node_fresh(tracer->nodes, NODE_PHI, bits_of(tracer, tracer->variables.items[variable]));
    LIST_PUSH(tracer->arena, tracer->open_phis, (OpenPhi){node, variable});
    return node;
}

static void trace_block(Tracer *tracer, uint32_t index)
{
    Trace *trace = tracer->trace;
    const BasicBlock *block = flow_block(&trace->flow, index);
    tracer->nodes->block = index;
    tracer->nodes->statement = block->first;
    for (uint32_t i = 0; i < tracer->variables.count; i++)
        tracer->states[state_index(tracer, index, i)] = node_on_entry(tracer, index, i);
    for (uint32_t i = block->first; i < block->end; i++)
        if (trace_instruction(trace, i)) trace_statement(tracer, i);
    if (!block_is_conditional(block)) return;
    const PtxInstruction *branch = trace_instruction(trace, block->branch);
    PtxOperand guard = name_operand(branch->guard);
    uint32_t condition = read_name(tracer, &guard);
    if (condition == NO_INDEX || node_at(tracer->nodes, condition)->bits != 1)
        condition = node_fresh(tracer->nodes, NODE_UNKNOWN, 1);
    trace->blocks[index].condition = condition;
    trace->blocks[index].jumps_if = !branch->guard_negated;
}

static void close_phis(Tracer *tracer)
{
    for (const OpenPhi *open = tracer->open_phis.items; open < tracer->open_phis.items + tracer->open_phis.count;
         open++) {
        Node *phi = node_at(tracer->nodes, open->node);
        IndexList predecessors = flow_block(&tracer->trace->flow, phi->block)->predecessors;
        phi->inputs = ARENA_NEW(tracer->arena, uint32_t, predecessors.count);
        for (uint32_t i = 0; i < predecessors.count; i++)
            phi->inputs[i] = tracer->states[state_index(tracer, predecessors.items[i], open->variable)];
    }
}

const char *trace_kernel(Arena *arena, const PtxFunction *function, PtxBody body, Trace *trace)
{
    if (body.count > MOST_STATEMENTS) return "it is too large";
    *trace = (Trace){.function = function,
                     .body = body,
                     .registers = registers_of(arena, body),
                     .nodes = {.arena = arena, .flow = &trace->flow, .sums.arena = arena},
                     .statements = ARENA_NEW(arena, Traced, body.count)};
    Tracer tracer = {.arena = arena, .trace = trace, .nodes = &trace->nodes};
    const char *obstacle = flow_find(arena, body, &trace->flow);
    if (obstacle || (obstacle = check_names(&tracer))) return obstacle;
    find_variables(&tracer);
    size_t states = state_index(&tracer, trace->flow.blocks.count, 0);
    if (states > MOST_STATES) return "it is too large";
    tracer.states = ARENA_NEW(arena, uint32_t, states);
    tracer.is_written_inside = ARENA_NEW(arena, bool, states);
    trace->blocks = ARENA_NEW(arena, TracedBlock, trace->flow.blocks.count);
    for (uint32_t i = 0; i < body.count; i++)
        trace->statements[i] = (Traced){{.op = OP_UNKNOWN}, {NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX}};
    find_loop_writes(&tracer);
    for (uint32_t i = 0; i < trace->flow.order.count; i++) trace_block(&tracer, trace->flow.order.items[i]);
    close_phis(&tracer);
    for (uint32_t i = 0; i < trace->nodes.all.count; i++)
        if (!node_at(&trace->nodes, i)->is_uniform)
            LIST_PUSH(arena, trace->blocks[node_at(&trace->nodes, i)->block].nodes, i);
    trace->nodes.block = 0;
    return NULL;
}
