#include "driver/tune.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "driver/examine.h"
#include "driver/recorded_values.h"
#include "front/ptx/module.h"
#include "front/ptx/print.h"

typedef struct {
    const char *name; // such as "cols", "shape.sizes[2]" or "arg3"
    Wide value;
} Setting;

typedef LIST(Setting) Settings;

// Finds a kernel's parameters, at no more cost than the names in question need.
typedef struct {
    Arena *arena;
    Subject subject;
    const Unit *source; // or NULL
    OpenUnit *open;     // the source, once it was needed
    Subject compiled;
} Namer;

static const char *trimmed(Arena *arena, const char *text, size_t length)
{
    while (length && isspace((unsigned char)text[length - 1])) length--;
    for (; length && isspace((unsigned char)*text); text++) length--;
    return arena_text(arena, text, length);
}

static bool read_settings(Arena *arena, const char *text, Settings *settings, Error *error)
{
    StringList parts = string_split(arena, text, ",");
    for (uint32_t i = 0; i < parts.count; i++) {
        const char *part = parts.items[i], *sign = strchrnul(part, '=');
        const char *name = trimmed(arena, part, (size_t)(sign - part));
        const char *number = *sign ? trimmed(arena, sign + 1, strlen(sign + 1)) : "";
        char *rest;
        errno = 0;
        Wide value = *number == '-' ? (Wide)strtoll(number, &rest, 0) : (Wide)strtoull(number, &rest, 0);
        if (!*name || !*number || *rest || errno)
            return error_set(error, "expected PARAM=VALUE with a whole number, and not '%s'",
                             trimmed(arena, part, strlen(part)));
        LIST_PUSH(arena, *settings, (Setting){name, value});
    }
    return settings->count || error_set(error, "expected PARAM=VALUE after the colon");
}

bool expectation_parse(Arena *arena, const char *text, KernelPattern *pattern, Error *error)
{
    if (!assumption_parse(arena, text, pattern, error))
        return error_set(error, "expected 'KERNEL: PARAM=VALUE,...', such as 'permute: rows=24,cols=96'");
    return read_settings(arena, pattern->expression, &(Settings){0}, error);
}

// `path` is what follows the parameter's name: nothing, or the way to a member.
static bool locate_within(Arena *arena, const PtxVariable *parameter, const SourceType *type, const char *path,
                          Expectation *place)
{
    if (!*path && !parameter->dimensions.count) {
        place->bytes = parameter->type_bytes;
        return parameter->type[0] != 'f' &&
               (!type || type->kind == SOURCE_UNKNOWN || source_kind_is_integer(type->kind));
    }
    for (uint32_t offset = 0; type && offset < parameter->bytes; offset++) {
        SourceScalar scalar;
        if (!source_scalar_at(arena, type, offset, &scalar) || !string_equals(scalar.path, path)) continue;
        place->offset = offset;
        place->bytes = (uint32_t)scalar.type->bytes;
        return source_kind_is_integer(scalar.type->kind) && place->bytes <= sizeof(uint64_t);
    }
    return false;
}

static bool locate(Arena *arena, const PtxFunction *kernel, Signature signature, const char *name, Expectation *place)
{
    size_t length = strcspn(name, ".[");
    const char *head = arena_text(arena, name, length);
    for (int by_number = 0; by_number < 2; by_number++)
        for (uint32_t i = 0; i < kernel->parameters.count; i++) {
            SourceParameter known = i < signature.parameter_count ? signature.parameters[i] : (SourceParameter){0};
            const char *own = by_number ? arena_format(arena, "arg%u", i) : known.name;
            if (!own || !string_equals(own, head)) continue;
            *place = (Expectation){.symbol = kernel->name, .parameter = i};
            return locate_within(arena, &kernel->parameters.items[i], known.type, name + length, place);
        }
    return false;
}

static bool locate_in(Arena *arena, const Subject *subject, const char *symbol, const char *name, Expectation *place)
{
    const LoadedModule *module = &subject->module;
    for (uint32_t i = 0; i < module->kernel_count; i++) {
        if (!string_equals(module->kernels[i].symbol, symbol)) continue;
        const PtxFunction *kernel = &module->ptx->functions.items[module->kernels[i].function];
        return locate(arena, kernel, subject_signature(arena, subject, i), name, place) ||
               locate(arena, kernel, module_signature(arena, module, i, SIGNATURE_FULL), name, place);
    }
    return false;
}

static bool find_parameter(Namer *namer, const char *symbol, const char *name, Expectation *place)
{
    if (locate_in(namer->arena, &namer->subject, symbol, name, place)) return true;
    if (namer->source) {
        Error ignored; // the name is then reported as unknown
        namer->open = unit_open(namer->source, &ignored);
        namer->source = NULL;
        LoadedModule module;
        if (namer->open && unit_next_module(namer->open, namer->arena, &module, &ignored) == NEXT_MODULE) {
            namer->compiled = (Subject){.options = namer->subject.options, .module = module};
            subject_prepare(namer->arena, &namer->compiled, NULL);
        }
    }
    return locate_in(namer->arena, &namer->compiled, symbol, name, place);
}

