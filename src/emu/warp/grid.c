// Spreads a launch's blocks over the host's cores. A worker runs one block to its end before it starts the next, and
// keeps several going only when they wait for each other.
#include <fenv.h>
#include <sched.h>

#include "emu/warp/device_state.h"
#include "emu/warp/warp.h"

enum {
    LARGEST_CLAIM = 64,
    CLAIMS_PER_WORKER = 16,
    // Starting a thread takes about as long as this many instructions, so a small launch starts none.
    INSTRUCTIONS_ALONE = 20000,
    // A block that keeps busy for so many rounds may still be waiting for one that has not started.
    PATIENT_ROUNDS = 64,
    // A frame here also holds what a GPU passes in registers, so it needs more room than the GPU's.
    STACK_FACTOR = 16,
    DEFAULT_STACK_BYTES = 4096,
    WORKSPACE_BYTES = 64,
    H100_MULTIPROCESSORS = 132,
};

static bool start_block(Worker *worker)
{
    Grid *grid = worker->grid;
    if (worker->running == grid->most_running) return false;
    if (worker->next_block == worker->end_block) {
        uint64_t first = atomic_fetch_add_explicit(&grid->next_block, grid->claim_size, memory_order_relaxed);
        if (first >= grid->block_count) return false;
        worker->next_block = first;
        worker->end_block = (uint64_t)wide_min(first + grid->claim_size, grid->block_count);
    }
    ResidentBlock *block =
        worker->running < worker->blocks.count ? worker->blocks.items[worker->running] : block_make(worker);
    worker->running++;
    block_start(worker, block, grid->setup->first_block + worker->next_block++);
    return true;
}

static void begin_epoch(Grid *grid)
{
    grid->epoch++;
    grid->stuck_workers = 0;
}

// Detects deadlock. It notes a round in which nothing changed; nothing ever will, once each worker has had such a
// round that began after the last change anywhere.
// `epoch` is the one in which this round began, or 0 if the last round changed something.
// Returns the epoch in which the next begins.
static uint64_t note_stuck(Worker *worker, uint64_t epoch)
{
    Grid *grid = worker->grid;
    pthread_mutex_lock(&grid->lock);
    if (!epoch) begin_epoch(grid);
    if (epoch == grid->epoch && worker->stuck_at != epoch) {
        worker->stuck_at = epoch;
        grid->stuck_workers++;
    }
    bool is_deadlock = grid->stuck_workers == grid->busy_workers;
    epoch = grid->epoch;
    pthread_mutex_unlock(&grid->lock);
    if (is_deadlock) raise_block_fault(worker->blocks.items[0], FAULT_DEADLOCK);
    return epoch;
}

typedef enum { ROUND_PROGRESSED, ROUND_IDLE, ROUND_STUCK } RoundOutcome;

static RoundOutcome take_round(Worker *worker)
{
    bool is_idle = true, is_stuck = true;
    ResidentBlock **blocks = worker->blocks.items;
    for (uint32_t i = 0; i < worker->running;) {
        ResidentBlock *block = blocks[i];
        if (grid_must_end(worker->grid)) {
            raise_block_fault(block, FAULT_STOPPED);
            return ROUND_PROGRESSED;
        }
        block_take_round(block);
        is_idle &= block->live && block->is_idle;
        is_stuck &= block->live && block->is_stuck;
        if (block->live) {
            i++;
        } else {
            blocks[i] = blocks[--worker->running];
            blocks[worker->running] = block;
        }
    }
    return is_stuck ? ROUND_STUCK : is_idle ? ROUND_IDLE : ROUND_PROGRESSED;
}

static void start_helpers(Grid *grid);

static void run_blocks(Worker *worker)
{
    Grid *grid = worker->grid;
    bool has_helpers = worker != grid->workers[0];
    uint64_t epoch = 0;
    for (uint32_t rounds = 1; !atomic_load(&grid->has_faulted) && (worker->running || start_block(worker)); rounds++) {
        RoundOutcome outcome = take_round(worker);
        if (!has_helpers && worker->instructions > INSTRUCTIONS_ALONE) {
            has_helpers = true;
            start_helpers(grid);
        }
        if (!worker->running) rounds = 0;
        // If all running blocks wait, start as many again. Doubling keeps the time spent in waiting blocks linear.
        uint32_t wanted = outcome != ROUND_PROGRESSED ? worker->running : rounds && rounds % PATIENT_ROUNDS == 0;
        uint32_t started = 0;
        while (started < wanted && start_block(worker)) started++;
        bool is_stuck = outcome == ROUND_STUCK && !started && !atomic_load(&grid->has_faulted);
        epoch = is_stuck ? note_stuck(worker, epoch) : 0;
        if (outcome != ROUND_PROGRESSED && !started) sched_yield();
    }
}

static void work_or_run_out(Worker *worker)
{
    if (setjmp(worker->out_of_memory)) {
        end_launch(worker->grid, &(GridFault){.kind = FAULT_NO_ROOM});
        return;
    }
    worker->spare_frames = ARENA_NEW(&worker->arena, WarpFrame *, worker->grid->plan->program->function_count);
    run_blocks(worker);
}

static void *work(void *argument)
{
    Worker *worker = argument;
    Grid *grid = worker->grid;
    work_or_run_out(worker);
    pthread_mutex_lock(&grid->lock);
    grid->busy_workers--;
    begin_epoch(grid);
    pthread_mutex_unlock(&grid->lock);
    return NULL;
}

// They inherit the floating-point state. If one cannot start, the others do its share.
static void start_helpers(Grid *grid)
{
    pthread_mutex_lock(&grid->lock);
    while (grid->worker_count < grid->most_workers) {
        Worker *worker = grid->workers[grid->worker_count];
        if (pthread_create(&worker->thread, NULL, work, worker)) break;
        grid->worker_count++;
        grid->busy_workers++;
    }
    pthread_mutex_unlock(&grid->lock);
}

