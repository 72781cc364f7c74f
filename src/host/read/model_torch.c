// PyTorch's tensors, in ATen and in its stable interface. Here both kinds of handle have one member, a pointer `impl_`.
#include <stdlib.h>

#include "host/read/models.h"
#include "host/read/tensors.h"

// Of c10::ScalarType.
enum { USUAL_TYPE = 5, TYPE_BITS = 8 };

static const struct {
    int type, bytes;
} ELEMENTS[] = {{2, 2}, {3, 4},   {4, 8},  {5, 2},  {6, 4},  {7, 8},  {8, 4},
                {9, 8}, {10, 16}, {14, 4}, {15, 2}, {27, 2}, {28, 4}, {29, 8}};

static const GimpleType HANDLE = {GIMPLE_POINTER, .name = "", .bytes = 8, .is_reference = true,
                                  .target = &(const GimpleType){GIMPLE_AGGREGATE, .name = ""}};

static Term element_bytes_of(HostReader *reader, Term type)
{
    Term bytes = TERM_TRUE;
    for (size_t i = 0; i < COUNT_OF(ELEMENTS); i++)
        bytes = term_select(reader->terms, compute(reader, TERM_EQUAL, type, number(reader, ELEMENTS[i].type)),
                            number(reader, ELEMENTS[i].bytes), bytes);
    return bytes;
}

// `type` is NO_TERM if it is not known.
static uint32_t add_tensor(HostReader *reader, HostTensor shape, Term type)
{
    if (type == NO_TERM)
        type = input_add(reader,
                         (HostInput){arena_format(&reader->run, "%s.scalar_type()", shape.name), HOST_SETTING,
                                     .range = {0, INT8_MAX}, .usual = USUAL_TYPE},
                         (TermType){.bits = TYPE_BITS, .is_signed = true});
    shape.element_bytes = element_bytes_of(reader, type);
    return tensor_add(reader, shape, type);
}

static uint32_t tensor_at(HostReader *reader, HostCell impl)
{
    HostCell root = cell_node(reader, impl)->root;
    if (cell_node(reader, root)->tensor == NO_INDEX) {
        uint32_t tensor = add_tensor(reader, tensor_without_shape(cell_node(reader, root)->name), NO_TERM);
        cell_node(reader, root)->tensor = tensor;
    }
    return cell_node(reader, root)->tensor;
}

static Term handle_of(HostReader *reader, uint32_t tensor)
{
    HostCell impl = cell_new(reader, ORIGIN_CALLER, tensor_of(reader, tensor)->name),
             handle = cell_new(reader, ORIGIN_LOCAL, "");
    cell_node(reader, impl)->tensor = tensor;
    cell_write(reader, cell_field(reader, handle, "impl_"), pointer_to(reader, impl), TERM_TRUE);
    return cell_snapshot(reader, handle);
}

typedef Term TensorMethod(HostReader *reader, const Call *call, uint32_t tensor);

// Applies the method to each tensor that the first argument may be.
static Term on_tensor(HostReader *reader, const Call *call, TensorMethod *method)
{
    Pointees choices =
        pointer_choices(reader, pointer_read(reader, argument_pointer(reader, call, 0), ".impl_", &HANDLE));
    HostPath start = reader->path;
    IndexList ends = {0};
    Term result = NO_TERM;
    FOR_EACH (choice, choices) {
        reader->path = choices.count == 1 ? start : path_assume(&reader->paths, start, choice->condition);
        if (reader->path == NO_PATH) continue;
        Term own = cell_root(reader, choice->cell)->origin == ORIGIN_UNKNOWN
                       ? input_unknown(reader, call->result_type)
                       : method(reader, call, tensor_at(reader, choice->cell));
        result = result == NO_TERM ? own : term_select(reader->terms, choice->condition, own, result);
        if (reader->path != NO_PATH) LIST_PUSH(&reader->run, ends, reader->path);
    }
    reader->path = choices.count ? paths_merge(&reader->paths, &ends) : start;
    return result;
}

