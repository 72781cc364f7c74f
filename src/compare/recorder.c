#include "compare/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/strings.h"
#include "front/load/demangle.h"
#include "target/limits.h"

#define NAMED_POSITIONS (UINT64_C(1) << 63)
#define REGISTERED_POSITIONS (UINT64_C(1) << 62)
#define HEAP_POSITIONS (UINT64_C(1) << 61)

enum { OFFSET_BITS = 38, WORDS = PAGE_BYTES / 8 };

static uint64_t position_of(const Device *device, const Allocation *allocation)
{
    if (allocation->kind == ALLOCATION_VARIABLE) {
        Arena arena = {0};
        // String literals are numbered as they come.
        const char *name = *allocation->name == '$' ? "$" : demangle(&arena, allocation->name);
        uint64_t hash = XXH3_64bits(name, strlen(name));
        arena_release(&arena);
        return NAMED_POSITIONS | hash << OFFSET_BITS;
    }
    if (allocation->kind != ALLOCATION_REGISTERED && allocation->kind != ALLOCATION_HEAP) return allocation->address;
    uint32_t count;
    uint64_t rank = 0;
    for (Allocation *const *other = device_allocations(device, &count); *other != allocation; other++)
        rank += (*other)->kind == allocation->kind;
    return (allocation->kind == ALLOCATION_HEAP ? HEAP_POSITIONS : REGISTERED_POSITIONS) | rank << OFFSET_BITS;
}

static uint64_t portable(const Device *device, uint64_t word)
{
    if (word >> 40 == 0 || word >> POINTER_BITS) return word;
    if (word - FUNCTION_ADDRESSES < WINDOW_BYTES) return FUNCTION_ADDRESSES;
    if (word - SHARED_WINDOW < WINDOW_BYTES) return SHARED_WINDOW;
    if (word - LOCAL_WINDOW < WINDOW_BYTES) return LOCAL_WINDOW;
    const Allocation *allocation = device_find(device, word);
    if (!allocation) allocation = device_find(device, word - 1);
    return allocation ? position_of(device, allocation) + (word - allocation->address) : word;
}

static uint64_t word_at(const uint8_t *bytes, uint32_t length, uint32_t index)
{
    uint64_t word = 0;
    if (8 * index + 8 <= length) {
        memcpy(&word, bytes + 8 * index, 8);
    } else if (8 * index < length) {
        memcpy(&word, bytes + 8 * index, length - 8 * index);
    }
    return word;
}

static void adopt(const Recorder *recorder, uint64_t position, uint8_t *bytes, uint32_t length)
{
    const PageImage *image = images_find(recorder->adopted, position);
    for (uint32_t i = 0; image && 8 * i < length; i++) {
        uint64_t own = word_at(bytes, length, i);
        if (own != image->before[i] && portable(recorder->device, own) == own)
            memcpy(bytes + 8 * i, &image->before[i], (size_t)wide_min(8, length - 8 * i));
    }
}

static RecordedPage *record_page(Recorder *recorder, const Allocation *allocation, uint64_t offset, uint64_t position)
{
    RecordedPage *page = page_map_get(recorder->arena, &recorder->pages, position, sizeof *page);
    if (page->allocation) return page;
    page->allocation = allocation;
    page->offset = page_start(offset);
    page->bytes = (uint32_t)wide_min(PAGE_BYTES, allocation->bytes - page->offset);
    adopt(recorder, position, allocation->host + page->offset, page->bytes);
    memcpy(page->before, allocation->host + page->offset, page->bytes);
    return page;
}

void recorder_observe(void *context, const WatchedAccess *access)
{
    Recorder *recorder = context;
    if (!access->writes && !recorder->keeps_reads) return;
    if (access->allocation != recorder->last) {
        recorder->last = access->allocation;
        recorder->last_position = position_of(recorder->device, access->allocation);
    }
    uint64_t offset = access->address - access->allocation->address, position = recorder->last_position + offset;
    RecordedPage *page = record_page(recorder, access->allocation, offset, position);
    page->is_written |= access->writes;
    uint64_t start = offset % PAGE_BYTES, end = (uint64_t)wide_min(start + access->bytes, PAGE_BYTES);
    for (uint64_t at = start; at < end; at += 8 - at % 8) {
        if (access->writes) page->written[at / 8] |= (uint8_t)(low_mask((unsigned)(end - at)) << at % 8);
        page->is_whole[at / 8] |= type_bits(access->instruction->operation.type) == 64;
    }
    if (access->writes && recorder->probe - position < access->bytes)
        recorder->writer =
            (Writer){access->instruction, *access->place, access->allocation, offset + recorder->probe - position};
}

