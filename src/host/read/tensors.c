#include "host/read/tensors.h"

enum { USUAL_RANK = 2, HIGHEST_RANK = 64 };

static const Range SIZES = {0, INT64_MAX};

HostTensor tensor_without_shape(const char *name)
{
    HostTensor shape = {name, .rank = NO_TERM, .elements = NO_TERM, .element_bytes = NO_TERM};
    for (int axis = 0; axis < MAX_TENSOR_RANK; axis++) shape.sides[axis] = NO_TERM;
    return shape;
}

Term tensor_derived(HostReader *reader, uint32_t tensor, const char *suffix, Term derivation, TermType type)
{
    const char *name = arena_format(&reader->run, "%s%s", tensor_of(reader, tensor)->name, suffix);
    Range range = {0, term_type_range(type).high};
    return input_named(
        reader, (HostInput){name, HOST_DERIVED, .range = range, .derivation = derivation, .tensor = tensor}, type);
}

// The product of the sides from that axis on.
static Term extent_from(HostReader *reader, const HostTensor *shape, int first)
{
    Term product = TERM_TRUE;
    for (int axis = first; axis < MAX_TENSOR_RANK; axis++) {
        Term has_axis = compute(reader, TERM_LESS, number(reader, axis), shape->rank);
        product = compute(reader, TERM_MULTIPLY, product,
                          term_select(reader->terms, has_axis, shape->sides[axis], TERM_TRUE));
    }
    return product;
}

uint32_t tensor_add(HostReader *reader, HostTensor shape, Term type)
{
    uint32_t tensor = reader->code->tensors.count;
    // Inputs are known by their names, so each tensor needs its own.
    const char *name = shape.name;
    for (unsigned copy = 2; !names_add(&reader->run, &reader->tensor_names, name); copy++)
        name = arena_format(&reader->run, "%s#%u", shape.name, copy);
    shape.name = arena_format(reader->arena, "%s", name);
    bool is_given = shape.rank == NO_TERM;
    if (is_given)
        shape.rank = input_add(reader,
                               (HostInput){arena_format(&reader->run, "%s.dim()", name), HOST_RANK,
                                           .range = {0, HIGHEST_RANK}, .usual = USUAL_RANK, .tensor = tensor},
                               INT64_TYPE);
    for (int axis = 0; axis < MAX_TENSOR_RANK; axis++)
        if (shape.sides[axis] == NO_TERM)
            shape.sides[axis] = input_add(reader,
                                          (HostInput){arena_format(&reader->run, "%s.size(%d)", name, axis), HOST_SIDE,
                                                      .range = SIZES, .tensor = tensor},
                                          INT64_TYPE);
    LIST_PUSH(reader->arena, reader->code->tensors, shape);
    if (shape.elements == NO_TERM) {
        Term product = extent_from(reader, &shape, 0);
        Term elements = is_given ? tensor_derived(reader, tensor, ".numel()", product, INT64_TYPE) : product;
        tensor_of(reader, tensor)->elements = elements;
    }
    HostCell data = cell_new(reader, ORIGIN_CALLER, shape.name);
    cell_node(reader, data)->tensor = tensor;
    LIST_PUSH(&reader->run, reader->tensors, (TensorModel){type, data, tensor});
    return tensor;
}

typedef Term AxisValue(HostReader *reader, uint32_t tensor, int axis);

static Term side_at(HostReader *reader, uint32_t tensor, int axis)
{
    return tensor_of(reader, tensor)->sides[axis];
}

static Term stride_at(HostReader *reader, uint32_t tensor, int axis)
{
    const HostTensor shape = *tensor_of(reader, tensor);
    Term dense = extent_from(reader, &shape, axis + 1);
    return shape.is_allocated
               ? dense
               : tensor_derived(reader, tensor, arena_format(&reader->run, ".stride(%d)", axis), dense, INT64_TYPE);
}

static Term choose_axis(HostReader *reader, uint32_t tensor, Term axis, AxisValue *value_at, Term otherwise)
{
    for (int i = MAX_TENSOR_RANK; i-- > 0;) {
        Term is_it = compute(reader, TERM_EQUAL, axis, number(reader, i));
        if (is_it != TERM_FALSE) otherwise = term_select(reader->terms, is_it, value_at(reader, tensor, i), otherwise);
    }
    return otherwise;
}

static Term along_axis(HostReader *reader, uint32_t tensor, Term axis, AxisValue *value_at, const char *method)
{
    Term rank = tensor_of(reader, tensor)->rank;
    const TermNode node = *reader_term(reader, term_unwidened(reader->terms, axis));
    bool is_from_rank =
        node.op == TERM_SUBTRACT && node.operands[0] == rank && reader_term(reader, node.operands[1])->is_constant;
    bool is_below_rank =
        node.op == TERM_ADD && node.operands[0] == rank && reader_term(reader, node.operands[1])->is_constant;
    if (!node.is_constant && !is_from_rank && !is_below_rank) {
        Term is_negative = compute(reader, TERM_LESS, axis, TERM_FALSE);
        axis = term_select(reader->terms, is_negative, compute(reader, TERM_ADD, axis, rank), axis);
        reader_assume(reader, compute(reader, TERM_LESS, axis, rank));
        return choose_axis(reader, tensor, axis, value_at, input_unknown(reader, &INT64_GIMPLE_TYPE));
    }
    Wide position =
        node.is_constant ? node.value : reader_term(reader, node.operands[1])->value * (is_from_rank ? -1 : 1);
    reader_assume(reader, compute(reader, TERM_LESS, number(reader, position < 0 ? -position - 1 : position), rank));
    if (reader->path == NO_PATH) return TERM_FALSE;
    Range ranks = path_range(&reader->paths, reader->path, rank);
    if (position < 0 && ranks.low == ranks.high) position += ranks.low;
    if (position >= MAX_TENSOR_RANK || position < -MAX_TENSOR_RANK) return input_unknown(reader, &INT64_GIMPLE_TYPE);
    if (position >= 0) return value_at(reader, tensor, (int)position);
    Term dense =
        choose_axis(reader, tensor, compute(reader, TERM_ADD, rank, number(reader, position)), value_at, TERM_TRUE);
    uint32_t owner = value_at == side_at ? tensor_model(reader, tensor)->shaped_like : tensor;
    return tensor_derived(reader, owner, arena_format(&reader->run, ".%s(%d)", method, (int)position), dense,
                          INT64_TYPE);
}

Term tensor_side(HostReader *reader, uint32_t tensor, Term axis)
{
    return along_axis(reader, tensor, axis, side_at, "size");
}

Term tensor_stride(HostReader *reader, uint32_t tensor, Term axis)
{
    return along_axis(reader, tensor, axis, stride_at, "stride");
}
