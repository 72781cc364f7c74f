// Branches, calls, barriers, and the instructions of a whole warp.
#include "ir/code/decoder.h"

#include <stdlib.h>

bool lower_bare(Decoder *decoder)
{
    decoder->operands_read = decoder->statement->operand_count;
    decoder_emit(decoder, plain_operation(decoder->mnemonic.operation.op, TYPE_NONE), NULL, 0, NULL, 0);
    return true;
}

// Returns the label's statement, which becomes an instruction once the whole body is decoded.
static uint32_t find_label(Decoder *decoder, const char *name)
{
    Bound bound = name ? decoder_look_up(decoder, name) : (Bound){0};
    if (bound.kind != BOUND_LABEL) decoder_fail(decoder, "there is no label '%.200s'", name ? name : "");
    return bound.index;
}

// The directive that a label names, or NULL if it is of another kind.
static const PtxDirective *labelled(Decoder *decoder, uint32_t label, const char *kind)
{
    const PtxStatement *next = &decoder->body.items[label + 1]; // at least the closing brace follows
    return next->kind == PTX_DIRECTIVE && string_equals(next->directive->name, kind) ? next->directive : NULL;
}

bool lower_branch(Decoder *decoder)
{
    uint32_t target = find_label(decoder, decoder_operand(decoder, 0)->name);
    decoder_emit(decoder, plain_operation(OP_BRANCH, TYPE_NONE), NULL, 0, NULL, 0)->target = target;
    return true;
}

// targets = (label | stem "<" count ">") ("," ...)*
static void read_targets(Decoder *decoder, const PtxDirective *table, OperandList *targets)
{
    const char *const *words = table->words.items;
    for (uint32_t i = 0; i < table->words.count; i += 2) {
        bool is_run = i + 3 < table->words.count && *words[i + 1] == '<';
        unsigned long count = is_run ? strtoul(words[i + 2], NULL, 0) : 1;
        for (unsigned long n = 0; n < count; n++) {
            const char *name = is_run ? arena_format(decoder->arena, "%s%lu", words[i], n) : words[i];
            LIST_PUSH(decoder->arena, *targets, constant_operand(find_label(decoder, name)));
        }
        if (is_run) i += 3;
    }
}

bool lower_branch_table(Decoder *decoder)
{
    OperandList sources = {0};
    LIST_PUSH(decoder->arena, sources, source_at(decoder, 0, TYPE_U32));
    const PtxDirective *table =
        labelled(decoder, find_label(decoder, decoder_operand(decoder, 1)->name), "branchtargets");
    if (!table || !table->words.count) decoder_fail(decoder, "brx.idx needs the label of a .branchtargets list");
    read_targets(decoder, table, &sources);
    decoder_emit(decoder, plain_operation(OP_BRANCH_TABLE, TYPE_U32), NULL, 0, sources.items, sources.count);
    return true;
}

// A constant takes the type of the callee's parameter, where that is known.
static void read_arguments(Decoder *decoder, const PtxOperand *list, const PtxVariableList *declared, OperandList *out)
{
    if (declared && list->part_count > declared->count) decoder_fail(decoder, "this call has too many arguments");
    for (uint32_t i = 0; i < list->part_count; i++) {
        const PtxOperand *part = &list->parts[i];
        Bound bound = part->kind == PTX_NAME ? decoder_look_up(decoder, part->name) : (Bound){0};
        Type type = declared ? type_spelt(declared->items[i].type) : TYPE_NONE;
        if (bound.kind == BOUND_VARIABLE || type == TYPE_NONE) type = TYPE_B64;
        if (bound.kind != BOUND_REGISTER) LIST_PUSH(decoder->arena, *out, decoder_source(decoder, part, type));
        for (uint32_t lane = 0; bound.kind == BOUND_REGISTER && lane < bound.lanes; lane++)
            LIST_PUSH(decoder->arena, *out, (Operand){.kind = OPERAND_REGISTER, .index = bound.index + lane});
    }
}

// The last operand of an indirect call names its prototype, or the functions that it may reach.
static void reach_candidates(Decoder *decoder, const PtxOperand *operand)
{
    Bound bound = operand->name ? decoder_look_up(decoder, operand->name) : (Bound){0};
    const PtxDirective *list = bound.kind == BOUND_LABEL ? labelled(decoder, bound.index, "calltargets") : NULL;
    for (uint32_t i = 0; list && i < list->words.count; i += 2) decoder_look_up(decoder, list->words.items[i]);
}

