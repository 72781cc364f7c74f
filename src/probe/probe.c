#include "probe/probe.h"

#include <limits.h>

#include "base/parallel.h"
#include "front/toolkit/disassemble.h"
#include "probe/kernels.h"
#include "report/report.h"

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
    operation->in_routine = function->instructions.count - function->own_count;
    operation->instructions = operation->opcodes.count + operation->in_routine;
    operation->is_native = operation->instructions == 1;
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

static bool derive(Arena *arena, void *targets, uint32_t index, Error *error)
{
    ProbedTarget *target = (ProbedTarget *)targets + index;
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
        Recipe recipe = recipes.items[i];
        ProbedOperation operation = {recipe, arena_format(arena, "%s.%s", recipe.operation, recipe.type),
                                     .arch = target->name};
        const MachineFunction *function = machine_code_find(&code, arena_format(arena, "counted%u", i));
        if (function) read_operation(arena, function, lines[i], &operation);
        if (!operation.opcodes.count)
            return error_set(error, "nvdisasm shows no code for %s on %s", operation.name, target->name);
        LIST_PUSH(arena, target->operations, operation);
    }
    target->register_bits = register_width(&assembly);
    target->narrow_pointer_refusal = refusal_of_narrow_pointers(arena, target);
    return true;
}

static ProbedMemory memory_at(Arena *arena, const char *gpu, uint64_t address)
{
    return (ProbedMemory){gpu, arena_format(arena, "%#llx", (unsigned long long)address), wide_bit_length(address)};
}

static const char *measure(Arena *arena, Probe *probe)
{
    Gpu gpu;
    Error error;
    if (!gpu_open(arena, &gpu, &error)) return arena_format(arena, "%s", error.message);
    ProbedTarget *target = NULL;
    FOR_EACH (other, probe->targets)
        if (!target && other->arch.number == gpu.architecture) target = other;
    uint64_t address = 0;
    bool is_measured = target ? probe_measure(arena, &gpu, target, &address, &error)
                              : error_set(&error, "the GPU here is an sm_%u", gpu.architecture);
    if (target && is_measured) {
        target->measured = ARENA_NEW(arena, ProbedMemory, 1);
        *target->measured = memory_at(arena, gpu.name, address);
    }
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
    *probe = (Probe){REPORT_SCHEMA, sizeof(void *) * CHAR_BIT,
                     .host = memory_at(arena, NULL, (uintptr_t)ARENA_NEW(arena, char, 1))};
    const char *version = assembler_ptx_version(arena, error);
    if (!version || !machine_code_is_readable(arena, error)) return false;
    FOR_EACH (arch, archs)
        LIST_PUSH(arena, probe->targets, (ProbedTarget){*arch, arch_name(arena, *arch), .ptx_version = version});
    if (!parallel_for(arena, archs.count, jobs, derive, probe->targets.items, error)) return false;
    probe->why_unmeasured = measures ? measure(arena, probe) : "--no-measure was given";
    probe_conclude(arena, probe);
    return true;
}
