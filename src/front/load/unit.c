// Opens a unit of each kind, and yields its modules.
#include "front/load/demangle.h"
#include "front/load/targets.h"

// NULL if there is none. Gluon starts from the second of these, and leaves no file of the first.
static const char *find_triton_ir(Arena *arena, const char *ptx_path)
{
    static const char *const EXTENSIONS[] = {".ttir", ".ttgir"};
    for (size_t i = 0; i < COUNT_OF(EXTENSIONS); i++) {
        const char *path =
            arena_format(arena, "%.*s%s", (int)(path_extension(ptx_path) - ptx_path), ptx_path, EXTENSIONS[i]);
        if (file_exists(path)) return path;
    }
    return NULL;
}

const char *unit_identity(Arena *arena, const Unit *unit)
{
    if (unit->kind == UNIT_SOURCE) return source_identity(arena, unit);
    if (unit->kind != UNIT_PTX) return arch_name(arena, unit->arch);
    const char *ir_path = find_triton_ir(arena, unit->path);
    return ir_path ? path_extension(ir_path) : "PTX";
}

static bool open_ptx(OpenUnit *open, Error *error)
{
    if (open->unit->ptx) {
        open->ptx = (Bytes){open->unit->ptx, strlen(open->unit->ptx)};
        return true;
    }
    const char *path = open->unit->path, *ir_path = find_triton_ir(&open->arena, path);
    STRINGS_ADD(&open->arena, open->files, path);
    if (!file_read_text(&open->arena, path, &open->ptx, error)) return false;
    if (!ir_path) return true;
    Bytes ir;
    if (!file_read(&open->arena, ir_path, &ir, error)) return false;
    STRINGS_ADD(&open->arena, open->files, ir_path);
    open->triton_ir = ir.data;
    return true;
}

static bool open_source(OpenUnit *open, Error *error)
{
    CompiledSource *source = &open->source;
    source->store = open->access.store;
    if (!source_compile(&open->arena, open->unit, source, error)) return false;
    open->has_unsigned_char = source->preprocessed.has_unsigned_char;
    open->ptx = source->ptx;
    ImageList passes = source->build.flags.passes;
    for (uint32_t i = 0; open->access.wants_each_target && i < passes.count; i++)
        if (!arch_equals(passes.items[i].arch, source->build.target))
            LIST_PUSH(&open->arena, open->other_targets, passes.items[i]);
    return true;
}

static bool open_by_kind(OpenUnit *open, Error *error)
{
    const Unit *unit = open->unit;
    switch (unit->kind) {
    case UNIT_SOURCE: return open_source(open, error);
    case UNIT_PTX: return open_ptx(open, error);
    case UNIT_BINARY:
        STRINGS_ADD(&open->arena, open->files, unit->path);
        open->binary = binary_open(&open->arena, unit->path, error);
        return open->binary;
    case UNIT_UNREADABLE: break;
    }
    return error_set(error, "%s: %s", unit->path, unit->problem);
}

static bool open_in_memory(OpenUnit *open, Error *error)
{
    jmp_buf out_of_memory;
    if (setjmp(out_of_memory)) return error_set(error, "%s: there is not enough memory to read it", open->unit->path);
    open->arena.out_of_memory = &out_of_memory;
    bool is_open = open_by_kind(open, error);
    open->arena.out_of_memory = NULL;
    return is_open;
}

OpenUnit *unit_open_with(const Unit *unit, UnitAccess access, Error *error)
{
    OpenUnit *open = unit_new(unit, access);
    if (!open) error_set(error, "%s: out of memory", unit->path);
    if (open && open_in_memory(open, error)) return open;
    unit_close(open);
    return NULL;
}

OpenUnit *unit_open(const Unit *unit, Error *error)
{
    return unit_open_with(unit, (UnitAccess){0}, error);
}

