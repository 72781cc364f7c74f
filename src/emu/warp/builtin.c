// The functions that a kernel may call without defining them: printf, assert, malloc and free.
#include <stdio.h>
#include <stdlib.h>

#include "base/strings.h"
#include "emu/warp/device_state.h"
#include "emu/warp/warp.h"
#include "ir/code/floating.h"

// Past this much text it is handed over at once, and no longer in order of block.
enum { MOST_KEPT_BYTES = 64 << 20, MAX_FIELD = 1 << 16, MAX_SPECIFICATION = 64 };

// One lane's call. After a fault, memory reads as zeros.
typedef struct {
    Warp *warp;
    const Step *step;
    uint32_t lane;
    bool has_faulted;
    uint64_t arguments; // the address of printf's next one
    int argument_count;
    FILE *stream;
} Call;

static uint64_t read_memory(Call *call, uint64_t address, unsigned bytes)
{
    uint64_t bits = 0;
    LaneAccess access = {.space = SPACE_GENERIC, .address = address, .bytes = bytes, .alignment = 1, .reads = true};
    const uint8_t *host = call->has_faulted ? NULL : locate(call->warp, call->step, call->lane, &access);
    if (host) memcpy(&bits, host, bytes);
    call->has_faulted = !host;
    return bits;
}

static char read_character(Call *call, uint64_t address)
{
    return (char)read_memory(call, address, 1);
}

static void copy_string(Call *call, uint64_t address, size_t length)
{
    for (char c; length-- && (c = read_character(call, address++));) (void)fputc(c, call->stream);
}

static uint64_t next_argument(Call *call, unsigned bytes)
{
    uint64_t address = (call->arguments + bytes - 1) / bytes * bytes;
    call->arguments = address + bytes;
    call->argument_count++;
    return read_memory(call, address, bytes);
}

// "%" flags width ("." precision)? size conversion
typedef struct {
    char flags[8];
    int width, precision; // the latter is negative if there is none
    unsigned bits;        // of an integer
    char conversion;
} Specification;

static int read_field(Call *call, uint64_t *at)
{
    int64_t value = 0;
    if (read_character(call, *at) == '*') {
        value = (int32_t)next_argument(call, sizeof(int32_t));
        ++*at;
    }
    for (char c; (c = read_character(call, *at)) >= '0' && c <= '9'; ++*at)
        value = (int64_t)wide_min(value * 10 + (c - '0'), MAX_FIELD);
    return (int)wide_max(wide_min(value, MAX_FIELD), -MAX_FIELD);
}

static Specification read_specification(Call *call, uint64_t *at)
{
    Specification specification = {.precision = -1, .bits = 32};
    char c;
    for (; (c = read_character(call, *at)) && strchr("#0- +", c); ++*at)
        if (!strchr(specification.flags, c)) specification.flags[strlen(specification.flags)] = c;
    specification.width = read_field(call, at);
    if (read_character(call, *at) == '.') {
        ++*at;
        specification.precision = read_field(call, at);
    }
    for (; (c = read_character(call, *at)) && strchr("hlzjt", c); ++*at)
        specification.bits = c != 'h' ? 64 : specification.bits == 16 ? 8 : 16;
    specification.conversion = c;
    *at += c != 0;
    return specification;
}

static void print_string(Call *call, Specification specification, uint64_t address)
{
    int length = 0, width = abs(specification.width);
    bool pads_right = specification.width < 0 || strchr(specification.flags, '-');
    if (!address) {
        (void)fprintf(call->stream, pads_right ? "%-*s" : "%*s", width, "(null)");
        return;
    }
    while (length != specification.precision && length < INT32_MAX && read_character(call, address + (uint64_t)length))
        length++;
    int padding = width > length ? width - length : 0;
    (void)fprintf(call->stream, "%*s", pads_right ? 0 : padding, "");
    copy_string(call, address, (size_t)length);
    (void)fprintf(call->stream, "%*s", pads_right ? padding : 0, "");
}

// The host's printf is only ever given a format that is built here, from flags and a conversion that are known.
static bool print_value(Call *call, Specification specification)
{
    char format[MAX_SPECIFICATION], c = specification.conversion;
    bool is_integer = c && strchr("diouxX", c);
    (void)snprintf(format, sizeof format, "%%%s*.*%s%c", specification.flags, is_integer ? "ll" : "", c);
    int width = specification.width, precision = specification.precision;
    if (is_integer) {
        uint64_t bits = next_argument(call, specification.bits == 64 ? 8 : 4) & low_mask(specification.bits);
        (void)fprintf(call->stream, format, width, precision,
                      c == 'd' || c == 'i' ? (long long)sign_extend(bits, specification.bits) : (long long)bits);
    } else if (c && strchr("eEfFgGaA", c)) {
        (void)fprintf(call->stream, format, width, precision, double_of_bits(next_argument(call, sizeof(double))));
    } else if (c == 'c') {
        (void)fprintf(call->stream, format, width, -1, (int)next_argument(call, sizeof(int32_t)));
    } else if (c == 'p') {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it is only printed
        (void)fprintf(call->stream, format, width, -1, (void *)next_argument(call, sizeof(uint64_t)));
    } else if (c == 's') {
        print_string(call, specification, next_argument(call, sizeof(uint64_t)));
    } else {
        return c == '%' && fputc(c, call->stream);
    }
    return true;
}

