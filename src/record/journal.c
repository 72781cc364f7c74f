#include "record/journal.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "record/extremes.h"
#include "record/lines.h"

// So many of a kernel's extremes are written at once, however small their gain.
enum { PROMPT_LINES = 64 };

// A model with varying shapes runs hundreds of cuBLAS's kernels, whose lines take 4 KB each. So kernels with bulky
// parameters share a budget for what is written at once, and one for all. Their first and last lines are exempt.
enum { BULKY_PARAMETER_BYTES = 512, PROMPT_BUDGET = 2 << 20, WHOLE_BUDGET = 8 << 20 };

// CUDA's addresses lie between these, which spares most integers and doubles the search for an allocation.
#define LEAST_ADDRESS (UINT64_C(1) << 32)
#define MOST_ADDRESS (UINT64_C(1) << 57)

typedef struct KeptLaunch {
    SeenLaunch launch; // points to the next two
    uint8_t *parameters;
    uint64_t *extents;
    SourcePlace site;
    bool is_written;
    uint32_t measures_held;
    struct KeptLaunch *next_spare;
} KeptLaunch;

struct JournalKernel {
    uint64_t uncounted; // launches that no line stands for yet
    Extremes *extremes; // NULL until the first launch
    SeenKernel build;
    SourcePlace site;
    KeptLaunch **holders; // of each measure's greatest value; NULL while that is 0
    KeptLaunch *spares;
    IndexList pointers; // the extents that have been other than 0
    uint64_t lines, longest_line;
};

void journal_begin(Journal *journal, Arena *arena, const char *path, JournalQueries queries)
{
    *journal = (Journal){.arena = arena, .path = path, .queries = queries, .process = getpid()};
}

// Nothing else can tell the user, and the program must go on.
static void give_up(Journal *journal, const Error *error)
{
    (void)dprintf(STDERR_FILENO, "cuwidth: warning: no more launches are recorded: %s\n", error->message);
    journal->path = NULL;
}

JournalKernel *journal_kernel(Journal *journal, const SeenKernel *build, SourcePlace site)
{
    // Kernels of one name in different modules may have different parameters.
    Arena scratch = {.out_of_memory = journal->arena->out_of_memory};
    const char *key = arena_format(&scratch, "%s %" PRIx64 " %s:%" PRIu32, build->symbol, build->cubin,
                                   site.file ? site.file : "", site.line);
    for (const ParameterSpan *at = build->parameters; at < build->parameters + build->parameter_count; at++)
        key = arena_format(&scratch, "%s %" PRIu32 "+%" PRIu32, key, at->offset, at->bytes);
    Arena *arena = journal->arena;
    uint32_t *index = names_slot(arena, &journal->indices, key, strlen(key));
    arena_release(&scratch);
    if (*index != NO_INDEX) return journal->kernels.items[*index];

    JournalKernel *kernel = ARENA_NEW(arena, JournalKernel, 1);
    *kernel = (JournalKernel){.build = *build, .site = site};
    kernel->build.symbol = arena_text(arena, build->symbol, strlen(build->symbol));
    kernel->build.parameters = arena_copy(arena, build->parameters, build->parameter_count, sizeof(ParameterSpan));
    LIST_PUSH(arena, journal->kernels, kernel);
    *index = journal->kernels.count - 1;
    return kernel;
}

const SeenKernel *journal_build(const JournalKernel *kernel)
{
    return &kernel->build;
}

static uint64_t find_extent(const Journal *journal, KeptLaunch *kept, uint32_t index)
{
    uint64_t address;
    memcpy(&address, kept->parameters + index * ADDRESS_BYTES, sizeof address);
    bool is_plausible = LEAST_ADDRESS <= address && address < MOST_ADDRESS;
    return kept->extents[index] = is_plausible ? journal->queries.find_extent(address) : 0;
}

static void note_pointer(Arena *arena, JournalKernel *kernel, uint32_t index)
{
    FOR_EACH (known, kernel->pointers)
        if (*known == index) return;
    LIST_PUSH(arena, kernel->pointers, index);
}

// This is too slow for every step: the unset parts of PyTorch's structs hold dozens of the host's addresses.
static void seek_pointers(const Journal *journal, JournalKernel *kernel, KeptLaunch *kept)
{
    const SeenKernel *build = &kernel->build;
    for (const ParameterSpan *at = build->parameters; at < build->parameters + build->parameter_count; at++) {
        uint32_t end = (at->offset + at->bytes) / ADDRESS_BYTES;
        for (uint32_t i = (at->offset + ADDRESS_BYTES - 1) / ADDRESS_BYTES; i < end; i++)
            if (find_extent(journal, kept, i)) note_pointer(journal->arena, kernel, i);
    }
}

static KeptLaunch *keep(Arena *arena, JournalKernel *kernel, const SeenLaunch *launch)
{
    uint32_t bytes = seen_parameter_bytes(&kernel->build);
    KeptLaunch *kept = kernel->spares;
    if (kept) {
        kernel->spares = kept->next_spare;
    } else {
        kept = ARENA_NEW(arena, KeptLaunch, 1);
        kept->parameters = ARENA_NEW(arena, uint8_t, bytes);
        kept->extents = ARENA_NEW(arena, uint64_t, bytes / ADDRESS_BYTES + 1);
    }
    if (bytes) memcpy(kept->parameters, launch->parameters, bytes);
    kept->launch = *launch;
    kept->launch.parameters = kept->parameters;
    kept->launch.extents = kept->extents;
    kept->site = kernel->site;
    kept->is_written = false;
    return kept;
}

