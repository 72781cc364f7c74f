#include "check/replay/counter.h"

// An unsigned field may hold 2^31 as any other input does, and then no thread has to add it.
static bool is_preset(const LaunchBuffer *buffer, Wide value)
{
    for (const LaunchField *field = buffer->fields; field < buffer->fields + buffer->field_count; field++) {
        Wide highest = field->kind == SOURCE_SIGNED ? INT32_MAX : UINT32_MAX;
        if (field->bytes == sizeof(uint32_t) && field->value == value && (value > highest || value < INT32_MIN))
            return true;
    }
    return false;
}

PresetCounter counter_stepped(const ReplayRun *run)
{
    const Thread *thread = run->thread;
    const ThreadAccess *access = thread->accesses;
    if (!thread->access_count || !is_counting(thread->instruction) || access->space != SPACE_GLOBAL)
        return (PresetCounter){0};
    const Launch *launch = run->request->launch;
    uint64_t distance;
    uint32_t index = replay_nearest_buffer(launch, access->address, &distance);
    Wide value = replay_background(run->request, access->address).value.exact;
    if (index == NO_INDEX || distance || !is_preset(&launch->buffers[index], value)) return (PresetCounter){0};
    uint32_t operand = (uint32_t)run_kept_values(run).bits[0], step = value < 0 ? -operand : operand;
    return (PresetCounter){.buffer = index,
                           .offset = (int64_t)(access->address - launch->buffers[index].address),
                           .total = (uint64_t)wide_abs(value),
                           .counts_down = value < 0,
                           .has_long_steps = thread->instruction->operation.mode == ATOMIC_ADD && step > INT32_MAX};
}
