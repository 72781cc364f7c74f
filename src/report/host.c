#include "report/host.h"

#include <math.h>

enum { MOST_TENSORS_SHOWN = 4, MOST_ENTRIES_SHOWN = 4, MOST_VALUES_SHOWN = 6 };

static const char *const REACH_NAMES[] = {[REACH_NONE] = "not-reached",
                                          [REACH_RESHAPED] = "fails-when-reshaped",
                                          [REACH_GROWN] = "fails-when-larger",
                                          [REACH_ENTRIES] = "fails-with-other-entries",
                                          [REACH_RECORDED] = "fails"};
static const Schema REACH_SCHEMA = ENUM_BY_TABLE(HostReach, REACH_NAMES);

static const char *const CALL_NAMES[] = {
    [CALL_LAUNCH] = "launch", [CALL_ALLOCATION] = "allocation", [CALL_COPY] = "copy", [CALL_LIBRARY] = "library"};
static const Schema CALL_SCHEMA = ENUM_BY_TABLE(HostCallKind, CALL_NAMES);

static bool is_recorded(const void *owner)
{
    const ReportedHost *host = owner;
    return !host->callee || !*host->callee;
}

// clang-format off
static const Schema PASSED_SCHEMA = STRUCT(HostPassed,
    {"name", FIELD(HostPassed, name), KEY_ALWAYS},
    {"type", FIELD(HostPassed, type), KEY_ALWAYS},
    {"exact", DIGITS(HostPassed, exact), KEY_ALWAYS},
    {"actual", DIGITS(HostPassed, actual), KEY_ALWAYS});

static const Schema STEP_SCHEMA = STRUCT(HostStep,
    {"type", FIELD(HostStep, type), KEY_ALWAYS},
    {"name", FIELD(HostStep, name), KEY_ALWAYS},
    {"code", FIELD(HostStep, code), KEY_ALWAYS},
    {"input", FIELD(HostStep, input)},
    {"line", FIELD(HostStep, line)},
    {"exact", FIELD(HostStep, exact), KEY_ALWAYS},
    {"actual", FIELD(HostStep, actual), KEY_ALWAYS});

static const Schema GUARD_SCHEMA = STRUCT(ReportedGuard,
    {"file", FIELD(ReportedGuard, file), KEY_ALWAYS},
    {"line", FIELD(ReportedGuard, line), KEY_ALWAYS},
    {"text", FIELD(ReportedGuard, text), KEY_ALWAYS});

const Schema HOST_SCHEMA = STRUCT(ReportedHost,
    {"entries", FIELD(ReportedHost, site.entries), KEY_ALWAYS},
    {"file", FIELD(ReportedHost, site.file), KEY_NULLABLE},
    {"line", FIELD(ReportedHost, site.line), KEY_NULLABLE},
    {"inputs", FIELD_AS(ReportedHost, inputs, MAP_OF(&NAMED_TEXT_SCHEMA)), KEY_ALWAYS},
    {"tensors", FIELD_AS(ReportedHost, tensors, MAP_OF(&NAMED_TEXT_SCHEMA))},
    {"recorded", FIELD_AS(ReportedHost, reach, &REACH_SCHEMA), .is_written = is_recorded},
    {"growth", FIELD(ReportedHost, growth)},
    {"text", FIELD(ReportedHost, text)},
    {"guard", FIELD_AS(ReportedHost, guard, POINTER_TO(&GUARD_SCHEMA))},
    {"callee", FIELD(ReportedHost, callee)},
    {"call", FIELD_AS(ReportedHost, call, &CALL_SCHEMA), KEY_WITH_LAST},
    {"values", FIELD_AS(ReportedHost, values, LIST_OF(&PASSED_SCHEMA))},
    {"faulty", FIELD(ReportedHost, faulty)},
    {"steps", FIELD_AS(ReportedHost, steps, LIST_OF(&STEP_SCHEMA))});
// clang-format on

static const char *tensor_text(Arena *arena, const HostBuffer *buffer)
{
    if (!*buffer->dtype && !buffer->shape.count) return bytes_text(arena, (double)buffer->bytes);
    StringList sides = {0};
    FOR_EACH (side, buffer->shape) STRINGS_ADD(arena, sides, arena_format(arena, "%s", wide_text(*side).text));
    return arena_format(arena, "%s[%s]", buffer->dtype, strings_join(arena, sides, ", "));
}

