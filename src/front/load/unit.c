// Opens a unit of each kind, and yields its modules.
#include <limits.h>
#include <stdlib.h>

#include "front/load/dialect.h"
#include "front/load/open_unit.h"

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

// NULL if there is no memory.
static OpenUnit *unit_new(const Unit *unit, UnitAccess access)
{
    OpenUnit *open = calloc(1, sizeof *open);
    if (!open) return NULL;
    open->unit = unit;
    open->access = access;
    open->has_unsigned_char = CHAR_MIN == 0; // what is compiled already was most likely compiled for this machine
    pthread_mutex_init(&open->types.lock, NULL);
    return open;
}

void unit_close(OpenUnit *unit)
{
    for (OpenUnit *next; unit; unit = next) {
        next = unit->next_target;
        binary_close(unit->binary);
        source_close(&unit->source);
        debug_info_close(unit->types.host);
        pthread_mutex_destroy(&unit->types.lock);
        arena_release(&unit->types.arena);
        arena_release(&unit->arena);
        free(unit);
    }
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
    source->helpers = open->access.helpers;
    if (!source_compile(&open->arena, open->unit, source, error)) return false;
    open->has_unsigned_char = source->preprocessed.has_unsigned_char;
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

static bool open_catching_no_memory(OpenUnit *open, Error *error)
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
    if (open && open_catching_no_memory(open, error)) return open;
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
    for (; unit; unit = unit->next_target) strings_append(arena, &files, unit->source.preprocessed.files);
    return files;
}

void unit_dependencies(const OpenUnit *unit, Dependencies *dependencies)
{
    for (uint32_t i = 0; i < unit->files.count; i++)
        dependencies_watch(dependencies, DEPENDS_ON_CONTENTS, unit->files.items[i]);
    for (; unit; unit = unit->next_target) {
        dependencies_merge(dependencies, &unit->source.preprocessed.dependencies);
        dependencies_merge(dependencies, &unit->types.host_view.text.dependencies);
    }
}

bool unit_is_repeatable(const OpenUnit *unit)
{
    while (unit && !unit->types.has_failed_compile) unit = unit->next_target;
    return !unit;
}

const char *module_build(Arena *arena, const LoadedModule *module)
{
    const Unit *unit = module->types->unit->unit;
    const char *path = unit->build ? unit->build : path_resolve(arena, unit->path);
    return path ? path : unit->path;
}

static bool parse_module(Arena *arena, const char *path, Bytes text, LoadedModule *module, Error *error)
{
    PtxModule *ptx = ARENA_NEW(arena, PtxModule, 1);
    if (!ptx_parse(arena, path, text.data, text.length, ptx, error)) return false;
    LIST(LoadedKernel) kernels = {0};
    for (uint32_t i = 0; i < ptx->functions.count; i++) {
        const PtxFunction *function = &ptx->functions.items[i];
        if (function->is_kernel && function->is_defined)
            LIST_PUSH(arena, kernels, (LoadedKernel){function->name, dialect_kernel_name(arena, function->name), i});
    }
    module->ptx = ptx;
    module->kernels = kernels.items;
    module->kernel_count = kernels.count;
    if (!arch_parse(ptx->target, &module->target)) module->target = (Arch){ptx->architecture, 0};
    return true;
}

static const char PICKED_BY_ARCH[] = "--arch picks one target";

// Adds an omission for some targets, unless there are none.
static void omit_targets(Arena *arena, LoadedModule *module, ImageList targets, const char *reason)
{
    const char *input = module->types->unit->unit->path;
    StringList names = {0};
    for (uint32_t i = 0; i < targets.count; i++) LIST_PUSH(arena, names, arch_name(arena, targets.items[i].arch));
    if (names.count) LIST_PUSH(arena, module->omissions, (Omission){input, strings_join(arena, names, ", "), reason});
}

static NextModule next_of_ptx(OpenUnit *unit, Arena *arena, LoadedModule *module, Error *error)
{
    if (unit->has_yielded) return NEXT_END;
    unit->has_yielded = true;
    if (!parse_module(arena, module->name, unit->ptx, module, error)) return NEXT_DAMAGED;
    LIST_PUSH(arena, module->images, (Image){module->target, true});
    return NEXT_MODULE;
}

// `code` holds the PTX for the target that `preprocessed_by` is for.
static NextModule read_source_module(OpenUnit *code, OpenUnit *preprocessed_by, Arena *arena, LoadedModule *module,
                                     Error *error)
{
    const Build *build = &preprocessed_by->source.build;
    *module->types = (struct ModuleTypes){.unit = code, .preprocessed_by = preprocessed_by};
    const char *path = arena_format(arena, "%s (its PTX)", module->name);
    if (!parse_module(arena, path, code->source.ptx, module, error)) return NEXT_DAMAGED;
    module->target = build->target;
    module->assembler_flags = build->flags.assembler;
    module->images = build->flags.images;
    return NEXT_MODULE;
}

