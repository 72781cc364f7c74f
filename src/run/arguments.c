// A kernel's arguments, as they are written on the command line: 5, f32:1.5, f32[8]=1,2 and {s32:1 f32[4]}.
// Buffers are allocated on the emulated device, and printed after the launch.
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "ir/code/floating.h"
#include "run/single_launch.h"

enum { SHOWN_AT_EACH_END = 32 };

typedef struct {
    SingleLaunch *single;
    const char *name; // of the argument
    Error *error;
} Reader;

static uint64_t convert(uint64_t bits, Type from, Type to)
{
    Operation operation = {.op = OP_CONVERT, .type = (uint8_t)to, .from = (uint8_t)from, .rounding = ROUND_NEAREST};
    return from == to ? bits : operation_evaluate(operation, (uint64_t[MAX_PURE_SOURCES]){bits});
}

static unsigned bytes_of(Type type)
{
    return type_bits(type) / 8;
}

// Takes a type's name off the front of the text, if a colon or a bracket follows it.
static Type take_type(const char **text)
{
    for (Type type = 0; type < TYPE_COUNT; type++) {
        bool is_number = TYPE_FACTS[type].class == CLASS_UNSIGNED || type_is_signed(type) || type_is_float(type);
        if (!is_number || type == TYPE_F16X2 || type == TYPE_BF16X2) continue;
        const char *rest = string_after(*text, TYPE_FACTS[type].spelling);
        if (!rest || (*rest != ':' && *rest != '[')) continue;
        *text = rest;
        return type;
    }
    return TYPE_NONE;
}

// PTX does not say whether a parameter is signed, so an integer may be anything that fits either way.
static bool read_number(const char *text, Type type, uint64_t *bits, Error *error)
{
    char *end;
    errno = 0;
    if (type_is_float(type)) {
        *bits = convert(double_bits(strtod(text, &end)), TYPE_F64, type);
        return (end > text && !*end) || error_set(error, "'%s' is not a number", text);
    }
    bool is_negative = *text == '-';
    const char *digits = text + is_negative;
    uint64_t size = strtoull(digits, &end, string_after(digits, "0x") ? 16 : 10);
    if (!isdigit((unsigned char)*digits) || *end) return error_set(error, "'%s' is not an integer", text);
    *bits = (is_negative ? -size : size) & low_mask(type_bits(type));
    uint64_t most = is_negative ? UINT64_C(1) << (type_bits(type) - 1) : low_mask(type_bits(type));
    return (!errno && size <= most) || error_set(error, "%s does not fit in %u bits", text, type_bits(type));
}

static bool fill_from_file(Reader *reader, const Allocation *allocation, const char *path)
{
    Bytes contents;
    if (!file_read(reader->single->arena, path, &contents, reader->error)) return false;
    if (contents.length != allocation->bytes)
        return error_set(reader->error, "%s has %zu bytes, and the buffer %" PRIu64, path, contents.length,
                         allocation->bytes);
    memcpy(allocation->host, contents.data, contents.length);
    return true;
}

static bool fill(Reader *reader, TypedBuffer buffer, const char *text)
{
    if (*text == '@') return fill_from_file(reader, buffer.allocation, text + 1);
    bool counts = string_equals(text, "index");
    StringList words = string_split(reader->single->arena, counts ? "0" : text, ",");
    uint64_t *values = ARENA_NEW(reader->single->arena, uint64_t, words.count);
    uint64_t count = buffer.allocation->bytes / bytes_of(buffer.type);
    if (!words.count || words.count > count)
        return error_set(reader->error, "expected 1 to %" PRIu64 " values after =", count);
    for (uint32_t i = 0; i < words.count; i++)
        if (!read_number(words.items[i], buffer.type, &values[i], reader->error)) return false;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t bits = !counts                      ? values[i % words.count]
                        : type_is_float(buffer.type) ? convert(i, TYPE_U64, buffer.type)
                                                     : i;
        if (bits) memcpy(buffer.allocation->host + i * bytes_of(buffer.type), &bits, bytes_of(buffer.type));
    }
    return true;
}

// `text` is what follows the bracket.
static bool read_buffer(Reader *reader, Type type, const char *text, uint64_t *address)
{
    char *end;
    uint64_t count = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end != ']' || (end[1] && end[1] != '=') || !count || count >> 48)
        return error_set(reader->error, "expected a buffer such as f32[256] or f32[256]=1,2");
    TypedBuffer buffer = {
        session_allocate(&reader->single->session, reader->name, count * bytes_of(type), reader->error), type};
    if (!buffer.allocation) return false;
    LIST_PUSH(reader->single->arena, reader->single->buffers, buffer);
    *address = buffer.allocation->address;
    return !end[1] || fill(reader, buffer, end + 2);
}

// `type` is what a number without one is taken as, and becomes the value's.
static bool read_value(Reader *reader, const char *text, Type *type, uint64_t *bits)
{
    Type stated = take_type(&text);
    if (stated && *text == '[') {
        *type = TYPE_U64;
        return read_buffer(reader, stated, text + 1, bits);
    }
    if (stated) *type = stated;
    if (!*type) return error_set(reader->error, "give each value of a struct a type, as in {s32:1 f32[4]}");
    return read_number(text + (stated != TYPE_NONE), *type, bits, reader->error);
}

