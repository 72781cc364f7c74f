#include "repro/experiment.h"

#include <math.h>

#include "check/replay/playback.h"
#include "check/replay/replay_run.h"
#include "ir/code/floating.h"
#include "target/limits.h"

enum {
    MOST_STEPS = 1 << 24,
    MOST_ROOM = 128 << 20,
    MOST_WRITES = 1 << 16,
    MOST_EXPECTATIONS = 2,
    LONGEST_MARK = 16 << 20,
    MARK_REACH = 4096, // around one access, in a buffer whose used part is longer than that
    OVERRUN_ROOM = 4096,
    MOST_GROWTH = 1 << 30,   // of a buffer, beyond doubling
    LARGEST_FRAME = 1 << 24, // of local memory
    // Any number of these bytes make a float near 1, in each format. Buffers get different ones, so that a copy shows.
    FIRST_MARK = 0x3c,
    MARK_COUNT = 6,
};

// A GPU fuses and approximates in its own way, and adds up atomics in any order.
#define FLOAT_TOLERANCE 1e-3

// From the shortest program to the longest. The last is for a kernel that tests single bits.
typedef enum { MARK_NOTHING, MARK_EFFECT, MARK_ALL, MARK_ALL_WITH_ONES } Marking;

typedef struct {
    uint64_t address;
    Type type;
    bool is_own; // by the witness's thread
} Write;

typedef struct {
    ReplayRun run; // first, since the emulator's callbacks are given its address
    Background *unmarked;
    const Experiment *experiment;
    uint64_t shared_end; // of its accesses
    Stretch *used;       // by buffer
    int64_t *latest;     // likewise: the offset of an access, the witness's thread's last if it made any
    LIST(Write) writes;
    bool has_long_loop; // that the witness's thread entered late
    bool has_faulted;   // as a GPU would have
    RunStatus status;
} BlockRun;

static bool stretch_holds(Stretch stretch, int64_t offset, uint64_t bytes)
{
    return offset >= stretch.first && (Wide)offset + bytes <= stretch.end;
}

static Stretch stretch_join(Stretch a, Stretch b)
{
    if (a.first == a.end || b.first == b.end) return a.first == a.end ? b : a;
    return (Stretch){(int64_t)wide_min(a.first, b.first), (int64_t)wide_max(a.end, b.end)};
}

// The buffer that an address is in or near, or NO_INDEX.
static uint32_t locate(const Launch *launch, uint64_t address, int64_t *offset)
{
    uint64_t distance;
    uint32_t index = replay_nearest_buffer(launch, address, &distance);
    *offset = (int64_t)offset_from_buffer(launch, index, address);
    if (index == NO_INDEX) return NO_INDEX;
    const LaunchBuffer *buffer = &launch->buffers[index];
    return distance <= (buffer->is_variable ? 0 : buffer->bytes + MOST_GROWTH) ? index : NO_INDEX;
}

static Scalar marked_background(const void *context, uint64_t address)
{
    const BlockRun *block = context;
    int64_t offset;
    uint32_t index = locate(block->run.request->launch, address, &offset);
    if (index == NO_INDEX || !block->experiment->buffers[index].mark) return block->unmarked(context, address);
    const BufferPlan *plan = &block->experiment->buffers[index];
    return (Scalar){shadowed_raw(stretch_holds(plan->marked, offset, 1) ? plan->mark : 0), address, 1};
}

static void note_writes(BlockRun *block, const Thread *thread, const ThreadAccess *access)
{
    Type type = thread->instruction->operation.type;
    unsigned bytes = (unsigned)wide_min(wide_max(type_bits(type) / 8, 1), wide_min(access->bytes, sizeof(uint64_t)));
    if (type != TYPE_F32 && type != TYPE_F64) type = integer_type(8 * bytes, true);
    bool is_own = thread == block->run.thread;
    for (unsigned at = 0; at < access->bytes && block->writes.count < (is_own ? 2 : 1) * MOST_WRITES; at += bytes)
        LIST_PUSH(block->run.arena, block->writes, (Write){access->address + at, type, is_own});
}

