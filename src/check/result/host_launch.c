#include "check/result/host_launch.h"

#include <stdlib.h>

bool host_argument_bits(const HostArgument *argument, uint64_t offset, uint32_t bytes, uint64_t *bits)
{
    *bits = 0;
    if (offset + bytes > argument->bytes || (!argument->value && !*argument->data)) return false;
    for (uint64_t i = offset + bytes; i-- > offset;) {
        if (!argument->value && argument->data[2 * i] == UNKNOWN_DIGIT) return false;
        uint64_t byte = argument->value
                            ? (uint8_t)(*argument->value >> 8 * i)
                            : strtoul((char[]){argument->data[2 * i], argument->data[2 * i + 1], 0}, NULL, 16);
        *bits = *bits << 8 | byte;
    }
    return true;
}

const HostBuffer *host_argument_buffer(const HostArgument *argument, uint64_t offset)
{
    FOR_EACH (buffer, argument->buffers)
        if (buffer->offset == offset) return buffer;
    return NULL;
}

const HostBuffer *host_buffer_of(const HostLaunch *host, const Launch *witness, uint32_t buffer)
{
    for (const LaunchField *field = witness->arguments; field < witness->arguments + witness->argument_count; field++)
        if (field->kind == SOURCE_POINTER && field->buffer == buffer && buffer != NO_INDEX)
            return host_argument_buffer(&host->arguments.items[field->parameter], field->offset);
    return NULL;
}