// A kernel's printf returns the number of its arguments, and prints what it does not understand as it stands.
static void format_printf(Call *call)
{
    uint64_t at = read_argument(call->warp, call->step, call->lane, 0);
    call->arguments = read_argument(call->warp, call->step, call->lane, 1);
    if (!at) call->argument_count = -1;
    for (char c; at && (c = read_character(call, at));) {
        uint64_t start = at++;
        if (c != '%') {
            (void)fputc(c, call->stream);
        } else if (!print_value(call, read_specification(call, &at))) {
            copy_string(call, start, at - start);
        }
    }
    write_result(call->warp, call->step, call->lane, (uint64_t)call->argument_count);
}

// __assertfail takes the condition, the file, the line and the function.
static void format_assertion(Call *call)
{
    uint64_t arguments[4];
    for (unsigned i = 0; i < COUNT_OF(arguments); i++)
        arguments[i] = read_argument(call->warp, call->step, call->lane, i);
    ThreadPlace place = thread_place(call->warp, call->lane);
    copy_string(call, arguments[1], SIZE_MAX);
    (void)fprintf(call->stream, ":%u: ", (unsigned)arguments[2]);
    if (arguments[3]) copy_string(call, arguments[3], SIZE_MAX);
    (void)fprintf(call->stream, ": block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `", place.block[0], place.block[1],
                  place.block[2], place.thread[0], place.thread[1], place.thread[2]);
    copy_string(call, arguments[0], SIZE_MAX);
    (void)fputs("` failed.\n", call->stream);
}

static int compare_messages(const void *first, const void *second)
{
    const Message *a = first, *b = second;
    if (a->block != b->block) return a->block < b->block ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

void deliver_messages(Grid *grid)
{
    if (grid->messages.count) qsort(grid->messages.items, grid->messages.count, sizeof(Message), compare_messages);
    for (uint32_t i = 0; i < grid->messages.count; i++) {
        const Message *message = &grid->messages.items[i];
        grid->setup->print(grid->setup->context, message->is_assertion, message->text, message->length);
    }
    arena_release(&grid->message_arena);
    grid->messages = (__typeof__(grid->messages)){0};
    grid->message_bytes = 0;
}

// Returns false if there is no room.
static bool keep_message(Grid *grid, const Message *message)
{
    jmp_buf out_of_memory;
    if (setjmp(out_of_memory)) return false;
    grid->message_arena.out_of_memory = &out_of_memory;
    Message kept = *message;
    kept.text = arena_text(&grid->message_arena, message->text, message->length);
    kept.order = grid->messages.count;
    LIST_PUSH(&grid->message_arena, grid->messages, kept);
    grid->message_bytes += kept.length + sizeof kept;
    if (grid->message_bytes > MOST_KEPT_BYTES) deliver_messages(grid);
    return true;
}

// Returns false after a fault.
static bool print_lanes(Warp *warp, const Step *step, bool is_assertion)
{
    Grid *grid = warp->worker->grid;
    char *text = NULL;
    size_t length = 0;
    Call call = {.stream = open_memstream(&text, &length)};
    bool has_room = call.stream;
    FOR_EACH_LANE (lane, has_room ? warp->active : 0) {
        call = (Call){.warp = warp, .step = step, .lane = lane, .has_faulted = call.has_faulted, .stream = call.stream};
        (is_assertion ? format_assertion : format_printf)(&call);
    }
    has_room = has_room && !fclose(call.stream);
    if (has_room && !call.has_faulted && grid->setup->print) {
        pthread_mutex_lock(&grid->lock);
        has_room = keep_message(grid, &(Message){warp->block->number, 0, text, length, is_assertion});
        pthread_mutex_unlock(&grid->lock);
    }
    free(text);
    warp->changed = true;
    if (!has_room) raise_fault(warp, step, first_lane(warp->active), (GridFault){.kind = FAULT_NO_ROOM});
    return has_room && !call.has_faulted;
}

static const Step *run_printf(Warp *warp, const Step *step)
{
    return print_lanes(warp, step, false) ? step + 1 : NULL;
}

static const Step *run_assertion(Warp *warp, const Step *step)
{
    print_lanes(warp, step, true);
    return raise_fault(warp, step, first_lane(warp->active), (GridFault){.kind = FAULT_ASSERTION});
}

static const Step *run_malloc(Warp *warp, const Step *step)
{
    Grid *grid = warp->worker->grid;
    FOR_EACH_LANE (lane, warp->active) {
        uint64_t bytes = read_argument(warp, step, lane, 0);
        pthread_mutex_lock(&grid->lock);
        uint64_t address = heap_take(&grid->device->heap, bytes);
        pthread_mutex_unlock(&grid->lock);
        write_result(warp, step, lane, address);
    }
    return step + 1;
}

static const Step *run_free(Warp *warp, const Step *step)
{
    Grid *grid = warp->worker->grid;
    FOR_EACH_LANE (lane, warp->active) {
        uint64_t address = read_argument(warp, step, lane, 0);
        pthread_mutex_lock(&grid->lock);
        bool is_freed = !address || heap_give_back(&grid->device->heap, address);
        pthread_mutex_unlock(&grid->lock);
        if (is_freed) continue;
        GridFault fault = {.kind = FAULT_BAD_FREE, .space = SPACE_GLOBAL, .address = address};
        fault.allocation = device_nearest(grid->device, address);
        return raise_fault(warp, step, lane, fault);
    }
    warp->changed = true;
    return step + 1;
}

StepFunction *find_builtin(const char *name, bool *uses_heap)
{
    if (string_equals(name, "vprintf")) return run_printf;
    if (string_equals(name, "__assertfail")) return run_assertion;
    StepFunction *run = string_equals(name, "malloc") ? run_malloc : string_equals(name, "free") ? run_free : NULL;
    *uses_heap |= run != NULL;
    return run;
}
