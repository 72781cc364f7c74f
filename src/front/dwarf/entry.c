#include "front/dwarf/entry.h"

#include <dwarf.h>
#include <sys/mman.h>
#include <unistd.h>

static int find_no_separate_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base, const char *file,
                                 const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)user, (void)name, (void)base, (void)file, (void)link, (void)checksum, (void)found;
    return -1;
}

// The standard search for separate debug files would ask a debuginfod server.
static const Dwfl_Callbacks CALLBACKS = {.find_debuginfo = find_no_separate_file,
                                         .section_address = dwfl_offline_section_address};

// Takes the descriptor, unless that is -1.
static Dwfl *open_session(const char *path, int descriptor)
{
    Dwfl *session = dwfl_begin(&CALLBACKS);
    if (session && dwfl_report_offline(session, path, path, descriptor)) {
        dwfl_report_end(session, NULL, NULL);
        return session;
    }
    if (descriptor >= 0) close(descriptor);
    dwfl_end(session);
    return NULL;
}

Dwfl *entries_of_file(const char *path)
{
    return open_session(path, -1);
}

Dwfl *entries_of_object(Bytes object)
{
    int descriptor = memfd_create("object", MFD_CLOEXEC);
    if (descriptor < 0) return NULL;
    if (pwrite(descriptor, object.data, object.length, 0) == (ssize_t)object.length)
        return open_session("object", descriptor);
    close(descriptor);
    return NULL;
}

const char *entry_string(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(entry, attribute, &found));
}

uint64_t entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t otherwise)
{
    Dwarf_Attribute found;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), &number) == 0 ? number : otherwise;
}

bool entry_type(Dwarf_Die *entry, Dwarf_Die *type)
{
    Dwarf_Attribute found;
    return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &found), type);
}

uint64_t entry_length(Dwarf_Die *subrange)
{
    return entry_number(subrange, DW_AT_count, entry_number(subrange, DW_AT_upper_bound, UINT64_MAX) + 1);
}
