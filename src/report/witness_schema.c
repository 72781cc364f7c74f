// A witness's JSON. It is read from users' files too, so fields that came after the first release may be missing.
#include "report/witness.h"

static const char *const EFFECT_NAMES[] = {
    [EFFECT_OTHER_ADDRESS] = "other-address", [EFFECT_SKIPPED_ACCESS] = "skipped-access",
    [EFFECT_EXTRA_ACCESS] = "extra-access",   [EFFECT_ENDLESS_LOOP] = "endless-loop",
    [EFFECT_WRONG_POINTER] = "wrong-pointer", [EFFECT_MISALIGNED] = "misaligned",
    [EFFECT_WRONG_VALUE] = "wrong-value",
};
static const char *const KIND_NAMES[] = {
    [SOURCE_SIGNED] = "signed", [SOURCE_UNSIGNED] = "unsigned", [SOURCE_FLOAT] = "float", [SOURCE_POINTER] = "pointer"};

static const char *type_spelling(Type type)
{
    return TYPE_FACTS[type].spelling;
}

static const Schema EFFECT_SCHEMA = ENUM_BY_TABLE(EffectKind, EFFECT_NAMES);
static const Schema KIND_SCHEMA = ENUM_BY_TABLE(SourceKind, KIND_NAMES);
static const Schema TYPE_SCHEMA = ENUM_BY_FUNCTION(Type, type_spelling, TYPE_COUNT);

static bool points_to_buffer(const void *owner)
{
    const LaunchField *field = owner;
    return field->kind == SOURCE_POINTER && field->buffer != NO_INDEX;
}

static bool has_wrong_value(const void *owner)
{
    const ReportedWitness *witness = owner;
    return witness->effect.kind == EFFECT_WRONG_VALUE;
}

// clang-format off
// All of a LaunchField but its name and parameter.
static const Schema SCALAR_SCHEMA = STRUCT(LaunchField,
    {"offset", DIGITS(LaunchField, offset), KEY_ALWAYS},
    {"bytes", FIELD(LaunchField, bytes), KEY_ALWAYS},
    {"kind", FIELD_AS(LaunchField, kind, &KIND_SCHEMA), KEY_ALWAYS, .none = SOURCE_UNSIGNED},
    {"value", DIGITS(LaunchField, value), KEY_ALWAYS},
    {"step", DIGITS(LaunchField, step)},
    {"limit", DIGITS(LaunchField, limit), KEY_WITH_LAST},
    {"late_from", DIGITS(LaunchField, late_from)},
    {"late_value", DIGITS(LaunchField, late_value), KEY_WITH_LAST},
    {"buffer", FIELD(LaunchField, buffer), .none = NO_INDEX, .is_written = points_to_buffer});

static const Schema ARGUMENT_SCHEMA = STRUCT(LaunchField,
    {"name", FIELD(LaunchField, name), KEY_ALWAYS},
    {"parameter", FIELD(LaunchField, parameter), KEY_ALWAYS},
    {NULL, SAME_STRUCT(&SCALAR_SCHEMA)});

static const Schema MEMBER_SCHEMA = STRUCT(LaunchField,
    {"name", FIELD(LaunchField, name), KEY_ALWAYS},
    {NULL, SAME_STRUCT(&SCALAR_SCHEMA)});

static const Schema BUFFER_SCHEMA = STRUCT(LaunchBuffer,
    {"name", FIELD(LaunchBuffer, name), KEY_ALWAYS},
    {"address", DIGITS(LaunchBuffer, address), KEY_ALWAYS},
    {"bytes", DIGITS(LaunchBuffer, bytes), KEY_ALWAYS},
    {"bytes_before", DIGITS(LaunchBuffer, bytes_before), KEY_ALWAYS},
    {"element_bytes", DIGITS(LaunchBuffer, element_bytes), KEY_ALWAYS},
    {"record_bytes", DIGITS(LaunchBuffer, record_bytes), KEY_ALWAYS},
    {"variable", FIELD(LaunchBuffer, is_variable), KEY_ALWAYS},
    {"fields", SLICE(LaunchBuffer, fields, field_count, &MEMBER_SCHEMA), KEY_ALWAYS});

