// What follows from a probe, and its JSON and its text.
#include <math.h>

#include "probe/probe.h"
#include "report/table.h"

static bool is_measured(const void *owner)
{
    const ProbedOperation *operation = owner;
    bool has_figure = false;
    for (ProbedFigure figure = 0; figure < FIGURE_COUNT; figure++) has_figure |= operation->figures[figure] > 0;
    return has_figure;
}

// clang-format off
static const Schema MEMORY_SCHEMA = STRUCT(ProbedMemory,
    {"gpu", FIELD(ProbedMemory, gpu)},
    {"address", FIELD(ProbedMemory, address)},
    {"address_bits", FIELD(ProbedMemory, address_bits), KEY_ALWAYS});

static const Schema TARGET_SCHEMA = STRUCT(ProbedTarget,
    {"arch", FIELD(ProbedTarget, name)},
    {"register_bits", FIELD(ProbedTarget, register_bits), KEY_ALWAYS},
    {"refuses_32_bit_pointers", FIELD(ProbedTarget, narrow_pointer_refusal)},
    {"integers", FIELD(ProbedTarget, integers)},
    {"floats", FIELD(ProbedTarget, floats)},
    {"measured", FIELD_AS(ProbedTarget, measured, POINTER_TO(&MEMORY_SCHEMA))});

static const Schema FIGURES_SCHEMA = STRUCT(ProbedOperation,
    {"results_per_cycle", FIELD(ProbedOperation, figures[FIGURE_THROUGHPUT])},
    {"latency_cycles", FIELD(ProbedOperation, figures[FIGURE_LATENCY])},
    {"gigabytes_per_second", FIELD(ProbedOperation, figures[FIGURE_BANDWIDTH])});

static const Schema OPERATION_SCHEMA = STRUCT(ProbedOperation,
    {"name", FIELD(ProbedOperation, name)},
    {"arch", FIELD(ProbedOperation, arch)},
    {"native", FIELD(ProbedOperation, is_native), KEY_ALWAYS},
    {"instructions", FIELD(ProbedOperation, instructions), KEY_ALWAYS},
    {"in_routine", FIELD(ProbedOperation, in_routine)},
    {"loops", FIELD(ProbedOperation, loops)},
    {"opcodes", FIELD(ProbedOperation, opcodes)},
    {"measured", SAME_STRUCT(&FIGURES_SCHEMA), .is_written = is_measured});

const Schema PROBE_SCHEMA = STRUCT(Probe,
    {"schema", FIELD(Probe, schema)},
    {"pointer_bits", FIELD(Probe, pointer_bits)},
    {"host", FIELD_AS(Probe, host, &MEMORY_SCHEMA)},
    {"not_measured", FIELD(Probe, why_unmeasured)},
    {"targets", FIELD_AS(Probe, targets, LIST_OF(&TARGET_SCHEMA))},
    {"operations", FIELD_AS(Probe, operations, LIST_OF(POINTER_TO(&OPERATION_SCHEMA)))});
// clang-format on

// Returns NULL for an operation that the type lacks.
static const ProbedOperation *find(const ProbedTarget *target, const char *operation, const char *type)
{
    FOR_EACH (found, target->operations)
        if (string_equals(found->recipe.operation, operation) && string_equals(found->recipe.type, type)) return found;
    return NULL;
}

static uint32_t count(const ProbedTarget *target, const char *operation, const char *type)
{
    return find(target, operation, type)->instructions;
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
    double single = find(target, "mad", "f32")->figures[FIGURE_THROUGHPUT],
           wide = find(target, "mad", "f64")->figures[FIGURE_THROUGHPUT];
    const char *rate = single > 0 && wide > 0 ? arena_format(arena, "and was measured %.1f times slower", single / wide)
                                              : "but its rate depends on the card and was not measured";
    return arena_format(arena, "use float: double is %s, %s; f16 is %s, and bf16 is %s",
                        count(target, "mad", "f64") == 1 ? "native" : "emulated", rate,
                        count(target, "mad", "f16") == 1 ? "native" : "emulated",
                        count(target, "mad", "bf16") == 1 ? "native" : "emulated");
}

