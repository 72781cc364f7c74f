#include "report/entry.h"

#include <stdlib.h>

#include "report/rules.h"

static const char *const HIDDEN_NAMES[] = {[HIDDEN_IN_TOOLKIT] = "toolkit", [HIDDEN_EXCLUDED] = "excluded"};
static const char *const CONFIRM_STATUS_NAMES[] = {
    [CONFIRM_NOT_TRIED] = "not_tried", [CONFIRM_NOT_CONFIRMED] = "not_confirmed", [CONFIRM_CONFIRMED] = "confirmed"};

const Schema RULE_SCHEMA = ENUM_BY_FUNCTION(Rule, rule_name, RULE_COUNT);
const Schema LEVEL_SCHEMA = ENUM_BY_FUNCTION(Level, level_name, LEVEL_ERROR + 1);
const Schema VERDICT_SCHEMA = ENUM_BY_FUNCTION(Verdict, verdict_name, VERDICT_SKIPPED + 1);
const Schema CONFIRM_STATUS_SCHEMA = ENUM_BY_TABLE(ConfirmStatus, CONFIRM_STATUS_NAMES);
static const Schema CAUSE_SCHEMA = ENUM_BY_TABLE(Cause, CAUSE_NAMES);
static const Schema HIDDEN_SCHEMA = ENUM_BY_TABLE(Hidden, HIDDEN_NAMES);

static bool has_witness(const void *owner)
{
    const ReportedFinding *finding = owner;
    return finding->witness || finding->host;
}

// clang-format off
const Schema PLACE_SCHEMA = STRUCT(ReportedPlace,
    {"file", FIELD(ReportedPlace, file), KEY_NULLABLE},
    {"line", FIELD(ReportedPlace, line), KEY_NULLABLE},
    {"column", FIELD(ReportedPlace, column)},
    {"ptx_line", FIELD(ReportedPlace, ptx_line)});

const Schema KERNEL_SCHEMA = STRUCT(ReportedKernel,
    {"name", FIELD(ReportedKernel, name), KEY_ALWAYS},
    {"symbol", FIELD(ReportedKernel, symbol), KEY_ALWAYS},
    {"input", FIELD(ReportedKernel, input), KEY_ALWAYS},
    {"target", FIELD(ReportedKernel, target)},
    {"verdict", FIELD_AS(ReportedKernel, verdict, &VERDICT_SCHEMA), KEY_ALWAYS},
    {"reason", FIELD(ReportedKernel, reason)},
    {"lacks_ptx", FIELD(ReportedKernel, lacks_ptx)},
    {"unoptimised", FIELD(ReportedKernel, is_unoptimised)},
    {"unoptimised_problem", FIELD(ReportedKernel, unoptimised_problem)},
    {"settled_by", FIELD(ReportedKernel, settled_by)},
    {NULL, FIELD_AS(ReportedKernel, place, POINTER_TO(&PLACE_SCHEMA))},
    {"declaration", FIELD(ReportedKernel, declaration)},
    {"digest", FIELD(ReportedKernel, digest)},
    {"undecided_at", FIELD_AS(ReportedKernel, undecided_at, POINTER_TO(&PLACE_SCHEMA))},
    {"assumptions", FIELD(ReportedKernel, assumptions)},
    {"assumption_remarks", FIELD_AS(ReportedKernel, assumption_remarks, MAP_OF(&NAMED_TEXT_SCHEMA))},
    {"deliberate_wraps", FIELD_AS(ReportedKernel, deliberate_wraps, LIST_OF(&PLACE_SCHEMA))},
    {"launch_sites", FIELD_AS(ReportedKernel, launch_sites, LIST_OF(&PLACE_SCHEMA))},
    {"host_problem", FIELD(ReportedKernel, host_problem)},
    {"targets", FIELD(ReportedKernel, targets)});

static const Schema EXCERPT_SCHEMA = STRUCT(Excerpt,
    {"statement", FIELD(Excerpt, statement), KEY_ALWAYS},
    {"before", FIELD(Excerpt, before), KEY_ALWAYS},
    {"marked", FIELD(Excerpt, marked), KEY_ALWAYS},
    {"after", FIELD(Excerpt, after), KEY_ALWAYS});

