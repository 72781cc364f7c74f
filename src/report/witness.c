#include "report/witness.h"

enum { MOST_VALUES_SHOWN = 24 };

static const LaunchBuffer *effect_buffer(const Finding *finding)
{
    return finding->effect.buffer < finding->launch.buffer_count ? &finding->launch.buffers[finding->effect.buffer]
                                                                 : NULL;
}

static const char *memory_name(const Finding *finding)
{
    const LaunchBuffer *buffer = effect_buffer(finding);
    return buffer ? buffer->name : finding->effect.is_local ? "local memory" : "shared memory";
}

const char *buffer_place_text(Arena *arena, const LaunchBuffer *buffer, Wide offset)
{
    if (buffer->element_bytes && offset % buffer->element_bytes == 0)
        return arena_format(arena, strpbrk(buffer->name, "*+") ? "(%s)[%s]" : "%s[%s]", buffer->name,
                            wide_text(offset / buffer->element_bytes).text);
    return arena_format(arena, "byte %s of %s", wide_text(offset).text, buffer->name);
}

static const char *element_text(Arena *arena, const Finding *finding, Wide offset)
{
    const LaunchBuffer *buffer = effect_buffer(finding);
    return buffer_place_text(arena, buffer ? buffer : &(LaunchBuffer){.name = memory_name(finding)}, offset);
}

static const char *actual_text(Arena *arena, const Finding *finding)
{
    const LaunchBuffer *buffer = effect_buffer(finding);
    Wide offset = finding->effect.actual_offset;
    // An address that has lost its upper half is nowhere near its buffer, so an index would say nothing.
    if (buffer && finding->rule == RULE_POINTER_TRUNCATION)
        return arena_format(arena, "address %#llx", (unsigned long long)(buffer->address + offset));
    return element_text(arena, finding, offset);
}

static const char *value_text(Arena *arena, const LaunchField *field)
{
    union {
        uint64_t bits;
        float as_float;
        double as_double;
    } pun = {(uint64_t)field->value};
    if (field->kind != SOURCE_FLOAT) return arena_format(arena, "%s", wide_text(field->value).text);
    if (field->bytes == sizeof(float)) return arena_format(arena, "%.9g", (double)pun.as_float);
    if (field->bytes == sizeof(double)) return arena_format(arena, "%.17g", pun.as_double);
    return arena_format(arena, "%#llx", (unsigned long long)pun.bits);
}

ReportedWitness witness_describe(Arena *arena, const Finding *finding)
{
    const Launch *launch = &finding->launch;
    const LaunchBuffer *buffer = effect_buffer(finding);
    ReportedWitness witness = {.launch = *launch,
                               .effect = finding->effect,
                               .buffer = memory_name(finding),
                               .buffer_bytes = buffer ? buffer->bytes : launch->dynamic_shared_bytes,
                               .exact_place = element_text(arena, finding, finding->effect.exact_offset),
                               .actual_place = actual_text(arena, finding),
                               .is_replayed = true};
    if (!buffer) witness.effect.buffer = NO_INDEX;
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        const LaunchField *field = &launch->arguments[i];
        if (field->kind != SOURCE_POINTER)
            LIST_PUSH(arena, witness.params, (NamedText){field->name, value_text(arena, field)});
    }
    return witness;
}

// As many of the three numbers as `shape` has dimensions.
static const char *triple_text(Arena *arena, const char *prefix, const uint32_t *triple, const uint32_t *shape)
{
    if (shape[2] > 1) return arena_format(arena, "%s(%u, %u, %u)", prefix, triple[0], triple[1], triple[2]);
    if (shape[1] > 1) return arena_format(arena, "%s(%u, %u)", prefix, triple[0], triple[1]);
    return arena_format(arena, "%u", triple[0]);
}

static const char *contents_text(Arena *arena, const LaunchBuffer *buffer, const LaunchField *field)
{
    const char *member = field->name ? field->name : "", *dot = *member && !strchr(".[", *member) ? "." : "";
    const char *index = buffer->record_bytes ? "[k]" : buffer->is_variable ? "" : "[0]";
    const char *value = value_text(arena, field);
    if (field->step) {
        const char *ramp = field->step == 1 ? "k" : arena_format(arena, "%s * k", wide_text(field->step).text);
        if (field->value) ramp = arena_format(arena, "%s + %s", value, ramp);
        bool is_unlimited = field->limit >= (Wide)(low_mask(field->bytes * 8) >> 1);
        value = is_unlimited ? ramp : arena_format(arena, "min(%s, %s)", ramp, wide_text(field->limit).text);
    }
    if (field->late_from) {
        LaunchField late = *field;
        late.value = field->late_value;
        value = arena_format(arena, "(k < %s ? %s : %s)", wide_text(field->late_from).text, value,
                             value_text(arena, &late));
    }
    return arena_format(arena, "%s%s%s%s = %s", buffer->name, index, dot, member, value);
}

