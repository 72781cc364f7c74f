#include "front/host/dwarf_index.h"

#include <dwarf.h>

enum { POINTER_BYTES = 8, WIDEST_SCALAR_BYTES = 16 };

typedef struct {
    Arena *arena, scratch;
    DwarfIndex *index;
    NameTable *by_address;
} Indexer;

bool entry_plain_type(Dwarf_Die *entry, Dwarf_Die *type)
{
    return entry_type(entry, type) && dwarf_peel_type(type, type) == 0;
}

static GimpleType scalar_shape(Dwarf_Die *type)
{
    GimpleType shape = {.is_enum = dwarf_tag(type) == DW_TAG_enumeration_type};
    Dwarf_Die underlying;
    if (shape.is_enum && entry_plain_type(type, &underlying)) type = &underlying;
    uint64_t encoding = entry_number(type, DW_AT_encoding, 0);
    shape.bytes = entry_number(type, DW_AT_byte_size, 0);
    if (!shape.bytes || shape.bytes > WIDEST_SCALAR_BYTES || encoding == DW_ATE_complex_float) return (GimpleType){0};
    shape.kind = encoding == DW_ATE_float ? GIMPLE_FLOAT : GIMPLE_INTEGER;
    shape.bits = (uint8_t)(encoding == DW_ATE_boolean ? 1 : shape.bytes * 8);
    shape.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    return shape;
}

GimpleType entry_shape(Dwarf_Die *type)
{
    Dwarf_Word bytes;
    switch (dwarf_tag(type)) {
    case DW_TAG_base_type:
    case DW_TAG_enumeration_type: return scalar_shape(type);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type: return (GimpleType){.kind = GIMPLE_POINTER, .bytes = POINTER_BYTES};
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
    case DW_TAG_array_type:
        return (GimpleType){.kind = GIMPLE_AGGREGATE, .bytes = dwarf_aggregate_size(type, &bytes) == 0 ? bytes : 0};
    default: return (GimpleType){0};
    }
}

bool shapes_agree(const GimpleType *a, const GimpleType *b)
{
    return a->kind == b->kind && a->bits == b->bits && a->is_signed == b->is_signed && a->bytes == b->bytes;
}

// The dump names an instance of a template without its arguments. It spells out pointers and arrays.
static void index_type(Indexer *indexer, Dwarf_Die *entry)
{
    DwarfIndex *index = indexer->index;
    const char *name = dwarf_diename(entry);
    Dwarf_Die plain;
    if (!name || dwarf_peel_type(entry, &plain) != 0 || dwarf_tag(&plain) == DW_TAG_array_type) return;
    GimpleType shape = entry_shape(&plain);
    if (shape.kind == GIMPLE_POINTER) return;
    if (string_equals(name, "char")) index->has_unsigned_char = !shape.is_signed;
    NameTable **table = shape.kind == GIMPLE_AGGREGATE ? &index->aggregates : &index->scalars;
    uint32_t *slot = names_slot(indexer->arena, table, name, strcspn(name, "<"));
    if (*slot == NO_INDEX) {
        *slot = index->types.count;
        LIST_PUSH(indexer->arena, index->types, (NamedType){shape, plain});
    }
    NamedType *common = &index->types.items[*slot];
    if (!shapes_agree(&common->shape, &shape)) common->shape.kind = GIMPLE_OTHER;
    if (common->entry.addr != plain.addr) common->entry.addr = NULL;
    common->shape.is_enum &= shape.is_enum;
}

static bool read_address(Dwarf_Die *entry, Dwarf_Addr *address)
{
    if (dwarf_tag(entry) == DW_TAG_subprogram) return dwarf_lowpc(entry, address) == 0;
    Dwarf_Attribute location;
    Dwarf_Block block;
    if (dwarf_formblock(dwarf_attr(entry, DW_AT_location, &location), &block) != 0) return false;
    if (block.length != 1 + sizeof *address || block.data[0] != DW_OP_addr) return false;
    memcpy(address, block.data + 1, sizeof *address);
    return true;
}

