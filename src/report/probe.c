#include "report/probe.h"

#include <math.h>

#include "report/report.h"
#include "report/table.h"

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

static void put_address(Arena *arena, json_t *object, uint64_t address)
{
    put_text(object, "address", arena_format(arena, "%#llx", (unsigned long long)address));
    put_number(object, "address_bits", address ? 64 - __builtin_clzll(address) : 0);
}

static json_t *target_json(Arena *arena, const ProbedTarget *target)
{
    json_t *json = json_object();
    put_text(json, "arch", arch_name(arena, target->arch));
    put_number(json, "register_bits", target->register_bits);
    put_text(json, "refuses_32_bit_pointers", target->narrow_pointer_refusal);
    put_text(json, "integers", integer_advice(arena, target));
    put_text(json, "floats", float_advice(arena, target));
    if (!target->gpu_name) return json;
    json_t *measured = json_object();
    put_text(measured, "gpu", target->gpu_name);
    put_address(arena, measured, target->device_address);
    json_object_set_new(json, "measured", measured);
    return json;
}

static void put_figure(json_t *operation, const char *key, double figure)
{
    if (figure <= 0) return;
    json_object_set_new(inner_object(operation, "measured"), key, json_real(round(figure * 64) / 64));
}

static json_t *operation_json(Arena *arena, const ProbedTarget *target, const ProbedOperation *operation)
{
    json_t *json = json_object();
    put_text(json, "name", arena_format(arena, "%s.%s", operation->recipe.operation, operation->recipe.type));
    put_text(json, "arch", arch_name(arena, target->arch));
    json_object_set_new(json, "native", json_boolean(probed_instructions(operation) == 1));
    put_number(json, "instructions", probed_instructions(operation));
    if (operation->routine_instructions) put_number(json, "in_routine", operation->routine_instructions);
    if (operation->loops) json_object_set_new(json, "loops", json_true());
    for (uint32_t i = 0; i < operation->opcodes.count; i++)
        put_item(json, "opcodes", text_value(operation->opcodes.items[i]));
    put_figure(json, "results_per_cycle", operation->throughput);
    put_figure(json, "latency_cycles", operation->latency);
    put_figure(json, "gigabytes_per_second", operation->bandwidth / 1e9);
    return json;
}

json_t *probe_report(Arena *arena, const Probe *probe)
{
    json_t *report = json_object(), *host = json_object();
    put_number(report, "schema", REPORT_SCHEMA);
    put_number(report, "pointer_bits", probe->pointer_bits);
    put_address(arena, host, probe->host_address);
    json_object_set_new(report, "host", host);
    put_text(report, "not_measured", probe->why_unmeasured);
    const ProbedTarget *targets = probe->targets;
    for (uint32_t t = 0; t < probe->target_count; t++) put_item(report, "targets", target_json(arena, &targets[t]));
    for (uint32_t t = 0; t < probe->target_count; t++)
        for (uint32_t i = 0; i < targets[t].operations.count; i++)
            put_item(report, "operations", operation_json(arena, &targets[t], &targets[t].operations.items[i]));
    return report;
}

static void write_answer(FILE *stream, const json_t *report, const json_t *target)
{
    const json_t *measured = json_object_get(target, "measured");
    const json_t *memory = measured ? measured : json_object_get(report, "host");
    (void)fprintf(stream, "%s has %lld-bit registers and %lld-bit pointers\n", get_text(target, "arch"),
                  get_number(target, "register_bits"), get_number(report, "pointer_bits"));
    (void)fprintf(stream, "  addresses  use %lld bits %s (a buffer is at %s)\n", get_number(memory, "address_bits"),
                  measured ? "on this GPU" : "on this host, whose address space a GPU shares",
                  get_text(memory, "address"));
    if (has_text(target, "refuses_32_bit_pointers"))
        (void)fprintf(stream, "  pointers   cannot have 32 bits; ptxas says: %s\n",
                      get_text(target, "refuses_32_bit_pointers"));
    (void)fprintf(stream, "  integers   %s\n  floats     %s\n\n", get_text(target, "integers"),
                  get_text(target, "floats"));
}

