#include "driver/driver.h"

#include <pthread.h>
#include <stdlib.h>

#include "driver/basis.h"
#include "driver/cache.h"
#include "driver/examine.h"
#include "driver/host_reading.h"
#include "driver/targets.h"

// A module whose parts are being handed out: its kernels, and then for a source's first module the host code.
typedef struct {
    Arena arena;
    Subject subject;
    SourceMemo memo;
    const char *basis;           // of its entries, given a cache
    const uint32_t *shard_steps; // from targets_plan
    uint32_t first_step;         // the position of its first kernel among its unit's entries
    uint32_t parts, taken, finished;
} Batch;

// What a unit's record holds. Entries with an error are left out, since an interrupt or a full disk may be its cause.
typedef struct {
    EntryList entries;
    bool is_whole;          // none was left out
    NamedTextList searches; // of HostLinks
} StoredEntries;

static const Schema STORED_SCHEMA =
    STRUCT(StoredEntries, {"entries", FIELD_AS(StoredEntries, entries, LIST_OF(&ENTRY_SCHEMA))},
           {"is_whole", FIELD(StoredEntries, is_whole)},
           {"searches", FIELD_AS(StoredEntries, searches, MAP_OF(&NAMED_TEXT_SCHEMA))});

typedef struct Task {
    struct Task *next;
    const Unit *unit;
    uint32_t index;
    OpenUnit *open;
    HostReading *host; // or NULL
    Batch *batch;      // with kernels left to take, or NULL
    uint32_t steps;    // positions given out so far
    uint32_t workers;
    bool is_reading; // one thread has the unit to itself
    bool is_read;    // to its end
    Arena results;   // holds the entries; once the unit is open, it is used only with the lock held
    EntryList entries;
    Arena reading;     // holds the files; used only by the thread that is reading
    NameCounter files; // those that the entries depend on
    TargetPlan targets;
    Record record;
    EntryList earlier; // from the record, sorted
} Task;

