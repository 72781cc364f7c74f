#include "front/load/object.h"

#include <ar.h>
#include <gelf.h>

#define THIN_ARCHIVE_MAGIC "!<thin>\n"

enum { CUBIN_KERNEL_SYMBOL = 0x10 };
// A cubin's flags hold its architecture, and a bit for the suffix `a`. Both moved with version 8 of the ABI.
enum { CUBIN_SECOND_ABI = 8, CUBIN_ARCH_MASK = 0xff, CUBIN_SECOND_ARCH_SHIFT = 8 };
enum { CUBIN_FIRST_SUFFIX_A = 0x800, CUBIN_SECOND_SUFFIX_A = 0x8 };
enum { ATTRIBUTE_FORMAT_SIZED = 4, ATTRIBUTE_SUFFIX_A = 9 };

// A record of the section .nv.compat. In the sized format, `value` further bytes follow.
typedef struct {
    uint8_t format, name;
    uint16_t value;
} Attribute;

typedef struct {
    Arena *arena;
    FileRange file;
    CodeRegionList relocatable, others;
} Scan;

bool object_is_recognised(Bytes start)
{
    return bytes_start_with(start, ELFMAG) || bytes_start_with(start, ARMAG) ||
           bytes_start_with(start, THIN_ARCHIVE_MAGIC) || bytes_start_with(start, FATBIN_MAGIC);
}

static void add_region(Scan *scan, CodeRegion region)
{
    CodeRegionList *list = region.kind == REGION_RELOCATABLE ? &scan->relocatable : &scan->others;
    LIST_PUSH(scan->arena, *list, region);
}

static void add_damage(Scan *scan, const char *name, const char *cause)
{
    add_region(scan, (CodeRegion){.kind = REGION_DAMAGED, .name = arena_format(scan->arena, "%s: %s", name, cause)});
}

// CUDA 13 states the suffix here, and no longer in the flags.
static bool has_suffix_attribute(Elf *elf)
{
    size_t names;
    for (Elf_Scn *section = NULL; elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section));) {
        GElf_Shdr place;
        const char *name = gelf_getshdr(section, &place) ? elf_strptr(elf, names, place.sh_name) : NULL;
        const Elf_Data *data = name && string_equals(name, ".nv.compat") ? elf_rawdata(section, NULL) : NULL;
        Attribute attribute;
        for (size_t at = 0; data && data->d_buf && at + sizeof attribute <= data->d_size; at += sizeof attribute) {
            memcpy(&attribute, (const char *)data->d_buf + at, sizeof attribute);
            if (attribute.name == ATTRIBUTE_SUFFIX_A) return attribute.value;
            if (attribute.format == ATTRIBUTE_FORMAT_SIZED) at += attribute.value;
        }
    }
    return false;
}

// Machine code for a family, as for sm_100f, is not marked: it runs wherever that for sm_100 does.
static Arch cubin_arch(Elf *elf, const GElf_Ehdr *header)
{
    bool is_second = header->e_ident[EI_ABIVERSION] >= CUBIN_SECOND_ABI;
    bool has_suffix =
        header->e_flags & (is_second ? CUBIN_SECOND_SUFFIX_A : CUBIN_FIRST_SUFFIX_A) || has_suffix_attribute(elf);
    return (Arch){header->e_flags >> (is_second ? CUBIN_SECOND_ARCH_SHIFT : 0) & CUBIN_ARCH_MASK, has_suffix ? 'a' : 0};
}

// Returns what is wrong, or NULL.
static const char *scan_sections(Scan *scan, Elf *elf, FileRange whole, const char *name)
{
    GElf_Ehdr header;
    size_t count, names;
    if (!gelf_getehdr(elf, &header)) return "its header is not valid";
    // libelf takes a table of sections that lies past the end for an empty one.
    if (elf_getshdrnum(elf, &count) != 0 || (header.e_shoff && !count))
        return "it is cut off, or its table of sections lies outside it";
    if (header.e_machine == EM_CUDA) {
        add_region(scan, (CodeRegion){REGION_CUBIN, name, whole, cubin_arch(elf, &header)});
        return NULL;
    }
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr place;
        if (elf_getshdrstrndx(elf, &names) != 0 || !gelf_getshdr(section, &place)) return "a section has no header";
        const char *section_name = elf_strptr(elf, names, place.sh_name);
        if (!section_name) return "a section has no name";
        bool is_relocatable = string_equals(section_name, "__nv_relfatbin");
        if (place.sh_type == SHT_NOBITS || (!is_relocatable && !string_equals(section_name, ".nv_fatbin"))) continue;
        if (place.sh_offset > whole.bytes || place.sh_size > whole.bytes - place.sh_offset)
            return "its device code lies outside it";
        FileRange range = {whole.descriptor, whole.offset + place.sh_offset, place.sh_size};
        add_region(scan, (CodeRegion){is_relocatable ? REGION_RELOCATABLE : REGION_LINKED, name, range, {0}});
    }
    return NULL;
}

