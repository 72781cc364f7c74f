// What a launch's memory holds before the kernel writes to it, worked out as it is read.
#include <string.h>

#include "check/replay/replay_run.h"

static bool is_scalar_size(uint64_t bytes)
{
    return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
}

// The widest scalar that has at most this many bytes.
static Scalar zeros(uint64_t address, uint64_t bytes)
{
    return (Scalar){shadowed_raw(0), address, bytes >= 8 ? 8 : bytes >= 4 ? 4 : bytes >= 2 ? 2 : 1};
}

static Scalar field_scalar(const LaunchField *field, uint64_t address, Wide record)
{
    Shadowed number = shadowed_number(launch_field_value(field, record), 8 * field->bytes);
    return (Scalar){field->kind == SOURCE_FLOAT ? shadowed_raw(number.bits) : number, address, field->bytes};
}

static Scalar parameter_scalar(const ReplayRequest *request, uint64_t address)
{
    const Program *program = request->program;
    const Function *kernel = &program->functions[0];
    for (uint32_t i = 0; i < request->launch->argument_count; i++) {
        const LaunchField *field = &request->launch->arguments[i];
        if (field->parameter >= kernel->parameter_count || !is_scalar_size(field->bytes)) continue;
        uint64_t start =
            KERNEL_WINDOW + program->variables[kernel->parameters[field->parameter].index].address + field->offset;
        if (address - start < field->bytes) return field_scalar(field, start, 0);
    }
    return zeros(address, 1);
}

static Scalar buffer_scalar(const LaunchBuffer *buffer, uint64_t address)
{
    if (!buffer->field_count) return zeros(address, UINT64_MAX);
    Wide offset = (int64_t)(address - buffer->address);
    Wide record = buffer->record_bytes ? wide_floor_divide(offset, buffer->record_bytes) : 0;
    uint64_t within = (uint64_t)(offset - record * buffer->record_bytes);
    uint64_t gap = buffer->record_bytes ? buffer->record_bytes - within : UINT64_MAX;
    for (uint32_t i = 0; i < buffer->field_count; i++) {
        const LaunchField *field = &buffer->fields[i];
        if (!is_scalar_size(field->bytes)) continue;
        uint64_t into = within - field->offset;
        if (into < field->bytes) return field_scalar(field, address - into, record);
        if (-into < gap) gap = -into;
    }
    return zeros(address, gap);
}

static const Variable *initialized_variable_at(const Program *program, uint64_t address)
{
    for (uint32_t i = 0; address >= MODULE_VARIABLES && i < program->variable_count; i++) {
        const Variable *variable = &program->variables[i];
        if (variable->initializer && address - variable->address < variable->bytes) return variable;
    }
    return NULL;
}

static Scalar initializer_scalar(const Variable *variable, uint64_t address)
{
    Scalar scalar = zeros(address, variable->address + variable->bytes - address);
    uint64_t bits = 0;
    memcpy(&bits, variable->initializer + (address - variable->address), scalar.bytes);
    scalar.value = shadowed_raw(bits);
    return scalar;
}

uint32_t replay_nearest_buffer(const Launch *launch, uint64_t address, uint64_t *distance)
{
    uint32_t nearest = NO_INDEX;
    *distance = UINT64_MAX;
    for (uint32_t i = 0; i < launch->buffer_count && *distance; i++) {
        const LaunchBuffer *buffer = &launch->buffers[i];
        Wide offset = (int64_t)(address - buffer->address + buffer->bytes_before);
        uint64_t apart = (uint64_t)wide_max(wide_max(-offset, offset + 1 - buffer->bytes), 0);
        if (apart >= *distance) continue;
        nearest = i;
        *distance = apart;
    }
    return nearest;
}

// A buffer's size comes from the few threads that the search ran, so its contents carry on past its ends.
Scalar replay_background(const void *context, uint64_t address)
{
    const ReplayRequest *request = context;
    if (address - KERNEL_WINDOW < WINDOW_BYTES) return parameter_scalar(request, address);
    const Variable *variable = initialized_variable_at(request->program, address);
    if (variable) return initializer_scalar(variable, address);
    uint64_t distance;
    uint32_t nearest = replay_nearest_buffer(request->launch, address, &distance);
    if (nearest == NO_INDEX) return zeros(address, UINT64_MAX);
    const LaunchBuffer *buffer = &request->launch->buffers[nearest];
    bool is_another_variable = distance && (buffer->is_variable || address >= MODULE_VARIABLES);
    return is_another_variable ? zeros(address, 1) : buffer_scalar(buffer, address);
}
