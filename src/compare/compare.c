#include "compare/compare.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "compare/inquiry.h"
#include "ir/code/floating.h"
#include "report/report.h"

// A false lead is a launch whose digests differ though its results agree: on one side, a store changed nothing.
enum { MOST_FALSE_LEADS = 16 };

typedef enum { LEAD_FAILED, LEAD_FALSE, LEAD_TRUE } Lead;

static const LaunchRecord *launch_at(LaunchRecordList launches, size_t index)
{
    return index < launches.count ? &launches.items[index] : NULL;
}

static bool launches_agree(LaunchRecordList first, LaunchRecordList second, size_t index)
{
    const LaunchRecord *a = launch_at(first, index), *b = launch_at(second, index);
    return a && b ? string_equals(a->digest, b->digest) : a == b;
}

static bool varies(const Side *side, const char *where, Error *error)
{
    return error_set(error,
                     "two runs of the same build (%s) differ %s, so the builds cannot be compared. The program's own "
                     "host code gives different inputs on each run: look for the time, a random seed, an address, "
                     "uninitialised memory or threads",
                     side->name, where);
}

// Pauses a side before the launch, and makes sure that it gets there as it did the first time.
static bool repeat(Inquiry *inquiry, int index, size_t launch, Error *error)
{
    Arena *arena = inquiry->arena;
    Side *side = &inquiry->sides[index];
    LaunchRecordList again;
    if (!side_pause(arena, side, launch + 1, &again, error)) return false;
    if (side->paused) {
        double start = seconds_now();
        inquiry->plain[index] =
            inquiry_trial(inquiry, index, (TrialRequest){.images = path_join(arena, side->folder, "images")});
        inquiry->seconds += 5 + (unsigned)(10 * (seconds_now() - start));
        if (*inquiry->plain[index]->failure) return error_set(error, "%s", inquiry->plain[index]->failure);
        LIST_PUSH(arena, again, *inquiry->plain[index]);
    }
    // A GPU may run its threads in another order each time.
    for (size_t i = 0; i <= launch && !side_is_gpu(side); i++)
        if (!launches_agree(again, side->first.launches, i))
            return varies(side, arena_format(arena, "at launch %zu", i + 1), error);
    return true;
}

// A page that only one side touched is still, on the other, as it was before.
static const uint64_t *contents(const PageImage *own, const PageImage *other)
{
    return own ? own->after : other->before;
}

// Leaves the whole word in `values`, and the position of its first byte that differs.
static void scan_images(Inquiry *inquiry, const PageImages images[2])
{
    for (int side = 0; side < 2; side++) {
        FOR_EACH (page, images[side]) {
            const PageImage *a = side ? images_find(images[0], page->position) : page;
            const PageImage *b = side ? page : images_find(images[1], page->position);
            if (a && b && memcmp(a->before, b->before, PAGE_BYTES) != 0) inquiry->inputs_differ = true;
            for (uint32_t i = 0; i < PAGE_BYTES / 8; i++) {
                uint64_t changed = (a ? a->after[i] ^ a->before[i] : 0) | (b ? b->after[i] ^ b->before[i] : 0);
                uint64_t first = contents(a, b)[i], second = contents(b, a)[i];
                for (unsigned byte = 0; changed && first != second && byte < 8; byte++) {
                    uint64_t position = page->position + 8 * i + byte;
                    if (!(uint8_t)(changed >> 8 * byte) || !(uint8_t)((first ^ second) >> 8 * byte)) continue;
                    if (inquiry->position && inquiry->position <= position) break;
                    inquiry->position = position;
                    inquiry->values[0] = first;
                    inquiry->values[1] = second;
                }
            }
        }
    }
}

static const TracedWriter *any_writer(const Inquiry *inquiry)
{
    const TracedWriter *first = inquiry->writers[0], *second = inquiry->writers[1];
    return !first || (second && first->place.in_toolkit) ? second : first;
}

