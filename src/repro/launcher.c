#include "repro/launcher.h"

#include <float.h>
#include <math.h>

#include "check/replay/playback.h"
#include "front/load/demangle.h"
#include "ir/code/floating.h"
#include "repro/helpers.h"
#include "target/limits.h"

enum {
    ALLOCATION_ALIGNMENT = 256,   // of cudaMalloc
    LARGEST_FULL_FILL = 16 << 20, // a larger buffer is filled only where the block reads it
    // For a kernel that may not end. The first is for one that should take a moment.
    SHORT_SECONDS = 5,
    LONG_SECONDS = 60,
};

typedef struct {
    Arena *arena;
    const LauncherRequest *request;
    const Launch *launch;
    Listing body;         // of `main`
    const char **buffers; // their variables
    HelperSet helpers;
} Launcher;

static const char *address_text(const Launcher *it, uint32_t buffer, Wide offset)
{
    if (!offset) return it->buffers[buffer];
    return arena_format(it->arena, "%s %c %s", it->buffers[buffer], offset < 0 ? '-' : '+',
                        wide_text(wide_abs(offset)).text);
}

static const char *pointer_text(const Launcher *it, uint32_t buffer, Wide address)
{
    return address_text(it, buffer, (int64_t)((uint64_t)address - it->launch->buffers[buffer].address));
}

static bool is_pointer(const Launcher *it, const LaunchField *field)
{
    return field->kind == SOURCE_POINTER && field->buffer < it->launch->buffer_count;
}

static const char *field_integer_type(const Launcher *it, const LaunchField *field)
{
    return integer_type_name(it->arena, 8 * field->bytes, field->kind == SOURCE_SIGNED);
}

typedef struct {
    const char *type, *value;
} Typed;

static Typed argument_text(const Launcher *it, const LaunchField *field)
{
    if (is_pointer(it, field)) return (Typed){"char *", pointer_text(it, field->buffer, field->value)};
    Type type = field->bytes == sizeof(float) ? TYPE_F32 : TYPE_F64;
    double number = float_value(type, (uint64_t)field->value);
    if (field->kind == SOURCE_FLOAT && field->bytes >= sizeof(float) && isfinite(number))
        return (Typed){type == TYPE_F32 ? "float" : "double", arena_format(it->arena, "%.17g", number)};
    return (Typed){field_integer_type(it, field), integer_literal(it->arena, field->value)};
}

static void add_buffer(Launcher *it, uint32_t index)
{
    const LaunchBuffer *buffer = &it->launch->buffers[index];
    const char *name = it->buffers[index];
    if (buffer->is_variable) {
        listing_add(&it->body, "    char *%s;", name);
        if (it->request->kernel)
            listing_add(&it->body, "    repro::must(cudaGetSymbolAddress((void **)&%s, ::%s));", name,
                        demangle(it->arena, buffer->name));
        else
            listing_add(&it->body, "    repro::must(cudaLibraryGetGlobal((void **)&%s, nullptr, library, %s));", name,
                        string_literal(it->arena, buffer->name));
        return;
    }
    Stretch allocated = it->request->experiment->buffers[index].allocated;
    int64_t before = -allocated.first + (int64_t)((buffer->address + (uint64_t)allocated.first) % ALLOCATION_ALIGNMENT);
    Wide bytes = wide_max((Wide)before + allocated.end, 1);
    it->helpers |= HELPER_ZEROS;
    listing_add(&it->body, "    char *%s = repro::zeros(%s)%s; // %s", name, wide_text(bytes).text,
                before ? arena_format(it->arena, " + %s", wide_text(before).text) : "",
                bytes_text(it->arena, (double)bytes));
}

// The records from `first` to before `end` hold what the field has in `first`, and go on from there as it does.
static void add_fill(Launcher *it, uint32_t index, const LaunchField *field, Wide first, Wide end)
{
    Arena *arena = it->arena;
    Wide value = launch_field_value(field, first), stride = it->launch->buffers[index].record_bytes;
    Wide step = first + 1 < end ? launch_field_value(field, first + 1) - value : 0;
    if (first >= end || (!value && !step)) return;
    LaunchField start = *field;
    start.value = value;
    Typed typed = argument_text(it, &start);
    if (is_pointer(it, field)) typed = (Typed){"int64_t", arena_format(arena, "(int64_t)(%s)", typed.value)};
    it->helpers |= HELPER_FILL;
    listing_add(&it->body, "    repro::fill<%s><<<64, 256>>>(%s, %s, %s, %s, %s);%s%s", typed.type,
                address_text(it, index, first * stride + field->offset), wide_text(stride).text,
                wide_text(end - first).text, typed.value, integer_literal(arena, step), *field->name ? " // " : "",
                comment_text(arena, field->name));
}

