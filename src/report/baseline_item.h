// What writing a baseline and applying one have in common: the item that stands for a finding, and the builds of a
// kernel that an item can be limited to.
#ifndef CUWIDTH_REPORT_BASELINE_ITEM_H
#define CUWIDTH_REPORT_BASELINE_ITEM_H

#include "report/report.h"

// One name can stand for several builds of a kernel: for each target, from each input, and with other parameters (an
// overload, or a specialisation by Triton). An item that only some of them have lists the traits that set those apart.
typedef enum { BUILD_TARGET, BUILD_INPUT, BUILD_DECLARATION, BUILD_TRAITS } BuildTrait;

typedef struct {
    const char *file; // its last name
    ReportedSite site;
    const char *message; // for the rules whose site does not tell findings apart
    const char *rule;    // by name, since another version may have written it
    Level level;
    StringList traits[BUILD_TRAITS]; // each is empty where all builds have the finding
    StringList kernels;
    const char *kernel, *statement, *digest; // of format 1 only; see baseline_v1.c
} BaselineItem;

typedef LIST(BaselineItem) BaselineItemList;

extern const Schema BASELINE_ITEM_SCHEMA;

// What an item says of a finding, but for its kernels and their traits.
BaselineItem baseline_item(Arena *arena, const ReportedFinding *finding);
// "" for a fault in host code, which stays the same whichever kernel it is shown with.
const char *baseline_kernel_name(const ReportedFinding *finding);

typedef struct {
    const char *key; // equal only for the same kernel, input and target
    const char *traits[BUILD_TRAITS];
} KernelBuild;

typedef LIST(KernelBuild) KernelBuildList;

// One for each target.
KernelBuildList builds_of_kernel(Arena *arena, const ReportedKernel *kernel);
KernelBuildList builds_of_finding(Arena *arena, const ReportedFinding *finding);
// Whether one of the values is the build's. An input may be given by its path's tail.
bool build_has_trait(const KernelBuild *build, BuildTrait trait, StringList values);
// "b/c.cu" is a tail of "a/b/c.cu", and so is all of it.
bool is_tail_of(const char *tail, const char *path);

// Format 1, in baseline_v1.c.

// Sets `is_accepted` for each of the findings that the baseline's items name.
void baseline_v1_match(BaselineItemList items, FindingRefs findings, bool *is_accepted);
// What stays the same about a finding in all instances of a template, as text. SARIF's fingerprints hash it.
const char *finding_fingerprint(Arena *arena, const ReportedFinding *finding);

#endif
