// From the user's inputs to PTX. Inputs expand into units, a unit yields modules, and a module holds kernels.
//
//     units_expand                        once; cheap
//     unit_open                           may run nvcc; threads may open different units at once
//         unit_next_module, until false   one at a time in memory
//             module_signature            for each kernel
//     unit_close
#ifndef CUWIDTH_LOAD_LOAD_H
#define CUWIDTH_LOAD_LOAD_H

#include "base/error.h"
#include "base/strings.h"
#include "ptx/signature.h"
#include "toolkit/arch.h"

typedef struct {
    Arch arch;        // --arch; its number is 0 without one
    StringList flags; // for nvcc, after those that a compilation database gives
    bool asks_torch;  // for the flags of a PyTorch extension
} LoadOptions;

typedef enum {
    UNIT_SOURCE,     // CUDA C++
    UNIT_PTX,        // perhaps with Triton's IR beside it
    UNIT_BINARY,     // an executable, object, library, fat binary or wheel
    UNIT_UNREADABLE, // unit_open fails, and says why
} UnitKind;

typedef struct {
    UnitKind kind;
    const char *path;      // as the user would write it; reports name the input by it
    const char *problem;   // of an unreadable one
    const char *directory; // where a source is compiled; NULL for the current one
    const char *compiler;  // that a compilation database names, or NULL
    StringList flags;      // all of them, the options' included
    Arch arch;             // from the options
    const char *ptx;       // of a UNIT_PTX that is in memory and in no file, else NULL
    bool is_listed;        // by a folder or a database: then it may well have no kernel, and that is no error
} Unit;

typedef LIST(Unit) UnitList;

// In the order of the inputs, a folder's files by name, and each file once. A bad input becomes an unreadable unit.
UnitList units_expand(Arena *arena, StringList inputs, const LoadOptions *options);

// Text that changes when anything but the contents of files would change the unit's modules: flags, target and the
// compiler's identity. It runs nothing. With the contents of unit_files, it makes a cache's key.
const char *unit_identity(Arena *arena, const Unit *unit);

typedef struct {
    const char *symbol;
    const char *name;  // demangled, without return type or parameters: "ns::scale<float>"
    uint32_t function; // among the module's functions, or NO_INDEX for a kernel that ships without PTX
} LoadedKernel;

typedef struct OpenUnit OpenUnit;

typedef struct {
    const struct PtxModule *ptx; // NULL if there is only machine code
    const char *name;            // for messages: the unit's path, or "pkg.whl(lib/ops.so)#3" inside a binary
    Arch target;                 // of the PTX, else of the newest machine code
    ImageList images;            // all that the build ships; empty for a source whose flags name no target
    StringList assembler_flags;  // that the build gives ptxas, as far as they are known
    const LoadedKernel *kernels; // in the module's order
    uint32_t kernel_count;
    const char *unread;        // why its kernels are not even known by name, or NULL
    struct ModuleTypes *types; // private
} LoadedModule;

// The unit must outlive the result. Errors name the file.
OpenUnit *unit_open(const Unit *unit, Error *error);
void unit_close(OpenUnit *unit);

typedef enum { NEXT_MODULE, NEXT_DAMAGED, NEXT_END } NextModule;

// The module lives in the arena, which the caller may release before it asks for the next, and needs its unit open.
// NEXT_DAMAGED sets the error, and later modules can still be read. A unit that the user named and that has no kernel
// yields one such error, which says why. One thread at a time.
NextModule unit_next_module(OpenUnit *unit, Arena *arena, LoadedModule *module, Error *error);

// Every file that the unit's modules depend on: the input, its headers, Triton's IR. Lives until unit_close.
StringList unit_files(const OpenUnit *unit);

// False if a second compile has failed, which an interrupt or a full disk may have caused.
bool unit_is_repeatable(const OpenUnit *unit);

// Where to read a file that the module's line information names, relative to the current folder if it is inside it.
// The file may not exist.
const char *module_source_path(Arena *arena, const LoadedModule *module, const char *file);

typedef enum {
    SIGNATURE_CHEAP, // from the mangled name or Triton's IR; nothing for an extern "C" kernel
    SIGNATURE_FULL,  // from DWARF, which a source is compiled for once, on first use; the cheap one if that fails
    SIGNATURE_HOST,  // as host code sees it; nothing if that is unknown, or cannot differ from the full one
} SignatureGrade;

// `kernel` counts among the module's kernels. The result needs both the arena and the open unit. Threads may ask at
// once.
Signature module_signature(Arena *arena, const LoadedModule *module, uint32_t kernel, SignatureGrade grade);

// The build that gives an optimised source its full signatures. NULL for any other module, or if that build fails.
const struct PtxModule *module_unoptimised(const LoadedModule *module);
// One line of the compiler's complaint if that build fails, else NULL. Lives until unit_close.
const char *module_unoptimised_problem(const LoadedModule *module);

#endif
