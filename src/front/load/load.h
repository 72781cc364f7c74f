// From the user's inputs to PTX. Inputs expand into units, a unit yields modules, and a module holds kernels.
//
//     units_expand                        once; cheap
//     unit_open                           may run nvcc; threads may open different units at once
//         unit_next_module, until false   one at a time in memory
//             module_signature            for each kernel
//     unit_close
#ifndef CUWIDTH_FRONT_LOAD_LOAD_H
#define CUWIDTH_FRONT_LOAD_LOAD_H

#include "base/side_job.h"
#include "base/store.h"
#include "base/strings.h"
#include "front/ptx/signature.h"
#include "front/source/definitions.h"
#include "front/toolkit/dependencies.h"
#include "target/arch.h"

typedef struct {
    Arch arch;                // --arch; its number is 0 without one
    StringList flags;         // for nvcc, after those that a compilation database gives
    bool asks_torch;          // for the flags of a PyTorch extension
    const char *cache_folder; // where torch's answer is kept, or NULL
} LoadOptions;

typedef enum {
    UNIT_SOURCE,     // CUDA C++; or in a group only, C or C++
    UNIT_PTX,        // perhaps with Triton's IR beside it
    UNIT_BINARY,     // an executable, object, library, fat binary or wheel
    UNIT_UNREADABLE, // unit_open fails, and says why
} UnitKind;

typedef struct {
    UnitKind kind;
    const char *path;          // as the user would write it; reports name the input by it
    const char *problem;       // of an unreadable one
    const char *directory;     // where a source is compiled; NULL for the current one
    const char *compiler;      // that a compilation database names, or NULL
    StringList flags;          // all of them, the options' included
    Arch arch;                 // from the options
    const char *ptx;           // of a UNIT_PTX that is in memory and in no file, else NULL
    const char *build;         // the recorded file of PTX that it stands for, if that is another; else NULL
    bool is_listed;            // by a folder or a database: then it may well have no kernel, and that is no error
    const char *host_language; // "c" or "c++" for a source that is not CUDA, else NULL
    struct UnitGroup *group;   // or NULL
    uint32_t member;           // its place in that
} Unit;

typedef LIST(Unit) UnitList;

// Sources that may call each other: those of one compilation database, or those that the user names.
typedef struct UnitGroup {
    UnitList members;
    bool is_whole; // they are all of a build
} UnitGroup;

// In the order of the inputs, a folder's files by name, and each file once. A bad input becomes an unreadable unit.
UnitList units_expand(Arena *arena, StringList inputs, const LoadOptions *options);

// The headers below those of the inputs that are folders and no builds, in the same order.
StringList folders_headers(Arena *arena, StringList inputs);

// A text that tells a unit from others of the same file: its flags, its target and its compiler. It runs nothing.
const char *unit_identity(Arena *arena, const Unit *unit);

typedef struct {
    const char *symbol;
    const char *name;  // demangled, without return type or parameters: "ns::scale<float>"
    uint32_t function; // among the module's functions, or NO_INDEX for a kernel that ships without PTX
} LoadedKernel;

typedef struct OpenUnit OpenUnit;

// Something of a unit's that no module holds, such as a target.
typedef struct {
    const char *input; // the unit's path
    const char *what, *reason;
} Omission;

typedef struct {
    const struct PtxModule *ptx; // NULL if there is only machine code
    const char *name;            // for messages: the unit's path, or "pkg.whl(lib/ops.so)#3" inside a binary
    Arch target;                 // of the PTX, else of the newest machine code
    ImageList images;            // all that the build ships; empty for a source whose flags name no target
    StringList assembler_flags;  // that the build gives ptxas, as far as they are known
    const LoadedKernel *kernels; // in the module's order
    uint32_t kernel_count;
    const char *unread;     // why its kernels are not even known by name, or NULL
    bool has_other_targets; // whose modules have the same name
    LIST(Omission) omissions;
    struct ModuleTypes *types; // private
} LoadedModule;

// The unit must outlive the result. Errors name the file.
OpenUnit *unit_open(const Unit *unit, Error *error);

typedef struct {
    Store *store;           // for compiled code, or NULL
    bool wants_each_target; // and not just the best; --arch still picks one
    SideJobs *helpers;      // or NULL; they are offered a source's unoptimised build
} UnitAccess;

OpenUnit *unit_open_with(const Unit *unit, UnitAccess access, Error *error);
void unit_close(OpenUnit *unit);

typedef enum { NEXT_MODULE, NEXT_DAMAGED, NEXT_END } NextModule;

// The module lives in the arena, which the caller may release before it asks for the next, and needs its unit open.
// NEXT_DAMAGED sets the error, and later modules can still be read. A unit that the user named and that has no kernel
// yields one such error, which says why. One thread at a time.
NextModule unit_next_module(OpenUnit *unit, Arena *arena, LoadedModule *module, Error *error);
// Spares the unit that error, for one that has something else to check.
void unit_allow_no_kernel(OpenUnit *unit);

// Every file that the unit's modules so far were made of: the input, its headers, Triton's IR. Needs the unit open.
StringList unit_files(Arena *arena, const OpenUnit *unit);
// Adds all that they depend on, given a store. The texts live until unit_close.
void unit_dependencies(const OpenUnit *unit, Dependencies *dependencies);

// False if a second compile has failed, which an interrupt or a full disk may have caused.
bool unit_is_repeatable(const OpenUnit *unit);

// Where to read a file that the module's line information names, relative to the current folder if it is inside it.
// The file may not exist.
const char *module_source_path(Arena *arena, const LoadedModule *module, const char *file);

// The real path of the file by which a recorded launch would name the module's build.
const char *module_build(Arena *arena, const LoadedModule *module);

// Whether the module was made of a source here, so that what the preprocessor left out is known.
bool module_is_preprocessed(const LoadedModule *module);
// How it was compiled, or NULL if it was not.
const struct Build *module_source_build(const LoadedModule *module);
// Lines of a file, named as in the line information, that are known to have been compiled, in any order: those that the
// preprocessor gave text for, or else those that the PTX names. With comments, it runs the preprocessor once more.
IndexList module_compiled_lines(Arena *arena, const LoadedModule *module, const char *file, bool with_comments);

// The kernels that a source's text defines, templates among them. None for other units.
DefinitionList module_definitions(Arena *arena, const LoadedModule *module);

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