void probe_conclude(Arena *arena, Probe *probe)
{
    FOR_EACH (target, probe->targets) {
        target->integers = integer_advice(arena, target);
        target->floats = float_advice(arena, target);
        FOR_EACH (operation, target->operations) {
            // To a fraction that is short in decimal too.
            for (ProbedFigure figure = 0; figure < FIGURE_COUNT; figure++)
                operation->figures[figure] = round(operation->figures[figure] * 64) / 64;
            LIST_PUSH(arena, probe->operations, operation);
        }
    }
}

static void write_answer(FILE *stream, const Probe *probe, const ProbedTarget *target)
{
    const ProbedMemory *memory = target->measured ? target->measured : &probe->host;
    (void)fprintf(stream, "%s has %u-bit registers and %u-bit pointers\n", target->name, target->register_bits,
                  probe->pointer_bits);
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

static const char *cell_text(Arena *arena, const ProbedOperation *operation, Matrix matrix)
{
    if (!operation) return "-";
    double figure = operation->figures[matrix.figure];
    if (matrix.is_measured) return figure > 0 ? arena_format(arena, "%.*f", figure < 100, figure) : "?";
    return arena_format(arena, "%u%s%s", operation->instructions - operation->in_routine,
                        operation->in_routine ? arena_format(arena, "+%u", operation->in_routine) : "",
                        operation->loops ? "*" : "");
}

static void write_matrix(FILE *stream, Arena *arena, const Probe *probe, Matrix matrix)
{
    NameCounter names = {0}, types = {0};
    FOR_EACH_POINTER (operation, probe->operations) {
        if (string_equals(operation->recipe.operation, "ld") != matrix.is_of_loads) continue;
        counter_add(arena, &names, operation->recipe.operation);
        counter_add(arena, &types, operation->recipe.type);
    }
    Table table = {0};
    STRINGS_ADD(arena, *table_new_row(arena, &table), "", "");
    strings_append(arena, &table.items[0], types.names);
    FOR_EACH_POINTER (name, names.names)
        FOR_EACH (target, probe->targets) {
            if (matrix.is_measured && !target->measured) continue;
            StringList *row = table_new_row(arena, &table);
            STRINGS_ADD(arena, *row, name, !matrix.is_measured && probe->targets.count > 1 ? target->name : "");
            FOR_EACH_POINTER (type, types.names)
                STRINGS_ADD(arena, *row, cell_text(arena, find(target, name, type), matrix));
        }
    table_write(stream, arena, table, "  ", "<<>");
}

static void write_measurements(FILE *stream, Arena *arena, const Probe *probe, const char *gpu)
{
    (void)fprintf(stream, "\nMeasured on %s: results a cycle on one multiprocessor\n", gpu);
    write_matrix(stream, arena, probe, (Matrix){.is_measured = true, .figure = FIGURE_THROUGHPUT});
    (void)fprintf(stream, "\nMeasured on %s: cycles until the result can be used\n", gpu);
    write_matrix(stream, arena, probe, (Matrix){.is_measured = true, .figure = FIGURE_LATENCY});
    (void)fprintf(stream, "\nMeasured on %s: GB/s read and written, when each thread copies one element\n", gpu);
    write_matrix(stream, arena, probe, (Matrix){.is_of_loads = true, .is_measured = true, .figure = FIGURE_BANDWIDTH});
}

void probe_write_text(FILE *stream, const void *document)
{
    const Probe *probe = document;
    Arena arena = {0};
    FOR_EACH (target, probe->targets) write_answer(stream, probe, target);
    (void)fputs("Derived from machine code: instructions for one operation. 1 is native, and more is emulated;\n"
                "+N is a routine that may be called, and * is a loop.\n",
                stream);
    write_matrix(stream, &arena, probe, (Matrix){.is_of_loads = false});
    (void)fputc('\n', stream);
    write_matrix(stream, &arena, probe, (Matrix){.is_of_loads = true});
    FOR_EACH (target, probe->targets)
        if (target->measured) write_measurements(stream, &arena, probe, target->measured->gpu);
    if (probe->why_unmeasured)
        (void)fprintf(stream, "\nThroughput, latency and bandwidth were not measured: %s.\n", probe->why_unmeasured);
    arena_release(&arena);
}
