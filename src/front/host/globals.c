#include "front/host/globals.h"

#include <dwarf.h>
#include <inttypes.h>

enum { MOST_SCALARS = 4096, MOST_PIECES = 4 * MOST_SCALARS };

// The variable, or a member or an element at any depth.
typedef struct {
    Dwarf_Die type;
    unsigned dimension; // of an array: how many are indexed already
    uint64_t offset, bytes;
    const char *path;
} Piece;

typedef struct {
    Arena *arena, scratch;
    const ObjectSymbols *symbols;
    const ObjectSymbol *variable;
    LIST(Piece) pieces;
    uint32_t scalar_count;
    GimpleGlobal global;
} Reader;

static bool is_too_large(const Reader *reader)
{
    return reader->scalar_count > MOST_SCALARS || reader->pieces.count > MOST_PIECES;
}

static void add_piece(Reader *reader, Dwarf_Die *owner, uint64_t offset, const char *path)
{
    Piece piece = {.offset = offset, .path = path};
    if (!entry_plain_type(owner, &piece.type)) return;
    piece.bytes = entry_shape(&piece.type).bytes;
    LIST_PUSH(&reader->scratch, reader->pieces, piece);
}

// Bit-fields and virtual bases have no constant offset in bytes, and are left out.
static void add_members(Reader *reader, Piece *whole)
{
    Dwarf_Die member;
    FOR_EACH_CHILD (member, &whole->type) {
        if (dwarf_tag(&member) != DW_TAG_member && dwarf_tag(&member) != DW_TAG_inheritance) continue;
        uint64_t offset = entry_number(&member, DW_AT_data_member_location, UINT64_MAX);
        if (offset == UINT64_MAX || dwarf_hasattr(&member, DW_AT_bit_size)) continue;
        const char *name = dwarf_diename(&member);
        add_piece(reader, &member, whole->offset + offset,
                  name ? arena_format(&reader->scratch, "%s.%s", whole->path, name) : whole->path);
    }
}

static void add_elements(Reader *reader, Piece *whole)
{
    uint64_t length = 0;
    unsigned dimensions = 0;
    Dwarf_Die subrange;
    FOR_EACH_CHILD (subrange, &whole->type)
        if (dimensions++ == whole->dimension) length = entry_length(&subrange);
    Piece element = {.type = whole->type, .dimension = whole->dimension + 1};
    if (element.dimension >= dimensions) {
        element.dimension = 0;
        if (!entry_plain_type(&whole->type, &element.type)) return;
    }
    for (uint64_t i = 0; i < length && !is_too_large(reader); i++) {
        element.bytes = whole->bytes / length;
        element.offset = whole->offset + i * element.bytes;
        element.path = arena_format(&reader->scratch, "%s[%" PRIu64 "]", whole->path, i);
        LIST_PUSH(&reader->scratch, reader->pieces, element);
    }
}

static void add_scalar(Reader *reader, const Piece *piece, GimpleType shape)
{
    Bytes contents = reader->variable->contents;
    reader->scalar_count++;
    if (shape.kind != GIMPLE_INTEGER && shape.kind != GIMPLE_POINTER) return;
    if ((Wide)piece->offset + shape.bytes > (Wide)contents.length) return;
    UnsignedWide bits = 0;
    if (contents.data) memcpy(&bits, contents.data + piece->offset, shape.bytes);
    unsigned unused = (unsigned)(sizeof bits - shape.bytes) * 8;
    GimpleDatum datum = {.number = shape.is_signed ? (Wide)(bits << unused) >> unused : (Wide)bits};
    ObjectPlace place = {reader->variable->place.section, reader->variable->place.offset + piece->offset};
    if (object_pointer_at(reader->symbols, place, &datum.symbol) ? !datum.symbol : shape.kind == GIMPLE_POINTER && bits)
        return;
    datum.path = arena_text(reader->arena, piece->path, strlen(piece->path));
    LIST_PUSH(reader->arena, reader->global.data, datum);
}

const GimpleGlobal *global_read(Arena *arena, const ObjectSymbols *symbols, const DwarfIndex *dwarf, Bytes symbol)
{
    Reader reader = {.arena = arena, .symbols = symbols, .variable = object_symbol(symbols, symbol)};
    Dwarf_Die entry;
    if (!reader.variable || reader.variable->is_function || !dwarf_index_symbol(dwarf, symbol, &entry)) return NULL;
    reader.global.is_constant = reader.variable->is_constant;
    add_piece(&reader, &entry, 0, "");
    for (uint32_t i = 0; i < reader.pieces.count && !is_too_large(&reader); i++) {
        Piece piece = reader.pieces.items[i];
        GimpleType shape = entry_shape(&piece.type);
        if (shape.kind != GIMPLE_AGGREGATE)
            add_scalar(&reader, &piece, shape);
        else if (dwarf_tag(&piece.type) == DW_TAG_array_type)
            add_elements(&reader, &piece);
        else
            add_members(&reader, &piece);
    }
    arena_release(&reader.scratch);
    return is_too_large(&reader) ? NULL : arena_copy(arena, &reader.global, 1, sizeof reader.global);
}
