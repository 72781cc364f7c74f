#include "front/load/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>

#include "base/names.h"
#include "front/load/dialect.h"
#include "front/load/object.h"

#define ZIP_MAGIC "PK\3\4"
#define LARGEST_MEMBER (UINT64_C(8) << 30)

enum { MAGIC_BYTES = 8, COPY_BYTES = 1 << 16, DEFLATE_BEST_RATIO = 1032 };

// The file that is being read: the input, or a member of the wheel.
typedef struct {
    Arena arena;
    int descriptor;
    CodeRegionList regions;
    uint32_t next_region, fatbin_count;
    NameTable *relocatable_kernels;
    // The latest fat binary, and what it still has to yield.
    const char *name;
    ImageList images;
    FatbinEntryList other_ptx;
    const UnknownEntry *unknown;
} OpenFile;

struct BinaryReader {
    const char *path;
    zip_t *wheel; // or NULL
    uint64_t wheel_bytes;
    zip_int64_t next_member;
    OpenFile file;
};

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
    return object_is_recognised(start) || bytes_start_with(start, ZIP_MAGIC);
}

static void close_file(OpenFile *file)
{
    if (file->descriptor >= 0) close(file->descriptor);
    arena_release(&file->arena);
    *file = (OpenFile){.descriptor = -1};
}

