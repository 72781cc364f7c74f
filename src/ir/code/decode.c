// Walks a kernel and each function that it reaches, statement by statement.
#include "ir/code/decoder.h"

#include <stdlib.h>

enum { FRAME_ALIGNMENT = 16, MAX_BLOCK_DIMENSION = 1 << 20 };

static void decode_guard(Decoder *decoder, const PtxInstruction *statement)
{
    if (!statement->guard) return;
    Bound guard = decoder_look_up(decoder, statement->guard);
    if (guard.kind != BOUND_REGISTER || decoder->register_bits.items[guard.index] != 1)
        decoder_fail(decoder, "the guard '%.100s' is not a declared predicate", statement->guard);
    Operand predicate = {.kind = OPERAND_REGISTER, .index = guard.index};
    // Of a pair of results, the first might overwrite the guard of the second.
    if (statement->operand_count && statement->operands[0].kind == PTX_PAIR)
        predicate = COMPUTE(decoder, plain_operation(OP_MOV, TYPE_PRED), predicate);
    decoder->common.guard = predicate.index;
    decoder->common.guard_negated = statement->guard_negated;
}

// An operand that the lowering did not read belongs to a variant that it does not know. None knows selectors.
static bool try_lowering(Decoder *decoder, Lowering *lower)
{
    uint32_t first = decoder->instructions.count;
    decoder->operands_read = 0;
    decoder->has_selector = false;
    bool is_lowered = lower && lower(decoder);
    if (is_lowered && decoder->operands_read >= decoder->statement->operand_count && !decoder->has_selector)
        return true;
    decoder->instructions.count = first;
    decoder->wide_results.count = 0;
    return false;
}

static void decode_unmodelled(Decoder *decoder)
{
    const Form *form = decoder_find_form(decoder);
    if (!form)
        lower_not_known(decoder);
    else if (!decoder->placement || !try_lowering(decoder, lower_for_device))
        lower_form(decoder, form);
}

static void decode_instruction(Decoder *decoder, const PtxInstruction *statement)
{
    decoder->statement = statement;
    decoder->mnemonic = *mnemonic_read(&decoder->mnemonics, statement->mnemonic);
    decoder->common.traits = decoder->mnemonic.traits;
    decoder->common.mnemonic = statement->mnemonic;
    decode_guard(decoder, statement);
    if (!try_lowering(decoder, decoder->mnemonic.lowering)) decode_unmodelled(decoder);
    decoder_widen_results(decoder);
    decoder->common.guard = NO_INDEX;
    decoder->common.guard_negated = false;
    decoder->common.traits = 0;
}

static void decode_directives(Decoder *decoder, const PtxDirective *directives, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (!ptx_directive_is_known(&directives[i]))
            decoder_emit_not_known(decoder, "directive", arena_format(decoder->arena, ".%s", directives[i].name));
}

static void decode_declaration(Decoder *decoder, const PtxVariable *declaration)
{
    Operand declared = decoder_declare(decoder, declaration, false);
    if (declared.kind == OPERAND_VARIABLE && declaration->initializer.text)
        decoder_initialize(decoder, declared.index, declaration);
}

// A label is visible throughout its scope, so this chains each scope's labels from the statement that opens it.
static uint32_t *chain_labels(Decoder *decoder)
{
    uint32_t *next = ARENA_NEW(decoder->arena, uint32_t, decoder->body.count);
    IndexList open = {0};
    for (uint32_t i = 0; i < decoder->body.count; i++) {
        PtxStatementKind kind = decoder->body.items[i].kind;
        if (kind == PTX_OPEN_SCOPE) LIST_PUSH(decoder->arena, open, i);
        if (kind == PTX_CLOSE_SCOPE) open.count--;
        if (kind != PTX_LABEL || !open.count) continue;
        next[i] = next[open.items[open.count - 1]];
        next[open.items[open.count - 1]] = i;
    }
    return next;
}

// Returns the index of each statement's first instruction.
static uint32_t *decode_statements(Decoder *decoder)
{
    const uint32_t *next_label = chain_labels(decoder);
    uint32_t *starts = ARENA_NEW(decoder->arena, uint32_t, decoder->body.count);
    IndexList scopes = {0};
    for (uint32_t i = 0; i < decoder->body.count; i++) {
        const PtxStatement *statement = &decoder->body.items[i];
        starts[i] = decoder->instructions.count;
        decoder->common.statement = i;
        decoder->common.ptx_line = statement->line;
        switch (statement->kind) {
        case PTX_INSTRUCTION: decode_instruction(decoder, &statement->instruction); break;
        case PTX_DECLARATION: decode_declaration(decoder, statement->variable); break;
        case PTX_LOCATION: decoder->common.place = place_find(&decoder->places, statement->location); break;
        case PTX_OPEN_SCOPE:
            LIST_PUSH(decoder->arena, scopes, decoder->bindings.count);
            for (uint32_t label = next_label[i]; label; label = next_label[label])
                decoder_declare_label(decoder, decoder->body.items[label].label, label);
            break;
        case PTX_CLOSE_SCOPE:
            if (scopes.count) decoder_leave_scope(decoder, scopes.items[--scopes.count]);
            break;
        case PTX_DIRECTIVE: decode_directives(decoder, statement->directive, 1); break;
        case PTX_LABEL: break;
        }
    }
    return starts;
}