// Asks who wrote the byte, and widens it to the value that was stored.
static void find_writers(Inquiry *inquiry)
{
    Arena *arena = inquiry->arena;
    for (int side = 0; side < 2; side++) {
        inquiry->writers[side] = inquiry_trial(inquiry, side, (TrialRequest){.probe = inquiry->position})->writer;
        inquiry->is_float |= inquiry->writers[side] && inquiry->writers[side]->is_float;
    }
    const TracedWriter *writer = any_writer(inquiry);
    inquiry->bytes = writer ? (uint32_t)wide_min(8, writer->bytes) : 4;
    uint64_t inside = inquiry->position % inquiry->bytes;
    inquiry->position -= inside;
    for (int side = 0; side < 2; side++)
        inquiry->values[side] = inquiry->values[side] >> inquiry->position % 8 * 8 & low_mask(8 * inquiry->bytes);
    if (side_is_gpu(&inquiry->sides[1]) && inquiry->plain[1]) {
        LaunchRecord *plain = arena_copy(arena, inquiry->plain[1], 1, sizeof *plain);
        plain->value = arena_format(arena, "%" PRIu64, inquiry->values[1]);
        inquiry->plain[1] = plain;
    }
    if (!writer) return;
    DifferingStore store = {shown_place(arena, writer->place), writer->by, writer->allocation, writer->offset - inside,
                            inquiry->bytes};
    inquiry->difference.store = arena_copy(arena, &store, 1, sizeof store);
}

static bool find_value(Inquiry *inquiry, Error *error)
{
    PageImages images[2] = {0};
    bool is_read = images_map(path_join(inquiry->arena, inquiry->sides[0].folder, "images"), &images[0], error) &&
                   images_map(path_join(inquiry->arena, inquiry->sides[1].folder, "images"), &images[1], error);
    if (is_read) scan_images(inquiry, images);
    if (inquiry->position) {
        find_writers(inquiry);
        measure_demotion(inquiry, images);
    }
    images_unmap(images[0]);
    images_unmap(images[1]);
    return is_read;
}

static const char *value_text(const Inquiry *inquiry, uint64_t bits)
{
    if (inquiry->is_float && inquiry->bytes >= sizeof(float))
        return arena_format(inquiry->arena, "%a",
                            float_value(inquiry->bytes == sizeof(float) ? TYPE_F32 : TYPE_F64, bits));
    return arena_format(inquiry->arena, "%" PRId64, sign_extend(bits, 8 * inquiry->bytes));
}

static void explain_results(Inquiry *inquiry)
{
    const TracedWriter *writer = any_writer(inquiry);
    const SourcePlace *store = writer ? &writer->place : NULL;
    bool is_found = cause_in_host(inquiry) || cause_in_demotion(inquiry, store, true) ||
                    cause_by_intervention(inquiry) || cause_by_watching(inquiry, true) ||
                    cause_by_approximation(inquiry) || cause_by_watching(inquiry, false) ||
                    cause_in_demotion(inquiry, store, false) || cause_by_intrinsic(inquiry);
    if (!is_found) {
        const char *message = !inquiry->position ? "the kernel prints something else"
                              : writer && writer->is_atomic
                                  ? "atomic operations give another result, perhaps because they come in another order"
                                  : "another value is stored, and no experiment tells why";
        inquiry_conclude(inquiry, "unknown", store, message, NULL);
    }
    if (inquiry->position)
        STRINGS_ADD(inquiry->arena, inquiry->difference.values, value_text(inquiry, inquiry->values[0]),
                    value_text(inquiry, inquiry->values[1]));
}

static const char *outcome_text(const LaunchRecord *launch)
{
    if (!launch) return "no launch";
    return *launch->refusal ? "does not run" : launch->has_faulted ? "fails" : "runs";
}

static bool is_bad_access(DiagnosticKind kind)
{
    return kind == DIAGNOSTIC_OUT_OF_BOUNDS || kind == DIAGNOSTIC_FREED || kind == DIAGNOSTIC_MISALIGNED ||
           kind == DIAGNOSTIC_BAD_ADDRESS;
}

// A race or an uninitialised read before the fault is the better explanation.
static void explain_fault(Inquiry *inquiry, const LaunchRecord *launch, const char *side_name)
{
    Arena *arena = inquiry->arena;
    Diagnostic fault =
        launch->diagnostics.count ? launch->diagnostics.items[0] : (Diagnostic){.message = "", .place.file = ""};
    bool is_access = is_bad_access(fault.kind);
    const char *message = arena_format(arena, "with %s, %s", side_name, fault.message);
    inquiry_conclude(inquiry, is_access ? "invalid-access" : "unknown", &fault.place, message,
                     is_access ? "keep the access inside its allocation" : NULL);
    Difference *difference = &inquiry->difference;
    difference->notes = fault.notes;
    if (!cause_by_watching(inquiry, false)) return;
    STRINGS_ADD(arena, difference->notes, arena_format(arena, "then: %s", message));
    if (is_access || !fault.notes.count) return;
    difference->fault_fix = difference->fix; // which the JSON gives after the notes
    difference->fix = NULL;
}

