// Calls, returns and exits. The lanes that call a function together share a frame, until the last of them returns.
#include "emu/warp/warp.h"

// Where an argument or a result is copied from or to.
typedef struct {
    WarpFrame *frame;
    const Operand *operand; // a variable of the frame, or else whatever is at `place`
    Place place;
} Port;

static const Variable *port_variable(const Warp *warp, Port port)
{
    if (port.operand->kind != OPERAND_VARIABLE) return NULL;
    const Variable *variable = &warp->worker->grid->plan->program->variables[port.operand->index];
    return variable->space == SPACE_LOCAL ? variable : NULL;
}

static uint64_t port_bytes(const Warp *warp, Port port)
{
    const Variable *variable = port_variable(warp, port);
    return variable ? variable->bytes : (port.place.bits + 7U) / 8;
}

static uint64_t port_address(const Warp *warp, Port port)
{
    return port.frame->base + port_variable(warp, port)->address;
}

// These two take up to 8 bytes, and leave the warp in the port's frame.
static Shadowed read_port(Warp *warp, Port port, uint32_t lane, uint64_t offset, unsigned bytes)
{
    enter_frame(warp, port.frame);
    if (!port_variable(warp, port)) return read_shadow(warp, port.place, port.operand, lane);
    uint64_t address = port_address(warp, port) + offset, bits = 0;
    memcpy(&bits, local_memory(warp, lane) + address, bytes);
    return load_shadow(warp, lane, SPACE_LOCAL, address, bytes, bits);
}

static void write_port(Warp *warp, Port port, uint32_t lane, uint64_t offset, unsigned bytes, Shadowed value)
{
    enter_frame(warp, port.frame);
    if (!port_variable(warp, port)) {
        write_shadowed(warp, port.place, lane, value);
        return;
    }
    uint64_t address = port_address(warp, port) + offset;
    memcpy(local_memory(warp, lane) + address, &value.bits, bytes);
    store_shadow(warp, lane, SPACE_LOCAL, address, bytes, value);
}

static void pass(Warp *warp, uint32_t lanes, Port to, Port from)
{
    uint64_t bytes = (uint64_t)wide_min(port_bytes(warp, to), port_bytes(warp, from));
    if (port_variable(warp, to) && port_variable(warp, from) && !warp->worker->grid->setup->watcher) {
        uint64_t target = port_address(warp, to), source = port_address(warp, from);
        FOR_EACH_LANE (lane, lanes) {
            uint8_t *local = local_memory(warp, lane);
            if (bytes == sizeof(uint64_t)) {
                memcpy(local + target, local + source, sizeof(uint64_t));
            } else if (bytes == sizeof(uint32_t)) {
                memcpy(local + target, local + source, sizeof(uint32_t));
            } else {
                memmove(local + target, local + source, bytes);
            }
        }
        return;
    }
    FOR_EACH_LANE (lane, lanes)
        for (uint64_t at = 0; at < bytes; at += sizeof(uint64_t)) {
            unsigned size = (unsigned)wide_min(bytes - at, sizeof(uint64_t));
            write_port(warp, to, lane, at, size, read_port(warp, from, lane, at, size));
        }
}

static Port argument_port(WarpFrame *caller, const Step *call, unsigned index)
{
    return (Port){caller, &call->instruction->sources[index + 1], call->sources[index + 1]};
}

static Port result_port(WarpFrame *caller, const Step *call, unsigned index)
{
    return (Port){caller, &call->instruction->results[index], call->results[index]};
}

uint64_t read_argument(Warp *warp, const Step *step, uint32_t lane, unsigned index)
{
    if (index + 1 >= step->instruction->source_count) return 0;
    Port port = argument_port(warp->frame, step, index);
    unsigned bytes = (unsigned)wide_min(port_bytes(warp, port), sizeof(uint64_t));
    return bytes ? read_port(warp, port, lane, 0, bytes).bits : 0;
}

void write_result(Warp *warp, const Step *step, uint32_t lane, uint64_t value)
{
    if (!step->instruction->result_count) return;
    Port port = result_port(warp->frame, step, 0);
    unsigned bytes = (unsigned)wide_min(port_bytes(warp, port), sizeof(uint64_t));
    if (bytes) write_port(warp, port, lane, 0, bytes, shadowed_raw(value & low_mask(8 * bytes)));
}

static WarpFrame **spare_frames(const Warp *warp, const PlannedFunction *routine)
{
    return &warp->worker->spare_frames[routine - warp->worker->grid->plan->routines];
}

static WarpFrame *take_frame(Warp *warp, const PlannedFunction *routine)
{
    WarpFrame **spare = spare_frames(warp, routine), *frame = *spare;
    if (frame) {
        *spare = frame->caller;
        return frame;
    }
    frame = ARENA_NEW(&warp->worker->arena, WarpFrame, 1);
    frame->routine = routine;
    frame->registers = allocate_bank(&warp->worker->arena, routine->register_bytes);
    return frame;
}