static Term side(HostReader *reader, const Call *call, uint32_t tensor)
{
    return tensor_side(reader, tensor, argument_number(reader, call, 1));
}

static Term stride(HostReader *reader, const Call *call, uint32_t tensor)
{
    return tensor_stride(reader, tensor, argument_number(reader, call, 1));
}

static Term list_of(HostReader *reader, uint32_t tensor, bool of_sides)
{
    HostCell numbers = cell_new(reader, ORIGIN_CALLER, tensor_of(reader, tensor)->name),
             list = cell_new(reader, ORIGIN_LOCAL, "");
    cell_node(reader, numbers)->tensor = tensor;
    cell_node(reader, numbers)->holds = of_sides ? HOLDS_SIDES : HOLDS_STRIDES;
    cell_write(reader, cell_field(reader, list, "Data"), pointer_into(reader, numbers), TERM_TRUE);
    cell_write(reader, cell_field(reader, list, "Length"), tensor_of(reader, tensor)->rank, TERM_TRUE);
    return cell_snapshot(reader, list);
}

Term torch_cell(HostReader *reader, HostCell cell)
{
    const CellNode root = *cell_root(reader, cell);
    Term index = cell_node(reader, cell)->index;
    if (root.holds == HOLDS_DATA || index == NO_TERM) return NO_TERM;
    // Reading past a list's end does not throw, so it says nothing of the rank.
    HostPath path = reader->path;
    Term value = (root.holds == HOLDS_SIDES ? tensor_side : tensor_stride)(reader, root.tensor, index);
    if (!reader_term(reader, index)->is_constant) reader->path = path;
    return value;
}

typedef enum { RANK, ELEMENTS_IN, ELEMENT_BYTES, BYTES, TYPE, SIDES, STRIDES, DATA, IS_DENSE } Property;

static Term property(HostReader *reader, const Call *call, uint32_t tensor)
{
    const HostTensor shape = *tensor_of(reader, tensor);
    switch ((Property)call->callee->model->detail) {
    case RANK: return shape.rank;
    case ELEMENTS_IN: return shape.elements;
    case ELEMENT_BYTES: return shape.element_bytes;
    case BYTES: return compute(reader, TERM_MULTIPLY, shape.elements, shape.element_bytes);
    case TYPE: return tensor_model(reader, tensor)->type;
    case SIDES: return list_of(reader, tensor, true);
    case STRIDES: return list_of(reader, tensor, false);
    case DATA: return pointer_into(reader, tensor_model(reader, tensor)->data);
    case IS_DENSE: break;
    }
    return shape.is_allocated ? TERM_TRUE : tensor_derived(reader, tensor, ".is_contiguous()", TERM_TRUE, TRUTH_TYPE);
}

static const char *made_name(HostReader *reader, const Call *call)
{
    const GimpleOperand *result = &call->statement->result;
    bool is_variable = result->kind == GIMPLE_VARIABLE && !result->steps.count;
    const char *name = is_variable ? reader->frame->body->variables.items[result->variable].name : "";
    return *name ? name : arena_format(&reader->run, "%s()@%u", callee_bare_name(call->callee), reader->place.line);
}

enum { KEEPS_TYPE = 1, KEEPS_STRIDES = 2 };

static Term alike(HostReader *reader, const Call *call, uint32_t tensor)
{
    HostTensor shape = *tensor_of(reader, tensor);
    const TensorModel model = *tensor_model(reader, tensor);
    int detail = call->callee->model->detail;
    shape.name = made_name(reader, call);
    shape.is_allocated |= !(detail & KEEPS_STRIDES);
    uint32_t made = add_tensor(reader, shape, detail & KEEPS_TYPE ? model.type : NO_TERM);
    tensor_model(reader, made)->shaped_like = model.shaped_like;
    return handle_of(reader, made);
}

