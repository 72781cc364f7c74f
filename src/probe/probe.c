#include "probe/probe.h"

#include <limits.h>

#include "base/parallel.h"
#include "front/toolkit/disassemble.h"
#include "probe/kernels.h"

enum { DEFAULT_ARCH = 90, FEW_VALUES = 12, MORE_VALUES = 24 };

// The assembler also credits a line with what sets up the kernel's frame and its view of memory.
static bool is_scaffolding(const MachineInstruction *instruction)
{
    return machine_is(instruction, "NOP") || strstr(instruction->operands, "c[0x0]");
}

static void read_operation(Arena *arena, const MachineFunction *function, uint32_t line, ProbedOperation *operation)
{
    for (uint32_t i = 0; i < function->own_count; i++) {
        const MachineInstruction *instruction = &function->instructions.items[i];
        if (instruction->ptx_line != line || is_scaffolding(instruction)) continue;
        LIST_PUSH(arena, operation->opcodes, instruction->opcode);
        operation->loops |= instruction->target <= i;
    }
    operation->routine_instructions = function->instructions.count - function->own_count;
}

// How many more registers it takes to hold more 64-bit values tells how wide one is.
static unsigned register_width(const Assembly *assembly)
{
    const KernelResources *few = assembly_find(assembly, "few"), *more = assembly_find(assembly, "more");
    unsigned added = MORE_VALUES - FEW_VALUES;
    unsigned each = few && more ? (more->registers - few->registers + added / 2) / added : 0;
    return each ? 64 / each : 0;
}

static const char *refusal_of_narrow_pointers(Arena *arena, const ProbedTarget *target)
{
    KernelWriter writer = writer_start(arena, target->ptx_version, target->arch, 32);
    STRINGS_ADD(arena, writer.lines, ".visible .entry narrow() { ret; }");
    Assembly assembly;
    Error error;
    if (assemble(arena, writer_finish(&writer), target->arch, (StringList){0}, &assembly, &error)) return NULL;
    const char *reason = strrchr(error.message, ':');
    return arena_format(arena, "%s", reason ? reason + 1 + strspn(reason + 1, " ") : error.message);
}

static bool derive(Arena *arena, ProbedTarget *target, Error *error)
{
    RecipeList recipes = recipes_for(arena, target->arch);
    KernelWriter writer = writer_start(arena, target->ptx_version, target->arch, 64);
    uint32_t *lines = ARENA_NEW(arena, uint32_t, recipes.count);
    for (uint32_t i = 0; i < recipes.count; i++)
        lines[i] = write_counted_kernel(&writer, arena_format(arena, "counted%u", i), &recipes.items[i]);
    write_holding_kernel(&writer, "few", FEW_VALUES);
    write_holding_kernel(&writer, "more", MORE_VALUES);
    Assembly assembly;
    MachineCode code;
    if (!assemble(arena, writer_finish(&writer), target->arch, (StringList){0}, &assembly, error) ||
        !disassemble(arena, assembly.cubin, &code, error))
        return false;
    for (uint32_t i = 0; i < recipes.count; i++) {
        ProbedOperation operation = {.recipe = recipes.items[i]};
        const MachineFunction *function = machine_code_find(&code, arena_format(arena, "counted%u", i));
        if (function) read_operation(arena, function, lines[i], &operation);
        if (!operation.opcodes.count)
            return error_set(error, "nvdisasm shows no code for %s.%s on %s", operation.recipe.operation,
                             operation.recipe.type, arch_name(arena, target->arch));
        LIST_PUSH(arena, target->operations, operation);
    }
    target->register_bits = register_width(&assembly);
    target->narrow_pointer_refusal = refusal_of_narrow_pointers(arena, target);
    return true;
}

static bool derive_one(Arena *arena, void *targets, uint32_t index, Error *error)
{
    return derive(arena, &((ProbedTarget *)targets)[index], error);
}

static const char *measure(Arena *arena, Probe *probe)
{
    Gpu gpu;
    Error error;
    if (!gpu_open(arena, &gpu, &error)) return arena_format(arena, "%s", error.message);
    ProbedTarget *target = NULL;
    for (uint32_t i = probe->target_count; i-- > 0;)
        if (probe->targets[i].arch.number == gpu.architecture) target = &probe->targets[i];
    bool is_measured = target ? probe_measure(arena, &gpu, target, &error)
                              : error_set(&error, "the GPU here is an sm_%u", gpu.architecture);
    gpu_close(&gpu);
    return is_measured ? NULL : arena_format(arena, "%s", error.message);
}

bool probe_run(Arena *arena, ArchList archs, bool measures, uint32_t jobs, Probe *probe, Error *error)
{
    if (!archs.count) {
        uint32_t present = gpu_present();
        Arch arch = {present ? present : DEFAULT_ARCH, 0};
        if (!assembler_target_named(arena, arch_name(arena, arch), &arch, error)) return false;
        LIST_PUSH(arena, archs, arch);
    }
    *probe = (Probe){.targets = ARENA_NEW(arena, ProbedTarget, archs.count),
                     .target_count = archs.count,
                     .pointer_bits = sizeof(void *) * CHAR_BIT,
                     .host_address = (uintptr_t)ARENA_NEW(arena, char, 1)};
    const char *version = assembler_ptx_version(arena, error);
    if (!version || !machine_code_is_readable(arena, error)) return false;
    for (uint32_t i = 0; i < archs.count; i++)
        probe->targets[i] = (ProbedTarget){.arch = archs.items[i], .ptx_version = version};
    if (!parallel_for(arena, archs.count, jobs, derive_one, probe->targets, error)) return false;
    probe->why_unmeasured = measures ? measure(arena, probe) : "--no-measure was given";
    return true;
}
