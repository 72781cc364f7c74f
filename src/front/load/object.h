// ELF files and archives of them: where they keep their fat binaries, and which kernels a cubin holds.
#ifndef CUWIDTH_FRONT_LOAD_OBJECT_H
#define CUWIDTH_FRONT_LOAD_OBJECT_H

#include "base/strings.h"
#include "front/load/fatbin.h"

typedef enum {
    DEPOSIT_RELOCATABLE, // fat binaries built with -rdc, whose kernels the linked ones repeat
    DEPOSIT_LINKED,      // other fat binaries
    DEPOSIT_CUBIN,
    DEPOSIT_DAMAGE,
} DepositKind;

// A part of a file that holds device code.
typedef struct {
    DepositKind kind;
    const char *name; // "libops.a(scale.o)"; for damage, the whole message
    FileRange extent;
    Arch arch; // of a cubin
} Deposit;

typedef LIST(Deposit) DepositList;

// Whether a file that starts with these bytes is an ELF file, an archive or a fat binary.
bool object_is_recognised(Bytes start);
// Lists the deposits of such a file, the relocatable ones first.
DepositList object_deposits(Arena *arena, FileRange file, const char *name);
// The error does not name the file.
bool cubin_kernels(Arena *arena, Bytes cubin, StringList *symbols, Error *error);

#endif
