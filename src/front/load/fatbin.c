#include "front/load/fatbin.h"

#include <inttypes.h>
#include <lz4.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

enum { KIND_PTX = 1, KIND_MACHINE_CODE = 2, KIND_CONCATENATION = 256 };
enum { HEADER_ALIGNMENT = 8, LONGEST_FLAGS = 1 << 16 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_SUFFIX_A = 0x100000, FLAG_SUFFIX_F = 0x200000 };
// LZ4 cannot do better than that. zstd can, but not on code.
enum { LZ4_BEST_RATIO = 255, ZSTD_BEST_RATIO = 1024, ALWAYS_PLAUSIBLE_BYTES = 64 << 20 };

#define LARGEST_PAYLOAD ((uint64_t)INT32_MAX)

typedef struct {
    char magic[4];
    uint16_t version, header_bytes;
    uint64_t entry_bytes;
} FatbinHeader;

// Text that follows an entry's header, with a NUL after it. The offset counts from the header's start.
typedef struct {
    uint32_t offset, bytes;
} HeaderText;

// A header for each image follows it.
typedef struct {
    uint32_t count, bytes;
} Table;

typedef struct {
    uint16_t kind, version;
    uint32_t payload_offset; // from the header's start; in a concatenation, from that of the unpacked bytes
    uint64_t padded_bytes;
    uint32_t packed_bytes;
    uint32_t extra_offset; // of the HeaderText of the assembler's flags, or of a concatenation's Table; or 0
    uint32_t unused_24, architecture;
    HeaderText name;
    uint64_t flags, unused_48, unpacked_bytes;
} EntryHeader;

_Static_assert(sizeof(FatbinHeader) == 16 && sizeof(EntryHeader) == 64, "these mirror the file");

bool file_range_read(FileRange range, uint64_t offset, void *into, size_t bytes)
{
    if (offset > range.bytes || bytes > range.bytes - offset) return false;
    for (size_t done = 0; done < bytes;) {
        ssize_t count =
            pread(range.descriptor, (char *)into + done, bytes - done, (off_t)(range.offset + offset + done));
        if (count <= 0) return false;
        done += (size_t)count;
    }
    return true;
}

// Splits off the front of a range, which must be long enough.
static FileRange take(FileRange *range, uint64_t bytes)
{
    FileRange front = {range->descriptor, range->offset, bytes};
    range->offset += bytes;
    range->bytes -= bytes;
    return front;
}

bool fatbin_seek(FileRange *run)
{
    while (run->bytes) {
        char block[512];
        size_t bytes = run->bytes < sizeof block ? run->bytes : sizeof block, zeros = 0;
        if (!file_range_read(*run, 0, block, bytes)) return true;
        while (zeros < bytes && !block[zeros]) zeros++;
        take(run, zeros);
        if (zeros < bytes) return true;
    }
    return false;
}

// `place` starts with the header. The span is empty if there is none.
static bool read_extra(FileRange place, const EntryHeader *header, HeaderText *extra)
{
    *extra = (HeaderText){0};
    return !header->extra_offset || (file_range_read(place, header->extra_offset, extra, sizeof *extra) &&
                                     (uint64_t)extra->offset + extra->bytes <= place.bytes);
}

static const char *read_flags(Arena *arena, FileRange place, const EntryHeader *header)
{
    HeaderText span;
    if (!read_extra(place, header, &span) || span.bytes > LONGEST_FLAGS) return "";
    char *flags = ARENA_NEW(arena, char, span.bytes + 1);
    return file_range_read(place, span.offset, flags, span.bytes) ? flags : "";
}

// `entry` says where the payload is.
static void add_entry(Arena *arena, Fatbin *fatbin, FileRange place, const EntryHeader *header, FatbinEntry entry)
{
    entry.image = (Image){{header->architecture, 0}, header->kind == KIND_PTX};
    if (header->flags & FLAG_SUFFIX_A) entry.image.arch.suffix = 'a';
    if (header->flags & FLAG_SUFFIX_F) entry.image.arch.suffix = 'f';
    entry.assembler_flags = entry.image.is_ptx ? read_flags(arena, place, header) : "";
    if (header->kind == KIND_PTX || header->kind == KIND_MACHINE_CODE)
        LIST_PUSH(arena, fatbin->entries, entry);
    else
        LIST_PUSH(arena, fatbin->unknown, (UnknownEntry){header->kind, entry.image.arch});
}

static uint64_t end_of_text(HeaderText span)
{
    return span.offset ? (uint64_t)span.offset + span.bytes + 1 : 0;
}

// In a concatenation no field has the header's length. It ends with the last of its texts.
static uint64_t header_length(const EntryHeader *header, HeaderText extra)
{
    uint64_t end = sizeof *header;
    if (end_of_text(header->name) > end) end = end_of_text(header->name);
    if (end_of_text(extra) > end) end = end_of_text(extra);
    return (end + HEADER_ALIGNMENT - 1) / HEADER_ALIGNMENT * HEADER_ALIGNMENT;
}

// nvcc --concat compresses images together. Returns false unless their headers fill the table exactly.
static bool add_concatenated(Arena *arena, Fatbin *fatbin, FileRange place, uint32_t table_offset, FatbinEntry entry)
{
    Table table;
    if (!file_range_read(place, table_offset, &table, sizeof table) || table.bytes != place.bytes - table_offset)
        return false;
    take(&place, (uint64_t)table_offset + sizeof table);
    for (uint32_t i = 0; i < table.count; i++) {
        EntryHeader header;
        HeaderText extra;
        if (!file_range_read(place, 0, &header, sizeof header) || !read_extra(place, &header, &extra) ||
            header_length(&header, extra) > place.bytes || header.flags & (FLAG_LZ4 | FLAG_ZSTD) ||
            header.payload_offset > entry.unpacked_bytes ||
            header.padded_bytes > entry.unpacked_bytes - header.payload_offset)
            return false;
        entry.start = header.payload_offset;
        entry.bytes = header.padded_bytes;
        add_entry(arena, fatbin, take(&place, header_length(&header, extra)), &header, entry);
    }
    return !place.bytes;
}