static void note_global_access(BlockRun *block, const Thread *thread, const ThreadAccess *access)
{
    int64_t offset;
    uint32_t index = locate(block->run.request->launch, access->address, &offset);
    if (index == NO_INDEX) {
        block->has_faulted |= access->address - MODULE_VARIABLES > WINDOW_BYTES;
        return;
    }
    block->has_faulted |= !stretch_holds(block->experiment->buffers[index].allocated, offset, access->bytes);
    if (thread == block->run.thread || block->used[index].first == block->used[index].end)
        block->latest[index] = offset;
    block->used[index] = stretch_join(block->used[index], (Stretch){offset, offset + access->bytes});
    if (access->writes) note_writes(block, thread, access);
}

// Each step is seen before the thread's next one.
static void before_step(void *context, Thread *thread)
{
    BlockRun *block = context;
    uint64_t shared_bytes = block->run.request->program->static_shared_bytes + block->experiment->dynamic_shared_bytes;
    for (const ThreadAccess *access = thread->accesses; access < thread->accesses + thread->access_count; access++) {
        if (access->space == SPACE_GLOBAL) note_global_access(block, thread, access);
        if (access->space == SPACE_SHARED && access->address < MAX_SHARED_BYTES)
            block->shared_end = (uint64_t)wide_max(block->shared_end, access->address + access->bytes);
        block->has_faulted |= (access->space == SPACE_SHARED && access->address >= shared_bytes) ||
                              (access->space == SPACE_LOCAL && access->address >= LARGEST_FRAME) ||
                              (access->space != SPACE_KERNEL && access->bytes && access->address % access->bytes);
    }
    run_skip_loops(&block->run, thread);
}

static BlockRun *run_block(Arena *arena, const ReplayRequest *request, const Experiment *experiment, bool is_exact)
{
    BlockRun *block = ARENA_NEW(arena, BlockRun, 1);
    block->experiment = experiment;
    block->used = ARENA_NEW(arena, Stretch, request->launch->buffer_count);
    block->latest = ARENA_NEW(arena, int64_t, request->launch->buffer_count);
    block->status = RUN_FAULTED;
    ReplayRun *run = &block->run;
    if (!run_start(run, arena, request, layout_program(arena, request->program), is_exact)) return block;
    block->unmarked = run->memory.background;
    run->memory.background = marked_background;
    run->memory.room = run->block->setup.room = MOST_ROOM;
    run->block->setup.steps = MOST_STEPS;
    run->block->setup.before_step = before_step;
    block->status = block_run(run->block);
    for (uint32_t i = 0; i < request->skips.count; i++) block->has_long_loop |= run->has_skipped[i];
    return block;
}

static bool is_complete(const BlockRun *block)
{
    return block->status == RUN_FINISHED && !block->has_long_loop;
}

static Wide value_at(const BlockRun *block, uint64_t address, Type type)
{
    uint64_t bits = memory_read(&block->run.memory, address, type_bits(type) / 8);
    return type_is_signed(type) ? (Wide)sign_extend(bits, type_bits(type)) : (Wide)bits;
}

static bool is_met(const ExpectedValue *expected, Wide value)
{
    if (!type_is_float(expected->type)) return (value == expected->right) != expected->must_change;
    return fabs(float_value(expected->type, (uint64_t)value) -
                float_value(expected->type, (uint64_t)expected->right)) <= expected->tolerance;
}

static void expect(Arena *arena, Experiment *experiment, const Launch *launch, ExpectedValue expected, Wide wrong)
{
    if (experiment->expectations.count == MOST_EXPECTATIONS ||
        !stretch_holds(experiment->buffers[expected.buffer].allocated, expected.offset, type_bits(expected.type) / 8))
        return;
    FOR_EACH (earlier, experiment->expectations)
        if (earlier->buffer == expected.buffer) return;
    if (type_is_float(expected.type)) {
        double right = float_value(expected.type, (uint64_t)expected.right);
        double error = fabs(float_value(expected.type, (uint64_t)wrong) - right);
        if (!isfinite(right) || error == 0) return;
        expected.tolerance = fmin(FLOAT_TOLERANCE * fabs(right), error / 2);
    }
    int64_t offset;
    bool may_point = type_bits(expected.type) == 64 && !type_is_float(expected.type) && !expected.must_change;
    expected.pointee = may_point ? locate(launch, (uint64_t)expected.right, &offset) : NO_INDEX;
    LIST_PUSH(arena, experiment->expectations, expected);
}

