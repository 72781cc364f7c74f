// NVIDIA's fat binaries: one module, as several images of PTX and machine code, each perhaps compressed.
// Every size that a file claims is checked before memory is taken for it. Errors do not name the file.
#ifndef CUWIDTH_FRONT_LOAD_FATBIN_H
#define CUWIDTH_FRONT_LOAD_FATBIN_H

#include "base/file.h"
#include "target/arch.h"

#define FATBIN_MAGIC "\x50\xED\x55\xBA"

// A stretch of an open file.
typedef struct {
    int descriptor;
    uint64_t offset, bytes;
} FileRange;

typedef enum { PACKING_NONE, PACKING_LZ4, PACKING_ZSTD } Packing;

typedef struct {
    Image image;
    Packing packing;
    FileRange stored;
    uint64_t unpacked_bytes;
    uint64_t start, bytes;       // of the image among the unpacked bytes, which --concat has several images share
    const char *assembler_flags; // of PTX: those that the driver is to assemble it with, separated by spaces
} FatbinEntry;

typedef LIST(FatbinEntry) FatbinEntryList;

// An entry that is neither PTX nor machine code, or whose layout is not known.
typedef struct {
    uint32_t kind;
    Arch arch;
} UnknownEntry;

enum { FATBIN_KIND_LINK_TIME_IR = 8 };

typedef struct {
    FatbinEntryList entries; // its PTX and machine code
    LIST(UnknownEntry) unknown;
} Fatbin;

bool file_range_read(FileRange range, uint64_t offset, void *into, size_t bytes);

// Takes padding off the front of a run of fat binaries. Returns false if nothing else is left.
bool fatbin_seek(FileRange *run);
// Takes one fat binary off the front. After an error the run is empty, unless the next fat binary can still be found.
bool fatbin_take(Arena *arena, FileRange *run, Fatbin *fatbin, Error *error);
// A NUL follows the payload.
bool fatbin_unpack(Arena *arena, const FatbinEntry *entry, Bytes *payload, Error *error);

#endif
