#include "driver/driver.h"

#include <pthread.h>
#include <stdlib.h>

#include "driver/basis.h"
#include "driver/cache.h"
#include "driver/examine.h"
#include "driver/targets.h"

// A module whose kernels are being handed out.
typedef struct {
    Arena arena;
    Subject subject;
    SourceMemo memo;
    const char *basis;           // of its entries, given a cache
    const uint32_t *shard_steps; // from targets_plan
    uint32_t first_step;         // the position of its first kernel among its unit's entries
    uint32_t taken, finished;
} Batch;

typedef struct Task {
    struct Task *next;
    const Unit *unit;
    uint32_t index;
    OpenUnit *open;
    Batch *batch;   // with kernels left to take, or NULL
    uint32_t steps; // positions given out so far
    uint32_t workers;
    bool is_reading; // one thread has the unit to itself
    bool is_read;    // to its end
    json_t *entries;
    json_t *files;   // the set of those that the entries depend on
    json_t *targets; // for targets_plan
    Record record;
    json_t *earlier; // the record's entries, by their steps
} Task;

typedef struct {
    UnitList units;
    const CheckOptions *options;
    const Schedule *schedule;
    Cache cache;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint32_t started;
    Task *all_tasks; // one for each unit
    Task *tasks;     // those under way
    json_t *entries;
    Progress progress;
} Driver;

// Which of the unit's parts this shard takes, whatever its place among the inputs.
static uint32_t share_of(const Driver *driver, const Task *task)
{
    uint32_t count = driver->options->shard_count;
    return count ? (driver->options->shard + count - task->index % count) % count : 0;
}

// Compiling is most of a source's cost, so one shard takes all of it. Other units are shared out by kernel.
static bool is_in_shard(const Driver *driver, const Task *task, uint32_t step)
{
    uint32_t count = driver->options->shard_count;
    return !count || (task->unit->kind == UNIT_SOURCE ? 0 : step % count) == share_of(driver, task);
}

static void add_entry(Task *task, uint32_t step, json_t *entry)
{
    put_number(entry, "step", step);
    json_array_append_new(task->entries, entry);
}

// For an entry that is about no kernel, and may be NULL.
static void add_unit_entry(Driver *driver, Task *task, uint32_t step, json_t *entry)
{
    if (json_object_size(entry) && is_in_shard(driver, task, step))
        add_entry(task, step, entry);
    else
        json_decref(entry);
}

static void tell_progress(Driver *driver, const Task *latest, bool may_pause)
{
    if (!driver->schedule->on_progress) return;
    double done = driver->progress.units_done;
    for (const Task *task = driver->tasks; task; task = task->next) {
        // How many modules a binary has is not known until its end.
        if (task->unit->kind == UNIT_BINARY || !task->steps) continue;
        done += task->batch ? (double)task->batch->finished / task->batch->subject.module.kernel_count : 1;
    }
    driver->progress.share_done = done / driver->units.count;
    driver->progress.may_pause = may_pause;
    driver->progress.path = latest->unit->path;
    driver->schedule->on_progress(driver->schedule->context, &driver->progress);
}

static void free_batch(Batch *batch)
{
    json_decref(batch->memo.readings);
    arena_release(&batch->arena);
    free(batch);
}

static void prepare_batch(const Driver *driver, Task *task, Batch *batch)
{
    Subject *subject = &batch->subject;
    batch->memo.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    subject->memo = &batch->memo;
    subject_prepare(&batch->arena, subject, module_unoptimised(&subject->module));
    batch->first_step = task->steps + 1;
    batch->shard_steps = targets_plan(&batch->arena, subject, batch->first_step, task->targets);
    if (driver->cache.store) batch->basis = basis_of_module(&batch->arena, subject);
    for (uint32_t i = 0; i < subject->file_count; i++) {
        const char *path = subject->files[i].source.path;
        add_key(task->files, path);
        if (driver->cache.store) dependencies_watch(&task->record.sources, DEPENDS_ON_CONTENTS, path);
    }
}

