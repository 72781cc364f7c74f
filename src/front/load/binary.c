#include "front/load/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>

#include "base/names.h"
#include "front/load/object.h"

#define ZIP_MAGIC "PK\3\4"
#define LARGEST_MEMBER (UINT64_C(8) << 30)

enum { MAGIC_BYTES = 8, COPY_BYTES = 1 << 16, DEFLATE_BEST_RATIO = 1032 };

struct BinaryReader {
    const char *path;
    zip_t *wheel; // or NULL
    uint64_t wheel_bytes;
    zip_int64_t next_member;
    // The file that is being read: the input, or a member of the wheel.
    Arena arena;
    int descriptor;
    CodeRegionList regions;
    uint32_t next_region, module_count;
    NameTable *relocatable_kernels;
    FatbinEntryList other_ptx; // the last fat binary's images that are still to be read
    ShippedModule last;        // its name and its images
    ShippedModule unread;      // what is left of the last fat binary, to be given next if its `unread` is set
};

static bool is_zip(Bytes start)
{
    return start.length >= strlen(ZIP_MAGIC) && memcmp(start.data, ZIP_MAGIC, strlen(ZIP_MAGIC)) == 0;
}

static Bytes read_start(int descriptor, char magic[MAGIC_BYTES])
{
    ssize_t count = pread(descriptor, magic, MAGIC_BYTES, 0);
    return (Bytes){magic, count > 0 ? (size_t)count : 0};
}

bool binary_is_recognised(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    // Then opening it as a binary says what is wrong.
    if (descriptor < 0) return true;
    char magic[MAGIC_BYTES];
    Bytes start = read_start(descriptor, magic);
    close(descriptor);
    return object_is_recognised(start) || is_zip(start);
}

static void close_file(BinaryReader *reader)
{
    if (reader->descriptor >= 0) close(reader->descriptor);
    arena_release(&reader->arena);
    reader->descriptor = -1;
    reader->regions = (CodeRegionList){0};
    reader->next_region = reader->module_count = 0;
    reader->relocatable_kernels = NULL;
    reader->other_ptx = (FatbinEntryList){0};
}

static bool open_wheel(BinaryReader *reader, Error *error)
{
    int code;
    reader->wheel = zip_fdopen(reader->descriptor, 0, &code);
    if (reader->wheel) {
        reader->descriptor = -1;
        return true;
    }
    zip_error_t cause;
    zip_error_init_with_code(&cause, code);
    error_set(error, "%s: the wheel is cut off or damaged: %s", reader->path, zip_error_strerror(&cause));
    zip_error_fini(&cause);
    return false;
}

static bool open_input(BinaryReader *reader, Error *error)
{
    struct stat status;
    reader->descriptor = open(reader->path, O_RDONLY | O_CLOEXEC);
    if (reader->descriptor < 0 || fstat(reader->descriptor, &status) != 0)
        return error_set(error, "%s: %s", reader->path, strerror(errno));
    char magic[MAGIC_BYTES];
    reader->wheel_bytes = (uint64_t)status.st_size;
    if (is_zip(read_start(reader->descriptor, magic))) return open_wheel(reader, error);
    FileRange file = {reader->descriptor, 0, (uint64_t)status.st_size};
    reader->regions = object_code_regions(&reader->arena, file, reader->path);
    return true;
}

BinaryReader *binary_open(Arena *arena, const char *path, Error *error)
{
    BinaryReader *reader = ARENA_NEW(arena, BinaryReader, 1);
    reader->path = path;
    if (open_input(reader, error)) return reader;
    binary_close(reader);
    return NULL;
}

void binary_close(BinaryReader *reader)
{
    if (!reader) return;
    close_file(reader);
    if (reader->wheel) zip_discard(reader->wheel);
}

static bool open_nameless_file(BinaryReader *reader, Error *error)
{
    const char *folder = folder_make_temporary(&reader->arena, error);
    if (!folder) return false;
    reader->descriptor = open(path_join(&reader->arena, folder, "member"), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR);
    if (reader->descriptor < 0) error_set(error, "cannot write in %s: %s", folder, strerror(errno));
    folder_remove(folder);
    return reader->descriptor >= 0;
}