// From a list of sides, which is passed by value. `rank` stays NO_TERM if the list's length is not known.
static HostTensor listed_shape(HostReader *reader, const Call *call)
{
    HostTensor shape = tensor_without_shape(made_name(reader, call));
    HostCell list = cell_holding(reader, call->arguments[call->callee->model->detail]);
    Term data = cell_read(reader, cell_field(reader, list, "Data"), &POINTER_GIMPLE_TYPE);
    const TermNode node = *reader_term(reader, data);
    if (node.op == TERM_POINTER && cell_root(reader, node.index)->holds == HOLDS_SIDES &&
        node.operands[0] == TERM_FALSE) {
        HostTensor same = *tensor_of(reader, cell_root(reader, node.index)->tensor);
        same.name = shape.name;
        if (same.rank ==
            term_unwidened(reader->terms, cell_read(reader, cell_field(reader, list, "Length"), &INT64_GIMPLE_TYPE)))
            return same;
    }
    const TermNode length =
        *reader_term(reader, cell_read(reader, cell_field(reader, list, "Length"), &UINT64_GIMPLE_TYPE));
    if (!length.is_constant || length.value > MAX_TENSOR_RANK) return shape;
    shape.rank = number(reader, length.value);
    for (int axis = 0; axis < MAX_TENSOR_RANK; axis++) {
        Term entry = pointer_add(reader, data, number(reader, axis * (Wide)sizeof(int64_t)));
        shape.sides[axis] = axis < length.value ? pointer_read(reader, entry, "", &INT64_GIMPLE_TYPE) : TERM_TRUE;
    }
    return shape;
}

static Term create(HostReader *reader, const Call *call)
{
    HostTensor shape = listed_shape(reader, call);
    shape.is_allocated = shape.rank != NO_TERM;
    Wide rank =
        shape.is_allocated && reader_term(reader, shape.rank)->is_constant ? reader_term(reader, shape.rank)->value : 0;
    HostCall *recorded = record_call(reader, CALL_ALLOCATION, call->callee->name);
    for (uint32_t axis = 0; recorded && axis < rank; axis++)
        record_value(reader, recorded,
                     (HostValue){USE_COUNT, axis, .name = arena_format(&reader->run, "side %u", axis),
                                 .term = shape.sides[axis]});
    return handle_of(reader, add_tensor(reader, shape, NO_TERM));
}

// A side of -1 is what the others leave.
static Term reshape(HostReader *reader, const Call *call, uint32_t tensor)
{
    HostTensor shape = listed_shape(reader, call);
    shape.elements = tensor_of(reader, tensor)->elements;
    Term others = TERM_TRUE, missing = number(reader, -1);
    for (int axis = 0; shape.rank != NO_TERM && axis < MAX_TENSOR_RANK; axis++)
        if (shape.sides[axis] != missing) others = compute(reader, TERM_MULTIPLY, others, shape.sides[axis]);
    for (int axis = 0; axis < MAX_TENSOR_RANK; axis++)
        if (shape.sides[axis] == missing) shape.sides[axis] = compute(reader, TERM_DIVIDE, shape.elements, others);
    return handle_of(reader, add_tensor(reader, shape, tensor_model(reader, tensor)->type));
}

// ATen tests the offset of the last element too, which only a view with gaps makes larger.
static Term fits_32_bits(HostReader *reader, const Call *call, uint32_t tensor)
{
    Term most = call->argument_count > 1 ? argument_number(reader, call, 1) : number(reader, INT32_MAX);
    Term has_few =
        term_apply(reader->terms, TERM_LESS, TRUTH_TYPE, tensor_of(reader, tensor)->elements, most, reader->place);
    return term_both(reader->terms, has_few,
                     tensor_derived(reader, tensor, " has no wide gaps", TERM_TRUE, TRUTH_TYPE));
}