static const char *pointer_name(Arena *arena, const Finding *finding, uint32_t parameter, uint64_t offset)
{
    const Launch *witness = &finding->launch;
    for (const LaunchField *field = witness->arguments; field < witness->arguments + witness->argument_count; field++)
        if (field->parameter == parameter && field->offset == offset) return field->name;
    return arena_format(arena, offset ? "arg%u+%s" : "arg%u", parameter, wide_text(offset).text);
}

// The one that the fault is in comes first.
static NamedTextList list_tensors(Arena *arena, const Finding *finding)
{
    const HostLaunch *launch = finding->host.launch;
    const HostBuffer *affected = host_buffer_of(launch, &finding->launch, finding->effect.buffer);
    NamedTextList tensors = {0};
    for (uint32_t i = 0; i < launch->arguments.count; i++)
        FOR_EACH (buffer, launch->arguments.items[i].buffers) {
            NamedText tensor = {pointer_name(arena, finding, i, buffer->offset), tensor_text(arena, buffer)};
            LIST_PUSH(arena, tensors, tensor);
            if (buffer != affected) continue;
            memmove(tensors.items + 1, tensors.items, (tensors.count - 1) * sizeof tensor);
            tensors.items[0] = tensor;
        }
    return tensors;
}

static NamedTextList list_inputs(Arena *arena, const Launch *witness)
{
    static const char *const SIDES[] = {"gridDim.x", "gridDim.y", "gridDim.z"};
    NamedTextList inputs = {0};
    for (const LaunchField *field = witness->arguments; field < witness->arguments + witness->argument_count; field++)
        if (field->matters && field->kind != SOURCE_FLOAT)
            LIST_PUSH(arena, inputs, (NamedText){field->name, arena_format(arena, "%s", wide_text(field->value).text)});
    for (size_t axis = 0; axis < COUNT_OF(SIDES); axis++)
        if (!axis || witness->grid[axis] > 1)
            LIST_PUSH(arena, inputs, (NamedText){SIDES[axis], arena_format(arena, "%u", witness->grid[axis])});
    return inputs;
}

// "fill.py:22, in fill(), with x of bfloat16[64, 4096]"
static const char *call_text(Arena *arena, const ReportedHost *host)
{
    const CallSite *site = &host->site;
    StringList parts = {0}, tensors = {0};
    if (*site->file)
        STRINGS_ADD(arena, parts, arena_format(arena, site->line ? "%s:%u" : "%s", site->file, site->line));
    if (site->entries.count) STRINGS_ADD(arena, parts, arena_format(arena, "under %s()", site->entries.items[0]));
    for (uint32_t i = 0; i < host->tensors.count && i < MOST_TENSORS_SHOWN; i++)
        STRINGS_ADD(arena, tensors,
                    arena_format(arena, "%s of %s", host->tensors.items[i].name, host->tensors.items[i].text));
    if (host->tensors.count > MOST_TENSORS_SHOWN) STRINGS_ADD(arena, tensors, "...");
    if (tensors.count) STRINGS_ADD(arena, parts, arena_format(arena, "with %s", strings_join(arena, tensors, ", ")));
    return strings_join(arena, parts, ", ");
}

static const char *reach_text(Arena *arena, const ReportedHost *host, const char *grown)
{
    if (host->reach == REACH_RECORDED) return "a recorded launch fails";
    if (host->reach == REACH_ENTRIES) return arena_format(arena, "fails at the recorded size, if %s is large", grown);
    if (host->reach == REACH_RESHAPED) return "fails within the recorded size, at another shape of the same widths";
    if (host->reach == REACH_NONE) return "no recorded launch was seen to fail, nor a larger one of the same widths";
    return arena_format(arena, "fails from %.*f times the recorded size%s%s%s", host->growth < 10, host->growth,
                        grown ? ", as " : "", grown ? grown : "", grown ? " grows" : "");
}

// Upwards, so that 1.01 does not read as 1.
static double two_digits(double number)
{
    double unit = pow(10, floor(log10(number)) - 1);
    return unit < 1 ? ceil(number * 10) / 10 : ceil(number / unit) * unit;
}

static NamedTextList named_texts(Arena *arena, HostBindingList bindings)
{
    NamedTextList texts = {0};
    FOR_EACH (binding, bindings) LIST_PUSH(arena, texts, (NamedText){binding->name, binding->text});
    return texts;
}