typedef struct {
    UnitList units;
    const CheckOptions *options;
    const Schedule *schedule;
    Cache cache;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    SideJobs side_jobs;
    HostPool *hosts;
    uint32_t started;
    Task *all_tasks; // one for each unit
    Task *tasks;     // those under way
    Arena *results;
    EntryList entries;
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

static void add_entry(Task *task, uint32_t step, const Entry *entry)
{
    Entry *copy = entry_copy(&task->results, entry);
    copy->step = step;
    LIST_PUSH(&task->results, task->entries, *copy);
}

static void tell_progress(Driver *driver, const Task *latest, bool may_pause)
{
    if (!driver->schedule->on_progress) return;
    double done = driver->progress.units_done;
    for (const Task *task = driver->tasks; task; task = task->next) {
        // How many modules a binary has is not known until its end.
        if (task->unit->kind == UNIT_BINARY || !task->steps) continue;
        done += task->batch ? (double)task->batch->finished / task->batch->parts : 1;
    }
    driver->progress.share_done = done / driver->units.count;
    driver->progress.may_pause = may_pause;
    driver->progress.path = latest->unit->path;
    driver->schedule->on_progress(driver->schedule->context, &driver->progress);
}

static void free_batch(Batch *batch)
{
    arena_release(&batch->memo.arena);
    arena_release(&batch->arena);
    free(batch);
}

static void read_host(const Driver *driver, Task *task, Batch *batch)
{
    HostReading *host = task->host;
    module_unoptimised(&batch->subject.module); // while another thread may still be compiling the host's code
    host_reading_run(host, &batch->subject.module, batch->arena.out_of_memory);
    batch->parts++;
    if (host->code && host->code->calls.count) unit_allow_no_kernel(task->open);
    const char *dump_after = driver->options->dump_after;
    if (host->code && dump_after && string_equals(dump_after, HOST_PASS)) host_print(driver->options->dump, host->code);
}

static void prepare_batch(const Driver *driver, Task *task, Batch *batch)
{
    Subject *subject = &batch->subject;
    batch->memo.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    subject->memo = &batch->memo;
    batch->parts = subject->module.kernel_count;
    if (task->host && !task->host->has_run) read_host(driver, task, batch);
    subject->host = task->host;
    subject_prepare(&batch->arena, subject, module_unoptimised(&subject->module));
    batch->first_step = task->steps + 1;
    batch->shard_steps = targets_plan(&batch->arena, subject, batch->first_step, &task->targets);
    if (driver->cache.store) batch->basis = basis_of_module(&batch->arena, subject);
    for (uint32_t i = 0; i < subject->file_count; i++) {
        const char *path = subject->files[i].source.path;
        counter_add(&task->reading, &task->files, path);
        if (driver->cache.store) dependencies_watch(&task->record.sources, DEPENDS_ON_CONTENTS, path);
    }
}

// Returns the entry for the module, for its damage, or NULL at the unit's end.
static const Entry *read_module(const Driver *driver, Task *task, Batch *batch)
{
    Error error;
    jmp_buf out_of_memory;
    if (!batch || setjmp(out_of_memory)) {
        if (batch) batch->parts = 0;
        error_set(&error, "%s: out of memory", task->unit->path);
        return error_entry(&task->reading, error.message);
    }
    batch->arena.out_of_memory = &out_of_memory;
    const Entry *entry = NULL;
    NextModule next = unit_next_module(task->open, &batch->arena, &batch->subject.module, &error);
    if (next == NEXT_MODULE) {
        prepare_batch(driver, task, batch);
        entry = examine_module(&batch->arena, &batch->subject);
    } else if (next == NEXT_DAMAGED) {
        entry = error_entry(&batch->arena, error.message);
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
    const Entry *entry = read_module(driver, task, batch);
    pthread_mutex_lock(&driver->lock);
    task->is_reading = false;
    task->is_read = !entry || !batch;
    uint32_t step = task->steps++;
    if (entry && !entry_is_empty(entry) && is_in_shard(driver, task, step)) add_entry(task, step, entry);
    if (batch && batch->parts) {
        task->steps += batch->parts;
        task->batch = batch;
    } else if (batch) {
        free_batch(batch);
    }
    pthread_cond_broadcast(&driver->changed);
}

static int compare_step(const void *step, const void *entry)
{
    uint32_t wanted = *(const uint32_t *)step, own = ((const Entry *)entry)->step;
    return (wanted > own) - (wanted < own);
}

// Returns NULL if the record has none.
static const Entry *earlier_entry(const Task *task, uint32_t step)
{
    EntryList entries = task->earlier;
    return entries.count ? bsearch(&step, entries.items, entries.count, sizeof(Entry), compare_step) : NULL;
}

static const Entry *examine_part(Arena *arena, const Task *task, const Batch *batch, uint32_t part)
{
    const Subject *subject = &batch->subject;
    if (part == subject->module.kernel_count) return examine_host(arena, subject);
    if (!batch->basis) return examine_kernel(arena, subject, part);
    return basis_examine(arena, subject, batch->basis, part, earlier_entry(task, batch->first_step + part));
}

static void step_part(Driver *driver, Task *task)
{
    Batch *batch = task->batch;
    uint32_t part = batch->taken++, step = batch->first_step + part;
    bool is_kernel = part < batch->subject.module.kernel_count;
    if (batch->taken == batch->parts) task->batch = NULL;
    if (!is_kernel || (batch->shard_steps[part] != NO_INDEX && is_in_shard(driver, task, batch->shard_steps[part]))) {
        pthread_mutex_unlock(&driver->lock);
        Arena arena = {0};
        const Entry *entry = examine_part(&arena, task, batch, part);
        pthread_mutex_lock(&driver->lock);
        add_entry(task, step, entry);
        arena_release(&arena);
        driver->progress.kernels_done += is_kernel;
    }
    if (++batch->finished == batch->parts) free_batch(batch);
}

static OpenUnit *open_unit(Driver *driver, Task *task)
{
    pthread_mutex_lock(&driver->lock);
    tell_progress(driver, task, task->unit->kind == UNIT_SOURCE);
    pthread_mutex_unlock(&driver->lock);
    if (task->unit->kind == UNIT_SOURCE && !driver->options->skips_host) {
        task->host = ARENA_NEW(&task->reading, HostReading, 1);
        host_reading_begin(task->host, driver->hosts, task->unit, &driver->side_jobs);
    }
    Error error;
    UnitAccess access = {driver->cache.store, .wants_each_target = true, .helpers = &driver->side_jobs};
    OpenUnit *open = unit_open_with(task->unit, access, &error);
    if (!open && is_in_shard(driver, task, 0)) add_entry(task, 0, &(Entry){.error = error.message});
    return open;
}

// Returns whether all of the unit's entries could be taken from the cache.
static bool recall_unit(Driver *driver, Task *task)
{
    Arena arena = {0};
    const Cache none = {0}, *cache = task->unit->kind == UNIT_UNREADABLE ? &none : &driver->cache;
    const char *name = cache->store ? record_name(&arena, task->unit, share_of(driver, task)) : "";
    const StoredEntries *stored = record_open(&task->record, cache, name, &task->results, &STORED_SCHEMA);
    arena_release(&arena);
    if (!stored || !host_searches_hold(driver->hosts, task->unit, stored->searches)) return false;
    task->earlier = stored->entries;
    bool is_whole = stored->is_whole && task->record.sources_hold;
    FOR_EACH (entry, task->earlier) is_whole = is_whole && basis_holds_under(entry, driver->options);
    if (!is_whole) return false;
    task->entries = task->earlier;
    if (driver->schedule->files) record_files(&task->record, &task->reading, &task->files);
    return true;
}

static void step_open(Driver *driver, Task *task)
{
    bool is_wanted = task->unit->kind != UNIT_SOURCE || is_in_shard(driver, task, 0);
    task->is_reading = true;
    pthread_mutex_unlock(&driver->lock);
    if (is_wanted && !recall_unit(driver, task)) task->open = open_unit(driver, task);
    pthread_mutex_lock(&driver->lock);
    FOR_EACH (entry, task->entries) driver->progress.kernels_done += entry->kernel != NULL;
    task->is_reading = false;
    task->is_read = !task->open;
    pthread_cond_broadcast(&driver->changed);
}

static void close_unit(const Driver *driver, Task *task)
{
    counter_add_all(&task->reading, &task->files, unit_files(&task->reading, task->open));
    entries_sort(task->entries);
    targets_attach(&task->results, task->entries, &task->targets);
    bool is_repeatable =
        !task->host || host_reading_origins(&task->reading, task->host, &task->files, &task->record.code);
    if (driver->cache.store && is_repeatable && unit_is_repeatable(task->open)) {
        unit_dependencies(task->open, &task->record.code);
        StoredEntries stored = {0};
        if (task->host) stored.searches = task->host->links.searches;
        FOR_EACH (entry, task->entries)
            if (!*entry->error) LIST_PUSH(&task->record.arena, stored.entries, *entry);
        stored.is_whole = stored.entries.count == task->entries.count;
        record_store(&task->record, &driver->cache, &STORED_SCHEMA, &stored);
    }
    unit_close(task->open);
}

static void step_close(Driver *driver, Task *task)
{
    Task **link = &driver->tasks;
    while (*link != task) link = &(*link)->next;
    *link = task->next;
    pthread_mutex_unlock(&driver->lock);
    if (task->open) close_unit(driver, task);
    if (task->host) host_reading_end(task->host);
    record_close(&task->record);
    arena_release(&task->targets.arena);
    targets_merge(&task->results, task->entries);
    pthread_mutex_lock(&driver->lock);
    FOR_EACH (entry, task->entries) {
        entry->unit = task->index;
        entry->basis = NULL;
        if (!entry_is_empty(entry)) LIST_PUSH(driver->results, driver->entries, *entry);
    }
    arena_adopt(driver->results, &task->results);
    if (driver->schedule->files) {
        driver->schedule->files[task->index] = task->files.names;
        arena_adopt(driver->results, &task->reading);
    }
    arena_release(&task->reading);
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
        *task = (Task){.next = driver->tasks, .unit = &driver->units.items[index], .index = index};
        return driver->tasks = task;
    }
    for (;;) {
        if (side_jobs_run_one(&driver->side_jobs)) continue;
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
            (!task->open ? step_open : task->batch ? step_part : step_read)(driver, task);
        }
        if (--task->workers == 0 && task->is_read) step_close(driver, task);
    }
    pthread_mutex_unlock(&driver->lock);
    return NULL;
}

