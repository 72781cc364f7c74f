#include "front/host/symbols.h"

#include <gelf.h>

typedef struct {
    Arena *arena;
    Bytes object;
    Elf *elf;
    GElf_Ehdr header;
    size_t section_names, symbol_names;
    Elf_Data *table, *large_indices; // the second is for objects with more than 65,279 sections
    ObjectSymbols *symbols;
} Reader;

typedef struct {
    GElf_Sym raw;
    const char *name;
    ObjectPlace place; // in section 0 unless it is defined
} Entry;

static bool read_entry(const Reader *reader, size_t index, Entry *entry)
{
    Elf32_Word large = 0;
    if (!gelf_getsymshndx(reader->table, reader->large_indices, (int)index, &entry->raw, &large)) return false;
    uint64_t section = entry->raw.st_shndx;
    if (section >= SHN_LORESERVE) section = section == SHN_XINDEX ? large : SHN_UNDEF;
    entry->place = (ObjectPlace){section, entry->raw.st_value};
    entry->name = elf_strptr(reader->elf, reader->symbol_names, entry->raw.st_name);
    return entry->name;
}

static bool read_section(const Reader *reader, uint64_t index, GElf_Shdr *section)
{
    return index && gelf_getshdr(elf_getscn(reader->elf, index), section);
}

// Constants that hold addresses are writable until the loader has filled those in.
static bool is_read_only(const Reader *reader, const GElf_Shdr *section)
{
    const char *name = elf_strptr(reader->elf, reader->section_names, section->sh_name);
    return !(section->sh_flags & SHF_WRITE) || (name && string_after(name, ".data.rel.ro"));
}

static bool read_contents(const Reader *reader, const GElf_Shdr *section, const GElf_Sym *raw, Bytes *contents)
{
    *contents = (Bytes){NULL, raw->st_size};
    if (section->sh_type == SHT_NOBITS) return true;
    if ((Wide)section->sh_offset + raw->st_value + raw->st_size > (Wide)reader->object.length) return false;
    contents->data = reader->object.data + section->sh_offset + raw->st_value;
    return true;
}

static void add_symbol(Reader *reader, const Entry *entry)
{
    ObjectSymbols *symbols = reader->symbols;
    int type = GELF_ST_TYPE(entry->raw.st_info);
    GElf_Shdr section;
    if ((type != STT_FUNC && type != STT_OBJECT && type != STT_TLS) ||
        !read_section(reader, entry->place.section, &section))
        return;
    ObjectSymbol symbol = {.name = arena_text(reader->arena, entry->name, strlen(entry->name)),
                           .place = entry->place,
                           .linkage = GELF_ST_BIND(entry->raw.st_info) == STB_LOCAL ? GIMPLE_INTERNAL
                                      : section.sh_flags & SHF_GROUP                ? GIMPLE_INLINE
                                                                                    : GIMPLE_EXPORTED,
                           .is_function = type == STT_FUNC,
                           .is_constant = is_read_only(reader, &section)};
    if (!symbol.is_function && !read_contents(reader, &section, &entry->raw, &symbol.contents)) return;
    uint32_t *first = names_slot(reader->arena, &symbols->by_place, &symbol.place, sizeof symbol.place);
    if (*first == NO_INDEX) *first = symbols->all.count;
    symbol.first_alias = *first;
    *names_slot(reader->arena, &symbols->by_name, symbol.name, strlen(symbol.name)) = symbols->all.count;
    LIST_PUSH(reader->arena, symbols->all, symbol);
}

// The assembler refers to a static function or variable by its section and an offset.
static void add_pointer(Reader *reader, ObjectPlace place, const GElf_Rela *relocation)
{
    ObjectSymbols *symbols = reader->symbols;
    Entry entry;
    if (!read_entry(reader, GELF_R_SYM(relocation->r_info), &entry)) return;
    entry.place.offset += (uint64_t)relocation->r_addend;
    uint32_t index = names_find(symbols->by_place, &entry.place, sizeof entry.place);
    const char *target = NULL;
    if (index != NO_INDEX) {
        symbols->all.items[index].is_in_data = true;
        target = symbols->all.items[index].name;
    } else if (!entry.place.section && !entry.place.offset) {
        target = arena_text(reader->arena, entry.name, strlen(entry.name));
    }
    *names_slot(reader->arena, &symbols->pointers, &place, sizeof place) = symbols->targets.count;
    LIST_PUSH(reader->arena, symbols->targets, target);
}

static bool is_whole_address(const Reader *reader, const GElf_Rela *relocation)
{
    return GELF_R_TYPE(relocation->r_info) == (reader->header.e_machine == EM_AARCH64 ? R_AARCH64_ABS64 : R_X86_64_64);
}

static void add_pointers(Reader *reader, Elf_Scn *relocations)
{
    GElf_Shdr header, section;
    if (!gelf_getshdr(relocations, &header) || header.sh_type != SHT_RELA) return;
    if (!read_section(reader, header.sh_info, &section) || section.sh_type != SHT_PROGBITS) return;
    if ((section.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) != SHF_ALLOC) return;
    Elf_Data *data = elf_getdata(relocations, NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++)
        if (is_whole_address(reader, &relocation))
            add_pointer(reader, (ObjectPlace){header.sh_info, relocation.r_offset}, &relocation);
}

static void find_tables(Reader *reader)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(reader->elf, section)) && gelf_getshdr(section, &header);) {
        if (header.sh_type == SHT_SYMTAB_SHNDX) reader->large_indices = elf_getdata(section, NULL);
        if (header.sh_type != SHT_SYMTAB) continue;
        reader->table = elf_getdata(section, NULL);
        reader->symbol_names = header.sh_link;
    }
}

bool object_symbols_read(Arena *arena, Bytes object, ObjectSymbols *symbols, Error *error)
{
    elf_version(EV_CURRENT);
    Reader reader = {arena, object, elf_memory((char *)object.data, object.length), .symbols = symbols};
    bool is_object = gelf_getehdr(reader.elf, &reader.header) && reader.header.e_type == ET_REL &&
                     elf_getshdrstrndx(reader.elf, &reader.section_names) == 0;
    if (is_object) {
        find_tables(&reader);
        Entry entry;
        for (size_t i = 0; read_entry(&reader, i, &entry); i++) add_symbol(&reader, &entry);
        for (Elf_Scn *section = NULL; (section = elf_nextscn(reader.elf, section));) add_pointers(&reader, section);
    }
    elf_end(reader.elf);
    return is_object || error_set(error, "the host compiler's output is not an ELF object file");
}

const ObjectSymbol *object_symbol(const ObjectSymbols *symbols, Bytes name)
{
    uint32_t index = names_find(symbols->by_name, name.data, name.length);
    return index == NO_INDEX ? NULL : &symbols->all.items[index];
}

bool object_pointer_at(const ObjectSymbols *symbols, ObjectPlace place, const char **target)
{
    uint32_t index = names_find(symbols->pointers, &place, sizeof place);
    if (index != NO_INDEX) *target = symbols->targets.items[index];
    return index != NO_INDEX;
}
