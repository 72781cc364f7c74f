#include "front/load/dwarf_types.h"

#include <dwarf.h>
#include <inttypes.h>

#include "base/strings.h"
#include "front/load/demangle.h"

enum { POINTER_BYTES = 8, MOST_DECLARATORS = 32 };

typedef struct FoundType {
    SourceType type;
    Dwarf_Die entry;
} FoundType;

static const SourceType VOID_TYPE = {.spelling = "void"};

// The type is filled in later, so that one which refers to itself needs no recursion.
static const SourceType *type_of(TypeReader *reader, Dwarf_Die *owner)
{
    Dwarf_Die entry;
    if (!entry_type(owner, &entry)) return &VOID_TYPE;
    uint32_t *slot = names_slot(reader->arena, &reader->by_address, &entry.addr, sizeof entry.addr);
    if (*slot == NO_INDEX) {
        *slot = reader->found.count;
        FoundType found = {.entry = entry};
        LIST_PUSH(reader->arena, reader->found, arena_copy(reader->arena, &found, 1, sizeof found));
    }
    return &reader->found.items[*slot]->type;
}

static const char *spell_dimensions(Arena *arena, Dwarf_Die *array)
{
    const char *text = "";
    Dwarf_Die child;
    FOR_EACH_CHILD (child, array) text = arena_format(arena, "%s[%" PRIu64 "]", text, entry_length(&child));
    return text;
}

static bool is_pointer_tag(int tag)
{
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;
}

// Builds a C declarator from the outside in. Only the innermost type keeps its const.
static const char *spell(Arena *arena, Dwarf_Die entry)
{
    const char *declarator = "", *name = "void";
    bool is_const = false;
    for (int depth = 0; depth < MOST_DECLARATORS; depth++) {
        int tag = dwarf_tag(&entry);
        if (is_pointer_tag(tag)) {
            declarator = arena_format(arena, "%c%s", tag == DW_TAG_pointer_type ? '*' : '&', declarator);
            is_const = false;
        } else if (tag == DW_TAG_array_type || tag == DW_TAG_subroutine_type) {
            declarator = arena_format(arena, *declarator == '*' ? "(%s)%s" : "%s%s", declarator,
                                      tag == DW_TAG_array_type ? spell_dimensions(arena, &entry) : "()");
        } else if (tag == DW_TAG_const_type) {
            is_const = true;
        } else if (tag != DW_TAG_volatile_type && tag != DW_TAG_restrict_type) {
            name = dwarf_diename(&entry) ? demangle(arena, dwarf_diename(&entry)) : "(unnamed)";
            break;
        }
        if (!entry_type(&entry, &entry)) break;
    }
    const char *space = *declarator && *declarator != '[' ? " " : "";
    return arena_format(arena, "%s%s%s%s", is_const ? "const " : "", name, space, declarator);
}

static SourceKind scalar_kind(Dwarf_Die *entry)
{
    switch (entry_number(entry, DW_AT_encoding, DW_ATE_signed)) {
    case DW_ATE_boolean: return SOURCE_BOOL;
    case DW_ATE_signed:
    case DW_ATE_signed_char: return SOURCE_SIGNED;
    case DW_ATE_UTF:
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char: return SOURCE_UNSIGNED;
    case DW_ATE_float: return SOURCE_FLOAT;
    default: return SOURCE_UNKNOWN;
    }
}

// An array's size needs its element's, which may still be unread.
static uint64_t entry_bytes(Dwarf_Die entry)
{
    uint64_t count = 1;
    for (int depth = 0; depth < MOST_DECLARATORS && dwarf_peel_type(&entry, &entry) == 0; depth++) {
        int tag = dwarf_tag(&entry);
        if (tag != DW_TAG_array_type)
            return count * entry_number(&entry, DW_AT_byte_size, is_pointer_tag(tag) ? POINTER_BYTES : 0);
        Dwarf_Die child;
        FOR_EACH_CHILD (child, &entry) count *= entry_length(&child);
        if (!entry_type(&entry, &entry)) break;
    }
    return 0;
}

// One entry holds all of an array's dimensions, and each becomes a type.
static void read_array(TypeReader *reader, Dwarf_Die *entry, SourceType *type)
{
    uint64_t length = 0;
    bool is_first = true;
    Dwarf_Die child;
    FOR_EACH_CHILD (child, entry) {
        if (!is_first) {
            SourceType *row = ARENA_NEW(reader->arena, SourceType, 1);
            *row = (SourceType){.kind = SOURCE_ARRAY, .spelling = "(row)", .bytes = length ? type->bytes / length : 0};
            type->target = row;
            type = row;
        }
        length = entry_length(&child);
        is_first = false;
    }
    type->target = type_of(reader, entry);
}

