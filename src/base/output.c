#include "base/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(const Output *output, int cause, Error *error)
{
    return error_set(error, "%s: cannot write: %s", output->path, strerror(cause));
}

static FILE *open_temporary(Output *output)
{
    if (!realpath(output->path, output->target))
        (void)snprintf(output->target, sizeof output->target, "%s", output->path);
    unsigned long long unique;
    if (getentropy(&unique, sizeof unique) != 0) return NULL;
    (void)snprintf(output->temporary, sizeof output->temporary, "%s.%llx.tmp", output->target, unique);
    // An interrupt waits until the temporary file is in place, or gone.
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &output->old_mask);
    FILE *stream = fopen(output->temporary, "wxe");
    if (!stream) pthread_sigmask(SIG_SETMASK, &output->old_mask, NULL);
    return stream;
}

bool output_open(Output *output, const char *path, Error *error)
{
    *output = (Output){.stream = stdout, .path = path ? path : "standard output"};
    if (!path) return true;
    struct stat old;
    bool exists = stat(path, &old) == 0;
    output->stream = exists && !S_ISREG(old.st_mode) ? fopen(path, "we") : open_temporary(output);
    if (!output->stream) return fail(output, errno, error);
    if (!exists || !*output->temporary) return true;
    // Only root may give a file away, but a member of its group may keep that.
    int descriptor = fileno(output->stream);
    (void)(fchown(descriptor, old.st_uid, old.st_gid) == 0 || fchown(descriptor, (uid_t)-1, old.st_gid) == 0);
    (void)fchmod(descriptor, old.st_mode & ALLPERMS);
    return true;
}

bool output_finish(Output *output, Error *error)
{
    int cause = 0;
    if (fflush(output->stream) != 0 || ferror(output->stream)) cause = errno ? errno : EIO;
    if (!cause && *output->temporary && !output->is_disposable && fsync(fileno(output->stream)) != 0) cause = errno;
    if (output->stream != stdout && fclose(output->stream) != 0 && !cause) cause = errno;
    if (cause) output_discard(output);
    return !cause || fail(output, cause, error);
}

bool output_place(Output *output, Error *error)
{
    if (!*output->temporary) return true;
    int cause = rename(output->temporary, output->target) == 0 ? 0 : errno;
    if (cause) (void)unlink(output->temporary);
    pthread_sigmask(SIG_SETMASK, &output->old_mask, NULL);
    return !cause || fail(output, cause, error);
}

void output_discard(Output *output)
{
    if (!*output->temporary) return;
    (void)unlink(output->temporary);
    pthread_sigmask(SIG_SETMASK, &output->old_mask, NULL);
}

bool output_commit(Output *output, Error *error)
{
    return output_finish(output, error) && output_place(output, error);
}