// Leaves no file open if the member is of no interest.
static bool unpack_member(BinaryReader *reader, zip_file_t *member, uint64_t claimed, Error *error)
{
    char *block = ARENA_NEW(&reader->arena, char, COPY_BYTES);
    zip_int64_t count = zip_fread(member, block, MAGIC_BYTES);
    if (count >= 0 && !object_is_recognised((Bytes){block, (size_t)count})) return true;
    if (claimed > LARGEST_MEMBER || claimed / DEFLATE_BEST_RATIO > reader->wheel_bytes)
        return error_set(error, "claims an absurd size: %" PRIu64 " bytes", claimed);
    if (!open_nameless_file(reader, error)) return false;
    uint64_t bytes = 0;
    for (; count > 0 && (bytes += (uint64_t)count) <= claimed; count = zip_fread(member, block, COPY_BYTES))
        if (write(reader->descriptor, block, (size_t)count) != count)
            return error_set(error, "there is no room to unpack it; set TMPDIR to a folder with more");
    if (count < 0) return error_set(error, "is damaged: %s", zip_file_strerror(member));
    return bytes == claimed || error_set(error, "is damaged: it does not have the size that it claims");
}

static bool open_next_member(BinaryReader *reader, Error *error)
{
    close_file(reader);
    zip_uint64_t index = (zip_uint64_t)reader->next_member++;
    zip_stat_t status;
    if (zip_stat_index(reader->wheel, index, 0, &status) != 0)
        return error_set(error, "%s: %s", reader->path, zip_strerror(reader->wheel));
    const char *name = arena_format(&reader->arena, "%s(%s)", reader->path, status.name);
    zip_file_t *member = zip_fopen_index(reader->wheel, index, 0);
    if (!member) return error_set(error, "%s: %s", name, zip_strerror(reader->wheel));
    bool is_unpacked = unpack_member(reader, member, status.size, error);
    zip_fclose(member);
    if (!is_unpacked) return error_set(error, "%s: %s", name, error->message);
    if (reader->descriptor >= 0)
        reader->regions = object_code_regions(&reader->arena, (FileRange){reader->descriptor, 0, status.size}, name);
    return true;
}

static const FatbinEntry *best_entry(FatbinEntryList entries, bool is_ptx, Arch gpu)
{
    const FatbinEntry *best = NULL;
    for (const FatbinEntry *entry = entries.items; entry && entry < entries.items + entries.count; entry++)
        if (entry->image.is_ptx == is_ptx && (!best || image_is_better(entry->image, best->image, gpu))) best = entry;
    return best;
}

// The device linker's image repeats the kernels of the relocatable ones.
static void drop_repeated_kernels(const BinaryReader *reader, StringList *symbols)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < symbols->count; i++)
        if (!names_has(reader->relocatable_kernels, symbols->items[i])) symbols->items[kept++] = symbols->items[i];
    symbols->count = kept;
}

static bool read_machine_code(Arena *arena, const FatbinEntry *entry, StringList *symbols, Error *error)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    Bytes cubin;
    bool is_read = fatbin_unpack(&scratch, entry, &cubin, error) && cubin_kernels(arena, cubin, symbols, error);
    arena_release(&scratch);
    return is_read;
}

static void note_relocatable_kernels(BinaryReader *reader, Arena *arena, const ShippedModule *module)
{
    for (uint32_t i = 0; i < module->symbols.count; i++)
        names_add(&reader->arena, &reader->relocatable_kernels, module->symbols.items[i]);
    for (const char *text = module->ptx.data; text && (text = strstr(text, ".entry"));) {
        text += strlen(".entry");
        text += strspn(text, " \t\r\n");
        names_add(&reader->arena, &reader->relocatable_kernels, arena_text(arena, text, strcspn(text, "( \t\r\n")));
    }
}

// Link-time IR beside an image that is read holds the same kernels. Any other entry may hold others.
static void note_unread(BinaryReader *reader, const char *name, const Fatbin *fatbin)
{
    Arena *arena = &reader->arena;
    for (uint32_t i = 0; i < fatbin->unknown.count; i++) {
        UnknownEntry entry = fatbin->unknown.items[i];
        bool is_ir = entry.kind == FATBIN_KIND_LINK_TIME_IR;
        if (is_ir && fatbin->entries.count) continue;
        reader->unread = (ShippedModule){
            .name = arena_format(arena, "%s", name),
            .target = entry.arch,
            .unread = is_ir ? "it ships only as link-time IR; add code=compute_NN to ship PTX as well"
                            : arena_format(arena, "its fat binary has an entry of kind %u, which is not understood",
                                           entry.kind)};
    }
}

// The caller may keep the module after the reader has moved on to another file.
static ShippedModule take_unread(BinaryReader *reader, Arena *arena)
{
    ShippedModule module = {.name = arena_format(arena, "%s", reader->unread.name),
                            .target = reader->unread.target,
                            .unread = arena_format(arena, "%s", reader->unread.unread)};
    STRINGS_ADD(arena, module.symbols, "(unread kernels)");
    reader->unread.unread = NULL;
    return module;
}