// Turns the branches' targets from statements into instructions. Returns whether control can reach the very end.
static bool link_branches(Decoder *decoder, const uint32_t *starts)
{
    uint32_t count = decoder->instructions.count;
    bool jumps_to_end = false, falls_through = true;
    for (uint32_t i = 0; i < count; i++) {
        Instruction *instruction = &decoder->instructions.items[i];
        Op op = instruction->operation.op;
        if (op == OP_BRANCH) {
            instruction->target = starts[instruction->target];
            jumps_to_end |= instruction->target == count;
        }
        for (uint32_t source = 1; op == OP_BRANCH_TABLE && source < instruction->source_count; source++) {
            instruction->sources[source].value = starts[instruction->sources[source].value];
            jumps_to_end |= instruction->sources[source].value == count;
        }
        bool leaves = op == OP_BRANCH || op == OP_BRANCH_TABLE || op == OP_RETURN || op == OP_EXIT || op == OP_TRAP;
        falls_through = !leaves || instruction->guard != NO_INDEX;
    }
    return jumps_to_end || falls_through;
}

static void decode_body(Decoder *decoder, const PtxFunction *source)
{
    if (decoder->function == 0 && decoder->edited)
        decoder->body = *decoder->edited;
    else if (!ptx_parse_body(decoder->arena, decoder->module, source, &decoder->body, decoder->error))
        longjmp(decoder->failure, 1);
    decoder->instructions.capacity = decoder->body.count; // nearly always enough
    decoder->instructions.items = ARENA_NEW(decoder->arena, Instruction, decoder->body.count);
    decoder->common.ptx_line = source->line;
    const PtxModule *module = decoder->module;
    if (decoder->function == 0) decode_directives(decoder, module->directives.items, module->directives.count);
    decode_directives(decoder, source->directives.items, source->directives.count);
    if (!link_branches(decoder, decode_statements(decoder))) return;
    decoder->common.mnemonic = "ret";
    decoder_emit(decoder, plain_operation(OP_RETURN, TYPE_NONE), NULL, 0, NULL, 0);
}

// A vector register is passed as its elements.
static Operand *declare_parameters(Decoder *decoder, const PtxVariableList *list, bool of_kernel, uint32_t *count)
{
    OperandList operands = {0};
    for (uint32_t i = 0; i < list->count; i++) {
        decoder->common.ptx_line = list->items[i].line;
        if (list->items[i].is_run) decoder_fail(decoder, "a parameter cannot be a run of names");
        Operand operand = decoder_declare(decoder, &list->items[i], of_kernel);
        do {
            LIST_PUSH(decoder->arena, operands, operand);
        } while (operand.kind == OPERAND_REGISTER && ++operand.index < decoder->register_bits.count);
    }
    *count = operands.count;
    return operands.items;
}

static Function decode_function(Decoder *decoder, uint32_t index)
{
    const PtxFunction *source = decoder->functions.items[index];
    decoder->function = index;
    decoder->instructions = (__typeof__(decoder->instructions)){0};
    decoder->register_bits = (__typeof__(decoder->register_bits)){0};
    decoder->declared_registers = decoder->frame_bytes = 0;
    decoder->carry = (Operand){0};
    decoder->common = (Instruction){.guard = NO_INDEX};

    Function function = {.name = source->name};
    function.address = decoder_function_address(decoder, index);
    function.parameters = declare_parameters(decoder, &source->parameters, index == 0, &function.parameter_count);
    function.results = declare_parameters(decoder, &source->results, false, &function.result_count);
    // Another kernel can only be launched, which takes its address and never runs its body here.
    function.is_defined = source->is_defined && (index == 0 || !source->is_kernel);
    if (function.is_defined) decode_body(decoder, source);
    decoder_leave_scope(decoder, 0);

    if (function.is_defined) function.body = decoder->body;
    function.instructions = decoder->instructions.items;
    function.instruction_count = decoder->instructions.count;
    function.register_bits = decoder->register_bits.items;
    function.register_count = decoder->register_bits.count;
    function.frame_bytes = (decoder->frame_bytes + FRAME_ALIGNMENT - 1) & ~(uint64_t)(FRAME_ALIGNMENT - 1);
    return function;
}

