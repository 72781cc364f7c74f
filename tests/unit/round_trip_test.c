// Each case's PTX, printed from its parsed form, must assemble to the same machine code. It must also decode, with
// each register as wide as its operation says.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>
#include <gelf.h>
#include <glob.h>

#include "base/process.h"
#include "front/ptx/print.h"
#include "ir/code/code.h"

static Arena arena;
static Error error;
static const char *folder;

static void require(bool ok)
{
    if (!ok) fail_msg("%s", error.message);
}

// Runs one of the toolkit's programs, and returns the path of its output.
static const char *produce(const char *name, const char *program, const char *const *arguments)
{
    const char *output = path_join(&arena, folder, name), *path = process_find_program(&arena, program);
    assert_non_null(path);
    Command command = {0};
    STRINGS_ADD(&arena, command.arguments, path, "-o", output);
    strings_append_table(&arena, &command.arguments, arguments);
    ProcessResult result;
    require(process_run(&arena, &command, &result, &error));
    if (result.status) fail_msg("%s", result.output.data);
    return output;
}

typedef struct {
    const char *name;
    Bytes code;
} TextSection;

typedef LIST(TextSection) TextSections;

static TextSections assemble(const char *path, const char *target)
{
    Bytes cubin;
    require(file_read(&arena, produce("out.cubin", "ptxas", (const char *[]){"-arch", target, path, NULL}), &cubin,
                      &error));
    Elf *elf = elf_memory((char *)cubin.data, cubin.length);
    size_t names;
    assert_int_equal(elf_getshdrstrndx(elf, &names), 0);
    TextSections sections = {0};
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        const char *name = elf_strptr(elf, names, gelf_getshdr(section, &header)->sh_name);
        if (string_after(name, ".text."))
            LIST_PUSH(
                &arena, sections,
                (TextSection){arena_text(&arena, name, strlen(name)), {cubin.data + header.sh_offset, header.sh_size}});
    }
    elf_end(elf);
    return sections;
}

static void check_machine_code(const PtxModule *module)
{
    const char *printed = path_join(&arena, folder, "printed.ptx");
    FILE *stream = fopen(printed, "w");
    require(ptx_print(stream, &arena, module, NULL, &error));
    assert_int_equal(fclose(stream), 0);
    TextSections before = assemble(module->path, module->target), after = assemble(printed, module->target);
    assert_true(before.count > 0);
    assert_int_equal(before.count, after.count);
    for (uint32_t i = 0; i < before.count && i < after.count; i++) {
        TextSection a = before.items[i], b = after.items[i];
        if (!string_equals(a.name, b.name) || a.code.length != b.code.length ||
            memcmp(a.code.data, b.code.data, a.code.length) != 0)
            fail_msg("%s: %s differs", module->path, a.name);
    }
}

static bool has_width(const Function *function, Operand operand, Type type)
{
    return operand.kind != OPERAND_REGISTER || function->register_bits[operand.index] == type_bits(type);
}

static bool is_well_formed(const Function *function, const Instruction *instruction)
{
    Operation operation = instruction->operation;
    OpFacts facts = OP_FACTS[operation.op];
    bool ok = (facts.sources < 0 || instruction->source_count == facts.sources) &&
              instruction->target < function->instruction_count;
    if (facts.role == ROLE_PURE) ok &= has_width(function, instruction->sources[0], operation.from);
    for (uint32_t i = 0; (facts.role == ROLE_PURE || facts.role == ROLE_MEMORY) && i < instruction->result_count; i++)
        ok &= has_width(function, instruction->results[i], operation.type);
    for (uint32_t i = 1; operation.op == OP_STORE && i < instruction->source_count; i++)
        ok &= has_width(function, instruction->sources[i], operation.type);
    return ok;
}

static void check_decoding(const PtxModule *module, uint32_t kernel)
{
    Program program;
    require(code_decode(&arena, module, kernel, &program, &error));
    for (const Function *function = program.functions; function < program.functions + program.function_count;
         function++)
        for (uint32_t i = 0; i < function->instruction_count; i++)
            if (!is_well_formed(function, &function->instructions[i]))
                fail_msg("%s:%u is decoded wrongly", module->path, function->instructions[i].ptx_line);
}

static void check_file(const char *path)
{
    Bytes text;
    PtxModule module;
    require(file_read(&arena, path, &text, &error));
    require(ptx_parse(&arena, path, text.data, text.length, &module, &error));
    check_machine_code(&module);
    for (uint32_t i = 0; i < module.functions.count; i++)
        if (module.functions.items[i].is_kernel) check_decoding(&module, i);
}

static void check_files(const char *pattern)
{
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) check_file(found.gl_pathv[i]);
    globfree(&found);
}

static void cuda_cases(void **state)
{
    (void)state;
    const char *compiled = getenv("CUWIDTH_CASE_PTX");
    assert_non_null(compiled);
    check_files(path_join(&arena, compiled, "*.ptx"));
}

static void triton_cases(void **state)
{
    (void)state;
    check_files("tests/cases/triton/*/*.ptx");
}

static void corners_of_the_grammar(void **state)
{
    (void)state;
    check_file("tests/data/grammar.ptx");
}

static void debug_build(void **state)
{
    (void)state;
    check_file(
        produce("debug.ptx", "nvcc", (const char *[]){"-ptx", "-G", "-arch=sm_75", "tests/data/debug_build.cu", NULL}));
}

static int set_up(void **state)
{
    (void)state;
    folder = folder_make_temporary(&arena, &error);
    return !folder || elf_version(EV_CURRENT) == EV_NONE;
}

static int tear_down(void **state)
{
    (void)state;
    folder_remove(folder);
    arena_release(&arena);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cuda_cases),
        cmocka_unit_test(triton_cases),
        cmocka_unit_test(corners_of_the_grammar),
        cmocka_unit_test(debug_build),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
