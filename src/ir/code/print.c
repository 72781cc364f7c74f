#include "ir/code/print.h"

#include <ctype.h>
#include <inttypes.h>

static const char *const SPACES[] = {"generic", "global", "constant", "shared", "local", "kernel"};
static const char *const ROUNDINGS[] = {"", ".rn", ".rz", ".rm", ".rp"};
static const char *const COMPARISONS[] = {"eq",  "ne",  "lt",  "le",  "gt",  "ge",  "equ",
                                          "neu", "ltu", "leu", "gtu", "geu", "num", "nan"};
static const char *const FLAGS[] = {"sat", "ftz",       "approx",  "integral", "wrap", "relu",
                                    "NaN", "satfinite", "xorsign", "rna",      "full"};

static void print_operand(FILE *stream, const Program *program, Operand operand)
{
    switch ((OperandKind)operand.kind) {
    case OPERAND_NONE: fputc('_', stream); break;
    case OPERAND_REGISTER: fprintf(stream, "r%u", operand.index); break;
    case OPERAND_CONSTANT:
        fprintf(stream, operand.value > UINT16_MAX ? "0x%" PRIx64 : "%" PRIu64, operand.value);
        break;
    case OPERAND_SPECIAL: fputs(SPECIAL_FACTS[operand.index].spelling, stream); break;
    case OPERAND_FUNCTION: fputs(program->functions[operand.index].name, stream); break;
    case OPERAND_VARIABLE:
        fprintf(stream, "&%s", program->variables[operand.index].name);
        if (operand.value) fprintf(stream, "%+" PRId64, (int64_t)operand.value);
    }
}

static void print_operands(FILE *stream, const Program *program, const Operand *operands, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (i) fputs(", ", stream);
        print_operand(stream, program, operands[i]);
    }
}

static void print_operation(FILE *stream, Operation operation)
{
    for (const char *at = OP_FACTS[operation.op].name; *at; at++) fputc(tolower((unsigned char)*at), stream);
    if (operation.op == OP_COMPARE)
        fprintf(stream, ".%s", COMPARISONS[operation.mode]);
    else if (operation.mode)
        fprintf(stream, ".mode%u", operation.mode);
    if (operation.mark) fprintf(stream, ".mark%u", operation.mark);
    fputs(ROUNDINGS[operation.rounding], stream);
    for (unsigned i = 0; i < COUNT_OF(FLAGS); i++)
        if (operation.flags >> i & 1) fprintf(stream, ".%s", FLAGS[i]);
    if (operation.space != SPACE_GENERIC) fprintf(stream, ".%s", SPACES[operation.space]);
    if (operation.type != TYPE_NONE) fprintf(stream, ".%s", TYPE_FACTS[operation.type].spelling);
    if (operation.from != operation.type) fprintf(stream, ".%s", TYPE_FACTS[operation.from].spelling);
}

void code_print_instruction(FILE *stream, const Program *program, const Instruction *instruction)
{
    if (instruction->guard != NO_INDEX)
        fprintf(stream, "@%sr%u ", instruction->guard_negated ? "!" : "", instruction->guard);
    print_operands(stream, program, instruction->results, instruction->result_count);
    if (instruction->result_count) fputs(" = ", stream);
    print_operation(stream, instruction->operation);
    if (instruction->source_count) fputc(' ', stream);
    print_operands(stream, program, instruction->sources, instruction->source_count);
    if (instruction->operation.op == OP_BRANCH) fprintf(stream, " %u", instruction->target);
    if (instruction->access_bytes)
        fprintf(stream, " (%u bytes at %+" PRId64 ")", instruction->access_bytes, instruction->offset);
    if (instruction->operation.op != OP_UNKNOWN || instruction->access_bytes) return;
    fprintf(stream, " (%s", instruction->mnemonic);
    if (instruction->number_sources) fprintf(stream, ", numbers 0x%x", instruction->number_sources);
    if (instruction->not_known) {
        fputs(", not known)", stream);
        return;
    }
    fprintf(stream, "%s%s%s)", instruction->touches_memory ? ", touches memory" : "",
            instruction->writes_shared ? ", writes shared" : "", instruction->writes_global ? ", writes global" : "");
}

static void print_function(FILE *stream, const Program *program, const Function *function)
{
    fprintf(stream, "%s %s(", function->is_defined ? "function" : "extern", function->name);
    print_operands(stream, program, function->parameters, function->parameter_count);
    fputs(function->result_count ? ") -> " : ")", stream);
    print_operands(stream, program, function->results, function->result_count);
    fprintf(stream, ": %u registers, %" PRIu64 " bytes of frame\n", function->register_count, function->frame_bytes);
    SourcePlace shown = {0};
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        SourcePlace place = function->instructions[i].place;
        if (place.file && (place.file != shown.file || place.line != shown.line || place.column != shown.column))
            fprintf(stream, "        // %s:%u:%u\n", place.file, place.line, place.column);
        shown = place;
        fprintf(stream, "%6u  ", i);
        code_print_instruction(stream, program, &function->instructions[i]);
        fputc('\n', stream);
    }
}

void code_print(FILE *stream, const Program *program)
{
    for (uint32_t i = 0; i < program->variable_count; i++) {
        const Variable *variable = &program->variables[i];
        fprintf(stream, "%s %s: %" PRIu64 " bytes at 0x%" PRIx64 "%s\n", SPACES[variable->space], variable->name,
                variable->bytes, variable->address, variable->initializer ? ", initialized" : "");
    }
    for (uint32_t i = 0; i < program->function_count; i++) print_function(stream, program, &program->functions[i]);
}
