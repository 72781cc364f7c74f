#include "record/call_site.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <execinfo.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/names.h"
#include "base/strings.h"
#include "ir/code/place.h"

enum { MOST_FRAMES = 24 };

struct CallSite {
    void *frames[MOST_FRAMES];
    SourcePlace *place, *place_in_caller; // NULL until they are looked up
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

// nvcc launches through a function named like __device_stub__Z4fillPsi, which a host function with the kernel's own
// name and line calls. `stub` is the last such name on the way outwards.
static bool is_launch_stub(Dwarf_Die *function, const char **stub)
{
    const char *name = dwarf_diename(function), *callee = *stub;
    *stub = name && strstr(name, "__device_stub_") ? name : NULL;
    return *stub || (name && callee && memmem(callee, strlen(callee), name, strcspn(name, "<")));
}

// Follows inlined calls outwards, until one is in the user's code.
static SourcePlace leave_toolkit(Dwarf_Die *unit, Dwarf_Addr address, SourcePlace place, const char **stub)
{
    Dwarf_Die *innermost = NULL, *scopes = NULL;
    Dwarf_Files *files;
    int count = 0;
    if (dwarf_getsrcfiles(unit, &files, NULL) == 0 && dwarf_getscopes(unit, address, &innermost) > 0)
        count = dwarf_getscopes_die(innermost, &scopes);
    for (int i = 0; i < count && place.file; i++) {
        int tag = dwarf_tag(&scopes[i]);
        if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_subprogram) continue;
        if (!is_launch_stub(&scopes[i], stub) && !place_is_in_toolkit(place.file)) break;
        place.file =
            tag == DW_TAG_subprogram ? NULL : dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
        place.line = number_of(&scopes[i], DW_AT_call_line);
    }
    free(innermost);
    free(scopes);
    return place;
}

static SourcePlace place_at(Arena *arena, Dwfl_Module *module, Dwarf_Addr address, const char **stub)
{
    Dwarf_Addr bias;
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, &bias);
    Dwfl_Line *line = unit ? dwfl_module_getsrc(module, address) : NULL;
    if (!line) return (SourcePlace){0};
    int number = 0;
    SourcePlace place = {.file = dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL)};
    place.line = (uint32_t)number;
    place = leave_toolkit(unit, address - bias, place, stub);
    if (!place.file || place_is_in_toolkit(place.file) || string_ends_with(place.file, ".stub.c"))
        return (SourcePlace){0};
    place.file = path_join(arena, dwfl_line_comp_dir(line), arena_format(arena, "%s", place.file));
    return place;
}

// libdw's own finders would ask servers for it.
static int find_no_separate_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                                       const char *file, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum, (void)found;
    return -1;
}

static int read_load_count(struct dl_phdr_info *module, size_t size, void *loads)
{
    (void)size;
    *(uint64_t *)loads = module->dlpi_adds;
    return 1;
}

// The list of this process's modules takes milliseconds to read, so it is read again only when more have been loaded.
static Dwfl *this_process(void)
{
    static const Dwfl_Callbacks CALLBACKS = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_separate_debug_file};
    static Dwfl *process;
    static uint64_t loads_known;
    uint64_t loads = 0;
    dl_iterate_phdr(read_load_count, &loads);
    if (loads == loads_known || (!process && !(process = dwfl_begin(&CALLBACKS)))) return process;
    loads_known = loads;
    dwfl_report_begin(process);
    dwfl_linux_proc_report(process, getpid());
    dwfl_report_end(process, NULL, NULL);
    return process;
}

static const char *module_path(Dwfl_Module *module)
{
    return dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
}

static bool is_part_of_cuda(Dwfl_Module *module)
{
    const char *name = path_name(module_path(module));
    return string_after(name, "libcuda.") || string_after(name, "libcudart") || string_after(name, "libcupti");
}

static SourcePlace *look_up(Arena *arena, const CallSite *site, bool stays_in_caller)
{
    SourcePlace *place = ARENA_NEW(arena, SourcePlace, 1);
    Dwfl *process = this_process();
    if (!process) return place;
    Dwfl_Module *own = dwfl_addrmodule(process, (Dwarf_Addr)look_up), *caller = NULL;
    bool has_passed_own = false; // a sanitizer has a frame inside backtrace
    const char *stub = NULL;
    for (int i = 0; i < MOST_FRAMES && site->frames[i] && !place->file; i++) {
        Dwarf_Addr call = (Dwarf_Addr)site->frames[i] - 1;
        Dwfl_Module *module = dwfl_addrmodule(process, call);
        has_passed_own |= module == own;
        if (!has_passed_own || !module || module == own || is_part_of_cuda(module)) continue;
        if (stays_in_caller && caller && module != caller) break;
        caller = module;
        *place = place_at(arena, module, call, &stub);
    }
    if (stays_in_caller && caller && !place->file) place->file = arena_format(arena, "%s", module_path(caller));
    return place;
}

SourcePlace call_site_place(Arena *arena, CallSite *site)
{
    if (!site->place) site->place = look_up(arena, site, false);
    return *site->place;
}

SourcePlace call_site_in_caller(Arena *arena, CallSite *site)
{
    if (!site->place_in_caller) site->place_in_caller = look_up(arena, site, true);
    return *site->place_in_caller;
}
