// Launches: `<<<>>>`, which nvcc turns into a push of the configuration and a call, and the runtime's functions.
#include "front/load/demangle.h"
#include "host/read/models.h"

enum { MOST_SCALARS = 512 }; // of one parameter

typedef struct {
    Callee *kernel; // or NULL
    Term grid, block, shared_bytes;
    const Call *call; // with the arguments, or NULL
    Term addresses;   // of the arguments, in its place
} PendingLaunch;

static void record_shape(HostReader *reader, HostCall *call, const PendingLaunch *launch)
{
    static const char *const AXES[] = {"x", "y", "z"};
    for (HostUse use = USE_GRID; use <= USE_BLOCK; use++) {
        HostCell sides = cell_holding(reader, use == USE_GRID ? launch->grid : launch->block);
        for (uint32_t axis = 0; axis < COUNT_OF(AXES); axis++) {
            const char *name = arena_format(&reader->run, "%sDim.%s", use == USE_GRID ? "grid" : "block", AXES[axis]);
            Term side = cell_read(reader, cell_field(reader, sides, AXES[axis]), &UINT32_GIMPLE_TYPE);
            HostValue value = {use, axis, .name = name, .term = side};
            uint32_t made = names_find(reader->sides, &side, sizeof side);
            if (made != NO_INDEX) value.chosen_at = reader->side_places.items[made];
            record_value(reader, call, value);
        }
    }
    Term bytes = value_resolve(reader, launch->shared_bytes, &UINT64_GIMPLE_TYPE);
    record_value(reader, call, (HostValue){USE_SHARED_BYTES, .name = "dynamic shared memory", .term = bytes});
}

static void record_scalar(HostReader *reader, HostCall *call, HostValue value, HostCell cell, const SourceType *type)
{
    value.bytes = (uint32_t)type->bytes;
    if (type->kind == SOURCE_POINTER) {
        value.element_bytes = type->target->bytes;
        record_pointer(reader, call, value, cell_read(reader, cell, &POINTER_GIMPLE_TYPE));
        return;
    }
    bool is_float = type->kind == SOURCE_FLOAT;
    if (type->bytes > sizeof(uint64_t) || (is_float && type->bytes < sizeof(float))) return;
    GimpleType loaded = {is_float ? GIMPLE_FLOAT : GIMPLE_INTEGER,
                         (uint8_t)(type->kind == SOURCE_BOOL ? 1 : 8 * type->bytes),
                         .is_signed = type->kind == SOURCE_SIGNED, .name = "", .bytes = type->bytes};
    value.term = cell_read(reader, cell, &loaded);
    record_value(reader, call, value);
}

static void record_parameter(HostReader *reader, HostCall *call, uint32_t index, const SourceParameter *parameter,
                             Term argument)
{
    HostCell object = cell_holding(reader, argument);
    const char *name = parameter->name ? parameter->name : arena_format(&reader->run, "arg%u", index);
    uint32_t count = 0;
    for (uint64_t offset = 0; offset < parameter->type->bytes && count < MOST_SCALARS; offset++) {
        SourceScalar scalar;
        if (!source_scalar_at(&reader->run, parameter->type, offset, &scalar)) continue;
        HostValue value = {USE_ARGUMENT, index, offset, .name = arena_format(&reader->run, "%s%s", name, scalar.path)};
        record_scalar(reader, call, value, cell_at_path(reader, object, scalar.path), scalar.type);
        offset += scalar.type->bytes - 1;
        count++;
    }
}

static Term argument_of(HostReader *reader, const PendingLaunch *launch, uint32_t index)
{
    if (launch->call)
        return index < launch->call->argument_count ? launch->call->arguments[index] : input_unknown(reader, NULL);
    Term slot = pointer_add(reader, launch->addresses, number(reader, index * POINTER_GIMPLE_TYPE.bytes));
    return pointer_read(reader, pointer_read(reader, slot, "", &POINTER_GIMPLE_TYPE), "", NULL);
}

// A struct with a copy constructor or a destructor is passed as a reference to a copy.
static Term passed_value(HostReader *reader, const SourceParameter *parameter, Term argument)
{
    bool is_reference = parameter->type->kind == SOURCE_STRUCT && reader_term(reader, argument)->op == TERM_POINTER;
    return is_reference ? pointer_read(reader, argument, "", NULL) : argument;
}