static void leave_frame(Warp *warp, WarpFrame *frame, uint32_t lanes)
{
    frame->inside &= ~lanes;
    if (frame->inside) return;
    WarpFrame **spare = spare_frames(warp, frame->routine);
    frame->caller = *spare;
    *spare = frame;
}

// Returns false after a fault.
static bool enter(Warp *warp, const Step *call, const PlannedFunction *routine, uint32_t lanes)
{
    WarpFrame *caller = warp->frame;
    uint64_t base = caller->base + caller->routine->local_bytes;
    if (base + routine->local_bytes > warp->worker->grid->local_bytes)
        return raise_fault(warp, call, first_lane(lanes), (GridFault){.kind = FAULT_STACK_OVERFLOW});
    WarpFrame *frame = take_frame(warp, routine);
    *frame = (WarpFrame){frame->registers, routine, caller, call, base, caller->depth + 1, lanes};
    for (uint32_t i = 0; i < routine->presets.count; i++) {
        const Preset *preset = &routine->presets.items[i];
        fill_lanes(frame->registers + preset->place.offset, preset->place.bits, base + preset->operand.value);
    }
    const Function *function = routine->function;
    for (uint32_t i = 0; i < function->parameter_count && i + 1 < call->instruction->source_count; i++)
        pass(warp, lanes, (Port){frame, &function->parameters[i], routine->parameters[i]},
             argument_port(caller, call, i));
    enter_frame(warp, caller);
    park(warp, (Path){routine->steps, frame, lanes, PATH_READY, 0});
    return true;
}

// The kernel itself cannot be called.
static const PlannedFunction *find_callee(const Warp *warp, const Step *step, uint64_t address)
{
    const Plan *plan = warp->worker->grid->plan;
    const Operand *callee = step->instruction->sources;
    if (callee->kind == OPERAND_FUNCTION && callee->index) return &plan->routines[callee->index];
    for (uint32_t i = 1; i < plan->program->function_count; i++)
        if (plan->program->functions[i].address == address) return &plan->routines[i];
    return NULL;
}

static uint32_t lanes_calling(const Warp *warp, const Step *step, uint32_t lanes, uint64_t address)
{
    uint32_t same = 0;
    if (step->instruction->sources->kind == OPERAND_FUNCTION) return lanes;
    FOR_EACH_LANE (lane, lanes) same |= (uint32_t)(read_lane(warp, step->source[0], lane) == address) << lane;
    return same;
}

const Step *run_call(Warp *warp, const Step *step)
{
    if (grid_must_end(warp->worker->grid))
        return raise_fault(warp, step, first_lane(warp->active), (GridFault){.kind = FAULT_STOPPED});
    for (uint32_t left = warp->active; left; left &= ~warp->active) {
        uint32_t lane = first_lane(left);
        uint64_t address = step->source[0].bits ? read_lane(warp, step->source[0], lane) : 0;
        const PlannedFunction *routine = find_callee(warp, step, address);
        if (!routine) return raise_fault(warp, step, lane, (GridFault){.kind = FAULT_BAD_JUMP, .address = address});
        warp->active = lanes_calling(warp, step, left, address);
        if (routine->steps) {
            if (!enter(warp, step, routine, warp->active)) break;
        } else if (!routine->builtin) {
            GridFault fault = {.kind = FAULT_UNSUPPORTED, .unsupported = routine->function->name};
            return raise_fault(warp, step, lane, fault);
        } else {
            if (!routine->builtin(warp, step)) break;
            park(warp, (Path){step + 1, warp->frame, warp->active, PATH_READY, 0});
        }
    }
    return NULL;
}

const Step *run_exit(Warp *warp, const Step *step)
{
    (void)step;
    for (WarpFrame *frame = warp->frame, *caller; (caller = frame->caller); frame = caller)
        leave_frame(warp, frame, warp->active);
    warp->live &= ~warp->active;
    if (!warp->live) warp->block->live &= ~(UINT32_C(1) << warp->index);
    if (warp->path_count || warp->arriving_barriers || warp->block->used_barriers) complete_waits(warp);
    return NULL;
}

const Step *run_return(Warp *warp, const Step *step)
{
    WarpFrame *frame = warp->frame, *caller = frame->caller;
    if (!caller) return run_exit(warp, step);
    const Step *call = frame->call;
    const Function *function = frame->routine->function;
    for (uint32_t i = 0; i < function->result_count && i < call->instruction->result_count; i++)
        pass(warp, warp->active, result_port(caller, call, i),
             (Port){frame, &function->results[i], frame->routine->results[i]});
    leave_frame(warp, frame, warp->active);
    park(warp, (Path){call + 1, caller, warp->active, PATH_READY, 0});
    return NULL;
}