static const Schema STATEMENT_SCHEMA = STRUCT(StatementPlace,
    {"ptx_line", FIELD(StatementPlace, ptx_line), KEY_ALWAYS},
    {"earlier_statements", FIELD(StatementPlace, earlier_statements)});

static const Schema LONG_LOOP_SCHEMA = STRUCT(LongLoop,
    {"trip", DIGITS(LongLoop, trip), KEY_ALWAYS},
    {"header", FIELD_AS(LongLoop, header, &STATEMENT_SCHEMA)},
    {"latches", SLICE(LongLoop, latches, latch_count, &STATEMENT_SCHEMA)});

static const Schema ACCESS_SCHEMA = STRUCT(ReportedWitness,
    {"effect", FIELD_AS(ReportedWitness, effect.kind, &EFFECT_SCHEMA), KEY_ALWAYS},
    {"buffer", FIELD(ReportedWitness, effect.buffer), KEY_NULLABLE, .none = NO_INDEX},
    {"writes", FIELD(ReportedWitness, effect.writes), KEY_ALWAYS},
    {"bytes", FIELD(ReportedWitness, effect.access_bytes), KEY_ALWAYS},
    {"exact_offset", DIGITS(ReportedWitness, effect.exact_offset), KEY_ALWAYS},
    {"actual_offset", DIGITS(ReportedWitness, effect.actual_offset), KEY_ALWAYS},
    {"exact_place", FIELD(ReportedWitness, exact_place)},
    {"actual_place", FIELD(ReportedWitness, actual_place)},
    {"ptx_line", FIELD(ReportedWitness, effect.access.ptx_line), KEY_ALWAYS},
    {"earlier_arrivals", DIGITS(ReportedWitness, effect.earlier_arrivals), KEY_ALWAYS},
    {"value_type", FIELD_AS(ReportedWitness, effect.kept_type, &TYPE_SCHEMA), .is_written = has_wrong_value},
    {"exact_value", DIGITS(ReportedWitness, effect.exact_kept), KEY_WITH_LAST},
    {"actual_value", DIGITS(ReportedWitness, effect.actual_kept), KEY_WITH_LAST});

const Schema WITNESS_SCHEMA = STRUCT(ReportedWitness,
    {"grid", FIELD_AS(ReportedWitness, launch.grid, ARRAY_OF(&UINT32_SCHEMA, 3))},
    {"block", FIELD_AS(ReportedWitness, launch.block, ARRAY_OF(&UINT32_SCHEMA, 3))},
    {"block_index", FIELD_AS(ReportedWitness, launch.block_index, ARRAY_OF(&UINT32_SCHEMA, 3))},
    {"thread_index", FIELD_AS(ReportedWitness, launch.thread_index, ARRAY_OF(&UINT32_SCHEMA, 3))},
    {"params", FIELD_AS(ReportedWitness, params, MAP_OF(&NAMED_TEXT_SCHEMA)), KEY_ALWAYS},
    {"buffer", FIELD(ReportedWitness, buffer), KEY_ALWAYS},
    {"buffer_bytes", DIGITS(ReportedWitness, buffer_bytes), KEY_ALWAYS},
    {"exact", DIGITS(ReportedWitness, effect.exact), KEY_ALWAYS},
    {"actual", DIGITS(ReportedWitness, effect.actual), KEY_ALWAYS},
    {"replayed", FIELD(ReportedWitness, is_replayed)},
    {"entered_at_trip", DIGITS(ReportedWitness, effect.entered_at_trip)},
    {"long_loops", SLICE(ReportedWitness, launch.long_loops, launch.long_loop_count, &LONG_LOOP_SCHEMA)},
    {"dynamic_shared_bytes", FIELD(ReportedWitness, launch.dynamic_shared_bytes), KEY_ALWAYS},
    {"arguments", SLICE(ReportedWitness, launch.arguments, launch.argument_count, &ARGUMENT_SCHEMA), KEY_ALWAYS},
    {"buffers", SLICE(ReportedWitness, launch.buffers, launch.buffer_count, &BUFFER_SCHEMA), KEY_ALWAYS},
    {"access", SAME_STRUCT(&ACCESS_SCHEMA)});
// clang-format on
