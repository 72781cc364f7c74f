#include "front/ptx/print.h"

#include "front/ptx/grammar.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    FILE *stream;
    Arena *scratch; // holds one item's parts at a time
    const PtxModule *module;
    Error *error;
    bool needs_comma; // before the next part of an initializer
} Printer;

static void print_integer(FILE *stream, uint64_t value)
{
    if ((int64_t)value == INT64_MIN)
        fprintf(stream, "0x%" PRIX64, value);
    else
        fprintf(stream, "%" PRId64, (int64_t)value);
}

static void print_offset(FILE *stream, const PtxOperand *name)
{
    if (!name->has_offset && !name->value) return;
    fputc('+', stream);
    print_integer(stream, name->value);
}

static void print_operand(FILE *stream, const PtxOperand *operand);

static void print_operands(FILE *stream, const PtxOperand *operands, uint32_t count, const char *separator)
{
    for (uint32_t i = 0; i < count; i++) {
        if (i) fputs(separator, stream);
        print_operand(stream, &operands[i]);
    }
}

static void print_parts(FILE *stream, const PtxOperand *operand, const char brackets[2])
{
    fputc(brackets[0], stream);
    print_operands(stream, operand->parts, operand->part_count, ", ");
    fputc(brackets[1], stream);
}

static void print_operand(FILE *stream, const PtxOperand *operand)
{
    if (operand->prefix) fputc(operand->prefix, stream);
    if (operand->name) fputs(operand->name, stream);
    switch ((PtxOperandKind)operand->kind) {
    case PTX_NAME: print_offset(stream, operand); break;
    case PTX_INTEGER: print_integer(stream, operand->value); break;
    case PTX_SINGLE: fprintf(stream, "0f%08" PRIX64, operand->value); break;
    case PTX_DOUBLE: fprintf(stream, "0d%016" PRIX64, operand->value); break;
    case PTX_ELEMENT:
    case PTX_ADDRESS: print_parts(stream, operand, "[]"); break;
    case PTX_VECTOR: print_parts(stream, operand, "{}"); break;
    case PTX_LIST: print_parts(stream, operand, "()"); break;
    case PTX_PAIR: print_operands(stream, operand->parts, operand->part_count, "|"); break;
    }
    if (operand->is_unified) fputs(".unified", stream);
}

static void print_instruction(FILE *stream, const PtxInstruction *instruction)
{
    if (instruction->guard) fprintf(stream, "@%s%s ", instruction->guard_negated ? "!" : "", instruction->guard);
    fputs(instruction->mnemonic, stream);
    if (instruction->operand_count) fputc(' ', stream);
    print_operands(stream, instruction->operands, instruction->operand_count, ", ");
    fputc(';', stream);
}

static void print_directive(FILE *stream, const PtxDirective *directive)
{
    fprintf(stream, ".%s", directive->name);
    for (uint32_t i = 0; i < directive->words.count; i++) {
        const char *word = directive->words.items[i];
        if (*word != ',') fputc(' ', stream);
        fputs(word, stream);
    }
    if (directive->has_semicolon) fputc(';', stream);
    if (!directive->block.text) return;
    fputc(' ', stream);
    fwrite(directive->block.text, 1, directive->block.length, stream);
}

static void print_attribute(FILE *stream, const PtxDirective *attribute)
{
    if (!attribute) return;
    fputc(' ', stream);
    print_directive(stream, attribute);
}

static void print_linkage(FILE *stream, PtxLinkage linkage)
{
    if (linkage != PTX_INTERNAL) fprintf(stream, "%s ", PTX_LINKAGES[linkage]);
}

