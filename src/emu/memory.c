#include "emu/memory.h"

// Sectors are small because a thread's accesses are mostly far apart.
enum { SECTOR_BYTES = 32, WORD_BYTES = 4, SECTOR_WORDS = SECTOR_BYTES / WORD_BYTES, FIRST_BUCKET_BITS = 6 };

typedef struct Sector {
    struct Sector *next;
    uint64_t number;
    Scalar *shadows;  // NULL, or for each word the one that starts in it, with 0 bytes if none does
    uint32_t written; // a bit for each byte
    uint64_t contents[SECTOR_BYTES / sizeof(uint64_t)];
} Sector;

static Sector **bucket(const Memory *memory, uint64_t number)
{
    return &memory->buckets[number * UINT64_C(0x9e3779b97f4a7c15) >> (64 - memory->bucket_bits)];
}

static Sector *find_sector(const Memory *memory, uint64_t address)
{
    if (!memory->buckets) return NULL;
    Sector *sector = *bucket(memory, address / SECTOR_BYTES);
    while (sector && sector->number != address / SECTOR_BYTES) sector = sector->next;
    return sector;
}

static void link_sector(Memory *memory, Sector *sector)
{
    Sector **head = bucket(memory, sector->number);
    sector->next = *head;
    *head = sector;
}

static void *take_room(Memory *memory, uint64_t bytes)
{
    if (bytes > memory->room) return NULL;
    memory->room -= bytes;
    return arena_allocate(memory->arena, 1, bytes);
}

static bool grow_buckets(Memory *memory)
{
    unsigned bits = memory->buckets ? memory->bucket_bits + 2 : FIRST_BUCKET_BITS;
    Sector **old = memory->buckets, **grown = take_room(memory, sizeof(Sector *) << bits);
    if (!grown) return false;
    size_t old_count = old ? (size_t)1 << memory->bucket_bits : 0;
    memory->buckets = grown;
    memory->bucket_bits = bits;
    for (size_t i = 0; i < old_count; i++)
        for (Sector *sector = old[i], *next; sector; sector = next) {
            next = sector->next;
            link_sector(memory, sector);
        }
    return true;
}

static Sector *add_sector(Memory *memory, uint64_t address)
{
    if ((!memory->buckets || memory->sector_count >> memory->bucket_bits) && !grow_buckets(memory)) return NULL;
    Sector *sector = take_room(memory, sizeof *sector);
    if (!sector) return NULL;
    sector->number = address / SECTOR_BYTES;
    link_sector(memory, sector);
    memory->sector_count++;
    return sector;
}

static uint32_t byte_mask(uint64_t address, unsigned bytes)
{
    return (uint32_t)(low_mask(bytes) << address % SECTOR_BYTES);
}

static unsigned bytes_to_sector_end(uint64_t address)
{
    return SECTOR_BYTES - (unsigned)(address % SECTOR_BYTES);
}

// Bytes that are not aligned may lie across two elements of the contents.
static uint64_t get_bytes(const Sector *sector, uint64_t address, unsigned bytes)
{
    size_t count = COUNT_OF(sector->contents), i = address / sizeof(uint64_t);
    UnsignedWide pair = (UnsignedWide)sector->contents[(i + 1) % count] << 64 | sector->contents[i % count];
    return (uint64_t)(pair >> 8 * (address % sizeof(uint64_t))) & low_mask(8 * bytes);
}

static void flip_bits(Sector *sector, uint64_t address, uint64_t bits)
{
    size_t count = COUNT_OF(sector->contents), i = address / sizeof(uint64_t);
    UnsignedWide pair = (UnsignedWide)bits << 8 * (address % sizeof(uint64_t));
    sector->contents[i % count] ^= (uint64_t)pair;
    sector->contents[(i + 1) % count] ^= (uint64_t)(pair >> 64);
}

static uint64_t read_background(const Memory *memory, uint64_t address, unsigned bytes)
{
    uint64_t value = 0;
    for (unsigned done = 0; memory->background && done < bytes;) {
        Scalar scalar = memory->background(memory->context, address + done);
        unsigned skipped = (unsigned)(address + done - scalar.address);
        value |= scalar.value.bits >> 8 * skipped << 8 * done;
        done += scalar.bytes - skipped;
    }
    return value & low_mask(8 * bytes);
}

static uint64_t read_in_sector(const Memory *memory, uint64_t address, unsigned bytes)
{
    const Sector *sector = find_sector(memory, address);
    uint32_t wanted = byte_mask(address, bytes), written = sector ? sector->written & wanted : 0;
    if (sector && written == wanted) return get_bytes(sector, address, bytes);
    uint64_t value = read_background(memory, address, bytes);
    for (unsigned i = 0; written && i < bytes; i++)
        if (written & byte_mask(address + i, 1))
            value = (value & ~(UINT64_C(0xff) << 8 * i)) | get_bytes(sector, address + i, 1) << 8 * i;
    return value;
}

uint64_t memory_read(const Memory *memory, uint64_t address, unsigned bytes)
{
    unsigned first = bytes_to_sector_end(address);
    if (bytes <= first) return read_in_sector(memory, address, bytes);
    return read_in_sector(memory, address, first) | read_in_sector(memory, address + first, bytes - first) << 8 * first;
}

static Sector *write_in_sector(Memory *memory, uint64_t address, unsigned bytes, uint64_t value)
{
    Sector *sector = find_sector(memory, address);
    if (!sector) sector = add_sector(memory, address);
    if (!sector) return NULL;
    uint32_t mask = byte_mask(address, bytes);
    uint64_t difference = get_bytes(sector, address, bytes) ^ (value & low_mask(8 * bytes));
    memory->changes += (sector->written & mask) != mask || difference;
    flip_bits(sector, address, difference);
    sector->written |= mask;
    // Only a scalar that starts less than eight bytes earlier can reach these.
    unsigned at = address % SECTOR_BYTES, first = at < sizeof(uint64_t) ? 0 : at - (unsigned)sizeof(uint64_t) + 1;
    for (unsigned i = first / WORD_BYTES; sector->shadows && i * WORD_BYTES < at + bytes; i++)
        if (byte_mask(sector->shadows[i].address, sector->shadows[i].bytes) & mask) sector->shadows[i].bytes = 0;
    return sector;
}

bool memory_write(Memory *memory, uint64_t address, unsigned bytes, uint64_t value, const Shadowed *shadow)
{
    unsigned first = bytes_to_sector_end(address);
    if (bytes > first)
        return write_in_sector(memory, address, first, value) &&
               write_in_sector(memory, address + first, bytes - first, value >> 8 * first);
    Sector *sector = write_in_sector(memory, address, bytes, value);
    if (!sector || !shadow) return sector;
    if (!sector->shadows) sector->shadows = take_room(memory, SECTOR_WORDS * sizeof(Scalar));
    if (!sector->shadows) return false;
    sector->shadows[address % SECTOR_BYTES / WORD_BYTES] = (Scalar){*shadow, address, bytes};
    return true;
}

bool memory_scalar(const Memory *memory, uint64_t address, Scalar *scalar)
{
    const Sector *sector = find_sector(memory, address);
    if (sector && sector->shadows) {
        *scalar = sector->shadows[address % SECTOR_BYTES / WORD_BYTES];
        if (scalar->bytes && scalar->address == address) return true;
    }
    if (!memory->background) return false;
    *scalar = memory->background(memory->context, address);
    return scalar->address == address && !(sector && sector->written & byte_mask(address, scalar->bytes));
}
