// Edits each function of the kernel, statement by statement.
#include "base/strings.h"
#include "confirm/instrumenter.h"
#include "front/ptx/print.h"

// Clears #own unless `%special` has this x, y and z.
static void require_index(Instrumenter *it, const char *special, const uint32_t *index)
{
    for (int axis = 0; axis < 3; axis++)
        emit_ptx(it, "mov.u32 #word, %%%s.%c; setp.eq.and.u32 #own, #word, %u, #own;", special, "xyz"[axis],
                 index[axis]);
}

static bool is_in_kernel(const Instrumenter *it)
{
    return it->function == it->buffers->program->functions;
}

static void add_prologue(Instrumenter *it)
{
    const Launch *launch = &it->buffers->witness->launch;
    emit_ptx(it, ".reg .pred #own, #runs, #due, #awaited, #test, #safe; .reg .b32 #word;"
                 ".reg .b64 #seen, #state, #arrivals, #trips, #address, #a, #b;");
    emit_ptx(it, "mov.u64 #seen, %" PRIu64 "; mov.u64 #state, %" PRIu64 ";", it->setup.seen, it->setup.state);
    emit_ptx(it, "mov.u64 #arrivals, 0; mov.u64 #trips, 0; setp.ne.u64 #own, #seen, 0;");
    require_index(it, "ctaid", launch->block_index);
    if (is_in_kernel(it) && it->setup.runs_alone) emit_ptx(it, "@!#own ret;");
    require_index(it, "tid", launch->thread_index);
    if (is_in_kernel(it)) {
        emit_report(it, "#own", offsetof(Observations, started));
        return;
    }
    if (it->holds_probe) emit_ptx(it, "@#own ld.global.u64 #arrivals, [#state+%zu];", offsetof(DeviceState, arrivals));
    if (it->holds_long_loop) emit_ptx(it, "@#own ld.global.u64 #trips, [#state+%zu];", offsetof(DeviceState, trips));
}

static void add_epilogue(Instrumenter *it, const PtxInstruction *statement, const Instruction *leaving)
{
    emit_runs(it, statement);
    emit_ptx(it, "and.pred #test, #runs, #own;");
    if (is_in_kernel(it) || leaving->operation.op == OP_EXIT) {
        emit_report(it, "#test", offsetof(Observations, finished));
        return;
    }
    if (it->holds_probe) emit_ptx(it, "@#test st.global.u64 [#state+%zu], #arrivals;", offsetof(DeviceState, arrivals));
    if (it->holds_long_loop) emit_ptx(it, "@#test st.global.u64 [#state+%zu], #trips;", offsetof(DeviceState, trips));
}

// The variable that holds the effect, if that is in shared or local memory. The driver lays those out in its own way.
static const Variable *find_anchor(const Program *program, const Effect *effect, const Playback *playback)
{
    if (effect->buffer != NO_INDEX || playback->local) return playback->local;
    const Variable *anchor = NULL;
    for (const Variable *variable = program->variables; variable < program->variables + program->variable_count;
         variable++)
        if (variable->space == SPACE_SHARED && (variable->address <= effect->exact_offset || !variable->address) &&
            (!anchor || variable->address > anchor->address))
            anchor = variable;
    return anchor;
}

// The position in the body from which the anchor can be named, or NO_INDEX if another function is to name it.
static uint32_t anchor_position(const Instrumenter *it)
{
    const Variable *anchor = it->anchor;
    const Program *program = it->buffers->program;
    if (!anchor || (anchor->function != NO_INDEX && &program->functions[anchor->function] != it->function))
        return NO_INDEX;
    for (uint32_t i = 0; i < it->editor.source.count; i++) {
        const PtxStatement *statement = &it->editor.source.items[i];
        if (statement->kind == PTX_DECLARATION && string_equals(statement->variable->name, anchor->name)) return i;
    }
    bool is_in_module = ptx_find_variable(it->buffers->witness->module, anchor->name) != NO_INDEX;
    return anchor->function != NO_INDEX || (is_in_module && is_in_kernel(it)) ? 0 : NO_INDEX;
}

static void save_anchor(Instrumenter *it)
{
    emit_ptx(it, "mov.u64 #a, %s; @#own st.global.u64 [#state+%zu], #a;", it->anchor->name,
             offsetof(DeviceState, anchor));
    emit_ptx(it, "cvta.%s.u64 #a, #a; @#own st.global.u64 [#state+%zu], #a;",
             it->anchor->space == SPACE_LOCAL ? "local" : "shared", offsetof(DeviceState, generic_anchor));
}

// What to add at one statement. `leaving` is its return or exit.
typedef struct {
    const Instruction *probed, *access, *leaving;
    uint32_t access_count;
    bool starts_long_loop;
} Plan;

static Plan *plan_statements(Instrumenter *it)
{
    const Function *function = it->function;
    Plan *plans = ARENA_NEW(it->editor.arena, Plan, it->editor.source.count);
    it->holds_probe = it->holds_long_loop = false;
    for (const Instruction *at = function->instructions; at < function->instructions + function->instruction_count;
         at++) {
        Plan *plan = &plans[at->statement];
        Op op = at->operation.op;
        if (OP_FACTS[op].role == ROLE_MEMORY || (op == OP_UNKNOWN && at->access_bytes)) {
            plan->access = at;
            plan->access_count++;
        }
        if (op == OP_RETURN || op == OP_EXIT) plan->leaving = at;
        plan->starts_long_loop |= at == it->playback->long_loop;
        it->holds_long_loop |= plan->starts_long_loop;
        if (!is_probed(it, at)) continue;
        plans[probe_position(it, at)].probed = at;
        it->holds_probe = true;
    }
    return plans;
}