static void read_block_shape(const PtxDirective *directive, uint32_t shape[3])
{
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t word = 2 * axis; // commas lie between
        uint64_t size = word < directive->words.count ? strtoull(directive->words.items[word], NULL, 0) : 1;
        shape[axis] = (uint32_t)(size < MAX_BLOCK_DIMENSION ? size : MAX_BLOCK_DIMENSION);
    }
}

static void read_block_limits(const PtxFunction *kernel, Program *program)
{
    uint32_t most[3] = {0};
    for (uint32_t i = 0; i < kernel->directives.count; i++) {
        const PtxDirective *directive = &kernel->directives.items[i];
        if (string_equals(directive->name, "reqntid")) read_block_shape(directive, program->required_block);
        if (string_equals(directive->name, "reqnctapercluster")) read_block_shape(directive, program->cluster);
        if (string_equals(directive->name, "maxntid")) read_block_shape(directive, most);
    }
    uint64_t threads = (uint64_t)most[0] * most[1] * most[2];
    program->max_block_threads = (uint32_t)(threads < UINT32_MAX ? threads : UINT32_MAX);
}

static void decode_program(Decoder *decoder, uint32_t kernel, Program *program)
{
    const PtxFunction *source = &decoder->module->functions.items[kernel];
    decoder->common.ptx_line = source->line;
    if (!source->is_defined) decoder_fail(decoder, "'%.200s' is declared, but has no body", source->name);
    if (decoder->module->address_bits != 64) decoder_fail(decoder, "only .address_size 64 is supported");

    // Each function and each initializer can name further ones.
    LIST(Function) functions = {0};
    decoder_reach_function(decoder, kernel);
    while (functions.count < decoder->functions.count) {
        Function function = decode_function(decoder, functions.count);
        LIST_PUSH(decoder->arena, functions, function);
        while (decoder->initializers.count) {
            PendingInitializer pending = decoder->initializers.items[--decoder->initializers.count];
            decoder_initialize(decoder, pending.variable, pending.declaration);
        }
    }
    uint64_t reserved_shared_bytes = decoder_finish_shared(decoder);
    *program = (Program){
        .functions = functions.items,
        .function_count = functions.count,
        .variables = decoder->variables.items,
        .variable_count = decoder->variables.count,
        .parameter_bytes = decoder->parameter_bytes,
        .static_shared_bytes = decoder->shared_bytes,
        .reserved_shared_bytes = reserved_shared_bytes,
        .cluster = {1, 1, 1},
    };
    read_block_limits(source, program);
    decoder->common.ptx_line = source->line;
    if (decoder->placement && (program->cluster[0] | program->cluster[1] | program->cluster[2]) > 1)
        decoder_fail(decoder, "'%.200s' needs clusters of blocks, which the emulator does not have", source->name);
}

static bool decode_kernel(Decoder decoder, uint32_t kernel, Program *program)
{
    decoder.places = (PlaceFinder){.arena = decoder.arena, .module = decoder.module};
    decoder.mnemonics.arena = decoder.arena;
    if (setjmp(decoder.failure)) return false;
    decode_program(&decoder, kernel, program);
    return true;
}

bool code_decode(Arena *arena, const PtxModule *module, uint32_t kernel, Program *program, Error *error)
{
    return decode_kernel((Decoder){.arena = arena, .module = module, .error = error}, kernel, program);
}

bool code_decode_edited(Arena *arena, const PtxModule *module, uint32_t kernel, PtxBody body, Program *program,
                        Error *error)
{
    return decode_kernel((Decoder){.arena = arena, .module = module, .edited = &body, .error = error}, kernel, program);
}

bool code_decode_placed(Arena *arena, const PtxModule *module, uint32_t kernel, const Placement *placement,
                        Program *program, Error *error)
{
    return decode_kernel((Decoder){.arena = arena, .module = module, .placement = placement, .error = error}, kernel,
                         program);
}

static void decode_variables(Decoder *decoder, Program *program)
{
    for (uint32_t i = 0; i < decoder->module->variables.count; i++) {
        const PtxVariable *declaration = &decoder->module->variables.items[i];
        if (declaration->space != PTX_GLOBAL && declaration->space != PTX_CONST) continue;
        uint32_t variable = decoder_reach_variable(decoder, i);
        if (declaration->initializer.text) decoder_initialize(decoder, variable, declaration);
    }
    *program = (Program){.variables = decoder->variables.items, .variable_count = decoder->variables.count};
}

bool code_decode_variables(Arena *arena, const PtxModule *module, const Placement *placement, Program *program,
                           Error *error)
{
    Decoder decoder = {.arena = arena, .module = module, .placement = placement, .error = error};
    if (setjmp(decoder.failure)) return false;
    decode_variables(&decoder, program);
    return true;
}