const Schema SITE_SCHEMA = STRUCT(ReportedSite,
    {"function", FIELD(ReportedSite, function)},
    {"statements", FIELD(ReportedSite, statements)},
    {"copy", FIELD(ReportedSite, copy)},
    {"copies", FIELD(ReportedSite, copies)},
    {"narrow", FIELD(ReportedSite, narrow)},
    {"wide", FIELD(ReportedSite, wide)},
    {"bits", FIELD(ReportedSite, bits)});

const Schema EDIT_SCHEMA = STRUCT(ReportedEdit,
    {"line", FIELD(ReportedEdit, line), KEY_ALWAYS},
    {"column", FIELD(ReportedEdit, column), KEY_ALWAYS},
    {"length", FIELD(ReportedEdit, length), KEY_ALWAYS},
    {"text", FIELD(ReportedEdit, text), KEY_ALWAYS});

static const Schema WIDENING_SCHEMA = STRUCT(WideningPrice,
    {"registers", FIELD(WideningPrice, registers), KEY_ALWAYS},
    {"registers_wide", FIELD(WideningPrice, registers_wide), KEY_ALWAYS},
    {"instructions", FIELD(WideningPrice, instructions), KEY_ALWAYS},
    {"instructions_wide", FIELD(WideningPrice, instructions_wide), KEY_ALWAYS});

const Schema CONFIRMATION_SCHEMA = STRUCT(ReportedConfirmation,
    {"status", FIELD_AS(ReportedConfirmation, status, &CONFIRM_STATUS_SCHEMA), KEY_ALWAYS},
    {"reason", FIELD(ReportedConfirmation, reason), KEY_ALWAYS},
    {"device", FIELD(ReportedConfirmation, device)},
    {"ran_alone", FIELD(ReportedConfirmation, ran_alone)});

// What identifies and ranks a finding comes first, so that a line of the report can be cut short.
const Schema FINDING_SCHEMA = STRUCT(ReportedFinding,
    {"rule", FIELD_AS(ReportedFinding, rule, &RULE_SCHEMA), KEY_ALWAYS},
    {"level", FIELD_AS(ReportedFinding, level, &LEVEL_SCHEMA), KEY_ALWAYS},
    {"kernel", FIELD(ReportedFinding, kernel), KEY_NULLABLE},
    {"kernel_name", FIELD(ReportedFinding, kernel_name)},
    {"input", FIELD(ReportedFinding, input)},
    {"target", FIELD(ReportedFinding, target)},
    {"digest", FIELD(ReportedFinding, digest)},
    {NULL, FIELD_AS(ReportedFinding, place, &PLACE_SCHEMA)},
    {"macro", FIELD(ReportedFinding, macro)},
    {"message", FIELD(ReportedFinding, message), KEY_ALWAYS},
    {"cause", FIELD_AS(ReportedFinding, cause, &CAUSE_SCHEMA), .none = CAUSE_NONE},
    {"workload", FIELD(ReportedFinding, workload)},
    {"workload_bytes", DIGITS(ReportedFinding, workload_bytes), KEY_WITH_LAST},
    {"oddity", FIELD(ReportedFinding, oddity)},
    {"strangeness", FIELD(ReportedFinding, strangeness), .is_written = has_witness},
    {"unoptimised", FIELD(ReportedFinding, is_unoptimised)},
    {"instantiated_with", FIELD(ReportedFinding, instantiated_with)},
    {"hidden", FIELD_AS(ReportedFinding, hidden, &HIDDEN_SCHEMA)},
    {"ignored_because", FIELD(ReportedFinding, ignored_because)},
    {"price", FIELD(ReportedFinding, price)},
    {"widening", FIELD_AS(ReportedFinding, widening, POINTER_TO(&WIDENING_SCHEMA))},
    {"targets", FIELD(ReportedFinding, targets)},
    {"repair", FIELD(ReportedFinding, repair), .none = NO_INDEX},
    {"confirmation", FIELD_AS(ReportedFinding, confirmation, POINTER_TO(&CONFIRMATION_SCHEMA))},
    {"gpu", FIELD(ReportedFinding, gpu)},
    {"declaration", FIELD(ReportedFinding, declaration)},
    {"details", FIELD(ReportedFinding, details)},
    {"fix", FIELD(ReportedFinding, fix)},
    {"edits", FIELD_AS(ReportedFinding, edits, LIST_OF(&EDIT_SCHEMA))},
    {"source", FIELD_AS(ReportedFinding, source, POINTER_TO(&EXCERPT_SCHEMA))},
    {"site", FIELD_AS(ReportedFinding, site, POINTER_TO(&SITE_SCHEMA))},
    {"host", FIELD_AS(ReportedFinding, host, POINTER_TO(&HOST_SCHEMA))},
    {"limit", FIELD(ReportedFinding, limit)},
    {"assumption", FIELD(ReportedFinding, assumption)},
    {"value", FIELD(ReportedFinding, value)},
    {"launch", FIELD(ReportedFinding, launch)},
    {"effect", FIELD(ReportedFinding, effect)},
    {"witness", FIELD_AS(ReportedFinding, witness, POINTER_TO(&WITNESS_SCHEMA))});