// A bit-field becomes a member of unknown kind over the bytes that it touches.
static void read_bit_field(TypeReader *reader, Dwarf_Die *entry, uint64_t bits, SourceMember *member)
{
    uint64_t first = entry_number(entry, DW_AT_data_bit_offset, 8 * member->offset);
    if (dwarf_hasattr(entry, DW_AT_bit_offset))
        first += 8 * entry_number(entry, DW_AT_byte_size, 0) - entry_number(entry, DW_AT_bit_offset, 0) - bits;
    SourceType *type = ARENA_NEW(reader->arena, SourceType, 1);
    type->spelling = arena_format(reader->arena, "%" PRIu64 " bits from bit %" PRIu64, bits, first % 8);
    type->bytes = (first % 8 + bits + 7) / 8;
    member->offset = first / 8;
    member->type = type;
}

static uint64_t member_offset(Dwarf_Die *entry)
{
    Dwarf_Attribute location;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(entry, DW_AT_data_member_location, &location)) return 0;
    bool is_constant =
        dwarf_getlocation(&location, &operations, &count) == 0 && count == 1 && operations->atom == DW_OP_plus_uconst;
    return is_constant ? operations->number : UINT64_MAX;
}

static void read_members(TypeReader *reader, Dwarf_Die *entry, SourceType *type)
{
    LIST(SourceMember) members = {0};
    Dwarf_Die child;
    FOR_EACH_CHILD (child, entry) {
        int tag = dwarf_tag(&child);
        bool is_static = dwarf_hasattr(&child, DW_AT_declaration);
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || is_static) continue;
        SourceMember member = {.offset = member_offset(&child), .type = type_of(reader, &child)};
        if (member.offset == UINT64_MAX) continue;
        // nvcc describes a base class as a member.
        const char *name = dwarf_diename(&child);
        if (name && !string_after(name, "__b_")) member.name = arena_text(reader->arena, name, strlen(name));
        uint64_t bits = entry_number(&child, DW_AT_bit_size, 0);
        if (bits) read_bit_field(reader, &child, bits, &member);
        LIST_PUSH(reader->arena, members, member);
    }
    type->members = members.items;
    type->member_count = members.count;
}

static void read_record(TypeReader *reader, Dwarf_Die *entry, SourceType *type)
{
    const char *name = dwarf_diename(entry);
    if (name && type_named(reader->arena, name)->kind == SOURCE_FLOAT) {
        type->kind = SOURCE_FLOAT;
    } else if (!dwarf_hasattr(entry, DW_AT_declaration)) {
        type->kind = dwarf_tag(entry) == DW_TAG_union_type ? SOURCE_UNKNOWN : SOURCE_STRUCT;
        read_members(reader, entry, type);
    }
}

static void read_type(TypeReader *reader, FoundType *found)
{
    SourceType *type = &found->type;
    type->spelling = spell(reader->arena, found->entry);
    type->bytes = entry_bytes(found->entry);
    Dwarf_Die entry;
    if (dwarf_peel_type(&found->entry, &entry) != 0) return;
    int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_base_type) {
        const char *name = dwarf_diename(&entry);
        bool is_plain_char = name && string_equals(name, "char");
        type->kind = is_plain_char && reader->has_unsigned_char ? SOURCE_UNSIGNED : scalar_kind(&entry);
    } else if (tag == DW_TAG_enumeration_type) {
        // nvcc does not say what underlies it, and the host's choice of `unsigned` is not the source's.
        type->kind = type->bytes < sizeof(int) ? SOURCE_UNSIGNED : SOURCE_SIGNED;
    } else if (is_pointer_tag(tag)) {
        type->kind = SOURCE_POINTER;
        type->target = type_of(reader, &entry);
    } else if (tag == DW_TAG_array_type) {
        type->kind = SOURCE_ARRAY;
        read_array(reader, &entry, type);
    } else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type) {
        read_record(reader, &entry, type);
    }
}

const SourceType *type_reader_read(TypeReader *reader, Dwarf_Die *owner)
{
    const SourceType *type = type_of(reader, owner);
    while (reader->read_count < reader->found.count) read_type(reader, reader->found.items[reader->read_count++]);
    return type;
}
