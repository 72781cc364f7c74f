#include "watch/site.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/strings.h"
#include "record/call_site.h"

// Frameworks launch with Python's lock released, and taking it here could deadlock. These two need none: they are what
// faulthandler calls after a crash. They are NULL in other programs, and the second in Python 3.13 and 3.14.
static void *(*python_thread)(void);
static void (*python_dump_traceback)(int file, void *thread);

void site_prepare(void)
{
    void *frame;
    backtrace(&frame, 1); // the first one loads the unwinder
    python_thread = dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    python_dump_traceback = dlsym(RTLD_DEFAULT, "PyUnstable_DumpTraceback");
    if (!python_dump_traceback) python_dump_traceback = dlsym(RTLD_DEFAULT, "_Py_DumpTraceback");
}

// Empty if this thread runs no Python.
static const char *python_traceback(Arena *arena)
{
    void *thread = python_thread && python_dump_traceback ? python_thread() : NULL;
    int file = thread ? memfd_create("traceback", MFD_CLOEXEC) : -1;
    if (file < 0) return "";
    python_dump_traceback(file, thread);
    Bytes text;
    Error ignored;
    bool is_read = lseek(file, 0, SEEK_SET) == 0 && file_read_descriptor(arena, file, "traceback", &text, &ignored);
    close(file);
    return is_read ? text.data : "";
}

static char *put_utf8(char *out, unsigned long code)
{
    static const unsigned char LEADS[] = {0x00, 0xC0, 0xE0, 0xF0};
    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(LEADS[trailing] | code >> 6 * trailing);
    while (trailing--) *out++ = (char)(0x80 | (code >> 6 * trailing & 0x3F));
    return out;
}

// The traceback is in ASCII, with escapes such as \xe9, \u6f22 and \U0001f642.
static void unescape(char *text)
{
    char *out = text;
    while (*text) {
        size_t digits = *text != '\\' ? 0 : text[1] == 'x' ? 2 : text[1] == 'u' ? 4 : text[1] == 'U' ? 8 : 0;
        if (!digits || strspn(text + 2, "0123456789abcdef") < digits) {
            *out++ = *text++;
            continue;
        }
        char number[9] = "";
        memcpy(number, text + 2, digits);
        out = put_utf8(out, strtoul(number, NULL, 16));
        text += 2 + digits;
    }
    *out = '\0';
}

static bool is_in_framework(const char *path)
{
    static const char *const PACKAGES[] = {"torch/", "triton/", "cupy/", "numba", "warp/", "jax", "cuda/"};
    const char *packages = strstr(path, "-packages/");
    for (size_t i = 0; packages && i < COUNT_OF(PACKAGES); i++)
        if (string_after(packages + strlen("-packages/"), PACKAGES[i])) return true;
    return *path == '<' || strstr(path, "/torchinductor_");
}

// Frames come innermost first, and read: File "/src/train.py", line 22 in forward
static SourcePlace python_site(Arena *arena)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    StringList frames = string_split(&scratch, python_traceback(&scratch), "\n");
    SourcePlace site = {0};
    for (uint32_t i = 0; i < frames.count && !site.file; i++) {
        const char *start = string_after(frames.items[i], "  File \""),
                   *end = start ? strstr(start, "\", line ") : NULL;
        if (!end || is_in_framework(start)) continue;
        char *file = arena_text(arena, start, (size_t)(end - start));
        unescape(file);
        site = (SourcePlace){.file = file, .line = (uint32_t)strtoul(end + strlen("\", line "), NULL, 10)};
    }
    arena_release(&scratch);
    return site;
}

SourcePlace site_find(Arena *arena)
{
    SourcePlace native = call_site_in_caller(arena, call_site_here(arena));
    // CuPy's wheels have lines, but of files that only its makers have.
    if (native.line && file_exists(native.file)) return native;
    SourcePlace python = python_site(arena);
    return python.file ? python : native;
}