static void spare_if_unused(JournalKernel *kernel, KeptLaunch *kept)
{
    if (kept->measures_held) return;
    kept->next_spare = kernel->spares;
    kernel->spares = kept;
}

static void hold(JournalKernel *kernel, uint32_t measure, KeptLaunch *kept)
{
    KeptLaunch *former = kernel->holders[measure];
    kernel->holders[measure] = kept;
    kept->measures_held++;
    if (!former) return;
    former->measures_held--;
    spare_if_unused(kernel, former);
}

static void write_line(Journal *journal, JournalKernel *kernel, KeptLaunch *kept, uint64_t count)
{
    Error error;
    if (!journal->path) return;
    size_t length = lines_add_launch(journal->path, &kernel->build, &kept->launch, kept->site, count, &error);
    if (!length) give_up(journal, &error);
    if (length > kernel->longest_line) kernel->longest_line = length;
    journal->bytes_written += length;
    kept->is_written = true;
    kernel->uncounted -= count;
    kernel->lines++;
}

static void begin_measuring(Arena *arena, JournalKernel *kernel, const SeenLaunch *first)
{
    Extremes *extremes = extremes_new(arena, &kernel->build, first);
    kernel->holders = ARENA_NEW(arena, KeptLaunch *, extremes_count(extremes));
    kernel->extremes = extremes;
}

// Returns false if the launch holds no measure's greatest value.
static bool hold_raised(JournalKernel *kernel, KeptLaunch *kept)
{
    IndexList raised = extremes_raise(kernel->extremes);
    FOR_EACH (measure, raised) hold(kernel, *measure, kept);
    spare_if_unused(kernel, kept);
    return raised.count;
}

// Allocations are looked up now, since they may be gone by the time that the launch is written.
static void write_later(const Journal *journal, JournalKernel *kernel, KeptLaunch *kept)
{
    FOR_EACH (index, kernel->pointers) find_extent(journal, kept, *index);
    hold_raised(kernel, kept);
}

static void write_now(Journal *journal, JournalKernel *kernel, KeptLaunch *kept)
{
    seek_pointers(journal, kernel, kept);
    if (!kernel->extremes) begin_measuring(journal->arena, kernel, &kept->launch);
    extremes_drop_pointers(kernel->extremes, &kept->launch);
    if (!hold_raised(kernel, kept)) return;
    if (journal->queries.find_site) kept->site = journal->queries.find_site(journal->arena);
    write_line(journal, kernel, kept, 1);
    extremes_mark_written(kernel->extremes);
}

static bool is_bulky(const JournalKernel *kernel)
{
    return seen_parameter_bytes(&kernel->build) > BULKY_PARAMETER_BYTES;
}

static bool can_wait(const Journal *journal, const JournalKernel *kernel, Growth growth)
{
    if (!kernel->lines) return false;
    if (is_bulky(kernel) && journal->bytes_written > PROMPT_BUDGET) return true;
    return growth == GROWTH_STEP && kernel->lines >= PROMPT_LINES;
}

void journal_add(Journal *journal, JournalKernel *kernel, const SeenLaunch *launch)
{
    if (!journal->path) return;
    kernel->uncounted++;
    Growth growth = kernel->extremes ? extremes_measure(kernel->extremes, launch) : GROWTH_LEAP;
    if (growth == GROWTH_NONE) return;
    KeptLaunch *kept = keep(journal->arena, kernel, launch);
    if (can_wait(journal, kernel, growth))
        write_later(journal, kernel, kept);
    else
        write_now(journal, kernel, kept);
}

void journal_repeat(JournalKernel *kernel)
{
    kernel->uncounted++;
}

static void write_remark(Journal *journal, const char *remark)
{
    Error error;
    if (journal->path && !lines_add_remark(journal->path, remark, &error)) give_up(journal, &error);
}

void journal_remark(Journal *journal, const char *remark)
{
    if (names_add(journal->arena, &journal->remarks, remark)) write_remark(journal, remark);
}

// The launch with the most threads comes last, and stands for all that are not written. Returns false if some extremes
// are among those.
static bool flush_kernel(Journal *journal, JournalKernel *kernel, uint64_t most_lines)
{
    KeptLaunch *largest = kernel->extremes ? kernel->holders[0] : NULL;
    if (!largest) return true;
    uint64_t lines = 1;
    for (uint32_t i = 1; i < extremes_count(kernel->extremes); i++) {
        KeptLaunch *kept = kernel->holders[i];
        if (kept && kept != largest && !kept->is_written && ++lines <= most_lines) write_line(journal, kernel, kept, 1);
    }
    if (kernel->uncounted) write_line(journal, kernel, largest, kernel->uncounted);
    return lines <= most_lines;
}

void journal_flush(Journal *journal)
{
    if (journal->process != getpid()) return;
    uint64_t round_bytes = 0; // of one more line for each bulky kernel
    FOR_EACH_POINTER (kernel, journal->kernels) {
        if (!is_bulky(kernel))
            flush_kernel(journal, kernel, UINT64_MAX);
        else if (kernel->uncounted)
            round_bytes += kernel->longest_line;
    }
    if (!round_bytes) return;
    uint64_t rounds = journal->bytes_written < WHOLE_BUDGET ? (WHOLE_BUDGET - journal->bytes_written) / round_bytes : 0;
    bool is_whole = true;
    FOR_EACH_POINTER (kernel, journal->kernels)
        if (is_bulky(kernel)) is_whole &= flush_kernel(journal, kernel, rounds ? rounds : 1);
    if (!is_whole)
        write_remark(journal, "to keep the file small, kernels with over 512 bytes of arguments lack some of their "
                              "extreme launches");
}