static void print_declarator(FILE *stream, const PtxVariable *variable)
{
    print_linkage(stream, variable->linkage);
    fputs(PTX_SPACES[variable->space], stream);
    print_attribute(stream, variable->attribute);
    if (variable->alignment) fprintf(stream, " .align %u", variable->alignment);
    if (variable->lanes > 1) fprintf(stream, " .v%u", variable->lanes);
    fprintf(stream, " .%s", variable->type);
    if (variable->is_pointer) fputs(" .ptr", stream);
    if (variable->pointer_space != PTX_REG) fprintf(stream, " %s", PTX_SPACES[variable->pointer_space]);
    if (variable->pointer_alignment) fprintf(stream, " .align %u", variable->pointer_alignment);
    fprintf(stream, " %s", variable->name);
    if (variable->is_run) fprintf(stream, "<%u>", variable->run_length);
    for (uint32_t i = 0; i < variable->dimensions.count; i++)
        fprintf(stream, "[%.0" PRIu64 "]", variable->dimensions.items[i]); // the precision leaves out a 0
}

static void print_initial(void *context, const PtxInitial *initial)
{
    Printer *printer = context;
    FILE *stream = printer->stream;
    if (printer->needs_comma && initial->brace != '}') fputs(", ", stream);
    printer->needs_comma = initial->brace != '{';
    if (initial->brace) {
        fputc(initial->brace, stream);
        return;
    }
    if (initial->field) fprintf(stream, "%s = ", initial->field);
    if (initial->mask) fprintf(stream, "0x%" PRIX64 "(", initial->mask);
    if (initial->is_generic) {
        fprintf(stream, "generic(%s)", initial->value.name);
        print_offset(stream, &initial->value);
    } else {
        print_operand(stream, &initial->value);
    }
    if (initial->mask) fputc(')', stream);
}

static bool print_variable(Printer *printer, const PtxVariable *variable)
{
    print_declarator(printer->stream, variable);
    if (variable->initializer.text) {
        fputs(" = ", printer->stream);
        printer->needs_comma = false;
        if (!ptx_walk_initializer(printer->scratch, printer->module, variable, print_initial, printer, printer->error))
            return false;
    }
    fputc(';', printer->stream);
    return true;
}

static void print_location(FILE *stream, const PtxLocation *location)
{
    PtxPosition at = location->position, caller = location->inlined_at;
    fprintf(stream, ".loc %u %u %u", at.file, at.line, at.column);
    if (location->function.name) {
        fputs(", function_name ", stream);
        print_operand(stream, &location->function);
        fprintf(stream, ", inlined_at %u %u %u", caller.file, caller.line, caller.column);
    }
    if (location->call_chain) fprintf(stream, " // %s", location->call_chain);
}

static bool print_body(Printer *printer, const PtxBody *body)
{
    FILE *stream = printer->stream;
    for (uint32_t i = 0; i < body->count; i++) {
        const PtxStatement *statement = &body->items[i];
        bool is_outermost_brace = i == 0 || i + 1 == body->count;
        fputs(statement->kind == PTX_LABEL || is_outermost_brace ? "\n" : "\n\t", stream);
        switch (statement->kind) {
        case PTX_INSTRUCTION: print_instruction(stream, &statement->instruction); break;
        case PTX_LABEL: fprintf(stream, "%s:", statement->label); break;
        case PTX_LOCATION: print_location(stream, statement->location); break;
        case PTX_DIRECTIVE: print_directive(stream, statement->directive); break;
        case PTX_OPEN_SCOPE: fputc('{', stream); break;
        case PTX_CLOSE_SCOPE: fputc('}', stream); break;
        case PTX_DECLARATION:
            if (!print_variable(printer, statement->variable)) return false;
        }
    }
    return true;
}

void ptx_print_body(FILE *stream, Arena *arena, const PtxModule *module, PtxBody body)
{
    Error error;
    bool is_whole =
        print_body(&(Printer){.stream = stream, .scratch = arena, .module = module, .error = &error}, &body);
    fprintf(stream, "%s\n", is_whole ? "" : error.message);
}