// An exact run that did not end tells only that a place changes, which is a fault if the machine leaves it alone.
static bool expect_only_change(ExpectedValue *expected, const BlockRun *machine, uint64_t address)
{
    unsigned bits = type_bits(expected->type);
    Memory untouched = {.background = marked_background, .context = machine};
    Type type = integer_type(bits, true);
    *expected = (ExpectedValue){.type = type, .right = value_at(machine, address, type), .must_change = true};
    return expected->right == sign_extend(memory_read(&untouched, address, bits / 8), bits);
}

// Among the places that `writer` wrote.
static void expect_differences(Arena *arena, Experiment *experiment, const BlockRun *exact, const BlockRun *machine,
                               const BlockRun *writer, bool wants_own)
{
    const Launch *launch = exact->run.request->launch;
    FOR_EACH (write, writer->writes) {
        ExpectedValue expected = {.type = write->type, .right = value_at(exact, write->address, write->type)};
        Wide wrong = value_at(machine, write->address, write->type);
        if (write->is_own != wants_own || wrong == expected.right) continue;
        if (!is_complete(exact) && (writer != exact || !expect_only_change(&expected, machine, write->address)))
            continue;
        expected.buffer = locate(launch, write->address, &expected.offset);
        expect(arena, experiment, launch, expected, wrong);
    }
}

// Both runs leave the same bits if the right value is too large for its place, so only the witness tells of that.
static void expect_kept_value(Arena *arena, Experiment *experiment, const Effect *effect, const BlockRun *machine)
{
    const Launch *launch = machine->run.request->launch;
    unsigned bits = type_bits(effect->kept_type);
    if (effect->kind != EFFECT_WRONG_VALUE || !effect->access_bytes || effect->buffer == NO_INDEX || !bits) return;
    bool is_float = effect->kept_type == TYPE_F32 || effect->kept_type == TYPE_F64;
    ExpectedValue expected = {.buffer = effect->buffer,
                              .offset = (int64_t)effect->exact_offset,
                              .type = is_float ? effect->kept_type : integer_type(bits, true),
                              .right = effect->exact_kept};
    Wide left = value_at(machine, launch->buffers[effect->buffer].address + (uint64_t)expected.offset, expected.type);
    bool is_left = !((uint64_t)(left ^ effect->actual_kept) & low_mask(bits));
    if (!is_float && effect->actual_kept >= 0 && expected.right >= 0) expected.type = integer_type(bits, false);
    if (wide_is_small(expected.right) && (is_left || !is_complete(machine)))
        expect(arena, experiment, launch, expected, effect->actual_kept);
}

// For a block that is too long to run here: the place of a write that goes astray should change, or should not.
static void expect_marked_write(Arena *arena, Experiment *experiment, const Effect *effect, const Launch *launch)
{
    if (!effect->writes || effect->buffer == NO_INDEX || !experiment->buffers[effect->buffer].mark) return;
    const BufferPlan *plan = &experiment->buffers[effect->buffer];
    unsigned bits = 8 * (unsigned)wide_min(effect->access_bytes, sizeof(uint64_t));
    ExpectedValue expected = {.buffer = effect->buffer,
                              .offset = plan->marked.first,
                              .type = integer_type(bits, true),
                              .right = low_mask(bits) / UINT8_MAX * plan->mark,
                              .must_change = effect->kind != EFFECT_EXTRA_ACCESS};
    expect(arena, experiment, launch, expected, 0);
}