// Returns the entry for the module, for its damage, or NULL at the unit's end.
static json_t *read_module(const Driver *driver, Task *task, Batch *batch)
{
    Error error;
    jmp_buf out_of_memory;
    if (!batch || setjmp(out_of_memory)) {
        if (batch) batch->subject.module.kernel_count = 0;
        error_set(&error, "%s: out of memory", task->unit->path);
        return error_entry(error.message);
    }
    batch->arena.out_of_memory = &out_of_memory;
    json_t *entry = NULL;
    NextModule next = unit_next_module(task->open, &batch->arena, &batch->subject.module, &error);
    if (next == NEXT_MODULE) {
        prepare_batch(driver, task, batch);
        entry = examine_module(&batch->arena, &batch->subject);
    } else {
        batch->subject.module.kernel_count = 0;
        if (next == NEXT_DAMAGED) entry = error_entry(error.message);
    }
    batch->arena.out_of_memory = NULL;
    return entry;
}

// This and the other steps are called with the lock held, and let go of it while they work.
static void step_read(Driver *driver, Task *task)
{
    task->is_reading = true;
    pthread_mutex_unlock(&driver->lock);
    Batch *batch = calloc(1, sizeof *batch);
    if (batch) batch->subject.options = driver->options;
    json_t *entry = read_module(driver, task, batch);
    pthread_mutex_lock(&driver->lock);
    task->is_reading = false;
    task->is_read = !entry || !batch;
    add_unit_entry(driver, task, task->steps++, entry);
    if (batch && batch->subject.module.kernel_count) {
        task->steps += batch->subject.module.kernel_count;
        task->batch = batch;
    } else if (batch) {
        free_batch(batch);
    }
    pthread_cond_broadcast(&driver->changed);
}

static void step_kernel(Driver *driver, Task *task)
{
    Batch *batch = task->batch;
    uint32_t count = batch->subject.module.kernel_count, kernel = batch->taken++, step = batch->first_step + kernel;
    if (batch->taken == count) task->batch = NULL;
    if (batch->shard_steps[kernel] != NO_INDEX && is_in_shard(driver, task, batch->shard_steps[kernel])) {
        pthread_mutex_unlock(&driver->lock);
        json_t *earlier = json_object_get(task->earlier, wide_text(step).text);
        json_t *entry = batch->basis ? basis_examine(&batch->subject, batch->basis, kernel, earlier)
                                     : examine_kernel(&batch->subject, kernel);
        pthread_mutex_lock(&driver->lock);
        add_entry(task, step, entry);
        driver->progress.kernels_done++;
    }
    if (++batch->finished == count) free_batch(batch);
}

static OpenUnit *open_unit(Driver *driver, Task *task)
{
    pthread_mutex_lock(&driver->lock);
    tell_progress(driver, task, task->unit->kind == UNIT_SOURCE);
    pthread_mutex_unlock(&driver->lock);
    Error error;
    OpenUnit *open = unit_open_with(task->unit, (UnitAccess){driver->cache.store, .wants_each_target = true}, &error);
    if (!open) add_unit_entry(driver, task, 0, error_entry(error.message));
    return open;
}

// Returns whether the unit's record answers for all of it.
static bool recall_unit(Driver *driver, Task *task)
{
    Arena arena = {0};
    const Cache none = {0}, *cache = task->unit->kind == UNIT_UNREADABLE ? &none : &driver->cache;
    record_open(&task->record, cache, cache->store ? record_name(&arena, task->unit, share_of(driver, task)) : "");
    arena_release(&arena);
    bool is_whole = task->record.is_whole;
    FOR_EACH_ITEM (entry, task->record.entries) {
        is_whole = is_whole && basis_holds_under(entry, driver->options);
        json_object_set(task->earlier, wide_text(get_number(entry, "step")).text, entry);
    }
    if (!is_whole) return false;
    json_array_extend(task->entries, task->record.entries);
    record_files(&task->record, task->files);
    return true;
}

static void step_open(Driver *driver, Task *task)
{
    bool is_wanted = task->unit->kind != UNIT_SOURCE || is_in_shard(driver, task, 0);
    task->is_reading = true;
    pthread_mutex_unlock(&driver->lock);
    if (is_wanted && !recall_unit(driver, task)) task->open = open_unit(driver, task);
    pthread_mutex_lock(&driver->lock);
    FOR_EACH_ITEM (entry, task->entries) driver->progress.kernels_done += json_object_get(entry, "kernel") != NULL;
    task->is_reading = false;
    task->is_read = !task->open;
    pthread_cond_broadcast(&driver->changed);
}

static void close_unit(const Driver *driver, Task *task)
{
    StringList files = unit_files(&task->record.arena, task->open);
    for (uint32_t i = 0; i < files.count; i++) add_key(task->files, files.items[i]);
    entries_sort(task->entries);
    targets_attach(task->entries, task->targets);
    if (driver->cache.store && unit_is_repeatable(task->open)) {
        unit_dependencies(task->open, &task->record.code);
        record_store(&task->record, &driver->cache, task->entries);
    }
    unit_close(task->open);
}