// A field is constant before the pointer, then rises to its limit, and may change to a late value.
static void add_field(Launcher *it, uint32_t index, const LaunchField *field)
{
    const BufferPlan *plan = &it->request->experiment->buffers[index];
    Wide stride = it->launch->buffers[index].record_bytes;
    if (!stride) {
        if (field->offset + field->bytes <= (Wide)plan->allocated.end) add_fill(it, index, field, 0, 1);
        return;
    }
    bool is_large = plan->allocated.end - plan->allocated.first > LARGEST_FULL_FILL;
    Stretch filled = is_large && it->request->grid != GRID_WHOLE ? plan->used : plan->allocated;
    Wide first = wide_ceiling_divide((Wide)filled.first - field->offset, stride);
    Wide end = wide_floor_divide((Wide)filled.end - field->offset - field->bytes, stride) + 1;
    Wide late = field->late_from ? field->late_from : end;
    Wide level = field->step > 0 ? wide_floor_divide(field->limit - field->value, field->step) + 1 : late;
    Wide ends[] = {field->step ? 0 : first, wide_min(level, late), late, end};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        Wide piece_end = wide_max(first, wide_min(ends[i], end));
        add_fill(it, index, field, first, piece_end);
        first = piece_end;
    }
}

static void add_contents(Launcher *it, uint32_t index)
{
    const LaunchBuffer *buffer = &it->launch->buffers[index];
    const BufferPlan *plan = &it->request->experiment->buffers[index];
    for (uint32_t i = 0; i < buffer->field_count; i++) add_field(it, index, &buffer->fields[i]);
    if (plan->mark)
        listing_add(&it->body, "    repro::must(cudaMemset(%s, %#x, %s)); // some data that is not zero",
                    address_text(it, index, plan->marked.first), plan->mark,
                    wide_text(plan->marked.end - plan->marked.first).text);
}

// A struct is given as bytes, so that it needs neither its type's name nor a constructor.
static const char *add_struct(Launcher *it, const LaunchField *fields, uint32_t count, uint64_t bytes)
{
    const char *first = count ? fields->name : "unused";
    const char *name = listing_name(&it->body, arena_text(it->arena, first, strcspn(first, ".[+")));
    listing_add(&it->body, "    alignas(16) char %s[%s] = {};", name, wide_text(wide_max(bytes, 1)).text);
    for (const LaunchField *field = fields; field < fields + count; field++) {
        if (!field->value) continue;
        Typed typed = argument_text(it, field);
        it->helpers |= HELPER_PUT;
        listing_add(&it->body, "    repro::put<%s>(%s + %s, %s); // %s", typed.type, name,
                    wide_text(field->offset).text, typed.value, comment_text(it->arena, field->name));
    }
    return name;
}

// Returns its address.
static const char *add_argument(Launcher *it, const LaunchField *fields, uint32_t count, uint64_t bytes)
{
    if (count != 1 || fields->bytes != bytes) return add_struct(it, fields, count, bytes);
    Typed typed = argument_text(it, fields);
    if (is_pointer(it, fields) && typed.value == it->buffers[fields->buffer])
        return arena_format(it->arena, "&%s", typed.value);
    const char *name = listing_name(&it->body, fields->name);
    listing_add(&it->body, "    %s%s%s = %s;", typed.type, is_pointer(it, fields) ? "" : " ", name, typed.value);
    return arena_format(it->arena, "&%s", name);
}

static void add_arguments(Launcher *it)
{
    const Program *program = it->request->program;
    const LaunchField *field = it->launch->arguments, *end = field + it->launch->argument_count;
    StringList addresses = {0};
    for (uint32_t i = 0; i < program->functions->parameter_count; i++) {
        const LaunchField *first = field;
        while (field < end && field->parameter == i) field++;
        uint64_t bytes = program->variables[program->functions->parameters[i].index].bytes;
        STRINGS_ADD(it->arena, addresses, add_argument(it, first, (uint32_t)(field - first), bytes));
    }
    listing_add(&it->body, "    void *arguments[] = {%s};",
                addresses.count ? strings_join(it->arena, addresses, ", ") : "nullptr");
}

