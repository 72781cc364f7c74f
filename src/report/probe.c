#include "report/probe.h"

#include <math.h>

#include "report/report.h"
#include "report/table.h"

static bool is_measured(const void *owner)
{
    const OperationAnswer *operation = owner;
    bool has_figure = false;
    for (ProbedFigure figure = 0; figure < FIGURE_COUNT; figure++) has_figure |= operation->figures[figure] > 0;
    return has_figure;
}

// clang-format off
static const Schema MEMORY_SCHEMA = STRUCT(ProbedMemory,
    {"gpu", FIELD(ProbedMemory, gpu)},
    {"address", FIELD(ProbedMemory, address)},
    {"address_bits", FIELD(ProbedMemory, address_bits), KEY_ALWAYS});

static const Schema TARGET_SCHEMA = STRUCT(TargetAnswer,
    {"arch", FIELD(TargetAnswer, arch)},
    {"register_bits", FIELD(TargetAnswer, register_bits), KEY_ALWAYS},
    {"refuses_32_bit_pointers", FIELD(TargetAnswer, narrow_pointer_refusal)},
    {"integers", FIELD(TargetAnswer, integers)},
    {"floats", FIELD(TargetAnswer, floats)},
    {"measured", FIELD_AS(TargetAnswer, measured, POINTER_TO(&MEMORY_SCHEMA))});

static const Schema FIGURES_SCHEMA = STRUCT(OperationAnswer,
    {"results_per_cycle", FIELD(OperationAnswer, figures[FIGURE_THROUGHPUT])},
    {"latency_cycles", FIELD(OperationAnswer, figures[FIGURE_LATENCY])},
    {"gigabytes_per_second", FIELD(OperationAnswer, figures[FIGURE_BANDWIDTH])});

static const Schema OPERATION_SCHEMA = STRUCT(OperationAnswer,
    {"name", FIELD(OperationAnswer, name)},
    {"arch", FIELD(OperationAnswer, arch)},
    {"native", FIELD(OperationAnswer, is_native), KEY_ALWAYS},
    {"instructions", FIELD(OperationAnswer, instructions), KEY_ALWAYS},
    {"in_routine", FIELD(OperationAnswer, in_routine)},
    {"loops", FIELD(OperationAnswer, loops)},
    {"opcodes", FIELD(OperationAnswer, opcodes)},
    {"measured", SAME_STRUCT(&FIGURES_SCHEMA), .is_written = is_measured});

const Schema PROBE_REPORT_SCHEMA = STRUCT(ProbeReport,
    {"schema", FIELD(ProbeReport, schema)},
    {"pointer_bits", FIELD(ProbeReport, pointer_bits)},
    {"host", FIELD_AS(ProbeReport, host, &MEMORY_SCHEMA)},
    {"not_measured", FIELD(ProbeReport, not_measured)},
    {"targets", FIELD_AS(ProbeReport, targets, LIST_OF(&TARGET_SCHEMA))},
    {"operations", FIELD_AS(ProbeReport, operations, LIST_OF(&OPERATION_SCHEMA))});
// clang-format on

static const ProbedOperation *find(const ProbedTarget *target, const char *operation, const char *type)
{
    const ProbedOperation *found = target->operations.items;
    while (!string_equals(found->recipe.operation, operation) || !string_equals(found->recipe.type, type)) found++;
    return found;
}

static uint32_t count(const ProbedTarget *target, const char *operation, const char *type)
{
    return probed_instructions(find(target, operation, type));
}

static const char *integer_advice(Arena *arena, const ProbedTarget *target)
{
    bool is_dearer = count(target, "mul", "i64") > count(target, "mul", "i32");
    bool short_saves = count(target, "add", "i16") < count(target, "add", "i32");
    return arena_format(arena,
                        "%s: in 32 and 64 bits, add takes %u and %u instructions, mul %u and %u, div %u and %u%s",
                        is_dearer ? "use 32-bit types where values fit" : "use either width",
                        count(target, "add", "i32"), count(target, "add", "i64"), count(target, "mul", "i32"),
                        count(target, "mul", "i64"), count(target, "div", "i32"), count(target, "div", "i64"),
                        short_saves ? "" : "; shorter types save only memory");
}

