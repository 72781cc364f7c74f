#include "driver/recorded_values.h"

#include "driver/examine.h"
#include "driver/launches.h"

static bool is_expected(const TuneOptions *options, const Expectation *place)
{
    FOR_EACH (other, options->expectations)
        if (string_equals(other->symbol, place->symbol) && other->parameter == place->parameter &&
            other->offset == place->offset)
            return true;
    return false;
}

// Sets the value, and returns whether every launch has it.
static bool is_constant(HostLaunchRefs launches, Expectation *place)
{
    for (uint32_t i = 0; i < launches.count; i++) {
        const HostArgument *argument = &launches.items[i]->arguments.items[place->parameter];
        uint64_t bits;
        if (host_argument_buffer(argument, place->offset) ||
            !host_argument_bits(argument, place->offset, place->bytes, &bits) || (i && bits != place->value))
            return false;
        place->value = bits;
    }
    return true;
}

// The integer that starts at the place's offset. Without a type, only a whole parameter can be told to be one.
static bool find_integer(Arena *arena, const PtxVariable *parameter, const SourceType *type, Expectation *place,
                         SourceScalar *scalar)
{
    if (!type || type->kind == SOURCE_UNKNOWN) {
        *scalar = (SourceScalar){.path = ""};
        place->bytes = parameter->type_bytes;
        return !place->offset && !parameter->dimensions.count && parameter->type[0] != 'f' && !parameter->is_pointer;
    }
    if (!source_scalar_at(arena, type, place->offset, scalar) || scalar->offset != place->offset) return false;
    place->bytes = (uint32_t)scalar->type->bytes;
    return source_kind_is_integer(scalar->type->kind) && place->bytes && place->bytes <= sizeof(uint64_t);
}

static void expect_constants(Arena *arena, const PtxFunction *kernel, Signature signature, HostLaunchRefs launches,
                             TuneOptions *options)
{
    for (uint32_t i = 0; i < kernel->parameters.count; i++) {
        SourceParameter known = i < signature.parameter_count ? signature.parameters[i] : (SourceParameter){0};
        for (uint32_t offset = 0; offset < kernel->parameters.items[i].bytes && !known.is_scratch; offset++) {
            Expectation place = {kernel->name, i, .offset = offset};
            SourceScalar scalar;
            if (!find_integer(arena, &kernel->parameters.items[i], known.type, &place, &scalar) ||
                is_expected(options, &place) || !is_constant(launches, &place))
                continue;
            bool is_unsigned = scalar.type && scalar.type->kind != SOURCE_SIGNED;
            Wide value = is_unsigned ? (Wide)place.value : sign_extend(place.value, 8 * place.bytes);
            place.text = arena_format(arena, "%s%s = %s", known.name ? known.name : arena_format(arena, "arg%u", i),
                                      scalar.path, wide_text(value).text);
            LIST_PUSH(arena, options->expectations, place);
        }
    }
}

bool expect_recorded_values(Arena *arena, const Subject *subject, TuneOptions *options, Error *error)
{
    const LoadedModule *module = &subject->module;
    for (uint32_t i = 0; i < module->kernel_count; i++) {
        NamedTextList refused = {0};
        HostLaunchRefs launches = subject_launches(arena, subject, i, &(NameCounter){0}, &refused);
        if (!launches.count && refused.count) return error_set(error, "%s", refused.items[0].text);
        if (!launches.count) continue;
        Signature signature = module_signature(arena, module, i, SIGNATURE_FULL);
        if (!signature.parameter_count || !signature.parameters[0].name)
            signature = subject_signature(arena, subject, i);
        expect_constants(arena, &module->ptx->functions.items[module->kernels[i].function], signature, launches,
                         options);
    }
    return true;
}