static uint32_t count_workers(const Grid *grid)
{
    cpu_set_t cores;
    uint64_t count = grid->setup->watcher ? 1 : grid->setup->workers;
    if (!count && grid->block_count > 1 && !sched_getaffinity(0, sizeof cores, &cores))
        count = (uint64_t)CPU_COUNT(&cores);
    return (uint32_t)wide_max(1, wide_min(wide_min(count, CPU_SETSIZE), grid->block_count));
}

static void size_launch(Grid *grid)
{
    const GridSetup *setup = grid->setup;
    const Plan *plan = grid->plan;
    grid->shared_bytes = plan->program->static_shared_bytes + setup->dynamic_shared_bytes;
    uint64_t stack = (uint64_t)wide_min(wide_max(setup->stack_bytes, DEFAULT_STACK_BYTES), WINDOW_BYTES) * STACK_FACTOR;
    grid->local_bytes = (uint64_t)wide_min(plan->stack_bytes + (plan->may_recurse ? stack : 0), WINDOW_BYTES);
    // An odd number of cache lines keeps the lanes' frames from competing for one set.
    if (grid->local_bytes) grid->local_bytes |= PLACE_ALIGNMENT;
    grid->warp_count = (grid->thread_count + WARP_THREADS - 1) / WARP_THREADS;
    // One worker can hold as many blocks as a whole H100 could.
    const Multiprocessor *limits = emulated_multiprocessor();
    uint32_t resident = (uint32_t)wide_min(limits->warps / grid->warp_count, limits->blocks);
    grid->most_running = setup->is_cooperative ? UINT32_MAX : H100_MULTIPROCESSORS * resident;
    grid->most_workers = count_workers(grid);
    Wide share = grid->block_count / grid->most_workers / CLAIMS_PER_WORKER;
    grid->claim_size = plan->may_wait ? 1 : (uint64_t)wide_max(1, wide_min(share, LARGEST_CLAIM));
}

static bool open_device_memory(Grid *grid)
{
    Device *device = grid->device;
    if (grid->plan->uses_heap && !heap_open(&device->heap, device)) return false;
    if (!grid->setup->is_cooperative) return true;
    if (!device->workspace) device->workspace = device_allocate(device, ALLOCATION_HEAP, WORKSPACE_BYTES);
    if (device->workspace) memset(device->workspace->host, 0, WORKSPACE_BYTES);
    return device->workspace;
}

// Returns false if there is no room.
static bool set_up(Grid *grid, GridKernel *kernel, Arena *arena)
{
    if (setjmp(kernel->device->no_room_for_code)) return false;
    const Watcher *watcher = grid->setup->watcher;
    PlanKind kind = !watcher ? PLAN_FAST : watcher->evaluate ? PLAN_SHADOWED : PLAN_WATCHED;
    if (!kernel->plans[kind])
        kernel->plans[kind] = plan_program(&kernel->device->code_arena, &kernel->program, &kernel->prepared, kind);
    grid->plan = kernel->plans[kind];
    size_launch(grid);
    grid->workers = ARENA_NEW(arena, Worker *, grid->most_workers);
    for (uint32_t i = 0; i < grid->most_workers; i++) {
        Worker *worker = grid->workers[i] = allocate_bank(arena, sizeof(Worker));
        worker->grid = grid;
        worker->clock = grid->device->clock;
        worker->arena.out_of_memory = &worker->out_of_memory;
    }
    return grid->plan->routines->local_bytes <= grid->local_bytes && open_device_memory(grid);
}

static uint64_t run_workers(Grid *grid)
{
    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    grid->worker_count = grid->busy_workers = 1;
    work(grid->workers[0]);
    for (uint32_t i = 1; i < grid->worker_count; i++) pthread_join(grid->workers[i]->thread, NULL);
    fesetenv(&environment);
    deliver_messages(grid);
    uint64_t instructions = 0;
    for (uint32_t i = 0; i < grid->worker_count; i++) {
        Worker *worker = grid->workers[i];
        instructions += worker->instructions;
        if (worker->clock > grid->device->clock) grid->device->clock = worker->clock;
        for (uint32_t j = 0; j < worker->blocks.count; j++) block_discard(worker, worker->blocks.items[j]);
        arena_release(&worker->arena);
    }
    return instructions;
}

GridResult grid_run(GridKernel *kernel, const GridSetup *setup)
{
    UnsignedWide threads = (UnsignedWide)setup->block[0] * setup->block[1] * setup->block[2];
    UnsignedWide blocks = (UnsignedWide)setup->grid[0] * setup->grid[1] * setup->grid[2];
    GridResult result = {.fault.kind = threads && blocks ? FAULT_NO_ROOM : FAULT_NONE};
    if (!threads || !blocks || threads > MAX_BLOCK_THREADS || blocks > INT64_MAX) return result;
    if (setup->dynamic_shared_bytes > WINDOW_BYTES) return result;
    Grid grid = {.setup = setup,
                 .device = kernel->device,
                 .block_count = setup->block_count ? setup->block_count : (uint64_t)blocks,
                 .thread_count = (uint32_t)threads,
                 .vector_lock = PTHREAD_MUTEX_INITIALIZER,
                 .lock = PTHREAD_MUTEX_INITIALIZER};
    Arena arena = {.out_of_memory = &kernel->device->no_room_for_code};
    grid.device->launches++;
    if (set_up(&grid, kernel, &arena)) {
        result.warp_instructions = run_workers(&grid);
        result.fault = grid.fault;
    }
    arena_release(&arena);
    return result;
}
