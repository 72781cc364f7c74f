// A scalar access such as `*(float *)(bytes + row * pitch)` is not called misaligned: whoever passes the pitch of an
// array of floats passes a multiple of four. An offset that is only added is no stride, and gets no such premise.
#ifndef CUWIDTH_CHECK_MODEL_STRIDES_H
#define CUWIDTH_CHECK_MODEL_STRIDES_H

#include "check/model/model.h"

// Makes the inputs that serve as byte strides multiples of the size of what they address.
void model_align_strides(Model *model);

#endif