// A witness has no tensor map, surface or texture, so a GPU would fault on their use. A statement that has a result,
// such as `tex`, still runs unless it is the probed one.
static bool needs_handle(const PtxInstruction *statement, const Plan *plan)
{
    for (uint32_t i = 0; i < statement->operand_count; i++)
        if (statement->operands[i].kind == PTX_ADDRESS && statement->operands[i].part_count > 1)
            return plan->probed || statement->operands->kind == PTX_ADDRESS;
    return false;
}

static void edit_statement(Instrumenter *it, const PtxInstruction *statement, const Plan *plan)
{
    if (plan->starts_long_loop) add_trip_count(it);
    if (plan->probed) add_probe(it, plan->probed);
    if (plan->leaving) add_epilogue(it, statement, plan->leaving);
    if (needs_handle(statement, plan)) {
        emit_runs(it, statement);
        emit_ptx(it, "and.pred #test, #runs, #own;");
        emit_report(it, "#test", offsetof(Observations, lacked_handle));
    } else if (plan->probed && plan->probed->number_sources) {
        return; // with its wrong size or stride, another thread would fault before this one is seen
    } else if (plan->access && (plan->access_count == 1 || plan->access->operation.op != OP_UNKNOWN)) {
        add_shielded(it, statement, plan->access);
    } else {
        editor_keep(&it->editor);
    }
}

static void edit_function(Instrumenter *it, const Function *function)
{
    Arena *arena = it->buffers->arena;
    it->function = function;
    it->editor = (Editor){.arena = arena, .source = function->body, .current = function->body.items};
    it->registers = registers_of(arena, function->body);
    const Plan *plans = plan_statements(it);
    uint32_t anchored_from = anchor_position(it);
    editor_keep(&it->editor);
    add_prologue(it);
    for (const PtxInstruction *statement; (statement = editor_next(&it->editor));) {
        uint32_t position = editor_position(&it->editor);
        if (position > anchored_from) {
            save_anchor(it);
            anchored_from = NO_INDEX;
        }
        edit_statement(it, statement, &plans[position]);
    }
}

// The additions take registers, which must not cost the kernel its block size.
static void bound_block(Arena *arena, const Buffers *buffers, PtxFunction *kernel)
{
    if (buffers->program->max_block_threads || buffers->program->required_block[0]) return;
    const uint32_t *block = buffers->witness->launch.block;
    PtxDirective bound = {.name = "maxntid"};
    LIST_PUSH(arena, bound.words, arena_format(arena, "%u, %u, %u", block[0], block[1], block[2]));
    kernel->directives.capacity = kernel->directives.count; // so that the module's own list stays as it is
    LIST_PUSH(arena, kernel->directives, bound);
}

// So that the driver does not spend its time compiling them.
static void empty_other_kernels(Instrumenter *it, const PtxModule *module, const PtxBody **bodies)
{
    static const char NOTHING[] = "{ ret; }";
    PtxBody *empty = ARENA_NEW(it->buffers->arena, PtxBody, 1);
    PtxFunction holder = {.body = {NOTHING, strlen(NOTHING), 1}};
    it->has_failed |= !ptx_parse_body(it->buffers->arena, module, &holder, empty, it->error);
    for (uint32_t i = 0; i < module->functions.count; i++)
        if (module->functions.items[i].is_kernel && !bodies[i]) bodies[i] = empty;
}

// Debug information names the labels of the kernels that are emptied. Line information needs only the strings.
static void drop_debug_information(Arena *arena, PtxModule *module)
{
    const PtxModule given = *module;
    module->items = (__typeof__(module->items)){0};
    FOR_EACH (item, given.items)
        if (item->kind != PTX_ITEM_SECTION || string_equals(given.sections.items[item->index].name, ".debug_str"))
            LIST_PUSH(arena, module->items, *item);
    module->directives.items = arena_copy(arena, given.directives.items, given.directives.count, sizeof(PtxDirective));
    for (uint32_t i = 0; i < given.directives.count; i++) {
        PtxDirective *directive = &module->directives.items[i];
        uint32_t count = directive->words.count;
        if (string_equals(directive->name, "target") && count > 2 &&
            string_equals(directive->words.items[count - 1], "debug"))
            directive->words.count -= 2;
    }
}

bool instrument(const Buffers *buffers, Instrumentation setup, Bytes *ptx, Error *error)
{
    Arena *arena = buffers->arena;
    const Program *program = buffers->program;
    const Effect *effect = &buffers->witness->effect;
    Instrumenter it = {.buffers = buffers,
                       .effect = effect,
                       .playback = setup.playback,
                       .setup = setup,
                       .anchor = find_anchor(program, effect, setup.playback),
                       .syncs_grid = program_syncs_grid(program),
                       .error = error};
    PtxModule module = *buffers->witness->module;
    module.functions.items = arena_copy(arena, module.functions.items, module.functions.count, sizeof(PtxFunction));
    const PtxBody **bodies = ARENA_NEW(arena, const PtxBody *, module.functions.count);
    for (const Function *function = program->functions; function < program->functions + program->function_count;
         function++) {
        if (!function->is_defined) continue;
        edit_function(&it, function);
        bodies[ptx_find_function(&module, function->name)] = arena_copy(arena, &it.editor.edited, 1, sizeof(PtxBody));
    }
    bound_block(arena, buffers, &module.functions.items[buffers->witness->kernel]);
    drop_debug_information(arena, &module);
    empty_other_kernels(&it, &module, bodies);
    return !it.has_failed && ptx_text(arena, &module, bodies, ptx, error);
}
