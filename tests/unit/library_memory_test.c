// The C API when memory runs out. This program replaces malloc, and at each allocation of a call forks two children: in
// one only that allocation fails, and in the other all from then on. Each must end the call with NULL or the right
// result, hold no more than before, and be able to make another.
//
// Allocations inside Z3, libdw and glibc's locales are not made to fail, since those cannot recover. The library keeps
// them from running short, which the last test tries under real limits.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <jansson.h>
#include <link.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cuwidth/cuwidth.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#define UNSANITIZED __attribute__((no_sanitize("address", "undefined", "thread")))

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
// Every piece of an arena is an allocation there, and forking is slow.
enum { IS_SANITIZED = true, STRIDE = 47 };
size_t sanitizer_bytes(void) __asm__("__sanitizer_get_current_allocated_bytes");
#define ALLOCATOR_PREFIX "__interceptor_"
#else
enum { IS_SANITIZED = false, STRIDE = 1 };
#define ALLOCATOR_PREFIX "__libc_"
#endif

// A child's exit status.
typedef enum { RETURNED_NULL = 40, RETURNED_RESULT, WRONG_RESULT, LEAKED, LATER_CALL_FAILED } Outcome;

typedef enum { SUCCEEDING, FORKING, FAILING } Mode;

static volatile struct {
    Mode mode;
    bool is_child;
    long live_blocks, foreign_allocations, threads;
    unsigned allocations, refusals, problems;
} heap;

// Which code an allocation comes from

typedef struct {
    const char *name;
    uintptr_t start, end;
} Library;

static Library foreign_libraries[] = {{.name = "/libz3."}, {.name = "/libdw"}, {.name = "/libelf"}};
#define FOREIGN_END (foreign_libraries + sizeof foreign_libraries / sizeof *foreign_libraries)

static int locate_library(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (Library *library = foreign_libraries; library < FOREIGN_END; library++)
        for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
            if (!strstr(info->dlpi_name, library->name) || !(segment->p_flags & PF_X)) continue;
            library->start = info->dlpi_addr + segment->p_vaddr;
            library->end = library->start + segment->p_memsz;
        }
    return 0;
}

static bool is_foreign(const void *code)
{
    for (const Library *library = foreign_libraries; library < FOREIGN_END; library++)
        if ((uintptr_t)code >= library->start && (uintptr_t)code < library->end) return true;
    return false;
}

// They also allocate through other libraries, as with `new` and strdup.
static bool is_called_from_foreign_code(const void *caller)
{
    enum { DEPTH = 10 };
    if (is_foreign(caller)) return true;
    void *callers[DEPTH];
    for (int i = 0, count = backtrace(callers, DEPTH); i < count; i++)
        if (is_foreign(callers[i])) return true;
    return false;
}

// The allocator

static void await_child(pid_t child, const char *what, unsigned number)
{
    int status = 0;
    bool has_exited = waitpid(child, &status, 0) == child && WIFEXITED(status);
    if (has_exited && WEXITSTATUS(status) == RETURNED_NULL) heap.refusals++;
    if (has_exited && (WEXITSTATUS(status) == RETURNED_NULL || WEXITSTATUS(status) == RETURNED_RESULT)) return;
    heap.problems++;
    dprintf(STDERR_FILENO, "%s %u: %s %d\n", what, number, has_exited ? "status" : "signal",
            has_exited ? WEXITSTATUS(status) : WTERMSIG(status));
}

// Returns true in the child.
static bool fork_child(const char *what, unsigned number)
{
    enum { SECONDS = 30 };
    pid_t child = fork();
    if (child) {
        await_child(child, what, number);
        return false;
    }
    heap.is_child = true;
    // cmocka's handlers would go on to the next test.
    (void)signal(SIGSEGV, SIG_DFL);
    (void)signal(SIGBUS, SIG_DFL);
    alarm(SECONDS);
    return true;
}

static bool decide_to_fail(Mode *mode, const void *caller)
{
    if (is_called_from_foreign_code(caller)) {
        heap.foreign_allocations++;
        return false;
    }
    if (*mode == FAILING) return true;
    unsigned number = heap.allocations++;
    if (number % STRIDE) return false;
    if (fork_child("failing only allocation", number)) *mode = SUCCEEDING;
    if (!heap.is_child && fork_child("failing from allocation", number)) *mode = FAILING;
    return heap.is_child;
}

