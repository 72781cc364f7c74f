#include "front/load/debug_info.h"

#include <dwarf.h>

#include "base/strings.h"
#include "front/load/demangle.h"
#include "front/load/dwarf_types.h"
#include "front/ptx/body.h"

#define STUB_MARK "__device_stub_"

typedef struct {
    Dwarf_Die entry;
    bool is_nvcc_stub; // which takes structs by reference
    bool is_ambiguous;
} Function;

struct DebugInfo {
    TypeReader types;
    Arena index;
    LIST(Function) functions;
    NameTable *by_name; // demangled
    Dwfl *session;
};

// On the host, a kernel is a function of the same symbol or a stub that is named after it. gcc gives a static function
// no symbol in DWARF, so there the stub is all that can be found.
static const char *function_key(Arena *arena, Dwarf_Die *entry, bool *is_nvcc_stub)
{
    const char *name = dwarf_diename(entry), *symbol = entry_string(entry, DW_AT_linkage_name);
    if (!name) return NULL;
    *is_nvcc_stub = string_after(name, STUB_MARK "_Z");
    if (*is_nvcc_stub) return demangle(arena, name + strlen(STUB_MARK));
    if (!symbol) symbol = entry_string(entry, DW_AT_MIPS_linkage_name);
    const char *key = demangle(arena, symbol ? symbol : name), *mark = strstr(key, STUB_MARK "_");
    return mark ? arena_format(arena, "%.*s%s", (int)(mark - key), key, mark + strlen(STUB_MARK "_")) : key;
}

static void index_function(DebugInfo *info, Dwarf_Die *entry)
{
    Function function = {.entry = *entry};
    const char *key = function_key(&info->index, entry, &function.is_nvcc_stub);
    if (!key) return;
    uint32_t *slot = names_slot(&info->index, &info->by_name, key, strlen(key));
    if (*slot == NO_INDEX) {
        *slot = info->functions.count;
        LIST_PUSH(&info->index, info->functions, function);
    }
    Function *first = &info->functions.items[*slot];
    // Two files may each have a static function of that name.
    first->is_ambiguous |= first->entry.cu != entry->cu && !dwarf_hasattr_integrate(entry, DW_AT_external);
}

static void index_unit(DebugInfo *info, Dwarf_Die *unit)
{
    LIST(Dwarf_Die) scopes = {0};
    LIST_PUSH(&info->index, scopes, *unit);
    while (scopes.count) {
        Dwarf_Die scope = scopes.items[--scopes.count], child;
        FOR_EACH_CHILD (child, &scope) {
            int tag = dwarf_tag(&child);
            if (tag == DW_TAG_namespace) LIST_PUSH(&info->index, scopes, child);
            if (tag == DW_TAG_subprogram && !dwarf_hasattr(&child, DW_AT_declaration)) index_function(info, &child);
        }
    }
}

static DebugInfo *index_session(Arena *arena, Dwfl *session)
{
    if (!session) return NULL;
    DebugInfo *info = ARENA_NEW(arena, DebugInfo, 1);
    info->types.arena = arena;
    info->session = session;
    Dwarf_Addr bias;
    for (Dwarf_Die *unit = NULL; (unit = dwfl_nextcu(session, unit, &bias));) index_unit(info, unit);
    if (info->functions.count) return info;
    debug_info_close(info);
    return NULL;
}

DebugInfo *debug_info_of_file(Arena *arena, const char *path)
{
    return index_session(arena, entries_of_file(path));
}

DebugInfo *debug_info_of_object(Arena *arena, Bytes object)
{
    return index_session(arena, entries_of_object(object));
}

// The compilers write DWARF's strings in place, so these sections are enough.
#define SECTION_NAMES "\0.shstrtab\0.debug_info\0.debug_abbrev"

enum { NAMES_SECTION = 1, SECTION_COUNT = 4 };

typedef struct {
    Elf64_Ehdr file;
    Elf64_Shdr sections[SECTION_COUNT];
    char names[sizeof SECTION_NAMES];
} ImageHead;