static OpenUnit *add_target(OpenUnit *first, Arch target)
{
    OpenUnit *other = unit_new(first->unit, first->access), *last = first;
    if (!other) return NULL;
    while (last->next_target) last = last->next_target;
    last->next_target = other;
    other->has_unsigned_char = first->has_unsigned_char;
    other->source =
        (CompiledSource){.store = first->source.store, .build = first->source.build, .text = first->source.text};
    other->source.build.target = target;
    return other;
}

// A further target is compiled only if its text is new. So `-gencode` for five GPUs costs one compile, unless the
// source tests __CUDA_ARCH__ in a way that tells them apart. Returns the unit that holds the target's code, or NULL.
static OpenUnit *compile_target(OpenUnit *first, OpenUnit *other, Error *error)
{
    Arena *arena = &other->arena;
    CompiledSource *source = &other->source;
    SourceText *text = &source->preprocessed;
    if (!product_preprocess(arena, source->store, &source->build, PRODUCT_TEXT, text, error)) return NULL;
    if (!first->own_digest) first->own_digest = preprocessed_own_digest(arena, &first->source.preprocessed.parts);
    other->own_digest = preprocessed_own_digest(arena, &text->parts);
    for (OpenUnit *earlier = first; earlier != other; earlier = earlier->next_target)
        if (earlier->source.ptx.data && string_equals(earlier->own_digest, other->own_digest)) return earlier;
    bool is_compiled =
        product_compile(arena, source->store, &source->build, PRODUCT_PTX, text, NULL, &source->ptx, error);
    return is_compiled ? other : NULL;
}

// As nvcc says it of a target that it has dropped and of one that it never knew, and as clang does.
static bool refuses_target(const char *complaint)
{
    return strstr(complaint, "Unsupported gpu architecture") || strstr(complaint, "is not defined for option 'gpu-") ||
           strstr(complaint, "unsupported CUDA gpu architecture");
}

// If the compiler does not know the target, the module has an omission and no code.
static NextModule next_of_other_target(OpenUnit *unit, Arena *arena, LoadedModule *module, Error *error)
{
    Image target;
    if (!images_take_best(&unit->other_targets, &target)) return NEXT_END;
    OpenUnit *other = add_target(unit, target.arch);
    if (!other) {
        error_set(error, "%s: out of memory", unit->unit->path);
        return NEXT_DAMAGED;
    }
    other->arena.out_of_memory = arena->out_of_memory;
    OpenUnit *code = compile_target(unit, other, error);
    other->arena.out_of_memory = NULL;
    module->target = target.arch;
    if (code) return read_source_module(code, other, arena, module, error);
    if (refuses_target(error->message)) {
        omit_targets(arena, module, (ImageList){&target, 1, 1}, "the compiler does not support that target");
        return NEXT_MODULE;
    }
    other->types.has_failed_compile = true;
    error_set(error, "%s: for %s, %s", unit->unit->path, arch_name(arena, target.arch), error->message);
    return NEXT_DAMAGED;
}

static NextModule next_of_source(OpenUnit *unit, Arena *arena, LoadedModule *module, Error *error)
{
    if (unit->unit->arch.number) {
        omit_targets(arena, module, unit->other_targets, PICKED_BY_ARCH);
        unit->other_targets.count = 0;
    }
    module->has_other_targets = unit->has_yielded || unit->other_targets.count;
    if (unit->has_yielded) return next_of_other_target(unit, arena, module, error);
    unit->has_yielded = true;
    return read_source_module(unit, unit, arena, module, error);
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
    omit_targets(arena, module, unpicked, PICKED_BY_ARCH);
    omit_targets(arena, module, without_ptx, "there is only machine code, so another target's PTX was checked");
}

static NextModule next_of_binary(OpenUnit *unit, Arena *arena, LoadedModule *module, Error *error)
{
    Arch gpu = unit->unit->arch;
    Bytes ptx;
    NextModule next =
        binary_next(unit->binary, arena, gpu, unit->access.wants_each_target && !gpu.number, module, &ptx, error);
    if (next != NEXT_MODULE || !ptx.data) return next;
    if (bytes_contain(ptx, ".entry")) omit_unread_images(unit, arena, module);
    return parse_module(arena, module->name, ptx, module, error) ? NEXT_MODULE : NEXT_DAMAGED;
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

void unit_allow_no_kernel(OpenUnit *unit)
{
    unit->may_lack_kernels = true;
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