static bool is_worth_showing(const LaunchField *field, uint32_t *fillers)
{
    *fillers += field->matters && field->is_filler;
    return field->matters && !field->is_filler;
}

static const char *values_text(Arena *arena, const Launch *launch)
{
    StringList values = {0};
    uint32_t fillers = 0;
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        const LaunchField *field = &launch->arguments[i];
        if (is_worth_showing(field, &fillers))
            STRINGS_ADD(arena, values, arena_format(arena, "%s = %s", field->name, value_text(arena, field)));
    }
    for (uint32_t b = 0; b < launch->buffer_count; b++) {
        const LaunchBuffer *buffer = &launch->buffers[b];
        for (uint32_t i = 0; i < buffer->field_count; i++)
            if (is_worth_showing(&buffer->fields[i], &fillers))
                STRINGS_ADD(arena, values, contents_text(arena, buffer, &buffer->fields[i]));
    }
    if (values.count > MOST_VALUES_SHOWN + 1) {
        values.items[MOST_VALUES_SHOWN] = arena_format(arena, "and %u more", values.count - MOST_VALUES_SHOWN);
        values.count = MOST_VALUES_SHOWN + 1;
    }
    if (fillers) STRINGS_ADD(arena, values, arena_format(arena, "%u small value%s", fillers, fillers == 1 ? "" : "s"));
    return values.count ? arena_format(arena, " with %s", strings_join(arena, values, ", ")) : "";
}

const char *witness_launch_text(Arena *arena, const Finding *finding)
{
    const Launch *launch = &finding->launch;
    const LaunchBuffer *buffer = effect_buffer(finding);
    const char *shared = "", *size = "";
    if (launch->dynamic_shared_bytes)
        shared = arena_format(arena, ", %s", wide_text(launch->dynamic_shared_bytes).text);
    if (buffer) size = arena_format(arena, " (%s holds %s)", buffer->name, bytes_text(arena, (double)buffer->bytes));
    return arena_format(arena, "<<<%s, %s%s>>>%s%s", triple_text(arena, "dim3", launch->grid, launch->grid),
                        triple_text(arena, "dim3", launch->block, launch->block), shared, values_text(arena, launch),
                        size);
}

const char *effect_value_text(Arena *arena, const Effect *effect, Wide value)
{
    bool is_float = type_is_float(effect->kept_type);
    return value_text(arena, &(LaunchField){.bytes = type_bits(effect->kept_type) / 8,
                                            .kind = is_float ? SOURCE_FLOAT : SOURCE_SIGNED,
                                            .value = value});
}

static const char *wrong_value_text(Arena *arena, const Effect *effect, const char *place)
{
    const char *actual = effect_value_text(arena, effect, effect->actual_kept),
               *exact = effect_value_text(arena, effect, effect->exact_kept);
    return effect->access_bytes ? arena_format(arena, "writes %s to %s instead of %s", actual, place, exact)
                                : arena_format(arena, "passes on %s instead of %s", actual, exact);
}

const char *effect_action_text(Arena *arena, const Effect *effect, const char *exact, const char *actual)
{
    const char *verb = effect->writes ? "writes" : "reads";
    switch (effect->kind) {
    case EFFECT_OTHER_ADDRESS: return arena_format(arena, "%s %s instead of %s", verb, actual, exact);
    case EFFECT_SKIPPED_ACCESS: return arena_format(arena, "never %s %s", verb, exact);
    case EFFECT_EXTRA_ACCESS: return arena_format(arena, "%s %s, which it should not touch", verb, actual);
    case EFFECT_WRONG_POINTER: return arena_format(arena, "stores a pointer to %s instead of %s", actual, exact);
    case EFFECT_MISALIGNED:
        return arena_format(arena, "%s %u bytes at %s, which is not aligned to %u", verb, effect->access_bytes, actual,
                            effect->access_bytes);
    case EFFECT_WRONG_VALUE: return wrong_value_text(arena, effect, exact);
    case EFFECT_ENDLESS_LOOP: break;
    }
    return "never leaves the loop";
}

const char *witness_effect_text(Arena *arena, const Finding *finding, const ReportedWitness *witness)
{
    const Launch *launch = &finding->launch;
    const SourcePlace *access = &finding->effect.access.source, *fault = &finding->location.source;
    const char *where = "", *trip = "";
    if (access->file && fault->file && access->line && access->line != fault->line &&
        string_equals(access->file, fault->file))
        where = arena_format(arena, " (line %u)", access->line);
    if (finding->effect.entered_at_trip)
        trip = arena_format(arena, "; replay entered the loop at iteration %s",
                            wide_text(finding->effect.entered_at_trip).text);
    return arena_format(arena, "block %s, thread %s %s%s%s", triple_text(arena, "", launch->block_index, launch->grid),
                        triple_text(arena, "", launch->thread_index, launch->block),
                        effect_action_text(arena, &finding->effect, witness->exact_place, witness->actual_place), where,
                        trip);
}