// One side makes no such launch, or it is refused, or it ends in a fault.
static bool explain_outcomes(Inquiry *inquiry, const LaunchRecord *const launches[2])
{
    Arena *arena = inquiry->arena;
    for (int side = 0; side < 2; side++) {
        const LaunchRecord *launch = launches[side];
        const char *name = inquiry->sides[side].name;
        if (!launch) {
            inquiry_conclude(inquiry, "unknown", NULL,
                             arena_format(arena, "with %s, the host's code ends without making this launch", name),
                             NULL);
        } else if (*launch->refusal) {
            inquiry_conclude(
                inquiry, "failed-launch", &launch->place,
                arena_format(arena, "with %s, the launch fails: %s", name, launch->refusal),
                "build for this GPU and keep to its limits, and call cudaGetLastError() after each launch");
        } else if (launch->has_faulted) {
            explain_fault(inquiry, launch, name);
        } else {
            continue;
        }
        STRINGS_ADD(inquiry->arena, inquiry->difference.values, outcome_text(launches[0]), outcome_text(launches[1]));
        return true;
    }
    return false;
}

static Lead follow_lead(Inquiry *inquiry, size_t index, Error *error)
{
    const LaunchRecord *launches[] = {launch_at(inquiry->sides[0].first.launches, index),
                                      launch_at(inquiry->sides[1].first.launches, index)};
    const LaunchRecord *any = launches[0] ? launches[0] : launches[1];
    inquiry->difference =
        (Difference){any->number, any->symbol, any->name, .place = shown_place(inquiry->arena, any->place)};
    if (!repeat(inquiry, 0, index, error) || !repeat(inquiry, 1, index, error)) return LEAD_FAILED;
    if (explain_outcomes(inquiry, launches)) return LEAD_TRUE;
    if (!find_value(inquiry, error)) return LEAD_FAILED;
    if (!inquiry->position && launches[0]->printed == launches[1]->printed) return LEAD_FALSE;
    explain_results(inquiry);
    return LEAD_TRUE;
}

static bool compare_launches(Arena *arena, Side *sides, CompareReport *report, Error *error)
{
    report->launches = (uint32_t)wide_max(sides[0].first.launches.count, sides[1].first.launches.count);
    for (size_t i = 0, false_leads = 0; i < report->launches; i++) {
        if (launches_agree(sides[0].first.launches, sides[1].first.launches, i)) continue;
        if (false_leads++ == MOST_FALSE_LEADS)
            return error_set(error,
                             "the builds' memory differs before the kernels overwrite it, too often to go on; launches "
                             "1 to %zu agree",
                             i);
        Inquiry inquiry = {.arena = arena, .sides = sides};
        Lead lead = follow_lead(&inquiry, i, error);
        if (lead == LEAD_TRUE) report->difference = arena_copy(arena, &inquiry.difference, 1, sizeof(Difference));
        side_release(&sides[0]);
        side_release(&sides[1]);
        if (lead != LEAD_FALSE) return lead == LEAD_TRUE;
    }
    return true;
}

static bool outputs_agree(const SideRun *a, const SideRun *b)
{
    return a->status == b->status && a->output.length == b->output.length &&
           memcmp(a->output.data, b->output.data, a->output.length) == 0;
}

static const char *first_other_line(Arena *arena, const SideRun *run, const SideRun *other)
{
    const char *text = run->output.data, *line = text;
    for (size_t i = 0; text[i] && text[i] == other->output.data[i]; i++)
        if (text[i] == '\n') line = text + i + 1;
    if (string_equals(text, other->output.data)) return arena_format(arena, "exit status %d", run->status);
    return arena_text(arena, line, strcspn(line, "\n"));
}

