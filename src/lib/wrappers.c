// Tells the guard (guard.h) what a call acquires and releases, and when memory runs out. The linker's --wrap sends this
// library's own calls here, for each line that starts with WRAP; the host's calls to the same functions are untouched.
// tests/unit/library_memory_test.c fails if the API comes to use an allocating function that is missing here.
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <z3.h>

#include "lib/guard.h"

// Declares wrapped_NAME, to be defined here, and real_NAME.
#define WRAP(name) __typeof__(name) wrapped_##name __asm__("__wrap_" #name), real_##name __asm__("__real_" #name)

// Replaces the one in base/arena.c. An arena gives up on a size that overflows, without having called malloc.
_Noreturn void arena_last_resort(void)
{
    guard_fail_if(true);
    abort(); // not reached, since arenas allocate only under the guard
}

// The C library and the demangler. realloc is left out: only the stream of cuwidth_render uses it, and checks it.

static void *new_block(void *block)
{
    guard_fail_if(!block);
    guard_add(RESOURCE_BLOCK, (uintptr_t)block);
    return block;
}

WRAP(malloc);
void *wrapped_malloc(size_t bytes)
{
    return new_block(real_malloc(bytes));
}

WRAP(calloc);
void *wrapped_calloc(size_t count, size_t size)
{
    return new_block(real_calloc(count, size));
}

WRAP(free);
void wrapped_free(void *block)
{
    if (block) guard_remove((uintptr_t)block);
    real_free(block);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): <cxxabi.h> is C++
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);
WRAP(__cxa_demangle);
char *wrapped___cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status)
{
    enum { STATUS_NO_MEMORY = -1 };
    int own_status;
    if (!status) status = &own_status;
    char *name = real___cxa_demangle(symbol, buffer, length, status);
    return name || *status == STATUS_NO_MEMORY ? new_block(name) : NULL;
}

static int new_descriptor(int descriptor)
{
    guard_fail_if(descriptor < 0 && errno == ENOMEM);
    if (descriptor >= 0) guard_add(RESOURCE_DESCRIPTOR, (uintptr_t)descriptor);
    return descriptor;
}

WRAP(open);
int wrapped_open(const char *path, int flags, ...)
{
    return new_descriptor(real_open(path, flags)); // the API only reads files, so there is no mode
}

WRAP(memfd_create);
int wrapped_memfd_create(const char *name, unsigned flags)
{
    return new_descriptor(real_memfd_create(name, flags));
}

WRAP(close);
int wrapped_close(int descriptor)
{
    guard_remove((uintptr_t)descriptor);
    return real_close(descriptor);
}

// jansson, which renders JSON and SARIF, and whose allocator is the process's and may be the host's own. Its functions
// fail in the same way for bad arguments, such as text that is not UTF-8, so errno tells the two apart.

static json_t *new_json(json_t *value)
{
    guard_fail_if(!value && errno == ENOMEM);
    bool is_static = json_is_null(value) || json_is_boolean(value);
    if (value && !is_static) guard_add(RESOURCE_JSON, (uintptr_t)value);
    return value;
}

static int json_status(int status)
{
    guard_fail_if(status != 0 && errno == ENOMEM);
    return status;
}