static const ImageHead EMPTY_HEAD = {
    .file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
             .e_type = ET_EXEC,
             .e_machine = EM_X86_64,
             .e_version = EV_CURRENT,
             .e_shoff = offsetof(ImageHead, sections),
             .e_ehsize = sizeof(Elf64_Ehdr),
             .e_shentsize = sizeof(Elf64_Shdr),
             .e_shnum = SECTION_COUNT,
             .e_shstrndx = NAMES_SECTION},
    .sections[NAMES_SECTION] = {.sh_name = 1,
                                .sh_type = SHT_STRTAB,
                                .sh_offset = offsetof(ImageHead, names),
                                .sh_size = sizeof SECTION_NAMES},
    .names = SECTION_NAMES,
};

// Wraps the DWARF that a module spells out in an ELF file, whose addresses are meaningless. Having ptxas do that would
// take as long again as the compile, and would need a toolkit. Returns false if there is no DWARF that parses.
static bool assemble_image(Arena *arena, const PtxModule *module, Bytes *image)
{
    ImageHead head = EMPTY_HEAD;
    PtxSectionBytes bytes = {ARENA_NEW(arena, uint8_t, sizeof head), sizeof head, sizeof head};
    for (int i = NAMES_SECTION + 1; i < SECTION_COUNT; i++) {
        uint32_t name = head.sections[i - 1].sh_name, start = bytes.count;
        name += (uint32_t)strlen(head.names + name) + 1;
        for (uint32_t j = 0; j < module->sections.count; j++) {
            const PtxSection *section = &module->sections.items[j];
            Error ignored;
            if (!string_equals(section->name, head.names + name)) continue;
            if (!ptx_append_section(arena, module, section, &bytes, &ignored)) return false;
        }
        if (bytes.count == start) return false;
        head.sections[i] =
            (Elf64_Shdr){.sh_name = name, .sh_type = SHT_PROGBITS, .sh_offset = start, .sh_size = bytes.count - start};
    }
    *image = (Bytes){memcpy(bytes.items, &head, sizeof head), bytes.count};
    return true;
}

DebugInfo *debug_info_of_ptx(Arena *arena, const PtxModule *module, bool has_unsigned_char)
{
    Arena scratch = {0};
    Bytes image;
    DebugInfo *info = assemble_image(&scratch, module, &image) ? debug_info_of_object(arena, image) : NULL;
    if (info) info->types.has_unsigned_char = has_unsigned_char;
    arena_release(&scratch);
    return info;
}

void debug_info_close(DebugInfo *info)
{
    if (!info) return;
    dwfl_end(info->session);
    arena_release(&info->index);
}

static SourceParameter read_parameter(DebugInfo *info, const Function *function, Dwarf_Die *entry)
{
    const char *name = dwarf_diename(entry);
    Dwarf_Die type;
    bool is_passed_on = function->is_nvcc_stub && entry_type(entry, &type) && dwarf_tag(&type) == DW_TAG_reference_type;
    return (SourceParameter){.name = name && *name ? arena_text(info->types.arena, name, strlen(name)) : NULL,
                             .type = type_reader_read(&info->types, is_passed_on ? &type : entry)};
}

Signature debug_info_signature(DebugInfo *info, const char *symbol)
{
    const char *key = demangle(&info->index, symbol);
    uint32_t index = names_find(info->by_name, key, strlen(key));
    if (index == NO_INDEX || info->functions.items[index].is_ambiguous) return (Signature){0};
    Function *function = &info->functions.items[index];
    LIST(SourceParameter) parameters = {0};
    Dwarf_Die child, packed;
    FOR_EACH_CHILD (child, &function->entry) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            LIST_PUSH(info->types.arena, parameters, read_parameter(info, function, &child));
        if (dwarf_tag(&child) != DW_TAG_GNU_formal_parameter_pack) continue;
        FOR_EACH_CHILD (packed, &child)
            LIST_PUSH(info->types.arena, parameters, read_parameter(info, function, &packed));
    }
    return (Signature){.parameters = parameters.items, .parameter_count = parameters.count};
}
