#include "run/single_launch.h"

#include <inttypes.h>

Allocation *single_allocate(SingleLaunch *single, const char *name, uint64_t bytes, Error *error)
{
    Allocation *allocation = device_allocate(single->session->device, ALLOCATION_DEVICE, bytes);
    if (!allocation) {
        error_set(error, "there is no room for the %" PRIu64 " bytes of %s", bytes, name);
        return NULL;
    }
    allocation->tag = (void *)name;
    session_note_written(single->session, allocation->address, bytes);
    return allocation;
}
