#include "cli/recording.h"

#include <inttypes.h>
#include <stdio.h>

#include "launches/launches.h"
#include "report/phrases.h"

void recording_announce(Arena *arena, const char *path, const char *command)
{
    Recordings recording = {0};
    Error error;
    if (!recordings_read(arena, &recording, path, &error)) {
        (void)fprintf(stderr, "cuwidth: warning: %s\n", error.message);
        return;
    }
    // Each of a job's processes may have made the same remark.
    NameTable *said = NULL;
    FOR_EACH (remark, recording.remarks)
        if (names_add(arena, &said, remark->text)) (void)fprintf(stderr, "cuwidth: warning: %s\n", remark->text);
    uint64_t launches = 0;
    FOR_EACH (kernel, recording.kernels)
        FOR_EACH_POINTER (launch, kernel->launches) launches += launch->count;
    if (launches)
        (void)fprintf(stderr, "cuwidth: recorded %" PRIu64 " launch%s of %" PRIu32 " kernel%s in %s\n", launches,
                      launches == 1 ? "" : "es", recording.kernels.count, plural(recording.kernels.count), path);
    else if (!said)
        (void)fprintf(stderr, "cuwidth: warning: %s launched no kernel, so %s has no launches\n", command, path);
}
