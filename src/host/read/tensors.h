// Tensors, whichever library's. Their sides are inputs. Their strides and numbers of elements are inputs too, since a
// proof must hold for any view, but each has its value for a dense tensor, which is what a workload takes.
#ifndef CUWIDTH_HOST_READ_TENSORS_H
#define CUWIDTH_HOST_READ_TENSORS_H

#include "host/read/reader.h"

typedef struct TensorModel {
    Term type; // of its elements, as the library numbers them
    HostCell data;
    uint32_t shaped_like; // the tensor that it has its sides from, or itself
} TensorModel;

// What `shape` gives as NO_TERM is made up: the rank, the sides and the number of elements.
uint32_t tensor_add(HostReader *reader, HostTensor shape, Term type);
HostTensor tensor_without_shape(const char *name);
// The input whose name is the tensor's and the suffix.
Term tensor_derived(HostReader *reader, uint32_t tensor, const char *suffix, Term derivation, TermType type);
// These take an axis that may be negative or unknown, and assume that the tensor has it.
Term tensor_side(HostReader *reader, uint32_t tensor, Term axis);
Term tensor_stride(HostReader *reader, uint32_t tensor, Term axis);

static inline HostTensor *tensor_of(const HostReader *reader, uint32_t tensor)
{
    return &reader->code->tensors.items[tensor];
}

static inline TensorModel *tensor_model(const HostReader *reader, uint32_t tensor)
{
    return &reader->tensors.items[tensor - reader->first_tensor];
}

#endif