StringList unit_files(Arena *arena, const OpenUnit *unit)
{
    StringList files = {0};
    strings_append(arena, &files, unit->files);
    for (; unit; unit = unit->next_target) strings_append(arena, &files, unit->source.files);
    return files;
}

void unit_dependencies(const OpenUnit *unit, Dependencies *dependencies)
{
    for (uint32_t i = 0; i < unit->files.count; i++)
        dependencies_watch(dependencies, DEPENDS_ON_CONTENTS, unit->files.items[i]);
    for (; unit; unit = unit->next_target) {
        dependencies_merge(dependencies, &unit->source.preprocessed.dependencies);
        dependencies_merge(dependencies, &unit->types.host_text.dependencies);
    }
}

bool unit_is_repeatable(const OpenUnit *unit)
{
    while (unit && !unit->types.has_failed_compile) unit = unit->next_target;
    return !unit;
}

static bool parse_module(Arena *arena, const char *path, Bytes text, LoadedModule *module, Error *error)
{
    PtxModule *ptx = ARENA_NEW(arena, PtxModule, 1);
    if (!ptx_parse(arena, path, text.data, text.length, ptx, error)) return false;
    LIST(LoadedKernel) kernels = {0};
    for (uint32_t i = 0; i < ptx->functions.count; i++) {
        const PtxFunction *function = &ptx->functions.items[i];
        if (function->is_kernel && function->is_defined)
            LIST_PUSH(arena, kernels, (LoadedKernel){function->name, demangle_name(arena, function->name), i});
    }
    module->ptx = ptx;
    module->kernels = kernels.items;
    module->kernel_count = kernels.count;
    if (!ptx->target || !arch_parse(ptx->target, &module->target)) module->target = (Arch){ptx->architecture, 0};
    return true;
}

static const char PICKED_BY_ARCH[] = "--arch picks one target";

static NextModule next_of_ptx(OpenUnit *unit, Arena *arena, LoadedModule *module, Error *error)
{
    if (unit->has_yielded) return NEXT_END;
    unit->has_yielded = true;
    if (!parse_module(arena, module->name, unit->ptx, module, error)) return NEXT_DAMAGED;
    LIST_PUSH(arena, module->images, (Image){module->target, true});
    return NEXT_MODULE;
}

static NextModule next_of_source(OpenUnit *unit, Arena *arena, LoadedModule *module, Error *error)
{
    if (unit->unit->arch.number) {
        targets_omit(arena, module, unit->other_targets, PICKED_BY_ARCH);
        unit->other_targets.count = 0;
    }
    module->has_other_targets = unit->has_yielded || unit->other_targets.count;
    NextModule next = unit->has_yielded ? targets_next(unit, arena, module, error) : NEXT_MODULE;
    bool has_code = !unit->has_yielded || (next == NEXT_MODULE && !module->omissions.count);
    unit->has_yielded = true;
    if (!has_code) return next;
    const char *path = arena_format(arena, "%s (its PTX)", module->name);
    if (!parse_module(arena, path, module->types->unit->ptx, module, error)) return NEXT_DAMAGED;
    module->target = module->types->preprocessed_by->source.build.target;
    module->assembler_flags = unit->source.build.flags.assembler;
    module->images = unit->source.build.flags.images;
    return NEXT_MODULE;
}

static bool has_target(ImageList images, Arch target, bool as_ptx)
{
    for (uint32_t i = 0; i < images.count; i++)
        if (images.items[i].arch.number == target.number && (images.items[i].is_ptx || !as_ptx)) return true;
    return false;
}

static void omit_unread_images(const OpenUnit *unit, Arena *arena, LoadedModule *module)
{
    ImageList unpicked = {0}, without_ptx = {0};
    for (uint32_t i = 0; i < module->images.count; i++) {
        Image image = module->images.items[i];
        if (image.is_ptx && unit->unit->arch.number && !arch_equals(image.arch, module->target))
            LIST_PUSH(arena, unpicked, image);
        if (!has_target(module->images, image.arch, true) && !has_target(without_ptx, image.arch, false))
            LIST_PUSH(arena, without_ptx, image);
    }
    targets_omit(arena, module, unpicked, PICKED_BY_ARCH);
    targets_omit(arena, module, without_ptx, "there is only machine code, so another target's PTX was checked");
}