static bool take_entry(Arena *arena, FileRange *rest, Fatbin *fatbin, Error *error)
{
    EntryHeader header;
    if (!file_range_read(*rest, 0, &header, sizeof header) || header.payload_offset < sizeof header ||
        header.payload_offset > rest->bytes)
        return error_set(error, "the fat binary is damaged: an image has no whole header");
    FileRange place = take(rest, header.payload_offset);
    if (header.padded_bytes > rest->bytes)
        return error_set(error,
                         "the fat binary is damaged: an image claims %" PRIu64 " bytes, and %" PRIu64 " are left",
                         header.padded_bytes, rest->bytes);
    FatbinEntry entry = {.stored = take(rest, header.padded_bytes), .unpacked_bytes = header.padded_bytes};
    bool is_read = header.kind == KIND_PTX || header.kind == KIND_MACHINE_CODE || header.kind == KIND_CONCATENATION;
    if (is_read && header.flags & (FLAG_LZ4 | FLAG_ZSTD)) {
        if (header.packed_bytes > header.padded_bytes)
            return error_set(error, "the fat binary is damaged: a compressed image is larger than its place");
        entry.packing = header.flags & FLAG_ZSTD ? PACKING_ZSTD : PACKING_LZ4;
        entry.stored.bytes = header.packed_bytes;
        entry.unpacked_bytes = header.unpacked_bytes;
    }
    entry.bytes = entry.unpacked_bytes;
    Fatbin before = *fatbin;
    if (header.kind == KIND_CONCATENATION && add_concatenated(arena, fatbin, place, header.extra_offset, entry))
        return true;
    fatbin->entries.count = before.entries.count;
    fatbin->unknown.count = before.unknown.count;
    add_entry(arena, fatbin, place, &header, entry);
    return true;
}

bool fatbin_take(Arena *arena, FileRange *run, Fatbin *fatbin, Error *error)
{
    *fatbin = (Fatbin){0};
    FileRange rest = *run;
    run->bytes = 0;
    FatbinHeader header;
    if (!file_range_read(rest, 0, &header, sizeof header))
        return error_set(error, "the fat binary is cut off in its header");
    if (memcmp(header.magic, FATBIN_MAGIC, sizeof header.magic) != 0 || header.header_bytes < sizeof header)
        return error_set(error, "the fat binary is damaged: it has no valid header at byte %" PRIu64, rest.offset);
    if (header.header_bytes > rest.bytes || header.entry_bytes > rest.bytes - header.header_bytes)
        return error_set(error, "the fat binary is cut off: it claims %" PRIu64 " bytes, and %" PRIu64 " are left",
                         header.entry_bytes, rest.bytes - sizeof header);
    take(&rest, header.header_bytes);
    FileRange body = take(&rest, header.entry_bytes);
    *run = rest;
    while (body.bytes)
        if (!take_entry(arena, &body, fatbin, error)) return false;
    return true;
}

static bool is_plausible(const FatbinEntry *entry)
{
    uint64_t stored = entry->stored.bytes, claimed = entry->unpacked_bytes;
    if (stored > LARGEST_PAYLOAD || claimed > LARGEST_PAYLOAD) return false;
    if (entry->packing == PACKING_LZ4) return claimed <= stored * LZ4_BEST_RATIO;
    return claimed <= ALWAYS_PLAUSIBLE_BYTES || claimed <= stored * ZSTD_BEST_RATIO;
}

static bool decompress(Arena *arena, const FatbinEntry *entry, const char *stored, Bytes *payload)
{
    size_t stored_bytes = entry->stored.bytes, bytes = entry->unpacked_bytes;
    if (entry->packing == PACKING_ZSTD) {
        unsigned long long framed = ZSTD_getFrameContentSize(stored, stored_bytes);
        if (framed != bytes && framed != ZSTD_CONTENTSIZE_UNKNOWN) return false;
    }
    char *data = ARENA_NEW(arena, char, bytes + 1);
    *payload = (Bytes){data, bytes};
    if (entry->packing == PACKING_ZSTD) return ZSTD_decompress(data, bytes, stored, stored_bytes) == bytes;
    return LZ4_decompress_safe(stored, data, (int)stored_bytes, (int)bytes) == (int)bytes;
}

bool fatbin_unpack(Arena *arena, const FatbinEntry *entry, Bytes *payload, Error *error)
{
    const char *name = image_name(arena, entry->image);
    if (!is_plausible(entry))
        return error_set(error, "the image for %s claims an absurd size: %" PRIu64 " bytes, stored in %" PRIu64, name,
                         entry->unpacked_bytes, entry->stored.bytes);
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    char *stored = ARENA_NEW(entry->packing ? &scratch : arena, char, entry->stored.bytes + 1);
    *payload = (Bytes){stored, entry->stored.bytes};
    bool is_whole = file_range_read(entry->stored, 0, stored, entry->stored.bytes) &&
                    (!entry->packing || decompress(arena, entry, stored, payload));
    arena_release(&scratch);
    if (is_whole) {
        char *image = (char *)payload->data + entry->start;
        image[entry->bytes] = '\0';
        *payload = (Bytes){image, entry->bytes};
    }
    return is_whole ||
           error_set(error, "the image for %s is damaged: it does not unpack to the %" PRIu64 " bytes that it claims",
                     name, entry->unpacked_bytes);
}