// Every launch agrees, so output that differs is the host's doing, and is most often a timing.
static bool compare_outputs(Arena *arena, const Side *sides, CompareReport *report, Error *error)
{
    for (int side = 0; side < 2; side++) {
        SideRun again = {0};
        if (!side_run(arena, &sides[side], &again, error)) return false;
        if (outputs_agree(&again, &sides[side].first)) continue;
        STRINGS_ADD(arena, report->notes, "the program's output changes from run to run, and was not compared");
        return true;
    }
    Difference *difference = report->difference = ARENA_NEW(arena, Difference, 1);
    difference->cause = "unknown";
    difference->message = "every launch agrees, but the host's code gives another output";
    STRINGS_ADD(arena, difference->values, first_other_line(arena, &sides[0].first, &sides[1].first),
                first_other_line(arena, &sides[1].first, &sides[0].first));
    return true;
}

static void note_shared_failure(Arena *arena, LaunchRecordList launches, CompareReport *report)
{
    for (uint32_t i = 0; i < launches.count; i++) {
        const LaunchRecord *launch = &launches.items[i];
        if (!*launch->refusal && !launch->has_faulted) continue;
        STRINGS_ADD(arena, report->notes,
                    arena_format(arena, "launch %u (%s) %s on either side; `cuwidth run` says why", i + 1, launch->name,
                                 outcome_text(launch)));
        return;
    }
}

static bool prepare_side(Arena *arena, const CompareJob *job, Side *sides, int index, Error *error)
{
    Side *side = &sides[index];
    *side = (Side){.name = job->builds[index],
                   .folder = arena_format(arena, "%s/%d", job->folder, index),
                   .seconds = job->seconds};
    if (job->uses_gpu) side->name = index ? "the GPU" : "the emulator";
    if (!*side->name) side->name = NO_FLAGS;
    if (mkdir(side->folder, S_IRWXU) != 0) return error_set(error, "%s: %s", side->folder, strerror(errno));
    if (job->uses_gpu && index) {
        side->program = sides[0].program;
        side->program.options.uses_gpu = true;
        return true;
    }
    side->program = (ProgramRun){.arguments = job->arguments, .options = {.gpu = job->gpu, .workers = 1}};
    return program_build(arena, job->source, job->builds[index], job->uses_gpu, side->folder, &side->program, error);
}

static bool run_and_compare(Arena *arena, Side *sides, CompareReport *report, Error *error)
{
    for (int side = 0; side < 2; side++) {
        sides[side].first = (SideRun){0};
        if (!side_run(arena, &sides[side], &sides[side].first, error)) return false;
    }
    return compare_launches(arena, sides, report, error);
}

// The emulator's approximations are closer than a GPU's, so builds that agree here need not agree there.
static bool compare_at_worst(Arena *arena, Side *sides, CompareReport *report, Error *error)
{
    const char *flags = arena_format(arena, "%s %s", sides[0].name, sides[1].name);
    if (report->difference || (!strstr(flags, "fast_math") && !strstr(flags, "-prec-"))) return true;
    sides[0].program.options.errs_most = sides[1].program.options.errs_most = true;
    if (!run_and_compare(arena, sides, report, error)) return false;
    if (report->difference)
        STRINGS_ADD(arena, report->notes,
                    "approximate results were taken to be one bit off, as PTX allows; a GPU's may be closer");
    return true;
}

static bool compare_sides(Arena *arena, const CompareJob *job, Side *sides, CompareReport *report, Error *error)
{
    if (!prepare_side(arena, job, sides, 0, error) || !prepare_side(arena, job, sides, 1, error)) return false;
    for (int side = 0; side < 2; side++) report->builds[side] = sides[side].name;
    if (!run_and_compare(arena, sides, report, error) || !compare_at_worst(arena, sides, report, error)) return false;
    // On the GPU's side, kernels print twice.
    bool is_same_output = outputs_agree(&sides[0].first, &sides[1].first);
    if (report->difference) {
        if (is_same_output) STRINGS_ADD(arena, report->notes, "this does not show in what the program prints");
        return true;
    }
    if (!report->launches)
        return error_set(error, "%s launches no kernel, and exits with status %d; there is nothing to compare",
                         job->source, sides[0].first.status);
    note_shared_failure(arena, sides[0].first.launches, report);
    return is_same_output || job->uses_gpu || compare_outputs(arena, sides, report, error);
}

const CompareReport *compare_run(Arena *arena, const CompareJob *job, Error *error)
{
    Side sides[2] = {0};
    CompareReport report = {.schema = REPORT_SCHEMA, .version = CUWIDTH_VERSION};
    return compare_sides(arena, job, sides, &report, error) ? schema_copy(arena, &COMPARE_REPORT_SCHEMA, &report)
                                                            : NULL;
}
