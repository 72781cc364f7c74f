#include "report/baseline_item.h"

#include "front/load/demangle.h"
#include "report/rules.h"

// clang-format off
const Schema BASELINE_ITEM_SCHEMA = STRUCT(BaselineItem,
    {"file", FIELD(BaselineItem, file)},
    {NULL, FIELD_AS(BaselineItem, site, &SITE_SCHEMA)},
    {"message", FIELD(BaselineItem, message)},
    {"rule", FIELD(BaselineItem, rule), KEY_REQUIRED},
    {"level", FIELD_AS(BaselineItem, level, &LEVEL_SCHEMA), KEY_REQUIRED},
    {"targets", FIELD(BaselineItem, traits[BUILD_TARGET])},
    {"inputs", FIELD(BaselineItem, traits[BUILD_INPUT])},
    {"declarations", FIELD(BaselineItem, traits[BUILD_DECLARATION])},
    {"kernels", FIELD(BaselineItem, kernels)},
    {"kernel", FIELD(BaselineItem, kernel)},
    {"statement", FIELD(BaselineItem, statement)},
    {"digest", FIELD(BaselineItem, digest)});
// clang-format on

BaselineItem baseline_item(Arena *arena, const ReportedFinding *finding)
{
    BaselineItem item = {.file = path_name(finding->place.file),
                         .site = finding->site ? *finding->site : (ReportedSite){.function = ""},
                         .message = "",
                         .rule = rule_name(finding->rule),
                         .level = finding->level};
    item.site.narrow = (StringList){0};
    if (finding->rule == RULE_UNUSED_COMMENT && finding->source)
        item.message = strings_join(arena, string_split(arena, finding->source->marked, " \t\r\n"), " ");
    // It names the member that differs.
    if (finding->rule == RULE_LAYOUT_MISMATCH) item.message = finding->message;
    return item;
}

const char *baseline_kernel_name(const ReportedFinding *finding)
{
    return IS_LAUNCH_RULE(finding->rule) ? "" : finding->kernel_name;
}

KernelBuildList builds_of_kernel(Arena *arena, const ReportedKernel *kernel)
{
    // An internal symbol can differ from one target to the next.
    const char *name = demangle(arena, kernel->symbol), *input = kernel->input;
    // Triton's folders are named by hashes, and a binary's modules by numbers, which any change can shift.
    bool has_lasting_input = !path_has_extension(input, ".ptx") && !strchr(path_name(input), '#');
    StringList targets = kernel->targets.count ? kernel->targets : (StringList){(const char *[]){kernel->target}, 1, 1};
    KernelBuildList builds = {0};
    FOR_EACH_POINTER (target, targets)
        LIST_PUSH(arena, builds,
                  (KernelBuild){arena_format(arena, "%s\n%s\n%s", name, input, target),
                                {[BUILD_TARGET] = target,
                                 [BUILD_INPUT] = has_lasting_input ? input : "",
                                 [BUILD_DECLARATION] = kernel->declaration}});
    return builds;
}

KernelBuildList builds_of_finding(Arena *arena, const ReportedFinding *finding)
{
    return builds_of_kernel(arena, &(ReportedKernel){.symbol = finding->kernel,
                                                     .input = finding->input,
                                                     .target = finding->target,
                                                     .declaration = finding->declaration,
                                                     .targets = finding->targets});
}

bool is_tail_of(const char *tail, const char *path)
{
    size_t before = strlen(path) - strlen(tail);
    return string_ends_with(path, tail) && (!before || path[before - 1] == '/');
}

bool build_has_trait(const KernelBuild *build, BuildTrait trait, StringList values)
{
    FOR_EACH_POINTER (value, values)
        if (is_tail_of(value, build->traits[trait])) return true;
    return false;
}
