// The three grades of a kernel's signature.
#include "front/load/demangle.h"
#include "front/load/open_unit.h"
#include "front/load/triton.h"

static const PtxFunction *kernel_function(const LoadedModule *module, uint32_t kernel)
{
    return &module->ptx->functions.items[module->kernels[kernel].function];
}

static Signature cheap_signature(Arena *arena, const LoadedModule *module, uint32_t kernel)
{
    const char *ir = module->types->unit->triton_ir;
    const PtxFunction *function = kernel_function(module, kernel);
    return ir ? triton_signature(arena, ir, function)
              : demangle_signature(arena, function, module->types->unit->has_unsigned_char);
}

// Gives each of DWARF's parameters the first or the last PTX parameter of its size that keeps their order.
static uint32_t *place_parameters(Arena *arena, Signature listed, const PtxVariableList *declared, bool is_backward)
{
    uint32_t *places = ARENA_NEW(arena, uint32_t, listed.parameter_count), placed = 0;
    for (uint32_t i = 0; i < declared->count && placed < listed.parameter_count; i++) {
        uint32_t place = is_backward ? declared->count - 1 - i : i;
        uint32_t index = is_backward ? listed.parameter_count - 1 - placed : placed;
        if (listed.parameters[index].type->bytes != declared->items[place].bytes) continue;
        places[index] = place;
        placed++;
    }
    return placed == listed.parameter_count ? places : NULL;
}

// The parameters of a pack share its name, and become args_0, args_1 and so on.
static void number_packs(Arena *arena, SourceParameter *parameters, uint32_t count)
{
    for (uint32_t first = 0, end; first < count; first = end) {
        const char *name = parameters[first].name;
        for (end = first + 1; name && end < count && parameters[end].name && string_equals(name, parameters[end].name);)
            end++;
        for (uint32_t i = first; end - first > 1 && i < end; i++)
            parameters[i].name = arena_format(arena, "%s_%u", name, i - first);
    }
}

// nvcc leaves some parameters out of DWARF, such as volatile ones. The others count where their place is certain.
static Signature complete_signature(Arena *arena, Signature listed, Signature cheap, const PtxVariableList *declared)
{
    const uint32_t *first = place_parameters(arena, listed, declared, false);
    const uint32_t *last = place_parameters(arena, listed, declared, true);
    if (!listed.parameter_count || !first || !last) return cheap;
    SourceParameter *parameters = ARENA_NEW(arena, SourceParameter, declared->count);
    for (uint32_t i = 0; i < declared->count; i++) {
        SourceType unknown = {.spelling = "?", .bytes = declared->items[i].bytes};
        parameters[i].type =
            cheap.parameter_count ? cheap.parameters[i].type : arena_copy(arena, &unknown, 1, sizeof unknown);
    }
    for (uint32_t i = 0; i < listed.parameter_count; i++)
        if (first[i] == last[i]) parameters[first[i]] = listed.parameters[i];
    number_packs(arena, parameters, declared->count);
    return (Signature){.parameters = parameters, .parameter_count = declared->count};
}

// The build whose DWARF describes the module's kernels, or NULL. An optimised source is compiled again for it, once for
// all the targets that share its code.
static const PtxModule *debug_build(OpenUnit *unit, const LoadedModule *module)
{
    CompiledSource *source = &unit->source;
    if (unit->unit->kind != UNIT_SOURCE || source->build.flags.is_debug) return unit->triton_ir ? NULL : module->ptx;
    UnitTypes *types = &unit->types;
    if (types->unoptimised || types->unoptimised_problem) return types->unoptimised;
    PtxModule *debug = ARENA_NEW(&types->arena, PtxModule, 1);
    const DebugCompile *compile = source_compile_debug(source);
    Error error;
    if (!compile->problem &&
        ptx_parse(&types->arena, module->name, compile->ptx.data, compile->ptx.length, debug, &error))
        return types->unoptimised = debug;
    types->has_failed_compile = true;
    types->unoptimised_problem = compile->problem ? compile->problem : compiler_complaint(&types->arena, error.message);
    return NULL;
}