static void scan_elf(Scan *scan, Elf *elf, FileRange whole, const char *name)
{
    const char *fault = scan_sections(scan, elf, whole, name);
    if (fault) add_damage(scan, name, arena_format(scan->arena, "the ELF file is damaged: %s", fault));
}

static void scan_archive(Scan *scan, Elf *archive, const char *name)
{
    uint64_t end = SARMAG;
    Elf_Cmd command = ELF_C_READ;
    for (Elf *member; (member = elf_begin(scan->file.descriptor, command, archive)); elf_end(member)) {
        const Elf_Arhdr *header = elf_getarhdr(member);
        if (!header) {
            elf_end(member);
            break;
        }
        FileRange range = {scan->file.descriptor, (uint64_t)elf_getbase(member), (uint64_t)header->ar_size};
        const char *member_name = arena_format(scan->arena, "%s(%s)", name, header->ar_name);
        char magic[SELFMAG];
        Bytes start = {magic, file_range_read(range, 0, magic, sizeof magic) ? sizeof magic : 0};
        if (bytes_start_with(start, ELFMAG)) scan_elf(scan, member, range, member_name);
        if (bytes_start_with(start, FATBIN_MAGIC))
            add_region(scan, (CodeRegion){REGION_LINKED, member_name, range, {0}});
        end = range.offset + range.bytes;
        command = elf_next(member);
    }
    // libelf stops at a damaged member as it does at the end. Members are padded to an even size.
    if (end != scan->file.bytes && end + 1 != scan->file.bytes)
        add_damage(scan, name, "the archive is cut off, or a member's header is damaged");
}

CodeRegionList object_code_regions(Arena *arena, FileRange file, const char *name)
{
    Scan scan = {.arena = arena, .file = file};
    char magic[SARMAG];
    Bytes start = {magic, file_range_read(file, 0, magic, sizeof magic) ? sizeof magic : 0};
    (void)elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file.descriptor, ELF_C_READ, NULL);
    if (bytes_start_with(start, FATBIN_MAGIC))
        add_region(&scan, (CodeRegion){REGION_LINKED, name, file, {0}});
    else if (bytes_start_with(start, ELFMAG))
        scan_elf(&scan, elf, file, name);
    else if (bytes_start_with(start, ARMAG))
        scan_archive(&scan, elf, name);
    else if (bytes_start_with(start, THIN_ARCHIVE_MAGIC))
        add_damage(&scan, name, "is a thin archive; name its object files instead");
    else
        add_damage(&scan, name, file.bytes ? "is not an ELF file, an archive, a fat binary or a wheel" : "is empty");
    elf_end(elf);
    for (uint32_t i = 0; i < scan.others.count; i++) LIST_PUSH(arena, scan.relocatable, scan.others.items[i]);
    return scan.relocatable;
}

static bool read_kernel_symbols(Arena *arena, Elf *elf, StringList *symbols)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB) continue;
        Elf_Data *table = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; table && gelf_getsym(table, i, &symbol); i++) {
            bool is_kernel = GELF_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & CUBIN_KERNEL_SYMBOL);
            if (!is_kernel || symbol.st_shndx == SHN_UNDEF) continue;
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (!name) return false;
            LIST_PUSH(arena, *symbols, arena_text(arena, name, strlen(name)));
        }
        return table;
    }
    return false;
}

bool cubin_kernels(Arena *arena, Bytes cubin, StringList *symbols, Error *error)
{
    (void)elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)cubin.data, cubin.length);
    bool is_read = elf && read_kernel_symbols(arena, elf, symbols);
    elf_end(elf);
    return is_read || error_set(error, "its machine code is damaged: it has no table of symbols that can be read");
}
