// A PTX module: its declarations, in order. Bodies, initializers and debug sections make up nearly all of the text,
// so they are only delimited here, and front/ptx/body.h parses each on demand. Threads may share a parsed module.
#ifndef CUWIDTH_FRONT_PTX_MODULE_H
#define CUWIDTH_FRONT_PTX_MODULE_H

#include "base/arena.h"
#include "base/error.h"

// A piece of the module's text.
typedef struct {
    const char *text; // NULL if there is none
    size_t length;
    uint32_t line;
} PtxSpan;

// A directive that needs no structure of its own, such as `.maxntid 256, 1, 1` or `.pragma "nounroll";`.
typedef struct {
    const char *name;         // without its dot
    LIST(const char *) words; // its tokens as written, commas included
    bool has_semicolon;
    PtxSpan block; // what follows in braces, with them, as for .nv_intermediate_source_section
} PtxDirective;

typedef enum { PTX_INTERNAL, PTX_EXTERN, PTX_VISIBLE, PTX_WEAK, PTX_COMMON } PtxLinkage;
typedef enum { PTX_REG, PTX_CONST, PTX_GLOBAL, PTX_LOCAL, PTX_PARAM, PTX_SHARED, PTX_TEX } PtxSpace;

// A variable, a parameter, a register, or a run of registers such as `%r<8>`.
typedef struct PtxVariable {
    const char *name;
    uint32_t line;
    PtxLinkage linkage;
    PtxSpace space;
    const char *type;           // without its dot, such as "b8" or "texref"
    uint32_t type_bytes;        // 1 for a predicate, 8 for an opaque handle
    uint32_t lanes;             // 1, or the N of .vN
    uint32_t alignment;         // as stated, or 0
    PtxDirective *attribute;    // `.attribute(.managed)`, or NULL
    bool is_pointer;            // marked .ptr
    PtxSpace pointer_space;     // PTX_REG if none is stated
    uint32_t pointer_alignment; // as stated, or 0
    bool is_run;                // `%r<8>` declares %r0 to %r7
    uint32_t run_length;
    LIST(uint64_t) dimensions; // 0 for `[]`
    uint64_t bytes;            // of the whole; 0 if a dimension is left open
    PtxSpan initializer;
} PtxVariable;

typedef LIST(PtxVariable) PtxVariableList;

typedef struct {
    const char *name;
    uint32_t line;
    PtxLinkage linkage;
    bool is_kernel;
    bool is_defined;
    PtxDirective *attribute; // or NULL
    PtxVariableList parameters, results;
    LIST(PtxDirective) directives; // .maxntid, .noreturn and the like
    PtxSpan body;                  // with its braces
} PtxFunction;

typedef struct {
    uint32_t number;
    const char *path;          // with its escapes decoded
    uint64_t timestamp, bytes; // 0 if not stated
} PtxFile;

typedef struct {
    const char *name; // such as ".debug_info"
    PtxSpan body;
} PtxSection;

typedef enum {
    PTX_ITEM_DIRECTIVE,
    PTX_ITEM_VARIABLE,
    PTX_ITEM_FUNCTION,
    PTX_ITEM_PROTOTYPE, // declares a function that has another item
    PTX_ITEM_FILE,
    PTX_ITEM_SECTION,
} PtxItemKind;

typedef struct {
    PtxItemKind kind;
    uint32_t index; // into the module's list of that kind
} PtxItem;

typedef struct PtxModule {
    const char *path; // for messages
    PtxSpan text;     // as the user gave it, before any rewrite
    uint32_t version_major, version_minor;
    const char *target;    // such as "sm_90a"
    uint32_t architecture; // such as 90
    bool is_debug;         // built with -G
    uint32_t address_bits;
    LIST(PtxFunction) functions; // one for each name: its definition, if it has one
    PtxVariableList variables;
    LIST(PtxFile) files;
    LIST(PtxFunction) prototypes;
    LIST(PtxDirective) directives;
    LIST(PtxSection) sections;
    LIST(PtxItem) items; // all of the above, in the text's order
    struct NameTable *symbols, *file_numbers;
} PtxModule;

// `text` needs no final NUL, and must outlive the module. An error reads "PATH:LINE: what is wrong".
bool ptx_parse(Arena *arena, const char *path, const char *text, size_t length, PtxModule *module, Error *error);

// These return an index into the module's list, or NO_INDEX. An `.alias` gives the function that it stands for.
uint32_t ptx_find_function(const PtxModule *module, const char *name);
uint32_t ptx_find_variable(const PtxModule *module, const char *name);

// A directive that is not known is kept up to the end of its line, and may mean anything.
bool ptx_directive_is_known(const PtxDirective *directive);
// Whether the module's version of PTX may have special registers that are not known.
bool ptx_is_newer_than_known(const PtxModule *module);

// Returns NULL if no `.file` has that number.
const char *ptx_file_path(const PtxModule *module, uint32_t number);

#endif