void recorder_take_parameters(Recorder *recorder, const Allocation *parameters)
{
    for (uint64_t offset = 0; offset < parameters->bytes; offset += PAGE_BYTES)
        record_page(recorder, parameters, offset, PARAMETER_POSITIONS + offset);
}

static const uint8_t *bytes_now(const RecordedPage *page)
{
    return page->allocation->host + page->offset;
}

static uint64_t byte_mask(uint8_t bytes)
{
    uint64_t mask = 0;
    for (unsigned i = 0; i < 8; i++)
        if (bytes >> i & 1) mask |= (uint64_t)UINT8_MAX << 8 * i;
    return mask;
}

uint64_t recorder_digest(const Recorder *recorder)
{
    uint64_t digest = 0;
    for (uint32_t p = 0; p < recorder->pages.pages.count; p++) {
        const RecordedPage *page = recorder->pages.pages.items[p].record;
        uint64_t changes[WORDS][2];
        size_t count = 0;
        for (uint32_t i = 0; page->is_written && 8 * i < page->bytes; i++) {
            uint64_t word = word_at(bytes_now(page), page->bytes, i);
            if (word == word_at(page->before, page->bytes, i)) continue;
            changes[count][0] = i;
            changes[count++][1] = portable(recorder->device, word) & byte_mask(page->written[i]);
        }
        if (count)
            digest += XXH3_64bits_withSeed(changes, count * sizeof *changes, recorder->pages.pages.items[p].address);
    }
    return digest;
}

bool recorder_value(Recorder *recorder, uint64_t position, uint32_t bytes, uint64_t *value)
{
    const RecordedPage *page = page_map_find(&recorder->pages, position);
    if (!page) return false;
    uint64_t word = portable(recorder->device, word_at(bytes_now(page), page->bytes, position % PAGE_BYTES / 8));
    *value = word >> position % 8 * 8 & low_mask(8 * bytes);
    return true;
}

// Both a MappedPage and a PageImage start with their position.
static int compare_positions(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

bool recorder_write_images(Recorder *recorder, const char *path, Error *error)
{
    uint32_t count = recorder->pages.pages.count;
    MappedPage *sorted = arena_copy(recorder->arena, recorder->pages.pages.items, count, sizeof *sorted);
    if (count) qsort(sorted, count, sizeof *sorted, compare_positions);
    FILE *file = fopen(path, "wbe");
    bool is_written = file;
    for (uint32_t p = 0; p < count && is_written; p++) {
        const RecordedPage *page = sorted[p].record;
        PageImage image = {.position = sorted[p].address};
        for (uint32_t i = 0; i < WORDS; i++) {
            image.before[i] = portable(recorder->device, word_at(page->before, page->bytes, i));
            image.after[i] = portable(recorder->device, word_at(bytes_now(page), page->bytes, i));
        }
        is_written = fwrite(&image, sizeof image, 1, file) == 1;
    }
    return (file && fclose(file) == 0 && is_written) || error_set(error, "%s: %s", path, strerror(errno));
}

bool images_map(const char *path, PageImages *images, Error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return error_set(error, "%s: %s", path, strerror(errno));
    size_t bytes = (size_t)lseek(descriptor, 0, SEEK_END);
    void *memory = bytes ? mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0) : NULL;
    close(descriptor);
    if (memory == MAP_FAILED) return error_set(error, "%s: %s", path, strerror(errno));
    *images = (PageImages){memory, bytes / sizeof(PageImage)};
    return true;
}

void images_unmap(PageImages images)
{
    if (images.count) munmap((void *)images.items, images.count * sizeof(PageImage));
}

const PageImage *images_find(PageImages images, uint64_t position)
{
    uint64_t start = page_start(position);
    return images.count ? bsearch(&start, images.items, images.count, sizeof(PageImage), compare_positions) : NULL;
}