UNSANITIZED static bool must_fail(const void *caller)
{
    Mode mode = heap.mode;
    if (mode == SUCCEEDING) return false;
    int old_errno = errno;
    heap.mode = SUCCEEDING;
    bool fails = decide_to_fail(&mode, caller);
    heap.mode = mode;
    errno = fails ? ENOMEM : old_errno;
    return fails;
}

UNSANITIZED static void *counted(void *block)
{
    heap.live_blocks += block != NULL;
    return block;
}

// The allocator that this program's stands in front of. dlsym cannot find it, since dlsym itself allocates and frees.
#define REAL(name) extern __typeof__(name) real_##name __asm__(ALLOCATOR_PREFIX #name)
REAL(malloc);
REAL(calloc);
REAL(realloc);
REAL(free);

#define NEXT(name)                                                                                                     \
    static __typeof__(name) *next;                                                                                     \
    if (!next) next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
UNSANITIZED void *malloc(size_t bytes)
{
    return must_fail(__builtin_return_address(0)) ? NULL : counted(real_malloc(bytes));
}

UNSANITIZED void *calloc(size_t count, size_t size)
{
    return must_fail(__builtin_return_address(0)) ? NULL : counted(real_calloc(count, size));
}

UNSANITIZED void *realloc(void *block, size_t bytes)
{
    if (must_fail(__builtin_return_address(0))) return NULL;
    return block ? real_realloc(block, bytes) : counted(real_realloc(block, bytes));
}

UNSANITIZED void free(void *block)
{
    heap.live_blocks -= block != NULL;
    real_free(block);
}

// Nothing fails while a locale is open. glibc allocates for it under a lock, which a forked child could not release.
static Mode mode_before_locale;

locale_t newlocale(int categories, const char *name, locale_t base)
{
    NEXT(newlocale);
    mode_before_locale = heap.mode;
    heap.mode = SUCCEEDING;
    locale_t locale = next(categories, name, base);
    if (!locale) heap.mode = mode_before_locale;
    return locale;
}

void freelocale(locale_t locale)
{
    NEXT(freelocale);
    next(locale);
    heap.mode = mode_before_locale;
}

