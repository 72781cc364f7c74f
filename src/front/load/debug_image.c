#include "front/load/debug_image.h"

#include <elf.h>

#include "base/strings.h"
#include "front/ptx/section.h"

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

bool debug_image_assemble(Arena *arena, const PtxModule *module, Bytes *image)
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
