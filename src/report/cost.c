#include "report/cost.h"

#include <math.h>
#include <stdlib.h>

#include "base/names.h"
#include "report/fields.h"
#include "report/finding.h"
#include "report/phrases.h"
#include "report/report.h"
#include "report/source.h"

static const char *const SPENDING_KEYS[SPENDINGS] = {
    [SPENT_ON_INT64] = "int64", [SPENT_ON_FP64] = "fp64", [SPENT_ON_NARROW_ACCESS] = "mergeable_accesses"};

typedef struct {
    Arena *arena;
    const LoadedModule *module;
    LIST(SourceFile) files;
    NameTable *file_indices;
} Sources;

static const SourceFile *source_named(Sources *sources, const char *name)
{
    Arena *arena = sources->arena;
    uint32_t *index = names_slot(arena, &sources->file_indices, name, strlen(name));
    if (*index == NO_INDEX) {
        *index = sources->files.count;
        LIST_PUSH(arena, sources->files, source_read(arena, module_source_path(arena, sources->module, name)));
    }
    return &sources->files.items[*index];
}

static const char *key_for(Arena *arena, const char *figure, Version version)
{
    return version == REWRITTEN ? arena_format(arena, "%s_narrow", figure) : figure;
}

static void put_share(json_t *object, const char *key, double share)
{
    if (share >= 0) put_number(object, key, lround(100 * share));
}

static void put_tally(Arena *arena, json_t *object, Tally tally, Version version)
{
    put_number(object, key_for(arena, "instructions", version), tally_total(tally));
    for (int i = SPENT_ON_INT64; i < SPENDINGS; i++)
        put_number(object, key_for(arena, SPENDING_KEYS[i], version), tally.on[i]);
}

static json_t *line_json(Sources *sources, const LineCost *line)
{
    const SourceFile *file = line->place.file ? source_named(sources, line->place.file) : NULL;
    json_t *json = json_object();
    ReportedPlace place = reported_place(file, (Location){{.line = line->place.line}, file ? 0 : line->ptx_line});
    json_object_update_new(json, schema_json(&PLACE_SCHEMA, &place));
    if (file && line->place.line)
        put_text(json, "source", source_squeezed(sources->arena, file, source_line_code(file, line->place.line)));
    put_number(json, "loop_depth", line->loop_depth);
    for (Version version = AS_IT_IS; version < VERSIONS; version++)
        put_tally(sources->arena, json, line->tallies[version], version);
    return json;
}

static int compare_lines(const void *left, const void *right)
{
    const LineCost *a = left, *b = right;
    int order = strcmp(a->place.file ? a->place.file : "", b->place.file ? b->place.file : "");
    if (!order) order = (a->place.line > b->place.line) - (a->place.line < b->place.line);
    return order ? order : (a->ptx_line > b->ptx_line) - (a->ptx_line < b->ptx_line);
}

static json_t *kernel_json(Sources *sources, const CostRequest *request, const KernelCost *cost)
{
    Arena *arena = sources->arena;
    json_t *json = json_object(), *lines = json_array();
    put_text(json, "name", cost->kernel->name);
    put_text(json, "symbol", cost->kernel->symbol);
    put_text(json, "input", request->module->name);
    put_text(json, "target", arch_name(arena, request->assembler.arch));
    put_number(json, "block_threads", cost->block_threads);
    put_share(json, "gain_percent", cost_gain(cost));
    json_object_set_new(json, "narrowed", json_boolean(cost->is_narrowed));
    json_object_set_new(json, "merged", json_boolean(cost->is_merged));
    for (Version version = AS_IT_IS; version < VERSIONS; version++) {
        const Figures *figures = &cost->figures[version];
        put_number(json, key_for(arena, "registers", version), figures->resources.registers);
        put_number(json, key_for(arena, "spill_bytes", version), figures->resources.spill_store_bytes);
        put_share(json, key_for(arena, "occupancy_percent", version), figures->occupancy);
        put_tally(arena, json, figures->tally, version);
    }
    if (cost->lines.count) qsort(cost->lines.items, cost->lines.count, sizeof(LineCost), compare_lines);
    for (const LineCost *line = cost->lines.items; line < cost->lines.items + cost->lines.count; line++)
        if (tally_total(line->tallies[AS_IT_IS]) > line->tallies[AS_IT_IS].on[SPENT_ELSEWHERE])
            json_array_append_new(lines, line_json(sources, line));
    json_object_set_new(json, "lines", lines);
    return json;
}

void cost_add_kernels(Arena *arena, json_t *kernels, const CostRequest *request, KernelCostList costs)
{
    Sources sources = {.arena = arena, .module = request->module};
    for (uint32_t i = 0; i < costs.count; i++)
        json_array_append_new(kernels, kernel_json(&sources, request, &costs.items[i]));
}

typedef struct {
    json_int_t score;
    size_t position;
    json_t *kernel;
} Ranked;

static int compare_ranks(const void *left, const void *right)
{
    const Ranked *a = left, *b = right;
    if (a->score != b->score) return a->score > b->score ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

json_t *cost_report(json_t *kernels, json_t *errors)
{
    Arena arena = {0};
    size_t count = json_array_size(kernels);
    Ranked *ranks = ARENA_NEW(&arena, Ranked, count);
    FOR_EACH_ITEM (kernel, kernels) {
        json_int_t rise = get_number(kernel, "occupancy_percent_narrow") - get_number(kernel, "occupancy_percent");
        ranks[kernel_index] =
            (Ranked){get_number(kernel, "gain_percent") + (rise > 0 ? rise : 0), kernel_index, json_incref(kernel)};
    }
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    for (size_t i = 0; i < count; i++) json_array_set_new(kernels, i, ranks[i].kernel);
    arena_release(&arena);
    return json_pack("{si so so}", "schema", REPORT_SCHEMA, "kernels", kernels, "errors", errors);
}
