/* cuwidth's C API: check PTX for 32/64-bit width faults, and walk the findings. Link with -lcuwidth.
 *
 * It needs no GPU and no toolkit, keeps no global state and prints nothing, and threads may check at once.
 * When memory runs out, a call gives back all that it took and returns NULL.
 * All strings are UTF-8. Those that a report gives out are never NULL, and live until the report is freed. */
#ifndef CUWIDTH_CUWIDTH_H
#define CUWIDTH_CUWIDTH_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The structures here only ever grow at their ends. */

/* Zero it, set `size`, and set what is needed. */
typedef struct CuwidthOptions {
    size_t size;                    /* sizeof(CuwidthOptions) */
    const char *name;               /* of the source, as the compiler was told it; NULL to take it from the PTX */
    const char *source;             /* its text, for excerpts, exact fixes and cuwidth comments */
    const char *const *assumptions; /* each "KERNEL: EXPRESSION", then NULL */
    uint64_t max_buffer;            /* in bytes; 0 for 256 GiB */
    int with_notes;                 /* also report findings of the lowest level */
    uint64_t memory;                /* what the buffers of an ordinary workload may take, in bytes; 0 for 80 GiB */
} CuwidthOptions;

typedef enum CuwidthLevel { CUWIDTH_NOTE, CUWIDTH_WARNING, CUWIDTH_ERROR } CuwidthLevel;
typedef enum CuwidthVerdict { CUWIDTH_PROVED, CUWIDTH_FINDING, CUWIDTH_UNDECIDED, CUWIDTH_SKIPPED } CuwidthVerdict;

typedef struct CuwidthKernel {
    const char *symbol;
    const char *name; /* demangled */
    CuwidthVerdict verdict;
    const char *reason; /* why it is undecided or skipped */
} CuwidthKernel;

typedef struct CuwidthFinding {
    const char *rule; /* such as "index-overflow" */
    CuwidthLevel level;
    const char *kernel; /* its symbol */
    const char *file;   /* empty without line information */
    unsigned line, column, ptx_line;
    const char *message;
    const char *launch; /* that shows the fault */
    const char *effect; /* what then goes wrong */
    const char *fix;
} CuwidthFinding;

typedef struct CuwidthReport CuwidthReport;

/* `ptx` ends with a NUL, and `options` may be NULL. Returns NULL only when memory runs out. */
CuwidthReport *cuwidth_check_ptx(const char *ptx, const CuwidthOptions *options);
void cuwidth_free(CuwidthReport *report);

/* What was wrong with the PTX or the options, or NULL. Kernels that could be checked are in the report even so. */
const char *cuwidth_error(const CuwidthReport *report);

/* These return NULL past the last one. */
const CuwidthKernel *cuwidth_kernel(const CuwidthReport *report, size_t index);
const CuwidthFinding *cuwidth_finding(const CuwidthReport *report, size_t index);

/* The report as `cuwidth check` writes it: "text", "json", "sarif" or "html". The caller frees the result with free().
 * Returns NULL for another format, or when memory runs out. */
char *cuwidth_render(const CuwidthReport *report, const char *format);

const char *cuwidth_version(void);

#ifdef __cplusplus
}
#endif

#endif