// A figure that was measured, or with no key the instructions that were counted.
static const char *cell_text(Arena *arena, const json_t *operation, const char *key)
{
    if (key) {
        double figure = json_number_value(json_object_get(json_object_get(operation, "measured"), key));
        return figure > 0 ? arena_format(arena, "%.*f", figure < 100, figure) : "?";
    }
    json_int_t routine = get_number(operation, "in_routine");
    return arena_format(arena, "%lld%s%s", get_number(operation, "instructions") - routine,
                        routine ? arena_format(arena, "+%lld", routine) : "",
                        json_object_get(operation, "loops") ? "*" : "");
}

typedef struct {
    Arena *arena;
    const json_t *report;
    json_t *by_name;        // "sm_90 add.i32" gives the operation
    StringList rows, types; // in the order of their first use
} Matrix;

static Matrix gather(Arena *arena, const json_t *report, bool of_loads)
{
    Matrix matrix = {.arena = arena, .report = report, .by_name = json_object()};
    FOR_EACH_ITEM (operation, json_object_get(report, "operations")) {
        const char *name = get_text(operation, "name");
        StringList parts = string_split(arena, name, ".");
        if (string_equals(parts.items[0], "ld") != of_loads) continue;
        json_object_set(matrix.by_name, arena_format(arena, "%s %s", get_text(operation, "arch"), name), operation);
        if (add_key(matrix.by_name, parts.items[0])) LIST_PUSH(arena, matrix.rows, parts.items[0]);
        if (add_key(matrix.by_name, parts.items[1])) LIST_PUSH(arena, matrix.types, parts.items[1]);
    }
    return matrix;
}

static void add_row(const Matrix *matrix, Table *table, const char *row, const char *arch, const char *key)
{
    Arena *arena = matrix->arena;
    table_start_row(arena, table);
    table_add(arena, table, row);
    table_add(arena, table, !key && json_array_size(json_object_get(matrix->report, "targets")) > 1 ? arch : "");
    for (uint32_t i = 0; i < matrix->types.count; i++) {
        const json_t *operation =
            json_object_get(matrix->by_name, arena_format(arena, "%s %s.%s", arch, row, matrix->types.items[i]));
        table_add(arena, table, operation ? cell_text(arena, operation, key) : "-");
    }
}

static void write_matrix(FILE *stream, Arena *arena, const json_t *report, bool of_loads, const char *key)
{
    Matrix matrix = gather(arena, report, of_loads);
    Table table = {0};
    table_start_row(arena, &table);
    STRINGS_ADD(arena, table.items[0], "", "");
    strings_append(arena, &table.items[0], matrix.types);
    for (uint32_t i = 0; i < matrix.rows.count; i++)
        FOR_EACH_ITEM (target, json_object_get(report, "targets"))
            if (!key || json_object_get(target, "measured"))
                add_row(&matrix, &table, matrix.rows.items[i], get_text(target, "arch"), key);
    table_write(stream, arena, table, "  ", "<<>");
    json_decref(matrix.by_name);
}

static void write_measurements(FILE *stream, Arena *arena, const json_t *report, const char *gpu)
{
    (void)fprintf(stream, "\nMeasured on %s: results a cycle on one multiprocessor\n", gpu);
    write_matrix(stream, arena, report, false, "results_per_cycle");
    (void)fprintf(stream, "\nMeasured on %s: cycles until the result can be used\n", gpu);
    write_matrix(stream, arena, report, false, "latency_cycles");
    (void)fprintf(stream, "\nMeasured on %s: GB/s read and written, when each thread copies one element\n", gpu);
    write_matrix(stream, arena, report, true, "gigabytes_per_second");
}

void probe_write_text(FILE *stream, const json_t *report)
{
    Arena arena = {0};
    const json_t *targets = json_object_get(report, "targets");
    FOR_EACH_ITEM (target, targets) write_answer(stream, report, target);
    (void)fputs("Derived from machine code: instructions for one operation. 1 is native, and more is emulated;\n"
                "+N is a routine that may be called, and * is a loop.\n",
                stream);
    write_matrix(stream, &arena, report, false, NULL);
    (void)fputc('\n', stream);
    write_matrix(stream, &arena, report, true, NULL);
    FOR_EACH_ITEM (target, targets) {
        const json_t *measured = json_object_get(target, "measured");
        if (measured) write_measurements(stream, &arena, report, get_text(measured, "gpu"));
    }
    if (has_text(report, "not_measured"))
        (void)fprintf(stream, "\nThroughput, latency and bandwidth were not measured: %s.\n",
                      get_text(report, "not_measured"));
    arena_release(&arena);
}
