#include "report/witness.h"

#include "report/phrases.h"

enum { MOST_VALUES_SHOWN = 24 };

static const char *const EFFECT_NAMES[] = {
    [EFFECT_OTHER_ADDRESS] = "other-address", [EFFECT_SKIPPED_ACCESS] = "skipped-access",
    [EFFECT_EXTRA_ACCESS] = "extra-access",   [EFFECT_ENDLESS_LOOP] = "endless-loop",
    [EFFECT_WRONG_POINTER] = "wrong-pointer", [EFFECT_MISALIGNED] = "misaligned",
    [EFFECT_WRONG_VALUE] = "wrong-value",
};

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

static const char *element_text(Arena *arena, const Finding *finding, Wide offset)
{
    const LaunchBuffer *buffer = effect_buffer(finding);
    if (buffer && buffer->element_bytes && offset % buffer->element_bytes == 0)
        return arena_format(arena, strpbrk(buffer->name, "*+") ? "(%s)[%s]" : "%s[%s]", buffer->name,
                            wide_text(offset / buffer->element_bytes).text);
    return arena_format(arena, "byte %s of %s", wide_text(offset).text, memory_name(finding));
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

static json_t *triple_json(const uint32_t *triple)
{
    return json_pack("[III]", (json_int_t)triple[0], (json_int_t)triple[1], (json_int_t)triple[2]);
}

static const char *kind_name(SourceKind kind)
{
    return kind == SOURCE_POINTER  ? "pointer"
           : kind == SOURCE_FLOAT  ? "float"
           : kind == SOURCE_SIGNED ? "signed"
                                   : "unsigned";
}

static json_t *field_json(const LaunchField *field, bool is_argument)
{
    json_t *json = json_object();
    put_text(json, "name", field->name);
    if (is_argument) put_number(json, "parameter", field->parameter);
    put_wide(json, "offset", field->offset);
    put_number(json, "bytes", field->bytes);
    put_text(json, "kind", kind_name(field->kind));
    put_wide(json, "value", field->value);
    if (field->step) put_wide(json, "step", field->step);
    if (field->step) put_wide(json, "limit", field->limit);
    if (field->late_from) put_wide(json, "late_from", field->late_from);
    if (field->late_from) put_wide(json, "late_value", field->late_value);
    if (field->kind == SOURCE_POINTER && field->buffer != NO_INDEX) put_number(json, "buffer", field->buffer);
    return json;
}

static json_t *buffer_json(const LaunchBuffer *buffer)
{
    json_t *json = json_object(), *fields = json_array();
    put_text(json, "name", buffer->name);
    put_wide(json, "address", buffer->address);
    put_wide(json, "bytes", buffer->bytes);
    put_wide(json, "bytes_before", buffer->bytes_before);
    put_wide(json, "element_bytes", buffer->element_bytes);
    put_wide(json, "record_bytes", buffer->record_bytes);
    json_object_set_new(json, "variable", json_boolean(buffer->is_variable));
    for (uint32_t i = 0; i < buffer->field_count; i++)
        json_array_append_new(fields, field_json(&buffer->fields[i], false));
    json_object_set_new(json, "fields", fields);
    return json;
}

static json_t *place_json(StatementPlace place)
{
    json_t *json = json_object();
    put_number(json, "ptx_line", place.ptx_line);
    if (place.earlier_statements) put_number(json, "earlier_statements", place.earlier_statements);
    return json;
}

static json_t *long_loop_json(const LongLoop *loop)
{
    json_t *json = json_object();
    put_wide(json, "trip", loop->trip);
    json_object_set_new(json, "header", place_json(loop->header));
    for (uint32_t i = 0; i < loop->latch_count; i++) put_item(json, "latches", place_json(loop->latches[i]));
    return json;
}

static json_t *access_json(Arena *arena, const Finding *finding)
{
    const Effect *effect = &finding->effect;
    json_t *json = json_object();
    put_text(json, "effect", EFFECT_NAMES[effect->kind]);
    json_object_set_new(json, "buffer", effect_buffer(finding) ? json_integer(effect->buffer) : json_null());
    json_object_set_new(json, "writes", json_boolean(effect->writes));
    put_number(json, "bytes", effect->access_bytes);
    put_wide(json, "exact_offset", effect->exact_offset);
    put_wide(json, "actual_offset", effect->actual_offset);
    put_text(json, "exact_place", element_text(arena, finding, effect->exact_offset));
    put_text(json, "actual_place", actual_text(arena, finding));
    put_number(json, "ptx_line", effect->access.ptx_line);
    put_wide(json, "earlier_arrivals", effect->earlier_arrivals);
    if (effect->kind != EFFECT_WRONG_VALUE) return json;
    put_text(json, "value_type", TYPE_FACTS[effect->kept_type].spelling);
    put_wide(json, "exact_value", effect->exact_kept);
    put_wide(json, "actual_value", effect->actual_kept);
    return json;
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

json_t *witness_json(Arena *arena, const Finding *finding)
{
    const Launch *launch = &finding->launch;
    const LaunchBuffer *buffer = effect_buffer(finding);
    json_t *params = json_object(), *arguments = json_array(), *buffers = json_array();
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        const LaunchField *field = &launch->arguments[i];
        if (field->kind != SOURCE_POINTER) put_text(params, field->name, value_text(arena, field));
        json_array_append_new(arguments, field_json(field, true));
    }
    for (uint32_t i = 0; i < launch->buffer_count; i++)
        json_array_append_new(buffers, buffer_json(&launch->buffers[i]));
    json_t *json = json_pack("{so so so so so}", "grid", triple_json(launch->grid), "block", triple_json(launch->block),
                             "block_index", triple_json(launch->block_index), "thread_index",
                             triple_json(launch->thread_index), "params", params);
    put_text(json, "buffer", memory_name(finding));
    put_wide(json, "buffer_bytes", buffer ? buffer->bytes : launch->dynamic_shared_bytes);
    put_wide(json, "exact", finding->effect.exact);
    put_wide(json, "actual", finding->effect.actual);
    json_object_set_new(json, "replayed", json_true());
    if (finding->effect.entered_at_trip) put_wide(json, "entered_at_trip", finding->effect.entered_at_trip);
    for (uint32_t i = 0; i < launch->long_loop_count; i++)
        put_item(json, "long_loops", long_loop_json(&launch->long_loops[i]));
    put_number(json, "dynamic_shared_bytes", (json_int_t)launch->dynamic_shared_bytes);
    json_object_set_new(json, "arguments", arguments);
    json_object_set_new(json, "buffers", buffers);
    json_object_set_new(json, "access", access_json(arena, finding));
    return json;
}

static uint32_t buffer_from_json(const json_t *object)
{
    return json_is_integer(json_object_get(object, "buffer")) ? (uint32_t)get_number(object, "buffer") : NO_INDEX;
}

static LaunchField *fields_from_json(Arena *arena, const json_t *array, uint32_t *count)
{
    *count = (uint32_t)json_array_size(array);
    LaunchField *fields = ARENA_NEW(arena, LaunchField, *count);
    FOR_EACH_ITEM (json, array) {
        SourceKind kind = text_is(json, "kind", kind_name(SOURCE_POINTER))  ? SOURCE_POINTER
                          : text_is(json, "kind", kind_name(SOURCE_FLOAT))  ? SOURCE_FLOAT
                          : text_is(json, "kind", kind_name(SOURCE_SIGNED)) ? SOURCE_SIGNED
                                                                            : SOURCE_UNSIGNED;
        fields[json_index] = (LaunchField){.name = get_text(json, "name"),
                                           .parameter = (uint32_t)get_number(json, "parameter"),
                                           .offset = (uint64_t)get_wide(json, "offset"),
                                           .bytes = (uint32_t)get_number(json, "bytes"),
                                           .kind = kind,
                                           .value = get_wide(json, "value"),
                                           .step = (int64_t)get_wide(json, "step"),
                                           .limit = get_wide(json, "limit"),
                                           .late_from = get_wide(json, "late_from"),
                                           .late_value = get_wide(json, "late_value"),
                                           .buffer = buffer_from_json(json)};
    }
    return fields;
}

static void triple_from_json(const json_t *witness, const char *key, uint32_t *triple)
{
    for (size_t i = 0; i < 3; i++)
        triple[i] = (uint32_t)json_integer_value(json_array_get(json_object_get(witness, key), i));
}

static StatementPlace place_from_json(const json_t *json)
{
    return (StatementPlace){(uint32_t)get_number(json, "ptx_line"), (uint32_t)get_number(json, "earlier_statements")};
}

static LongLoop *long_loops_from_json(Arena *arena, const json_t *array, uint32_t *count)
{
    *count = (uint32_t)json_array_size(array);
    LongLoop *loops = ARENA_NEW(arena, LongLoop, *count);
    FOR_EACH_ITEM (json, array) {
        const json_t *latches = json_object_get(json, "latches");
        LongLoop *loop = &loops[json_index];
        *loop = (LongLoop){.header = place_from_json(json_object_get(json, "header")),
                           .latches = ARENA_NEW(arena, StatementPlace, json_array_size(latches)),
                           .trip = (uint64_t)get_wide(json, "trip")};
        FOR_EACH_ITEM (latch, latches) loop->latches[loop->latch_count++] = place_from_json(latch);
    }
    return loops;
}

Launch launch_from_json(Arena *arena, const json_t *witness)
{
    const json_t *buffers = json_object_get(witness, "buffers");
    Launch launch = {.dynamic_shared_bytes = (uint64_t)get_number(witness, "dynamic_shared_bytes"),
                     .buffers = ARENA_NEW(arena, LaunchBuffer, json_array_size(buffers))};
    triple_from_json(witness, "grid", launch.grid);
    triple_from_json(witness, "block", launch.block);
    triple_from_json(witness, "block_index", launch.block_index);
    triple_from_json(witness, "thread_index", launch.thread_index);
    launch.arguments = fields_from_json(arena, json_object_get(witness, "arguments"), &launch.argument_count);
    launch.long_loops = long_loops_from_json(arena, json_object_get(witness, "long_loops"), &launch.long_loop_count);
    FOR_EACH_ITEM (json, buffers) {
        LaunchBuffer *buffer = &launch.buffers[launch.buffer_count++];
        *buffer = (LaunchBuffer){.name = get_text(json, "name"),
                                 .address = (uint64_t)get_wide(json, "address"),
                                 .bytes = (uint64_t)wide_min(wide_max(get_wide(json, "bytes"), 0), INT64_MAX),
                                 .bytes_before = (uint64_t)get_wide(json, "bytes_before"),
                                 .element_bytes = (uint64_t)get_wide(json, "element_bytes"),
                                 .record_bytes = (uint64_t)get_wide(json, "record_bytes"),
                                 .is_variable = json_is_true(json_object_get(json, "variable"))};
        buffer->fields = fields_from_json(arena, json_object_get(json, "fields"), &buffer->field_count);
    }
    return launch;
}

Effect effect_from_json(const json_t *witness)
{
    const json_t *access = json_object_get(witness, "access");
    Effect effect = {.access.ptx_line = (uint32_t)get_number(access, "ptx_line"),
                     .writes = json_is_true(json_object_get(access, "writes")),
                     .access_bytes = (uint32_t)get_number(access, "bytes"),
                     .buffer = buffer_from_json(access),
                     .exact_offset = get_wide(access, "exact_offset"),
                     .actual_offset = get_wide(access, "actual_offset"),
                     .exact = get_wide(witness, "exact"),
                     .actual = get_wide(witness, "actual"),
                     .exact_kept = get_wide(access, "exact_value"),
                     .actual_kept = get_wide(access, "actual_value"),
                     .entered_at_trip = (uint64_t)get_wide(witness, "entered_at_trip"),
                     .earlier_arrivals = (uint64_t)get_wide(access, "earlier_arrivals")};
    for (size_t i = 0; i < COUNT_OF(EFFECT_NAMES); i++)
        if (text_is(access, "effect", EFFECT_NAMES[i])) effect.kind = (EffectKind)i;
    for (size_t i = 0; i < TYPE_COUNT; i++)
        if (text_is(access, "value_type", TYPE_FACTS[i].spelling)) effect.kept_type = (Type)i;
    return effect;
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
    if (fillers) STRINGS_ADD(arena, values, arena_format(arena, "%u small value%s", fillers, plural(fillers)));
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

static const char *action_text(Arena *arena, const Finding *finding)
{
    const char *exact = element_text(arena, finding, finding->effect.exact_offset);
    return effect_action_text(arena, &finding->effect, exact, actual_text(arena, finding));
}

const char *witness_effect_text(Arena *arena, const Finding *finding)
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
                        triple_text(arena, "", launch->thread_index, launch->block), action_text(arena, finding), where,
                        trip);
}
