// ggml's tensors. They are plain structs, so the model only says that `ne` has the sides and `nb` the strides.
#include "host/read/models.h"
#include "host/read/tensors.h"

enum { GGML_RANK = 4, USUAL_TYPE_BYTES = 4 };

static const GimpleType TYPE_NUMBER = {GIMPLE_INTEGER, 32, .is_enum = true, .name = "ggml_type", .bytes = 4};

// Without ggml.c, the sizes of a type are settings, and a float's to begin with.
static Term size_of_type(HostReader *reader, const Call *call)
{
    if (callee_seek(&reader->callees, call->callee)->function || !call->result_type) return call_body(reader, call);
    const char *name = arena_format(&reader->run, "%s(%s)", call->callee->name,
                                    term_text(&reader->run, reader->terms, call->arguments[0]));
    return input_named(reader,
                       (HostInput){name, HOST_SETTING, .range = {1, UINT16_MAX}, .usual = call->callee->model->detail},
                       term_type_of(call->result_type));
}

// On no condition, since the answer is kept for all paths.
static Term ask_of_type(HostReader *reader, const char *function, Term type)
{
    Call call = {callee_find(&reader->callees, reader->frame->callee->unit, function), .arguments = &type,
                 .argument_count = 1, .result_type = &INT64_GIMPLE_TYPE};
    HostPath path = reader->path;
    reader->path = ROOT_PATH;
    Term answer = call_function(reader, &call);
    reader->path = path;
    return answer;
}

static uint32_t tensor_in(HostReader *reader, HostCell object)
{
    HostCell root = cell_node(reader, object)->root;
    if (cell_node(reader, root)->tensor != NO_INDEX) return cell_node(reader, root)->tensor;
    HostTensor shape = tensor_without_shape(cell_node(reader, root)->name);
    shape.rank = number(reader, GGML_RANK);
    for (int axis = 0; axis < MAX_TENSOR_RANK; axis++) {
        HostInput side = {arena_format(&reader->run, "%s->ne[%d]", shape.name, GGML_RANK - 1 - axis), HOST_SIDE,
                          .range = {0, INT64_MAX}, .tensor = reader->code->tensors.count};
        shape.sides[axis] = axis < GGML_RANK ? input_add(reader, side, INT64_TYPE) : TERM_TRUE;
    }
    Term type = input_add(reader, (HostInput){arena_format(&reader->run, "%s->type", shape.name), .kind = HOST_SETTING},
                          term_type_of(&TYPE_NUMBER));
    Term bytes = ask_of_type(reader, "ggml_type_size", type), block = ask_of_type(reader, "ggml_blck_size", type);
    shape.element_bytes = compute(reader, TERM_MAX, compute(reader, TERM_DIVIDE, bytes, block), TERM_TRUE);
    uint32_t tensor = tensor_add(reader, shape, type);
    return cell_node(reader, root)->tensor = tensor;
}

static Term byte_stride(HostReader *reader, uint32_t tensor, int index)
{
    Term type = tensor_model(reader, tensor)->type, dense = ask_of_type(reader, "ggml_type_size", type);
    for (int i = 0; i < index; i++) {
        Term side = tensor_of(reader, tensor)->sides[GGML_RANK - 1 - i];
        if (!i) side = compute(reader, TERM_DIVIDE, side, ask_of_type(reader, "ggml_blck_size", type));
        dense = compute(reader, TERM_MULTIPLY, dense, side);
    }
    return tensor_derived(reader, tensor, arena_format(&reader->run, "->nb[%d]", index), dense,
                          term_type_of(&UINT64_GIMPLE_TYPE));
}

static bool is_tensor(const HostReader *reader, HostCell object)
{
    const CellNode *node = cell_node(reader, object), *root = cell_root(reader, object);
    return node->parent == node->root && node->index == TERM_FALSE && root->type &&
           string_equals(root->type->target->name, "ggml_tensor");
}

Term ggml_cell(HostReader *reader, HostCell cell)
{
    Term index = cell_node(reader, cell)->index;
    const CellNode member = *cell_node(reader, index == NO_TERM ? cell : cell_node(reader, cell)->parent);
    if (!member.field || !is_tensor(reader, member.parent)) return NO_TERM;
    bool is_side = string_equals(member.field, "ne"), is_stride = string_equals(member.field, "nb");
    if (is_side || is_stride) {
        const TermNode position = *reader_term(reader, index == NO_TERM ? TERM_FALSE : index);
        if (!position.is_constant || position.value < 0 || position.value >= GGML_RANK)
            return input_unknown(reader, &INT64_GIMPLE_TYPE);
        uint32_t tensor = tensor_in(reader, member.parent);
        return is_side ? tensor_of(reader, tensor)->sides[GGML_RANK - 1 - position.value]
                       : byte_stride(reader, tensor, (int)position.value);
    }
    if (!string_equals(member.field, "type") && !string_equals(member.field, "data")) return NO_TERM;
    const TensorModel model = *tensor_model(reader, tensor_in(reader, member.parent));
    return *member.field == 't' ? model.type : pointer_into(reader, model.data);
}

// The product of the sides from `ne[detail]` on. It is modelled so that a file can be checked without ggml.c.
static Term count(HostReader *reader, const Call *call)
{
    Term product = TERM_TRUE;
    for (int i = call->callee->model->detail; i < GGML_RANK; i++) {
        Term side =
            pointer_read(reader, call->arguments[0], arena_format(&reader->run, ".ne[%d]", i), &INT64_GIMPLE_TYPE);
        product = compute(reader, TERM_MULTIPLY, product, side);
    }
    return product;
}

static Term allocate_from_pool(HostReader *reader, const Call *call)
{
    HostCall *recorded = record_call(reader, CALL_ALLOCATION, "ggml_cuda_pool_alloc");
    Term elements = argument_number(reader, call, call->argument_count - 1), buffer = buffer_new(reader, NO_TERM);
    if (recorded) record_value(reader, recorded, (HostValue){USE_COUNT, .name = "size", .term = elements});
    pointer_write(reader, call->arguments[0], ".ptr", buffer);
    return buffer;
}

const FunctionModel GGML_MODELS[] = {
    {"ggml_type_size", size_of_type, 1, .detail = USUAL_TYPE_BYTES},
    {"ggml_blck_size", size_of_type, 1, .detail = 1},
    {"ggml_nelements", count, 1, .detail = 0},
    {"ggml_nrows", count, 1, .detail = 1},
    {"ggml_cuda_pool_alloc::alloc", allocate_from_pool, 2, .reach = REACHES_CALL},
    {"ggml_cuda_kernel_can_use_pdl", .run = call_purely},
    {"ggml_cuda_info", .run = call_purely},
    {"ggml_cuda_get_device", .run = call_purely},
    {"ggml_backend_cuda_context::*", .run = call_purely},
    {0},
};