// What is static has no symbol in DWARF, and is known by its address.
static void index_symbol(Indexer *indexer, Dwarf_Die *entry)
{
    DwarfIndex *index = indexer->index;
    Dwarf_Addr address;
    uint32_t *slot;
    if (read_address(entry, &address)) {
        slot = names_slot(&indexer->scratch, &indexer->by_address, &address, sizeof address);
    } else {
        const char *symbol = entry_string(entry, DW_AT_linkage_name);
        if (!symbol && dwarf_hasattr(entry, DW_AT_external)) symbol = dwarf_diename(entry);
        if (!symbol) return;
        slot = names_slot(indexer->arena, &index->by_symbol, symbol, strlen(symbol));
        if (*slot != NO_INDEX && dwarf_hasattr(entry, DW_AT_declaration)) return;
    }
    *slot = index->entries.count;
    LIST_PUSH(indexer->arena, index->entries, *entry);
}

// Returns whether the entry is a scope.
static bool index_entry(Indexer *indexer, Dwarf_Die *entry)
{
    switch (dwarf_tag(entry)) {
    case DW_TAG_base_type:
    case DW_TAG_typedef:
    case DW_TAG_enumeration_type: index_type(indexer, entry); return false;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type: index_type(indexer, entry); return true;
    case DW_TAG_variable: index_symbol(indexer, entry); return false;
    case DW_TAG_subprogram: index_symbol(indexer, entry); return true;
    case DW_TAG_namespace:
    case DW_TAG_lexical_block: return true;
    default: return false;
    }
}

// In sound DWARF each entry is met once and takes a byte or more, so the object's size bounds the walk.
static void index_unit(Indexer *indexer, Dwarf_Die *unit, size_t budget)
{
    LIST(Dwarf_Die) scopes = {0};
    LIST_PUSH(&indexer->scratch, scopes, *unit);
    while (scopes.count) {
        Dwarf_Die scope = scopes.items[--scopes.count], child;
        FOR_EACH_CHILD (child, &scope) {
            if (!budget--) return;
            if (index_entry(indexer, &child)) LIST_PUSH(&indexer->scratch, scopes, child);
        }
    }
}

static void name_addresses(Indexer *indexer, Dwfl_Module *module, Dwarf_Addr bias)
{
    for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym symbol;
        Dwarf_Addr address;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        if (!name || !symbol.st_size) continue;
        address -= bias;
        uint32_t entry = names_find(indexer->by_address, &address, sizeof address);
        if (entry != NO_INDEX) *names_slot(indexer->arena, &indexer->index->by_symbol, name, strlen(name)) = entry;
    }
}

void dwarf_index_open(Arena *arena, Bytes object, DwarfIndex *index)
{
    index->session = entries_of_object(object);
    Dwarf_Addr bias;
    Dwarf_Die *unit = dwfl_nextcu(index->session, NULL, &bias);
    if (!unit) return;
    Indexer indexer = {.arena = arena, .index = index};
    index_unit(&indexer, unit, object.length);
    name_addresses(&indexer, dwfl_cumodule(unit), bias);
    arena_release(&indexer.scratch);
}

void dwarf_index_close(DwarfIndex *index)
{
    dwfl_end(index->session);
}

bool dwarf_index_symbol(const DwarfIndex *index, Bytes symbol, Dwarf_Die *entry)
{
    uint32_t found = names_find(index->by_symbol, symbol.data, symbol.length);
    if (found != NO_INDEX) *entry = index->entries.items[found];
    return found != NO_INDEX;
}

const NamedType *dwarf_index_type(const DwarfIndex *index, const char *name, bool is_aggregate)
{
    uint32_t found = names_find(is_aggregate ? index->aggregates : index->scalars, name, strlen(name));
    return found != NO_INDEX && index->types.items[found].shape.kind != GIMPLE_OTHER ? &index->types.items[found]
                                                                                     : NULL;
}