static ReportedHost *describe_witness(Arena *arena, const HostWitness *witness)
{
    ReportedHost *host = ARENA_NEW(arena, ReportedHost, 1);
    const char *file = witness->site.file ? path_for_user(arena, witness->site.file) : "";
    *host = (ReportedHost){{file, witness->site.line, witness->entries},
                           named_texts(arena, witness->inputs),
                           named_texts(arena, witness->tensors),
                           .text = witness->text,
                           .callee = witness->callee,
                           .faulty = witness->faulty,
                           .call = witness->kind,
                           .values = witness->values,
                           .steps = witness->steps};
    if (!witness->guard.file) return host;
    host->guard = ARENA_NEW(arena, ReportedGuard, 1);
    *host->guard = (ReportedGuard){path_for_user(arena, witness->guard.file), witness->guard.line, witness->guard_text};
    return host;
}

ReportedHost *host_describe(Arena *arena, const Finding *finding)
{
    const HostFinding *found = &finding->host;
    if (!found->launch) return found->witness ? describe_witness(arena, found->witness) : NULL;
    ReportedHost *host = ARENA_NEW(arena, ReportedHost, 1);
    *host = (ReportedHost){found->launch->site, .tensors = list_tensors(arena, finding), .reach = found->reach};
    if (*host->site.file) host->site.file = path_for_user(arena, host->site.file);
    if (found->reach != REACH_NONE) host->inputs = list_inputs(arena, &finding->launch);
    if (found->reach == REACH_GROWN) host->growth = two_digits(found->growth);
    host->text = arena_format(arena, "%s\n%s", reach_text(arena, host, found->grown), call_text(arena, host));
    return host;
}

// "256", or "(32, 8)"; "?" stands for a side that is not known.
static const char *dimensions_text(Arena *arena, const ReportedHost *host, const char *prefix)
{
    const char *sides[] = {"?", "?", "?"};
    FOR_EACH (value, host->values) {
        const char *axis = string_after(value->name, prefix);
        if (axis && *axis >= 'x' && *axis <= 'z')
            sides[*axis - 'x'] = arena_format(arena, "%s", wide_text(value->actual).text);
    }
    StringList list = {sides, COUNT_OF(sides), COUNT_OF(sides)};
    while (list.count > 1 && string_equals(sides[list.count - 1], "1")) list.count--;
    return arena_format(arena, list.count > 1 ? "(%s)" : "%s", strings_join(arena, list, ", "));
}

// Beside the faulty value, a launch with few arguments shows all that are not 0.
static bool is_shown(const ReportedHost *host, const HostPassed *value)
{
    bool is_side = string_after(value->name, "gridDim.") || string_after(value->name, "blockDim.");
    if (host->faulty && string_equals(value->name, host->faulty)) return !is_side || value->exact != value->actual;
    return host->call == CALL_LAUNCH && !is_side && value->exact &&
           host->values.count <= FIRST_ARGUMENT_VALUE + MOST_VALUES_SHOWN;
}

const char *host_call_text(Arena *arena, const ReportedHost *host)
{
    StringList shown = {0};
    FOR_EACH (value, host->values)
        if (is_shown(host, value))
            STRINGS_ADD(arena, shown,
                        arena_format(arena, value->exact == value->actual ? "%s = %s" : "%s = %s instead of %s",
                                     value->name, wide_text(value->actual).text, wide_text(value->exact).text));
    const char *call = host->call != CALL_LAUNCH
                           ? host->callee
                           : arena_format(arena, "<<<%s, %s>>>", dimensions_text(arena, host, "gridDim."),
                                          dimensions_text(arena, host, "blockDim."));
    return arena_format(arena, shown.count ? "%s with %s" : "%s", call, strings_join(arena, shown, ", "));
}

NamedTextList host_remarks(Arena *arena, const ReportedHost *host)
{
    NamedTextList remarks = {0};
    if (host && is_recorded(host)) LIST_PUSH(arena, remarks, (NamedText){"recorded", host->text});
    if (!host || is_recorded(host)) return remarks;
    const CallSite *site = &host->site;
    const char *text = arena_format(arena, *site->file ? "%s, at %s:%u" : "%s", host->text, site->file, site->line);
    StringList others = {0};
    for (uint32_t i = 1; i < site->entries.count && i <= MOST_ENTRIES_SHOWN; i++)
        STRINGS_ADD(arena, others, site->entries.items[i]);
    if (site->entries.count > others.count + 1)
        STRINGS_ADD(arena, others, arena_format(arena, "and %u more", site->entries.count - others.count - 1));
    if (others.count) text = arena_format(arena, "%s\nalso through %s", text, strings_join(arena, others, ", "));
    LIST_PUSH(arena, remarks, (NamedText){"host", text});
    if (host->guard)
        LIST_PUSH(arena, remarks,
                  (NamedText){"guard", arena_format(arena, "%s:%u: %s", host->guard->file, host->guard->line,
                                                    host->guard->text)});
    return remarks;
}