static void record_launch(HostReader *reader, const PendingLaunch *launch)
{
    const Callee *kernel = launch->kernel;
    if (!kernel) {
        reader->has_unknown_launch = true;
        gap_add(reader, "a launch", "its kernel is a pointer that could not be followed");
    }
    HostCall *call =
        record_call(reader, CALL_LAUNCH, kernel ? demangle_name(&reader->run, kernel->symbol) : "a kernel");
    if (!call) return;
    call->kernel = kernel ? kernel->kernel : NO_INDEX;
    record_shape(reader, call, launch);
    if (call->kernel == NO_INDEX) {
        if (launch->call) record_scalars(reader, call, launch->call, USE_ARGUMENT);
        return;
    }
    if (reader->has_lost_handler) reader->code->incomplete[call->kernel] = "it can be launched after a `catch`";
    Signature signature = reader->callees.request->kernels[call->kernel].signature;
    for (uint32_t i = 0; i < signature.parameter_count; i++) {
        const SourceParameter *parameter = &signature.parameters[i];
        record_parameter(reader, call, i, parameter, passed_value(reader, parameter, argument_of(reader, launch, i)));
    }
}

Term launch_make_sides(HostReader *reader, const Call *call)
{
    static const char *const FIELDS[] = {".x", ".y", ".z"};
    for (size_t axis = 0; axis < COUNT_OF(FIELDS); axis++) {
        Term side = call->arguments[axis + 1];
        pointer_write(reader, call->arguments[0], FIELDS[axis], side);
        if (reader_term(reader, side)->is_constant) continue;
        *names_slot(&reader->run, &reader->sides, &side, sizeof side) = reader->side_places.count;
        LIST_PUSH(&reader->run, reader->side_places, reader->place);
    }
    return NO_TERM;
}

Term launch_push(HostReader *reader, const Call *call)
{
    Frame *frame = reader->frame;
    frame->push = call->statement;
    frame->grid = call->arguments[0], frame->block = call->arguments[1], frame->shared_bytes = call->arguments[2];
    return TERM_FALSE;
}

// The arguments are computed in between, and may call other functions, but those return something or construct it.
bool launch_is_awaited(HostReader *reader, const Call *call)
{
    const GimpleStatement *push = reader->frame ? reader->frame->push : NULL;
    if (!push || !call->statement || call->result_type) return false;
    const Callee *callee = call->callee;
    if (!callee || callee->is_kernel) return true;
    return !callee->function && !callee->model && call->statement->place.line == push->place.line &&
           !strstr(callee->symbol, "C1E") && !strstr(callee->symbol, "D1E");
}

void launch_configured(HostReader *reader, const Call *call)
{
    Frame *frame = reader->frame;
    statement_locate(reader, frame->push);
    frame->push = NULL;
    record_launch(reader, &(PendingLaunch){call->callee, frame->grid, frame->block, frame->shared_bytes, .call = call});
}

static Term launch_each(HostReader *reader, const Call *call, Term kernels, PendingLaunch launch)
{
    Pointees choices = pointer_choices(reader, kernels);
    HostPath start = reader->path;
    FOR_EACH (choice, choices) {
        reader->path = choices.count == 1 ? start : path_assume(&reader->paths, start, choice->condition);
        launch.kernel = cell_node(reader, choice->cell)->function;
        if (reader->path != NO_PATH) record_launch(reader, &launch);
    }
    reader->path = start;
    return call_status(reader, call);
}

Term launch_with_arguments(HostReader *reader, const Call *call)
{
    const Term *of = call->arguments;
    return launch_each(reader, call, of[0], (PendingLaunch){NULL, of[1], of[2], of[4], .addresses = of[3]});
}

Term launch_with_configuration(HostReader *reader, const Call *call)
{
    const Term *of = call->arguments;
    PendingLaunch launch = {.addresses = of[2]};
    launch.grid = pointer_read(reader, of[0], ".gridDim", NULL);
    launch.block = pointer_read(reader, of[0], ".blockDim", NULL);
    launch.shared_bytes = pointer_read(reader, of[0], ".dynamicSmemBytes", NULL);
    return launch_each(reader, call, of[1], launch);
}
