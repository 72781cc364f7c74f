#include "check/result/contents.h"

static uint64_t value_of(const Launch *launch, const uint64_t *pointers, const LaunchField *field, Wide record)
{
    uint64_t value = (uint64_t)launch_field_value(field, record);
    return field->buffer < launch->buffer_count
               ? value - launch->buffers[field->buffer].address + pointers[field->buffer]
               : value;
}

// Writes the part of a field at `at` that lies within the first `length` bytes.
static void put_field(uint8_t *bytes, Wide length, Wide at, const LaunchField *field, uint64_t value)
{
    for (unsigned i = 0; i < field->bytes && i < sizeof value; i++)
        if (at + i >= 0 && at + i < length) bytes[at + i] = (uint8_t)(value >> 8 * i);
}

void contents_of_buffer(const Launch *launch, const uint64_t *pointers, uint32_t buffer, int64_t offset, uint8_t *bytes,
                        uint64_t length)
{
    const LaunchBuffer *described = &launch->buffers[buffer];
    Wide stride = described->record_bytes;
    for (const LaunchField *field = described->fields; field < described->fields + described->field_count; field++) {
        Wide first = (Wide)field->offset - offset;
        if (!stride) put_field(bytes, length, first, field, value_of(launch, pointers, field, 0));
        for (Wide record = stride ? wide_floor_divide(-first, stride) : 0; stride && first + record * stride < length;
             record++)
            put_field(bytes, length, first + record * stride, field, value_of(launch, pointers, field, record));
    }
}

void contents_of_parameter(const Launch *launch, const uint64_t *pointers, uint32_t parameter, uint8_t *bytes,
                           uint64_t length)
{
    for (const LaunchField *field = launch->arguments; field < launch->arguments + launch->argument_count; field++)
        if (field->parameter == parameter)
            put_field(bytes, length, field->offset, field, value_of(launch, pointers, field, 0));
}
