// unmerged-access: neighbouring loads or stores are made one by one, though their offsets allow a single wide access.
// The compiler needs to know that the buffer is aligned, and that nothing between them touches the same bytes.
#include "base/file.h"
#include "base/strings.h"
#include "check/advice/copy_loops.h"
#include "check/advice/neighbours.h"
#include "check/rules/advice.h"
#include "front/load/demangle.h"
#include "ir/code/place.h"

// How to spell the wide access. nvcc may take a struct apart again however it is aligned: nearly always one of halves,
// an int2 included, and now and then a store of any.
static const char *wide_types(Arena *arena, const Run *run)
{
    const SourceType *element = run->region->type;
    const Instruction *first = run->members.items[0].instruction;
    bool is_float = element ? element->kind == SOURCE_FLOAT && element->bytes == 4 : first->operation.type == TYPE_F32;
    bool has_halves = first->access_bytes == 2;
    if (has_halves && run->bytes == WIDEST_ACCESS_BYTES) return run->is_store ? "int4, with __stwb" : "int4";
    if (has_halves) return arena_format(arena, "uint%u_t", 8 * run->bytes);
    if (run->bytes == 4) return "uint32_t, or as a struct declared with __align__(4)";
    return arena_format(arena, "%s%u, or as a struct declared with __align__(%u)%s", is_float ? "float" : "int",
                        run->bytes / 4, run->bytes,
                        run->is_store ? ";\nif nvcc splits that store again, make it with __stwb" : "");
}

static const char *without_qualifiers(const char *spelling)
{
    const char *rest = string_after(spelling, "const ");
    return rest ? rest : spelling;
}

static void explain_alignment(Arena *arena, const Run *run, const char **reason, const char **fix)
{
    const Region *region = run->region;
    const SourceType *element = region->type;
    if (region->kind == REGION_VARIABLE) {
        const char *name = demangle(arena, region->name);
        *reason = arena_format(arena, "`%s` is aligned to only %u bytes", name, region->variable->alignment);
        *fix = arena_format(arena, "declare `%s` with __align__(%u)", name, run->bytes);
    } else if (element && element->kind == SOURCE_STRUCT && element->bytes % run->bytes == 0) {
        const char *name = without_qualifiers(element->spelling);
        *reason = arena_format(arena, "the type `%s` does not promise an alignment of %u bytes", name, run->bytes);
        *fix = arena_format(arena, "declare it as `struct __align__(%u) %s`", run->bytes, name);
    } else {
        *reason = arena_format(arena, "nothing promises that `%s` is aligned to %u bytes", region->name, run->bytes);
        *fix = arena_format(arena, "if it is, %s them as one %s", run->is_store ? "store" : "load",
                            wide_types(arena, run));
    }
}

static void note_run(Advisor *advisor, const Run *run)
{
    Arena *arena = advisor->arena;
    const Region *region = run->region;
    bool is_aligned = region->kind == REGION_VARIABLE && region->variable->alignment >= run->bytes;
    StringList reasons = {0}, fixes = {0};
    if (!is_aligned) {
        const char *reason, *fix;
        explain_alignment(arena, run, &reason, &fix);
        STRINGS_ADD(arena, reasons, reason);
        STRINGS_ADD(arena, fixes, fix);
    }
    if (run->rival) {
        STRINGS_ADD(arena, reasons,
                    arena_format(arena, "an access to `%s` between them may overlap", run->rival->name));
        STRINGS_ADD(arena, fixes, "if the buffers never overlap, mark the pointers __restrict__");
    }
    if (!reasons.count) return;
    advisor_note(advisor, RULE_UNMERGED_ACCESS, instruction_location(run->members.items[0].instruction),
                 arena_format(arena, "%u neighbouring %s could be one of %u bytes", run->members.count,
                              run->is_store ? "stores" : "loads", run->bytes),
                 strings_join(arena, reasons, ",\nand "), strings_join(arena, fixes, ";\n"));
}

static void note_copy(Advisor *advisor, const CopyLoop *copy)
{
    Arena *arena = advisor->arena;
    const SourceType *element = copy->source->type;
    bool is_named = element && element->kind == SOURCE_STRUCT && element->bytes == copy->bytes;
    advisor_note(advisor, RULE_UNMERGED_ACCESS, (Location){copy->place, copy->load->ptx_line},
                 arena_format(arena, "a copy of %u bytes moves %u at a time, and could move %u", copy->bytes,
                              copy->load->access_bytes, copy->piece_bytes),
                 arena_format(arena, "its type does not promise an alignment of %u bytes", copy->piece_bytes),
                 is_named ? arena_format(arena, "declare it as `struct __align__(%u) %s`", copy->piece_bytes,
                                         without_qualifiers(element->spelling))
                          : arena_format(arena, "declare the struct with __align__(%u)", copy->piece_bytes));
}

// Whoever declared a vector has chosen its alignment already.
static bool has_vector(const Run *run)
{
    for (uint32_t i = 0; i < run->members.count; i++) {
        const Instruction *member = run->members.items[i].instruction;
        if (8U * member->access_bytes > type_bits(member->operation.type)) return true;
    }
    return false;
}

// The headers of the small floats and of __ldg only spell an access that the user wrote.
static bool is_library_header(const char *path)
{
    const char *name = path_name(path);
    return place_is_in_toolkit(path) && !string_after(name, "cuda_fp") && !string_after(name, "cuda_bf") &&
           !strstr(name, "_intrinsics.");
}

// For each statement of the kernel, whether it was inlined from a library such as cuRAND, which is not the user's to
// change.
static const bool *find_library_code(const Advisor *advisor)
{
    PtxBody body = advisor->view->program.functions->body;
    bool *is_library = ARENA_NEW(advisor->arena, bool, body.count);
    for (uint32_t i = 1; i < body.count; i++) {
        bool is_location = body.items[i].kind == PTX_LOCATION;
        const char *path = is_location ? ptx_file_path(advisor->module, body.items[i].location->position.file) : NULL;
        is_library[i] = path ? is_library_header(path) : is_library[i - 1];
    }
    return is_library;
}

static void advise(Advisor *advisor)
{
    RunList all = neighbours_find(advisor->arena, advisor->view), runs = {0};
    const bool *varies = all.count ? advisor_find_varying(advisor) : NULL;
    const bool *is_library = NULL;
    FOR_EACH (run, all) {
        // What every thread reads alike is one transaction for the warp, at any width.
        if (!varies[run->address] || has_vector(run)) continue;
        if (!is_library) is_library = find_library_code(advisor);
        if (!is_library[run->members.items[0].instruction->statement]) LIST_PUSH(advisor->arena, runs, *run);
    }
    CopyLoopList copies = copy_loops_find(advisor->arena, advisor->view);
    for (uint32_t i = 0; i < copies.count; i++) note_copy(advisor, &copies.items[i]);
    for (unsigned bytes = WIDEST_ACCESS_BYTES; bytes; bytes /= 2)
        for (uint32_t i = 0; i < runs.count; i++)
            if (runs.items[i].bytes == bytes) note_run(advisor, &runs.items[i]);
}

const RuleDefinition UNMERGED_ACCESS = {
    .name = "unmerged-access",
    .summary = "Neighbouring accesses are made one by one",
    .cause = "One instruction moves up to 16 bytes, but only at a multiple of its size. The\n"
             "compiler merges neighbours when their type promises that alignment, and when no\n"
             "access between them may touch the same bytes.\n",
    .example = "    struct Pair { float x, y; };\n",
    .repair = "    struct __align__(8) Pair { float x, y; };\n",
    .advise = advise,
    .advice_order = 4,
};