static bool open_wheel(BinaryReader *reader, Error *error)
{
    int code;
    reader->wheel = zip_fdopen(reader->file.descriptor, 0, &code);
    if (reader->wheel) {
        reader->file.descriptor = -1;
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
    reader->file.descriptor = open(reader->path, O_RDONLY | O_CLOEXEC);
    if (reader->file.descriptor < 0 || fstat(reader->file.descriptor, &status) != 0)
        return error_set(error, "%s: %s", reader->path, strerror(errno));
    char magic[MAGIC_BYTES];
    reader->wheel_bytes = (uint64_t)status.st_size;
    if (bytes_start_with(read_start(reader->file.descriptor, magic), ZIP_MAGIC)) return open_wheel(reader, error);
    FileRange file = {reader->file.descriptor, 0, (uint64_t)status.st_size};
    reader->file.regions = object_code_regions(&reader->file.arena, file, reader->path);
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
    close_file(&reader->file);
    if (reader->wheel) zip_discard(reader->wheel);
}

static bool open_nameless_file(OpenFile *file, Error *error)
{
    const char *folder = folder_make_temporary(&file->arena, error);
    if (!folder) return false;
    file->descriptor = open(path_join(&file->arena, folder, "member"), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR);
    if (file->descriptor < 0) error_set(error, "cannot write in %s: %s", folder, strerror(errno));
    folder_remove(folder);
    return file->descriptor >= 0;
}

// Leaves no file open if the member is of no interest.
static bool unpack_member(BinaryReader *reader, zip_file_t *member, uint64_t claimed, Error *error)
{
    char *block = ARENA_NEW(&reader->file.arena, char, COPY_BYTES);
    zip_int64_t count = zip_fread(member, block, MAGIC_BYTES);
    if (count >= 0 && !object_is_recognised((Bytes){block, (size_t)count})) return true;
    if (claimed > LARGEST_MEMBER || claimed / DEFLATE_BEST_RATIO > reader->wheel_bytes)
        return error_set(error, "claims an absurd size: %" PRIu64 " bytes", claimed);
    if (!open_nameless_file(&reader->file, error)) return false;
    uint64_t bytes = 0;
    for (; count > 0 && (bytes += (uint64_t)count) <= claimed; count = zip_fread(member, block, COPY_BYTES))
        if (write(reader->file.descriptor, block, (size_t)count) != count)
            return error_set(error, "there is no room to unpack it; set TMPDIR to a folder with more");
    if (count < 0) return error_set(error, "is damaged: %s", zip_file_strerror(member));
    return bytes == claimed || error_set(error, "is damaged: it does not have the size that it claims");
}

static bool open_next_member(BinaryReader *reader, Error *error)
{
    close_file(&reader->file);
    zip_uint64_t index = (zip_uint64_t)reader->next_member++;
    zip_stat_t status;
    if (zip_stat_index(reader->wheel, index, 0, &status) != 0)
        return error_set(error, "%s: %s", reader->path, zip_strerror(reader->wheel));
    const char *name = arena_format(&reader->file.arena, "%s(%s)", reader->path, status.name);
    zip_file_t *member = zip_fopen_index(reader->wheel, index, 0);
    if (!member) return error_set(error, "%s: %s", name, zip_strerror(reader->wheel));
    bool is_unpacked = unpack_member(reader, member, status.size, error);
    zip_fclose(member);
    if (!is_unpacked) return error_set(error, "%s: %s", name, error->message);
    if (reader->file.descriptor >= 0)
        reader->file.regions =
            object_code_regions(&reader->file.arena, (FileRange){reader->file.descriptor, 0, status.size}, name);
    return true;
}

static const FatbinEntry *best_entry(FatbinEntryList entries, bool is_ptx, Arch gpu)
{
    const FatbinEntry *best = NULL;
    for (const FatbinEntry *entry = entries.items; entry && entry < entries.items + entries.count; entry++)
        if (entry->image.is_ptx == is_ptx && (!best || image_is_better(entry->image, best->image, gpu))) best = entry;
    return best;
}

// Link-time IR beside an image that is read holds the same kernels. Any other unknown entry may hold other kernels.
static const UnknownEntry *find_unknown(const Fatbin *fatbin)
{
    for (uint32_t i = fatbin->unknown.count; i-- > 0;)
        if (fatbin->unknown.items[i].kind != FATBIN_KIND_LINK_TIME_IR || !fatbin->entries.count)
            return &fatbin->unknown.items[i];
    return NULL;
}

// One kernel stands for all that the entry may hold.
static void describe_unknown(Arena *arena, const UnknownEntry *entry, LoadedModule *module)
{
    LoadedKernel kernel = {"(unread kernels)", "(unread kernels)", NO_INDEX};
    module->kernels = arena_copy(arena, &kernel, 1, sizeof kernel);
    module->kernel_count = 1;
    module->target = entry->arch;
    module->unread =
        entry->kind == FATBIN_KIND_LINK_TIME_IR
            ? "it ships only as link-time IR; add code=compute_NN to ship PTX as well"
            : arena_format(arena, "its fat binary has an entry of kind %u, which is not understood", entry->kind);
}

// The device linker's image repeats the kernels of the relocatable ones, which come first.
static bool read_machine_code(OpenFile *file, Arena *arena, const FatbinEntry *entry, bool is_relocatable,
                              LoadedModule *module, Error *error)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    Bytes cubin;
    StringList symbols = {0};
    bool is_read = fatbin_unpack(&scratch, entry, &cubin, error) && cubin_kernels(arena, cubin, &symbols, error);
    arena_release(&scratch);
    if (!is_read) return false;
    LoadedKernel *kernels = ARENA_NEW(arena, LoadedKernel, symbols.count);
    for (uint32_t i = 0; i < symbols.count; i++) {
        if (is_relocatable) names_add(&file->arena, &file->relocatable_kernels, symbols.items[i]);
        if (is_relocatable || !names_has(file->relocatable_kernels, symbols.items[i]))
            kernels[module->kernel_count++] =
                (LoadedKernel){symbols.items[i], dialect_kernel_name(arena, symbols.items[i]), NO_INDEX};
    }
    module->kernels = kernels;
    module->target = entry->image.arch;
    return true;
}

static void note_relocatable_ptx(OpenFile *file, Arena *arena, const char *ptx)
{
    while ((ptx = strstr(ptx, ".entry"))) {
        ptx += strlen(".entry");
        ptx += strspn(ptx, " \t\r\n");
        names_add(&file->arena, &file->relocatable_kernels, arena_text(arena, ptx, strcspn(ptx, "( \t\r\n")));
    }
}

static bool read_ptx(Arena *arena, const FatbinEntry *entry, LoadedModule *module, Bytes *ptx, Error *error)
{
    if (!fatbin_unpack(arena, entry, ptx, error)) return false;
    ptx->length = strlen(ptx->data);
    module->target = entry->image.arch;
    return true;
}

