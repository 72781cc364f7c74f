#include "report/host.h"

#include <math.h>

enum { MOST_TENSORS_SHOWN = 4 };

static const char *const REACH_NAMES[] = {[REACH_NONE] = "not-reached",
                                          [REACH_RESHAPED] = "fails-when-reshaped",
                                          [REACH_GROWN] = "fails-when-larger",
                                          [REACH_ENTRIES] = "fails-with-other-entries",
                                          [REACH_RECORDED] = "fails"};
static const Schema REACH_SCHEMA = ENUM_BY_TABLE(HostReach, REACH_NAMES);

// clang-format off
const Schema HOST_SCHEMA = STRUCT(ReportedHost,
    {"entries", FIELD(ReportedHost, site.entries), KEY_ALWAYS},
    {"file", FIELD(ReportedHost, site.file), KEY_NULLABLE},
    {"line", FIELD(ReportedHost, site.line), KEY_NULLABLE},
    {"inputs", FIELD_AS(ReportedHost, inputs, MAP_OF(&NAMED_TEXT_SCHEMA)), KEY_ALWAYS},
    {"tensors", FIELD_AS(ReportedHost, tensors, MAP_OF(&NAMED_TEXT_SCHEMA))},
    {"recorded", FIELD_AS(ReportedHost, reach, &REACH_SCHEMA), KEY_ALWAYS},
    {"growth", FIELD(ReportedHost, growth)},
    {"text", FIELD(ReportedHost, text)});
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

ReportedHost *host_describe(Arena *arena, const Finding *finding)
{
    const HostFinding *found = &finding->host;
    if (!found->launch) return NULL;
    ReportedHost *host = ARENA_NEW(arena, ReportedHost, 1);
    *host = (ReportedHost){found->launch->site, .tensors = list_tensors(arena, finding), .reach = found->reach};
    if (*host->site.file) host->site.file = path_for_user(arena, host->site.file);
    if (found->reach != REACH_NONE) host->inputs = list_inputs(arena, &finding->launch);
    if (found->reach == REACH_GROWN) host->growth = two_digits(found->growth);
    host->text = arena_format(arena, "%s\n%s", reach_text(arena, host, found->grown), call_text(arena, host));
    return host;
}