// On a device, a pointer can come from another kernel or from the host.
static void reach_every_callee(Decoder *decoder, uint32_t argument_count, uint32_t result_count)
{
    for (uint32_t i = 0; i < decoder->module->functions.count; i++) {
        const PtxFunction *function = &decoder->module->functions.items[i];
        bool fits = function->parameters.count == argument_count && function->results.count == result_count;
        if (fits && !function->is_kernel) decoder_reach_function(decoder, i);
    }
}

// call ((results) ",")? callee ("," (arguments))? ("," candidates)?
bool lower_call(Decoder *decoder)
{
    static const PtxOperand EMPTY = {.kind = PTX_LIST};
    uint32_t next = 0, count = decoder->statement->operand_count;
    const PtxOperand *returned =
        decoder_operand(decoder, 0)->kind == PTX_LIST ? decoder_operand(decoder, next++) : &EMPTY;
    Operand callee = source_at(decoder, next++, TYPE_U64);
    bool has_arguments = next < count && decoder_operand(decoder, next)->kind == PTX_LIST;
    const PtxOperand *arguments = has_arguments ? decoder_operand(decoder, next++) : &EMPTY;
    if (next < count) reach_candidates(decoder, decoder_operand(decoder, next));
    if (decoder->placement && callee.kind != OPERAND_FUNCTION)
        reach_every_callee(decoder, arguments->part_count, returned->part_count);

    const PtxFunction *function = callee.kind == OPERAND_FUNCTION ? decoder->functions.items[callee.index] : NULL;
    OperandList results = {0}, sources = {0};
    LIST_PUSH(decoder->arena, sources, callee);
    read_arguments(decoder, arguments, function ? &function->parameters : NULL, &sources);
    read_arguments(decoder, returned, function ? &function->results : NULL, &results);
    for (uint32_t i = 0; i < results.count; i++)
        if (results.items[i].kind != OPERAND_REGISTER && results.items[i].kind != OPERAND_VARIABLE)
            decoder_fail(decoder, "a call returns into registers or parameters");
    decoder_emit(decoder, plain_operation(OP_CALL, TYPE_NONE), results.items, results.count, sources.items,
                 sources.count);
    return true;
}

// bar number ("," threads)?, and bar.red result "," number ("," threads)? "," predicate
bool lower_barrier(Decoder *decoder)
{
    Operation operation = decoder->mnemonic.operation;
    uint32_t reduces = operation.mode != BARRIER_SYNC && operation.mode != BARRIER_ARRIVE;
    if (reduces != (operation.type != TYPE_NONE)) return false;
    bool has_threads = decoder->statement->operand_count > 1 + 2 * reduces;
    Operand result = {0}, sources[3];
    sources[0] = source_at(decoder, reduces, TYPE_U32);
    sources[1] = has_threads ? source_at(decoder, reduces + 1, TYPE_U32) : constant_operand(0);
    if (reduces) {
        sources[2] = source_at(decoder, 2U + has_threads, TYPE_PRED);
        result = result_at(decoder, 0, operation.type);
    }
    decoder_emit(decoder, operation, &result, reduces, sources, 2 + reduces);
    return true;
}

bool lower_warp_barrier(Decoder *decoder)
{
    Operand members = source_at(decoder, 0, TYPE_U32);
    decoder_emit(decoder, (Operation){.op = OP_BARRIER, .mode = BARRIER_WARP}, NULL, 0, &members, 1);
    return true;
}

bool lower_collective(Decoder *decoder)
{
    static const uint8_t REDUCERS[] = {OP_ADD, OP_MIN, OP_MAX, OP_AND, OP_OR, OP_XOR}; // in the order of redux's modes
    Operation operation = decoder->mnemonic.operation;
    uint32_t count = (uint32_t)OP_FACTS[operation.op].sources;
    Operand results[2], sources[4];
    for (uint32_t i = 1; i <= count; i++) {
        bool lacks_members = i == count && !decoder_has_word(decoder, "sync"); // the forms before sm_70
        sources[i - 1] =
            lacks_members ? constant_operand(UINT32_MAX) : source_at(decoder, i, decoder_shape_type(decoder, i));
    }
    if (operation.op == OP_MATCH) operation.type = TYPE_B32;
    if (operation.op == OP_VOTE) operation.from = TYPE_PRED;
    if (operation.op == OP_REDUCE) operation.mode = REDUCERS[operation.mode];
    const PtxOperand *first = decoder_operand(decoder, 0);
    bool is_pair = first->kind == PTX_PAIR;
    results[0] = decoder_result(decoder, is_pair ? &first->parts[0] : first, operation.type);
    if (is_pair) results[1] = decoder_result(decoder, &first->parts[1], TYPE_PRED);
    decoder_emit(decoder, operation, results, is_pair ? 2 : 1, sources, count);
    return true;
}