static Stretch stretch_to_mark(const Effect *effect, const BlockRun *first, uint32_t buffer, Marking marking)
{
    bool is_access = effect->kind == EFFECT_OTHER_ADDRESS || effect->kind == EFFECT_SKIPPED_ACCESS ||
                     effect->kind == EFFECT_EXTRA_ACCESS;
    if (is_access && buffer == effect->buffer && marking != MARK_NOTHING) {
        int64_t offset = (int64_t)(effect->kind == EFFECT_EXTRA_ACCESS ? effect->actual_offset : effect->exact_offset);
        return (Stretch){offset, offset + effect->access_bytes};
    }
    Stretch used = first->used[buffer];
    if (marking < MARK_ALL) return (Stretch){0};
    if (used.end - used.first <= LONGEST_MARK) return used;
    return (Stretch){(int64_t)wide_max(used.first, first->latest[buffer] - MARK_REACH),
                     (int64_t)wide_min(used.end, first->latest[buffer] + MARK_REACH)};
}

// A buffer with fields steers the kernel, and so stays as the witness has it.
static void mark_buffers(Experiment *experiment, const Effect *effect, const BlockRun *first, Marking marking)
{
    const Launch *launch = first->run.request->launch;
    for (uint32_t i = 0; i < launch->buffer_count; i++) {
        BufferPlan *plan = &experiment->buffers[i];
        Stretch marked = plan->marked = stretch_to_mark(effect, first, i, marking);
        bool is_marked = !launch->buffers[i].field_count && !launch->buffers[i].is_variable &&
                         marked.end > marked.first &&
                         stretch_holds(plan->allocated, marked.first, (uint64_t)(marked.end - marked.first));
        plan->mark = !is_marked                      ? 0
                     : marking == MARK_ALL_WITH_ONES ? UINT8_MAX
                                                     : (uint8_t)(FIRST_MARK + i % MARK_COUNT);
    }
}

static void try_marking(Arena *arena, Experiment *experiment, const Effect *effect, const BlockRun *first,
                        Marking marking)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    const ReplayRequest *request = first->run.request;
    mark_buffers(experiment, effect, first, marking);
    const BlockRun *machine = run_block(&scratch, request, experiment, false);
    if (marking == MARK_NOTHING) {
        experiment->may_fault = machine->has_faulted;
        experiment->may_hang |=
            experiment->is_complete && machine->status != RUN_FINISHED && machine->status != RUN_FAULTED;
        expect_kept_value(arena, experiment, effect, machine);
    }
    if (is_complete(machine)) {
        const BlockRun *exact = marking == MARK_NOTHING ? first : run_block(&scratch, request, experiment, true);
        // Other blocks may rightly write where this one wrongly does, so those places come last.
        const BlockRun *writers[] = {exact, exact, machine, machine};
        for (size_t i = 0; i < COUNT_OF(writers) && !experiment->expectations.count; i++)
            expect_differences(arena, experiment, exact, machine, writers[i], i % 2 == 0);
    }
    if (marking == MARK_EFFECT && !(experiment->is_complete && is_complete(machine)))
        expect_marked_write(arena, experiment, effect, request->launch);
    arena_release(&scratch);
}

static bool find_expectations(Arena *arena, Experiment *experiment, const Effect *effect, const BlockRun *first)
{
    for (Marking marking = MARK_NOTHING; marking <= MARK_ALL_WITH_ONES; marking++) {
        try_marking(arena, experiment, effect, first, marking);
        if (experiment->expectations.count) return true;
    }
    mark_buffers(experiment, effect, first, MARK_NOTHING);
    return false;
}

// A GPU lets an access just past an allocation through. With room after each buffer, it shows as a wrong value.
static bool expect_overrun(Arena *arena, Experiment *experiment, const Effect *effect, const BlockRun *first)
{
    const Launch *launch = first->run.request->launch;
    if (effect->buffer == NO_INDEX) return false;
    Wide beyond = effect->actual_offset - experiment->buffers[effect->buffer].allocated.end;
    if (beyond < 0 || beyond + effect->access_bytes > OVERRUN_ROOM) return false;
    Experiment roomy = *experiment;
    roomy.buffers = arena_copy(arena, experiment->buffers, launch->buffer_count, sizeof(BufferPlan));
    for (uint32_t i = 0; i < launch->buffer_count; i++)
        if (!launch->buffers[i].is_variable) roomy.buffers[i].allocated.end += OVERRUN_ROOM;
    if (!find_expectations(arena, &roomy, effect, first)) return false;
    *experiment = roomy;
    return true;
}