static NextModule next_of_binary(OpenUnit *unit, Arena *arena, LoadedModule *module, Error *error)
{
    ShippedModule shipped;
    Arch gpu = unit->unit->arch;
    NextModule next =
        binary_next(unit->binary, arena, gpu, unit->access.wants_each_target && !gpu.number, &shipped, error);
    if (next != NEXT_MODULE) return next;
    module->name = shipped.name;
    module->images = shipped.images;
    module->target = shipped.target;
    module->has_other_targets = shipped.has_other_targets;
    if (shipped.ptx.data && bytes_contain(shipped.ptx, ".entry")) omit_unread_images(unit, arena, module);
    module->unread = shipped.unread;
    if (shipped.ptx.data) return parse_module(arena, shipped.name, shipped.ptx, module, error) ? next : NEXT_DAMAGED;
    LoadedKernel *kernels = ARENA_NEW(arena, LoadedKernel, shipped.symbols.count);
    for (uint32_t i = 0; i < shipped.symbols.count; i++)
        kernels[i] = (LoadedKernel){shipped.symbols.items[i], demangle_name(arena, shipped.symbols.items[i]), NO_INDEX};
    module->kernels = kernels;
    module->kernel_count = shipped.symbols.count;
    return next;
}

static void explain_no_kernel(const OpenUnit *open, Arena *arena, Error *error)
{
    const Unit *unit = open->unit;
    if (unit->kind == UNIT_SOURCE)
        source_explain_no_kernel(arena, unit, &open->source, error);
    else if (unit->kind == UNIT_PTX)
        error_set(error, "%s: has no kernel (.entry)", unit->path);
    else
        error_set(error, "%s: holds no CUDA kernel, as PTX or as machine code", unit->path);
}

NextModule unit_next_module(OpenUnit *unit, Arena *arena, LoadedModule *module, Error *error)
{
    if (unit->is_finished) return NEXT_END;
    *module = (LoadedModule){.name = unit->unit->path, .types = ARENA_NEW(arena, struct ModuleTypes, 1)};
    module->types->unit = module->types->preprocessed_by = unit;
    bool is_source = unit->unit->kind == UNIT_SOURCE;
    NextModule next = (is_source      ? next_of_source
                       : unit->binary ? next_of_binary
                                      : next_of_ptx)(unit, arena, module, error);
    unit->may_lack_kernels |= next == NEXT_DAMAGED || module->kernel_count || unit->unit->is_listed;
    if (next != NEXT_END) return next;
    unit->is_finished = true;
    if (unit->may_lack_kernels) return NEXT_END;
    explain_no_kernel(unit, arena, error);
    return NEXT_DAMAGED;
}

const char *module_source_path(Arena *arena, const LoadedModule *module, const char *file)
{
    const OpenUnit *open = module->types->unit;
    const Unit *unit = open->unit;
    if (unit->kind == UNIT_SOURCE) {
        const char *path = path_join(arena, unit->directory, file), *resolved = path_resolve(arena, path);
        return resolved && string_equals(resolved, open->source.build.source) ? unit->path : path_for_user(arena, path);
    }
    // A relative name counts from where the compiler ran, which is not recorded. That is most likely beside the input.
    const char *beside = path_join(arena, path_folder(arena, unit->path), file);
    return path_for_user(arena, file_exists(beside) ? beside : file);
}

DefinitionList module_definitions(Arena *arena, const LoadedModule *module)
{
    if (!module->ptx) return (DefinitionList){0};
    return definitions_find(arena, &module->types->unit->source.preprocessed.parts);
}