const Schema UNCHECKED_SCHEMA = STRUCT(Unchecked,
    {"file", FIELD(Unchecked, file), KEY_ALWAYS},
    {"what", FIELD(Unchecked, what), KEY_ALWAYS},
    {"reason", FIELD(Unchecked, reason), KEY_ALWAYS},
    {"line", FIELD(Unchecked, line)});

static const Schema PENDING_COMMENT_SCHEMA = STRUCT(PendingComment,
    {"origin", FIELD(PendingComment, origin)},
    {"finding", FIELD_AS(PendingComment, finding, &FINDING_SCHEMA)});

static const Schema PENDING_UNCHECKED_SCHEMA = STRUCT(PendingUnchecked,
    {"origin", FIELD(PendingUnchecked, origin)},
    {"unchecked", FIELD_AS(PendingUnchecked, unchecked, &UNCHECKED_SCHEMA)});

static const Schema BASIS_SCHEMA = STRUCT(EntryBasis,
    {"symbol", FIELD(EntryBasis, symbol)},
    {"name", FIELD(EntryBasis, name)},
    {"patterns", FIELD(EntryBasis, patterns)},
    {"premises", FIELD(EntryBasis, premises)});

const Schema ENTRY_SCHEMA = STRUCT(Entry,
    {"unit", FIELD(Entry, unit)},
    {"step", FIELD(Entry, step)},
    {"error", FIELD(Entry, error)},
    {"kernel", FIELD_AS(Entry, kernel, POINTER_TO(&KERNEL_SCHEMA))},
    {"findings", FIELD_AS(Entry, findings, LIST_OF(&FINDING_SCHEMA))},
    {"comments", FIELD_AS(Entry, comments, MAP_OF(&PENDING_COMMENT_SCHEMA))},
    {"unchecked", FIELD_AS(Entry, unchecked, MAP_OF(&PENDING_UNCHECKED_SCHEMA))},
    {"lacking", FIELD_AS(Entry, lacking, MAP_OF(&NAMED_TEXT_SCHEMA))},
    {"used", FIELD(Entry, used)},
    {"targets", FIELD(Entry, targets)},
    {"has_host_calls", FIELD(Entry, has_host_calls)},
    {"basis", FIELD_AS(Entry, basis, POINTER_TO(&BASIS_SCHEMA))});
// clang-format on

Entry *entry_copy(Arena *arena, const Entry *entry)
{
    return schema_copy(arena, &ENTRY_SCHEMA, entry);
}

Entry entry_replacing(Arena *arena, const Entry *entry, const char *from, const char *to)
{
    return *(Entry *)schema_copy_replacing(arena, &ENTRY_SCHEMA, entry, from, to);
}

Entry *error_entry(Arena *arena, const char *message)
{
    return entry_copy(arena, &(Entry){.error = message});
}

bool entry_is_empty(const Entry *entry)
{
    return !*entry->error && !entry->kernel && !entry->findings.count && !entry->comments.count &&
           !entry->unchecked.count && !entry->lacking.count && !entry->used.count && !entry->has_host_calls;
}

static int compare_positions(const void *a, const void *b)
{
    const Entry *left = a, *right = b;
    if (left->unit != right->unit) return left->unit < right->unit ? -1 : 1;
    return (left->step > right->step) - (left->step < right->step);
}

void entries_sort(EntryList entries)
{
    if (entries.count) qsort(entries.items, entries.count, sizeof(Entry), compare_positions);
}