// NOLINTNEXTLINE(readability-non-const-parameter): as pthread.h declares it
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *context)
{
    (void)thread, (void)attributes, (void)start, (void)context;
    heap.threads++;
    return EAGAIN;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// A measure of the memory and the descriptors that the process holds.
static long held(void)
{
    enum { DESCRIPTORS = 32 };
    long descriptors = 0;
    for (int i = 0; i < DESCRIPTORS; i++) descriptors += fcntl(i, F_GETFD) >= 0;
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
    return descriptors + (long)sanitizer_bytes();
#else
    return descriptors + heap.live_blocks;
#endif
}

// The calls

typedef struct {
    char *ptx;
    CuwidthOptions options;
    CuwidthReport *report; // from a call that had all the memory it wanted
    const char *format;
    char *expected; // that report, in that format
} Trial;

static char *read_data(const char *name)
{
    char path[100], *text = NULL;
    size_t size;
    (void)snprintf(path, sizeof path, "tests/data/library/%s", name);
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    assert_true(getdelim(&text, &size, '\0', file) > 0);
    (void)fclose(file);
    return text;
}

static Trial start_trial(const char *name, CuwidthOptions options, const char *format)
{
    options.size = sizeof options;
    Trial trial = {.ptx = read_data(name), .options = options, .format = format};
    trial.report = cuwidth_check_ptx(trial.ptx, &trial.options);
    assert_non_null(trial.report);
    trial.expected = cuwidth_render(trial.report, format);
    assert_non_null(trial.expected);
    heap.allocations = heap.refusals = heap.problems = 0;
    heap.foreign_allocations = 0;
    return trial;
}

static void end_trial(Trial *trial)
{
    free(trial->ptx);
    free(trial->expected);
    cuwidth_free(trial->report);
}

static Outcome judge_text(const Trial *trial, char *text)
{
    Outcome outcome = !text ? RETURNED_NULL : strcmp(text, trial->expected) == 0 ? RETURNED_RESULT : WRONG_RESULT;
    free(text);
    return outcome;
}

static bool has_same_findings(const CuwidthReport *report, const CuwidthReport *other)
{
    for (size_t i = 0;; i++) {
        const CuwidthFinding *a = cuwidth_finding(report, i), *b = cuwidth_finding(other, i);
        if (!a || !b) return a == b;
        if (strcmp(a->message, b->message) != 0 || strcmp(a->launch, b->launch) != 0 ||
            strcmp(a->effect, b->effect) != 0 || strcmp(a->fix, b->fix) != 0)
            return false;
    }
}

static Outcome call_check(const Trial *trial, Mode mode)
{
    heap.mode = mode;
    CuwidthReport *report = cuwidth_check_ptx(trial->ptx, &trial->options);
    heap.mode = SUCCEEDING;
    Outcome outcome = report ? judge_text(trial, cuwidth_render(report, trial->format)) : RETURNED_NULL;
    if (report && !has_same_findings(report, trial->report)) outcome = WRONG_RESULT;
    cuwidth_free(report);
    return outcome;
}

static Outcome call_render(const Trial *trial, Mode mode)
{
    // A report of its own, so that a reference to it that is left behind shows as a leak.
    CuwidthReport *report = cuwidth_check_ptx(trial->ptx, &trial->options);
    heap.mode = mode;
    char *text = cuwidth_render(report, trial->format);
    heap.mode = SUCCEEDING;
    cuwidth_free(report);
    return judge_text(trial, text);
}

static bool later_call_works(void)
{
    CuwidthReport *report = cuwidth_check_ptx(".version 8.0\n.target sm_90\n.address_size 64\n"
                                              ".visible .entry k(.param .u64 p) { .reg .b64 %rd;\n"
                                              "ld.param.u64 %rd, [p]; st.global.u64 [%rd], %rd; ret; }",
                                              NULL);
    bool works = report && cuwidth_kernel(report, 0) && cuwidth_kernel(report, 0)->verdict == CUWIDTH_PROVED;
    cuwidth_free(report);
    return works;
}

static void fail_each_allocation(Trial *trial, Outcome (*call)(const Trial *trial, Mode mode))
{
    long before = held();
    Outcome outcome = call(trial, FORKING);
    if (held() != before) outcome = LEAKED;
    if (heap.is_child) _exit((int)(later_call_works() ? outcome : LATER_CALL_FAILED));
    print_message("%u allocations, %u failures returned NULL; %ld more inside Z3 and libdw\n", heap.allocations,
                  heap.refusals, heap.foreign_allocations);
    end_trial(trial);
    assert_int_equal(outcome, RETURNED_RESULT);
    assert_int_equal(heap.problems, 0);
    assert_true(heap.refusals > 0);
    assert_int_equal(heap.threads, 0);
}

// The tests

static void checking_with_a_source_and_assumptions(void **state)
{
    (void)state;
    char *source = read_data("kernels.cu");
    const char *const assumptions[] = {"*scale*: n < 1000", NULL};
    CuwidthOptions options = {.name = "kernels.cu", .source = source, .assumptions = assumptions, .with_notes = true};
    Trial trial = start_trial("kernels.ptx", options, "json");
    assert_null(cuwidth_error(trial.report));
    assert_non_null(cuwidth_finding(trial.report, 0));
    assert_non_null(strstr(cuwidth_kernel(trial.report, 0)->name, "shapes::"));
    fail_each_allocation(&trial, call_check);
    free(source);
}

static void checking_a_debug_build_whose_source_is_read_from_disk(void **state)
{
    (void)state;
    Trial trial = start_trial("debug.ptx", (CuwidthOptions){0}, "text");
    assert_non_null(strstr(trial.expected, "matrix[row * columns]"));
    fail_each_allocation(&trial, call_check);
    assert_true(heap.foreign_allocations > 0);
}

static void checking_with_the_solver(void **state)
{
    (void)state;
    Trial trial = start_trial("solver.ptx", (CuwidthOptions){0}, "json");
    fail_each_allocation(&trial, call_check);
    assert_true(heap.foreign_allocations > 1000);
}

static void refusing_bad_input(void **state)
{
    (void)state;
    Trial not_ptx = start_trial("kernels.cu", (CuwidthOptions){0}, "json");
    assert_non_null(cuwidth_error(not_ptx.report));
    fail_each_allocation(&not_ptx, call_check);
    const char *const assumptions[] = {"\xff: n <", NULL};
    Trial bad_option = start_trial("kernels.ptx", (CuwidthOptions){.assumptions = assumptions}, "json");
    assert_non_null(cuwidth_error(bad_option.report));
    fail_each_allocation(&bad_option, call_check);
}

static void rendering_each_format(void **state)
{
    (void)state;
    for (const char *const *format = (const char *const[]){"text", "json", "sarif", "html", NULL}; *format; format++) {
        Trial trial = start_trial("kernels.ptx", (CuwidthOptions){0}, *format);
        fail_each_allocation(&trial, call_render);
    }
}

// Blocks from this allocator cannot be given to free().
enum { HOST_HEADER_BYTES = 16 };
static long host_blocks;

static void *host_allocate(size_t bytes)
{
    host_blocks++;
    char *block = malloc(HOST_HEADER_BYTES + bytes);
    return block + HOST_HEADER_BYTES;
}

static void host_free(void *block)
{
    host_blocks--;
    free((char *)block - HOST_HEADER_BYTES);
}

static void a_host_keeps_its_own_allocator_for_jansson(void **state)
{
    (void)state;
    json_set_alloc_funcs(host_allocate, host_free);
    Trial trial = start_trial("kernels.ptx", (CuwidthOptions){0}, "sarif");
    end_trial(&trial);
    json_malloc_t allocate;
    json_get_alloc_funcs(&allocate, NULL);
    json_set_alloc_funcs(malloc, free);
    assert_ptr_equal(allocate, host_allocate);
    assert_int_equal(host_blocks, 0);
}

static rlim_t address_space_in_use(void)
{
    char pages[32] = "";
    int file = open("/proc/self/statm", O_RDONLY);
    assert_true(read(file, pages, sizeof pages - 1) > 0);
    close(file);
    return strtoul(pages, NULL, 10) * (rlim_t)getpagesize();
}

// Here every allocation can fail, those of Z3 and libdw too.
static void real_limits_end_a_call_cleanly(void **state)
{
    enum { MOST_MIB = 128 };
    Trial trial = start_trial(*state, (CuwidthOptions){0}, "json");
    malloc_trim(0);
    struct rlimit limit = {.rlim_max = RLIM_INFINITY};
    for (unsigned mib = 0; mib < MOST_MIB; mib++) {
        limit.rlim_cur = address_space_in_use() + ((rlim_t)mib << 20);
        if (fork_child("with free MiB", mib))
            _exit(setrlimit(RLIMIT_AS, &limit) ? 1 : (int)call_check(&trial, SUCCEEDING));
    }
    end_trial(&trial);
    assert_int_equal(heap.problems, 0);
    assert_in_range(heap.refusals, 1, MOST_MIB - 1);
}

// The first backtrace loads a library. LeakSanitizer overlooks the loader's blocks only if it calls malloc directly.
static void load_unwinder(void)
{
    void *frame;
#ifdef __SANITIZE_ADDRESS__
    __lsan_disable();
    backtrace(&frame, 1);
    __lsan_enable();
#else
    backtrace(&frame, 1);
#endif
}

// An argument chooses tests by a pattern of their names.
int main(int count, char **arguments)
{
    if (count > 1) cmocka_set_test_filter(arguments[1]);
    load_unwinder();
    dl_iterate_phdr(locate_library, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checking_with_a_source_and_assumptions),
        cmocka_unit_test(checking_a_debug_build_whose_source_is_read_from_disk),
        cmocka_unit_test(checking_with_the_solver),
        cmocka_unit_test(refusing_bad_input),
        cmocka_unit_test(rendering_each_format),
        cmocka_unit_test(a_host_keeps_its_own_allocator_for_jansson),
    };
    const struct CMUnitTest limited[] = {
        cmocka_unit_test_prestate(real_limits_end_a_call_cleanly, "solver.ptx"),
        cmocka_unit_test_prestate(real_limits_end_a_call_cleanly, "debug.ptx"),
    };
    // A sanitizer reserves its heap at the start, so a limit would not reach it.
    return cmocka_run_group_tests(tests, NULL, NULL) + (IS_SANITIZED ? 0 : cmocka_run_group_tests(limited, NULL, NULL));
}
