// A reproducer that holds the kernel's PTX in a string, for the driver to compile. It needs no source at all.
#include "check/replay/playback.h"
#include "front/ptx/print.h"
#include "front/toolkit/assemble.h"
#include "repro/compile.h"
#include "repro/kernel.h"

#define STRING_END ")repro\""

static bool is_reached(const Program *program, const char *name)
{
    for (uint32_t i = 0; i < program->function_count; i++)
        if (string_equals(program->functions[i].name, name)) return true;
    for (uint32_t i = 0; i < program->variable_count; i++)
        if (string_equals(program->variables[i].name, name)) return true;
    return false;
}

static bool is_needed(const PtxModule *module, const Program *program, PtxItem item)
{
    switch (item.kind) {
    case PTX_ITEM_DIRECTIVE: return !module->directives.items[item.index].block.text;
    case PTX_ITEM_VARIABLE: return is_reached(program, module->variables.items[item.index].name);
    case PTX_ITEM_FUNCTION: return is_reached(program, module->functions.items[item.index].name);
    case PTX_ITEM_PROTOTYPE: return is_reached(program, module->prototypes.items[item.index].name);
    case PTX_ITEM_FILE:
    case PTX_ITEM_SECTION: break;
    }
    return false;
}

// Puts the witness's block and grid in the place of their registers.
static const char *in_witness_block(Arena *arena, const char *line, const Launch *launch)
{
    const char *const registers[] = {"ctaid", "nctaid"};
    const uint32_t *const values[] = {launch->block_index, launch->grid};
    for (size_t i = 0; i < COUNT_OF(registers); i++)
        for (unsigned axis = 0; axis < 3; axis++) {
            const char *name = arena_format(arena, "%%%s.%c", registers[i], "xyz"[axis]);
            for (const char *found; (found = strstr(line, name));)
                line = arena_format(arena, "%.*s%u /* %s */%s", (int)(found - line), line, values[i][axis], name + 1,
                                    found + strlen(name));
        }
    return line;
}

// Debug information is most of the text, and names the folders of the user's machine.
static bool is_for_debugger(const char *line)
{
    static const char *const STARTS[] = {".loc ", ".loc\t", "$L__tmp", "$L__func_"};
    for (size_t i = 0; i < COUNT_OF(STARTS); i++)
        if (string_after(skip_blanks(line), STARTS[i])) return true;
    return false;
}

static bool add_ptx(Listing *listing, const KernelCase *subject, GridChoice grid, Error *error)
{
    Arena *arena = listing->arena;
    PtxModule module = *subject->ptx;
    module.items = (__typeof__(module.items)){0};
    FOR_EACH (item, subject->ptx->items)
        if (is_needed(&module, &subject->program, *item)) LIST_PUSH(arena, module.items, *item);
    Bytes text;
    if (!ptx_text(arena, &module, NULL, &text, error)) return false;
    if (bytes_contain(text, STRING_END)) return error_set(error, "its PTX holds the text %s", STRING_END);
    StringList lines = string_split(arena, text.data, "\n");
    Listing kept = {.arena = arena};
    FOR_EACH_POINTER (line, lines) {
        if (is_for_debugger(line)) continue;
        if (string_after(line, ".target")) line = arena_format(arena, ".target %s", module.target);
        listing_add(&kept, "%s",
                    grid == GRID_WHOLE ? line : in_witness_block(arena, line, &subject->finding->witness->launch));
    }
    const char *ptx = listing_text(&kept);
    listing_add(listing, "static const char repro_ptx[] = R\"repro(\n%s" STRING_END ";", ptx);
    return assemble(arena, (Bytes){ptx, strlen(ptx)}, subject->module->target, (StringList){0}, &(Assembly){0}, error);
}

const char *reproduce_from_ptx(Arena *arena, const KernelCase *subject, Error *error)
{
    const Launch *launch = &subject->finding->witness->launch;
    GridChoice grid =
        launch_has_one_block(launch) || program_syncs_grid(&subject->program) ? GRID_WHOLE : GRID_ONE_BLOCK;
    Listing listing = {.arena = arena};
    listing_heading(&listing, subject->finding, "", false);
    listing_add(&listing, "\n// The kernel's PTX, which needs CUDA 12.8 and a GPU that runs %s.", subject->ptx->target);
    if (grid == GRID_ONE_BLOCK)
        listing_add(&listing,
                    "// Only the block that goes wrong runs, so its index and the grid's size are written in.");
    if (!add_ptx(&listing, subject, grid, error)) return NULL;
    launcher_write(&listing, &(LauncherRequest){launch, &subject->program, &subject->experiment, NULL, grid});
    const char *text = listing_text(&listing);
    return reproducer_builds(arena, text, (StringList){0}, error) ? text : NULL;
}