static bool read_ptx(Arena *arena, const FatbinEntry *entry, ShippedModule *module, Error *error)
{
    if (!fatbin_unpack(arena, entry, &module->ptx, error)) return false;
    module->ptx.length = strlen(module->ptx.data);
    return true;
}

// The caller may release a module before it asks for the next, and keep it after the reader has left the file.
static ShippedModule copy_name_and_images(Arena *arena, const ShippedModule *module)
{
    ShippedModule copy = {.name = arena_format(arena, "%s", module->name), .has_other_targets = true};
    for (uint32_t i = 0; i < module->images.count; i++) LIST_PUSH(arena, copy.images, module->images.items[i]);
    return copy;
}

static void note_other_ptx(BinaryReader *reader, FatbinEntryList entries, ShippedModule *module)
{
    for (uint32_t i = 0; i < entries.count; i++) {
        FatbinEntry entry = entries.items[i];
        entry.assembler_flags = "";
        if (entry.image.is_ptx && !arch_equals(entry.image.arch, module->target))
            LIST_PUSH(&reader->arena, reader->other_ptx, entry);
    }
    if ((module->has_other_targets = reader->other_ptx.count))
        reader->last = copy_name_and_images(&reader->arena, module);
}

static NextModule read_other_ptx(BinaryReader *reader, Arena *arena, ShippedModule *module, Error *error)
{
    FatbinEntryList *others = &reader->other_ptx;
    ptrdiff_t place = best_entry(*others, true, (Arch){0}) - others->items;
    FatbinEntry entry = others->items[place];
    others->items[place] = others->items[--others->count];
    *module = copy_name_and_images(arena, &reader->last);
    module->target = entry.image.arch;
    if (read_ptx(arena, &entry, module, error)) return NEXT_MODULE;
    error_set(error, "%s: %s", module->name, error->message);
    return NEXT_DAMAGED;
}

static bool read_module(BinaryReader *reader, Arena *arena, CodeRegion *region, Arch gpu, bool wants_each,
                        ShippedModule *module, Error *error)
{
    Fatbin fatbin = {0};
    if (region->kind == REGION_CUBIN) {
        uint64_t bytes = region->range.bytes;
        LIST_PUSH(arena, fatbin.entries,
                  (FatbinEntry){{region->arch, false}, PACKING_NONE, region->range, bytes, 0, bytes, ""});
        region->range.bytes = 0;
    } else if (!fatbin_take(arena, &region->range, &fatbin, error)) {
        return false;
    }
    note_unread(reader, module->name, &fatbin);
    FatbinEntryList entries = fatbin.entries;
    for (uint32_t i = 0; i < entries.count; i++) LIST_PUSH(arena, module->images, entries.items[i].image);
    const FatbinEntry *ptx = best_entry(entries, true, gpu), *code = best_entry(entries, false, gpu);
    if (ptx ? !read_ptx(arena, ptx, module, error) : code && !read_machine_code(arena, code, &module->symbols, error))
        return false;
    if (ptx || code) module->target = (ptx ? ptx : code)->image.arch;
    if (wants_each) note_other_ptx(reader, entries, module);
    if (region->kind == REGION_RELOCATABLE)
        note_relocatable_kernels(reader, arena, module);
    else
        drop_repeated_kernels(reader, &module->symbols);
    return true;
}

NextModule binary_next(BinaryReader *reader, Arena *arena, Arch gpu, bool wants_each, ShippedModule *module,
                       Error *error)
{
    if (reader->other_ptx.count) return read_other_ptx(reader, arena, module, error);
    if (reader->unread.unread) {
        *module = take_unread(reader, arena);
        return NEXT_MODULE;
    }
    for (;;) {
        if (reader->next_region == reader->regions.count) {
            if (!reader->wheel || reader->next_member >= zip_get_num_entries(reader->wheel, 0)) return NEXT_END;
            if (!open_next_member(reader, error)) return NEXT_DAMAGED;
            continue;
        }
        CodeRegion *region = &reader->regions.items[reader->next_region];
        if (region->kind == REGION_DAMAGED) {
            reader->next_region++;
            error_set(error, "%s", region->name);
            return NEXT_DAMAGED;
        }
        if (!fatbin_seek(&region->range)) {
            reader->next_region++;
            continue;
        }
        *module = (ShippedModule){.name = arena_format(arena, "%s#%u", region->name, ++reader->module_count)};
        if (read_module(reader, arena, region, gpu, wants_each, module, error)) return NEXT_MODULE;
        error_set(error, "%s: %s", module->name, error->message);
        return NEXT_DAMAGED;
    }
}