static void print_parameters(FILE *stream, const PtxVariableList *parameters, const char *separator)
{
    fputc('(', stream);
    for (uint32_t i = 0; i < parameters->count; i++) {
        fprintf(stream, "%s%s", i ? "," : "", separator);
        print_declarator(stream, &parameters->items[i]);
    }
    fputc(')', stream);
}

static bool print_function(Printer *printer, const PtxFunction *function, const PtxBody *edited)
{
    FILE *stream = printer->stream;
    fputc('\n', stream);
    print_linkage(stream, function->linkage);
    fputs(function->is_kernel ? ".entry" : ".func", stream);
    print_attribute(stream, function->attribute);
    if (function->results.count) {
        fputc(' ', stream);
        print_parameters(stream, &function->results, "");
    }
    fprintf(stream, " %s", function->name);
    print_parameters(stream, &function->parameters, "\n\t");
    for (uint32_t i = 0; i < function->directives.count; i++) {
        fputc('\n', stream);
        print_directive(stream, &function->directives.items[i]);
    }
    if (!function->is_defined) {
        fputc(';', stream);
        return true;
    }
    if (edited) return print_body(printer, edited);
    PtxBody body;
    return ptx_parse_body(printer->scratch, printer->module, function, &body, printer->error) &&
           print_body(printer, &body);
}

static void print_file(FILE *stream, const PtxFile *file)
{
    fprintf(stream, ".file %u \"", file->number);
    for (const char *at = file->path; *at; at++) {
        if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
            fprintf(stream, "\\%03o", (unsigned char)*at);
        else
            fputc(*at, stream);
    }
    fputc('"', stream);
    if (file->timestamp || file->bytes) fprintf(stream, ", %" PRIu64 ", %" PRIu64, file->timestamp, file->bytes);
}

static bool print_section(Printer *printer, const PtxSection *section)
{
    PtxBody body;
    fprintf(printer->stream, ".section %s", section->name);
    return ptx_parse_section(printer->scratch, printer->module, section, &body, printer->error) &&
           print_body(printer, &body);
}

static bool print_item(Printer *printer, PtxItem item, const PtxBody *const *edited)
{
    const PtxModule *module = printer->module;
    switch (item.kind) {
    case PTX_ITEM_DIRECTIVE: print_directive(printer->stream, &module->directives.items[item.index]); break;
    case PTX_ITEM_FILE: print_file(printer->stream, &module->files.items[item.index]); break;
    case PTX_ITEM_VARIABLE: return print_variable(printer, &module->variables.items[item.index]);
    case PTX_ITEM_SECTION: return print_section(printer, &module->sections.items[item.index]);
    case PTX_ITEM_PROTOTYPE: return print_function(printer, &module->prototypes.items[item.index], NULL);
    case PTX_ITEM_FUNCTION:
        return print_function(printer, &module->functions.items[item.index], edited ? edited[item.index] : NULL);
    }
    return true;
}

bool ptx_print(FILE *stream, Arena *arena, const PtxModule *module, const PtxBody *const *edited, Error *error)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    Printer printer = {.stream = stream, .scratch = &scratch, .module = module, .error = error};
    bool ok = true;
    for (uint32_t i = 0; ok && i < module->items.count; i++) {
        ok = print_item(&printer, module->items.items[i], edited);
        fputc('\n', stream);
        arena_release(&scratch);
    }
    return ok;
}

bool ptx_text(Arena *arena, const PtxModule *module, const PtxBody *const *edited, Bytes *text, Error *error)
{
    char *printed = NULL;
    FILE *stream = open_memstream(&printed, &text->length);
    if (!stream) return error_set(error, "out of memory");
    // CUDA 12's fatbinary drops the first line of the PTX that it embeds, so that must not be `.version`.
    fputs("// Written by cuwidth\n", stream);
    bool is_printed = ptx_print(stream, arena, module, edited, error);
    if (fclose(stream) != 0) is_printed = error_set(error, "out of memory");
    if (is_printed) text->data = arena_text(arena, printed, text->length);
    free(printed);
    return is_printed;
}