// The second of the method's template arguments is the rank: "packed_accessor32<float, 2ul, ...>".
static Term accessor(HostReader *reader, const Call *call, uint32_t tensor)
{
    const char *method =
        strstr(call->callee->demangled, arena_format(&reader->run, "::%s<", callee_bare_name(call->callee)));
    const char *after_type = method ? strchr(method, ',') : NULL;
    long rank = after_type ? strtol(after_type + 1, NULL, 10) : 0;
    if (rank < 1 || rank > MAX_TENSOR_RANK) return input_unknown(reader, call->result_type);
    TermType index = {(uint8_t)call->callee->model->detail, .is_signed = true};
    reader_assume(reader, compute(reader, TERM_EQUAL, tensor_of(reader, tensor)->rank, number(reader, rank)));
    if (index.bits == 32)
        reader_assume(reader,
                      compute(reader, TERM_LESS, tensor_of(reader, tensor)->elements, number(reader, wide_power(31))));
    HostCell made = cell_new(reader, ORIGIN_LOCAL, "");
    cell_write(reader, cell_field(reader, made, "data_"), pointer_into(reader, tensor_model(reader, tensor)->data),
               TERM_TRUE);
    for (long i = 0; i < 2 * rank && reader->path != NO_PATH; i++) {
        Term axis = number(reader, i / 2), value = (i % 2 ? tensor_stride : tensor_side)(reader, tensor, axis);
        HostCell cell = cell_element(reader, cell_field(reader, made, i % 2 ? "strides_" : "sizes_"), axis);
        cell_write(reader, cell, term_apply(reader->terms, TERM_CAST, index, value, NO_TERM, reader->place), TERM_TRUE);
    }
    return cell_snapshot(reader, made);
}

#define ON_TENSOR(method)                                                                                              \
    static Term run_##method(HostReader *reader, const Call *call)                                                     \
    {                                                                                                                  \
        return call->result_type ? on_tensor(reader, call, method) : NO_TERM;                                          \
    }
ON_TENSOR(side)
ON_TENSOR(stride)
ON_TENSOR(property)
ON_TENSOR(alike)
ON_TENSOR(reshape)
ON_TENSOR(fits_32_bits)
ON_TENSOR(accessor)
#undef ON_TENSOR

// A constructor or an assignment from another handle. Any other makes some tensor that is not known.
static Term copy_handle(HostReader *reader, const Call *call)
{
    const char *list = strrchr(call->callee->demangled, '(');
    bool copies = call->argument_count == 2 && list && strstr(list, "Tensor") && strchr(list, '&');
    Term impl = copies                      ? pointer_read(reader, argument_pointer(reader, call, 1), ".impl_", &HANDLE)
                : call->argument_count == 1 ? TERM_FALSE
                                            : input_unknown(reader, &HANDLE);
    pointer_write(reader, call->arguments[0], ".impl_", impl);
    return call->arguments[0];
}

static Term is_defined(HostReader *reader, const Call *call)
{
    Term impl = pointer_read(reader, argument_pointer(reader, call, 0), ".impl_", &HANDLE);
    if (!call->result_type || impl == TERM_FALSE) return TERM_FALSE;
    return term_both(reader->terms, term_not(reader->terms, pointer_is_null(reader, impl)), call_purely(reader, call));
}

static Term resize(HostReader *reader, const Call *call)
{
    pointer_write(reader, call->arguments[0], "", create(reader, call));
    return call->arguments[0];
}

// clang-format off
#define METHOD(name, ...) {"at::Tensor*::" name, __VA_ARGS__}, {"torch::stable::Tensor::" name, __VA_ARGS__}
#define FUNCTION(name, ...) {"at::" name, __VA_ARGS__}, {"torch::" name, __VA_ARGS__}, {"torch::stable::" name, __VA_ARGS__}