static const Signature *read_full_signatures(OpenUnit *unit, const LoadedModule *module)
{
    Arena *arena = &unit->types.arena;
    const PtxModule *build = debug_build(unit, module);
    DebugInfo *info = build ? debug_info_of_ptx(arena, build, unit->has_unsigned_char) : NULL;
    Signature *signatures = ARENA_NEW(arena, Signature, module->kernel_count);
    for (uint32_t i = 0; info && i < module->kernel_count; i++)
        signatures[i] = complete_signature(arena, debug_info_signature(info, module->kernels[i].symbol),
                                           cheap_signature(arena, module, i), &kernel_function(module, i)->parameters);
    debug_info_close(info);
    return signatures;
}

static const Signature *full_signatures(const LoadedModule *module)
{
    struct ModuleTypes *types = module->types;
    pthread_mutex_lock(&types->unit->types.lock);
    if (!types->full) types->full = read_full_signatures(types->unit, module);
    pthread_mutex_unlock(&types->unit->types.lock);
    return types->full;
}

static DebugInfo *open_host_info(OpenUnit *unit, Arena *arena)
{
    if (unit->unit->kind == UNIT_BINARY) return debug_info_of_file(arena, unit->unit->path);
    Arena scratch = {0};
    Bytes object;
    Error ignored;
    const CompiledSource *source = &unit->source;
    // The compiler makes the device's code on the way, so the object depends on that too.
    bool is_built = host_view_preprocess(arena, &unit->types.host_view, source) &&
                    product_compile(&scratch, source->store, &source->build, PRODUCT_HOST_OBJECT,
                                    &unit->types.host_view.text, &source->ptx, &object, &ignored);
    unit->types.has_failed_compile |= !is_built;
    DebugInfo *info = is_built ? debug_info_of_object(arena, object) : NULL;
    arena_release(&scratch);
    return info;
}

static bool host_may_differ(OpenUnit *unit, const LoadedModule *module, uint32_t kernel)
{
    if (unit->unit->kind != UNIT_SOURCE) return unit->unit->kind == UNIT_BINARY && module->ptx->is_debug;
    return host_view_may_differ(&unit->types.arena, &unit->types.host_view, &unit->source,
                                kernel_function(module, kernel));
}

static Signature host_signature(OpenUnit *unit, const LoadedModule *module, uint32_t kernel)
{
    if (!host_may_differ(unit, module, kernel)) return (Signature){0};
    UnitTypes *types = &unit->types;
    if (!types->has_sought_host) types->host = open_host_info(unit, &types->arena);
    types->has_sought_host = true;
    const PtxFunction *function = kernel_function(module, kernel);
    Signature signature = types->host ? debug_info_signature(types->host, function->name) : (Signature){0};
    return signature.parameter_count == function->parameters.count ? signature : (Signature){0};
}

Signature module_signature(Arena *arena, const LoadedModule *module, uint32_t kernel, SignatureGrade grade)
{
    if (module->kernels[kernel].function == NO_INDEX) return (Signature){0};
    if (grade == SIGNATURE_CHEAP) return cheap_signature(arena, module, kernel);
    if (grade == SIGNATURE_FULL) {
        Signature full = full_signatures(module)[kernel];
        return full.parameter_count ? full : cheap_signature(arena, module, kernel);
    }
    OpenUnit *unit = module->types->unit;
    pthread_mutex_lock(&unit->types.lock);
    Signature host = host_signature(unit, module, kernel);
    pthread_mutex_unlock(&unit->types.lock);
    return host;
}

const struct PtxModule *module_unoptimised(const LoadedModule *module)
{
    if (module->types->unit->unit->kind != UNIT_SOURCE || !module->ptx) return NULL;
    full_signatures(module); // which makes that build
    return module->types->unit->types.unoptimised;
}

const char *module_unoptimised_problem(const LoadedModule *module)
{
    return !module->ptx || module_unoptimised(module) ? NULL : module->types->unit->types.unoptimised_problem;
}