static const char *shape_text(Arena *arena, const uint32_t *sides)
{
    return sides[1] == 1 && sides[2] == 1 ? arena_format(arena, "dim3(%u)", sides[0])
                                          : arena_format(arena, "dim3(%u, %u, %u)", sides[0], sides[1], sides[2]);
}

static void add_launch(Launcher *it)
{
    const LauncherRequest *request = it->request;
    const char *shared = integer_literal(it->arena, request->experiment->dynamic_shared_bytes);
    const char *const grids[] = {
        [GRID_WHOLE] = shape_text(it->arena, it->launch->grid), [GRID_ONE_BLOCK] = "dim3(1)", [GRID_EITHER] = "GRID"};
    if (request->experiment->dynamic_shared_bytes > MAX_STATIC_SHARED_BYTES)
        listing_add(&it->body,
                    "    repro::must(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, %s));",
                    shared);
    if (request->experiment->may_hang) {
        it->helpers |= HELPER_DEADLINE;
        listing_add(&it->body, "    repro::set_deadline(%d);",
                    request->experiment->is_complete && request->grid != GRID_WHOLE ? SHORT_SECONDS : LONG_SECONDS);
    }
    listing_add(&it->body, "    repro::finish(cudaLaunch%sKernel(kernel, %s, %s, arguments, %s));",
                program_syncs_grid(request->program) ? "Cooperative" : "", grids[request->grid],
                shape_text(it->arena, it->launch->block), shared);
}

static void add_expectation(Launcher *it, const ExpectedValue *expected)
{
    Arena *arena = it->arena;
    const LaunchBuffer *buffer = &it->launch->buffers[expected->buffer];
    const char *label = string_literal(arena, buffer_place_text(arena, buffer, expected->offset));
    const char *address = address_text(it, expected->buffer, expected->offset);
    if (type_is_float(expected->type)) {
        it->helpers |= HELPER_EXPECT_NEAR;
        listing_add(&it->body, "    repro::expect_near<%s>(%s, %s, %.*g, %.3g);",
                    expected->type == TYPE_F32 ? "float" : "double", label, address,
                    expected->type == TYPE_F32 ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG,
                    float_value(expected->type, (uint64_t)expected->right), expected->tolerance);
        return;
    }
    it->helpers |= expected->must_change ? HELPER_EXPECT_CHANGE : HELPER_EXPECT;
    listing_add(&it->body, "    repro::expect%s<%s>(%s, %s, %s);", expected->must_change ? "_change" : "",
                integer_type_name(arena, type_bits(expected->type), type_is_signed(expected->type)), label, address,
                expected->pointee == NO_INDEX
                    ? integer_literal(arena, expected->right)
                    : arena_format(arena, "(int64_t)(%s)", pointer_text(it, expected->pointee, expected->right)));
}

static void add_kernel(Launcher *it)
{
    if (it->request->kernel) {
        listing_add(&it->body, "    const void *kernel = (const void *)%s;", it->request->kernel);
        return;
    }
    listing_add(&it->body,
                "    cudaLibrary_t library;\n"
                "    const void *kernel;\n"
                "    repro::must(cudaLibraryLoadData(&library, repro_ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));\n"
                "    repro::must(cudaLibraryGetKernel((cudaKernel_t *)&kernel, library, %s));",
                string_literal(it->arena, it->request->program->functions->name));
}

void launcher_write(Listing *listing, const LauncherRequest *request)
{
    Arena *arena = listing->arena;
    const Launch *launch = request->launch;
    Launcher it = {arena,
                   request,
                   launch,
                   {.arena = arena},
                   ARENA_NEW(arena, const char *, launch->buffer_count),
                   HELPER_MUST | HELPER_FINISH};
    for (uint32_t i = 0; i < launch->buffer_count; i++) it.buffers[i] = listing_name(&it.body, launch->buffers[i].name);
    add_kernel(&it);
    for (uint32_t i = 0; i < launch->buffer_count; i++) add_buffer(&it, i);
    if (request->experiment->presets_counter)
        listing_add(&it.body, "    // The counter starts where the atomics of the launch's other threads take it.");
    for (uint32_t i = 0; i < launch->buffer_count; i++) add_contents(&it, i);
    add_arguments(&it);
    add_launch(&it);
    FOR_EACH (expected, request->experiment->expectations) add_expectation(&it, expected);
    helpers_write_program(listing, it.helpers, &it.body);
}
