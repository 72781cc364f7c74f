#include "repro/host.h"

#include "front/source/lexer.h"
#include "repro/compile.h"
#include "repro/helpers.h"

typedef struct {
    Arena *arena;
    const ReportedFinding *finding;
    const ReportedHost *host;
    Listing body; // of `main`
    HelperSet helpers;
    StringList names; // of the steps so far; the last is the faulty value
    uint32_t faulty;  // among the call's values
} HostWriter;

static const char *with_new_names(const HostWriter *it, const char *code)
{
    StringList parts = {0};
    const char *done = code;
    for (Lexeme at = lexeme_first(code, code + strlen(code)); at.length; at = lexeme_next(at))
        for (uint32_t i = 0; i < it->names.count; i++) {
            if (!lexeme_is(at, it->host->steps.items[i].name)) continue;
            STRINGS_ADD(it->arena, parts, arena_text(it->arena, done, (size_t)(at.text - done)), it->names.items[i]);
            done = at.text + at.length;
        }
    STRINGS_ADD(it->arena, parts, done);
    return strings_join(it->arena, parts, "");
}

static const char *step_remark(Arena *arena, const HostStep *step)
{
    StringList parts = {0};
    if (step->line) STRINGS_ADD(arena, parts, arena_format(arena, "line %u", step->line));
    if (!string_equals(step->exact, step->actual))
        STRINGS_ADD(arena, parts, arena_format(arena, "%s, not %s", step->actual, step->exact));
    return parts.count ? arena_format(arena, " // %s", strings_join(arena, parts, ": ")) : "";
}

static void add_steps(HostWriter *it)
{
    listing_add(&it->body,
                "    // The host's arithmetic, in its types. `volatile` keeps the compiler from working it out.");
    FOR_EACH (step, it->host->steps) {
        const char *code = with_new_names(it, step->code);
        const char *name = listing_name(&it->body, *step->input ? step->input : step->name);
        if (string_equals(step->type, "float") || string_equals(step->type, "double")) it->helpers |= HELPER_MATHS;
        listing_add(&it->body, "    volatile %s %s = %s;%s", step->type, name, code, step_remark(it->arena, step));
        STRINGS_ADD(it->arena, it->names, name);
    }
}

static const char *value_text(const HostWriter *it, uint32_t index)
{
    return index == it->faulty ? it->names.items[it->names.count - 1]
                               : integer_literal(it->arena, it->host->values.items[index].actual);
}

static const char *shape_text(const HostWriter *it, uint32_t first)
{
    return arena_format(it->arena, "dim3(%s, %s, %s)", value_text(it, first), value_text(it, first + 1),
                        value_text(it, first + 2));
}

// The hardware refuses a shape whatever the kernel is.
static void add_refused_launch(HostWriter *it)
{
    it->helpers |= HELPER_ACCEPTED | HELPER_EMPTY_KERNEL;
    if (it->faulty == SHARED_VALUE) {
        listing_add(&it->body,
                    "    repro::accepted(\"Asking for that much shared memory\",\n"
                    "        cudaFuncSetAttribute(repro::empty, cudaFuncAttributeMaxDynamicSharedMemorySize, %s));",
                    value_text(it, SHARED_VALUE));
        return;
    }
    listing_add(&it->body, "    repro::empty<<<%s, %s>>>();\n    repro::accepted(\"The launch\", cudaGetLastError());",
                shape_text(it, FIRST_GRID_VALUE), shape_text(it, FIRST_BLOCK_VALUE));
}

static void add_comparison(HostWriter *it, const char *label, const char *value)
{
    it->helpers |= HELPER_COMPARE;
    listing_add(&it->body, "    repro::compare(%s, %s, \"%s\");", string_literal(it->arena, label), value,
                wide_text(it->host->values.items[it->faulty].exact).text);
}

// A call that would succeed, and only do too little, is left out: the value says it all.
static void add_call(HostWriter *it)
{
    const HostPassed *passed = &it->host->values.items[it->faulty];
    const char *value = value_text(it, it->faulty), *callee = it->host->callee;
    bool is_launch = it->host->call == CALL_LAUNCH, is_wrong = passed->actual != passed->exact;
    listing_add(&it->body, "    // The project's call: %s", comment_text(it->arena, it->finding->launch));
    if (is_wrong)
        add_comparison(it, is_launch ? passed->name : arena_format(it->arena, "%s of %s", passed->name, callee), value);
    if (is_launch && it->faulty > SHARED_VALUE) {
        it->helpers |= HELPER_RECEIVED;
        add_comparison(it, "What a kernel gets", arena_format(it->arena, "repro::received(%s)", value));
    } else if (is_launch &&
               (!is_wrong || passed->actual > INT32_MAX || (!passed->actual && it->faulty < SHARED_VALUE))) {
        add_refused_launch(it);
    } else if (string_after(callee, "cudaMalloc") && passed->actual > passed->exact) {
        it->helpers |= HELPER_ACCEPTED;
        listing_add(&it->body, "    void *allocated;\n    repro::accepted(\"cudaMalloc\", cudaMalloc(&allocated, %s));",
                    value);
    }
}

const char *reproduce_host_fault(Arena *arena, const ReportedFinding *finding, Error *error)
{
    const ReportedHost *host = finding->host;
    HostWriter it = {arena, finding, host, {.arena = arena}, .helpers = HELPER_MUST};
    while (it.faulty < host->values.count && !string_equals(host->values.items[it.faulty].name, host->faulty))
        it.faulty++;
    if (it.faulty == host->values.count) {
        error_set(error, "its witness does not give the value of %s", host->faulty);
        return NULL;
    }
    add_steps(&it);
    add_call(&it);
    Listing listing = {.arena = arena};
    listing_heading(&listing, finding, "", true);
    helpers_write_program(&listing, it.helpers, &it.body);
    const char *text = listing_text(&listing);
    return reproducer_builds(arena, text, (StringList){0}, error) ? text : NULL;
}