// A pattern may fit several instances of a template, of which only some have the parameter as an integer.
static bool expect_setting(Namer *namer, const KernelPattern *pattern, Setting setting, TuneOptions *options,
                           Error *error)
{
    Arena *arena = namer->arena;
    const LoadedModule *module = &namer->subject.module;
    uint32_t kernels = 0, found = 0;
    for (const LoadedKernel *kernel = module->kernels; kernel < module->kernels + module->kernel_count; kernel++) {
        Expectation place;
        if (!pattern_matches(arena, pattern, kernel)) continue;
        kernels++;
        if (!find_parameter(namer, kernel->symbol, setting.name, &place)) continue;
        unsigned bits = 8 * place.bytes;
        if (setting.value < -wide_power(bits - 1) || setting.value >= wide_power(bits)) continue;
        place.symbol = kernel->symbol;
        place.value = (uint64_t)setting.value & low_mask(bits);
        place.text = arena_format(arena, "%s = %s", setting.name, wide_text(setting.value).text);
        LIST_PUSH(arena, options->expectations, place);
        found++;
    }
    if (!kernels) return !pattern->must_match || error_set(error, "%s matches no kernel", pattern->origin);
    return found || !pattern->must_match ||
           error_set(error,
                     "%s: there is no integer parameter `%s` that can hold %s; without names, write arg0, arg1...",
                     pattern->origin, setting.name, wide_text(setting.value).text);
}

static bool resolve_expectations(Namer *namer, KernelPatternList patterns, TuneOptions *options, Error *error)
{
    FOR_EACH (pattern, patterns) {
        Settings settings = {0};
        if (!read_settings(namer->arena, pattern->expression, &settings, error)) return false;
        for (uint32_t i = 0; i < settings.count; i++)
            if (!expect_setting(namer, pattern, settings.items[i], options, error)) return false;
    }
    return true;
}

static bool resolve_kernels(Arena *arena, const LoadedModule *module, KernelPatternList patterns, TuneOptions *options,
                            Error *error)
{
    if (patterns.count) STRINGS_ADD(arena, options->symbols, ""); // since an empty list would mean all
    FOR_EACH (pattern, patterns) {
        uint32_t before = options->symbols.count;
        for (uint32_t i = 0; i < module->kernel_count; i++)
            if (pattern_matches(arena, pattern, &module->kernels[i]))
                STRINGS_ADD(arena, options->symbols, module->kernels[i].symbol);
        if (options->symbols.count == before && pattern->must_match)
            return error_set(error, "%s matches no kernel", pattern->origin);
    }
    return true;
}

static TuneReport describe(Arena *arena, const Subject *subject, const TunedModule *tuned, ReworkedList reworked)
{
    TuneReport report = {REPORT_SCHEMA, tuned->changed, .reworked = reworked};
    const LoadedModule *module = &subject->module;
    for (uint32_t i = 0, k = 0; i < module->kernel_count && k < tuned->kernels.count; i++) {
        const TunedKernel *kernel = &tuned->kernels.items[k];
        if (!string_equals(kernel->symbol, module->kernels[i].symbol)) continue;
        Signature signature = kernel->left_because ? (Signature){0} : subject_signature(arena, subject, i);
        LIST_PUSH(arena, report.kernels, tune_describe_kernel(arena, kernel, module->kernels[i].name, signature));
        k++;
    }
    return *(TuneReport *)schema_copy(arena, &TUNE_REPORT_SCHEMA, &report);
}

bool tune_loaded(Arena *arena, const LoadedModule *module, const Unit *source, const TuneRequest *request, Bytes *text,
                 TuneReport *report, Error *error)
{
    const CheckOptions plain = {.recordings = request->recordings};
    Namer namer = {arena, {.options = &plain, .module = *module}, .source = source};
    subject_prepare(arena, &namer.subject, NULL);
    TuneOptions options = request->options;
    TunedModule tuned;
    PtxModule ptx = *module->ptx;
    ReworkedList reworked = {0};
    bool is_tuned =
        resolve_kernels(arena, module, request->kernels, &options, error) &&
        resolve_expectations(&namer, request->expectations, &options, error) &&
        expect_recorded_values(arena, &namer.subject, &options, error) &&
        rework_module(arena, module, options.symbols, request->rework, options.jobs, &ptx, &reworked, error) &&
        tune_module(arena, &ptx, &options, &tuned, error) && ptx_text(arena, &tuned.module, tuned.bodies, text, error);
    if (is_tuned) *report = describe(arena, &namer.subject, &tuned, reworked);
    unit_close(namer.open);
    return is_tuned;
}

bool tune_text(Arena *arena, const char *path, Bytes ptx, const Unit *source, const TuneRequest *request, Bytes *text,
               TuneReport *report, Error *error)
{
    Unit unit = {.kind = UNIT_PTX, .path = path, .ptx = ptx.data, .is_listed = true};
    OpenUnit *open = unit_open(&unit, error);
    LoadedModule module;
    bool is_tuned = open && unit_next_module(open, arena, &module, error) == NEXT_MODULE &&
                    tune_loaded(arena, &module, source, request, text, report, error);
    unit_close(open);
    return is_tuned;
}