const FunctionModel TORCH_MODELS[] = {
    {"at::Tensor*Accessor*", .run = call_body},
    {"at::TensorIterator*", .run = call_opaquely},
    METHOD("Tensor", copy_handle, .arguments = 1),
    METHOD("TensorBase", copy_handle, .arguments = 1),
    METHOD("operator=", copy_handle, .arguments = 2),
    METHOD("defined", is_defined, .arguments = 1),
    METHOD("size", run_side, .arguments = 2),
    METHOD("stride", run_stride, .arguments = 2),
    METHOD("dim", run_property, 1, .detail = RANK),
    METHOD("ndimension", run_property, 1, .detail = RANK),
    METHOD("numel", run_property, 1, .detail = ELEMENTS_IN),
    METHOD("element_size", run_property, 1, .detail = ELEMENT_BYTES),
    METHOD("itemsize", run_property, 1, .detail = ELEMENT_BYTES),
    METHOD("nbytes", run_property, 1, .detail = BYTES),
    METHOD("scalar_type", run_property, 1, .detail = TYPE),
    METHOD("sizes", run_property, 1, .detail = SIDES),
    METHOD("strides", run_property, 1, .detail = STRIDES),
    METHOD("*data_ptr", run_property, 1, .detail = DATA),
    METHOD("data", run_property, 1, .detail = DATA),
    METHOD("is_contiguous", run_property, 1, .detail = IS_DENSE),
    METHOD("contiguous", run_alike, 1, .detail = KEEPS_TYPE),
    METHOD("clone", run_alike, 1, .detail = KEEPS_TYPE | KEEPS_STRIDES),
    METHOD("detach", run_alike, 1, .detail = KEEPS_TYPE | KEEPS_STRIDES),
    METHOD("to", run_alike, 1, .detail = KEEPS_STRIDES),
    METHOD("view", run_reshape, 2, .detail = 1),
    METHOD("reshape", run_reshape, 2, .detail = 1),
    METHOD("packed_accessor32", run_accessor, 1, .detail = 32),
    METHOD("packed_accessor64", run_accessor, 1, .detail = 64),
    METHOD("new_empty", create, 2, .detail = 1, .reach = REACHES_CALL),
    METHOD("new_zeros", create, 2, .detail = 1, .reach = REACHES_CALL),
    METHOD("resize_", resize, 2, .detail = 1, .reach = REACHES_CALL),
    METHOD("*", .run = call_purely),
    {"at::*::canUse32BitIndexMath", run_fits_32_bits, .arguments = 1},
    FUNCTION("empty", create, 1, .reach = REACHES_CALL),
    FUNCTION("zeros", create, 1, .reach = REACHES_CALL),
    FUNCTION("ones", create, 1, .reach = REACHES_CALL),
    FUNCTION("full", create, 1, .reach = REACHES_CALL),
    FUNCTION("new_empty", create, 2, .detail = 1, .reach = REACHES_CALL),
    FUNCTION("new_zeros", create, 2, .detail = 1, .reach = REACHES_CALL),
    FUNCTION("*_like", run_alike, 1, .detail = KEEPS_TYPE),
    FUNCTION("contiguous", run_alike, 1, .detail = KEEPS_TYPE),
    FUNCTION("reshape", run_reshape, 2, .detail = 1),
    FUNCTION("view", run_reshape, 2, .detail = 1),
    {"at::_ops::*", .run = call_purely},
    {"at::cuda::getCurrent*", .run = call_purely},
    {"c10::cuda::*", .run = call_purely},
    {"c10::impl::*", .run = call_opaquely},
    {"c10::*Device*", .run = call_purely},
    {"c10::Tensor*", .run = call_purely},
    {"c10::Scalar::*", .run = call_purely},
    {"c10::intrusive_ptr::*", .run = call_purely},
    {"caffe2::*", .run = call_purely},
    {"torch::stable::*", .run = call_purely},
    {"torch::autograd::*", .run = call_opaquely},
    {"torch::Library::*", .run = call_opaquely},
    {"pybind11::*", .run = call_opaquely},
    {0},
};
// clang-format on