// NOLINTBEGIN(bugprone-macro-parentheses): lists of parameters and arguments
#define WRAP_JSON(name, Result, check, parameters, arguments)                                                          \
    WRAP(name);                                                                                                        \
    Result wrapped_##name parameters                                                                                   \
    {                                                                                                                  \
        errno = 0;                                                                                                     \
        return check(real_##name arguments);                                                                           \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define WRAP_MAKER(name, parameters, arguments) WRAP_JSON(name, json_t *, new_json, parameters, arguments)
#define WRAP_UPDATE(name, parameters, arguments) WRAP_JSON(name, int, json_status, parameters, arguments)

WRAP_MAKER(json_object, (void), ())
WRAP_MAKER(json_array, (void), ())
WRAP_MAKER(json_string, (const char *text), (text))
WRAP_MAKER(json_integer, (json_int_t number), (number))
WRAP_MAKER(json_real, (double number), (number))
WRAP_UPDATE(json_array_append_new, (json_t * array, json_t *item), (array, item))
WRAP_UPDATE(json_object_set_new, (json_t * object, const char *key, json_t *value), (object, key, value))
WRAP_UPDATE(json_object_set_new_nocheck, (json_t * object, const char *key, json_t *value), (object, key, value))
WRAP_UPDATE(json_object_update, (json_t * object, json_t *more), (object, more))
WRAP_UPDATE(json_dumpf, (const json_t *value, FILE *stream, size_t flags), (value, stream, flags))

WRAP(json_pack);
json_t *wrapped_json_pack(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    errno = 0;
    json_t *value = json_vpack_ex(NULL, 0, format, arguments);
    va_end(arguments);
    // It can leave out a member for which there was no memory, and still return the rest.
    bool may_lack_a_member = errno == ENOMEM;
    new_json(value);
    guard_fail_if(may_lack_a_member);
    return value;
}

// Z3 and libdw end the process when some of their allocations fail, and have no way to be told otherwise. So they are
// entered only if far more memory can be had than they take: a context of Z3's starts at 17 MiB, and a query's limit on
// steps bounds what it adds.

enum { HEADROOM_BYTES = 64 << 20, LOCALE_HEADROOM_BYTES = 1 << 20 };

static void require_headroom(size_t bytes)
{
    void *probe = real_malloc(bytes); // never touched, so it costs no pages
    guard_fail_if(!probe);
    real_free(probe);
}

WRAP(Z3_mk_config);
Z3_config wrapped_Z3_mk_config(void)
{
    require_headroom(HEADROOM_BYTES);
    return real_Z3_mk_config();
}

// The first call for a new context, once its configuration is deleted.
WRAP(Z3_set_error_handler);
void wrapped_Z3_set_error_handler(Z3_context context, Z3_error_handler *handler)
{
    real_Z3_set_error_handler(context, handler);
    guard_add(RESOURCE_SOLVER, (uintptr_t)context);
}

// The first call for a query.
WRAP(Z3_mk_int_sort);
Z3_sort wrapped_Z3_mk_int_sort(Z3_context context)
{
    require_headroom(HEADROOM_BYTES);
    return real_Z3_mk_int_sort(context);
}

WRAP(Z3_del_context);
void wrapped_Z3_del_context(Z3_context context)
{
    guard_remove((uintptr_t)context);
    real_Z3_del_context(context);
}

WRAP(dwfl_begin);
Dwfl *wrapped_dwfl_begin(const Dwfl_Callbacks *callbacks)
{
    require_headroom(HEADROOM_BYTES);
    Dwfl *session = real_dwfl_begin(callbacks);
    guard_fail_if(!session);
    guard_add(RESOURCE_DWARF, (uintptr_t)session);
    return session;
}

WRAP(dwfl_report_offline);
Dwfl_Module *wrapped_dwfl_report_offline(Dwfl *session, const char *name, const char *path, int descriptor)
{
    Dwfl_Module *module = real_dwfl_report_offline(session, name, path, descriptor);
    if (module) guard_remove((uintptr_t)descriptor); // which the session now owns
    return module;
}

WRAP(dwfl_end);
void wrapped_dwfl_end(Dwfl *session)
{
    guard_remove((uintptr_t)session);
    real_dwfl_end(session);
}

// glibc remembers that a locale could not be loaded, for the host too. "C" is built in.
WRAP(newlocale);
locale_t wrapped_newlocale(int categories, const char *name, locale_t base)
{
    if (strcmp(name, "C") != 0) require_headroom(LOCALE_HEADROOM_BYTES);
    return real_newlocale(categories, name, base);
}
