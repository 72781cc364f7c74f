#include "cudart/call_site.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <execinfo.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/names.h"
#include "base/strings.h"
#include "ir/code/place.h"

enum { MOST_FRAMES = 24 };

struct CallSite {
    void *frames[MOST_FRAMES];
    bool is_looked_up;
    SourcePlace place;
};

CallSite *call_site_here(Arena *arena)
{
    static NameTable *indices;
    static LIST(CallSite *) sites;
    CallSite site = {0};
    backtrace(site.frames, MOST_FRAMES);
    uint32_t *index = names_slot(arena, &indices, site.frames, sizeof site.frames);
    if (*index == NO_INDEX) {
        *index = sites.count;
        LIST_PUSH(arena, sites, arena_copy(arena, &site, 1, sizeof site));
    }
    return sites.items[*index];
}

static uint32_t number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return (uint32_t)number;
}

// Follows inlined calls outwards, until one is in the user's code.
static SourcePlace leave_toolkit(Dwarf_Die *unit, Dwarf_Addr address, SourcePlace place)
{
    Dwarf_Die *innermost = NULL, *scopes = NULL;
    Dwarf_Files *files;
    int count = 0;
    if (dwarf_getsrcfiles(unit, &files, NULL) == 0 && dwarf_getscopes(unit, address, &innermost) > 0)
        count = dwarf_getscopes_die(innermost, &scopes);
    for (int i = 0; i < count && place.file && place_is_in_toolkit(place.file); i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine) continue;
        place.file = dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
        place.line = number_of(&scopes[i], DW_AT_call_line);
    }
    free(innermost);
    free(scopes);
    return place;
}

static SourcePlace place_at(Arena *arena, Dwfl_Module *module, Dwarf_Addr address)
{
    Dwarf_Addr bias;
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, &bias);
    Dwfl_Line *line = unit ? dwfl_module_getsrc(module, address) : NULL;
    if (!line) return (SourcePlace){0};
    int number = 0;
    SourcePlace place = {.file = dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL)};
    place.line = (uint32_t)number;
    place = leave_toolkit(unit, address - bias, place);
    if (!place.file || place_is_in_toolkit(place.file) || string_ends_with(place.file, ".stub.c"))
        return (SourcePlace){0};
    place.file = path_join(arena, dwfl_line_comp_dir(line), arena_format(arena, "%s", place.file));
    return place;
}

// libdw's own finders would ask servers for it.
static int find_no_separate_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                                       const char *file, const char *link, GElf_Word checksum, char **found)
{
    return -1;
}

SourcePlace call_site_place(Arena *arena, CallSite *site)
{
    static const Dwfl_Callbacks CALLBACKS = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_separate_debug_file};
    static Dwfl *process;
    if (site->is_looked_up) return site->place;
    site->is_looked_up = true;
    if (!process && !(process = dwfl_begin(&CALLBACKS))) return site->place;
    dwfl_report_begin(process);
    dwfl_linux_proc_report(process, getpid());
    dwfl_report_end(process, NULL, NULL);
    const Dwfl_Module *own = dwfl_addrmodule(process, (Dwarf_Addr)call_site_place);
    bool has_passed_own = false; // a sanitizer has a frame inside backtrace
    for (int i = 0; i < MOST_FRAMES && site->frames[i] && !site->place.file; i++) {
        Dwarf_Addr call = (Dwarf_Addr)site->frames[i] - 1;
        Dwfl_Module *module = dwfl_addrmodule(process, call);
        has_passed_own |= module == own;
        if (has_passed_own && module && module != own) site->place = place_at(arena, module, call);
    }
    return site->place;
}