EntryList check_units(Arena *arena, UnitList units, const CheckOptions *options, const Schedule *schedule)
{
    // The threads do not use the caller's arena, whose `out_of_memory` belongs to this one.
    Arena scratch = {0}, results = {0};
    Driver driver = {.units = units,
                     .options = options,
                     .schedule = schedule,
                     .cache = cache_open(&scratch, schedule->cache_folder, options),
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .changed = PTHREAD_COND_INITIALIZER,
                     .all_tasks = ARENA_NEW(&scratch, Task, units.count),
                     .results = &results,
                     .progress.unit_count = units.count};
    driver.side_jobs = (SideJobs){.lock = &driver.lock, .changed = &driver.changed};
    driver.hosts = host_pool_open(&scratch, driver.cache.store);
    pthread_t *helpers = ARENA_NEW(&scratch, pthread_t, schedule->jobs);
    uint32_t count = 0;
    while (count + 1 < schedule->jobs && pthread_create(&helpers[count], NULL, work, &driver) == 0) count++;
    work(&driver);
    while (count) pthread_join(helpers[--count], NULL);
    host_pool_close(driver.hosts);
    store_trim(driver.cache.store);
    arena_release(&scratch);
    arena_adopt(arena, &results);
    entries_sort(driver.entries);
    return driver.entries;
}