// Leaves out those that say nothing but their step.
static json_t *entries_for_report(const Task *task)
{
    json_t *entries = json_array();
    targets_merge(task->entries);
    FOR_EACH_ITEM (entry, task->entries) {
        basis_detach(entry);
        if (json_object_size(entry) == 1) continue;
        put_number(entry, "unit", task->index);
        json_array_append(entries, entry);
    }
    return entries;
}

static void step_close(Driver *driver, Task *task)
{
    Task **link = &driver->tasks;
    while (*link != task) link = &(*link)->next;
    *link = task->next;
    pthread_mutex_unlock(&driver->lock);
    if (task->open) close_unit(driver, task);
    record_close(&task->record);
    json_t *entries = entries_for_report(task);
    json_decref(task->entries);
    json_decref(task->earlier);
    json_decref(task->targets);
    pthread_mutex_lock(&driver->lock);
    json_array_extend(driver->entries, entries);
    json_decref(entries);
    if (driver->schedule->files) json_array_set(driver->schedule->files, task->index, task->files);
    json_decref(task->files);
    driver->progress.units_done++;
}

static bool has_work(const Task *task)
{
    return !task->is_reading && !task->is_read;
}

// Returns NULL once no more work can turn up.
static Task *find_task(Driver *driver)
{
    if (driver->started < driver->units.count) {
        uint32_t index = driver->started++;
        Task *task = &driver->all_tasks[index];
        *task = (Task){.next = driver->tasks,
                       .unit = &driver->units.items[index],
                       .index = index,
                       .entries = json_array(),
                       .files = json_object(),
                       .targets = json_object(),
                       .earlier = json_object()};
        return driver->tasks = task;
    }
    for (;;) {
        bool may_get_work = false;
        for (Task *task = driver->tasks; task; task = task->next) {
            if (has_work(task)) return task;
            may_get_work |= task->is_reading;
        }
        if (!may_get_work) return NULL;
        pthread_cond_wait(&driver->changed, &driver->lock);
    }
}

static void *work(void *context)
{
    Driver *driver = context;
    pthread_mutex_lock(&driver->lock);
    for (Task *task; (task = find_task(driver));) {
        task->workers++;
        while (has_work(task)) {
            tell_progress(driver, task, false);
            (!task->open ? step_open : task->batch ? step_kernel : step_read)(driver, task);
        }
        if (--task->workers == 0 && task->is_read) step_close(driver, task);
    }
    pthread_mutex_unlock(&driver->lock);
    return NULL;
}

json_t *check_units(UnitList units, const CheckOptions *options, const Schedule *schedule)
{
    Arena arena = {0};
    Driver driver = {.units = units,
                     .options = options,
                     .schedule = schedule,
                     .cache = cache_open(&arena, schedule->cache_folder, options),
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .changed = PTHREAD_COND_INITIALIZER,
                     .all_tasks = ARENA_NEW(&arena, Task, units.count),
                     .entries = json_array(),
                     .progress.unit_count = units.count};
    pthread_t *helpers = ARENA_NEW(&arena, pthread_t, schedule->jobs);
    uint32_t count = 0;
    while (count + 1 < schedule->jobs && pthread_create(&helpers[count], NULL, work, &driver) == 0) count++;
    work(&driver);
    while (count) pthread_join(helpers[--count], NULL);
    store_trim(driver.cache.store);
    arena_release(&arena);
    entries_sort(driver.entries);
    return driver.entries;
}

static int compare_positions(const void *a, const void *b)
{
    const json_t *left = *(json_t *const *)a, *right = *(json_t *const *)b;
    const char *key = get_number(left, "unit") != get_number(right, "unit") ? "unit" : "step";
    return (get_number(left, key) > get_number(right, key)) - (get_number(left, key) < get_number(right, key));
}

void entries_sort(json_t *entries)
{
    Arena arena = {0};
    size_t count = json_array_size(entries);
    json_t **sorted = ARENA_NEW(&arena, json_t *, count);
    FOR_EACH_ITEM (entry, entries) sorted[entry_index] = json_incref(entry);
    qsort(sorted, count, sizeof *sorted, compare_positions);
    for (size_t i = 0; i < count; i++) json_array_set_new(entries, i, sorted[i]);
    arena_release(&arena);
}