static const char *float_advice(Arena *arena, const ProbedTarget *target)
{
    double single = find(target, "mad", "f32")->throughput, wide = find(target, "mad", "f64")->throughput;
    const char *rate = single > 0 && wide > 0 ? arena_format(arena, "and was measured %.1f times slower", single / wide)
                                              : "but its rate depends on the card and was not measured";
    return arena_format(arena, "use float: double is %s, %s; f16 is %s, and bf16 is %s",
                        count(target, "mad", "f64") == 1 ? "native" : "emulated", rate,
                        count(target, "mad", "f16") == 1 ? "native" : "emulated",
                        count(target, "mad", "bf16") == 1 ? "native" : "emulated");
}

static ProbedMemory memory_at(Arena *arena, const char *gpu, uint64_t address)
{
    return (ProbedMemory){gpu, arena_format(arena, "%#llx", (unsigned long long)address), wide_bit_length(address)};
}

static TargetAnswer describe_target(Arena *arena, const ProbedTarget *target)
{
    ProbedMemory memory = memory_at(arena, target->gpu_name, target->device_address);
    return (TargetAnswer){.arch = arch_name(arena, target->arch),
                          .register_bits = target->register_bits,
                          .narrow_pointer_refusal = target->narrow_pointer_refusal,
                          .integers = integer_advice(arena, target),
                          .floats = float_advice(arena, target),
                          .measured = target->gpu_name ? arena_copy(arena, &memory, 1, sizeof memory) : NULL};
}

// To a fraction that is short in decimal too.
static double rounded(double figure)
{
    return figure > 0 ? round(figure * 64) / 64 : 0;
}

static OperationAnswer describe_operation(Arena *arena, const ProbedTarget *target, const ProbedOperation *operation)
{
    return (OperationAnswer){.name = arena_format(arena, "%s.%s", operation->recipe.operation, operation->recipe.type),
                             .operation = operation->recipe.operation,
                             .type = operation->recipe.type,
                             .arch = arch_name(arena, target->arch),
                             .is_native = probed_instructions(operation) == 1,
                             .loops = operation->loops,
                             .instructions = probed_instructions(operation),
                             .in_routine = operation->routine_instructions,
                             .opcodes = operation->opcodes,
                             .figures = {[FIGURE_THROUGHPUT] = rounded(operation->throughput),
                                         [FIGURE_LATENCY] = rounded(operation->latency),
                                         [FIGURE_BANDWIDTH] = rounded(operation->bandwidth / 1e9)}};
}

ProbeReport probe_report(Arena *arena, const Probe *probe)
{
    ProbeReport report = {REPORT_SCHEMA, probe->pointer_bits, memory_at(arena, NULL, probe->host_address),
                          .not_measured = probe->why_unmeasured};
    for (const ProbedTarget *target = probe->targets; target < probe->targets + probe->target_count; target++) {
        LIST_PUSH(arena, report.targets, describe_target(arena, target));
        FOR_EACH (operation, target->operations)
            LIST_PUSH(arena, report.operations, describe_operation(arena, target, operation));
    }
    return report;
}

static void write_answer(FILE *stream, const ProbeReport *report, const TargetAnswer *target)
{
    const ProbedMemory *memory = target->measured ? target->measured : &report->host;
    (void)fprintf(stream, "%s has %u-bit registers and %u-bit pointers\n", target->arch, target->register_bits,
                  report->pointer_bits);
    (void)fprintf(stream, "  addresses  use %u bits %s (a buffer is at %s)\n", memory->address_bits,
                  target->measured ? "on this GPU" : "on this host, whose address space a GPU shares", memory->address);
    if (target->narrow_pointer_refusal && *target->narrow_pointer_refusal)
        (void)fprintf(stream, "  pointers   cannot have 32 bits; ptxas says: %s\n", target->narrow_pointer_refusal);
    (void)fprintf(stream, "  integers   %s\n  floats     %s\n\n", target->integers, target->floats);
}