// The type of a parameter that is one number. Newer targets declare floats as bits.
static Type plain_type(const Variable *parameter, const SourceType *declared)
{
    if (parameter->is_array) return TYPE_NONE;
    bool is_float = declared && declared->kind == SOURCE_FLOAT && parameter->bytes >= sizeof(float);
    return !is_float ? parameter->type : parameter->bytes == sizeof(float) ? TYPE_F32 : TYPE_F64;
}

static bool read_argument(Reader *reader, const char *text, const Variable *parameter, const SourceType *declared)
{
    Arena *arena = reader->single->arena;
    bool is_struct = *text == '{' && string_ends_with(text, "}");
    StringList fields = is_struct ? string_split(arena, arena_text(arena, text + 1, strlen(text) - 2), " ")
                                  : string_split(arena, text, "");
    uint64_t used = 0;
    for (uint32_t i = 0; i < fields.count; i++) {
        Type type = is_struct ? TYPE_NONE : plain_type(parameter, declared);
        uint64_t bits = 0;
        if (!read_value(reader, fields.items[i], &type, &bits)) return false;
        used = (used + bytes_of(type) - 1) / bytes_of(type) * bytes_of(type) + bytes_of(type);
        if (used <= parameter->bytes)
            memcpy(reader->single->parameters + parameter->address + used - bytes_of(type), &bits, bytes_of(type));
    }
    uint64_t padded =
        is_struct ? (used + parameter->alignment - 1) / parameter->alignment * parameter->alignment : used;
    return padded == parameter->bytes ||
           error_set(reader->error, "it has %" PRIu64 " bytes, and the parameter %" PRIu64, used, parameter->bytes);
}

static const SourceType *declared_type(const SingleLaunch *single, uint32_t index)
{
    return index < single->signature.parameter_count ? single->signature.parameters[index].type : NULL;
}

static bool complain_of_count(const SingleLaunch *single, const Program *program, uint32_t given, Error *error)
{
    StringList types = {0};
    for (uint32_t i = 0; i < program->functions[0].parameter_count; i++) {
        const Variable *parameter = &program->variables[program->functions[0].parameters[i].index];
        const SourceType *declared = declared_type(single, i);
        STRINGS_ADD(single->arena, types,
                    declared && declared->spelling ? declared->spelling
                    : parameter->is_array          ? arena_format(single->arena, "%" PRIu64 " bytes", parameter->bytes)
                                                   : TYPE_FACTS[parameter->type].spelling);
    }
    return error_set(error, "%s takes (%s), and was given %u argument%s", single->launch.name,
                     strings_join(single->arena, types, ", "), given, given == 1 ? "" : "s");
}

bool arguments_read(SingleLaunch *single, Error *error)
{
    StringList arguments = single->job.arguments;
    const Program *program = grid_program(single->launch.kernel);
    uint32_t count = program->functions[0].parameter_count, needed = count;
    while (needed && needed <= single->signature.parameter_count && single->signature.parameters[needed - 1].is_scratch)
        needed--;
    if (arguments.count < needed || arguments.count > count)
        return complain_of_count(single, program, arguments.count, error);
    for (uint32_t i = 0; i < arguments.count; i++) {
        Reader reader = {single, arena_format(single->arena, "argument %u", i + 1), error};
        if (!read_argument(&reader, arguments.items[i], &program->variables[program->functions[0].parameters[i].index],
                           declared_type(single, i)))
            return error_set(error, "%s, '%s': %s", reader.name, arguments.items[i], error->message);
    }
    return true;
}

static void write_element(FILE *stream, TypedBuffer buffer, uint64_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, buffer.allocation->host + index * bytes_of(buffer.type), bytes_of(buffer.type));
    if (type_is_float(buffer.type)) {
        (void)fprintf(stream, " %.*g", buffer.type == TYPE_F64 ? 17 : 9,
                      double_of_bits(convert(bits, buffer.type, TYPE_F64)));
    } else {
        Wide value = type_is_signed(buffer.type) ? (Wide)sign_extend(bits, type_bits(buffer.type)) : (Wide)bits;
        (void)fprintf(stream, " %s", wide_text(value).text);
    }
}

void arguments_write_buffers(const SingleLaunch *single)
{
    FILE *stream = single->job.output;
    FOR_EACH (buffer, single->buffers) {
        uint64_t count = buffer->allocation->bytes / bytes_of(buffer->type);
        (void)fprintf(stream, "%s, %s[%" PRIu64 "]:", (const char *)buffer->allocation->tag,
                      TYPE_FACTS[buffer->type].spelling, count);
        for (uint64_t i = 0; i < count; i++) {
            if (i == SHOWN_AT_EACH_END && count > 2 * SHOWN_AT_EACH_END) {
                (void)fputs(" ...", stream);
                i = count - SHOWN_AT_EACH_END;
            }
            write_element(stream, *buffer, i);
        }
        (void)fputc('\n', stream);
    }
}
