// What one launch reads and writes in global memory, in terms that do not depend on the build.
//
// Both builds get the same addresses from cudaMalloc, but not for their variables and functions. So a byte is known by
// its position, which for a variable follows from its name, and pointers in memory are read as positions too.
#ifndef CUWIDTH_COMPARE_RECORDER_H
#define CUWIDTH_COMPARE_RECORDER_H

#include "base/file.h"
#include "emu/warp/grid.h"
#include "run/page_map.h"

#define PARAMETER_POSITIONS (UINT64_C(1) << 60)

typedef struct {
    const Allocation *allocation;
    uint64_t offset; // in it
    uint32_t bytes;
    bool is_written;
    uint8_t written[PAGE_BYTES / 8]; // for each word, a mask of its bytes
    bool is_whole[PAGE_BYTES / 8];   // whether it was accessed as one value, as a pointer is
    uint8_t before[PAGE_BYTES];
} RecordedPage;

// A page as it is handed from one process to another, with positions for pointers. A file of them is in order.
typedef struct {
    uint64_t position;
    uint64_t before[PAGE_BYTES / 8], after[PAGE_BYTES / 8];
} PageImage;

typedef struct {
    const PageImage *items;
    size_t count;
} PageImages;

typedef struct {
    const Instruction *instruction; // NULL if nothing wrote there
    ThreadPlace place;
    const Allocation *allocation;
    uint64_t offset; // of the byte, in the allocation
} Writer;

// Set the first two members and zero the rest.
typedef struct {
    Arena *arena;
    const Device *device;
    PageMap pages;      // of RecordedPage, by position
    bool keeps_reads;   // as well as writes
    PageImages adopted; // another build's inputs, which replace this one's as they are first touched
    uint64_t probe;     // a position whose last writer is wanted, or 0
    Writer writer;
    const Allocation *last;
    uint64_t last_position;
} Recorder;

// For KernelLaunch.observe.
void recorder_observe(void *context, const WatchedAccess *access);
// Treats the parameters as one more allocation, which must outlive the recorder.
void recorder_take_parameters(Recorder *recorder, const Allocation *parameters);

// A hash of the bytes that were written, in the words that have changed.
uint64_t recorder_digest(const Recorder *recorder);
// Returns false if the launch did not touch the position's page.
bool recorder_value(Recorder *recorder, uint64_t position, uint32_t bytes, uint64_t *value);
bool recorder_write_images(Recorder *recorder, const char *path, Error *error);

bool images_map(const char *path, PageImages *images, Error *error);
void images_unmap(PageImages images);
// Returns NULL if none holds the position.
const PageImage *images_find(PageImages images, uint64_t position);

#endif