// A table has a row for each operation and target, and a column for each type.
typedef struct {
    bool is_of_loads; // or else of all other operations
    bool is_measured; // its cells hold `figure`, and not counts of instructions
    ProbedFigure figure;
} Matrix;

static const char *cell_text(Arena *arena, const OperationAnswer *operation, Matrix matrix)
{
    double figure = operation->figures[matrix.figure];
    if (matrix.is_measured) return figure > 0 ? arena_format(arena, "%.*f", figure < 100, figure) : "?";
    return arena_format(arena, "%u%s%s", operation->instructions - operation->in_routine,
                        operation->in_routine ? arena_format(arena, "+%u", operation->in_routine) : "",
                        operation->loops ? "*" : "");
}

static const OperationAnswer *find_answer(const ProbeReport *report, const char *arch, const char *name,
                                          const char *type)
{
    FOR_EACH (operation, report->operations)
        if (string_equals(operation->operation, name) && string_equals(operation->type, type) &&
            string_equals(operation->arch, arch))
            return operation;
    return NULL;
}

static void write_matrix(FILE *stream, Arena *arena, const ProbeReport *report, Matrix matrix)
{
    NameCounter rows = {0}, types = {0};
    FOR_EACH (operation, report->operations) {
        if (string_equals(operation->operation, "ld") != matrix.is_of_loads) continue;
        counter_add(arena, &rows, operation->operation);
        counter_add(arena, &types, operation->type);
    }
    Table table = {0};
    table_start_row(arena, &table);
    STRINGS_ADD(arena, table.items[0], "", "");
    strings_append(arena, &table.items[0], types.names);
    FOR_EACH_POINTER (row, rows.names)
        FOR_EACH (target, report->targets) {
            if (matrix.is_measured && !target->measured) continue;
            table_start_row(arena, &table);
            table_add(arena, &table, row);
            table_add(arena, &table, !matrix.is_measured && report->targets.count > 1 ? target->arch : "");
            FOR_EACH_POINTER (type, types.names) {
                const OperationAnswer *operation = find_answer(report, target->arch, row, type);
                table_add(arena, &table, operation ? cell_text(arena, operation, matrix) : "-");
            }
        }
    table_write(stream, arena, table, "  ", "<<>");
}

static void write_measurements(FILE *stream, Arena *arena, const ProbeReport *report, const char *gpu)
{
    (void)fprintf(stream, "\nMeasured on %s: results a cycle on one multiprocessor\n", gpu);
    write_matrix(stream, arena, report, (Matrix){.is_measured = true, .figure = FIGURE_THROUGHPUT});
    (void)fprintf(stream, "\nMeasured on %s: cycles until the result can be used\n", gpu);
    write_matrix(stream, arena, report, (Matrix){.is_measured = true, .figure = FIGURE_LATENCY});
    (void)fprintf(stream, "\nMeasured on %s: GB/s read and written, when each thread copies one element\n", gpu);
    write_matrix(stream, arena, report, (Matrix){.is_of_loads = true, .is_measured = true, .figure = FIGURE_BANDWIDTH});
}

void probe_write_text(FILE *stream, const void *document)
{
    const ProbeReport *report = document;
    Arena arena = {0};
    FOR_EACH (target, report->targets) write_answer(stream, report, target);
    (void)fputs("Derived from machine code: instructions for one operation. 1 is native, and more is emulated;\n"
                "+N is a routine that may be called, and * is a loop.\n",
                stream);
    write_matrix(stream, &arena, report, (Matrix){.is_of_loads = false});
    (void)fputc('\n', stream);
    write_matrix(stream, &arena, report, (Matrix){.is_of_loads = true});
    FOR_EACH (target, report->targets)
        if (target->measured) write_measurements(stream, &arena, report, target->measured->gpu);
    if (report->not_measured)
        (void)fprintf(stream, "\nThroughput, latency and bandwidth were not measured: %s.\n", report->not_measured);
    arena_release(&arena);
}