static bool read_other_ptx(OpenFile *file, Arena *arena, LoadedModule *module, Bytes *ptx, Error *error)
{
    FatbinEntryList *others = &file->other_ptx;
    ptrdiff_t place = best_entry(*others, true, (Arch){0}) - others->items;
    FatbinEntry entry = others->items[place];
    others->items[place] = others->items[--others->count];
    module->has_other_targets = true;
    return read_ptx(arena, &entry, module, ptx, error);
}

// A cubin is read as a fat binary of one image.
static bool take_fatbin(Arena *arena, CodeRegion *region, Fatbin *fatbin, Error *error)
{
    if (region->kind != REGION_CUBIN) return fatbin_take(arena, &region->range, fatbin, error);
    uint64_t bytes = region->range.bytes;
    LIST_PUSH(arena, fatbin->entries,
              (FatbinEntry){{region->arch, false}, PACKING_NONE, region->range, bytes, 0, bytes, ""});
    region->range.bytes = 0;
    return true;
}

// Reads the best image of the region's next fat binary.
static bool read_fatbin(OpenFile *file, Arena *arena, Arch gpu, bool wants_each, LoadedModule *module, Bytes *ptx,
                        Error *error)
{
    CodeRegion *region = &file->regions.items[file->next_region];
    file->name = arena_format(&file->arena, "%s#%u", region->name, ++file->fatbin_count);
    file->images.count = 0;
    Fatbin fatbin = {0};
    if (!take_fatbin(&file->arena, region, &fatbin, error)) return false;
    file->unknown = find_unknown(&fatbin);
    FatbinEntryList entries = fatbin.entries;
    for (uint32_t i = 0; i < entries.count; i++) LIST_PUSH(&file->arena, file->images, entries.items[i].image);
    bool is_relocatable = region->kind == REGION_RELOCATABLE;
    const FatbinEntry *best = best_entry(entries, true, gpu), *code = best_entry(entries, false, gpu);
    if (!best) return !code || read_machine_code(file, arena, code, is_relocatable, module, error);
    if (!read_ptx(arena, best, module, ptx, error)) return false;
    if (is_relocatable) note_relocatable_ptx(file, arena, ptx->data);
    for (uint32_t i = 0; wants_each && i < entries.count; i++)
        if (entries.items[i].image.is_ptx && !arch_equals(entries.items[i].image.arch, module->target))
            LIST_PUSH(&file->arena, file->other_ptx, entries.items[i]);
    module->has_other_targets = file->other_ptx.count;
    return true;
}

// Moves on to a region that starts with a fat binary.
static NextModule seek_fatbin(BinaryReader *reader, Error *error)
{
    for (OpenFile *file = &reader->file;; file->next_region++) {
        while (file->next_region == file->regions.count) {
            if (!reader->wheel || reader->next_member >= zip_get_num_entries(reader->wheel, 0)) return NEXT_END;
            if (!open_next_member(reader, error)) return NEXT_DAMAGED;
        }
        CodeRegion *region = &file->regions.items[file->next_region];
        if (region->kind == REGION_DAMAGED) {
            file->next_region++;
            error_set(error, "%s", region->name);
            return NEXT_DAMAGED;
        }
        if (fatbin_seek(&region->range)) return NEXT_MODULE;
    }
}

NextModule binary_next(BinaryReader *reader, Arena *arena, Arch gpu, bool wants_each, LoadedModule *module, Bytes *ptx,
                       Error *error)
{
    OpenFile *file = &reader->file;
    bool is_read = true;
    *ptx = (Bytes){0};
    if (file->other_ptx.count) {
        is_read = read_other_ptx(file, arena, module, ptx, error);
    } else if (file->unknown) {
        describe_unknown(arena, file->unknown, module);
        file->unknown = NULL;
        file->images.count = 0;
    } else {
        NextModule next = seek_fatbin(reader, error);
        if (next != NEXT_MODULE) return next;
        is_read = read_fatbin(file, arena, gpu, wants_each, module, ptx, error);
    }
    if (!is_read) {
        error_set(error, "%s: %s", file->name, error->message);
        return NEXT_DAMAGED;
    }
    // The caller may keep the module after the reader has left the file.
    module->name = arena_format(arena, "%s", file->name);
    for (uint32_t i = 0; i < file->images.count; i++) LIST_PUSH(arena, module->images, file->images.items[i]);
    return NEXT_MODULE;
}