static bool is_on_line(SourcePlace place, const ReportedPlace *line)
{
    return place.file && place.line == line->line && string_equals(path_name(place.file), path_name(line->file));
}

// A hash must wrap in the exact run too.
static void keep_deliberate_wraps(Arena *arena, ReplayRequest *request, const ReportedFinding *finding,
                                  const ReportedKernel *kernel)
{
    LIST(const Instruction *) wrapping = {0};
    const Program *program = request->program;
    for (const Function *function = program->functions; function < program->functions + program->function_count;
         function++)
        for (const Instruction *at = function->instructions; at < function->instructions + function->instruction_count;
             at++)
            FOR_EACH (wrap, kernel->deliberate_wraps)
                if (is_on_line(at->place, wrap) && !is_on_line(at->place, &finding->place))
                    LIST_PUSH(arena, wrapping, at);
    request->wrapping = wrapping.items;
    request->wrapping_count = wrapping.count;
}

// The witness's sizes come from a few threads, and a right kernel must not fault on them.
static const BlockRun *size_buffers(Arena *arena, Experiment *experiment, const ReplayRequest *request)
{
    const Launch *launch = request->launch;
    BufferPlan *plans = experiment->buffers = ARENA_NEW(arena, BufferPlan, launch->buffer_count);
    for (uint32_t i = 0; i < launch->buffer_count; i++) {
        const LaunchBuffer *buffer = &launch->buffers[i];
        plans[i].allocated = (Stretch){-(int64_t)buffer->bytes_before, (int64_t)(buffer->bytes - buffer->bytes_before)};
    }
    const BlockRun *exact = run_block(arena, request, experiment, true);
    Wide dynamic = (Wide)exact->shared_end - request->program->static_shared_bytes;
    if (launch->dynamic_shared_bytes)
        experiment->dynamic_shared_bytes = (uint64_t)wide_max(launch->dynamic_shared_bytes, dynamic);
    experiment->is_complete = is_complete(exact);
    for (uint32_t i = 0; i < launch->buffer_count; i++) {
        plans[i].allocated = stretch_join(plans[i].allocated, exact->used[i]);
        plans[i].used = experiment->is_complete ? exact->used[i] : plans[i].allocated;
    }
    return exact;
}

bool experiment_design(Arena *arena, const Program *program, const ReportedFinding *finding,
                       const ReportedKernel *kernel, Experiment *experiment, Error *error)
{
    const Launch *launch = &finding->witness->launch;
    const Effect *effect = &finding->witness->effect;
    Playback playback = playback_follow(arena, program, launch, effect);
    if (!playback.instruction) return error_set(error, "the input has changed since it was checked");
    *experiment = (Experiment){.may_hang = effect->kind == EFFECT_ENDLESS_LOOP || playback.stays_in_loop,
                               .presets_counter = playback.counter.total};
    ReplayRequest request = {.program = program, .launch = launch};
    request_long_loops(arena, &request);
    keep_deliberate_wraps(arena, &request, finding, kernel);
    const BlockRun *first = size_buffers(arena, experiment, &request);
    if (find_expectations(arena, experiment, effect, first) || expect_overrun(arena, experiment, effect, first))
        return true;
    return experiment->may_fault || experiment->may_hang ||
           error_set(error, "with the witness's data, the fault changes no result that a program could print; "
                            "`cuwidth run --witness` and `cuwidth check --confirm` watch the thread itself");
}

bool experiment_is_passed_by(Arena *arena, const Experiment *experiment, const Program *program, const Launch *launch)
{
    // Loops are known by their lines of PTX, and variables by their addresses, which are another build's.
    for (uint32_t i = 0; i < launch->buffer_count; i++)
        if (launch->buffers[i].is_variable) return false;
    if (!experiment->is_complete) return false;
    ReplayRequest request = {.program = program, .launch = launch};
    const BlockRun *block = run_block(arena, &request, experiment, false);
    if (!is_complete(block) || block->has_faulted) return false;
    FOR_EACH (expected, experiment->expectations) {
        uint64_t address = launch->buffers[expected->buffer].address + (uint64_t)expected->offset;
        if (!is_met(expected, value_at(block, address, expected->type))) return false;
    }
    return true;
}
