#include "front/load/targets.h"

void targets_omit(Arena *arena, LoadedModule *module, ImageList targets, const char *reason)
{
    const char *input = module->types->unit->unit->path;
    StringList names = {0};
    for (uint32_t i = 0; i < targets.count; i++) LIST_PUSH(arena, names, arch_name(arena, targets.items[i].arch));
    if (names.count) LIST_PUSH(arena, module->omissions, (Omission){input, strings_join(arena, names, ", "), reason});
}

static OpenUnit *find_same_text(OpenUnit *first, const OpenUnit *other)
{
    OpenUnit *earlier = first;
    while (earlier != other && !(earlier->ptx.data && string_equals(earlier->own_digest, other->own_digest)))
        earlier = earlier->next_target;
    return earlier == other ? NULL : earlier;
}

// Sets `code` to the unit that holds the target's code.
static bool open_target(OpenUnit *first, OpenUnit *other, OpenUnit **code, Error *error)
{
    Arena *arena = &other->arena;
    CompiledSource *source = &other->source;
    if (!source_preprocess(arena, source, error)) return false;
    if (!first->own_digest) first->own_digest = preprocessed_own_digest(arena, &first->source.preprocessed.parts);
    other->own_digest = preprocessed_own_digest(arena, &source->preprocessed.parts);
    if ((*code = find_same_text(first, other))) return true;
    *code = other;
    if (!source_make_ptx(arena, source, error)) return false;
    other->ptx = source->ptx;
    return true;
}

static OpenUnit *add_target(OpenUnit *first, Arch target)
{
    OpenUnit *other = unit_new(first->unit, first->access), *last = first;
    if (!other) return NULL;
    while (last->next_target) last = last->next_target;
    last->next_target = other;
    other->has_unsigned_char = first->has_unsigned_char;
    other->source = (CompiledSource){first->source.store, first->source.build, .text = first->source.text};
    other->source.build.target = target;
    return other;
}

// As nvcc says it of a target that it has dropped and of one that it never knew, and as clang does.
static bool refuses_target(const char *complaint)
{
    return strstr(complaint, "Unsupported gpu architecture") || strstr(complaint, "is not defined for option 'gpu-") ||
           strstr(complaint, "unsupported CUDA gpu architecture");
}

NextModule targets_next(OpenUnit *unit, Arena *arena, LoadedModule *module, Error *error)
{
    Image target;
    if (!images_take_best(&unit->other_targets, &target)) return NEXT_END;
    OpenUnit *other = add_target(unit, target.arch), *code = NULL;
    if (!other) {
        error_set(error, "%s: out of memory", unit->unit->path);
        return NEXT_DAMAGED;
    }
    other->arena.out_of_memory = arena->out_of_memory;
    bool is_open = open_target(unit, other, &code, error);
    other->arena.out_of_memory = NULL;
    module->target = target.arch;
    if (is_open) {
        *module->types = (struct ModuleTypes){.unit = code, .preprocessed_by = other};
    } else if (refuses_target(error->message)) {
        targets_omit(arena, module, (ImageList){&target, 1, 1}, "the compiler does not support that target");
    } else {
        other->types.has_failed_compile = true;
        error_set(error, "%s: for %s, %s", unit->unit->path, arch_name(arena, target.arch), error->message);
        return NEXT_DAMAGED;
    }
    return NEXT_MODULE;
}
